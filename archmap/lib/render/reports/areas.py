"""Keeps a large map readable: groups paths, of folders or of URLs, along their tree, and thins out edges."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)
_Branch = tuple[str, ...]
_SMALLEST_CHAPTER = 3


class Area(NamedTuple):
    name: str  # the path of its only member, or their common start and an ellipsis
    members: list[str]
    is_rest: bool  # other areas lie under the same start


def roll_up(weights: Mapping[str, int], limit: int) -> list[Area]:
    """At most `limit` areas. The heaviest branches get their own, and the others stay with their parent."""
    counts, totals = _totals(dict.fromkeys(weights, 1)), _totals(weights)
    # A branch that is nearly all of its parent would leave a crumb behind, so it counts for what it leaves.
    worth = {branch: min(total, totals[branch[:-1]] - total) for branch, total in totals.items()}
    for branch in sorted(worth, key=len, reverse=True):
        worth[branch[:-1]] = max(worth[branch[:-1]], worth[branch])
    kept: dict[_Branch, int] = {(): len(weights)}  # with the number of paths that each still holds
    areas = 1
    for branch in sorted(totals, key=lambda branch: (-worth[branch], len(branch), branch))[1:]:
        empties_parent = kept.get(branch[:-1]) == counts[branch]
        if empties_parent or (areas < limit and branch[:-1] in kept):
            kept[branch[:-1]] -= counts[branch]
            kept[branch] = counts[branch]
            areas += not empties_parent
    return _areas(weights, set(kept))


def chapters(sizes: Mapping[str, int], size: int) -> list[Area]:
    """Any number of areas, each split along the tree until it is no larger than `size`."""
    totals = _totals(sizes)
    kept = {branch for branch, total in totals.items() if total >= _SMALLEST_CHAPTER and totals[branch[:-1]] > size}
    return _areas(sizes, kept)


def strongest(weights: Mapping[tuple[T, T], int], limit: int) -> list[tuple[T, T]]:
    """About `limit` edges: the heaviest, once every node has kept its own heaviest way out and way in."""
    ranked = sorted(weights, key=lambda edge: -weights[edge])
    kept = set({edge[0]: edge for edge in reversed(ranked)}.values())
    reached = {end for _, end in kept}
    kept |= set({edge[1]: edge for edge in reversed(ranked) if edge[1] not in reached}.values())
    for edge in ranked:
        if len(kept) < limit:
            kept.add(edge)
    return [edge for edge in ranked if edge in kept]


def shared_folder(paths: Iterable[str]) -> str:
    return "".join(f"{part}/" for part in _common_start(paths))


def within(folder: str, path: str) -> str:
    """A path as seen from a folder above it. The folder itself keeps its last name."""
    rest = path.removeprefix(folder)
    return f"{folder.split('/')[-2]}/{rest}" if folder and rest in ("", "…") else rest


def _common_start(paths: Iterable[str]) -> _Branch:
    columns = zip(*map(_branch, paths), strict=False)
    return tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def _branch(path: str) -> _Branch:
    return tuple(part for part in path.split("/") if part not in ("", "."))


def _totals(weights: Mapping[str, int]) -> Counter[_Branch]:
    totals: Counter[_Branch] = Counter()
    for path, weight in weights.items():
        branch = _branch(path)
        for depth in range(len(branch) + 1):
            totals[branch[:depth]] += weight
    return totals


def _areas(paths: Iterable[str], kept: set[_Branch]) -> list[Area]:
    groups: dict[_Branch, list[str]] = {}
    for path in sorted(paths):
        branch = _branch(path)
        while branch and branch not in kept:
            branch = branch[:-1]
        groups.setdefault(branch, []).append(path)
    above = {branch[:depth] for branch in groups for depth in range(len(branch))}
    areas = []
    for branch, members in sorted(groups.items()):
        start = _common_start(members)
        name = "/" * members[0].startswith("/") + "/".join((*start, "…"))
        name = "./…" if name == "…" else name
        is_alone = len(members) == 1
        areas.append(Area(members[0] if is_alone else name, members, not is_alone and start == branch in above))
    return areas
