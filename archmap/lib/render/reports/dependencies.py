"""Report 08: which modules depend on which, their cycles, and what they share."""

from archmap.lib.graph import components
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.reports.areas import Area, shared_folder, within
from archmap.lib.render.reports.atlas import Atlas, between_areas
from archmap.lib.render.reports.cycles import deferred_loops, file_cycles, module_cycles


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    chapters = atlas.module_chapters
    return {
        "matrix": _matrix(atlas, list(atlas.modules)),
        "chapters": [(chapter, _matrix(atlas, chapter.members) if chapters[1:] else []) for chapter in chapters],
        "cycles": module_cycles(atlas),
        "deferred_loops": deferred_loops(atlas),
        "file_cycles": file_cycles(atlas),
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
