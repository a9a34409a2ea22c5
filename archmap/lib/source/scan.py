"""The project as it is on disk now. A file is read again only when its size, mtime or ctime changed."""

import os
import stat
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from io import BytesIO, FileIO
from pathlib import Path

from msgspec import Raw, Struct, msgpack
from msgspec.structs import replace

from archmap.lib.background import shared_out
from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import N_, InputError, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.settings import Settings
from archmap.lib.model.stamps import UNSURE, stamp_of
from archmap.lib.source.content import MAX_READ_BYTES, Content, content_of, is_unchanged, stand_in
from archmap.lib.source.git import WorkTree
from archmap.lib.source.listing import Listed as Listed
from archmap.lib.source.listing import Listing
from archmap.lib.source.stamps import Stamper
from archmap.lib.source.text import Text, decode, misread
from archmap.lib.source.walk import Trail, Walk, composed, packed_names, unpacked_names, unreadable

_FILES_WORTH_A_HELPER = 500
_PROSE = lazy(r"(?i)(?:readme[^/]*|\.po)$")  # inputs that set nothing


class _Seen(Struct, frozen=True, array_like=True, gc=False):
    content: Content | None
    size: int | None  # of a regular file


class Survey(Struct, frozen=True):
    """All that a scan found, for the next one to correct."""

    basis: str  # the settings, and what git listed
    trail: Trail
    names: bytes  # this and the next three: see `packed_names`
    spellings: bytes  # the names that the disk spells otherwise
    absent: bytes
    excluded: bytes
    problems: list[Problem]
    examined: list[str]  # sorted
    stamps: list[int]  # one for each of `examined`
    seen: list[Raw]  # likewise, each a `_Seen`
    telling: list[str]  # the files whose content decides what is listed, and links
    listed: Listed


_DECODER = msgpack.Decoder(_Seen)


class FileChanged(InputError):
    """A file no longer holds what the scan saw."""


