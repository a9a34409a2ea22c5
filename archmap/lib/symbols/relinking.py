"""Keeps the shards in step with the tree. A file is linked again only when it, or what it consulted, changed."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from time import time_ns

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.model.symbols import Edge
from archmap.lib.symbols.edge_index import Buckets, PackedEdges
from archmap.lib.symbols.shards import Shard, edges_in, interfaces_of, unpacked
from archmap.lib.symbols.tree import Tree

_MOST_RECENT = 64  # files, before they are folded into the rest


class Folded(Struct, frozen=True):
    """Most shards. An edit leaves these as they are."""

    files: dict[str, Shard] = {}
    groups: tuple[memoryview, ...] = ()


class Recent(Struct, frozen=True):
    """What was linked since."""

    folded: int = 0  # the stamp of those that these amend
    layout: str = ""  # of all that decides how an import resolves
    stamp: int = 0
    files: dict[str, Shard | None] = {}
    buckets: Buckets = {}


class Shards:
    def __init__(self, folded: Folded, recent: Recent) -> None:
        self.folded, self.recent = folded, recent
        # What `refreshed` started from, and the files whose shards it changed.
        self.former_stamp, self._former, self._changed = self.recent.stamp, self, list[str]()

    @cached_property
    def files(self) -> dict[str, Shard]:
        """In the order of their paths."""
        files = self.folded.files | {path: shard for path, shard in self.recent.files.items() if shard}
        if len(files) == len(self.folded.files) and all(self.recent.files.values()):
            return files
        return {path: files[path] for path in sorted(files) if self.recent.files.get(path, True)}

    @property
    def edges(self) -> PackedEdges:
        return PackedEdges(self.folded.groups, self.recent.buckets, frozenset(self.recent.files))

    @property
    def former_files(self) -> dict[str, Shard]:
        return self._former.files

    @property
    def touched(self) -> set[Edge]:
        """The edges that have come or gone, without their lines."""
        changed = ((old, new) for old, new in self._pairs() if not (old and new and old.edges == new.edges))
        return {edge for old, new in changed for edge, _ in _unplaced(edges_in(old)) ^ _unplaced(edges_in(new))}

    @property
    def redefined(self) -> list[str]:
        """The files whose interface has changed."""
        pairs = zip(self._changed, self._pairs(), strict=True)
        return [
            path for path, (old, new) in pairs if not (old and new and old.interface_digest == new.interface_digest)
        ]

    def _pairs(self) -> list[tuple[Shard | None, Shard | None]]:
        return [(self.former_files.get(path), self.files.get(path)) for path in self._changed]

    def refreshed(self, tree: Tree, advance: Callable[[int], None]) -> "Shards":
        known, layout, sources = self.files, tree.imports.layout, tree.manifest.files
        edited = [p for p in tree.imports.files if (shard := known.get(p)) is None or shard.source != sources[p]]
        if not edited and layout == self.recent.layout:
            return self
        gone = set() if layout == self.recent.layout else known.keys() - tree.imports.files.keys()
        linked = self._linked_again(tree, edited, gone, advance)
        changes: dict[str, tuple[Shard | None, dict[str, bytes]]] = {
            **{path: (None, {}) for path in sorted(gone)},
            **{path: found for path, found in linked.items() if found[0] != known.get(path)},
        }
        shards = {path: shard for path, (shard, _) in changes.items()}
        edges = self.edges.with_parts({path: parts for path, (_, parts) in changes.items()})
        recent = Recent(self.recent.folded, layout, time_ns(), self.recent.files | shards, edges.recent)
        fresh = Shards(self.folded, recent)
        if len(fresh.recent.files) > _MOST_RECENT:
            folded = Folded(fresh.files, edges.folded(len(fresh.files) or 1).groups)
            fresh = Shards(folded, replace(fresh.recent, folded=time_ns(), files={}, buckets={}))
        fresh.former_stamp, fresh._former, fresh._changed = self.recent.stamp, self, list(shards)
        return fresh

    def _linked_again(
        self, tree: Tree, edited: list[str], gone: set[str], advance: Callable[[int], None]
    ) -> dict[str, tuple[Shard, dict[str, bytes]]]:
        from archmap.lib.symbols import shard_linking
        from archmap.lib.symbols.resolving import STARS, Resolver, words_changed
        from archmap.lib.symbols.stars import top_level
        from archmap.lib.workers import each_of

        known, read = self.files, each_of(partial(shard_linking.read, tree), edited)
        advance(len(read))
        files = known | read
        for path in gone:
            del files[path]
        former, interface = interfaces_of(known), interfaces_of(files)
        resolver = Resolver(tree, interface)
        changed = {p for p in read if p not in known or known[p].interface_digest != read[p].interface_digest}
        words_of = cache(lambda path: words_changed(former(path), interface(path)))
        offers_others = cache(lambda: any(top_level(former(path)) != top_level(interface(path)) for path in changed))
        is_same_layout = tree.imports.layout == self.recent.layout

        def is_stale(path: str) -> bool:
            consulted = unpacked(files[path].consulted, list[str])
            if causes := changed.intersection(consulted):
                words = unpacked(files[path].words, set[str])
                if any(not words.isdisjoint(words_of(cause)) for cause in causes):
                    return True
            if is_same_layout and not (offers_others() and any(question.endswith(STARS) for question in consulted)):
                return False
            return files[path].resolution != shard_linking.resolution(tree, path, consulted, resolver)

        stale = edited if is_same_layout and not changed else [p for p in sorted(files) if p in read or is_stale(p)]
        linked = each_of(lambda path: shard_linking.linked(tree, path, files[path], interface(path), resolver), stale)
        advance(len(stale))
        return linked


def _unplaced(edges: list[Edge]) -> set[tuple[Edge, frozenset[str]]]:
    """Without lines. What is passed keeps the names beside it, since one of them may be the view that takes it."""
    beside: dict[tuple[str, int], set[str]] = {}
    for edge in edges:
        if edge.kind == "references":
            beside.setdefault((edge.source, edge.line), set()).add(edge.target)
    return {
        (replace(edge, line=0), frozenset(beside.get((edge.source, edge.line), ()) if edge.kind == "passes" else ()))
        for edge in edges
    }
