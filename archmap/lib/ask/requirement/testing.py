"""Ties tests to the files that they exercise, by what they import and what they are named after."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from math import sqrt

from archmap.lib.ask.requirement.pointers import telling_name
from archmap.lib.ask.requirement.scores import Scores, best_first, leading, relative
from archmap.lib.ask.requirement.search import Search
from archmap.lib.ask.requirement.terms import stem, words
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.regexes import lazy

_VOTERS = 5
_TESTS_READ = 12  # for each file
_NEAR_THE_BEST = 0.6
_SIGN = 0.75  # an import, a like name or a route, against 1 for the best words or for naming every symbol
_MOST_EXPORTS = 2  # entry files between a test and the file that they re-export
_ENTRY_FILE = lazy(r"(?:^|/)(?:index|__init__)\.\w+$")
_SAYS_NOTHING = frozenset({"test", "spec", "src"})


def votes(matched: Scores, search: Search, imports: ImportGraph) -> Scores:
    """The tests that match best vote for their subjects. A file that every test imports gains little from one."""
    importers = Counter(path for test in search.tests for path in imports.files.get(test, ()))
    namesakes = cache(lambda name: sum(name <= _path_terms(test) for test in search.tests))
    by_import: Scores = {}
    by_name: Scores = {}
    for test in best_first(matched)[:_VOTERS]:
        vote = matched[test] ** 3
        for path in filter(search.places.__contains__, imports.files.get(test, ())):
            by_import[path] = by_import.get(path, 0) + vote / sqrt(importers[path])
        for path in search.files:
            if _is_namesake(test, path):
                by_name[path] = by_name.get(path, 0) + vote / sqrt(namesakes(_name_terms(path)))
    by_import, by_name = relative(by_import), relative(by_name)
    return {path: (by_import.get(path, 0) + by_name.get(path, 0)) / 2 for path in by_import | by_name}


class NearestTests:
    """Where to add a test, and what to run first. It is no selection: `diff` makes that, once there is an edit."""

    def __init__(self, matched: Scores, search: Search, imports: ImportGraph, read: ReadText) -> None:
        self._matched, self._tests, self._read = matched, frozenset(search.tests), read
        self._importers: dict[str, list[str]] = {}
        for path, imported in imports.files.items():
            if path in self._tests or _ENTRY_FILE.search(path):
                for target in imported:
                    self._importers.setdefault(target, []).append(path)

    def of(self, path: str, symbols: Sequence[str], by_route: Collection[str]) -> list[str]:
        """The best first. `symbols` are those that matched in the file, and `by_route` the tests of its routes."""
        # Importing a package says nothing of which part of it is tested.
        direct = self._tests & {*(() if _ENTRY_FILE.search(path) else self._importers.get(path, ())), *by_route}
        near = {*direct}
        exporters = {path}
        for _ in range(_MOST_EXPORTS + 1):
            exporters = {importer for file in exporters for importer in self._importers.get(file, ())}
            near |= exporters & self._tests
            exporters -= self._tests
        namesakes = {test for test in near or self._tests if _is_namesake(test, path)}
        scores = {
            test: self._matched.get(test, 0) + _SIGN * ((test in direct) + (test in namesakes) + (test in by_route))
            for test in near | namesakes
        }
        names = [name for name in dict.fromkeys(".".join(symbols).split(".")) if name and name[:2] != "__"]
        found: Scores = {}
        for test in best_first(scores)[:_TESTS_READ]:
            text = self._read(test)
            mentioned = sum(
                re.search(rf"{re.escape(name)}\b(?<!\w{re.escape(name)})", text) is not None for name in names
            )
            if mentioned or test in direct or test in namesakes & near:
                found[test] = scores[test] + mentioned / max(1, len(names))
        return leading(found, _NEAR_THE_BEST)


def _is_namesake(test: str, path: str) -> bool:
    return bool(name := _name_terms(path)) and name <= _path_terms(test)


@cache
def _name_terms(path: str) -> frozenset[str]:
    return _path_terms(f"{telling_name(path)}.")


@cache
def _path_terms(path: str) -> frozenset[str]:
    return frozenset(map(stem, words(path.rpartition(".")[0]))) - _SAYS_NOTHING
