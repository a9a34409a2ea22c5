"""Keeps in .cache/ what stages hand over. No task owns it: it is checked against its key whenever it is used."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Raw, msgpack

from archmap.lib.model.keeper import Rows, digest_of
from archmap.lib.store.cache import Cached
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.table import Table

T = TypeVar("T")
_ROWS_BETWEEN_RELEASES = 3_000


class FolderKeeper:
    def __init__(self, folder: OutputFolder, *, ignores_caches: bool) -> None:
        self._folder, self._ignores_caches = folder, ignores_caches
        self._held: dict[str, Any] = {}

    def value(
        self,
        name: str,
        kind: type[T],
        key: object,
        compute: Callable[[], T],
        holds: Callable[[T], bool] = lambda value: True,
    ) -> T:
        cached: Cached[tuple[str, T]] = Cached(name, tuple[str, kind])  # type: ignore[valid-type]
        known: tuple[str, T] | None = self._held.get(name) or (
            None if self._ignores_caches else cached.read(self._folder)
        )
        digest = digest_of(key)
        if known is None or known[0] != digest or not holds(known[1]):
            cached.write(self._folder, known := (digest, compute()))
        self._held[name] = known
        return known[1]

    def rows(
        self, name: str, kind: type[T], tags: dict[str, str], compute: Callable[[str], T], key: object = ()
    ) -> Rows[T]:
        table, digest = Table(name, kind), digest_of(key)
        rows = self._held.get(name) or (None if self._ignores_caches else table.read(self._folder))
        if rows is not None and rows.key != digest:
            rows = None
        stale = list(tags) if rows is None else rows.stale(tags)
        if rows is None or stale or len(rows) != len(tags):
            fresh = {}
            for number, path in enumerate(stale, 1):
                fresh[path] = Raw(msgpack.encode(compute(path)))  # far smaller than the value
                if number % _ROWS_BETWEEN_RELEASES == 0:
                    self._folder.release_views()
            rows = table.write(self._folder, tags, fresh, rows, digest)
        self._held[name] = rows
        return rows
