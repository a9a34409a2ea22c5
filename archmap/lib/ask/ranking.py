"""Puts first the test that is likeliest to exercise a change."""

from collections.abc import Collection, Mapping
from functools import cache
from math import log1p

from archmap.lib.ask.selection import Way
from archmap.lib.model.changes import ChangedFile
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.regexes import lazy

_TESTS_READ = 60  # only those that lead by distance and name are searched
_SYMBOLS_SOUGHT = 5
_TEST_WORDS = frozenset({"test", "spec", "unit", "src", "lib", "init", "index"})
_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_a-zA-Z]+")

# Fitted to which tests executed which functions, and rounded: see docs/changes.md.
_DISTANCE = -4.5
_LIKE_NAME = 4.0  # of the test's file and the changed one
_FUNCTION_WORDS = 1.75  # the words of the changed function's name, in the test's text
_CLASS_WORDS = 2.75
_FILE_WORDS = 0.5


def ranked(ways: Mapping[str, Way], changes: Mapping[str, ChangedFile], read: ReadText) -> list[str]:
    """A test that itself changed comes first."""
    scores = {
        test: _DISTANCE * log1p(way.distance) + _LIKE_NAME * _likeness(test, way.files[0]) for test, way in ways.items()
    }
    leading = sorted(scores, key=lambda test: (-scores[test], len(ways[test].files), test))[:_TESTS_READ]
    texts = _Texts({test: read(test).lower() for test in leading})
    for test in leading:
        path = ways[test].files[0]
        symbols = changes[path].symbols[:_SYMBOLS_SOUGHT] if path in changes else ()
        scores[test] += max(texts.score(test, path, symbol) for symbol in symbols or [""])
    return sorted(ways, key=lambda t: (len(ways[t].files) > 1, t not in texts.of, -round(scores[t], 6), t))


def _likeness(test: str, path: str) -> float:
    own, changed = _name_words(test), _name_words(path)
    return len(own & changed) / len(own | changed) if own else 0


class _Texts:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.of = texts
        self._rarity = cache(self._rarity_of)

    def score(self, test: str, path: str, symbol: str) -> float:
        owners, _, name = symbol.rpartition(".")
        return (
            _FUNCTION_WORDS * self._about(test, _words(name))
            + _CLASS_WORDS * self._about(test, _words(owners))
            + _FILE_WORDS * self._about(test, _name_words(path))
        )

    def _about(self, test: str, words: Collection[str]) -> float:
        counts = (self._rarity(word) * log1p(self.of[test].count(word)) for word in sorted(words))
        return sum(counts) / max(1, len(words))

    def _rarity_of(self, word: str) -> float:
        holders = sum(word in text for text in self.of.values())
        return log1p(len(self.of) / (1 + holders)) / log1p(len(self.of))


def _name_words(path: str) -> set[str]:
    """Of the file's name, or of its folder's for an `__init__.py` or a `tests.py`."""
    return _stem_words(name_of(path)) or _stem_words(name_of(folder_of(path)))


@cache
def _stem_words(name: str) -> set[str]:
    return _words(name.rpartition(".")[0] or name) - _TEST_WORDS


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") or "s" for word in _WORD.findall(text)}
