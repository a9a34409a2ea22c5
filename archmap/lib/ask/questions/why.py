"""`--why`: a shortest way by which one thing depends on another."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from archmap.lib.ask.questions.about import About, nodes_of
from archmap.lib.graph import chain, closure
from archmap.lib.model.answers import Match, Use
from archmap.lib.model.index import Index
from archmap.lib.model.symbols import path_of, public_id
from archmap.lib.symbols.calls import LIKELY, POSSIBLE, SURE, Call, Calls
from archmap.lib.symbols.reach import Reach
from archmap.lib.symbols.states import PackedStates, States


def way_between(about: About, users: Sequence[Match], used: Sequence[Match]) -> list[Use]:
    """Each step is placed where it uses the next, and the last where it is defined. Sure ways come before guesses."""
    calls = about.calls
    if all(match.kind == "file" for match in (*users, *used)):
        return _by_files(calls, about, users, used)
    if between := _by_lineage(calls.graph.tree.index, users, used):
        return between
    ends = {node: (match, use) for match in used for node, use in _starts(calls, about, match)}
    goals = {inner for match in users for node in nodes_of(calls, match) for inner in calls.members(node)}
    for doubt in (SURE, LIKELY, POSSIBLE):
        reaching = calls.reaching(ends, doubt)
        if node := next((node for node in reaching if node in goals and node not in ends), ""):
            way = [reaching[node]]
            while reaching[way[-1].target].target:
                way.append(reaching[way[-1].target])
            return _steps(calls, way, *ends[way[-1].target])
        if node := next((node for node, (_, use) in ends.items() if node in goals and use), ""):
            return _steps(calls, [], *ends[node])
    # What is left are the ways that test selection follows: from a test, or through a file that is loaded by its path.
    roots = {calls.graph.node_at(m.file, 0) for m in users if m.file and calls.graph.tree.role(m.file) == "test"}
    states = States(PackedStates(), calls.graph.users, sorted(roots or goals), set())
    reach = Reach(states, ends)
    states.settle()
    nodes = min((nodes for _, nodes in sorted(reach.chains().items()) if len(nodes) > 1), key=len, default=[])
    way = [_surest(calls, source, target) for source, target in pairwise(reversed(nodes))]
    return _steps(calls, way, *ends[way[-1].target]) if way else []


def _surest(calls: Calls, source: str, target: str) -> Call:
    edges = (edge for edge in calls.graph.users(target) if edge.source == source and edge.kind != "types")
    return min((Call(source, target, e.line, SURE if e.sure else LIKELY) for e in edges), key=lambda call: call.doubt)


def _by_lineage(index: Index, users: Sequence[Match], used: Sequence[Match]) -> list[Use]:
    stores = {store.name: store for store in index.storages}
    starts = (match.id for match in users if match.kind == "store")
    reached = closure({name: store.derived_from for name, store in stores.items()}, starts)
    ends = {match.id for match in used if match.kind == "store"}
    end = next((name for name, before in reached.items() if before and name in ends), None)
    return [Use(name, stores[name].file or "", stores[name].line or 0) for name in chain(reached, end)] if end else []


def _starts(calls: Calls, about: About, match: Match) -> Iterator[tuple[str, Use | None]]:
    """A store, a column or a variable of the environment is reached through the code that uses it."""
    yield from ((node, None) for node in nodes_of(calls, match))
    if match.kind in ("store", "column", "env"):
        known = about.with_users(match)
        for use in reversed((*(known.readers or ()), *(known.writers or ()))):
            yield from ((node, use) for node in calls.members(use.id) if public_id(node) == use.id)


def _steps(calls: Calls, way: list[Call], end: Match, use: Use | None) -> list[Use]:
    steps: dict[str, Use] = {}
    for call in way:
        if name := public_id(call.source):
            file = path_of(call.source) or _route_file(calls, name)
            steps[name] = Use(name, file, call.line or 1, name not in steps or steps[name].sure)
        if call.doubt != SURE and steps:  # a guess may lie on a node that has no name
            last = next(reversed(steps))
            steps[last] = replace(steps[last], sure=False)
    if use:
        steps[use.id] = use
    steps[end.id] = Use(end.id, end.file or "", end.line or 0)
    return list(steps.values())


def _route_file(calls: Calls, key: str) -> str:
    return next(api.file for api in calls.graph.tree.index.apis if api.key == key)


def _by_files(calls: Calls, about: About, users: Sequence[Match], used: Sequence[Match]) -> list[Use]:
    goals = {match.id for match in users}
    onward = dict.fromkeys((match.id for match in used if match.id not in goals), "")
    queue = list(onward)
    for path in queue:
        if path in goals:
            files = [path]
            while onward[files[-1]]:
                files.append(onward[files[-1]])
            return [*(about.use_of(user, file) for user, file in pairwise(files)), Use(files[-1], files[-1], 1)]
        fresh = [file for file in calls.graph.dependents.files_of(path) if file not in onward]
        onward |= dict.fromkeys(fresh, path)
        queue += fresh
    return []
