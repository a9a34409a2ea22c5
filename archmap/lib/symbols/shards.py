"""One file's share of the graph: its interface, its edges, and what linking it consulted."""

import zlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import TypeVar

from msgspec import Struct, msgpack

from archmap.lib.model.symbols import Edge, Interface
from archmap.lib.symbols.requests import Send
from archmap.lib.symbols.tree import Tree

T = TypeVar("T")


class Shard(Struct, frozen=True, array_like=True, gc=False):
    """Its large parts are compressed, since every run reads all shards and opens few."""

    digest: str  # of the file's text and role
    defined: str  # the names of its scopes, in one text to search
    interface: bytes
    interface_digest: str  # lines left out, so that moving code changes nothing for other files
    usage: bytes
    sends: tuple[Send, ...] = ()
    loads_by_name: bool = True  # whether a string in it may import a module
    consulted: bytes = b""
    resolution: str = ""  # a digest of how the imports that it consulted resolve
    edges: bytes = b""


def packed(value: object) -> bytes:
    return zlib.compress(msgpack.encode(value), 1)


def unpacked(part: bytes, kind: type[T]) -> T:
    return msgpack.decode(zlib.decompress(part), type=kind)


def interfaces_of(files: Mapping[str, Shard]) -> Callable[[str], Interface]:
    return cache(lambda path: unpacked(files[path].interface, Interface) if path in files else Interface())


def edges_in(shard: Shard | None) -> list[Edge]:
    return unpacked(shard.edges, list[Edge]) if shard and shard.edges else []


def digest_of(tree: Tree, path: str) -> str:
    return tree.manifest.files[path].digest + tree.role(path)
