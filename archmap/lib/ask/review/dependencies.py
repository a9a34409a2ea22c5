"""Modules that began or ceased to import each other, and the cycles that this closes."""

from collections.abc import Iterator
from typing import NamedTuple

from archmap.lib.graph import edges_of, loops
from archmap.lib.model.design import Design
from archmap.lib.model.keeper import differing_or_gone
from archmap.lib.model.review import ARROW, ReviewFinding, ReviewKind

Link = tuple[str, str]


class Import(NamedTuple):
    file: str
    line: int
    target: str


def _links(design: Design, *, only_eager: bool) -> dict[Link, list[Import]]:
    links: dict[Link, list[Import]] = {}
    for path, file in design.files.items():
        for target, line in (file.imports.eager if only_eager else file.imports.files).items():
            if target in design.files and design.files[target].module != file.module:
                links.setdefault((file.module, design.files[target].module), []).append(Import(path, line, target))
    return links


def _unplaced(design: Design, path: str) -> object:
    file = design.files.get(path)
    return file and (file.module, file.imports.eager.keys(), file.imports.files.keys())


def dependency_findings(before: Design, after: Design) -> Iterator[ReviewFinding]:
    edited = differing_or_gone(before.files, after.files)
    if all(_unplaced(before, path) == _unplaced(after, path) for path in edited):
        return
    old, new = (_links(side, only_eager=False) for side in (before, after))
    yield from (_finding("dependency-added", link, new[link][0]) for link in new.keys() - old.keys())
    for link in old.keys() - new.keys():
        yield _finding("dependency-removed", link, old[link][0]._replace(line=0))
    old, new = (_links(side, only_eager=True) for side in (before, after))
    told: set[str] = set()  # a module that joins a tangle closes many cycles at once, and the shortest stands for them
    for way in sorted(loops(edges_of(new), sorted(new.keys() - old.keys())), key=len):
        if told.isdisjoint(way[:2]):
            yield _finding("cycle-added", tuple(way), new[way[0], way[1]][0])
        told.update(way[:2])


def _finding(kind: ReviewKind, modules: tuple[str, ...], found: Import) -> ReviewFinding:
    return ReviewFinding(kind, ARROW.join(modules), f"{found.file}{ARROW}{found.target}", found.file, found.line)
