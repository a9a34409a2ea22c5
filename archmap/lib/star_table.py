"""Which of a file's `export *` or `import *` lines may give a name. One table answers for every name."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import Generic, TypeVar

from archmap.lib.graph import closure

Source = TypeVar("Source", bound=Hashable)  # what one line takes its names from
ANY_NAME = ""  # among the names of a source that may have any


class StarTable(Generic[Source]):
    def __init__(
        self,
        sources_of: Callable[[str], Sequence[Source]],
        file_of: Callable[[Source], str],
        names_of: Callable[[Source], Iterable[str]],
    ) -> None:
        """`names_of` gives a source's own names, without those that its own stars bring."""
        self._file_of, self._names_of = file_of, names_of
        self.sources, self.positions = cache(sources_of), cache(self._positions_by_name)

    def offering(self, path: str, name: str) -> list[Source]:
        """In the order of the lines."""
        table, sources = self.positions(path), self.sources(path)
        return [sources[position] for position in sorted({*table.get(name, ()), *table.get(ANY_NAME, ())})]

    def _positions_by_name(self, path: str) -> dict[str, list[int]]:
        table: dict[str, list[int]] = {}
        for position, source in enumerate(self.sources(path)):
            behind = closure(lambda outer: self.sources(self._file_of(outer)), [source])
            for name in {name for inner in behind for name in self._names_of(inner)}:
                table.setdefault(name, []).append(position)
        return table
