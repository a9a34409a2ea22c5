"""Takes the stamps of a project's files and folders."""

import os
import stat
import time
from collections.abc import Sequence
from pathlib import Path

from xxhash import xxh3_64_intdigest

from archmap.lib.background import shared_out
from archmap.lib.model import stamps
from archmap.lib.model.stamps import UNSURE, stamp_of

_STAMPS_WORTH_A_HELPER = 5_000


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

    def changed(self, names: Sequence[str], known: Sequence[int]) -> list[int]:
        """The positions of those whose stamp is not the known one. This is most of a run with nothing to do."""

        def among(positions: Sequence[int]) -> list[int]:
            root, lstat, found = self._root, os.lstat, []
            for position in positions:
                try:
                    if stamp_of(lstat(root + names[position])) == known[position]:
                        continue
                except OSError:
                    pass
                if known[position] == UNSURE or self.of(names[position]) != known[position]:
                    found.append(position)
            return found

        return sorted(shared_out(among, range(len(names)), int, _STAMPS_WORTH_A_HELPER))
