"""Whose users have changed since the last run, other than by their lines."""

from collections.abc import Iterator, Mapping
from functools import partial
from operator import or_
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from archmap.lib.model.changes import Link
from archmap.lib.model.symbols import BY_NAME, FIXTURE, Edge, by_name, path_of
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.graph import Graph, node_at
from archmap.lib.symbols.kept_users import KeptUsers
from archmap.lib.symbols.relinking import Shards
from archmap.lib.symbols.routes import Registrations
from archmap.lib.symbols.shards import edges_in, interfaces_of

T = TypeVar("T")


class Seen(Struct, frozen=True):
    """All that the graph rests on, besides its shards and `Users`."""

    shards: int = 0  # their stamp
    roles: dict[str, str] = {}
    computed_names: list[str] = []
    imported: dict[str, tuple[str, ...]] = {}
    links: Links = {}
    assembled: frozenset[Edge] = frozenset()
    registrations: Registrations = {}


class Stale(Struct, frozen=True):
    nodes: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()  # all of whose nodes count
    names: frozenset[str] = frozenset()  # whose uses may now be explained otherwise, or mean other methods
    sources: frozenset[str] = frozenset()  # the nodes that use other things now
    importers: frozenset[str] = frozenset()  # the files that import others now

    def __or__(self, other: "Stale") -> "Stale":
        return Stale(*map(or_, astuple(self), astuple(other)))


def seen_in(graph: Graph, shards: Shards, links: Links) -> Seen:
    tree, programs = graph.tree, graph.tree.manifest.programs
    return Seen(
        shards.recent.stamp,
        {path: source.role + programs.get(path, "") for path, source in tree.manifest.files.items()},
        graph.computed_names,
        tree.imported,
        links,
        frozenset(replace(edge, line=0) for edge in graph.assembled),
        graph.routes.registrations(),
    )


def stale_since(then: Seen, now: Seen, graph: Graph, shards: Shards, users: KeptUsers) -> Stale | None:
    """None when it may be anything."""
    recast = _differing(then.roles, now.roles) - users.come_or_gone
    if then.shards != shards.former_stamp or then.computed_names != now.computed_names or recast:
        return None
    edges = {*shards.touched, *(then.assembled ^ now.assembled)}
    nodes = {*(edge.target for edge in edges), *_registered(then, now, graph)}
    # What a name or a fixture leads to depends on who asks for it.
    nodes.update([named for node in nodes if node.startswith((BY_NAME, FIXTURE)) for named in graph.linked.named(node)])
    names = {by_name(edge.target.rpartition(".")[2]) for edge in edges}
    names.update(edge.source for edge in edges if edge.source.startswith(BY_NAME))
    files = {*users.come_or_gone, *shards.redefined, *_linked_otherwise(then, now, graph, shards, users)}
    for path in (importers := _differing(then.imported, now.imported)):
        files.update({*then.imported.get(path, ())} ^ {*now.imported.get(path, ())})
    data = files - shards.files.keys()  # whether a script that such a file names will run, its readers decide
    onward = (*users.starting_in(data).values(), *(now.links.get(path, ()) for path in data))
    files.update(link.file for links in onward for link in links)
    return Stale(*map(frozenset, (nodes, files, names, {edge.source for edge in edges}, importers)))


def _registered(then: Seen, now: Seen, graph: Graph) -> Iterator[str]:
    """Once routes have changed: the handlers, and what is passed where those routes are declared."""
    if changed := _differing(then.registrations, now.registrations):
        yield from (*then.registrations, *now.registrations)
        rows = (row for side in (then, now) for node in changed for row in side.registrations.get(node, ()))
        for path in {*map(path_of, changed), *(path for _, paths in rows for path in paths)}:
            yield from (edge.target for edge in edges_in(graph.shards.get(path)) if edge.kind == "passes")


def _linked_otherwise(then: Seen, now: Seen, graph: Graph, shards: Shards, users: KeptUsers) -> Iterator[str]:
    """The files that strings and paths name from other nodes than before."""
    former = shards.former_files
    sides = (
        (former, interfaces_of(former), then.links, users.former),
        (shards.files, graph.interface, now.links, users.present),
    )
    for path in {*users.edited, *users.former, *users.present, *_differing(then.links, now.links)}:
        rows: set[tuple[Link, bool, str, bool]] = set()
        for files, interface, links, named in sides:
            node, loads = (
                partial(node_at, graph.tree, files, interface, path),
                path in files and files[path].loads_by_name,
            )
            own = (*links.get(path, ()), *named.get(path, ()))
            rows ^= {(replace(link, line=0), not link.line, node(link.line), loads) for link in own}
        yield from (link.file for link, *_ in rows)


def _differing(one: Mapping[str, T], other: Mapping[str, T]) -> set[str]:
    return set() if one == other else {key for key in {*one, *other} if one.get(key) != other.get(key)}
