"""Reads a requirement as concepts: each of its words, with the terms that could stand for it in the code."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from itertools import pairwise
from math import log
from typing import NamedTuple

from archmap.lib.ask.requirement import glossary
from archmap.lib.ask.requirement.catalogues import Catalogues
from archmap.lib.ask.requirement.glossary import Meanings, stop_words
from archmap.lib.ask.requirement.terms import character_pairs, is_han, numbered_words, phrase, stem, words
from archmap.lib.ask.requirement.ticket import Ticket

Vocabulary = Container[str]  # the terms that a project uses

_TITLE = 3.0  # beside 1 for a word of the prose
_PASTED = 0.5
_REPEATED = 0.5
_MOST_CONCEPTS = 600
_SYNONYM = 0.3
_COGNATE = 0.8
_PHRASE = 0.3
_LEARNED = 1.5
_CHINESE_AS_WRITTEN = 0.7
_CHINESE_IN_ENGLISH = 1.0
_ACROSS_WORDS = 0.3
_VAGUE = 0.3
_SURE = 0.5  # a term of this weight or more is the word itself or a translation of it
_LONGEST_EXPRESSION = 5  # words in French, characters in Chinese
_SHORTEST_COGNATE = 4
_SHORTEST_PART = 3


class Concept(NamedTuple):
    word: str  # as the requirement has it, in lower case and without accents
    terms: Meanings
    weight: float = 1.0

    @property
    def meanings(self) -> set[str]:
        """The word itself and its translations, without synonyms."""
        return {term for term, weight in self.terms.items() if weight >= _SURE}


class Query(NamedTuple):
    concepts: list[Concept]
    title: list[Concept]  # its single words, in their order

    @property
    def keywords(self) -> list[str]:
        """The requirement's words and their translations, as stems."""
        terms = {term for concept in self.concepts for term in concept.meanings}
        return sorted(term for term in terms if " " not in term)


def understand(ticket: Ticket, vocabulary: Vocabulary, catalogues: Callable[[str], Catalogues]) -> Query:
    catalogues = cache(catalogues)
    is_french = _is_french(_latin(f"{ticket.title}\n{ticket.prose}"), vocabulary)
    merged: dict[tuple[str, ...], Concept] = {}
    read = [_read(text, vocabulary, catalogues, is_french=is_french) for text in ticket.zones]
    for (singles, others), weight in zip(read, (_TITLE, 1, _PASTED), strict=True):
        # A log repeats its words without meaning them more.
        for concept in map(_discounted_if_vague, _counted_once([*singles, *others], _REPEATED * (weight >= 1))):
            known = merged.get(key := tuple(concept.terms), concept._replace(weight=0))
            merged[key] = known._replace(weight=known.weight + weight * concept.weight)
    return Query(sorted(merged.values(), key=lambda concept: -concept.weight)[:_MOST_CONCEPTS], read[0][0])


def _read(
    text: str, vocabulary: Vocabulary, catalogues: Callable[[str], Catalogues], *, is_french: bool
) -> tuple[list[Concept], list[Concept]]:
    """A concept for each word, and those for what the words make together."""
    if is_french:
        singles = list(_french(_latin(text), vocabulary, catalogues("fr")))
    else:
        english = cache(lambda word: _english(word, vocabulary))
        singles = [english(word) for word in _latin(text) if len(word) > 1 and word not in stop_words("en")]
    others = [*_phrases(singles, vocabulary), *(Concept(word, {word: 1.0}) for word in numbered_words(text))]
    for run in filter(is_han, words(text)):
        own, more = _chinese(run, vocabulary, catalogues("zh"))
        singles += own
        others += more
    return singles, others


def _latin(text: str) -> list[str]:
    return [word for word in words(text) if not is_han(word)]


def _discounted_if_vague(concept: Concept) -> Concept:
    """`the roles table` is about roles, and should not find every table on a screen."""
    meant = glossary.chinese().get(concept.word, concept.terms)
    is_vague = any(meant.get(stem(word)) == 1 for word in stop_words("vague"))
    return concept._replace(weight=concept.weight * _VAGUE) if is_vague else concept


def _is_french(written: Sequence[str], vocabulary: Vocabulary) -> bool:
    def leaning(word: str) -> int:
        if word in stop_words("fr") or word in stop_words("en"):
            return (len(word) > 1) * ((word in stop_words("fr")) - (word in stop_words("en")))
        is_english = stem(word) in vocabulary or stem(word) in glossary.synonyms()
        return not is_english and bool(glossary.from_french([word]))

    return sum(map(leaning, written)) > 0


