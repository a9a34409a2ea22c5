"""Large values in .cache/ that are mapped rather than read. A small value elsewhere holds the stamp of each."""

from typing import TypeVar

from msgspec import Struct, msgpack

from archmap.lib.store.cache import Cached
from archmap.lib.store.folder import CACHE, OutputFolder

T = TypeVar("T")


class _Seal(Struct, frozen=True, array_like=True):
    stamp: int
    digest: str | None


class StampedFiles:
    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder

    def read(self, name: str, kind: type[T], stamp: int) -> T | None:
        """None if it is damaged, from other code, or was written under another stamp."""
        folder, pack = self._folder, _pack(name)
        is_sealed = Cached(name, _Seal).read(folder) == _Seal(stamp, folder.digest(pack))
        return msgpack.decode(folder.view(pack), type=kind) if is_sealed else None

    def write(self, name: str, value: object, stamp: int) -> None:
        self._folder.write(_pack(name), msgpack.encode(value))
        Cached(name, _Seal).write(self._folder, _Seal(stamp, self._folder.digest(_pack(name))))


def _pack(name: str) -> str:
    return f"{CACHE}/{name}.pack"
