"""The word lists in words/: what French and Chinese words mean in English, and which words say nothing."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from Stemmer import Stemmer

from archmap.lib.ask.requirement.terms import phrase, stem, words
from archmap.lib.model.regexes import lazy

Meanings = dict[str, float]  # English terms, each with a weight up to 1
_FOLDER = Path(__file__).with_name("words")
_FRENCH = Stemmer("french", 0)
_PARTICIPLE = lazy(r"(?<=...)ee?s?$")
_LESS_USUAL = 0.7


@cache
def stop_words(language: str) -> frozenset[str]:
    rows = (line.partition(":") for line in _lines("stop_words.txt"))
    return frozenset(word for name, _, listed in rows if name == language for word in listed.split())


def from_french(written: Sequence[str]) -> Meanings:
    """The meanings of unaccented words that follow each other: as spelled if they are listed so, else by stem."""
    spelled, stemmed = _french()
    return spelled.get(_singular(written)) or stemmed.get(_stems(written), {})


@cache
def chinese() -> dict[str, Meanings]:
    table: dict[str, Meanings] = {}
    for english, _, listed in _entries():
        for word in listed:
            _extend(table, word, english)
    return table


@cache
def synonyms() -> dict[str, Meanings]:
    table: dict[str, Meanings] = {}
    for english, _, _ in _entries():
        for term in english:
            _extend(table, term, english)
    return table


@cache
def french_stem(word: str) -> str:
    # Without its accent the stemmer does not know a past participle, so it is given the infinitive.
    return str(_FRENCH.stemWord(_PARTICIPLE.sub("er", word)))


@cache
def _french() -> tuple[dict[str, Meanings], dict[str, Meanings]]:
    spelled: dict[str, Meanings] = {}
    stemmed: dict[str, Meanings] = {}
    for english, listed, _ in _entries():
        for expression in listed:
            written = words(expression)
            _extend(spelled, _singular(written), english)
            _extend(stemmed, _stems(written), english)
    return spelled, stemmed


def _singular(written: Sequence[str]) -> str:
    return " ".join(word.rstrip("sx") if len(word) > 3 else word for word in written)


def _stems(written: Sequence[str]) -> str:
    return " ".join(map(french_stem, written))


def _extend(table: dict[str, Meanings], key: str, english: Meanings) -> None:
    known = table.setdefault(key, {})
    known |= {term: max(weight, known.get(term, 0)) for term, weight in english.items()}


@cache
def _entries() -> list[tuple[Meanings, list[str], list[str]]]:
    entries = []
    for line in (*_lines("software.txt"), *_lines("business.txt")):
        english, french, han = (column.strip().split(", ") for column in line.split("|"))
        terms = [_term(expression) for expression in english]
        entries.append((dict.fromkeys(terms, _LESS_USUAL) | {terms[0]: 1.0}, french, han))
    return entries


def _term(expression: str) -> str:
    first, *rest = map(stem, expression.split())
    return phrase(first, rest[0]) if rest else first


def _lines(name: str) -> Iterator[str]:
    return (line for line in (_FOLDER / name).read_text("utf-8").splitlines() if line and line[0] != "#")
