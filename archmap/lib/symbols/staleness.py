"""Whose users have changed since the last run, other than by their lines."""

from collections import ChainMap
from collections.abc import Iterator
from functools import partial
from operator import or_, xor
from typing import TypeVar

from msgspec import Raw, Struct, msgpack
from msgspec.structs import astuple, replace
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from archmap.lib.model.changes import Link
from archmap.lib.model.keeper import differing_or_gone
from archmap.lib.model.symbols import BY_NAME, FIXTURE, Edge, by_name, path_of
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.graph import Graph, node_at
from archmap.lib.symbols.kept_users import KeptUsers
from archmap.lib.symbols.relinking import Shards
from archmap.lib.symbols.routes import Registrations
from archmap.lib.symbols.shards import edges_in, interfaces_of

T = TypeVar("T")


class Seen(Struct, frozen=True):
    """All that the graph rests on, besides its shards and `Users`. A part is decoded only if its bytes differ."""

    computed_names: bytes
    roles: bytes
    imported: bytes
    assembled: bytes
    of_templates: bytes
    registrations: bytes
    links: bytes

    @property
    def stamp(self) -> int:
        """The same for the same content, since most edits change none of it."""
        return xxh3_64_intdigest(b"".join(map(xxh3_64_digest, astuple(self))))


class Stale(Struct, frozen=True):
    nodes: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()  # all of whose nodes count
    names: frozenset[str] = frozenset()  # whose uses may now be explained otherwise, or mean other methods
    sources: frozenset[str] = frozenset()  # the nodes that use other things now
    importers: frozenset[str] = frozenset()  # the files that import others now

    def __or__(self, other: "Stale") -> "Stale":
        return Stale(*map(or_, astuple(self), astuple(other)))


def seen_in(graph: Graph, links: Links) -> Seen:
    tree, programs = graph.tree, graph.tree.manifest.programs
    return Seen(
        msgpack.encode(graph.computed_names),
        msgpack.encode({path: source.role + programs.get(path, "") for path, source in tree.manifest.files.items()}),
        msgpack.encode(tree.imported),
        msgpack.encode([replace(edge, line=0) if edge.line else edge for edge in graph.assembled]),
        msgpack.encode(graph.of_templates),
        msgpack.encode(graph.routes.registrations()),
        msgpack.encode({path: own for path, own in links.items() if own}),
    )


def stale_since(then: Seen, now: Seen, graph: Graph, shards: Shards, users: KeptUsers, links: Links) -> Stale | None:
    """None when it may be anything."""
    if then.computed_names != now.computed_names:
        return None
    if differing_or_gone(*_both(then.roles, now.roles, dict[str, str])) - users.come_or_gone:
        return None
    edges = shards.touched | xor(*_both(then.assembled, now.assembled, set[Edge]))
    edges |= xor(*map(_unpacked_edges, _both(then.of_templates, now.of_templates, dict[str, bytes])))
    nodes = {*(edge.target for edge in edges), *_registered(then, now, graph)}
    # What a name or a fixture leads to depends on who asks for it.
    nodes.update([named for node in nodes if node.startswith((BY_NAME, FIXTURE)) for named in graph.linked.named(node)])
    names = {by_name(edge.target.rpartition(".")[2]) for edge in edges}
    names.update(edge.source for edge in edges if edge.source.startswith(BY_NAME))
    files = {*users.come_or_gone, *shards.redefined, *_linked_otherwise(then, now, graph, shards, users, links)}
    old, new = _both(then.imported, now.imported, dict[str, set[str]])
    for path in (importers := differing_or_gone(old, new)):
        files |= old.get(path, set()) ^ new.get(path, set())
    data = files - shards.files.keys()  # whether a script that such a file names will run, its readers decide
    onward = (*users.starting_in(data).values(), *(links.get(path, ()) for path in data))
    files.update(link.file for own in onward for link in own)
    return Stale(*map(frozenset, (nodes, files, names, {edge.source for edge in edges}, importers)))


def _registered(then: Seen, now: Seen, graph: Graph) -> Iterator[str]:
    """Once routes have changed: the handlers, and what is passed where those routes are declared."""
    old, new = _both(then.registrations, now.registrations, Registrations)
    if changed := differing_or_gone(old, new):
        yield from (*old, *new)
        rows = (row for side in (old, new) for node in changed for row in side.get(node, ()))
        for path in {*map(path_of, changed), *(path for _, paths in rows for path in paths)}:
            yield from (edge.target for edge in edges_in(graph.shards.get(path)) if edge.kind == "passes")


def _linked_otherwise(
    then: Seen, now: Seen, graph: Graph, shards: Shards, users: KeptUsers, links: Links
) -> Iterator[str]:
    """The files that strings and paths name from other nodes than before."""
    former, (old, new) = shards.former_files, _both(then.links, now.links, dict[str, Raw])
    relinked = {p: msgpack.decode(old[p], type=list[Link]) if p in old else [] for p in differing_or_gone(old, new)}
    sides = (
        (former, interfaces_of(former), ChainMap(relinked, links), users.former),
        (shards.files, graph.interface, links, users.present),
    )
    for path in {*users.edited, *users.former, *users.present, *relinked}:
        rows: set[tuple[Link, bool, str, bool]] = set()
        for files, interface, spelled, named in sides:
            node, loads = (
                partial(node_at, graph.tree, files, interface, path),
                path in files and files[path].loads_by_name,
            )
            own = (*spelled.get(path, ()), *named.get(path, ()))
            rows ^= {(replace(link, line=0), not link.line, node(link.line), loads) for link in own}
        yield from (link.file for link, *_ in rows)


def _unpacked_edges(by_target: dict[str, bytes]) -> set[Edge]:
    return {edge for packed in by_target.values() for edge in msgpack.decode(packed, type=list[Edge])}


def _both(old: bytes, new: bytes, kind: type[T]) -> tuple[T, T]:
    """Empty if they are the same."""
    return (kind(), kind()) if old == new else (msgpack.decode(old, type=kind), msgpack.decode(new, type=kind))
