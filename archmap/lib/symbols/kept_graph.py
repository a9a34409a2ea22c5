"""The graph, with what earlier runs worked out from it. Only what an edit has made stale is worked out again."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from time import time_ns
from typing import Protocol, TypeVar, cast

from msgspec import Struct

from archmap.lib.model.index import EntryPoint
from archmap.lib.model.keeper import digest_of
from archmap.lib.model.symbols import ROUTE, VALUE, path_of, public_id
from archmap.lib.symbols.calls import Calls, route_order
from archmap.lib.symbols.kept_users import KnownUsers
from archmap.lib.symbols.kept_walks import KnownSteps, Walk
from archmap.lib.symbols.reach import Reach, Reached
from archmap.lib.symbols.staleness import Stale
from archmap.lib.symbols.states import Barred, PackedStates, States

T = TypeVar("T")
_ROWS_WRITTEN_FOR_ONE_WORKED_OUT = 200


class Store(Protocol):
    """Values that are written whole, each under a stamp. With another stamp, one reads as missing."""

    def read(self, name: str, kind: type[T], stamp: int) -> T | None: ...

    def write(self, name: str, value: object, stamp: int) -> None: ...


class _Pending(Struct, frozen=True):
    """What the stored value with this stamp has yet to learn. Not every run opens it."""

    stamp: int = 0
    stale: Stale = Stale()


class LastRun(Struct, frozen=True):
    shards: int = 0  # their stamp
    seen: int = 0  # that of a `Seen`
    users: KnownUsers = KnownUsers()
    links: int = 0  # the stamp of those users' links
    pending: dict[str, _Pending] = {}


class KeptGraph:
    def __init__(self, calls: Calls, store: Store, last: LastRun, stale: Stale | None) -> None:
        """`stale` is what has changed since the last run; None if that may be anything."""
        self.calls, self.graph, self._store = calls, calls.graph, store
        self._pending = {name: _Pending(p.stamp, p.stale | stale) for name, p in last.pending.items() if stale}
        self._fresh: dict[str, object] = {}  # the values that differ from the stored ones
        self._walks: dict[str, Walk] = {}

    def remembered(self, name: str, kind: type[T], key: object, search: Callable[[], T]) -> T:
        """Reused while no edge or link comes or goes, since one function is often edited many times in a row."""
        known, stale = self._opened(name, tuple[str, kind])  # type: ignore[valid-type]
        digest = digest_of(self.graph.dependents.question, key)
        if known is None or known[0] != digest or stale != Stale():
            known = self._fresh[name] = digest, search()
        return known[1]

    def reach(self, targets: Sequence[str], roots: Sequence[str], barred: Barred) -> Reached:
        key = targets, roots, sorted(barred), self.graph.passing
        return self.remembered("reached", Reached, key, lambda: self._reach(targets, roots, barred))

    def _reach(self, targets: Sequence[str], roots: Sequence[str], barred: Barred) -> Reached:
        graph, (stored, stale) = self.graph, self._opened("states", PackedStates)
        states = States(stored or PackedStates(), graph.lasting_users, roots, barred)
        states.link_again(stale.nodes, stale.files)
        ends = (node for edges in graph.passing.values() for e in edges for node in (e.source, e.target, e.when))
        for node in (*targets, *filter(None, ends)):
            states.number(node)
        states.settle()
        if states.has_changed and (stale != Stale() or states.is_reseeded or _is_worth_storing(*states.growth)):
            self._fresh["states"] = states.packed()
        for node, edges in graph.passing.items():
            states.add(node, edges)
        states.settle()
        return Reach(states, targets).reached()

    def ways_in(self, nodes: Iterable[str]) -> tuple[list[str], list[EntryPoint]]:
        """The routes (`METHOD /route`) and the entry points that can run the nodes or use their names."""
        reaching = self._upwards.closure(nodes)
        routes = [key for node in reaching if node.startswith(ROUTE) and (key := public_id(node))]
        named = {*reaching, *(f"{path_of(node)}::" for node in reaching if node.endswith(f"::__main__{VALUE}"))}
        return sorted(routes, key=route_order), [e for e in self.graph.tree.index.entry_points if e.function in named]

    def reached(self, nodes: Iterable[str]) -> set[str]:
        """All that the nodes can run."""
        return self._downwards.closure(nodes)

    def keep(self) -> dict[str, _Pending]:
        """Stores what has changed, and returns what the next run must know of it."""
        for name, walk in self._walks.items():
            if walk.has_forgotten or _is_worth_storing(walk.learnt, len(walk.known)):
                self._fresh[name] = walk.known
        for name, value in self._fresh.items():
            self._pending[name] = _Pending(time_ns())
            self._store.write(name, value, self._pending[name].stamp)
        return self._pending

    @cached_property
    def _upwards(self) -> Walk:
        calls, (known, stale) = self.calls, self._opened("steps_up", KnownSteps)
        walk = self._walks["steps_up"] = Walk(calls, calls.nodes_back, calls.evaluated_callers, known or {})
        walk.forget(stale.nodes | stale.names, stale.files)
        return walk

    @cached_property
    def _downwards(self) -> Walk:
        calls, (known, stale) = self.calls, self._opened("steps_down", KnownSteps)
        walk = self._walks["steps_down"] = Walk(calls, calls.steps_on, calls.evaluated_callees, known or {})
        walk.forget(stale.sources | stale.names, stale.files | stale.importers)
        return walk

    def _opened(self, name: str, kind: type[T]) -> tuple[T | None, Stale]:
        """Whoever opens a value brings it up to date."""
        if name in self._fresh:
            return cast(T, self._fresh[name]), Stale()
        pending = self._pending.get(name, _Pending())
        self._pending[name] = _Pending(pending.stamp)
        return self._store.read(name, kind, pending.stamp), pending.stale


def _is_worth_storing(added: int, size: int) -> bool:
    """A value is written whole, which takes longer than working out a few of its rows again."""
    return added * _ROWS_WRITTEN_FOR_ONE_WORKED_OUT > size
