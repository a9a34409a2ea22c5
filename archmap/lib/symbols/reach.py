"""Which tests can run a piece of code.

A node is reached in one of two ways. On import, only what is called there and then runs. In full, so does whatever is
referred to, returned or left for a library to call. Each test is a bit, so that all are followed at once.
"""

from collections.abc import Iterable, Mapping, Sequence

from archmap.lib.model.symbols import VALUE, Edge, path_of
from archmap.lib.symbols.graph import Graph

ON_IMPORT, IN_FULL = 0, 1
_AS_REACHED = frozenset({"calls", "reads", "extends", "owns", "overrides", "dispatches", "defines"})
_HANDED_OVER = frozenset({"passes", "registers", "requests", "renders", "loads"})

State = tuple[str, int]


def way_through(edge: Edge, way: int) -> int | None:
    """How an edge's target is reached, given how its source is."""
    kind, source = edge.kind, edge.source
    if kind == "types":
        return None
    if kind == "imports":
        return ON_IMPORT
    if source.endswith("::"):  # what a bare statement hands over, any later code may find
        return ON_IMPORT if kind in _AS_REACHED else IN_FULL if kind in (*_HANDED_OVER, "exposes") else None
    if way == IN_FULL or kind in _AS_REACHED:
        return way
    if source.endswith(VALUE):  # what a variable is given waits there, unless it is a callback written in place
        return ON_IMPORT if kind == "passes" and "<function>" in edge.target else None
    return IN_FULL if kind in _HANDED_OVER else None


class Reach:
    def __init__(
        self, graph: Graph, targets: Iterable[str], roots: Sequence[str], barred: Mapping[tuple[str, int], int]
    ) -> None:
        """`barred` holds, by file and way, the bits of the roots that replace that file by a mock."""
        self._graph = graph
        self._targets = list(targets)
        self._roots = roots
        self._barred = barred
        self._order = self._sources_first()
        self._bits = {node: [0, 0] for node in self._order}
        for number, root in enumerate(roots):
            if root in self._bits:
                self._bits[root][IN_FULL] |= 1 << number
        self._spread()

    def chains(self) -> dict[int, list[Edge]]:
        """By the position of each root that reaches a target: the edges of a shortest way, from the target back."""
        frontier = {(node, way): self._bits[node][way] for node in self._targets for way in (ON_IMPORT, IN_FULL)}
        seen = dict(frontier)
        onward: dict[State, list[tuple[int, Edge, State]]] = {}
        while frontier:
            current, frontier = frontier, {}
            for state, wanted in current.items():
                for edge in self._graph.users(state[0]) if wanted else ():
                    for way in (IN_FULL, ON_IMPORT):
                        before = (edge.source, way)
                        bits = wanted & self._carried(edge, way) & ~seen.get(before, 0)
                        if bits and way_through(edge, way) == state[1]:
                            seen[before] = seen.get(before, 0) | bits
                            frontier[before] = frontier.get(before, 0) | bits
                            onward.setdefault(before, []).append((bits, edge, state))
        chains: dict[int, list[Edge]] = {}
        for number, root in enumerate(self._roots):
            state = (root, IN_FULL)
            if seen.get(state, 0) >> number & 1:
                edges = chains[number] = []
                while step := next((step for step in onward.get(state, ()) if step[0] >> number & 1), None):
                    edges.insert(0, step[1])
                    state = step[2]
        return chains

    def is_reached(self, node: str) -> bool:
        return any(self._bits.get(node, ()))

    def _carried(self, edge: Edge, way: int) -> int:
        bits = self._bits[edge.source][way]
        if not edge.when or not bits:
            return bits
        on_import, in_full = self._bits[edge.when]
        is_too_early = way == ON_IMPORT and edge.kind in (
            "dispatches",
            "overrides",
            "calls",
        )  # for an object that a test makes
        return bits & (on_import if is_too_early else on_import | in_full)

    def _sources_first(self) -> list[str]:
        """All that leads to a target, ordered so that few passes settle it."""
        order: list[str] = []
        seen: set[str] = set()
        pending = [(node, False) for node in self._targets]
        while pending:
            node, is_left = pending.pop()
            if is_left:
                order.append(node)
            elif node not in seen:
                seen.add(node)
                pending.append((node, True))
                for edge in self._graph.users(node):
                    pending += ((source, False) for source in (edge.source, edge.when) if source and source not in seen)
        return order

    def _spread(self) -> None:
        onward: dict[str, list[Edge]] = {}
        for node in self._order:
            for edge in self._graph.users(node):
                onward.setdefault(edge.source, []).append(edge)
                if edge.when:
                    onward.setdefault(edge.when, []).append(edge)
        fresh = {root for root in self._roots if root in self._bits}
        while fresh:
            for node in self._order:
                if node not in fresh:
                    continue
                fresh.remove(node)
                for edge in onward.get(node, ()):
                    for way in (ON_IMPORT, IN_FULL):
                        bits = self._carried(edge, way)
                        if bits and (after := way_through(edge, way)) is not None:
                            if self._barred:
                                bits &= ~self._barred.get((path_of(edge.target), after), 0)
                            held = self._bits[edge.target]
                            if bits & ~held[after]:
                                held[after] |= bits
                                fresh.add(edge.target)
