"""The cycles of report 08: between modules, between the files of one, and those that no running program has."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from archmap.lib.graph import cycles, edges_of, loops
from archmap.lib.render.reports.areas import shared_folder, within
from archmap.lib.render.reports.atlas import Atlas, Weights

_LOOPS = 8  # shown for one cycle


class Loop(NamedTuple):
    modules: list[str]  # the first comes again at the end
    imports: int  # along its first link, which is the weakest
    importer: str
    imported: str
    is_lazy: bool


def module_cycles(atlas: Atlas) -> list[tuple[str, list[str], list[Loop]]]:
    """Each with the folder that holds it, and its modules and loops as seen from there."""
    found = []
    for members in atlas.cycles:
        folder, weights = shared_folder(members), atlas.eager_weights
        ways = islice(_loops(atlas, weights, (link for link in weights if {*link} <= {*members})), _LOOPS)
        shown = [way._replace(modules=[within(folder, path) for path in way.modules]) for way in ways]
        found.append((folder or "./", [within(folder, path) for path in members], shown))
    return found


def deferred_loops(atlas: Atlas) -> list[Loop]:
    """Between modules that no real cycle ties together."""
    groups = {module: number for number, members in enumerate(atlas.cycles) for module in members}
    deferred = atlas.import_weights.keys() - atlas.eager_weights.keys()
    return list(
        _loops(atlas, atlas.import_weights, ((a, b) for a, b in deferred if groups.get(a, a) != groups.get(b, b)))
    )


def file_cycles(atlas: Atlas) -> list[tuple[str, int, list[str]]]:
    """Each one's module, how many files it ties together, and one way round."""
    owners, files = atlas.owners, atlas.imports().business
    edges = edges_of((a, b) for a in files for b in files[a].eager if owners[a] == owners.get(b))
    found = []
    for members in cycles(edges):
        inside = {path: edges[path] for path in members}
        way = min(loops(inside, ((members[0], end) for end in inside[members[0]])), key=len)
        found.append((module := owners[members[0]], len(members), [path.removeprefix(module) for path in way]))
    return found


def _loops(atlas: Atlas, weights: Weights, links: Iterable[tuple[str, str]]) -> Iterator[Loop]:
    """Short ways round, each through one of the weakest of these links: the cheapest places to cut."""
    for way in loops(edges_of(weights), sorted(links, key=lambda link: (weights[link], -weights[link[::-1]], link))):
        own = {path: found for path in atlas.modules[way[0]].paths if (found := atlas.imports().business.get(path))}
        importer, imported, timing = next(
            (path, target, timing)
            for timing in ("eager", "lazy", "types")
            for path in own
            for target in getattr(own[path], timing)
            if atlas.owners.get(target) == way[1]
        )
        yield Loop(way, weights[way[0], way[1]], importer, imported, timing == "lazy")
