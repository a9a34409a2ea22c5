"""One file's share of the graph: its interface, its edges, and what linking it consulted."""

import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TypeVar

from msgspec import Raw, Struct, msgpack

from archmap.lib.model.manifest import Source
from archmap.lib.model.symbols import Edge, Interface
from archmap.lib.symbols.requests import Send

T = TypeVar("T")


class Shard(Struct, frozen=True, array_like=True, gc=False):
    """Its large parts are compressed and left in place, since a run opens few of them."""

    source: Source
    defined: Raw  # a text with the words of its names, each between spaces
    interface: Raw
    interface_digest: str  # lines left out, so that moving code changes nothing for other files
    usage: Raw
    sends: tuple[Send, ...] = ()
    loads_by_name: bool = True  # whether a string in it may import a module
    consulted: Raw = Raw()
    words: Raw = Raw()  # those that it looked up in the files that it consulted
    resolution: str = ""  # a digest of how the imports that it consulted resolve
    edges: Raw = Raw()

    def may_define(self, words: Iterable[str]) -> bool:
        defined = msgpack.decode(self.defined)
        return all(f" {word} " in defined for word in words)


def words_of(name: str) -> set[str]:
    return set(re.findall(r"\w+", name))


def packed(value: object) -> Raw:
    return Raw(msgpack.encode(zlib.compress(msgpack.encode(value), 1)))


def unpacked(part: Raw, kind: type[T]) -> T:
    return msgpack.decode(zlib.decompress(msgpack.decode(part)), type=kind)


def interfaces_of(files: Mapping[str, Shard]) -> Callable[[str], Interface]:
    return cache(lambda path: unpacked(files[path].interface, Interface) if path in files else Interface())


def edges_in(shard: Shard | None) -> list[Edge]:
    return unpacked(shard.edges, list[Edge]) if shard else []
