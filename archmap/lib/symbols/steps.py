"""What following an edge means for a test: in which way its target is reached, and how likely that is.

A node is reached in one of two ways. On import, only what is called there and then runs. In full, so does whatever is
referred to, returned or left for a library to call.
"""

from typing import get_args

from archmap.lib.model.symbols import (
    ANY_ROUTE,
    BY_NAME,
    COMPUTED,
    EVERYTHING,
    FIXTURE,
    FOLLOWS_REDIRECTS,
    VALUE,
    Edge,
    EdgeKind,
)

ON_IMPORT, IN_FULL = 0, 1
_AS_REACHED = frozenset({"calls", "reads", "extends", "owns", "overrides", "dispatches", "defines"})
_HANDED_OVER = frozenset({"passes", "registers", "requests", "renders", "loads"})
_NEEDS_OBJECT = frozenset({"dispatches", "overrides", "calls"})  # on import, no object that a test makes exists yet
_TOP_LEVEL = ":"  # how the node of a file's top level ends

# An edge is the longer, the less often a run that reaches its source goes on to its target.
UNIT_LENGTH = 10
_ALWAYS, _USUALLY, _OFTEN, _SOMETIMES, _SELDOM, _HARDLY = 1, 4, 10, 15, 25, 40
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


def ways_before(edge: Edge, after: int) -> tuple[int, ...]:
    """The ways in which an edge's source must be reached, for its target to be reached in the way `after`."""
    last = edge.source[-1]
    if after == ON_IMPORT and edge.kind == "passes" and last == VALUE and "<function>" in edge.target:
        return (ON_IMPORT,)  # a callback that is written in place
    tables = _WAYS_BEFORE[after]
    return tables[last if last in tables else ""][edge.kind]


def way_of_condition(edge: Edge, before: int) -> int:
    """Besides on import, the way in which an edge's condition may be met."""
    return ON_IMPORT if before == ON_IMPORT and edge.kind in _NEEDS_OBJECT else IN_FULL


def length_of(edge: Edge) -> int:
    source = edge.source
    if source.startswith((BY_NAME + COMPUTED, ANY_ROUTE)) or (edge.kind == "exposes" and source.endswith(EVERYTHING)):
        return _HARDLY  # one of very many
    if source.startswith(BY_NAME):
        return _USUALLY  # the guess was made on the way to the name
    if source.startswith(FIXTURE) or edge.target.startswith(FIXTURE):
        return _ALWAYS
    is_only_stored = edge.kind in ("references", "passes") and source.endswith(("::", VALUE))
    return _LENGTHS[edge.kind][not edge.sure] + _SOMETIMES * (is_only_stored or edge.when == FOLLOWS_REDIRECTS)
