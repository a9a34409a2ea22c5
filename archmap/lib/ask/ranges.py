"""Which lines changed, from their hashes alone."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import groupby

from xxhash import xxh3_64_digest

from archmap.lib.model.changes import Range

_Run = tuple[int, int, int]  # equal lines: where they start in the old and new text, and how many
_BLANK = int.from_bytes(xxh3_64_digest(b""), sys.byteorder, signed=True)
_LARGEST_TABLE = 2_000_000_000  # bits that one exact comparison may take


class LineDiff:
    def __init__(self, old: bytes, new: bytes, starts: Collection[int] = ()) -> None:
        """`starts` are the first lines of the new text's definitions."""
        self._old, self._new = (memoryview(hashes).cast("q").tolist() for hashes in (old, new))
        self._starts = starts

    @cached_property
    def _runs(self) -> list[_Run]:
        if not (self._old and self._new):
            return []
        runs = _equal_runs(self._old, self._new)
        old_kept, new_kept = ([n for run in runs for n in range(run[side], run[side] + run[2])] for side in (0, 1))
        _settle(self._old, old_kept, new_kept, lambda gap: gap < len(new_kept) and new_kept[gap] + 1 in self._starts)
        _settle(self._new, new_kept, old_kept, lambda gap: (new_kept[gap - 1] + 2 if gap else 1) in self._starts)
        steps = groupby(
            enumerate(zip(old_kept, new_kept, strict=True)), lambda at: (at[1][0] - at[0], at[1][1] - at[0])
        )
        return [(*(run := list(group))[0][1], len(run)) for _, group in steps]

    def _hunks(self) -> Iterator[tuple[range, range]]:
        """The old lines and the new ones that replace them, counted from 0."""
        old_at = new_at = 0
        for old_start, new_start, size in [*self._runs, (len(self._old), len(self._new), 0)]:
            if self._new and (old_start > old_at or new_start > new_at):
                yield range(old_at, old_start), range(new_at, new_start)
            old_at, new_at = old_start + size, new_start + size

    def ranges(self) -> tuple[Range, ...]:
        """A removal marks the line that follows it, or the last line. An empty file has no line to mark."""
        ranges: list[Range] = []
        for _, added in self._hunks():
            first = min(added.start + 1, len(self._new))
            last = max(first, added.stop)
            if ranges and ranges[-1][1] + 1 >= first:
                first = ranges.pop()[0]
            ranges.append((first, last))
        return tuple(ranges)

    def spots(self) -> Iterator[Range]:
        """Lines, or pairs of lines, whose innermost definition has changed.

        Blank lines part a removal from its neighbours, and belong to nothing when they come with other lines.
        """
        old, new = self._old, self._new
        for removed, added in self._hunks():
            lines = [n + 1 for n in added if new[n] != _BLANK] or [n + 1 for n in added]
            if not added:
                above, below = added.start, added.start + 1
                if above > 0 and _BLANK not in (new[above - 1], old[removed[0]]):
                    lines.append(above)
                if below <= len(new) and _BLANK not in (new[below - 1], old[removed[-1]]):
                    lines.append(below)
            yield from [(line, line) for line in lines] or [(added.start, added.start + 1)]

    def moved(self, old_line: int) -> int | None:
        """Where an old line is now, unless it changed."""
        runs = self._runs
        return next((old_line - old + new for old, new, size in runs if old < old_line <= old + size), None)


def _equal_runs(old: list[int], new: list[int]) -> list[_Run]:
    """Most edits lie between an unchanged head and tail, and need no search."""
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old_rest, new_rest = old[head : len(old) - tail], new[head : len(new) - tail]
    inner = () if set(old_rest).isdisjoint(new_rest) else _searched_runs(old_rest, new_rest)
    return [
        (0, 0, head),
        *((head + a, head + b, size) for a, b, size in inner),
        (len(old) - tail, len(new) - tail, tail),
    ]


def _common_length(old: list[int], new: list[int]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _searched_runs(old: list[int], new: list[int]) -> list[_Run]:
    from rapidfuzz.distance import Indel

    numbers = {line: number for number, line in enumerate({*old, *new})}  # rapidfuzz would hash large ones again
    old, new = [numbers[line] for line in old], [numbers[line] for line in new]
    runs: list[_Run] = []
    old_at = new_at = 0
    # Two huge texts are compared a window at a time, each from the middle of the last: right, but not surely minimal.
    window = int(_LARGEST_TABLE**0.5) if len(old) * len(new) > _LARGEST_TABLE else len(old) + len(new)
    while old_at < len(old) and new_at < len(new):
        blocks = Indel.opcodes(old[old_at : old_at + window], new[new_at : new_at + window]).as_matching_blocks()
        found = [(old_at + block.a, new_at + block.b, block.size) for block in blocks if block.size]
        if old_at + window >= len(old) and new_at + window >= len(new):
            return runs + found
        half = window // 2
        found = [(a, b, min(size, old_at + half - a)) for a, b, size in found if a < old_at + half]
        runs += found
        a, b, size = found[-1] if found else (old_at, new_at, half)
        old_at, new_at = max(a + size, old_at + half), b + size
    return runs


def _settle(lines: list[int], kept: list[int], facing: list[int], is_start: Callable[[int], bool]) -> None:
    """Moves each block of changed lines to its likeliest place, by altering `kept`, the positions of the others.

    A block is known by its gap: the number of kept lines above it.
    Where lines repeat, several comparisons are equally short. As in git, blocks that can join do. One then stands
    opposite a change in the other text, or else at the start of a definition, or else as low as it can.
    """

    def block(gap: int) -> range:
        return range(kept[gap - 1] + 1 if gap else 0, kept[gap] if gap < len(kept) else len(lines))

    def rise(gap: int) -> bool:
        can = gap > 0 and lines[kept[gap - 1]] == lines[block(gap)[-1]]
        if can:
            kept[gap - 1] = block(gap)[-1]
        return can

    def sink(gap: int) -> bool:
        can = gap < len(kept) and lines[kept[gap]] == lines[block(gap)[0]]
        if can:
            kept[gap] = block(gap)[0]
        return can

    def merit(gap: int) -> tuple[bool, bool, int]:
        is_opposite = gap < len(facing) and facing[gap] > (facing[gap - 1] + 1 if gap else 0)
        return is_opposite, is_start(gap), gap

    gap = 0
    while gap <= len(kept):
        size, merits = 0, []
        while size != len(block(gap)):
            size = len(block(gap))
            while rise(gap):
                gap -= 1
            merits = [merit(gap)]
            while sink(gap):
                gap += 1
                merits.append(merit(gap))
        for at in range(gap, max(merits)[2] if merits else gap, -1):
            rise(at)
        gap += 1


def innermost(spots: Iterable[Range], extents: Iterable[tuple[str, int, int]]) -> list[str]:
    """The name of the shortest extent around each spot, once. Of two that are as short, the later counts."""
    widest_first = sorted(extents, key=lambda extent: extent[1] - extent[2])
    owners = {line: name for name, first, last in widest_first for line in range(first, last + 1)}
    names = (
        owners.get(first)
        if first == last
        else next((name for name, start, end in reversed(widest_first) if start <= first and last <= end), None)
        for first, last in spots
    )
    return list(dict.fromkeys(filter(None, names)))
