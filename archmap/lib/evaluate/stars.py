"""Which of a file's `export *` or `import *` lines may give a name. One table answers for every name."""

from collections.abc import Iterator
from functools import cache, cached_property

from archmap.lib.evaluate.bindings import bound_names, starred_specifiers
from archmap.lib.graph import closure
from archmap.lib.languages.resolver import Resolver
from archmap.lib.model.code import EXPORT, WHOLE_MODULE, Node
from archmap.lib.model.facts import Facts
from archmap.lib.model.paths import child, folder_and_above, folder_of, name_of

_ANY_NAME = WHOLE_MODULE  # which a script binds when it exports one object, whatever that holds
_PACKAGE = "__init__.py"


class Stars:
    def __init__(self, facts: Facts, resolver: Resolver) -> None:
        self._facts, self._resolver = facts, resolver
        self._table, self._sources = cache(self._table_of), cache(self._sources_of)

    def offering(self, path: str, name: str) -> list[str]:
        """Specifiers, in the order of their lines."""
        table, sources = self._table(path), self._sources(path)
        return [sources[position][0] for position in sorted({*table.get(name, ()), *table.get(_ANY_NAME, ())})]

    def _table_of(self, path: str) -> dict[str, list[int]]:
        table: dict[str, list[int]] = {}
        for position, (_, source) in enumerate(self._sources(path)):
            behind = closure(lambda file: [inner for _, inner in self._sources(file)], [source])
            for name in {name for file in behind for name in self._own_names(file)}:
                table.setdefault(name, []).append(position)
        return table

    def _sources_of(self, path: str) -> list[tuple[str, str]]:
        """Each specifier, with its file."""
        stars, folder, resolver = starred_specifiers(*self._code(path)), folder_of(path), self._resolver
        if stars and not resolver.language_of(path).has_exports:
            stems = [(star, stem) for star in stars if (stem := resolver.python.find(folder, star)) is not None]
            # A namespace package has no file, and offers its submodules as an empty one would.
            return [(star, resolver.python.files.get(stem, child(stem, _PACKAGE))) for star, stem in stems]
        return [(star, file) for star in stars if (file := resolver.scripts.find(folder, star))]

    def _own_names(self, path: str) -> Iterator[str]:
        yield from (name.removeprefix(EXPORT) for node in self._code(path) for name in bound_names(node))
        if name_of(path) == _PACKAGE:
            yield from self._submodules.get(folder_of(path), ())

    @cached_property
    def _submodules(self) -> dict[str, set[str]]:
        names: dict[str, set[str]] = {}
        for stem in self._resolver.python.files:
            for entry in folder_and_above(stem):
                names.setdefault(folder_of(entry), set()).add(name_of(entry))
        return names

    def _code(self, path: str) -> tuple[Node, ...]:
        return self._facts.code(path) if path in self._facts.packed else ()
