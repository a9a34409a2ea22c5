"""The graph's edges, found by their target. They stay packed until they are asked for, since most never are."""

import zlib
from collections.abc import Collection, Iterable, Mapping

from msgspec import Raw, Struct, msgpack
from xxhash import xxh3_64_intdigest

from archmap.lib.model.symbols import BY_NAME, COMPUTED, FIXTURE, Edge

# A bucket holds the edges into one file or one name, in a part for each file whose linking gave some.
Buckets = dict[str, dict[str, Raw]]
_OUT_OF = ">"  # starts the bucket of the edges from a name to what has it
_COMPUTED_NAME = BY_NAME + COMPUTED
_ONE_LEVEL = msgpack.Decoder(dict[str, Raw])  # a group to its buckets, or a bucket to its parts
_BUCKETS = msgpack.Decoder(Buckets)
_EDGES = msgpack.Decoder(list[Edge])


class PackedEdges(Struct, frozen=True):
    """Buckets in compressed groups, and beside them the parts of the few files that were linked since."""

    groups: tuple[memoryview, ...] = ()
    recent: Buckets = {}
    outdated: frozenset[str] = frozenset()  # the files whose parts in `groups` no longer count

    def with_parts(self, changes: Mapping[str, Mapping[str, bytes]]) -> "PackedEdges":
        """`changes` gives all of some files' parts, by bucket."""
        recent: Buckets = {}
        for bucket, parts in self.recent.items():
            if kept := _without(parts, changes):
                recent[bucket] = kept
        for path, own in changes.items():
            for bucket, part in own.items():
                recent.setdefault(bucket, {})[path] = Raw(part)
        return PackedEdges(self.groups, recent, self.outdated.union(changes))

    def folded(self, count: int) -> "PackedEdges":
        """The same edges, all in `count` groups."""
        groups: list[Buckets] = [{} for _ in range(count)]
        for group in self.groups:
            for bucket, parts in _BUCKETS.decode(zlib.decompress(group)).items():
                if kept := _without(parts, self.outdated):
                    groups[_group_of(bucket, count)][bucket] = kept
        for bucket, parts in self.recent.items():
            groups[_group_of(bucket, count)].setdefault(bucket, {}).update(parts)
        return PackedEdges(tuple(memoryview(zlib.compress(msgpack.encode(group), 1)) for group in groups))


def packed_by_bucket(edges: Iterable[Edge]) -> dict[str, bytes]:
    parts: dict[str, list[Edge]] = {}
    for edge in edges:
        parts.setdefault(_bucket_of(edge.target), []).append(edge)
        if edge.source.startswith((BY_NAME, FIXTURE)):
            parts.setdefault(_OUT_OF + edge.source, []).append(edge)
    return {bucket: msgpack.encode(part) for bucket, part in parts.items()}


class EdgeIndex:
    def __init__(self, packed: PackedEdges, unsharded: Mapping[str, bytes]) -> None:
        """`unsharded` holds, by target, the edges of files that have no shard."""
        self._packed, self._unsharded = packed, unsharded
        self._groups: dict[int, dict[str, Raw]] = {}
        self._buckets: dict[str, dict[str, list[Edge]]] = {}  # then by target
        self._added: dict[str, list[Edge]] = {}

    def to(self, node: str) -> list[Edge]:
        edges = self._bucket(_bucket_of(node)).get(node, [])
        edges = [*self._added[node], *edges] if node in self._added else edges
        return _EDGES.decode(self._unsharded[node]) + edges if node in self._unsharded else edges

    def add(self, edges: Iterable[Edge]) -> None:
        for edge in edges:
            self._added.setdefault(edge.target, []).append(edge)

    def named(self, name_node: str) -> list[str]:
        """The methods or fixtures that have a name."""
        return [target for target, edges in self._bucket(_OUT_OF + name_node).items() for _ in edges]

    def computed_names(self) -> list[str]:
        """The names of which a caller spells only the beginning."""
        added = (node for node in (*self._added, *self._unsharded) if node.startswith(_COMPUTED_NAME))
        return sorted({*self._bucket(_COMPUTED_NAME), *added})

    def _bucket(self, bucket: str) -> dict[str, list[Edge]]:
        if bucket not in self._buckets:
            by_target = self._buckets[bucket] = {}
            parts = self._folded_parts(bucket) | self._packed.recent.get(bucket, {})
            for path in sorted(parts):
                for edge in _EDGES.decode(parts[path]):
                    if edge.target in by_target:
                        by_target[edge.target].append(edge)
                    else:
                        by_target[edge.target] = [edge]
        return self._buckets[bucket]

    def _folded_parts(self, bucket: str) -> dict[str, Raw]:
        if not (groups := self._packed.groups):
            return {}
        if (number := _group_of(bucket, len(groups))) not in self._groups:
            self._groups[number] = _ONE_LEVEL.decode(zlib.decompress(groups[number]))
        parts = self._groups[number].pop(bucket, None)
        return _without(_ONE_LEVEL.decode(parts), self._packed.outdated) if parts else {}


def _without(parts: dict[str, Raw], paths: Collection[str]) -> dict[str, Raw]:
    return {path: part for path, part in parts.items() if path not in paths}


def _bucket_of(node: str) -> str:
    return _COMPUTED_NAME if node.startswith(_COMPUTED_NAME) else node.partition("::")[0]


def _group_of(bucket: str, count: int) -> int:
    return xxh3_64_intdigest(bucket.encode(errors="replace")) % count
