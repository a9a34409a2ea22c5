"""Report 03: from callers, through routes and functions, to stores."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from archmap.lib.model.index import Step
from archmap.lib.model.paths import name_of
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.mermaid import Colour, Flowchart, Shape, wrapped
from archmap.lib.render.reports.areas import roll_up, strongest
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.entries import Entry
from archmap.lib.render.reports.functions import is_function, short_name
from archmap.lib.render.reports.lineage import lineage_runs
from archmap.lib.render.reports.traces import Event

T = TypeVar("T")
_OVERVIEW_CALLERS, _OVERVIEW_ROUTES, _OVERVIEW_STORES = 4, 12, 18
_DIAGRAM_EDGES = 26
_DRAWN_CALLERS, _DRAWN_ENDS = 2, 4  # of one entry


class _Node(NamedTuple):
    key: str
    lines: tuple[str, ...]
    shape: Shape = "box"
    colour: Colour = "grey"


_Edges = dict[tuple[_Node, _Node], bool]  # whether it only reads


@dataclass
class Row:
    """A function of a flow, and what it does itself."""

    function: str
    depth: int
    effects: list[Step] = field(default_factory=list)
    is_shared: bool = False  # told at the end of the report; `effects` are then those of all that it calls too
    usual: list[Step] = field(default_factory=list)  # of a shared one: what its own row leads to, whoever calls it


class SharedRow(NamedTuple):
    function: str
    callees: list[str]
    effects: list[Step]


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    entries = [entry for chapter in atlas.entry_chapters for entry in chapter.entries]
    rows = {entry.key: [] if entry.key in atlas.sharing.same_as else _rows(atlas, entry) for entry in entries}
    return {
        "shared": _shared_rows(atlas, {row.function for own in rows.values() for row in own if row.is_shared}),
        "overview": _overview(atlas, _) if len(atlas.entry_chapters) > 1 else "",
        "chapters": [(chapter, list(_diagrams(atlas, chapter.entries, _))) for chapter in atlas.entry_chapters],
        "rows": rows,
        "lineage": list(lineage_runs(atlas.index, _)),
        "farther": _farther,
        "stores": _main_stores(atlas, dict(enumerate(chapter.entries for chapter in atlas.entry_chapters))),
    }


def _effects(atlas: Atlas, function: str, guards: tuple[str, ...] = ()) -> list[Event]:
    return [event for event in atlas.tracer.trace(function, guards).events if event.step.kind in ("store", "request")]


def _main_stores(atlas: Atlas, groups: Mapping[T, list[Entry]]) -> dict[T, dict[str, bool]]:
    """Each group's stores, the most telling first, and whether it only reads each.

    A store tells more when it is written, near the handler, outside a dependency, and used by few other groups.
    """
    scores: dict[T, dict[str, float]] = {group: defaultdict(float) for group in groups}
    written: set[tuple[T, str]] = set()
    for group, entries in groups.items():
        for entry in entries:
            own = dict.fromkeys(entry.api.storages, 1.0) if entry.api and not entry.function else {}
            written.update((group, name) for name in own if entry.api and entry.api.method != "GET")
            for event in atlas.tracer.trace(entry.function, entry.guards).of_kind("store"):
                name, only_reads = event.step.target, event.step.detail == "read"
                own[name] = max(
                    own.get(name, 0), (0.1 if event.is_injected else 1 if only_reads else 3) / event.distance**2
                )
                written.update(() if only_reads else [(group, name)])
            for name, score in own.items():
                scores[group][name] += score
    spread = Counter(name for found in scores.values() for name in found)
    return {
        group: {
            name: (group, name) not in written for name in sorted(found, key=lambda n: -found[n] / spread[n] ** 0.2)
        }
        for group, found in scores.items()
    }


def _rows(atlas: Atlas, entry: Entry) -> list[Row]:
    """The guards that use a store, then the handler and what it calls."""
    guards = [Row(guard, 0, is_shared=True) for guard in entry.guards if is_function(guard) and _effects(atlas, guard)]
    for row in guards:
        row.usual += (event.step for event in _effects(atlas, row.function))
    sharing, trace = atlas.sharing, atlas.tracer.trace(entry.function, entry.guards)
    rows = {entry.function: Row(entry.function, 0)} if entry.function else {}
    for event in trace.shown:
        if event.step.kind == "call" and not sharing.entrance(event):
            rows.setdefault(event.step.target, Row(event.step.target, event.depth, is_shared=sharing.is_shared(event)))
    for event in _effects(atlas, entry.function, entry.guards):
        # What a function that is left out does is credited to its nearest caller.
        row = next(rows[above.actor] for above in reversed(event.lineage()) if above.actor in rows)
        is_usual = row.is_shared and event.step.detail == "read" and sharing.told_apart(event)
        (row.usual if is_usual else row.effects).append(event.step)
    return [*guards, *rows.values()]


def _shared_rows(atlas: Atlas, functions: set[str]) -> list[SharedRow]:
    """With the callees through which they reach a store or make a request."""
    rows: dict[str, SharedRow] = {}
    pending = list(functions)
    while pending:
        if (function := pending.pop()) not in rows:
            row = rows[function] = SharedRow(function, [], [])
            for event in _effects(atlas, function):
                first = event.lineage()[0]
                if first is event or event.is_revealed_above(first):
                    row.effects.append(event.step)
                elif first.step.target not in row.callees:
                    row.callees.append(first.step.target)
            pending += row.callees
    return sorted(rows.values(), key=lambda row: (short_name(row.function), row.function))


def _farther(entry: Entry, rows: list[Row]) -> list[str]:
    """A route's stores that lie beyond the bounds of its trace."""
    listed = {step.target for row in rows for step in (*row.effects, *row.usual)}
    return [name for name in entry.api.storages if name not in listed] if entry.api and entry.function and rows else []


