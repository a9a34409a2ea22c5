"""The tests that can run a change, each with the chain that leads to it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from archmap.lib.graph import chain, closure
from archmap.lib.model.changes import Range
from archmap.lib.model.conventions import one_of
from archmap.lib.model.paths import folder_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked
from archmap.lib.model.symbols import EVERYTHING, path_of, public_id
from archmap.lib.symbols.graph import Graph
from archmap.lib.symbols.kept_graph import KeptGraph
from archmap.lib.symbols.states import Barred
from archmap.lib.symbols.steps import IN_FULL, ON_IMPORT
from archmap.lib.symbols.syntax import scope_at

_TYPE_TEST = lazy(r"[.-](?:test-d|spec-d|tst|types?\.test)\.|(?:^|/)(?:test-d|(?:tests?/)types?|type-?tests?)/")
_MOCK_ARGUMENTS = r"""\(\s*(?:import\()?["']([^"']+)["']\)?\s*(\)|,\s*(?:async )?\(\) =>)"""
_FARTHEST = 15.0  # past this, a distance says nothing more


class Way(NamedTuple):
    """From a change to a test."""

    files: tuple[str, ...]
    nodes: Sequence[str] = ()
    distance: float = _FARTHEST

    def steps(self) -> tuple[str, ...]:
        return tuple(masked(name) for name, _ in groupby(filter(None, map(public_id, self.nodes))))


def changed_nodes(graph: Graph, path: str, ranges: Sequence[Range] | None) -> list[str]:
    """`ranges` are given when the edit lies inside function bodies. Any other edit changes what runs on import."""
    scopes = graph.interface(path).scopes
    if ranges is None or graph.tree.role(path) == "test":
        return [path, f"{path}::{EVERYTHING}", *(f"{path}::{name}" for name in ("", *scopes))]
    names: set[str] = set()
    for first, last in ranges:
        for line in range(first - 1, last + 1):  # a removal marks the line that follows it
            name = scope_at(graph.interface(path), line, kinds=("function",))
            is_header = name and line <= scopes[name].line and line >= first
            names.update((name, scopes[name].parent) if is_header else (name,))
    functions = [f"{path}::{name}" for name in sorted(names) if name and scopes[name].kind == "function"]
    return [*functions, path] if functions else changed_nodes(graph, path, None)


class Selector:
    def __init__(self, kept: KeptGraph, nodes: Mapping[str, Iterable[str]], *, by_files: bool) -> None:
        """`nodes` are those that changed, by file."""
        graph, tests = kept.graph, kept.graph.tree.tests
        self._by_files = tests if by_files else [test for test in tests if _TYPE_TEST.search(test)]
        self._graph = graph
        self._nodes = nodes
        roots = {graph.node_at(test, 0): test for test in tests}
        self._reached = kept.reach([node for own in nodes.values() for node in own], list(roots), self._mocks())
        chains, nearness = self._reached.chains, self._reached.distances
        home = cache(path_of)  # most chains pass through the same few nodes
        self.ways = {t: _way(chains[r], nearness.get(r, _FARTHEST), home) for r, t in roots.items() if r in chains}
        reached = closure(graph.dependents.files_of, nodes) if self._by_files else {}
        found = {test: Way(tuple(chain(reached, test))) for test in self._by_files if test in reached}
        self.ways = found | self.ways
        self._closures = {way.files[0] for way in found.values()}

    def is_tested(self, path: str) -> bool:
        return path in self._closures or not self._reached.targets.isdisjoint(self._nodes[path])

    def _mocks(self) -> Barred:
        """A module that a factory replaces is never loaded. One that is mocked automatically is, but is not called."""
        tree, barred = self._graph.tree, Barred()
        mock = re.compile(f"(?m)^{one_of(tree.conventions.hoisted_mocks).pattern}{_MOCK_ARGUMENTS}")
        is_undone = one_of(tree.conventions.mock_undoers).search
        for test in tree.tests:
            if test not in tree.manifest.files or tree.is_python(test):
                continue
            text = tree.read(test) if any(found.callee == "mock" for found in tree.facts.mentions(test)) else ""
            for specifier, rest in () if is_undone(text) else mock.findall(text):
                file = tree.find_script(folder_of(test), specifier)
                if file and not tree.stand_ins(file):
                    ways = (IN_FULL,) if rest == ")" else (IN_FULL, ON_IMPORT)
                    barred.update((file, way, self._graph.node_at(test, 0)) for way in ways)
        return barred


def _way(nodes: list[str], distance: float, home: Callable[[str], str]) -> Way:
    files = tuple([path for path, _ in groupby(filter(None, map(home, nodes)))])
    return Way(files, nodes if len(nodes) > 1 else (), min(distance, _FARTHEST))
