"""The routes and entry points above a node. The callers that the search finds are kept, since it crosses much code."""

from collections.abc import Iterable

from msgspec import Struct

from archmap.lib.model.index import EntryPoint
from archmap.lib.model.symbols import ROUTE, VALUE, path_of, public_id
from archmap.lib.symbols.calls import LIKELY, Calls, route_order
from archmap.lib.symbols.staleness import Stale


class _Above(Struct, frozen=True, array_like=True, gc=False):
    sources: tuple[str, ...]
    evaluated: tuple[str, ...] = ()  # the evaluator's callers at the time
    consulted: tuple[str, ...] = ()  # the other nodes whose users decided it


class KnownCallers(Struct, frozen=True):
    stamp: int = 0
    above: dict[str, _Above] = {}


class WaysIn:
    def __init__(self, calls: Calls, known: KnownCallers, stale: Stale) -> None:
        self._calls = calls
        self.above = known.above
        if stale != Stale():
            nodes, files = stale.nodes | stale.names, stale.files
            self.above = {
                node: row
                for node, row in known.above.items()
                if not any(n in nodes or n.partition("::")[0] in files for n in (node, *row.consulted))
            }
        self.has_changed = len(self.above) != len(known.above)

    def of(self, nodes: Iterable[str]) -> tuple[list[str], list[EntryPoint]]:
        """The routes (`METHOD /route`) and the entry points that can run the nodes or use their names."""
        reaching = fresh = set(nodes)
        while fresh:
            fresh = set().union(*map(self._sources, fresh)) - reaching
            reaching |= fresh
        routes = [key for node in reaching if node.startswith(ROUTE) and (key := public_id(node))]
        named = {*reaching, *(f"{path_of(node)}::" for node in reaching if node.endswith(f"::__main__{VALUE}"))}
        entry_points = self._calls.graph.tree.index.entry_points
        return sorted(routes, key=route_order), [entry for entry in entry_points if entry.function in named]

    def _sources(self, node: str) -> tuple[str, ...]:
        calls, row = self._calls, self.above.get(node)
        evaluated, is_lasting = tuple(calls.evaluated_callers.get(node, ())), node not in calls.graph.passing
        if row and is_lasting and row.evaluated == evaluated:
            return row.sources
        calls.consulted.clear()
        sources = tuple({call.source for call in calls.steps_back(node, LIKELY)})
        if is_lasting:
            self.above[node], self.has_changed = _Above(sources, evaluated, tuple(calls.consulted - {node})), True
        return sources
