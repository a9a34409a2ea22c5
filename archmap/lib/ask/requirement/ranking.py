"""Scores files: by BM25 over their text, names and paths, then by the scores of the files they are linked to."""

import re
from collections.abc import Mapping, Sequence
from math import log
from typing import NamedTuple

from archmap.lib.ask.requirement.catalogues import is_catalogue
from archmap.lib.ask.requirement.query import Concept
from archmap.lib.ask.requirement.term_index import term_id
from archmap.lib.model.prediction import FileTerms

Scores = dict[str, float]

_SATURATION = 1.2
_LENGTH_NORMALISATION = 0.65
_SYMBOLS = 0.4
_NAME = 0.35
_FOLDERS = 0.5
_RARITY = 1.3
_SIZE = 0.1
_SELDOM_EDITED = 0.5
_RECORD = re.compile(r"(?i)(?:^|/)(?:migrations?|alembic|revisions|generated|vendor)/|\.(?:gen|generated|d)\.\w+$")


class WordMatch(NamedTuple):
    scores: Scores  # the best file has 1; a file without any of the words is absent
    words: dict[str, dict[str, float]]  # by file, what each word of the requirement gave to its score
    rarity: list[float]  # of each concept


def match_words(concepts: Sequence[Concept], index: Mapping[str, FileTerms]) -> WordMatch:
    users: dict[int, list[tuple[int, float]]] = {}
    for place, concept in enumerate(concepts):
        for term, weight in concept.terms.items():
            users.setdefault(term_id(term), []).append((place, weight))

    def found(counts: Mapping[int, int]) -> dict[int, tuple[float, float]]:
        """By concept: how often its terms occur, and the weight of the surest of them."""
        totals: dict[int, tuple[float, float]] = {}
        for term in sorted(users.keys() & counts.keys()):
            for place, weight in users[term]:
                count, surest = totals.get(place, (0, 0))
                totals[place] = count + weight * counts[term], max(surest, weight)
        return totals

    mean_length = max(1, sum(file.length for file in index.values())) / max(1, len(index))
    strengths: dict[str, dict[int, float]] = {}
    spread, spread_in_paths = [0.0] * len(concepts), [0.0] * len(concepts)
    in_paths: dict[str, dict[int, float]] = {}
    for path, file in index.items():
        usual = _SATURATION * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * file.length / mean_length)
        strength = strengths[path] = {}
        for place, (count, surest) in found(file.body).items():
            strength[place] = surest * count / (count + usual * surest)
            spread[place] += surest
        for place, (count, surest) in found(file.symbols).items():
            strength[place] = strength.get(place, 0) + _SYMBOLS * surest * count / (count + surest)
        placed = in_paths[path] = {place: _FOLDERS * surest for place, (_, surest) in found(file.folders).items()}
        for place, (_, surest) in found(file.name).items():
            placed[place] = max(placed.get(place, 0), _NAME * surest)
        for place in placed:
            spread_in_paths[place] += 1

    def rarities(files_by_concept: list[float]) -> list[float]:
        pairs = zip(concepts, files_by_concept, strict=True)
        return [
            concept.weight * log(1 + (len(index) - files + 0.5) / (files + 0.5)) ** _RARITY for concept, files in pairs
        ]

    rarity, rarity_in_paths = rarities(spread), rarities(spread_in_paths)
    scores, words = {}, {}
    for path, file in index.items():
        shares: dict[str, float] = {}
        for field, weights in ((strengths[path], rarity), (in_paths[path], rarity_in_paths)):
            for place, amount in field.items():
                shares[concepts[place].word] = shares.get(concepts[place].word, 0) + amount * weights[place]
        if shares:
            words[path], scores[path] = shares, sum(shares.values()) * prior(path, file)
    return WordMatch(relative(scores), words, rarity)


def prior(path: str, file: FileTerms) -> float:
    """Larger files change more often. Past migrations, generated code and catalogues seldom hold the work."""
    is_record = _RECORD.search(path) or is_catalogue(path)
    return float((1 + file.length) ** _SIZE) * (_SELDOM_EDITED if is_record else 1)


def relative(scores: Scores) -> Scores:
    best = max(scores.values(), default=0) or 1
    return {path: score / best for path, score in scores.items()}


def best_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda name: (-scores[name], name))
