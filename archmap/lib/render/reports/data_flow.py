"""Report 03: from callers, through routes and functions, to stores."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from archmap.lib.model.index import Step
from archmap.lib.model.paths import name_of
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.mermaid import Colour, Flowchart, Shape, wrapped
from archmap.lib.render.reports.areas import roll_up, strongest
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.entries import Entry
from archmap.lib.render.reports.functions import is_function, short_name
from archmap.lib.render.reports.traces import Event

_OVERVIEW_CALLERS, _OVERVIEW_ROUTES, _OVERVIEW_STORES, _OVERVIEW_EDGES = 5, 12, 12, 32
_DIAGRAM_EDGES = 26
_DRAWN_CALLERS, _DRAWN_ENDS = 2, 6  # of one entry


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


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    entries = [entry for chapter in atlas.entry_chapters for entry in chapter.entries]
    return {
        "overview": _overview(atlas, entries, _) if len(atlas.entry_chapters) > 1 else "",
        "chapters": [(chapter, list(_diagrams(atlas, chapter.entries, _))) for chapter in atlas.entry_chapters],
        "rows": {entry.key: _rows(atlas, entry) for entry in entries},
        "farther": _farther,
        "stores": lambda chapter: _most_used(atlas, chapter.entries),
    }


def _effects(atlas: Atlas, function: str, guards: tuple[str, ...] = ()) -> list[Event]:
    return [event for event in atlas.tracer.trace(function, guards).events if event.step.kind in ("store", "request")]


def _uses(atlas: Atlas, entry: Entry) -> dict[str, bool]:
    """The stores that an entry reaches, and whether it only reads each."""
    uses = dict.fromkeys(entry.api.storages, True) if entry.api and not entry.function else {}
    for event in atlas.tracer.trace(entry.function, entry.guards).of_kind("store"):
        uses[event.step.target] = uses.get(event.step.target, True) and event.step.detail == "read"
    return uses


def _most_used(atlas: Atlas, entries: list[Entry]) -> list[str]:
    return [name for name, _ in Counter(name for entry in entries for name in _uses(atlas, entry)).most_common()]


def _rows(atlas: Atlas, entry: Entry) -> list[Row]:
    """The guards that use a store, then the handler and what it calls."""
    guards = {guard: Row(guard, 0) for guard in entry.guards if is_function(guard) and _effects(atlas, guard)}
    for guard, row in guards.items():
        for event in _effects(atlas, guard):
            row.effects.append(event.step)
    trace = atlas.tracer.trace(entry.function, entry.guards)
    rows = {entry.function: Row(entry.function, 0)} if entry.function else {}
    for event in trace.shown:
        if event.step.kind == "call":
            rows.setdefault(event.step.target, Row(event.step.target, event.depth))
    for event in _effects(atlas, entry.function, entry.guards):
        # What a function that is left out does is credited to its nearest caller.
        next(rows[above.actor] for above in reversed(event.lineage()) if above.actor in rows).effects.append(event.step)
    return [*guards.values(), *rows.values()]


def _farther(entry: Entry, rows: list[Row]) -> list[str]:
    """A route's stores that lie beyond the bounds of its trace."""
    listed = {step.target for row in rows for step in row.effects}
    return [name for name in entry.api.storages if name not in listed] if entry.api and entry.function else []


def _overview(atlas: Atlas, entries: list[Entry], _: Translator) -> Markdown:
    routes = roll_up(Counter(api.route for api in atlas.index.apis), _OVERVIEW_ROUTES)
    sizes = Counter(api.route for api in atlas.index.apis)
    groups: dict[str, _Node] = {}
    for area in routes:
        count = _.count(sum(sizes[route] for route in area.members), "{n} route", "{n} routes")
        lines = (*wrapped(area.name), f"{count} {_('(the rest)')}" if area.is_rest else count)
        groups |= dict.fromkeys(area.members, _Node("routes", lines, "pill", "blue"))
    calling = {atlas.owners[call.file] for calls in atlas.callers.values() for call in calls}
    areas = atlas.areas(calling, _OVERVIEW_CALLERS)
    callers = {path: _Node("callers", (*wrapped(area.name),)) for area in areas for path in area.members}
    stores = set(_most_used(atlas, entries)[:_OVERVIEW_STORES])
    weights: Counter[tuple[_Node, _Node]] = Counter()
    written = set()
    for chapter in atlas.entry_chapters:
        for entry in chapter.entries:
            group = groups[entry.api.route] if entry.api else _Node("kind", (_(str(chapter.title)),), "pill", "blue")
            weights.update((callers[atlas.owners[call.file]], group) for call in atlas.callers.get(entry.key, ()))
            for name, only_reads in _uses(atlas, entry).items():
                if name in stores:
                    weights[group, _store(name)] += 1
                    written |= set() if only_reads else {(group, _store(name))}
    kept = strongest(weights, _OVERVIEW_EDGES)
    return _chart({edge: edge[1].shape == "store" and edge not in written for edge in kept}, _)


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
    effects = _effects(atlas, entry.function, entry.guards)
    ranked = sorted(effects, key=lambda event: (event.depth, event.step.detail == "read"))
    drawn = list(dict.fromkeys(event.step.target for event in ranked))[:_DRAWN_ENDS]
    ways: dict[str, _Node] = {}
    for event in sorted(ranked, key=lambda event: event.step.detail == "read"):
        step, first = event.step, event.lineage()[0].step
        if step.target in drawn and step.target not in ways:
            is_direct = first is step
            way = start if is_direct else _Node(first.target, (short_name(first.target),), colour="amber")
            ways[step.target] = way
            edges |= {} if is_direct else {(start, way): False}
            end = _store(step.target) if step.kind == "store" else _Node("request", (step.target,), "hexagon")
            edges[way, end] = step.detail == "read"
    if not entry.function:
        edges |= {(start, _store(name)): False for name in list(_uses(atlas, entry))[:_DRAWN_ENDS]}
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
