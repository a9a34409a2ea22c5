"""Which files and modules a requirement matches, and on what evidence."""

from collections.abc import Mapping
from typing import NamedTuple

from archmap.lib.ask.requirement.links import Links
from archmap.lib.ask.requirement.query import Query
from archmap.lib.ask.requirement.ranking import Scores, WordMatch, best_first, match_words, prior, relative
from archmap.lib.ask.requirement.routes import crossings, named_routes
from archmap.lib.ask.requirement.vectors import Similarity
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Api, Index
from archmap.lib.model.prediction import FileTerms, MatchSource

_MOST_FILES = 20
_LEAST_SCORE = 0.25
_VECTOR = 0.1
_MOST_BY_VECTOR = 5
_NEAR_THE_CLOSEST = 0.8
_BY_ROUTE = 0.1  # the least score of a file that a route brings in


class Matches(NamedTuple):
    files: Scores  # the best first
    sources: dict[str, list[MatchSource]]  # by module id
    routes: dict[str, list[Api]]  # by file: those that brought it in, whether it defines or calls them
    words: WordMatch


def match(
    query: Query, terms: Mapping[str, FileTerms], index: Index, imports: ImportGraph, similarity: Similarity
) -> Matches:
    owner = index.module_ids()
    words = match_words(query.concepts, terms)
    close = _close_modules(similarity, {owner[path] for path in words.scores})
    scores = _with_vectors(Links(index, imports).spread(words.scores), close, similarity.nearness, owner, terms)
    ranked = best_first(scores)
    chosen = {path for path in ranked[:_MOST_FILES] if scores[path] >= _LEAST_SCORE}
    chosen |= {next(path for path in ranked if owner[path] == module_id) for module_id in close}
    by_words = {owner[path] for path in chosen if path in words.scores}

    named = named_routes(index, query.keywords)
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

    files = {path: max(scores.get(path, 0), _BY_ROUTE) for path in (*chosen, *routes)}
    by_words |= {owner[path] for path in files if words.scores.get(path, 0) >= _LEAST_SCORE}
    evidence: dict[MatchSource, set[str]] = {
        "vector": close,
        "keyword": by_words,
        "route_keyword": by_route,
        "route_closure": {owner[far] for _, _, far in shared},
    }
    files = {path: files[path] for path in best_first(files)}
    sources = {owner[path]: [name for name, found in evidence.items() if owner[path] in found] for path in files}
    return Matches(files, sources, routes, words)


def _close_modules(similarity: Similarity, sharing_a_word: set[str]) -> set[str]:
    cosines, least, beyond_chance, _ = similarity
    closest = best_first({name: cosines[name] for name in beyond_chance | sharing_a_word})[:_MOST_BY_VECTOR]
    return {name for name in closest if cosines[name] >= max(least, _NEAR_THE_CLOSEST * cosines[closest[0]])}


def _with_vectors(
    scores: Scores, close: set[str], nearness: Scores, owner: Mapping[str, str], terms: Mapping[str, FileTerms]
) -> Scores:
    """Words lead: a vector only tips the balance, or speaks where no word does."""
    candidates = [path for path in owner if path in scores or owner[path] in close]
    priors = relative({path: prior(path, terms[path]) for path in candidates})
    return relative({path: scores.get(path, 0) + _VECTOR * nearness[owner[path]] * priors[path] for path in candidates})
