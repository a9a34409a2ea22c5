"""Compares a tree with a snapshot."""

from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec.structs import replace

from archmap.lib.ask.affected import Affected
from archmap.lib.ask.doubts import Doubts
from archmap.lib.ask.ranges import LineDiff, innermost
from archmap.lib.ask.ranking import ranked
from archmap.lib.ask.review.compare import gravest_first, review
from archmap.lib.ask.routes import broken_calls, removed_routes
from archmap.lib.ask.selection import Selector, Way, changed_nodes
from archmap.lib.ask.tiers import Tiers
from archmap.lib.model.changes import (
    AffectedFiles,
    ChangedFile,
    Impact,
    OtherChange,
    Selection,
    ServedRoute,
    Snapshot,
    Stats,
)
from archmap.lib.model.keeper import differing_or_gone, digest_of
from archmap.lib.model.review import ReviewFinding
from archmap.lib.model.settings import Settings
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.kept_graph import KeptGraph
from archmap.lib.symbols.packages import Packages
from archmap.lib.symbols.settings import is_toolchain_setting
from archmap.lib.symbols.tree import Tree

_TESTS_EXPLAINED = 20
# Given the changed files, and the (dependent, dependency) pairs that only the snapshot's tree has.
OpenGraph = Callable[[Collection[str], Iterable[tuple[str, str]]], KeptGraph]


