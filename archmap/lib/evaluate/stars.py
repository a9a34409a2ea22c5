"""The table of star imports as the evaluator sees it: from the statements of files."""

from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

from archmap.lib.evaluate.bindings import bound_names, starred_specifiers
from archmap.lib.languages.resolver import Resolver
from archmap.lib.model.code import EXPORT, WHOLE_MODULE, Node
from archmap.lib.model.facts import Facts
from archmap.lib.model.paths import child, folder_and_above, folder_of, name_of
from archmap.lib.star_table import ANY_NAME, StarTable

_PACKAGE = "__init__.py"


class Stars:
    def __init__(self, facts: Facts, resolver: Resolver) -> None:
        self._facts, self._resolver = facts, resolver
        self._table = StarTable(self._sources_of, itemgetter(1), lambda source: self._own_names(source[1]))

    def offering(self, path: str, name: str) -> list[str]:
        """Specifiers, in the order of their lines."""
        return [specifier for specifier, _ in self._table.offering(path, name)]

    def _sources_of(self, path: str) -> list[tuple[str, str]]:
        """Each specifier, with its file."""
        stars, folder, resolver = starred_specifiers(*self._code(path)), folder_of(path), self._resolver
        if stars and not resolver.language_of(path).has_exports:
            stems = [(star, stem) for star in stars if (stem := resolver.python.find(folder, star)) is not None]
            # A namespace package has no file, and offers its submodules as an empty one would.
            return [(star, resolver.python.files.get(stem, child(stem, _PACKAGE))) for star, stem in stems]
        return [(star, file) for star in stars if (file := resolver.scripts.find(folder, star))]

    def _own_names(self, path: str) -> Iterator[str]:
        names = (name.removeprefix(EXPORT) for node in self._code(path) for name in bound_names(node))
        yield from (ANY_NAME if name == WHOLE_MODULE else name for name in names)  # one object, whatever it holds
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
