"""The graph, with what earlier runs worked out from it. Only what an edit has made stale is worked out again."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from time import time_ns

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.model.index import EntryPoint, Flows
from archmap.lib.symbols.calls import Calls
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.graph import Graph
from archmap.lib.symbols.kept_users import KeptUsers, KnownUsers
from archmap.lib.symbols.reach import Reach
from archmap.lib.symbols.relinking import Shards
from archmap.lib.symbols.staleness import Seen, Stale, seen_in, stale_since
from archmap.lib.symbols.states import Barred, PackedStates, States
from archmap.lib.symbols.ways_in import KnownCallers, WaysIn


class _Pending(Struct, frozen=True):
    """What the stored value with this stamp has yet to learn. Not every run opens it."""

    stamp: int = 0
    stale: Stale = Stale()

    def plus(self, stale: Stale | None) -> "_Pending":
        return _Pending(self.stamp, self.stale | stale) if stale and self.stamp else _Pending()


class LastRun(Struct, frozen=True):
    seen: Seen = Seen()
    users: KnownUsers = KnownUsers()
    states: _Pending = _Pending()
    callers: _Pending = _Pending()


class KeptGraph:
    def __init__(
        self,
        graph: Graph,
        shards: Shards,
        links: Links,
        users: KeptUsers,
        flows: Flows,
        last: LastRun,
        stored_states: Callable[[], PackedStates | None],
        stored_callers: Callable[[], KnownCallers | None],
    ) -> None:
        self.graph, self.calls = graph, Calls(graph, flows)
        self._users, self._stored_states, self._stored_callers = users, stored_states, stored_callers
        seen = seen_in(graph, shards, links)
        stale = stale_since(last.seen, seen, graph, shards, users)
        self._run = LastRun(seen, last.users, last.states.plus(stale), last.callers.plus(stale))
        self._settled: PackedStates | None = None  # once they differ from the stored ones

    def reach(self, targets: Sequence[str], roots: Sequence[str], barred: Barred) -> Reach:
        graph, pending = self.graph, self._run.states
        stored = self._settled or (self._stored_states() if pending.stamp else None)
        stored = stored if stored and stored.stamp == pending.stamp else PackedStates()
        states = States(stored, graph.lasting_users, roots, barred)
        states.link_again(pending.stale.nodes, pending.stale.files)
        ends = (node for edges in graph.passing.values() for e in edges for node in (e.source, e.target, e.when))
        for node in (*targets, *filter(None, ends)):
            states.number(node)
        states.settle()
        if states.has_changed:
            self._settled = stored = states.packed(time_ns())
        self._run = replace(self._run, states=_Pending(stored.stamp))
        for node, edges in graph.passing.items():
            states.add(node, edges)
        states.settle()
        return Reach(states, targets)

    def ways_in(self, nodes: Iterable[str]) -> tuple[list[str], list[EntryPoint]]:
        return self._ways_in.of(nodes)

    def to_keep(self) -> tuple[PackedStates | None, KnownCallers | None, LastRun]:
        """The first two only if they have changed."""
        run, callers = replace(self._run, users=self._users.to_keep()), None
        if "_ways_in" in vars(self):
            callers = KnownCallers(time_ns(), self._ways_in.above) if self._ways_in.has_changed else None
            run = replace(run, callers=_Pending(callers.stamp if callers else run.callers.stamp))
        return self._settled, callers, run

    @cached_property
    def _ways_in(self) -> WaysIn:
        pending = self._run.callers
        stored = self._stored_callers() if pending.stamp else None
        return WaysIn(self.calls, stored if stored and stored.stamp == pending.stamp else KnownCallers(), pending.stale)
