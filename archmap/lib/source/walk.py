"""Finds the names of a project's files: git's where there is a repository, else all that .gitignore files leave."""

import os
from pathlib import Path
from unicodedata import normalize

from archmap.lib.model.problems import N_, Problem
from archmap.lib.source.conventions import ENVIRONMENT_MARKERS, INSTALLED, is_cache, is_set_aside
from archmap.lib.source.git import GitError, WorkTree, is_in_repository, work_tree
from archmap.lib.source.ignore import Choices, Gitignore, is_ignored
from archmap.lib.source.text import read_text


def unreadable(path: str, cause: str | None) -> Problem:
    return Problem("unreadable", N_("could not be read"), path, detail=cause or "")


def composed(name: str) -> str:
    """macOS spells accents apart from their letters; the map spells them as everybody else does."""
    return name if name.isascii() else normalize("NFC", name)


class Walk:
    def __init__(self, root: Path, choices: Choices) -> None:
        self._root = root
        self._choices = choices
        self.problems: list[Problem] = []
        self.excluded: list[str] = []  # the folders that were not entered

    def files(self, *, has_includes: bool) -> WorkTree:
        found = self._from_git()
        if found is None:
            return WorkTree(untracked=self.below(""))
        for folder in found.nested:
            if not any(map(is_set_aside, folder.split("/"))):  # a tool or a second checkout
                found.untracked |= self.below(folder)
        if has_includes:
            found.untracked.update(filter(self._is_included, Walk(self._root, self._choices).below("")))
        self.problems += (unreadable(folder, cause) for folder, cause in found.unopened.items())
        return found

    def _is_included(self, name: str) -> bool:
        return self._choices.includes(composed(name))

    def _from_git(self) -> WorkTree | None:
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
            try:
                with os.scandir(self._root / prefix) as listed:
                    entries = {entry.name: entry for entry in listed}
                if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
                    gitignores = (Gitignore(prefix, read_text(Path(entries[".gitignore"])).content), *gitignores)
            except OSError as error:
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
                elif is_folder and self._enters(composed(path), entry, is_left):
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
        if all(os.path.exists(os.path.join(entry.path, up, "__init__.py")) for up in ("", os.pardir)):
            # A pattern such as `models/` may hide code that is committed all the same.
            text = N_("is part of a Python package, but is ignored; name it in `include` to map it")
            self.problems.append(Problem("ignored-package", text, f"{folder}/"))
        return False
