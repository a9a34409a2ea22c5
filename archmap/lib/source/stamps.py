"""Takes the stamps of a project's files and folders."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from xxhash import xxh3_64_intdigest

from archmap.lib.model import stamps
from archmap.lib.model.stamps import UNSURE, stamp_of


class Stamper:
    def __init__(self, root: Path) -> None:
        self._root = os.path.join(root, "")
        self._settled_before = time.time_ns() - stamps.SETTLING_NS

    def of_state(self, state: os.stat_result) -> int:
        return stamp_of(state) if state.st_ctime_ns < self._settled_before else UNSURE

    def of(self, name: str) -> int:
        """That of a link also changes with what it leads to."""
        location = self._root + name
        try:
            state = os.lstat(location)
        except OSError as error:
            return error.errno or UNSURE
        if not stat.S_ISLNK(state.st_mode):
            return self.of_state(state)
        target = os.path.realpath(location)
        try:
            behind = self.of_state(os.stat(target))
        except OSError as error:
            behind = error.errno or UNSURE
        return (
            self.of_state(state) and behind and hash((stamp_of(state), behind, xxh3_64_intdigest(os.fsencode(target))))
        )

    def changed(self, names: Iterable[str], known: Iterable[int]) -> Iterator[int]:
        """The positions of those whose stamp is not the known one. This loop is most of a run with nothing to do."""
        root, lstat = self._root, os.lstat
        for position, (name, stamp) in enumerate(zip(names, known, strict=True)):
            try:
                if stamp_of(lstat(root + name)) == stamp:
                    continue
            except OSError:
                pass
            if stamp == UNSURE or self.of(name) != stamp:
                yield position
