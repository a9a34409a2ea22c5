"""Where a function is defined."""

from functools import cache

from archmap.lib.model import code
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import file_of, symbol_of


class Lines:
    def __init__(self, facts: Facts) -> None:
        self._named = cache(lambda path: {symbol.name: symbol.line for symbol in facts.symbols(path)})
        self._every = cache(
            lambda path: {node.name: node.line for node in code.walk(*facts.code(path)) if type(node) is code.Function}
        )

    def of(self, function: str) -> int:
        """For a method that a library supplies, the line of the class."""
        path, name = file_of(function), symbol_of(function)
        lines = self._every(path) if "<function>" in name.rpartition(".")[2] else self._named(path)
        return lines.get(name) or lines.get(name.rpartition(".")[0], 1)
