"""The project as it is on disk now. A file is read again only when its size, mtime or ctime changed."""

import os
import time
from pathlib import Path

from msgspec import Struct

from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.settings import Settings
from archmap.lib.source.ignore import is_minified
from archmap.lib.source.inputs import linked_configs
from archmap.lib.source.text import read_text
from archmap.lib.source.walk import Found, Walk, unreadable

MAX_READ_BYTES = 100_000_000
# A file written this recently could change again within its file system's clock tick, unseen.
_SETTLING_NS = 2_000_000_000


class Stamp(Struct, frozen=True, array_like=True, gc=False):
    size: int
    modified: int
    changed: int
    digest: str  # empty for a minified bundle


class Listed(Struct, frozen=True):
    """Digests by path."""

    tracked: dict[str, str]
    inputs: dict[str, str]
    skipped: tuple[Problem, ...]
    watched: dict[str, str] = {}  # every file that is not tracked, the inputs included
    programs: dict[str, str] = {}  # a tracked script without an extension -> ".py" or ".js", by its first line
    links: dict[str, str] = {}  # a symbolic link -> the file or folder of the project that it leads to


class Scan:
    def __init__(self, root: Path, output: Path, settings: Settings, known: dict[str, Stamp]) -> None:
        self._root = root
        self._known = known
        self._settled_before = time.time_ns() - _SETTLING_NS
        self._listing = listing = Walk(root, output, settings).run()
        self._follow_tsconfigs()
        self.stamps: dict[str, Stamp] = {}
        tracked, inputs = self._digests(listing.tracked), self._digests(listing.inputs)
        self.listed = Listed(tracked, inputs, tuple(sorted(listing.skipped)))

    def location(self, path: str) -> Path:
        """A listed file's place on disk, where accents may be spelled otherwise than in the map."""
        return Path((self._listing.tracked.get(path) or self._listing.inputs[path])[0])

    def read(self, path: str) -> str:
        try:
            return read_text(self.location(path)).content
        except (KeyError, OSError):
            return ""

    def _follow_tsconfigs(self) -> None:
        inputs = self._listing.inputs
        pending = [path for path in inputs if name_of(path).startswith(("tsconfig", "jsconfig"))]
        while pending:
            for target in linked_configs(pending.pop(), self.read):
                location = self._root / target
                if target not in inputs and os.path.isfile(location) and location.resolve().is_relative_to(self._root):
                    inputs[target] = (str(location), location.stat())
                    pending.append(target)

    def _digests(self, files: dict[str, Found]) -> dict[str, str]:
        digests = {}
        skipped = self._listing.skipped
        for path in sorted(files):
            location, state = files[path]
            if state.st_size > MAX_READ_BYTES:
                skipped.append(Problem("too-large", N_("is over 100 MB and was left out"), path))
                continue
            stamp = self._known.get(path)
            current = (state.st_size, state.st_mtime_ns, state.st_ctime_ns)
            if stamp is None or (stamp.size, stamp.modified, stamp.changed) != current:
                try:
                    text = read_text(Path(location))
                except OSError as error:
                    skipped.append(unreadable(path, error))
                    continue
                stamp = Stamp(*current, "" if is_minified(path, text.content) else text.digest)
            if stamp.changed < self._settled_before:
                self.stamps[path] = stamp
            if stamp.digest:
                digests[path] = stamp.digest
            else:
                skipped.append(Problem("minified", N_("is minified and was left out"), path))
        return digests