def _overview(atlas: Atlas, _: Translator) -> Markdown:
    sizes = Counter(api.route for api in atlas.index.apis)
    homes: dict[str, _Node] = {}
    for area in roll_up(sizes, _OVERVIEW_ROUTES):
        count = _.count(sum(sizes[route] for route in area.members), "{n} route", "{n} routes")
        lines = (*wrapped(area.name), f"{count} {_('(the rest)')}" if area.is_rest else count)
        homes |= dict.fromkeys(area.members, _Node("routes", lines, "round", "blue"))
    calling = {atlas.owners[call.file] for calls in atlas.callers.values() for call in calls}
    callers = {
        path: _Node("callers", (*wrapped(area.name), _("(the rest)") if area.is_rest else ""))
        for area in atlas.areas(calling, _OVERVIEW_CALLERS)
        for path in area.members
    }
    groups: dict[_Node, list[Entry]] = {}
    calls: Counter[tuple[_Node, _Node]] = Counter()
    for chapter in atlas.entry_chapters:
        for entry in chapter.entries:
            group = homes[entry.api.route] if entry.api else _Node("kind", (_(str(chapter.title)),), "round", "blue")
            groups.setdefault(group, []).append(entry)
            calls.update((callers[atlas.owners[call.file]], group) for call in atlas.callers.get(entry.key, ()))
    edges = dict.fromkeys(strongest(calls, len(groups)), False)
    for group, stores in _main_stores(atlas, groups).items():
        room = max(1, round(_OVERVIEW_STORES * len(groups[group]) / sum(map(len, groups.values()))))
        edges |= {(group, _store(name)): stores[name] for name in list(stores)[:room]}
    return _chart(edges, _)


def _diagrams(atlas: Atlas, entries: list[Entry], _: Translator) -> Iterator[tuple[Markdown, list[Entry]]]:
    """Entries in runs that are small enough for one diagram each."""
    edges: _Edges = {}
    run: list[Entry] = []
    for entry in entries:
        own = _edges(atlas, entry)
        if edges and len(edges) + len(own) > _DIAGRAM_EDGES:
            yield _chart(edges, _), run
            edges, run = {}, []
        edges |= own
        run.append(entry)
    yield _chart(edges, _), run


def _edges(atlas: Atlas, entry: Entry) -> _Edges:
    handler = short_name(entry.function) if entry.function else ""
    start = _Node(entry.key, (*wrapped(entry.name, 34), handler if handler != entry.name else ""), "round", "blue")
    calls = atlas.callers.get(entry.key, [])[:_DRAWN_CALLERS]
    edges = {(_Node(call.file, (name_of(call.file),)), start): False for call in calls}
    effects = sorted(_effects(atlas, entry.function, entry.guards), key=lambda e: (e.is_injected, e.rank))
    targets = list(dict.fromkeys(event.step.target for event in effects))[:_DRAWN_ENDS]
    ways: dict[str, dict[_Node, bool]] = {}  # by the handler's callee that leads there
    for target in targets:
        event = min((e for e in effects if e.step.target == target), key=lambda e: e.step.detail == "read")
        end = _store(target) if event.step.kind == "store" else _Node("request", (*wrapped(target),), "hexagon")
        ways.setdefault(event.lineage()[0].step.target if event.parent else "", {})[end] = event.step.detail == "read"
    if entry.api and not entry.function:
        ways[""] = dict.fromkeys(map(_store, entry.api.storages[:_DRAWN_ENDS]), entry.api.method == "GET")
    for callee, ends in ways.items():
        # Entries share a function's box only when it leads them to the same stores.
        way = _Node(f"{callee} {ends}", (short_name(callee),), colour="amber") if callee else start
        edges |= {(start, way): False} if callee else {}
        edges |= {(way, end): only_reads for end, only_reads in ends.items()}
    return edges


def _store(name: str) -> _Node:
    return _Node("store", (name,), "store", "green")


def _chart(edges: _Edges, _: Translator) -> Markdown:
    chart = Flowchart(_)
    for edge, only_reads in edges.items():
        for node in edge:
            chart.node(node, *node.lines, shape=node.shape, colour=node.colour)
        chart.edge(*edge, dashed=only_reads)
    return chart.markdown() if edges else Markdown()
