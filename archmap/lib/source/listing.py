"""Sorts the files of one state of the project into tracked, watched and left out."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from pathlib import Path

from msgspec import Struct

from archmap.lib.model.keeper import digest_of
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.settings import Settings
from archmap.lib.source.content import Content
from archmap.lib.source.conventions import BY_PRODUCT, INSTALLED, MAP_MARKERS, MINIFIED_NAME, is_cache, is_set_aside
from archmap.lib.source.ignore import Choices
from archmap.lib.source.inputs import is_input, is_lookalike, linked_configs
from archmap.lib.source.set_aside import SetAside, set_aside_above
from archmap.lib.source.text import Text


class Listed(Struct, frozen=True):
    """Digests by path."""

    tracked: dict[str, str]
    inputs: dict[str, str]
    skipped: tuple[Problem, ...]
    watched: dict[str, str] = {}  # every file that is not tracked, the inputs included
    programs: dict[str, str] = {}  # a tracked script without an extension -> the one that its first line implies
    links: dict[str, str] = {}  # a symbolic link -> the file or folder of the project that it leads to
    layout: str = ""  # a digest of all this but the files' own digests


class _Standing(IntEnum):
    """Of a folder, which has at least that of the folder above."""

    SOURCE = 0
    SET_ASIDE = 1
    INSTALLED = 2
    LEFT_OUT = 3


class Listing(ABC):
    """A subclass knows the files' names and can read them, on disk or in git's objects."""

    listed: Listed

    def __init__(self, root: Path, output: Path, settings: Settings) -> None:
        self._root = root
        self._choices = Choices(settings)
        self._is_named_test = Patterns(settings.tests)
        self._standings = {"": _Standing.SOURCE}
        if output.is_relative_to(root):
            self._standings[output.relative_to(root).as_posix()] = _Standing.LEFT_OUT
        self._contents: dict[str, Content | None] = {}
        self._skipped: list[Problem] = []
        self._links: dict[str, str] = {}

    @abstractmethod
    def read(self, path: str) -> str:
        """A file's text, or "" when it cannot be read."""

    @abstractmethod
    def _examine(self, path: str) -> Content | None:
        """None for what is no file."""

    def _read_ahead(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Told of files that are about to be examined."""

    def content(self, path: str) -> Content | None:
        if path not in self._contents:
            self._contents[path] = self._examine(path)
        return self._contents[path]

    def _sort(self, paths: Collection[str], committed: Collection[str]) -> Listed:
        standings = dict(self._candidates(paths, committed))
        self._read_ahead(path for path, standing in standings.items() if standing == _Standing.SOURCE)
        source = self._source_folders(standings)
        tracked, inputs, watched, programs = {}, {}, {}, {}
        for path, standing in standings.items():
            is_mapped = standing == _Standing.SOURCE or (
                standing == _Standing.SET_ASIDE and source.issuperset(set_aside_above(path))
            )
            content = self.content(path) if is_mapped or path in committed else None
            if content is None:
                continue
            if is_mapped and content.text_digest and is_input(path, name_of(path)):
                if not is_lookalike(path, self.read):
                    inputs[path] = content.text_digest
            elif is_mapped and content.text_digest and not self._is_bundle(path, content):
                tracked[path] = content.text_digest
                if content.program:
                    programs[path] = content.program
                continue
            if not content.is_minified or path in committed:
                watched[path] = content.text_digest if path in inputs and content.is_exact else content.digest
        inputs |= self._linked_inputs(inputs, watched)
        skipped = tuple(sorted(set(self._skipped)))
        inputs = dict(sorted(inputs.items()))
        layout = digest_of([*tracked], [*inputs], skipped, [*watched], programs, sorted(self._links.items()))
        return Listed(tracked, inputs, skipped, watched, programs, self._links, layout)

    def _candidates(self, paths: Collection[str], committed: Collection[str]) -> Iterator[tuple[str, _Standing]]:
        for path in paths:
            if path.endswith(("/pyvenv.cfg", "/conda-meta/history")):
                self._standings[folder_of(path.removesuffix("/history"))] = _Standing.LEFT_OUT
            elif path.endswith("/file_routes.json") and all(f"{folder_of(path)}/{n}" in paths for n in MAP_MARKERS):
                self._standings[folder_of(path)] = _Standing.LEFT_OUT
        for path in sorted(paths):
            folder, _, name = path.rpartition("/")
            standing = self._standing(folder)
            if standing == _Standing.LEFT_OUT or self._choices.excludes(path) or not self._has_plain_name(path):
                continue
            if self._choices.includes(path) and not self._choices.includes(f"{folder}/"):
                yield path, _Standing.SOURCE
            elif MINIFIED_NAME.search(name) and not self._choices.includes(path):
                yield path, _Standing.INSTALLED
            elif path in committed or not (BY_PRODUCT.fullmatch(name) or name in INSTALLED or is_cache(name)):
                yield path, standing

    def _standing(self, folder: str) -> _Standing:
        unknown = []
        while folder not in self._standings:
            unknown.append(folder)
            folder = folder_of(folder)
        standing = self._standings[folder]
        for folder in reversed(unknown):
            name = name_of(folder)
            if self._choices.names(folder):
                standing = _Standing.SOURCE
            elif is_cache(name) and not self._choices.includes_below(folder):
                standing = _Standing.LEFT_OUT
            elif name in INSTALLED or is_cache(name):
                standing = max(standing, _Standing.INSTALLED)
            elif is_set_aside(name):
                standing = max(standing, _Standing.SET_ASIDE)
            self._standings[folder] = standing
        return standing

    def _source_folders(self, standings: dict[str, _Standing]) -> set[str]:
        def code(wanted: _Standing) -> list[str]:
            return [path for path, standing in standings.items() if standing == wanted and _may_be_code(path)]

        def imports(path: str) -> Iterable[str]:
            return content.set_aside_imports if (content := self.content(path)) else ()

        waiting = code(_Standing.SET_ASIDE)
        if not waiting:
            return set()
        return SetAside(code(_Standing.SOURCE), waiting, imports).source_folders(self._is_named_test)

    def _is_bundle(self, path: str, content: Content) -> bool:
        if content.is_minified:
            self._skipped.append(Problem("minified", N_("is minified and was left out"), path))
        return content.is_minified

    def _linked_inputs(self, inputs: dict[str, str], watched: dict[str, str]) -> dict[str, str]:
        found: dict[str, str] = {}
        pending = [path for path in inputs if name_of(path).startswith(("tsconfig", "jsconfig"))]
        while pending:
            linking, pending = pending, []
            for target in linked_configs(linking, self.read, watched):
                if target in watched and target not in inputs and target not in found:
                    found[target] = Text(self.read(target)).digest
                    pending.append(target)
        return found

    def _has_plain_name(self, path: str) -> bool:
        if path.isascii() and path.isprintable():
            return True
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in path):
            text = N_("has a name that is not UTF-8 or holds a control character")
            self._skipped.append(Problem("odd-name", text, ascii(path)[1:-1]))
            return False
        return True


def _may_be_code(path: str) -> bool:
    return bool(language_of(path)) or "." not in name_of(path)
