"""Finds the names of a project's files: git's where there is a repository, else all that .gitignore files leave."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.stamps import UNSURE
from archmap.lib.source.conventions import ENVIRONMENT_MARKERS, INSTALLED, is_cache, is_set_aside
from archmap.lib.source.git import GitError, WorkTree, is_in_repository, work_tree
from archmap.lib.source.ignore import Choices, Gitignore, is_ignored
from archmap.lib.source.stamps import Stamper
from archmap.lib.source.text import read_text


def unreadable(path: str, cause: str | None) -> Problem:
    return Problem("unreadable", N_("could not be read"), path, detail=cause or "")


def composed(name: str) -> str:
    """macOS spells accents apart from their letters; the map spells them as everybody else does."""
    return name if name.isascii() else normalize("NFC", name)


class Trail(Struct, array_like=True):
    """What a walk looked at. While none of it has changed, another walk would find the same."""

    places: bytes  # see `packed_names`: folders, which end in a slash or are empty, and .gitignore files
    stamps: list[int]
    digests: list[int]  # of a folder's entries or a file's bytes


def packed_names(names: Iterable[str]) -> bytes:
    """A cache cannot hold a name that is not UTF-8 as text."""
    return os.fsencode("\0".join([*names, ""]))


def unpacked_names(packed: bytes) -> list[str]:
    return os.fsdecode(packed).split("\0")[:-1]


class Walk:
    def __init__(self, root: Path, choices: Choices, output: str = "") -> None:
        self._output = output
        self._root = root
        self._choices = choices
        self._stamper = Stamper(root)
        self.problems: list[Problem] = []
        self.excluded: list[str] = []  # the folders that were not entered
        self._visited: dict[str, tuple[int, int]] = {}  # each place's stamp and digest

    def trail(self) -> Trail:
        visits = self._visited.values()
        return Trail(packed_names(self._visited), [stamp for stamp, _ in visits], [digest for _, digest in visits])

    def files(self, found: WorkTree | None, *, has_includes: bool) -> WorkTree:
        """Completes what git has `found`."""
        if found is None:
            return WorkTree(untracked=self.below(""))
        for folder in found.nested:
            if not any(map(is_set_aside, folder.split("/"))):  # a tool or a second checkout
                found.untracked |= self.below(folder)
        if has_includes:
            problems, excluded = list(self.problems), list(self.excluded)
            found.untracked.update(filter(self._is_included, self.below("")))
            self.problems, self.excluded = problems, excluded
        self.problems += (unreadable(folder, cause) for folder, cause in found.unopened.items())
        return found

    def retraced(self, trail: Trail, places: list[str], changed: Collection[int]) -> Trail | None:
        """The trail with its present stamps, or None if a walk could now find other names."""
        if os.name != "posix":  # elsewhere a folder's times need not follow its entries
            changed = range(len(places))
        stamps = list(trail.stamps)
        for position in changed:
            place = places[position]
            stamps[position] = self._stamper.of(place)
            if self._digest(place) != trail.digests[position]:
                return None
        return Trail(trail.places, stamps, trail.digests) if changed else trail

    def _digest(self, place: str) -> int:
        try:
            if place.endswith(".gitignore"):
                return xxh3_64_intdigest((self._root / place).read_bytes())
            with os.scandir(f"{self._root}/{place}") as listed:
                return _digest_of(listed)
        except OSError as error:
            return error.errno or 0

    def _look_at(self, place: str) -> None:
        self._visited[place] = self._stamper.of(place), self._digest(place)

    def _is_included(self, name: str) -> bool:
        return self._choices.includes(composed(name))

    def from_git(self) -> WorkTree | None:
        if not is_in_repository(self._root):
            return None
        try:
            found = work_tree(self._root)
        except GitError as error:
            text = N_("git could not list the project's files, so all that .gitignore files match are left out")
            self.problems.append(Problem("no-git", text, detail=str(error)))
            return None
        # git lists nothing in a folder that an outer repository ignores.
        return found if found.committed or found.untracked or os.path.exists(self._root / ".git") else None

    def below(self, start: str) -> set[str]:
        names = set()
        pending: list[tuple[str, tuple[Gitignore, ...], bool]] = [(start, (), False)]
        while pending:
            prefix, gitignores, is_hidden = pending.pop()
            stamp = self._stamper.of(prefix)
            try:
                with os.scandir(f"{self._root}/{prefix}") as listed:
                    entries = {entry.name: entry for entry in listed}
                self._visited[prefix] = stamp, _digest_of(entries.values())
                if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
                    self._look_at(f"{prefix}.gitignore")
                    gitignores = (Gitignore(prefix, read_text(Path(entries[".gitignore"])).content), *gitignores)
            except OSError as error:
                self._visited[prefix] = UNSURE, error.errno or 0
                self.problems.append(unreadable(prefix, error.strerror))
                continue
            if prefix and not ENVIRONMENT_MARKERS.isdisjoint(entries):
                continue
            for name, entry in entries.items():
                path = prefix + name
                is_folder = entry.is_dir(follow_symlinks=False)
                is_left = is_hidden or (bool(gitignores) and is_ignored(path, gitignores, is_folder=is_folder))
                if not is_folder and (not is_left or self._is_included(path)):
                    names.add(path)
                elif is_folder and path != self._output and self._enters(composed(path), entry, is_left):
                    pending.append((f"{path}/", gitignores, is_left))
        return names

    def _enters(self, folder: str, entry: os.DirEntry[str], is_left: bool) -> bool:
        choices = self._choices
        if choices.excludes(f"{folder}/"):
            self.excluded.append(f"{folder}/")
            return False
        if choices.names(folder) or choices.includes_below(folder):
            return True
        if entry.name in INSTALLED or is_cache(entry.name):
            return False
        if not is_left or choices.includes(f"{folder}/"):
            return True
        self._look_at(os.path.relpath(entry.path, self._root) + "/")
        if all(os.path.exists(os.path.join(entry.path, up, "__init__.py")) for up in ("", os.pardir)):
            # A pattern such as `models/` may hide code that is committed all the same.
            text = N_("is part of a Python package, but is ignored; name it in `include` to map it")
            self.problems.append(Problem("ignored-package", text, f"{folder}/"))
        return False


def _digest_of(entries: Iterable[os.DirEntry[str]]) -> int:
    kinds = (f"{entry.name}/{entry.is_symlink() or 2 * entry.is_dir()}" for entry in entries)
    return xxh3_64_intdigest(os.fsencode("/".join(sorted(kinds))))
