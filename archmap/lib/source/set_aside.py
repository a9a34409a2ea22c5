"""Finds which hidden folders, and which of those named like build output, are source after all."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from archmap.lib.model.paths import folder_of, folders_above, joined, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.source.conventions import is_set_aside

_TEST = lazy(
    r"(?:^|/)(?:(?:test_[^/]*|[^/]*_test|tests)\.py|(?:[^/]*[.-](?:test|spec|cy)|__tests__/.*)\.[cm]?[jt]sx?)$"
)
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "e2e"})
_HOLDS_ROUTES = lazy(r"(?:^|/)(?:pages|routes|server/api)/")
_ROUTE_FILE = lazy(r"/(?:page|route|layout)\.[jt]sx?$")
_ALIAS_SIGNS = "@~#$"


def set_aside_above(path: str) -> list[str]:
    return [folder for folder in folders_above(path) if is_set_aside(name_of(folder))]


class SetAside:
    """`waiting` is the code in such folders. A file is mapped once each of those above it is shown to be source."""

    def __init__(self, mapped: Collection[str], waiting: Collection[str], imports: Callable[[str], Iterable[str]]):
        self._mapped = mapped
        self._imports = imports
        self._waiting = {path: set_aside_above(path) for path in waiting}
        self._places = {place for path in waiting for place in (_stem(path), *folders_above(path))}
        self._by_name: dict[str, set[str]] = {}
        for folder in {folder for folders in self._waiting.values() for folder in folders}:
            self._by_name.setdefault(name_of(folder), set()).add(folder)

    def source_folders(self, is_named_test: Callable[[str], bool]) -> set[str]:
        admitted = set(self._evident(is_named_test))
        waiting, fresh = dict(self._waiting), list(self._mapped)
        while waiting:
            admitted.update(
                f for path in fresh for spelled in self._imports(path) for f in self._entered(path, spelled)
            )
            fresh = [path for path, folders in waiting.items() if admitted.issuperset(folders)]
            if not fresh:
                break
            for path in fresh:
                del waiting[path]
        return admitted

    def _evident(self, is_named_test: Callable[[str], bool]) -> Iterator[str]:
        originals = {_stem(name_of(path)) for path in self._mapped} if self._waiting else set()
        for path, folders in self._waiting.items():
            is_test = is_named_test(path) or _TEST.search(path)
            # A build copies tests along with the code.
            if is_test and (_stem(name_of(path)) not in originals or self._is_among_source(folders[-1])):
                yield from folders
            for folder in folders:
                above = f"{folder_of(folder)}/"
                is_route = _HOLDS_ROUTES.search(above) or ("/app/" in f"/{above}" and _ROUTE_FILE.search(path))
                if is_route or path == f"{folder}/__init__.py" or name_of(folder_of(folder)) in _TEST_FOLDERS:
                    yield folder

    def _is_among_source(self, folder: str) -> bool:
        return not _TEST_FOLDERS.union(["src"]).isdisjoint(folder.split("/"))

    def _entered(self, importer: str, specifier: str) -> Iterator[str]:
        if specifier.startswith(("./", "../")):
            yield from set_aside_above(joined(folder_of(importer), specifier) + "/")
            return
        # Through an alias, a source root or a workspace: the rest of the path must be there.
        parts = specifier.removesuffix("/*").split("/")
        for at, part in enumerate(parts):
            before, rest = parts[at - 1] if at else "", parts[at + 1 :]
            for folder in self._by_name.get(part.lstrip(_ALIAS_SIGNS), ()):
                is_aliased = at < 2 and parts[0].startswith(tuple(_ALIAS_SIGNS))
                is_anchored = is_aliased or (before == name_of(folder_of(folder)) if at else bool(rest))
                if is_anchored and "/".join([folder, *map(_stem, rest[:1])]) in self._places:
                    yield from set_aside_above(f"{folder}/")


def _stem(path: str) -> str:
    return re.sub(r"\.(?:py|[cm]?[jt]sx?|vue|svelte)$", "", path)
