"""Routes in the symbol graph. Registering a view does not run it: a request to its route does."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from archmap.lib.model.index import PROCEDURE_METHODS, Api, file_of, symbol_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import (
    ANY_ROUTE,
    BROWSER,
    EVERYTHING,
    FOLLOWS_REDIRECTS,
    ROUTE,
    SOME_REQUEST,
    Edge,
    path_of,
)
from archmap.lib.symbols.requests import Send
from archmap.lib.symbols.route_clients import RouteClients

if TYPE_CHECKING:
    from archmap.lib.symbols.graph import Graph

_ASSIGNMENT = lazy(r"\b(\w++) = ")
_LINES_OF_A_CALL = (0, 1, 2)  # a formatter may put its first argument on a later line
Registrations = dict[str, list[tuple[str, tuple[str, ...]]]]  # by node: routes, each with the files that declare it


def route_node(method: str, route: str) -> str:
    return f"{ROUTE}{method} {route}"


class RouteEdges:
    def __init__(self, graph: "Graph") -> None:
        self._graph = graph
        self._served: dict[str, list[Api]] = {}  # by handler, and by the class of one
        self._spelled = {(call.file, call.line) for call in graph.tree.index.route_calls}
        self._clients = RouteClients(graph.tree, graph.interface, graph.linked)
        self._assignments = cache(self._assignments_of)

    def edges(self) -> Iterator[Edge]:
        graph, index = self._graph, self._graph.tree.index
        for api in index.apis:
            route = route_node(api.method, api.route)
            yield Edge(ANY_ROUTE, route, "requests", sure=False)
            if api.method not in PROCEDURE_METHODS:
                yield Edge(route, SOME_REQUEST, "calls")
            yield from (*self._clients.by_members(api, route), *self._clients.around(api, route))
            for inner in self._clients.served_through(api):
                yield Edge(route, route_node(inner.method, inner.route), "requests", sure=False)
            yield from (Edge(route, f"{path}::", "imports") for path in (api.file, *api.declared_in))
            first = dict.fromkeys((*api.guards, *api.runs_first))
            yield from (Edge(route, guard, "serves") for guard in first if file_of(guard) in graph.shards)
            for node in self._handling(api.function):
                if api.framework not in graph.tree.conventions.exported_handlers:
                    self._served.setdefault(node, []).append(api)
                yield Edge(route, node, "serves", api.line)
        yield from (Edge(ANY_ROUTE, SOME_REQUEST, "calls"), Edge(BROWSER, ANY_ROUTE, "requests", sure=False))
        for call in index.route_calls:
            # On a server, a URL that is only spelled is a link, or the target of a redirect.
            is_on_server = graph.tree.role(call.file) == "business" and graph.tree.language(call.file).is_server_only
            is_link = is_on_server and not call.function
            source, route = graph.node_at(call.file, call.line), route_node(call.method, call.route)
            yield Edge(source, route, "requests", call.line, when=FOLLOWS_REDIRECTS if is_link else "")
        for path, shard in graph.shards.items():
            yield from self._unspelled_requests(path, shard.sends) if shard.sends else ()

    def _unspelled_requests(self, path: str, sends: Iterable[Send]) -> Iterator[Edge]:
        """A test is one node, so its first request of each kind says all."""
        is_test, said = self._graph.tree.role(path) == "test", set[str]()
        for send in sends:
            if send.otherwise not in said and not all(self._spells_route(path, origin) for origin in send.origins):
                if is_test:
                    said.add(send.otherwise)
                yield Edge(self._graph.node_at(path, send.line), send.otherwise, "requests", send.line, sure=False)

    def registrations(self) -> Registrations:
        """All that `without_registrations` takes from the index."""
        routes = {node: [(api.key, api.declared_in) for api in apis] for node, apis in self._served.items()}
        return routes | {name: [("", tuple(sorted(files)))] for name, files in self._clients.declaring.items()}

    def _spells_route(self, path: str, origin: int | str) -> bool:
        if isinstance(origin, int):
            return origin > 0 and any((path, origin + later) in self._spelled for later in _LINES_OF_A_CALL)
        places = [
            (file, line) for file in self._graph.tree.imported[path] for line in self._assignments(file).get(origin, ())
        ]
        return bool(places) and self._spelled.issuperset(places)

    def _assignments_of(self, path: str) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for line, text in enumerate(self._graph.tree.read(path).split("\n"), 1):
            for name in _ASSIGNMENT.findall(text) if " = " in text else ():
                lines.setdefault(name, []).append(line)
        return lines

    def without_registrations(self, node: str, edges: list[Edge]) -> list[Edge]:
        """What is passed to a view's class as it is registered, as in `as_view(form=Form)`, waits for that class."""
        views = self._registered_classes
        if node in self._clients.declaring:
            return [edge for edge in edges if not self._clients.is_declaration(edge)]
        if any(api.method in PROCEDURE_METHODS for api in self._served.get(node, ())):
            # A request to the route that carries procedures may ask for any of them.
            return [replace(edge, when=SOME_REQUEST) if self._registers(node, edge) else edge for edge in edges]
        if node not in self._served and not any(edge.kind == "passes" for edge in edges):
            return edges
        return [
            replace(edge, when=views[edge.source, edge.line])
            if edge.kind == "passes" and (edge.source, edge.line) in views and node not in self._served
            else edge
            for edge in edges
            if node not in self._served or not self._registers(node, edge)
        ] + [found for edge in edges if node in self._served for found in self._inherited(node, edge)]

    @cached_property
    def _registered_classes(self) -> dict[tuple[str, int], str]:
        uses = ((node, edge) for node in self._served for edge in self._graph.linked.to(node))
        return {(e.source, e.line): node for node, e in uses if e.kind == "references" and self._registers(node, e)}

    def _registers(self, node: str, edge: Edge) -> bool:
        path, name = node.split("::", 1)
        scope = self._graph.interface(path).scopes[name]
        if edge.kind == "registers":
            return bool(path_of(edge.source))
        if edge.source in self._served or edge.source == f"{path}::{EVERYTHING}":
            return False
        is_handed_over = edge.kind in ("exposes", "passes") or (edge.kind == "references" and scope.kind == "class")
        return is_handed_over and any(path_of(edge.source) in api.declared_in for api in self._served[node])

    def _inherited(self, cls: str, edge: Edge) -> Iterator[Edge]:
        """A route that is served by an ancestor's method may be this class's."""
        if edge.kind == "exposes" and edge.when and edge.source in self._served:
            for api in self._served[edge.source]:
                yield Edge(route_node(api.method, api.route), cls, "serves", sure=False)

    def _handling(self, function: str) -> Iterator[str]:
        """A method comes with its class, whose other methods the framework may call."""
        path, name = file_of(function), symbol_of(function)
        scopes = self._graph.interface(path).scopes
        scope = scopes.get(name) or scopes.get(name.rpartition(".")[0])
        if name and scope and scope.name:
            yield from (f"{path}::{own}" for own in (scope.name, scope.owner) if own)
