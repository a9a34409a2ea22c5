"""Puts first the test that is likeliest to exercise a change."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from math import log1p

from archmap.lib.ask.selection import Way
from archmap.lib.model.changes import ChangedFile
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.plugins.conventions import CONVENTIONS

_TESTS_READ = 60  # only those that lead by their place are searched
_SYMBOLS_SOUGHT = 5
_TEST_WORDS = frozenset({"test", "spec", "unit", "src", "lib", "init", "index"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_a-zA-Z]+")
# Fitted to which tests executed which functions, and rounded: see docs/changes.md.
_PLACE_WEIGHTS = (1.2, 2.4, 0.6, -1.1)
_TEXT_WEIGHTS = (0.3, 0.3, 0.25, 1.7, 1.9, 0.65, -0.15)


def ranked(ways: Mapping[str, Way], changes: Mapping[str, ChangedFile], read: ReadText) -> list[str]:
    """A test that itself changed comes first."""
    chains = {test: way.files for test, way in ways.items()}
    scores = {test: _weighted(_PLACE_WEIGHTS, _by_place(chain)) for test, chain in chains.items()}
    leading = sorted(scores, key=lambda test: (-scores[test], len(chains[test]), test))[:_TESTS_READ]
    texts = _Texts({test: read(test) for test in leading})
    for test in leading:
        path = chains[test][0]
        symbols = changes[path].symbols[:_SYMBOLS_SOUGHT] if path in changes else ()
        scores[test] += max(_weighted(_TEXT_WEIGHTS, texts.signs(test, path, symbol)) for symbol in symbols or [""])
    return sorted(scores, key=lambda test: (len(chains[test]) > 1, test not in leading, -round(scores[test], 6), test))


def _weighted(weights: Sequence[float], signs: Sequence[float]) -> float:
    return sum(weight * sign for weight, sign in zip(weights, signs, strict=True))


def _by_place(chain: Sequence[str]) -> tuple[float, ...]:
    """A short chain, a like name, like folders, and whether it only comes through fixtures."""
    own, changed = _name_words(chain[-1]), _name_words(chain[0])
    likeness = len(own & changed) / len(own | changed) if own else 0
    shared = (_path_words(chain[-1]) & _path_words(chain[0])) - own
    return 2 / len(chain), likeness, len(shared), any(name_of(file) in CONVENTIONS.fixture_files for file in chain[-2:])


class _Texts:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._lowered = {test: text.lower() for test, text in texts.items()}
        self._rarity = cache(self._rarity_of)

    def signs(self, test: str, path: str, symbol: str) -> tuple[float, ...]:
        """Mentions of the changed function and of its class, then of the words of their names and of the file's."""
        *owners, name = symbol.split(".")
        own = 0 if name.startswith("__") else self._count(test, name)
        return (
            bool(own) * self._rarity(name.lower()),
            log1p(own),
            log1p(self._count(test, "".join(owners[:1]))),
            *(self._about(test, words) for words in (_words(name), _words(" ".join(owners)), _name_words(path))),
            log1p(len(self._texts[test])),  # a long text mentions more by chance
        )

    def _count(self, test: str, name: str) -> int:
        return len(re.findall(rf"{re.escape(name)}\b(?<!\w{re.escape(name)})", self._texts[test])) if name else 0

    def _about(self, test: str, words: Collection[str]) -> float:
        counts = (self._rarity(word) * log1p(self._lowered[test].count(word)) for word in sorted(words))
        return sum(counts) / max(1, len(words))

    def _rarity_of(self, word: str) -> float:
        holders = sum(word in text for text in self._lowered.values())
        return log1p(len(self._texts) / (1 + holders)) / log1p(len(self._texts))


def _name_words(path: str) -> set[str]:
    """Of the file's name, or of its folder's for an `__init__.py` or a `tests.py`."""
    return _path_words(name_of(path)) or _path_words(name_of(folder_of(path)))


def _path_words(path: str) -> set[str]:
    return _words(path.rpartition(".")[0] or path) - _TEST_WORDS


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") or "s" for word in _WORD.findall(text)}
