"""Lets a file gain from the well-matched files that it imports or is imported by."""

from collections.abc import Collection
from math import sqrt

from archmap.lib.ask.requirement.scores import Scores
from archmap.lib.model.imports import ImportGraph

_FEW_LINKS = 4  # a file with more passes less along each of them


def best_neighbours(scores: Scores, business: Collection[str], imports: ImportGraph) -> Scores:
    neighbours: dict[str, set[str]] = {}
    for path in business:
        for other in imports.files.get(path, ()):
            if other != path and other in business:
                neighbours.setdefault(path, set()).add(other)
                neighbours.setdefault(other, set()).add(path)
    passed = {
        path: scores.get(path, 0) ** 2 * sqrt(min(1, _FEW_LINKS / len(near))) for path, near in neighbours.items()
    }
    return {path: max(map(passed.__getitem__, near)) for path, near in neighbours.items()}
