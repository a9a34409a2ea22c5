"""The graph's edges, found by their target. They stay packed until they are asked for, since most never are."""

from collections.abc import Iterable, Mapping

from msgspec import Raw, msgpack
from xxhash import xxh3_64_intdigest

from archmap.lib.model.symbols import BY_NAME, Edge

# A bucket holds the edges into one file or one name, by the file whose linking gave them.
Buckets = dict[str, bytes]
_OUT_OF = ">"  # starts the bucket of the edges from a name to the methods that have it
_PARTS = msgpack.Decoder(dict[int, Raw])
_EDGES = msgpack.Decoder(dict[int, list[Edge]])


def packed_by_bucket(edges: Iterable[Edge]) -> dict[str, bytes]:
    parts: dict[str, list[Edge]] = {}
    for edge in edges:
        parts.setdefault(_bucket_of(edge.target), []).append(edge)
        if edge.source.startswith(BY_NAME):
            parts.setdefault(_OUT_OF + edge.source, []).append(edge)
    return {bucket: msgpack.encode(part) for bucket, part in parts.items()}


def updated(buckets: Buckets, changes: Mapping[str, Mapping[str, bytes]]) -> Buckets:
    """`changes` gives some files' new parts, by bucket. An empty part takes the old one away."""
    by_bucket: dict[str, dict[int, bytes]] = {}
    for path, parts in changes.items():
        owner = xxh3_64_intdigest(path.encode(errors="replace"))
        for bucket, part in parts.items():
            by_bucket.setdefault(bucket, {})[owner] = part
    buckets = dict(buckets)
    for bucket, fresh in by_bucket.items():
        merged = _PARTS.decode(buckets.pop(bucket)) if bucket in buckets else {}
        merged |= {owner: Raw(part) for owner, part in fresh.items()}
        if kept := {owner: merged[owner] for owner in sorted(merged) if len(merged[owner])}:
            buckets[bucket] = msgpack.encode(kept)
    return buckets


class EdgeIndex:
    def __init__(self, buckets: Buckets) -> None:
        self._packed = dict(buckets)
        self._by_target: dict[str, list[Edge]] = {}

    def to(self, node: str) -> list[Edge]:
        if packed := self._packed.pop(_bucket_of(node), None):
            by_target = self._by_target
            for part in _EDGES.decode(packed).values():
                for edge in part:
                    if edge.target in by_target:
                        by_target[edge.target].append(edge)
                    else:
                        by_target[edge.target] = [edge]
        return self._by_target.get(node, [])

    def add(self, edges: Iterable[Edge]) -> None:
        for edge in edges:
            self._by_target.setdefault(edge.target, []).append(edge)

    def methods_called(self, name_node: str) -> list[str]:
        packed = self._packed.get(_OUT_OF + name_node)
        return [edge.target for part in _EDGES.decode(packed).values() for edge in part] if packed else []

    def names_starting(self, prefix: str) -> list[str]:
        return sorted({node for node in (*self._packed, *self._by_target) if node.startswith(prefix)})


def _bucket_of(node: str) -> str:
    return node.partition("::")[0]
