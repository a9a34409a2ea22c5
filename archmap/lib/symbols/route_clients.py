"""The edges of routes that are called without a URL, or whose handlers are wrapped where they are exported."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from archmap.lib.model.index import PROCEDURE_METHODS, Api, symbol_of
from archmap.lib.model.symbols import EVERYTHING, VALUE, Edge, Interface, by_name, path_of
from archmap.lib.symbols.edge_index import EdgeIndex
from archmap.lib.symbols.tree import Tree

_VERBS = ("get", "post", "put", "patch", "delete")


class RouteClients:
    def __init__(self, tree: Tree, interface: Callable[[str], Interface], linked: EdgeIndex) -> None:
        self._linked = linked
        self.declaring: dict[str, set[str]] = {}  # by the node of a name
        self._tree, self._conventions, self._interface = tree, tree.conventions, interface
        self._verb_marks = {
            name: mark for name, _, mark in (row.partition(" ") for row in tree.conventions.member_routes)
        }
        self._servers = dict(map(str.split, tree.conventions.procedure_servers))
        self._by_file: dict[str, list[Api]] = {}
        for api in tree.index.apis:
            for path in api.declared_in:
                self._by_file.setdefault(path, []).append(api)
        self._carriers = cache(self._files_serving)

    def by_members(self, api: Api, route: str) -> Iterator[Edge]:
        """Whatever takes a route's last two names from an object of unknown type may be its typed client."""
        if api.framework not in self._verb_marks:
            return
        words = [by_name(word) for word in api.route.replace("/", ".").split(".") if word.isidentifier()]
        if mark := self._verb_marks[api.framework]:
            for verb in _VERBS if api.method == "ANY" else (api.method.lower(),):
                yield Edge(by_name(mark + verb), route, "requests", sure=False, when="".join(words[-1:]))
        elif words:
            for word in words:
                self.declaring.setdefault(word, set()).update(api.declared_in)
            yield Edge(words[-1], route, "requests", sure=False, when="".join(words[-2:-1]))
            yield from self._by_inner_caller(api, route, words[-1])

    def _by_inner_caller(self, api: Api, route: str, name: str) -> Iterator[Edge]:
        """A caller that is made from an inner router spells only the last name."""
        for path in api.declared_in:
            is_inner = path == api.file or any(user in api.declared_in for user in self._tree.importers.get(path, ()))
            if is_inner and not set(self._tree.importers.get(path, ())).issubset(api.declared_in):
                yield Edge(name, route, "requests", sure=False, when=f"{path}::")
        own = (edge for edge in self._linked.to(name) if path_of(edge.source) == api.file)
        yield from (Edge(edge.source, route, "requests", sure=False) for edge in own if edge.kind == "calls")

    def is_declaration(self, edge: Edge) -> bool:
        """The key under which a router holds a procedure is no use of that name."""
        is_key = edge.kind == "names" and edge.source.endswith(VALUE)
        return is_key and path_of(edge.source) in self.declaring.get(edge.target, ())

    def around(self, api: Api, route: str) -> Iterator[Edge]:
        """What a request runs besides the handler and the guards: its wrappers, and the server of procedures."""
        if api.method in PROCEDURE_METHODS:
            files = self._carriers(api.framework)
        elif api.framework in self._conventions.exported_handlers:
            is_plain = symbol_of(api.function) == api.method
            files = {p for p in api.declared_in if not is_plain or api.method + VALUE in self._interface(p).scopes}
        else:
            return
        yield from (Edge(route, f"{path}::{EVERYTHING}", "loads", sure=False) for path in sorted(files))

    def served_through(self, api: Api) -> list[Api]:
        """A route file may hand its requests to another framework's application, which it mounts."""
        is_adapter = api.framework in self._conventions.exported_handlers and api.route[:1] == "/"
        declared = self._by_file.get(api.file, ()) if is_adapter else ()
        return [inner for inner in declared if inner.framework != api.framework]

    def _files_serving(self, framework: str) -> set[str]:
        tree, pattern = self._tree, re.compile(self._servers.get(framework, "(?!)"))
        imports = (
            (path, found) for path in tree.manifest.with_role("business") for found in tree.facts.outline(path).imports
        )
        return {path for path, found in imports if found.kind != "type" and pattern.fullmatch(found.specifier)}
