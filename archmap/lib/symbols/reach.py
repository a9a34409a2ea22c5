"""Which tests can run a piece of code.

A node is reached in one of two ways. On import, only what is called there and then runs. In full, so does whatever is
referred to, returned or left for a library to call. A node and a way make a state, and states are numbered. Each test
is a bit, so that all are followed at once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from archmap.lib.model.symbols import VALUE, Edge, EdgeKind, path_of
from archmap.lib.symbols.graph import Graph

ON_IMPORT, IN_FULL = 0, 1
_AS_REACHED = frozenset({"calls", "reads", "extends", "owns", "overrides", "dispatches", "defines"})
_HANDED_OVER = frozenset({"passes", "registers", "requests", "renders", "loads"})
_NEEDS_OBJECT = frozenset({"dispatches", "overrides", "calls"})  # on import, no object that a test makes exists yet
_TOP_LEVEL = ":"  # how the node of a file's top level ends

# From a state, by an edge, provided that one of two further states is reached; -1 for no such condition.
_Step = tuple[int, Edge, int, int]


def _way_through(kind: str, source: str, way: int) -> int | None:
    """How an edge's target is reached, given how its source is, and the last character of that source's name."""
    if kind == "types":
        return None
    if kind == "imports":
        return ON_IMPORT
    if source == _TOP_LEVEL:  # what a bare statement hands over, any later code may find
        return ON_IMPORT if kind in _AS_REACHED else IN_FULL if kind in (*_HANDED_OVER, "exposes") else None
    if way == IN_FULL or kind in _AS_REACHED:
        return way
    return IN_FULL if kind in _HANDED_OVER and source != VALUE else None  # what a variable is given waits there


def _ways_before(source: str, after: int) -> dict[str, tuple[int, ...]]:
    ways = (IN_FULL, ON_IMPORT)
    return {kind: tuple(w for w in ways if _way_through(kind, source, w) == after) for kind in get_args(EdgeKind)}


_WAYS_BEFORE = [{source: _ways_before(source, after) for source in (_TOP_LEVEL, VALUE, "")} for after in (0, 1)]


class Reach:
    def __init__(
        self, graph: Graph, targets: Iterable[str], roots: Sequence[str], barred: Mapping[tuple[str, int], int]
    ) -> None:
        """`barred` holds, by file and way, the bits of the roots that replace that file by a mock."""
        self._graph = graph
        self._numbers: dict[str, int] = {}  # a node's states are this number plus a way
        self._nodes: list[str] = []  # by state
        self._targets = [self._number(node) + way for node in targets for way in (ON_IMPORT, IN_FULL)]
        self._before: dict[int, list[_Step]] = {}
        order = self._sources_first()
        self._roots = {n: self._numbers[root] + IN_FULL for n, root in enumerate(roots) if root in self._numbers}
        self._bits = [0] * len(self._nodes)
        for number, state in self._roots.items():
            self._bits[state] |= 1 << number
        masks = {state: barred.get((path_of(self._nodes[state]), state % 2), 0) for state in order} if barred else {}
        self._spread(order, {state: ~mask for state, mask in masks.items() if mask})

    def chains(self) -> dict[int, list[Edge]]:
        """By the position of each root that reaches a target: the edges of a shortest way, from the target back."""
        bits, own_bits = self._bits, {state: 1 << number for number, state in self._roots.items()}
        frontier = {state: bits[state] for state in self._targets}
        seen = [0] * len(bits)
        onward: dict[int, list[tuple[int, Edge, int]]] = {}
        found = 0
        for state in frontier:
            seen[state] = bits[state]
        while frontier:
            found |= sum(wanted & own_bits[state] for state, wanted in frontier.items() if state in own_bits)
            current, frontier = frontier, {}
            for state, wanted in current.items():
                wanted &= ~found
                for source, edge, one, other in self._before[state] if wanted else ():
                    if (new := wanted & bits[source] & ~seen[source]) and one >= 0:
                        new &= bits[one] | bits[other]
                    if new:
                        seen[source] |= new
                        frontier[source] = frontier.get(source, 0) | new
                        onward.setdefault(source, []).append((new, edge, state))
        chains: dict[int, list[Edge]] = {}
        for number, state in self._roots.items():
            if seen[state] >> number & 1:
                edges = chains[number] = []
                while step := next((step for step in onward.get(state, ()) if step[0] >> number & 1), None):
                    edges.insert(0, step[1])
                    state = step[2]
        return chains

    def is_reached(self, node: str) -> bool:
        return any(self._bits[self._numbers[node] + way] for way in (ON_IMPORT, IN_FULL))

    def _number(self, node: str) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes += (node, node)
        return self._numbers[node]

    def _steps_to(self, state: int) -> Iterator[_Step]:
        numbers, after = self._numbers, state % 2
        tables, node = _WAYS_BEFORE[after], self._nodes[state]
        usual, runs_in_place = tables[""], after == ON_IMPORT and "<function>" in node
        for edge in self._graph.users(node):
            source, kind = edge.source, edge.kind
            ways = tables.get(source[-1], usual)[kind]
            if runs_in_place and kind == "passes" and source[-1] == VALUE:  # a callback that is written in place
                ways = (ON_IMPORT,)
            for way in ways:
                before = (numbers[source] if source in numbers else self._number(source)) + way
                if edge.when:
                    condition, is_early = self._number(edge.when), way == ON_IMPORT and kind in _NEEDS_OBJECT
                    yield before, edge, condition + ON_IMPORT, condition + (ON_IMPORT if is_early else IN_FULL)
                else:
                    yield before, edge, -1, -1

    def _sources_first(self) -> list[int]:
        """All that leads to a target, ordered so that few passes settle it. A finished state is pushed negated."""
        order, pending, before = list[int](), list(self._targets), self._before
        while pending:
            if (state := pending.pop()) < 0:
                order.append(~state)
            elif state not in before:
                pending.append(~state)
                steps = before[state] = list(self._steps_to(state))
                pending += [step[0] for step in steps if step[0] not in before]
                pending += [s for step in steps if step[2] >= 0 for s in step[2:] if s not in before]
        return order

    def _spread(self, order: list[int], masks: Mapping[int, int]) -> None:
        bits = self._bits
        plain: list[list[int]] = [[] for _ in bits]
        guarded: dict[int, list[tuple[int, int, int, int]]] = {}  # under each state that the step waits for
        for state in order:
            for source, _, one, other in self._before[state]:
                if one < 0 and state not in masks:
                    plain[source].append(state)
                else:
                    step = (source, state, source, source) if one < 0 else (source, state, one, other)
                    for awaited in {source, step[2], step[3]}:
                        guarded.setdefault(awaited, []).append(step)
        fresh = {state for state in self._roots.values() if state in self._before}
        while fresh:
            for state in order:
                if state not in fresh:
                    continue
                fresh.remove(state)
                carried = bits[state]
                for target in plain[state]:
                    if (united := bits[target] | carried) != bits[target]:
                        bits[target] = united
                        fresh.add(target)
                for source, target, one, other in guarded.get(state, ()):
                    united = bits[target] | bits[source] & (bits[one] | bits[other]) & masks.get(target, -1)
                    if united != bits[target]:
                        bits[target] = united
                        fresh.add(target)
