"""The routes and entry points that can run changed code, or use a changed name."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from archmap.lib.ask.ranges import LineDiff, innermost
from archmap.lib.languages.offers import PRIVATE, parsed_offers
from archmap.lib.model.changes import Snapshot
from archmap.lib.model.review import ReviewFinding
from archmap.lib.model.symbols import Usage, public_id
from archmap.lib.symbols.calls import route_order
from archmap.lib.symbols.kept_graph import KeptGraph
from archmap.lib.symbols.shards import unpacked

_OF_A_ROUTE = ("route-added", "route-changed", "guard-added", "guard-removed")
_LEFT_BEHIND = ("broken-import", "broken-signature")


class Affected:
    def __init__(self, kept: KeptGraph, old: Snapshot, diffs: Mapping[str, LineDiff], watched: Iterable[str]) -> None:
        """`watched` are the other files that changed."""
        self._ways_in, self._calls, self._graph, self._tree = kept.ways_in, kept.calls, kept.graph, kept.graph.tree
        self._old, self._diffs, self._watched = old, diffs, watched

    def ways_in(self, findings: Collection[ReviewFinding]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        nodes = [*self._watched, *(node for path in self._diffs for node in self._changed(path))]
        for finding in findings:
            if finding.kind in _LEFT_BEHIND and self._tree.role(finding.file) == "business":
                node = self._graph.node_at(finding.file, finding.line)
                nodes += self._calls.members(finding.file) if node.endswith("::") else [node]  # the file does not load
        routes, entry_points = self._ways_in(nodes)
        keys = {*routes, *(finding.subject for finding in findings if finding.kind in _OF_A_ROUTE)}
        return tuple(sorted(keys, key=route_order)), tuple(sorted({public_id(e.function) for e in entry_points}))

    def _changed(self, path: str) -> Iterator[str]:
        if self._tree.role(path) != "business":
            return
        if path not in self._graph.shards:
            yield path
            return
        spots = self._diffs[path].spots()
        starts = {symbol.name: symbol.first_line for symbol in self._tree.facts.symbols(path)}
        scopes = [scope for scope in self._graph.interface(path).scopes.values() if scope.kind != "module"]
        scopes.sort(key=lambda scope: scope.kind == "function")
        extents = (
            (scope.name, min(scope.line, starts.get(scope.name, scope.line)), scope.last_line) for scope in scopes
        )
        new = self._new_classes(path)
        for name in (*innermost(spots, extents), *self._rebound_users(path)):
            top = name.partition(".")[0]
            yield f"{path}::{top if top in new else name}"
        if any(entry.function == f"{path}::" for entry in self._tree.index.entry_points):
            yield f"{path}::"

    def _new_classes(self, path: str) -> set[str]:
        """Only what names one can run its methods, whichever they override."""
        before = self._old.design
        known = parsed_offers(before.files[path].offers) if before and path in before.files else {}
        classes = (symbol.name for symbol in self._tree.facts.symbols(path) if symbol.kind == "class")
        return {name for name in classes if name not in known and PRIVATE + name not in known} if before else set()

    def _rebound_users(self, path: str) -> Iterator[str]:
        """The definitions that use a name which now comes from another file."""
        if path not in self._old.files or not (imports := self._tree.imports.business.get(path)):
            return
        formerly = self._old.files[path].depends_on
        lines = {line for file, line in imports.files.items() if file not in formerly}
        names = {
            name for found in self._tree.facts.outline(path).imports if found.line in lines for _, name in found.names
        }
        usage = unpacked(self._graph.shards[path].usage, Usage) if names else Usage()
        yield from (
            scope for scope, uses in usage.uses.items() if scope and any(u.expression[0] in names for u in uses)
        )
