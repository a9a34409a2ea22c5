"""Report 02: modules and their dependencies, in layers."""

from collections import Counter
from typing import NamedTuple

from archmap.lib.model.index import LAYERS
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.mermaid import Colour, Flowchart
from archmap.lib.render.reports.areas import Area, strongest
from archmap.lib.render.reports.atlas import Atlas, between_areas

_EDGES = 30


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


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    chapters = atlas.module_chapters
    return {
        "layers": LAYER_STYLES,
        "members": {layer: [m for m in atlas.modules.values() if m.layer == layer] for layer in LAYERS},
        "overview": _drawing(atlas, list(atlas.modules), "", _),
        "chapters": [
            (chapter, _drawing(atlas, chapter.members, chapter.name.removesuffix("…"), _) if chapters[1:] else None)
            for chapter in chapters
        ],
    }


def _drawing(atlas: Atlas, paths: list[str], folder: str, _: Translator) -> Drawing:
    """The overview shows every area. A folder's own diagram shows only what is linked, under names relative to it."""
    areas = atlas.areas(paths)
    imports, calls = between_areas(atlas.import_weights, areas), between_areas(atlas.call_weights, areas)
    weights = imports + calls
    edges = strongest(weights, _EDGES)
    linked = {position for edge in edges for position in edge}
    is_overview = len(paths) == len(atlas.modules)
    chart = Flowchart(_)
    for position, area in enumerate(areas):
        if position in linked or is_overview:
            layer = _layer_of(atlas, area)
            size = _.count(len(area.members), "{n} module", "{n} modules") if area.members[1:] else ""
            name = _short(area.name.removeprefix(folder) or folder)
            chart.node(position, name, f"{size} {_('(the rest)')}" if area.is_rest else size, colour=layer.colour)
    for edge in edges:
        chart.edge(*edge, "" if edge in imports else "HTTP", dashed=edge not in imports)
    return Drawing(chart.markdown(), len(edges), len(weights), len(areas) < len(paths))


def _layer_of(atlas: Atlas, area: Area) -> Layer:
    lines: Counter[str] = Counter()
    for path in area.members:
        lines[atlas.modules[path].layer] += atlas.modules[path].lines
    return LAYER_STYLES[lines.most_common(1)[0][0]]


def _short(path: str) -> str:
    """A long path loses its middle, since a box cannot wrap it."""
    parts = path.split("/")
    return path if len(path) <= 32 or len(parts) < 5 else "/".join((parts[0], "…", *parts[-3:]))
