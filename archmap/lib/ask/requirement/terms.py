"""Cuts code and prose into terms: English stems, and pairs of Chinese characters."""

import unicodedata
from collections import Counter
from functools import cache
from itertools import pairwise

from Stemmer import Stemmer

from archmap.lib.model.regexes import lazy

HAN = "\u3400-\u9fff"
_NAME = lazy(r"\w+(?:-\w+)*")
_WORD = lazy(rf"[{HAN}]+|[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z{HAN}]+")
_NUMBERED = lazy(r"(?i)(?<![a-z\d])[a-z]+\d+[a-z]*(?![a-z\d])")  # s3, i18n, oauth2
_ACCENT = lazy("[\u0300-\u036f]")
_LONGEST_NAME = 80  # a longer one is a digest or encoded data
_ENGLISH = Stemmer("english", 0)


def is_han(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text)).replace("œ", "oe")


def words(text: str) -> list[str]:
    """`getHTTPHeader` gives get, http and header. A run of Chinese characters is one word."""
    return [word.lower() for word in _WORD.findall(unaccented(text))]


def numbered_words(text: str) -> list[str]:
    return [word.lower() for word in _NUMBERED.findall(text)]


@cache
def stem(word: str) -> str:
    return str(_ENGLISH.stemWord(word))


def character_pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)] or [run]


def phrase(first: str, second: str) -> str:
    """The term for two stems that follow each other in a name."""
    return f"{first} {second}"


@cache
def terms_of_name(name: str) -> tuple[str, ...]:
    terms: list[str] = []
    stems = []
    for word in words(name):
        if is_han(word):
            terms += character_pairs(word)
        elif len(name) <= _LONGEST_NAME:
            stems.append(stem(word))
    if stems and not name.isalpha():
        terms += numbered_words(name)
    return (*terms, *(each for each in stems if len(each) > 1), *(phrase(*pair) for pair in pairwise(stems)))


def term_counts(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name, times in Counter(_NAME.findall(text)).items():
        for term in terms_of_name(name):
            counts[term] = counts.get(term, 0) + times
    return counts
