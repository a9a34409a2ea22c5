"""Report 08: which modules depend on which, their cycles, and what they share."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from archmap.lib.graph import chain, closure, components
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.reports.areas import Area, shared_folder, within
from archmap.lib.render.reports.atlas import Atlas, between_areas

_LOOPS = 8  # shown for one cycle


class Loop(NamedTuple):
    modules: list[str]  # the first comes again at the end
    imports: int  # along its first link, which is the weakest
    importer: str
    imported: str


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    chapters = atlas.module_chapters
    return {
        "matrix": _matrix(atlas, list(atlas.modules)),
        "chapters": [(chapter, _matrix(atlas, chapter.members) if chapters[1:] else []) for chapter in chapters],
        "cycles": [_cycle(atlas, members) for members in atlas.cycles],
        "shared_routes": [
            (api, sorted({atlas.owners[file] for file in api.referenced_by} - {atlas.owners.get(api.file)}))
            for api in atlas.index.apis
            if api.shared
        ],
        "shared_stores": [store for store in atlas.index.storages if store.shared],
    }


def _matrix(atlas: Atlas, paths: list[str]) -> list[tuple[Area, Markdown]]:
    """Rows and their cells. Importers come first, so that only a cycle leaves a number under the diagonal."""
    areas = atlas.areas(paths)
    weights = between_areas(atlas.import_weights, areas)
    edges: dict[str, list[str]] = {str(position): [] for edge in sorted(weights) for position in edge}
    balance = dict.fromkeys(edges, 0)
    for (start, end), weight in weights.items():
        edges[str(start)].append(str(end))
        balance[str(start)] += weight
        balance[str(end)] -= weight
    order = [int(name) for group in components(edges) for name in sorted(group, key=balance.__getitem__)][::-1]
    folder = shared_folder(paths) if len(paths) < len(atlas.modules) else ""
    areas = [area._replace(name=within(folder, area.name)) for area in areas]
    return [
        (areas[row], Markdown(" | ".join("·" if row == end else str(weights[row, end] or "") for end in order)))
        for row in order
    ]


def _cycle(atlas: Atlas, members: list[str]) -> tuple[str, list[str], list[Loop]]:
    """The folder that holds it, and its modules and loops as seen from there."""
    folder = shared_folder(members)
    loops = [way._replace(modules=[within(folder, path) for path in way.modules]) for way in _loops(atlas, members)]
    return folder or "./", [within(folder, path) for path in members], loops


def _loops(atlas: Atlas, members: list[str]) -> Iterator[Loop]:
    """Short ways round a cycle, each through one of its weakest links: the cheapest places to cut it."""
    inside, weights, files = set(members), atlas.import_weights, atlas.imports().files
    edges = {path: [other for other in atlas.dependencies[path] if other in inside] for path in members}
    links = sorted(
        ((start, end) for start in members for end in edges[start]),
        key=lambda link: (weights[link], -weights[link[::-1]], link),
    )
    told: set[tuple[str, str]] = set()
    shown = 0
    for start, end in links:
        if (start, end) in told:
            continue
        modules = [start, *chain(closure(edges, [end]), start)]
        told.update(pairwise(modules))
        pairs = ((file, target) for file in atlas.modules[start].paths for target in files.get(file, ()))
        yield Loop(modules, weights[start, end], *next(pair for pair in pairs if atlas.owners.get(pair[1]) == end))
        shown += 1
        if shown == _LOOPS:
            return
