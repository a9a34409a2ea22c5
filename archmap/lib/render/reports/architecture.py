"""Report 02: modules and their dependencies, in layers."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from archmap.lib.model.index import LAYERS
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.mermaid import Colour, Flowchart, wrapped
from archmap.lib.render.reports.areas import Area, shared_folder, strongest, within
from archmap.lib.render.reports.atlas import Atlas, between_areas

_EDGES = 30
_FRAMED_AREAS = 16  # with more, a frame around each layer tangles the arrows
_HUB_SHARE = 0.6


class Layer(NamedTuple):
    name: str
    role: str
    colour: Colour
    swatch: str


_LAYERS = (
    Layer(N_("Trigger"), N_("routes, commands, jobs, UI"), "blue", "🟦"),
    Layer(N_("Definition"), N_("types, schemas, settings"), "violet", "🟪"),
    Layer(N_("Persistence"), N_("models, queries"), "green", "🟩"),
    Layer(N_("Engine"), N_("business logic"), "amber", "🟨"),
    Layer(N_("Validation"), N_("checks, permissions"), "red", "🟥"),
)
LAYER_STYLES = dict(zip(LAYERS, _LAYERS, strict=True))


class Drawing(NamedTuple):
    diagram: Markdown
    drawn: int
    edges: int
    is_rolled_up: bool
    hubs: list[Area]


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    chapters = atlas.module_chapters
    return {
        "layers": LAYER_STYLES,
        "members": {layer: [m for m in atlas.modules.values() if m.layer == layer] for layer in LAYERS},
        "overview": _drawing(atlas, list(atlas.modules), _),
        "chapters": [(chapter, _drawing(atlas, chapter.members, _) if chapters[1:] else None) for chapter in chapters],
    }


def _drawing(atlas: Atlas, paths: list[str], _: Translator) -> Drawing:
    """The overview shows every area. A folder's own diagram shows only what is linked, under names relative to it."""
    areas = atlas.areas(paths)
    is_overview = len(paths) == len(atlas.modules)
    imports, calls = between_areas(atlas.import_weights, areas), between_areas(atlas.call_weights, areas)
    weights = imports + calls
    hubs = _hubs(weights, len(areas)) if len(weights) > _EDGES else set()
    edges = strongest({edge: weight for edge, weight in weights.items() if hubs.isdisjoint(edge)}, _EDGES)
    linked = {position for edge in edges for position in edge}
    folder = "" if is_overview else shared_folder(paths)
    chart = Flowchart(_)
    for position, area in enumerate(areas):
        if position in linked or is_overview:
            layer = _layer_of(atlas, area)
            size = _.count(len(area.members), "{n} module", "{n} modules") if area.members[1:] else ""
            size = f"{size} {_('(the rest)')}" if area.is_rest else size
            size = size or (_("configuration") if atlas.is_configuration(area.members[0]) else "")
            frame = _(layer.name) if is_overview and len(areas) <= _FRAMED_AREAS else ""
            chart.node(position, *wrapped(within(folder, area.name)), size, colour=layer.colour, group=frame)
    drawn = set()
    for edge in edges:
        if edge not in drawn:
            is_mutual = edge in imports and edge[::-1] in imports
            drawn |= {edge, edge[::-1]} if is_mutual else {edge}
            chart.edge(*edge, "" if edge in imports else "HTTP", dashed=edge not in imports, mutual=is_mutual)
    return Drawing(
        chart.markdown(), len(drawn), len(weights), len(areas) < len(paths), [areas[h] for h in sorted(hubs)]
    )


def _hubs(weights: Iterable[tuple[int, int]], areas: int) -> set[int]:
    """Arrows to what nearly everything imports say little, and hide the others."""
    return {end for end, importers in Counter(end for _, end in weights).items() if importers > _HUB_SHARE * areas}


def _layer_of(atlas: Atlas, area: Area) -> Layer:
    lines: Counter[str] = Counter()
    for path in area.members:
        lines[atlas.modules[path].layer] += atlas.modules[path].lines
    return LAYER_STYLES[lines.most_common(1)[0][0]]