class Scan(Listing):
    def __init__(
        self, root: Path, output: Path, settings: Settings, known: Survey | None, changing: Collection[str] = ()
    ) -> None:
        """A file in `changing` is read once and held in memory, since it may never hold still."""
        super().__init__(root, output, settings)
        self._known = known
        self._changing = changing
        self._held: dict[str, bytes] = {}
        self._stamper = Stamper(root)
        self._stamps: dict[str, int] = {}
        self._sizes: dict[str, int] = {}  # of the regular files
        self._names: set[str] | None = None  # not unpacked until one is looked for
        self._ahead: dict[tuple[str, int], _Seen] = {}  # by path and stamp
        self._telling: set[str] = set()
        self._is_corrected = False  # whether `_known` holds for every file that was not examined again
        place = Path(os.path.relpath(output, root)).as_posix()
        walk = Walk(root, self._choices, place)
        found = walk.from_git()
        choices = (settings.include, settings.exclude, settings.tests, place)
        basis = ascii((choices, found and found.digest(), walk.problems))
        self.is_worth_storing = True
        corrected = self._corrected(known, walk) if known and known.basis == basis and not changing else None
        self.survey = corrected or self._surveyed(basis, walk, walk.files(found, has_includes=bool(settings.include)))
        self.listed, self.problems = self.survey.listed, self.survey.problems
        self.absent = set(unpacked_names(self.survey.absent))

    def _surveyed(self, basis: str, walk: Walk, found: WorkTree) -> Survey:
        self._telling.clear()
        self._contents, self._skipped, self._links, self._sizes, self._stamps = {}, [], {}, {}, {}
        absent = sorted(map(composed, found.absent))
        problems = [problem for problem in walk.problems if not problem.file]  # of this machine, not of the map
        if absent:
            text = N_("This is a sparse checkout: files outside it are not read, and tests there are not selected")
            problems.append(Problem("sparse-checkout", text))
        self._skipped += (problem for problem in walk.problems if problem.file)
        self._contents |= {composed(name): stand_in(commit) for name, commit in found.submodules.items()}
        names = {composed(name): name for name in (*found.committed, *found.untracked, *found.submodules)}
        self._spellings = {path: name for path, name in names.items() if path != name}
        self._names = set(names)
        listed = self._sort(names, {composed(name) for name in (*found.committed, *found.submodules)})
        settings_files = (path for path in listed.inputs if not _PROSE.search(path))
        problems += (misread(path) for path in settings_files if (read := self.content(path)) and not read.is_exact)
        examined = sorted(self._stamps)
        return Survey(
            basis,
            walk.trail(),
            packed_names(names),
            packed_names(self._spellings.values()),
            packed_names(absent),
            packed_names(walk.excluded),
            problems,
            examined,
            [self._stamps[path] for path in examined],
            [self._seen(path) for path in examined],
            sorted({*self._telling, *listed.inputs} & self._stamps.keys()),
            listed,
        )

    def _corrected(self, known: Survey, walk: Walk) -> Survey | None:
        """None unless the same files are there, and each that was edited is listed as it was."""
        self._spellings = {composed(name): name for name in unpacked_names(known.spellings)}
        on_disk = [*map(self.name_on_disk, known.examined)] if known.spellings else known.examined
        places, count = unpacked_names(known.trail.places), len(on_disk)
        moved = self._stamper.changed(on_disk + places, known.stamps + known.trail.stamps)
        changed = [position for position in moved if position < count]
        if (
            trail := walk.retraced(known.trail, places, [position - count for position in moved[len(changed) :]])
        ) is None:
            return None
        if not changed and trail is known.trail:
            self._is_corrected, self.is_worth_storing = True, False
            return known
        stamps, seen, listed = list(known.stamps), list(known.seen), known.listed
        tracked, watched = dict(listed.tracked), dict(listed.watched)
        for position in changed:
            path, before = known.examined[position], _DECODER.decode(known.seen[position])
            old, new = before.content, self.content(path)
            is_plain = before.size is not None and max(before.size, self._sizes.get(path, 0)) <= MAX_READ_BYTES
            if not (old and new and is_plain) or path not in self._sizes or self._telling or path in listed.links:
                return None
            is_alike = replace(old, digest=new.digest, text_digest=new.text_digest) == new
            if new != old and (not is_alike or path in known.telling):
                return None
            stamps[position], seen[position] = self._stamps[path], self._seen(path)
            if new != old and path in tracked:
                tracked[path] = new.text_digest
            elif new != old and path in watched:
                watched[path] = new.digest
        self._is_corrected = True
        # What has not settled yet is read again by the next scan, whichever survey that corrects.
        self.is_worth_storing = any((stamps[n] if n < count else trail.stamps[n - count]) != UNSURE for n in moved)
        listed = replace(listed, tracked=tracked, watched=watched)
        return replace(known, trail=trail, stamps=stamps, seen=seen, listed=listed)

    def _read_ahead(self, paths: Iterable[str]) -> None:
        def read(some: Sequence[str]) -> list[tuple[str, int, _Seen]]:
            found = []
            for path in some:
                location = self.location(path)
                with suppress(OSError):  # it is met again when the file is examined
                    if stat.S_ISREG((state := os.lstat(location)).st_mode):
                        with open(location, "rb") as stream:
                            found.append(
                                (path, stamp_of(state), _Seen(content_of(path, stream, state.st_size), state.st_size))
                            )
            return found

        unknown = [path for path in paths if self._position(path) is None]
        if len(unknown) >= _FILES_WORTH_A_HELPER:
            found = shared_out(read, unknown, tuple[str, int, _Seen], _FILES_WORTH_A_HELPER)
            self._ahead = {(path, stamp): seen for path, stamp, seen in found}

    def _seen(self, path: str) -> Raw:
        return Raw(msgpack.encode(_Seen(self._contents[path], self._sizes.get(path))))

    def _position(self, path: str) -> int | None:
        paths = self._known.examined if self._known else []
        position = bisect_left(paths, path)
        return position if position < len(paths) and paths[position] == path else None

    def _recalled(self, path: str, stamp: int | None = None) -> _Seen | None:
        """What the last scan saw, if it saw the file with this stamp."""
        position = self._position(path)
        if not self._known or position is None or stamp == UNSURE or stamp not in (None, self._known.stamps[position]):
            return None
        return _DECODER.decode(self._known.seen[position])

    def names(self) -> list[str]:
        """Of every file, mapped or not. An excluded folder may stand for its files."""
        return unpacked_names(self.survey.names + self.survey.absent + self.survey.excluded)

    def name_on_disk(self, path: str) -> str:
        """Accents may be spelled otherwise there than in the map."""
        return self._spellings.get(path, path)

    def unignored(self) -> set[str]:
        """The files that no .gitignore matches, whatever git tracks."""
        return set(map(composed, Walk(self._root, self._choices).below("")))

    def location(self, path: str) -> str:
        return f"{self._root}/{self.name_on_disk(path)}"

    def read(self, path: str) -> str:
        return self.text(path).canonical

    def text(self, path: str) -> Text:
        """What the scan saw, or else FileChanged: results are kept under the scan's digests."""
        content = self.content(path)
        self._telling.add(path)
        if content is None or self._sizes.get(path, MAX_READ_BYTES + 1) > MAX_READ_BYTES:
            return Text("")
        with suppress(OSError):
            if (whole := self._held.get(path)) is None:
                with FileIO(self.location(path)) as file:
                    whole = file.readall()
            if is_unchanged(content, whole):
                return decode(path + content.program, whole)
        raise FileChanged(N_("{path} changed while it was being read. Run again once the files are still."), path=path)

    def is_file(self, path: str) -> bool:
        """Whether it is safe to open: no pipe, and nothing outside the project."""
        return self.content(path) is not None and path in self._sizes

    def _examine(self, path: str) -> Content | None:
        if self._is_corrected and (seen := self._recalled(path)):
            if seen.size is not None:
                self._sizes[path] = seen.size
            return seen.content
        if self._names is None and self._position(path) is None:
            self._names = set(unpacked_names(self.survey.names))
        if self._names is not None and path not in self._names:
            return None
        location = self.location(path)
        self._stamps[path] = UNSURE
        try:
            state = os.lstat(location)
        except (FileNotFoundError, NotADirectoryError) as error:  # git still lists a file that was deleted
            self._stamps[path] = error.errno or UNSURE
            return None
        except OSError as error:
            return self._unread(unreadable(path, error.strerror))
        self._stamps[path] = self._stamper.of_state(state)
        try:
            if stat.S_ISLNK(state.st_mode):
                self._stamps[path] = self._stamper.of(self.name_on_disk(path))
                self._telling.add(path)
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
        size = state.st_size
        seen = self._ahead.get((path, stamp_of(state))) or self._recalled(path, self._stamps[path])
        if path in self._changing and size <= MAX_READ_BYTES:
            whole = self._held[path] = Path(location).read_bytes()
            content = content_of(path, BytesIO(whole), size)
        elif seen and seen.content and seen.size == size:
            content = seen.content
        else:
            with open(location, "rb") as stream:
                content = content_of(path, stream, size)
        self._sizes[path] = size
        if size > MAX_READ_BYTES and language_of(path):
            self._skipped.append(Problem("too-large", N_("is over 100 MB; it is watched, but was not read"), path))
        return content

    def _unread(self, problem: Problem) -> Content:
        self._stamps[problem.file] = UNSURE
        self._skipped.append(problem)
        return stand_in("unreadable")
