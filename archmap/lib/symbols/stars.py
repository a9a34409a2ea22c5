"""The table of star imports as the graph sees it: from interfaces. It serves every file that asks."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from operator import itemgetter

from archmap.lib.model.code import EXPORT, WHOLE_MODULE
from archmap.lib.model.keeper import digest_of
from archmap.lib.model.paths import folder_of, folders_above, name_of
from archmap.lib.model.symbols import Interface
from archmap.lib.star_table import ANY_NAME, StarTable
from archmap.lib.symbols.tree import Tree

Module = tuple[str, str]  # its file, and its Python stem


def top_level(interface: Interface) -> tuple[set[str], tuple[str, ...]]:
    """All that the table takes from an interface."""
    return {name for name in interface.names if "." not in name}, interface.stars


class Stars:
    def __init__(self, tree: Tree, interface: Callable[[str], Interface]) -> None:
        self._tree, self._interface = tree, interface
        self._table = StarTable(self._sources_of, itemgetter(0), lambda module: self._own_names(*module))
        self.offering, self.digest = self._table.offering, cache(self._digest_of)

    def _digest_of(self, path: str) -> str:
        return digest_of(self._table.sources(path), sorted(self._table.positions(path).items()))

    def _sources_of(self, path: str) -> list[Module]:
        named = (self._tree.modules_named(path, specifier) for specifier in self._interface(path).stars)
        return [module for modules in named for module in modules if module[0]]

    def _own_names(self, path: str, stem: str) -> Iterator[str]:
        names, stars = top_level(self._interface(path))
        yield from (name.removeprefix(EXPORT) for name in names)
        if EXPORT + WHOLE_MODULE in names or (stars and self._tree.role(path) == "test"):
            yield ANY_NAME
        if stars and self._tree.language(path).has_packages:
            yield from self._submodules.get(stem, ())

    @cached_property
    def _submodules(self) -> dict[str, set[str]]:
        names: dict[str, set[str]] = {}
        for path in self._tree.manifest.files:
            for entry in filter(None, (path, *folders_above(path))):
                names.setdefault(folder_of(entry), set()).add(name_of(entry).partition(".")[0])
        return names