class Comparison:
    def __init__(self, old: Snapshot, new: Snapshot, tree: Tree, links: Links) -> None:
        self._old, self._new, self._tree, self._links = old, new, tree, links
        before, self._watched = old.files, new.watched or {}
        restated = sorted(new.restated(old))
        self._deleted = [path for path in restated if path not in new.files]
        self._restated = {path: new.files[path] for path in restated if path in new.files}
        self._edited = [p for p, state in self._restated.items() if p not in before or before[p].digest != state.digest]
        # A file that moves between tracked and watched is reported once.
        self._others = [
            c
            for c in _other_changes(old.watched or {}, self._watched)
            if c.path not in before and c.path not in new.files
        ]
        self._changed = dict.fromkeys(sorted((*self._edited, *self._deleted, *(c.path for c in self._others))))
        self._diffs = {
            path: LineDiff(
                old.files[path].lines if path in before else b"",
                new.files[path].lines,
                {symbol.first_line for symbol in tree.facts.symbols(path)},
            )
            for path in self._edited
        }

    def impact(self, settings: Settings, tiers: Tiers, open_graph: OpenGraph) -> Impact:
        tree, changed = self._tree, self._changed
        changes = {path: self._change(path, tiers) for path in self._edited}
        removed = removed_routes(self._old, tree)
        packages = Packages(tree, self._new.settings or ())
        kept = open_graph(changed, self._former_edges(removed))
        graph, dependents = kept.graph, kept.graph.dependents
        in_bodies = {path: change.changed_ranges for path, change in changes.items() if self._keeps_frame(path)}
        nodes = {path: changed_nodes(graph, path, in_bodies.get(path)) for path in changed}
        selector = Selector(kept, nodes, by_files=settings.selection == "files")
        doubts = Doubts(tree, dependents, settings)
        manifests = doubts.far_reaching(self._changed_settings())
        added = (change.path for change in self._others if change.change_type == "added")
        excused = {*manifests, *added, *self._old.tests}
        unplaced = doubts.unplaced([path for path in changed if path not in excused])
        widened = (*doubts.tests_of_settings(changed), *self._tests_at_risk([*unplaced, *manifests], packages))
        selection = self._selection(selector, changes, widened)
        loading = (file for way in selector.ways.values() for file in way.files)
        depending = kept.remembered("depending", set[str], (), dependents.closure)
        files = sorted({*depending, *loading, *self._called(), *selection.selected})
        ranges = sum(len(change.changed_ranges) for change in changes.values())
        calls = list(broken_calls(removed, tree, self._diffs))
        reviewed = review(self._old, self._new, tree, calls, settings.policies)
        untested = (ReviewFinding("untested-change", path, "", path) for path in selection.untested_changes)
        affected = Affected(kept, self._old, self._diffs, [c.path for c in self._others])
        routes, entry_points = affected.ways_in(reviewed.findings)
        return Impact(
            change_id=self._identity(),
            changed_files=tuple(changes.values()),
            deleted_files=tuple(self._deleted),
            other_changes=tuple(self._others),
            changed_settings=tuple(manifests),
            affected_closure=AffectedFiles(tuple(files), tuple(changed), tuple(f for f in files if f not in changed)),
            direct_dependents={path: tuple(sorted(dependents.files_of(path))) for path in changed},
            test_selection=replace(selection, unplaced=tuple(unplaced), run_everything=bool(unplaced or manifests)),
            broken_calls=tuple(sorted({call for call, _ in calls})),
            stats=Stats(len(changes), ranges, len(files), len(selection.selected), len(selection.skipped)),
            review=gravest_first((*reviewed.findings, *untested)),
            unreviewed=reviewed.unreviewed,
            design_compared=reviewed.design_compared,
            affected_routes=routes,
            affected_entry_points=entry_points,
        )

    def _change(self, path: str, tiers: Tiers) -> ChangedFile:
        ranges = self._diffs[path].ranges()
        extents = ((s.name.partition("#")[0], s.first_line, s.last_line) for s in self._tree.facts.symbols(path))
        symbols = tuple(innermost(self._diffs[path].spots(), extents))
        return ChangedFile(path, "modified" if path in self._old.files else "added", tiers.of(path), ranges, symbols)

    def _keeps_frame(self, path: str) -> bool:
        old, new = self._old.files.get(path), self._new.files.get(path)
        return old is not None and new is not None and old.frame == new.frame != ""

    def _former_edges(self, removed: list[ServedRoute]) -> Iterator[tuple[str, str]]:
        old, new = self._old.files, self._new.files
        for path, state in self._restated.items():
            if path in old:
                yield from ((path, file) for file in old[path].depends_on if file not in state.depends_on)
        for route in removed:
            causes = [file for file in route.files if file in self._changed] or list(self._changed)[:1]
            yield from ((file, cause) for file, _ in route.calls if file in new for cause in causes if cause != file)

    def _called(self) -> set[str]:
        callers = (path for path in self._edited if self._tree.role(path) == "business")
        return {link.file for path in callers for link in self._links[path] if link.kind == "route"}

    def _tests_at_risk(self, paths: list[str], packages: Packages) -> Iterator[tuple[str, str]]:
        """Each with the file that may affect it."""

        def dependencies() -> Iterator[tuple[str, str]]:
            return ((path, file) for path, state in self._new.files.items() for file in state.depends_on)

        for path in {packages.of(path): path for path in reversed(paths)}.values():
            yield from ((test, path) for test in packages.tests_at_risk(path, dependencies))
        for suite in self._tree.manifest.suites:
            yield from ((test, path) for path in paths if path in suite.settings for test in suite.tests)

    def _selection(
        self, selector: Selector, changes: dict[str, ChangedFile], widened: Iterable[tuple[str, str]]
    ) -> Selection:
        """The tests that an edge leads to come before those that only a doubt or a setting adds."""
        tree = self._tree
        selected = ranked(selector.ways, changes, tree.read)
        added = {test: Way((cause, test)) for test, cause in reversed(list(widened)) if test not in selector.ways}
        selected += ranked(added, changes, tree.read)
        chains = selector.ways | added
        return Selection(
            selected=tuple(selected),
            skipped=tuple(test for test in tree.tests if test not in chains),
            untested_changes=tuple(
                path for path in changes if tree.role(path) == "business" and not selector.is_tested(path)
            ),
            reasons={test: chains[test].files for test in selected},
            calls={test: chains[test].steps() for test in selected[:_TESTS_EXPLAINED] if chains[test].nodes},
        )

    def _changed_settings(self) -> list[str]:
        suites = (path for suite in self._tree.manifest.suites for path in suite.settings)
        known = {*(self._old.settings or ()), *(self._new.settings or ()), *suites}
        return [path for path in self._changed if path in known or is_toolchain_setting(path, self._tree.conventions)]

    def _identity(self) -> str:
        sides = [
            (
                [side.files[p].digest if p in side.files else (side.watched or {}).get(p, "") for p in self._changed],
                side.settings,
            )
            for side in (self._old, self._new)
        ]
        return digest_of(list(self._changed), sides)


def _other_changes(old: dict[str, str], new: dict[str, str]) -> Iterator[OtherChange]:
    for path in sorted(differing_or_gone(old, new)):
        yield OtherChange(path, "added" if path not in old else "modified" if path in new else "deleted")
