"""Carries the settled states from one run to the next, by working out whose users have changed in between."""

from collections.abc import Callable, Iterable, Sequence
from time import time_ns

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from archmap.lib.model.changes import Link
from archmap.lib.model.symbols import BY_NAME, FIXTURE, Edge
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.graph import Graph, node_at
from archmap.lib.symbols.kept_users import KeptUsers, KnownUsers
from archmap.lib.symbols.reach import Reach
from archmap.lib.symbols.relinking import Shards
from archmap.lib.symbols.shards import Shard, interfaces_of
from archmap.lib.symbols.states import Barred, PackedStates, States


class SeenGraph(Struct, frozen=True):
    """The graph as the last run saw it, and what the stored states have yet to learn of it."""

    context: str = ""  # of all that has no cheaper remedy than to start afresh
    shards: int = 0  # stamps
    states: int = 0
    mocks: str = ""
    links: Links = {}
    assembled: frozenset[Edge] = frozenset()
    stale_nodes: frozenset[str] = frozenset()
    stale_files: frozenset[str] = frozenset()
    users: KnownUsers = KnownUsers()


class KeptReach:
    def __init__(
        self,
        graph: Graph,
        shards: Shards,
        links: Links,
        users: KeptUsers,
        known: SeenGraph,
        load: Callable[[], PackedStates | None],
    ) -> None:
        self.graph, self._users, self._known, self._load = graph, users, known, load
        self.settled: PackedStates | None = None  # once they differ from the stored ones
        context = _digest((users.context, graph.context()))
        assembled = frozenset(replace(edge, line=0) for edge in graph.assembled)
        self._seen = SeenGraph(context, shards.recent.stamp, 0, "", links, assembled)
        if (known.context, known.shards) == (context, shards.former_stamp):
            nodes = {*shards.touched, *(edge.target for edge in assembled ^ known.assembled)}
            # What a name or a fixture leads to depends on who asks for it.
            nodes.update([n for node in nodes if node.startswith((BY_NAME, FIXTURE)) for n in graph.linked.named(node)])
            files = _stale_files(graph, shards, known.links, links, users)
            self._seen = replace(
                self._seen,
                states=known.states,
                mocks=known.mocks,
                stale_nodes=known.stale_nodes | nodes,
                stale_files=known.stale_files | files,
            )

    def to_keep(self) -> SeenGraph | None:
        seen = replace(self._seen, users=self._users.to_keep())
        return None if seen == self._known else seen

    def reach(self, targets: Sequence[str], roots: Sequence[str], barred: Barred) -> Reach:
        """The roots are the tests, which the context fixes."""
        graph, seen, mocks = self.graph, self._seen, _digest(sorted(barred.items()))
        stored = self.settled or (self._load() if seen.states and seen.mocks == mocks else None)
        stored = stored if stored and stored.stamp == seen.states else PackedStates()
        states = States(stored, graph.lasting_users, roots, barred)
        states.link_again(seen.stale_nodes, seen.stale_files)
        ends = (node for edges in graph.passing.values() for e in edges for node in (e.source, e.target, e.when))
        for node in (*targets, *filter(None, ends)):
            states.number(node)
        states.settle()
        if states.has_changed:
            self.settled = stored = states.packed(time_ns())
        self._seen = SeenGraph(seen.context, seen.shards, stored.stamp, mocks, seen.links, seen.assembled)
        for node, edges in graph.passing.items():
            states.add(node, edges)
        states.settle()
        return Reach(states, targets)


def _stale_files(graph: Graph, shards: Shards, former: Links, present: Links, users: KeptUsers) -> set[str]:
    """Those that are named from other nodes than before, or that define other things."""
    tree, then = graph.tree, shards.files | shards.replaced
    sides = ((then, interfaces_of(then), former, users.former), (shards.files, graph.interface, present, users.present))
    stale = {path for path, old in shards.replaced.items() if _defines(old) != _defines(shards.files.get(path))}
    for path in {*users.edited, *(path for path, links in present.items() if links != former.get(path))}:
        old, new = (
            {
                (link.file, link.kind, link.name, bool(link.line), node_at(tree, files, interface, path, link.line))
                for link in (*links.get(path, ()), *named.get(path, ()))
            }
            for files, interface, links, named in sides
        )
        is_same_kind = path not in then or then[path].loads_by_name == shards.files[path].loads_by_name
        stale.update(row[0] for row in (old ^ new if is_same_kind else old | new))
    stale |= users.renewed
    data = {path for path in stale if path not in shards.files}  # whether a script that one names runs, its readers say
    onward: Iterable[list[Link]] = (*users.starting_in(data).values(), *(present.get(path, []) for path in data))
    return stale.union(link.file for links in onward for link in links)


def _defines(shard: Shard | None) -> str:
    return shard.interface_digest if shard else ""


def _digest(value: object) -> str:
    return xxh3_64_hexdigest(repr(value).encode(errors="replace"))
