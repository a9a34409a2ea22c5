"""Machine-local values in .cache/. One that is damaged, or from other code, reads as missing."""

import os
from functools import cache
from io import FileIO
from typing import Generic, Protocol, TypeVar

from msgspec import msgpack
from xxhash import xxh3_64, xxh3_64_digest

from archmap.lib.model.resources import PACKAGE, TEMPLATES
from archmap.lib.store.folder import CACHE, OutputFolder

T = TypeVar("T")
Value = TypeVar("Value", covariant=True)
_SEAL_BYTES = 8


@cache
def tool_digest() -> int:
    """Changes with ArchMap's own code, data and templates."""
    digest = xxh3_64()
    for root in dict.fromkeys((PACKAGE, TEMPLATES)):
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if name not in ("__pycache__", "templates"))
            for name in sorted(names):
                with FileIO(f"{folder}/{name}") as file:
                    digest.update(file.readall())
    return digest.intdigest()


class Readable(Protocol[Value]):
    file: str

    def read(self, folder: OutputFolder) -> Value | None: ...


class Cached(Generic[T]):
    """The name and type of one cached value."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self.file = f"{CACHE}/{name}.msgpack"
        self.kind = kind

    def read(self, folder: OutputFolder) -> T | None:
        content = folder.view(self.file)
        payload = content[:-_SEAL_BYTES]
        if content[-_SEAL_BYTES:] != xxh3_64_digest(payload, tool_digest()):
            return None
        return msgpack.decode(payload, type=self.kind)

    def write(self, folder: OutputFolder, value: T) -> None:
        content = bytearray()  # grown in place, since the facts of a large project run to hundreds of megabytes
        msgpack.Encoder().encode_into(value, content)
        content += xxh3_64_digest(content, tool_digest())
        folder.write(self.file, content)
