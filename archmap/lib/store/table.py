"""A cached value with a row for each file, of which an edit reads and writes only the rows that it needs.

Most rows lie in a pack that is seldom rewritten. A small head says where, and holds the rows that are newer.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import compress, count
from operator import ne
from typing import Generic, TypeVar

from msgspec import Raw, Struct, msgpack

from archmap.lib.model.keeper import Rows, differing, digest_of
from archmap.lib.store.cache import Cached
from archmap.lib.store.folder import CACHE, OutputFolder

T = TypeVar("T")
_MOST_RECENT_BYTES = 1 << 20
_MOST_DECODED = 1_000
_TEXTS = msgpack.Decoder(list[str])
_EMPTY = frozenset(map(msgpack.encode, ((), {}, "", b"", None, False)))  # one or two bytes each


class _Head(Struct, frozen=True, array_like=True):
    key: str
    pack: str | None  # its digest
    paths: bytes  # this and the next are packed lists, which can be compared without being decoded
    tags: bytes
    starts: bytes  # in the pack, as 64-bit numbers
    ends: bytes
    filled: bytes  # for each row, whether it is not empty
    recent: dict[str, bytes]


@lru_cache(maxsize=8)  # many tables have the same paths
def _positions(paths: bytes) -> dict[str, int]:
    return dict(zip(_TEXTS.decode(paths), count()))


class StoredRows(Rows[T]):
    def __init__(self, head: _Head, pack: memoryview, kind: type[T]) -> None:
        self.head, self.pack, self.key = head, pack, head.key
        self._decoded: dict[str, T] = {}
        self._decode = msgpack.Decoder(kind).decode
        self._starts, self._ends = memoryview(head.starts).cast("Q"), memoryview(head.ends).cast("Q")

    def __getitem__(self, path: str) -> T:
        if path not in self._decoded:
            if len(self._decoded) == _MOST_DECODED:
                self._decoded.clear()
            self._decoded[path] = self._decode(self.encoded(path))
        return self._decoded[path]

    def __contains__(self, path: object) -> bool:
        return path in self.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.positions)

    def __len__(self) -> int:
        return len(self._starts)

    @cached_property
    def positions(self) -> dict[str, int]:
        return _positions(self.head.paths)

    @property
    def digest(self) -> str:
        return digest_of(self.key, self.head.paths, self.head.tags)

    @cached_property
    def tags(self) -> dict[str, str]:
        return dict(zip(self.positions, _TEXTS.decode(self.head.tags), strict=True))

    def stale(self, tags: dict[str, str]) -> list[str]:
        """The paths that are new, or have another tag."""
        if _packed(tags) != self.head.paths:
            return differing(self.tags, tags)
        if _packed(tags.values()) == self.head.tags:
            return []
        return list(compress(tags, map(ne, tags.values(), _TEXTS.decode(self.head.tags))))

    def every(self) -> dict[str, T]:
        return self._many(zip(self.positions, self._starts, self._ends, strict=True))

    def filled(self) -> dict[str, T]:
        return self._many(compress(zip(self.positions, self._starts, self._ends, strict=True), self.head.filled))

    def _many(self, rows: Iterable[tuple[str, int, int]]) -> dict[str, T]:
        decode, pack, recent = self._decode, self.pack, self.head.recent.get
        return {path: decode(recent(path) or pack[start:end]) for path, start, end in rows}

    def encoded(self, path: str) -> bytes | memoryview:
        position = self.positions[path]
        return self.head.recent.get(path) or self.pack[self._starts[position] : self._ends[position]]


class Table(Generic[T]):
    """The name and the rows' type of one table. The head's digest stands for all of it."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self._head, self._kind = Cached(name, _Head), kind
        self.file, self.pack = self._head.file, f"{CACHE}/{name}.pack"

    def read(self, folder: OutputFolder) -> StoredRows[T] | None:
        head = self._head.read(folder)
        if head is None or head.pack != folder.digest(self.pack):
            return None
        return StoredRows(head, folder.view(self.pack), self._kind)

    def write(
        self,
        folder: OutputFolder,
        tags: dict[str, str],
        fresh: Mapping[str, T | Raw],
        old: StoredRows[T] | None,
        key: str = "",
    ) -> StoredRows[T]:
        """A row for each path of `tags`: a `fresh` one, or else the `old` one."""
        head = _amended(old, tags, fresh, key) if old else None
        if head is None:
            ends, filled = array("Q", [0]), bytearray()

            def rows() -> Iterator[bytes | memoryview]:
                for path in tags:
                    yield (row := msgpack.encode(fresh[path]) if old is None or path in fresh else old.encoded(path))
                    ends.append(ends[-1] + len(row))
                    filled.append(_is_filled(row))

            folder.write_parts(self.pack, rows())
            places = ends[:-1].tobytes(), ends[1:].tobytes()
            head = _Head(
                key, folder.digest(self.pack), _packed(tags), _packed(tags.values()), *places, bytes(filled), {}
            )
        self._head.write(folder, head)
        return StoredRows(head, folder.view(self.pack), self._kind)


def _amended(old: StoredRows[T], tags: dict[str, str], fresh: Mapping[str, T | Raw], key: str) -> _Head | None:
    """None when the pack is better written anew."""
    before, paths = old.head, _packed(tags)
    recent = {path: row for path, row in before.recent.items() if path in tags}
    size = sum(map(len, recent.values()))
    for path, value in fresh.items():
        row = msgpack.encode(value)
        if path not in old or row != old.encoded(path):
            size += len(row) - len(recent.get(path, b""))
            recent[path] = row
        if size > _MOST_RECENT_BYTES:
            return None
    starts, ends, filled = before.starts, before.ends, bytearray(before.filled)
    if paths != before.paths:
        if not len(tags) / 2 <= len(old) <= 2 * len(tags):
            return None
        positions = [old.positions.get(path, 0) for path in tags]  # a new row is among the recent ones
        starts, ends = (array("Q", map(array("Q", one).__getitem__, positions)).tobytes() for one in (starts, ends))
        filled = bytearray(map(filled.__getitem__, positions))
    places = _positions(paths)
    for path, row in recent.items():
        filled[places[path]] = _is_filled(row)
    return _Head(key, before.pack, paths, _packed(tags.values()), starts, ends, bytes(filled), recent)


def _packed(texts: Iterable[str]) -> bytes:
    return msgpack.encode(list(texts))


def _is_filled(row: bytes | memoryview) -> bool:
    return len(row) > 2 or bytes(row) not in _EMPTY
