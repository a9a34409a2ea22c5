"""A long table of which a run reads and changes few rows. Each row is decoded when it is first asked for."""

from array import array
from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")


class PackedNumbered(Struct, frozen=True, array_like=True):
    data: memoryview = memoryview(b"")
    bounds: memoryview = memoryview(b"")  # where each row starts and ends; equal rows may share their bytes
    waste: int = 0  # bytes that replaced rows have left behind


class Numbered(dict[int, T], Generic[T]):
    """A row that was never set is decoded from `blank`. One that is changed must be added to `changed`."""

    def __init__(
        self, packed: PackedNumbered, decode: Callable[[bytes | memoryview], T], encode: Callable[[T], bytes], blank: T
    ) -> None:
        self._packed, self._decode, self._encode, self._blank = packed, decode, encode, encode(blank)
        self._data, self._bounds = packed.data, packed.bounds.cast("q")
        self._count = len(self._bounds) // 2
        self.changed: set[int] = set()

    def __missing__(self, number: int) -> T:
        bounds, at = self._bounds, 2 * number  # as in `_stored`, whose call would double the cost
        row = self[number] = self._decode(
            self._data[bounds[at] : bounds[at + 1]] if number < self._count else self._blank
        )
        return row

    def packed(self, count: int) -> PackedNumbered:
        fresh = {n: self._encode(self[n]) for n in self.changed}
        fresh = {n: row for n, row in fresh.items() if n >= self._count or row != self._stored(n)}
        if not fresh and count == self._count:
            return self._packed
        waste = self._packed.waste + sum(len(self._stored(n)) for n in fresh if n < self._count)
        kept, waste = (self._count, waste) if 2 * waste < len(self._data) else (0, 0)
        data, bounds = bytearray(self._data if kept else b""), array("q", self._packed.bounds.tobytes()[: 16 * kept])
        bounds.frombytes(bytes(16 * (count - kept)))
        starts: dict[bytes, int] = {}
        for number in (*(n for n in fresh if n < kept), *range(kept, count)):
            row = fresh[number] if number in fresh else bytes(self._stored(number))
            if row not in starts:
                starts[row] = len(data)
                data += row
            bounds[2 * number], bounds[2 * number + 1] = starts[row], starts[row] + len(row)
        return PackedNumbered(memoryview(data), memoryview(bounds).cast("B"), waste)

    def _stored(self, number: int) -> bytes | memoryview:
        if number >= self._count:
            return self._blank
        return self._data[self._bounds[2 * number] : self._bounds[2 * number + 1]]
