"""How far each node is from a change. Selection asks whether a test can run it; this asks how likely that is."""

from collections.abc import Collection, Iterable
from heapq import heappop, heappush

from archmap.lib.model.symbols import (
    ANY_ROUTE,
    BY_NAME,
    COMPUTED,
    EVERYTHING,
    FIXTURE,
    FOLLOWS_REDIRECTS,
    VALUE,
    Edge,
)
from archmap.lib.symbols.graph import Graph

_GOALS_MEASURED = 100
# An edge is the longer, the less often a run that reaches its source goes on to its target.
_ALWAYS, _USUALLY, _OFTEN, _SOMETIMES, _SELDOM, _HARDLY = 0.1, 0.4, 1.0, 1.5, 2.5, 4.0
_LENGTHS = {  # of a sure edge, and of a guess
    **dict.fromkeys(("imports", "defines", "owns", "extends", "serves"), (_ALWAYS, _SOMETIMES)),
    **dict.fromkeys(("requests", "renders"), (_USUALLY, _SELDOM)),
    **dict.fromkeys(("loads", "names", "registers"), (_SELDOM, _SELDOM)),
    **dict.fromkeys(("references", "dispatches", "overrides"), (_OFTEN, _OFTEN)),
    "calls": (_USUALLY, _OFTEN),
    "exposes": (_OFTEN, _SELDOM),
    "passes": (_SOMETIMES, _SELDOM),
    "reads": (_OFTEN, _SELDOM),
}


def distances(graph: Graph, changed: Iterable[str], goals: Collection[str]) -> dict[str, float]:
    """Dijkstra's method, backwards, until the nearest goals are found."""
    goals_left = min(len(goals), _GOALS_MEASURED)
    found: dict[str, float] = {}
    pending = sorted((0.0, node) for node in changed)
    while pending and goals_left:
        distance, node = heappop(pending)
        if node not in found:
            found[node] = distance
            goals_left -= node in goals
            for edge in graph.users(node):
                if edge.source not in found and edge.kind in _LENGTHS:
                    heappush(pending, (distance + _length(edge), edge.source))
    return found


def _length(edge: Edge) -> float:
    source = edge.source
    if source.startswith((BY_NAME + COMPUTED, ANY_ROUTE)) or (edge.kind == "exposes" and source.endswith(EVERYTHING)):
        return _HARDLY  # one of very many
    if source.startswith(BY_NAME):
        return _USUALLY  # the guess was made on the way to the name
    if source.startswith(FIXTURE) or edge.target.startswith(FIXTURE):
        return _ALWAYS
    is_only_stored = edge.kind in ("references", "passes") and source.endswith(("::", VALUE))
    return _LENGTHS[edge.kind][not edge.sure] + _SOMETIMES * (is_only_stored or edge.when == FOLLOWS_REDIRECTS)
