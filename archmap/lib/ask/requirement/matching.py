"""Which files and modules a requirement matches, on what evidence, and how surely."""

from typing import NamedTuple

from archmap.lib.ask.requirement.ranking import WEIGHTS, Evidence, Signals, shares
from archmap.lib.ask.requirement.routes import crossings, named_routes
from archmap.lib.ask.requirement.scores import Scores, best_first
from archmap.lib.ask.requirement.vectors import Similarity
from archmap.lib.model.index import Api, Index
from archmap.lib.model.prediction import MatchSource

_MOST_FILES = 20
_LEAST_WORDS = 0.25  # of the best file's
_MOST_BY_VECTOR = 5
_NEAR_THE_CLOSEST = 0.8
_HIGH_SHARE = 0.2
_LEAST_STRENGTH = 0.05  # that of a match by meaning alone


class Matches(NamedTuple):
    files: Scores  # each one's chance of changing, the best first
    sources: dict[str, list[MatchSource]]  # by module id, the best first
    confident: set[str]  # module ids
    routes: dict[str, list[Api]]  # by file: those that brought it in, whether it defines or calls them


def match(evidence: Evidence, index: Index, similarity: Similarity, weights: Signals = WEIGHTS) -> Matches:
    owner, worded = index.module_ids(), set(evidence.files)
    close = _close_modules(similarity, {owner[path] for path in worded})
    signals = {path: evidence.signals(path) for path in evidence.search.files}
    share = shares(signals, {path: similarity.nearness[owner[path]] for path in signals}, weights)
    ranked = [path for path in best_first(share) if path in worded or owner[path] in close]
    chosen = {path for path in ranked[:_MOST_FILES] if signals[path].words >= _LEAST_WORDS}
    chosen |= {next(path for path in ranked if owner[path] == module_id) for module_id in close}
    chosen |= {pointer.path for pointer in evidence.pointers.models}
    by_words = {owner[path] for path in chosen & worded}

    named = list(dict.fromkeys((*evidence.pointers.routes, *named_routes(index, evidence.query.keywords))))
    routes: dict[str, list[Api]] = {}
    for api in named:
        routes.setdefault(api.file, []).append(api)
    by_route = {owner[path] for path in routes}
    shared = list(crossings(index, {*close, *by_words, *by_route}))
    matched_routes = set(named)
    for api, near, far in shared:
        if api in matched_routes or near in chosen:
            routes.setdefault(far, []).append(api)
    # A route that only the rest of a matched module uses is listed where nothing else explains the other module.
    explained = {owner[path] for path in (*chosen, *routes)}
    for api, _, far in shared:
        if owner[far] not in explained:
            routes.setdefault(far, []).append(api)

    listed = best_first({path: share[path] for path in (*chosen, *routes)})
    by_words |= {owner[path] for path in listed if signals[path].words >= _LEAST_WORDS}
    found: dict[MatchSource, set[str]] = {
        "vector": close,
        "keyword": by_words,
        "route_keyword": by_route,
        "route_closure": {owner[far] for _, _, far in shared},
    }
    of_module = dict.fromkeys((owner[path] for path in listed), 0.0)
    for path in dict.fromkeys((*listed, *ranked[:_MOST_FILES])):
        if owner[path] in of_module:
            of_module[owner[path]] += share[path]
    sources = {own: [name for name, modules in found.items() if own in modules] for own in best_first(of_module)}

    # The best of a weak lot has a large share too, so the match has to be strong in itself.
    strength = {path: evidence.strength(path) for path in chosen}
    confident = {owner[path] for path in chosen if strength[path] == 1 and of_module[owner[path]] >= _HIGH_SHARE}
    overall = max([_LEAST_STRENGTH, *strength.values()])
    return Matches({path: share[path] * overall for path in listed}, sources, confident, routes)


def _close_modules(similarity: Similarity, sharing_a_word: set[str]) -> set[str]:
    cosines, least, beyond_chance, _ = similarity
    closest = best_first({name: cosines[name] for name in beyond_chance | sharing_a_word})[:_MOST_BY_VECTOR]
    return {name for name in closest if cosines[name] >= max(least, _NEAR_THE_CLOSEST * cosines[closest[0]])}
