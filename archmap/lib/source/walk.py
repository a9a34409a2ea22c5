"""Finds a project's tracked files and other inputs."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from archmap.lib.model.manifest import LANGUAGES
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.settings import Settings
from archmap.lib.source.ignore import Gitignores, IgnoreRules, patterns
from archmap.lib.source.inputs import INPUT_ENDINGS, is_input
from archmap.lib.source.text import read_text

_TRACKED_ENDINGS = tuple(LANGUAGES)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_MAP_MARKERS = frozenset({"file_imports.json", "file_routes.json"})

Found = tuple[str, os.stat_result]  # where a file is on disk, and its state


@dataclass
class Listing:
    tracked: dict[str, Found] = field(default_factory=dict)
    inputs: dict[str, Found] = field(default_factory=dict)
    skipped: list[Problem] = field(default_factory=list)


def unreadable(path: str, error: OSError) -> Problem:
    return Problem("unreadable", N_("could not be read"), path, detail=error.strerror or "")


class Walk:
    def __init__(self, root: Path, output: Path, settings: Settings) -> None:
        self._root = root
        self._output = str(output)
        self._rules = IgnoreRules(settings)
        self._listing = Listing()
        self._pending: list[tuple[str, str, Gitignores, bool]] = [(str(root), "", (), False)]

    def run(self) -> Listing:
        while self._pending:
            location, prefix, gitignores, ignored = self._pending.pop()
            try:
                self._read_folder(location, prefix, gitignores, ignored)
            except OSError as error:
                self._listing.skipped.append(unreadable(prefix, error))
        return self._listing

    def _read_folder(self, location: str, prefix: str, gitignores: Gitignores, ignored: bool) -> None:
        with os.scandir(location) as listed:
            entries = {entry.name: entry for entry in listed}
        if prefix and (not _ENVIRONMENT_MARKERS.isdisjoint(entries) or entries.keys() >= _MAP_MARKERS):
            return
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            lines = read_text(Path(location, ".gitignore")).content.splitlines()
            gitignores = ((prefix, patterns(lines)), *gitignores)
        for name, entry in entries.items():
            path = prefix + (name if name.isascii() else normalize("NFC", name))
            if entry.is_dir(follow_symlinks=False):
                self._meet_folder(f"{path}/", entry, gitignores, ignored)
                continue
            lowered = name.lower()
            is_tracked = lowered.endswith(_TRACKED_ENDINGS)
            if (is_tracked or lowered.endswith(INPUT_ENDINGS)) and is_input(path, name):
                self._meet_file(self._listing.inputs, path, entry, gitignores, ignored)
            elif is_tracked:
                self._meet_file(self._listing.tracked, path, entry, gitignores, ignored)
            elif entry.is_symlink() and os.path.isdir(entry) and not name.startswith("."):
                self._meet_file({}, path, entry, gitignores, ignored or name == "node_modules")

    def _meet_folder(self, folder: str, entry: os.DirEntry[str], gitignores: Gitignores, ignored: bool) -> None:
        rules = self._rules
        if entry.path == self._output or rules.excludes(folder):
            return
        # Inside an included folder the defaults still hold: its node_modules stays out.
        is_named = rules.includes(folder) and not rules.includes(folder.removesuffix(f"{entry.name}/"))
        is_left_out = not is_named and not ignored and rules.ignores_folder(folder, entry.path, gitignores)
        if is_left_out and all(os.path.exists(os.path.join(entry.path, up, "__init__.py")) for up in ("", os.pardir)):
            # A pattern such as `models/` may hide code that is committed all the same.
            text = N_("is part of a Python package, but is ignored; name it in `include` to map it")
            self._listing.skipped.append(Problem("ignored-package", text, folder))
        ignored = is_left_out or (ignored and not is_named)
        if (not ignored or rules.includes_below(folder)) and self._has_plain_name(folder):
            self._pending.append((entry.path, folder, gitignores, ignored))

    def _meet_file(
        self, into: dict[str, Found], path: str, entry: os.DirEntry[str], gitignores: Gitignores, ignored: bool
    ) -> None:
        rules, skipped = self._rules, self._listing.skipped
        if (ignored or rules.ignores_file(path, gitignores)) and not rules.includes(path):
            return
        if rules.excludes(path) or not self._has_plain_name(path):
            return
        if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(self._root):
            skipped.append(Problem("outside-link", N_("is a link that leaves the project; it was not followed"), path))
            return
        try:
            state = entry.stat()
        except OSError as error:
            skipped.append(unreadable(path, error))
            return
        if stat.S_ISREG(state.st_mode):
            into[path] = (entry.path, state)
        elif not stat.S_ISDIR(state.st_mode):
            skipped.append(Problem("not-a-file", N_("is not a regular file"), path))

    def _has_plain_name(self, path: str) -> bool:
        if path.isascii() and path.isprintable():
            return True
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in path):
            text = N_("has a name that is not UTF-8 or holds a control character")
            self._listing.skipped.append(Problem("odd-name", text, ascii(path)[1:-1]))
            return False
        return True
