"""The calls that a project's own decorators put between a function and its callers."""

from collections.abc import Iterator
from itertools import pairwise

from archmap.lib.model.symbols import CALL, path_of
from archmap.lib.symbols.calls import LIKELY, Call, Calls
from archmap.lib.symbols.resolving import Resolver


class Wrappers:
    """Kept out of chains: one wrapper serves many functions, and would join them all."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._resolver = Resolver(calls.graph.tree, calls.graph.interface)

    def callers(self, node: str) -> Iterator[Call]:
        """Of a decorated function, its innermost wrapper; of a wrapper, the next one out or the function's callers."""
        for wrapper in self._around(node)[-1:]:
            yield self._call(wrapper, node)
        path, _, name = node.partition("::")
        uses = self._calls.callers(f"{path}::{name.partition('.')[0]}") if "." in name else ()
        for decorated in dict.fromkeys(use.source for use in uses):
            wrappers = self._around(decorated)
            yield from (self._call(outer, node) for outer, inner in pairwise(wrappers) if inner == node)
            calls = self._calls.callers(decorated) if node in wrappers else ()
            yield from (call._replace(target=node, doubt=max(call.doubt, LIKELY)) for call in calls if call.is_call)

    def _around(self, node: str) -> list[str]:
        """The outermost first."""
        scope = self._calls.scope(node)
        wrappers = []
        for mark in scope.decorators if scope and scope.kind == "function" else ():
            is_factory = mark.expression[-1] == CALL  # then the decorator proper lies between it and the wrapper
            for value in self._resolver.values(path_of(node), [mark.expression[: -1 if is_factory else None]]):
                depth = value.name.count(".") + 1 + is_factory
                inner = self._calls.members(value.node) if value.kind == "function" else ()
                wrappers += [name for name in inner if name.partition("::")[2].count(".") == depth][-1:]
        return wrappers

    def _call(self, wrapper: str, node: str) -> Call:
        scope = self._calls.scope(wrapper)
        return Call(wrapper, node, scope.line if scope else 0, LIKELY)