def _english(word: str, vocabulary: Vocabulary) -> Concept:
    term = stem(word)
    terms = dict.fromkeys(glossary.synonyms().get(term, ()), _SYNONYM) | {term: 1.0}
    cuts = range(_SHORTEST_PART, min(len(word), 30) - _SHORTEST_PART + 1)
    halves = (phrase(stem(word[:cut]), stem(word[cut:])) for cut in cuts)  # "wishlist" is also wish_list
    return Concept(word, terms | {half: 1.0 for half in halves if half in vocabulary})


def _french(written: Sequence[str], vocabulary: Vocabulary, catalogues: Catalogues) -> Iterator[Concept]:
    start = 0
    while start < len(written):
        ends = range(min(start + _LONGEST_EXPRESSION, len(written)), start + 1, -1)
        if end := next((end for end in ends if glossary.from_french(written[start:end])), 0):
            yield Concept(" ".join(written[start:end]), glossary.from_french(written[start:end]))
            start = end
            continue
        word, start = written[start], start + 1
        if len(word) > 1 and word not in stop_words("fr") and word not in stop_words("en"):
            listed, learned = glossary.from_french([word]), _learned(word, catalogues)
            cognate = {} if listed or stem(word) in vocabulary else _cognate(word, vocabulary)
            yield Concept(word, _strongest(listed, learned, cognate, _english(word, vocabulary).terms))


def _cognate(word: str, vocabulary: Vocabulary) -> Meanings:
    """The longest English stem that the word starts with: `invalid` for `invalider`."""
    lengths = range(min(len(word), 30) - 1, max(_SHORTEST_COGNATE, len(word) * 3 // 5) - 1, -1)
    return next(({word[:length]: _COGNATE} for length in lengths if word[:length] in vocabulary), {})


def _chinese(run: str, vocabulary: Vocabulary, catalogues: Catalogues) -> tuple[list[Concept], list[Concept]]:
    """The run's own pairs of characters find Chinese comments and labels; their translations find names."""
    pieces = list(_segments(run))
    singles, others, translated = list[Concept](), list[Concept](), list[Concept]()
    for piece in pieces:
        if piece not in stop_words("zh"):
            listed = glossary.chinese().get(piece, {})
            written = [Concept(pair, {pair: 1.0}, _CHINESE_AS_WRITTEN) for pair in character_pairs(piece)]
            meant = [
                Concept(word, terms, _CHINESE_IN_ENGLISH)
                for word in ([piece] if listed else character_pairs(piece))
                if (terms := _strongest(listed, _learned(word, catalogues) if len(word) == 2 else {}))
            ]
            translated += meant
            singles += meant or written
            others += written if meant else ()
    for left, right in pairwise(pieces):
        if left not in stop_words("zh") or right not in stop_words("zh"):
            others.append(Concept(left[-1] + right[0], {left[-1] + right[0]: 1.0}, _CHINESE_AS_WRITTEN * _ACROSS_WORDS))
    return singles, [*(pair for pair in others if pair.word in vocabulary), *_phrases(translated, vocabulary)]


def _segments(run: str) -> Iterator[str]:
    """The longest listed words from left to right, and what lies between them."""
    start = unlisted = 0
    while start < len(run):
        heads = (run[start : start + length] for length in range(_LONGEST_EXPRESSION, 0, -1))
        word = next((head for head in heads if head in glossary.chinese() or head in stop_words("zh")), "")
        if word:
            yield from filter(None, (run[unlisted:start], word))
            unlisted = start + len(word)
        start += len(word) or 1
    if unlisted < len(run):
        yield run[unlisted:]


def _learned(word: str, catalogues: Catalogues) -> Meanings:
    return {term: min(1.0, _LEARNED * agreement) for term, agreement in catalogues.meanings(word).items()}


def _phrases(concepts: Sequence[Concept], vocabulary: Vocabulary) -> Iterator[Concept]:
    """Neighbours that the code joins into one name, in either order: `order total` as order_total or totalOrder."""
    for left, right in pairwise(concepts):
        terms = {
            joined: first_weight * second_weight
            for first, first_weight in left.terms.items()
            for second, second_weight in right.terms.items()
            for joined in (phrase(first, second), phrase(second, first), first + second, stem(left.word + right.word))
            if min(first_weight, second_weight) >= _SURE and joined in vocabulary
        }
        if terms:
            yield Concept(f"{left.word} {right.word}", terms, _PHRASE * left.weight)


def _strongest(*sources: Meanings) -> Meanings:
    return {term: max(source.get(term, 0) for source in sources) for source in sources for term in source}


def _counted_once(concepts: Sequence[Concept], repeated: float) -> list[Concept]:
    """What a long text keeps repeating is its subject, but repetition counts for less and less."""
    keys = [tuple(concept.terms) for concept in concepts]
    times, first = Counter(keys), dict(zip(reversed(keys), reversed(concepts), strict=True))
    return [first[key]._replace(weight=first[key].weight * (1 + repeated * log(count))) for key, count in times.items()]
