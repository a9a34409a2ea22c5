"""Lets a file's score reach the files that tend to change with it: its neighbours by import and by route."""

from collections.abc import Iterable
from math import sqrt

from archmap.lib.ask.requirement.ranking import Scores, relative
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Index

_IMPORT = 0.2
_ROUTE = 0.1
_FEW_LINKS = 4  # a file with more passes less along each of them


class Links:
    def __init__(self, index: Index, imports: ImportGraph) -> None:
        business = index.module_ids()
        imported = ((path, target) for path in business for target in imports.files.get(path, ()) if target in business)
        called = ((api.file, caller) for api in index.apis for caller in api.referenced_by)
        self._kinds = (_neighbours(imported), _neighbours(called))

    def spread(self, scores: Scores) -> Scores:
        """A file gains from its best neighbour of each kind, in proportion to its own score."""
        gained = dict(scores)
        for weight, neighbours in zip((_IMPORT, _ROUTE), self._kinds, strict=True):
            passed = {
                path: scores.get(path, 0) * sqrt(min(1, _FEW_LINKS / len(near))) for path, near in neighbours.items()
            }
            for path in scores.keys() & neighbours.keys():
                gained[path] += weight * scores[path] * max(passed[other] for other in neighbours[path])
        return relative(gained)


def _neighbours(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    neighbours: dict[str, set[str]] = {}
    for one, other in pairs:
        if one != other:
            neighbours.setdefault(one, set()).add(other)
            neighbours.setdefault(other, set()).add(one)
    return neighbours
