"""The project as it is on disk now. A file is read again only when its size, mtime or ctime changed."""

import os
import re
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from msgspec import Struct

from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import N_, InputError, Problem
from archmap.lib.model.settings import Settings
from archmap.lib.source.content import MAX_READ_BYTES, Content, content_of, is_unchanged, stand_in
from archmap.lib.source.listing import Listed as Listed
from archmap.lib.source.listing import Listing
from archmap.lib.source.text import Text, decode, misread
from archmap.lib.source.walk import Walk, composed, unreadable

# A file written this recently could change again within its file system's clock tick, unseen.
_SETTLING_NS = 2_000_000_000
_PROSE = re.compile(r"(?i)(?:readme[^/]*|\.po)$")  # inputs that set nothing


class Stamp(Struct, frozen=True, array_like=True, gc=False):
    size: int
    modified: int
    changed: int
    content: Content


class FileChanged(InputError):
    """A file no longer holds what the scan saw."""


class Scan(Listing):
    def __init__(
        self, root: Path, output: Path, settings: Settings, known: dict[str, Stamp], restless: Collection[str] = ()
    ) -> None:
        """A `restless` file is read once and held in memory, since it may never stop changing."""
        super().__init__(root, output, settings)
        self._known = known
        self._restless = restless
        self._held: dict[str, bytes] = {}
        self._settled_before = time.time_ns() - _SETTLING_NS
        self.stamps: dict[str, Stamp] = {}
        self._sizes: dict[str, int] = {}  # of the regular files
        walk = Walk(root, self._choices)
        found = walk.files(has_includes=bool(settings.include))
        self.absent = set(map(composed, found.absent))
        self.problems = [problem for problem in walk.problems if not problem.file]  # of this machine, not of the map
        if self.absent:
            text = N_("This is a sparse checkout: files outside it are not read, and tests there are not selected")
            self.problems.append(Problem("sparse-checkout", text))
        self._skipped += (problem for problem in walk.problems if problem.file)
        self._contents |= {composed(name): stand_in(commit) for name, commit in found.submodules.items()}
        self._names = {composed(name): name for name in (*found.committed, *found.untracked, *found.submodules)}
        self.listed = self._sort(self._names, {composed(name) for name in (*found.committed, *found.submodules)})
        self._excluded = walk.excluded
        settings_files = (path for path in self.listed.inputs if not _PROSE.search(path))
        self.problems += (
            misread(path) for path in settings_files if (read := self.content(path)) and not read.is_exact
        )

    def names(self) -> list[str]:
        """Of every file, mapped or not. An excluded folder may stand for its files."""
        return [*self._names, *self.absent, *self._excluded]

    def name_on_disk(self, path: str) -> str:
        """Accents may be spelled otherwise there than in the map."""
        return self._names.get(path, path)

    def unignored(self) -> set[str]:
        """The files that no .gitignore matches, whatever git tracks."""
        return set(map(composed, Walk(self._root, self._choices).below("")))

    def location(self, path: str) -> Path:
        return self._root / self._names[path]

    def read(self, path: str) -> str:
        return self.text(path).canonical

    def text(self, path: str) -> Text:
        """What the scan saw, or else FileChanged: results are kept under the scan's digests."""
        content = self.content(path)
        if content is None or self._sizes.get(path, MAX_READ_BYTES + 1) > MAX_READ_BYTES:
            return Text("")
        with suppress(OSError):
            whole = self._held[path] if path in self._held else self.location(path).read_bytes()
            if is_unchanged(content, whole):
                return decode(path + content.program, whole)
        raise FileChanged(N_("{path} changed while it was being read. Run again once the files are still."), path=path)

    def is_file(self, path: str) -> bool:
        """Whether it is safe to open: no pipe, and nothing outside the project."""
        return self.content(path) is not None and path in self._sizes

    def _examine(self, path: str) -> Content | None:
        if path not in self._names:
            return None
        location = f"{self._root}/{self._names[path]}"
        try:
            state = os.lstat(location)
        except (FileNotFoundError, NotADirectoryError):  # git still lists a file that was deleted
            return None
        except OSError as error:
            return self._unread(unreadable(path, error.strerror))
        try:
            if stat.S_ISLNK(state.st_mode):
                if not self._follows(path, location):
                    return stand_in(os.readlink(location))
                state = os.stat(location)
            if stat.S_ISREG(state.st_mode):
                return self._stamped(path, location, state)
        except OSError as error:
            return self._unread(unreadable(path, error.strerror))
        if language_of(path) and not stat.S_ISDIR(state.st_mode):
            self._skipped.append(Problem("not-a-file", N_("is not a regular file"), path))
        return None

    def _follows(self, path: str, location: str) -> bool:
        """Whether a link is read as the file that it leads to."""
        target, is_folder = Path(os.path.realpath(location)), os.path.isdir(location)
        if not target.is_relative_to(self._root):
            if language_of(path) or is_folder:
                text = N_("is a link that leaves the project; it was not followed")
                self._skipped.append(Problem("outside-link", text, path))
            return False
        if os.path.exists(location):
            self._links[path] = composed("/".join(target.relative_to(self._root).parts))
            return not is_folder
        return bool(language_of(path))  # only missing code is worth a warning

    def _stamped(self, path: str, location: str, state: os.stat_result) -> Content:
        stamp = self._known.get(path)
        current = (state.st_size, state.st_mtime_ns, state.st_ctime_ns)
        if path in self._restless and state.st_size <= MAX_READ_BYTES:
            whole = self._held[path] = Path(location).read_bytes()
            stamp = Stamp(*current, content_of(path, BytesIO(whole), state.st_size))
        elif stamp is None or (stamp.size, stamp.modified, stamp.changed) != current:
            with open(location, "rb") as stream:
                stamp = Stamp(*current, content_of(path, stream, state.st_size))
        if stamp.changed < self._settled_before:
            self.stamps[path] = stamp
        self._sizes[path] = stamp.size
        if stamp.size > MAX_READ_BYTES and language_of(path):
            self._skipped.append(Problem("too-large", N_("is over 100 MB; it is watched, but was not read"), path))
        return stamp.content

    def _unread(self, problem: Problem) -> Content:
        self._skipped.append(problem)
        return stand_in("unreadable")
