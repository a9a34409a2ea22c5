"""Which lines changed, from their hashes alone."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property

from archmap.lib.model.changes import Range
from archmap.lib.model.facts import Symbol

_Run = tuple[int, int, int]  # equal lines: where they start in the old and new text, and how many
_LARGEST_TABLE = 2_000_000_000  # bits that one exact comparison may take


class LineDiff:
    def __init__(self, old: bytes, new: bytes) -> None:
        self._old, self._new = (memoryview(hashes).cast("q").tolist() for hashes in (old, new))

    @cached_property
    def _runs(self) -> list[_Run]:
        return _equal_runs(self._old, self._new) if self._old and self._new else []

    def ranges(self) -> tuple[Range, ...]:
        """A removal marks the line that follows it, or the last line. An empty file has no line to mark."""
        ranges: list[Range] = []
        old_at = new_at = 0
        count = len(self._new)
        for old_start, new_start, size in [*self._runs, (len(self._old), count, 0)]:
            if count and (old_start > old_at or new_start > new_at):
                first = min(new_at + 1, count)
                last = max(first, new_start)
                if ranges and ranges[-1][1] + 1 >= first:
                    first = ranges.pop()[0]
                ranges.append((first, last))
            old_at, new_at = old_start + size, new_start + size
        return tuple(ranges)

    def moved(self, old_line: int) -> int | None:
        """Where an old line is now, unless it changed."""
        runs = self._runs
        return next((old_line - old + new for old, new, size in runs if old < old_line <= old + size), None)


def _equal_runs(old: list[int], new: list[int]) -> list[_Run]:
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


def symbols_in(ranges: Sequence[Range], symbols: Iterable[Symbol]) -> tuple[str, ...]:
    """The innermost function or class of each changed line, in the file's order."""
    ends = [last for _, last in ranges]
    owners: dict[int, str] = {}
    for symbol in sorted(symbols, key=lambda symbol: symbol.first_line - symbol.last_line):
        at = bisect_left(ends, symbol.first_line)
        while at < len(ranges) and ranges[at][0] <= symbol.last_line:
            lines = range(max(ranges[at][0], symbol.first_line), min(ranges[at][1], symbol.last_line) + 1)
            owners |= dict.fromkeys(lines, symbol.name.partition("#")[0])
            at += 1
    return tuple(dict.fromkeys(owners[line] for line in sorted(owners)))
