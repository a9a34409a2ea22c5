"""The symbol graph. It answers "what uses this?", since every question starts from what changed or is asked about."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial

from msgspec import msgpack

from archmap.lib.model.changes import Link
from archmap.lib.model.facts import Reference
from archmap.lib.model.file_kinds import is_template
from archmap.lib.model.keeper import Rows
from archmap.lib.model.symbols import (
    BROWSER,
    COMPUTED,
    DEFINED,
    EVERYTHING,
    FIXTURE,
    LENT,
    SOME_REQUEST,
    Edge,
    EdgeKind,
    Interface,
    by_name,
    path_of,
)
from archmap.lib.symbols.dependents import Dependents
from archmap.lib.symbols.edge_index import EdgeIndex
from archmap.lib.symbols.relinking import Shards
from archmap.lib.symbols.routes import RouteEdges
from archmap.lib.symbols.shards import Shard, edges_in, interfaces_of
from archmap.lib.symbols.syntax import scope_at
from archmap.lib.symbols.tree import Tree

_ANY_NAME = by_name("")
_USES = ("calls", "references", "passes", "serves")
_LOADS_ONLY = ("import", "load", "fixtures", "former")


def node_at(
    tree: Tree, shards: Mapping[str, Shard], interface: Callable[[str], Interface], path: str, line: int
) -> str:
    """The node that holds a line. Line 0 stands for all of the file."""
    if path not in shards:
        return path
    is_whole = not line or tree.role(path) == "test"
    return f"{path}::{EVERYTHING if is_whole else scope_at(interface(path), line)}"


def _helper_uses(watched: Rows[list[Reference]]) -> dict[str, bytes]:
    """The edges from templates to the names of filters and tags, packed by target."""
    edges: dict[str, list[Edge]] = {}
    for path, references in watched.filled().items():
        for name in (by_name(found.text) for found in references if found.kind == "helper"):
            edges.setdefault(name, []).append(Edge(path, name, "calls", sure=False))
    return {name: msgpack.encode(own) for name, own in edges.items()}


class Graph:
    def __init__(self, tree: Tree, shards: Shards, dependents: Dependents, watched: Rows[list[Reference]]) -> None:
        self.tree = tree
        self.dependents = dependents
        self.interface = interfaces_of(shards.files)
        self.shards = shards.files
        self.node_at = partial(node_at, tree, self.shards, self.interface)
        self.of_templates = tree.keeper.value(
            "helper_uses", dict[str, bytes], watched.digest, lambda: _helper_uses(watched)
        )
        self.linked = EdgeIndex(shards.edges, self.of_templates)
        self.lasting_users = cache(self._lasting_users)
        self._file_edges = cache(lambda path: self._by_target(path, dependents.lasting(path, path not in self.shards)))
        self.routes = RouteEdges(self)
        self._roles_using = cache(self._roles_of_users)
        self.assembled = list(self.routes.edges())  # afresh in each run, unlike those of the shards
        self.linked.add(self.assembled)

    def edges_of(self, path: str) -> list[Edge]:
        """The edges that a business file gives."""
        return edges_in(self.shards.get(path)) if self.tree.role(path) == "business" else []

    def users(self, node: str) -> list[Edge]:
        edges = self.lasting_users(node)
        return [*edges, *self.passing[node]] if node in self.passing else edges

    def written_users(self, node: str) -> list[Edge]:
        """Those that the code gives, without what the graph adds to be safe."""
        path = path_of(node)
        return [*self._file_edges(path).get(node, ()), *self.linked.to(node)] if path else self.linked.to(node)

    @cached_property
    def passing(self) -> dict[str, list[Edge]]:
        """By target, the edges that count only for the change or the question in hand."""
        dependents = self.dependents
        by_file = (self._by_target(p, dependents.passing(p, p not in self.shards)) for p in dependents.in_question)
        return {node: edges for found in by_file for node, edges in found.items()}

    def _lasting_users(self, node: str) -> list[Edge]:
        edges = self.routes.without_registrations(node, self.written_users(node))
        return [*edges, *self._hidden_users(node, edges)]

    def _hidden_users(self, node: str, edges: list[Edge]) -> Iterator[Edge]:
        if node.startswith(_ANY_NAME):
            for pattern in self.computed_names:
                if node != pattern and node.startswith(pattern.replace(COMPUTED, "")):
                    yield Edge(pattern, node, "dispatches", sure=False)
        elif not edges and "::" not in node and is_template(node):
            yield Edge(SOME_REQUEST, node, "renders", sure=False)  # a library's view may render it
        for edge in [edge for edge in edges if edge.when]:
            if edge.source.startswith(FIXTURE) and not self._is_asked_for(node, edges):
                yield Edge(edge.when, node, "registers", sure=False)  # it can only be meant for a library
            elif edge.source.startswith(_ANY_NAME) and edge.kind == "dispatches" and edge.when != node:
                # A method that the project does not call is left for a library, once that is given the object.
                roles = self._roles_using(edge.source) | self._roles_using(node)
                if "business" not in roles:
                    yield Edge(edge.when + LENT * bool(roles), node, "exposes", sure=False)

    def _roles_of_users(self, node: str) -> set[str]:
        paths = {path_of(use.source) for use in self.written_users(node) if use.kind in _USES}
        return {self.tree.role(path) or "business" for path in paths}

    def _is_asked_for(self, fixture: str, edges: list[Edge]) -> bool:
        names = (edge.source for edge in edges if edge.source.startswith(FIXTURE))
        return any(asker.source != fixture for name in names for asker in self.linked.to(name))

    @cached_property
    def computed_names(self) -> list[str]:
        return self.linked.computed_names()

    def _by_target(self, path: str, links: list[Link]) -> dict[str, list[Edge]]:
        edges: dict[str, list[Edge]] = {}
        for edge in self._edges_of_links(path, links):
            edges.setdefault(edge.target, []).append(edge)
        return edges

    def _edges_of_links(self, path: str, links: list[Link]) -> Iterator[Edge]:
        """The links that strings, paths, tables and runners make. Imports and routes have edges of their own."""
        is_code = path in self.shards
        for link in links:
            source = self.node_at(link.file, link.line)
            sure = link.kind not in ("guess", "name", "former")
            if link.kind == "route":
                continue
            if not link.line and link.kind in ("file", "guess", "import", "former") and link.file in self.shards:
                source = f"{link.file}::"
            if not is_code:
                yield Edge(source, path, "renders" if is_template(path) else "reads", link.line, sure)
            elif link.kind == "lineage":
                is_function = link.name and link.name in self.interface(path).scopes
                yield Edge(source, f"{path}::{link.name if is_function else EVERYTHING}", "reads", link.line)
            elif link.kind in _LOADS_ONLY or (is_template(link.file) and self._holds_helpers(path)):
                yield Edge(source, f"{path}::", "imports", link.line, sure)
            elif link.kind in ("file", "guess") and (runners := self._runners(link.file, path)):
                yield Edge(source, path, "reads", link.line, sure)
                for runner in runners:
                    yield Edge(source, f"{path}::{EVERYTHING}", "loads", link.line, sure=False, when=runner)
            else:
                # Where nothing is imported by name, the name of a module is as often a logger's.
                is_idle = (
                    link.kind == "string"
                    and not link.name
                    and "::" in source
                    and source[-1] != ":"
                    and not self.shards[link.file].loads_by_name
                )
                kind: EdgeKind = "references" if is_idle else "loads"
                yield from (Edge(source, target, kind, link.line, sure) for target in self._named_by(link, path))

    def _holds_helpers(self, path: str) -> bool:
        return any(f"{folder}/" in path for folder in self.tree.conventions.helper_folders)

    def _runners(self, user: str, path: str) -> list[str] | None:
        """The nodes of which one must be reached for a named script to run; None if naming it may be enough.

        A page or a server only hands a script out, as does a list of static files that a server reads.
        """
        if self.tree.language(path).is_server_only:
            return None
        if self._only_serves(user):
            return [BROWSER]
        readers = () if user in self.shards else self.dependents.lasting(user, True)
        if not any(self._only_serves(link.file) for link in readers):
            return None
        others = (self.node_at(link.file, link.line) for link in readers if not self._only_serves(link.file))
        return [BROWSER, *dict.fromkeys(others)]

    def _only_serves(self, path: str) -> bool:
        return is_template(path) or (self.tree.role(path) == "business" and self.tree.language(path).is_server_only)

    def _named_by(self, link: Link, path: str) -> list[str]:
        bound = self.interface(path).names.get(link.name, ()) if self.tree.role(path) != "test" else ()
        if bound and all(len(value) == 1 and value[0][0] == DEFINED for value in bound):
            return [*(f"{path}::{value[0][1:]}{lent}" for value in bound for lent in ("", LENT))]
        return [f"{path}::{EVERYTHING}"]
