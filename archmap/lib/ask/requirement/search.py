"""Looks terms up in the index, and scores files, functions and tests by BM25."""

from collections.abc import Mapping, Sequence
from math import log
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from archmap.lib.ask.requirement.query import Concept
from archmap.lib.ask.requirement.scores import Scores
from archmap.lib.ask.requirement.term_index import (
    FIRST_SCOPE,
    MOST_TIMES,
    NAMES,
    PART_SHIFT,
    PATH,
    TERM_SHIFT,
    term_id,
)
from archmap.lib.model.prediction import FileTerms

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Vector = NDArray[np.float64]

_SATURATION = 1.2  # BM25's k1 and b, at their usual values
_LENGTH_NORMALISATION = 0.75
_PATH_SATURATION = 0.5  # a word counts about as much once in a path as twice
_DEFINED_NAMES = 0.3  # beside 1 each for a file's text, its best function and its path


class WordMatch(NamedTuple):
    files: Scores  # the best has 1; one without any of the words is absent
    tests: Scores  # likewise
    scopes: "Vector"  # read through `Search.scopes`
    shares: "Vector"  # what each concept (a row) gives to each file
    rarity: list[float]  # of each concept, times its weight


class Search:
    def __init__(self, index: Mapping[str, FileTerms]) -> None:
        self.index = index
        self.files = [path for path, file in index.items() if file.kind != "test"]
        self.tests = [path for path, file in index.items() if file.kind == "test"]
        self.places = {path: place for place, path in enumerate(self.files)}
        listed = [index[path] for path in (*self.files, *self.tests)]
        sizes = np.array([len(file.lengths) for file in listed], np.intp)
        # Parts are numbered through the project, and the postings sorted by term.
        self._starts = np.cumsum(sizes) - sizes
        self._owners = np.repeat(np.arange(len(listed)), sizes)
        self._lengths = np.array([length for file in listed for length in file.lengths], np.float64)
        postings = np.frombuffer(b"".join(file.postings for file in listed), np.uint64)
        offsets = (self._starts << PART_SHIFT).astype(np.uint64)
        self._postings = postings + np.repeat(offsets, [len(file.postings) // 8 for file in listed])
        self._postings.sort()
        self._scopes = np.flatnonzero(np.arange(len(self._owners)) - self._starts[self._owners] >= FIRST_SCOPE)
        self._homes = self._owners[self._scopes]  # each scope's file
        self._first_scopes = np.searchsorted(self._homes, np.arange(len(self.files)))

    def __contains__(self, term: object) -> bool:
        return len(self._found(str(term))) > 0

    def holders(self, term: str) -> list[str]:
        """The business files that hold it."""
        owners = dict.fromkeys(self._owners[self._parts(self._found(term))].tolist())
        return [self.files[owner] for owner in owners if owner < len(self.files)]

    def scopes(self, match: WordMatch, path: str) -> Scores:
        names, first = self.index[path].scopes, self._first_scopes[self.places[path]]
        return dict(zip(names, match.scopes[first : first + len(names)].tolist(), strict=True))

    def words(self, match: WordMatch, concepts: Sequence[Concept], path: str) -> Scores:
        """What each word of the requirement gives to a file, if anything."""
        given: Scores = {}
        for concept, share in zip(concepts, match.shares[:, self.places[path]].tolist(), strict=True):
            if share:
                given[concept.word] = given.get(concept.word, 0) + share
        return given

    def coverage(self, match: WordMatch, path: str) -> float:
        """The share of the requirement that a file answers, as a whole and in its best function.

        A large file holds most words somewhere, so the whole alone would flatter it.
        """
        found = float(match.shares[:, self.places[path]].sum()) + max(self.scopes(match, path).values())
        return found / 2 / (sum(match.rarity) or 1)

    def match(self, concepts: Sequence[Concept]) -> WordMatch:
        count, scopes, homes, lengths = len(self.files), self._scopes, self._homes, self._lengths
        paths, names, tests = self._starts[:count] + PATH, self._starts[:count] + NAMES, self._starts[count:] + NAMES
        texts = _Field(self._summed(lengths[scopes]))
        functions = _Field(lengths[scopes] + lengths[paths][homes])  # a function is read with its file's path
        bodies = _Field(lengths[scopes])  # and without it, to choose among those of one file
        defined, titles = _Field(np.ones(count)), _Field(lengths[tests])
        places = _Field(lengths[paths], _PATH_SATURATION)
        shares, rarities = np.zeros((len(concepts), count)), []
        for row, concept in enumerate(concepts):
            times, surest = self._occurrences(concept)
            in_text = self._greatest(surest[scopes])
            rarity = concept.weight * _rarity(in_text)
            rarities.append(rarity)
            if surest.any():
                shares[row] += texts.add(self._summed(times[scopes]), in_text, rarity)
                shares[row] += places.add(times[paths], surest[paths], concept.weight * _rarity(surest[paths]))
                in_function = np.maximum(surest[scopes], surest[paths][homes])
                functions.add(times[scopes] + times[paths][homes], in_function, rarity)
                bodies.add(times[scopes], surest[scopes], rarity)
                defined.add(times[names], surest[names], rarity)
                titles.add(times[tests], surest[tests], concept.weight * _rarity(surest[tests]))
        by_text = (texts.scores + places.scores) / (texts.scores.max(initial=0) or places.scores.max(initial=0) or 1)
        total = by_text + _relative(self._greatest(functions.scores)) + _DEFINED_NAMES * _relative(defined.scores)
        return WordMatch(_named(self.files, total), _named(self.tests, titles.scores), bodies.scores, shares, rarities)

    def _occurrences(self, concept: Concept) -> tuple["Vector", "Vector"]:
        """By part: how often the concept's terms occur, and the weight of the surest of them."""
        times, surest = np.zeros(len(self._owners)), np.zeros(len(self._owners))
        for term, weight in sorted(concept.terms.items(), key=lambda item: (item[1], item[0])):
            found = self._found(term)
            parts = self._parts(found)
            times[parts] += weight * (found & np.uint64(MOST_TIMES))
            surest[parts] = weight
        return times, surest

    def _found(self, term: str) -> "NDArray[np.uint64]":
        first = term_id(term) << TERM_SHIFT
        start, end = self._postings.searchsorted(np.array([first, first | (1 << TERM_SHIFT) - 1], np.uint64))
        return self._postings[start:end]

    def _parts(self, postings: "NDArray[np.uint64]") -> "NDArray[np.uint32]":
        return postings.astype(np.uint32) >> np.uint32(PART_SHIFT)

    def _summed(self, by_scope: "Vector") -> "Vector":
        return np.add.reduceat(by_scope, self._first_scopes)

    def _greatest(self, by_scope: "Vector") -> "Vector":
        return np.maximum.reduceat(by_scope, self._first_scopes)


class _Field:
    """Documents of one kind, and their scores so far."""

    def __init__(self, lengths: "Vector", saturation: float = _SATURATION) -> None:
        relative_lengths = lengths * len(lengths) / max(1, lengths.sum())
        self._usual = saturation * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * relative_lengths)
        self.scores = np.zeros(len(lengths))

    def add(self, times: "Vector", surest: "Vector", weight: float) -> "Vector":
        """However often a synonym occurs, it gives no more than its own weight."""
        gained: Vector = weight * surest * times / (times + self._usual * surest).clip(min=1e-9)
        self.scores += gained
        return gained


def _rarity(holders: "Vector") -> float:
    count = holders.sum() or min(1, len(holders))  # a word that no file has is as rare as one that a single file has
    return log(1 + (len(holders) - count + 0.5) / (count + 0.5))


def _relative(scores: "Vector") -> "Vector":
    return scores / float(scores.max(initial=0) or 1)


def _named(paths: Sequence[str], scores: "Vector") -> Scores:
    return {path: score for path, score in zip(paths, _relative(scores).tolist(), strict=True) if score}
