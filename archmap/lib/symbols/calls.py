"""Who uses whom in business code, as a reader would say it: without the graph's helper nodes, and with few guesses.

Test selection follows every edge, since it must lose nothing. An answer that did so would name most of the project.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from msgspec import msgpack

from archmap.lib.graph import reverse
from archmap.lib.model.index import FlowsByFile, Step
from archmap.lib.model.keeper import digest_of
from archmap.lib.model.symbols import BY_NAME, ROUTE, SOME_REQUEST, VALUE, Edge, Scope, by_owner, path_of, public_id
from archmap.lib.symbols.graph import Graph

SURE, LIKELY, POSSIBLE = range(3)  # a guess is likely when the name is rare, or the user imports the definition's file
_DIRECT = frozenset({"calls", "passes", "references", "types", "extends", "loads", "renders", "reads"})
_THROUGH_NAME = frozenset({"calls", "references", "dispatches", "names"})
CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor")
_MOST_NAMESAKES = 3
_CALLS = msgpack.Decoder(dict[str, list[str]])
_CALLERS_OF = "\0"  # before a method's node
# Most objects that have these are not the project's.
_COMMON_METHODS = frozenset(
    {name for kind in (str, dict, list, set) for name in dir(kind)}
    | {"push", "map", "filter", "has", "set", "delete", "then", "on", "emit", "log", "error", "info", "warn", "test"}
    | {"read", "write", "open", "close", "run", "start", "send", "save", "all", "first", "query", "parse", "match"}
    | {"id", "name", "value", "type", "data", "path", "url", "json", "text", "status", "create", "load", "execute"}
)


class Call(NamedTuple):
    source: str
    target: str
    line: int
    doubt: int = SURE
    is_call: bool = True  # rather than a mention, such as an annotation or a callback that is handed on


class Calls:
    def __init__(self, graph: Graph, flows: FlowsByFile) -> None:
        self.graph = graph
        self._tree = graph.tree
        self._flows = flows
        self.consulted: set[str] = set()  # the nodes that were looked at, for whoever keeps a result
        self._is_business = cache(self._lies_in_business)
        self._uses_of_name = cache(self._unexplained_uses)
        self._methods = cache(self._methods_called)
        self._edges_by_source = cache(self._edges_in)
        self._inside = cache(lambda path: by_owner(graph.interface(path).scopes, (".", VALUE)))
        self._callers_in = cache(self._unpacked_callers)

    def scope(self, node: str) -> Scope | None:
        path, separator, name = node.partition("::")
        return self.graph.interface(path).scopes.get(name) if separator else None

    def members(self, node: str) -> list[str]:
        """A definition and all that is defined inside it; for a path, all of the file."""
        path, separator, name = node.partition("::")
        inner = self._inside(path).get(name, []) if separator else self.graph.interface(path).scopes
        return [node, *(f"{path}::{n}" for n in inner)]

    def callers(self, node: str, doubt: int = POSSIBLE) -> list[Call]:
        found = self._own_callers(node, doubt)
        for base in self._overridden(node) if doubt > SURE else ():
            inherited = (call for call in self._sure_callers(base) if call.source != node)
            found += (call._replace(target=node, doubt=LIKELY) for call in inherited)
        return found

    def _own_callers(self, node: str, doubt: int) -> list[Call]:
        found = (*self._written_callers(node, doubt), *self._evaluated_calls(node))
        return [call for call in found if call.doubt <= doubt and self._is_business(call.source)]

    def _overridden(self, method: str) -> list[str]:
        return [edge.source for edge in self._users(method) if edge.kind == "overrides"]

    def _sure_callers(self, method: str) -> list[Call]:
        return [call for call in self._written_callers(method, SURE) if self._is_business(call.source)]

    def unseen_callers(self, node: str) -> list[Call]:
        """Of a method that the language or a library calls: the code that makes its objects."""
        scope = self.scope(node)
        if not (scope and scope.owner and self._is_left_to_library(node)):
            return []
        users = self.callers(f"{path_of(node)}::{scope.owner}")
        return [call._replace(target=node, doubt=POSSIBLE) for call in users if call.is_call]

    def _users(self, node: str) -> list[Edge]:
        self.consulted.add(node)
        return self.graph.users(node)

    def _is_left_to_library(self, method: str) -> bool:
        return any(edge.kind in ("exposes", "owns") for edge in self.graph.linked.to(method))

    def callees(self, node: str) -> list[Call]:
        """Of the guesses, only the likely ones."""
        edges = self._edges_by_source(path_of(node)).get(node, ())
        found = [Call(node, step.target, step.line) for step in self._flows.get(node, ()) if _is_own_call(step)]
        for edge in (edge for edge in edges if edge.kind in _DIRECT and edge.kind != "types"):
            if not edge.target.startswith(BY_NAME):
                found.append(_call(edge))
            else:
                is_common = edge.target.removeprefix(BY_NAME) in _COMMON_METHODS
                guesses = (self._guess(edge, method) for method in (() if is_common else self._methods(edge.target)))
                found += (guess for guess in guesses if guess.doubt == LIKELY)
        self.consulted.update(edge.target for edge in edges if edge.target.startswith(BY_NAME))
        self.consulted.update(call.target for call in found)
        return [call for call in found if self.scope(call.target) and self._is_business(call.target)]

    def reaching(self, nodes: Iterable[str], doubt: int) -> dict[str, Call]:
        """All that can run the nodes or uses their names, breadth first, each with its next step towards them."""
        reached = {node: Call(node, "", 0) for node in nodes}
        queue, bases = list(reached), set[str]()
        for node in queue:
            new = [base for base in self._overridden(node) if base not in bases] if doubt > SURE else []
            bases.update(new)
            inherited = (call._replace(target=node, doubt=LIKELY) for base in new for call in self._sure_callers(base))
            for call in (*self._steps_back(node, doubt), *inherited):
                if call.doubt <= doubt and call.source not in reached:
                    reached[call.source] = call
                    queue.append(call.source)
        return reached

    def steps_on(self, node: str) -> Iterator[str]:
        """What a node can run, the functions that are written inside it and then used included."""
        for call in self.callees(node):
            scope = self.scope(call.target)
            if scope and scope.kind == "function":
                yield call.target
            elif scope and scope.kind == "class" and call.is_call:
                yield from (f"{call.target}.{name}" for name in CONSTRUCTORS)

    def nodes_back(self, node: str) -> Iterator[str]:
        """Where the likely steps back lead, up to a route. Overrides share one node for the callers of their base."""
        if node.startswith(_CALLERS_OF):
            yield from (call.source for call in self._sure_callers(node.removeprefix(_CALLERS_OF)))
        elif not node.startswith(ROUTE) or not public_id(node):
            yield from (call.source for call in self._steps_back(node, LIKELY) if call.doubt <= LIKELY)
            yield from (_CALLERS_OF + base for base in self._overridden(node))

    def _steps_back(self, node: str, doubt: int) -> Iterator[Call]:
        """Besides its own callers, what holds a node: the function around it, its class, or its route."""
        if node.endswith("::"):  # whatever imports the file does not thereby use what ran then
            return
        callers, edges, scope = self._own_callers(node, doubt), self._users(node), self.scope(node)
        yield from callers
        yield from (_call(e)._replace(doubt=SURE) for e in edges if e.source.startswith(ROUTE) and _is_served(e))
        yield from (_call(e) for e in edges if e.kind == "requests" and e.sure and self._is_business(e.source))
        if any(edge.when == SOME_REQUEST for edge in edges):
            yield Call(SOME_REQUEST, node, 0)
        if scope is None:
            return
        path = path_of(node)
        if scope.kind == "variable" and self.scope(owner := node.removesuffix(VALUE)) and owner != node:
            yield Call(owner, node, scope.line)  # the statements of a class's body
        elif scope.owner and not any(e.kind == "serves" for e in edges):
            if self._is_left_to_library(node) and all(call.doubt for call in callers):
                yield Call(f"{path}::{scope.owner}", node, scope.line, LIKELY)
        elif scope.parent and not scope.owner and not any(e.kind == "serves" for e in edges):
            yield Call(f"{path}::{scope.parent}", node, scope.line)

    def _written_callers(self, node: str, doubt: int) -> Iterator[Call]:
        owner, _, name = node.rpartition(".")
        if name in CONSTRUCTORS and self.scope(owner):
            yield from (call._replace(target=node) for call in self._makers(owner, name))
        for edge in self._users(node):
            if edge.kind in _DIRECT:
                if self._is_business(edge.source):
                    yield _call(edge)
            elif doubt > SURE and edge.source.startswith(BY_NAME):
                yield from self._guessed_callers(edge, doubt)

    def _guessed_callers(self, edge: Edge, doubt: int) -> Iterator[Call]:
        """`edge` leads from a name to a method. A name means nothing in another language."""
        self.consulted.add(edge.source)
        tree, home, uses = self._tree, path_of(edge.target), self._uses_of_name(edge.source)
        is_common = edge.source.removeprefix(BY_NAME) in _COMMON_METHODS
        if doubt == POSSIBLE or (not is_common and len(self._methods(edge.source)) <= _MOST_NAMESAKES):
            paths: Iterable[str] = uses
        else:
            paths = () if is_common else (home, *tree.importers.get(home, ()))
        for path in paths:
            if path in uses and (path not in self.graph.shards or tree.language(path) is tree.language(home)):
                wanted = (use for use in uses[path] if use.kind != "names" or edge.kind != "dispatches")
                yield from (self._guess(use, edge.target) for use in wanted)

    def _unexplained_uses(self, name_node: str) -> dict[str, list[Edge]]:
        """By file. A use that is already known to mean another method is left out."""
        uses: dict[str, list[Edge]] = {}
        ending = "." + name_node.removeprefix(BY_NAME)
        for use in self._users(name_node):
            if use.kind in _THROUGH_NAME and self._is_business(use.source):
                path = path_of(use.source)
                own = self._edges_by_source(path).get(use.source, ()) if use.kind == "dispatches" else ()
                if not any(edge.sure and edge.target.endswith(ending) for edge in own):
                    uses.setdefault(path, []).append(use)
        return uses

    def _makers(self, cls: str, constructor: str) -> Iterator[Call]:
        """Also those of its descendants that have no constructor of their own."""
        heirs = [edge.source for edge in self._users(cls) if edge.kind == "extends"]
        self.consulted.update(heirs)
        for made in (cls, *(heir for heir in heirs if not self.scope(f"{heir}.{constructor}"))):
            edges = self._users(made)
            yield from (_call(edge) for edge in edges if edge.kind == "calls" and self._is_business(edge.source))

    def _guess(self, use: Edge, method: str) -> Call:
        path, home, name = path_of(use.source), path_of(method), use.target.removeprefix(BY_NAME)
        is_near = path == home or home in self._tree.imported.get(path, ())
        is_rare = len(self._methods(use.target)) <= _MOST_NAMESAKES
        is_same_language = path not in self.graph.shards or self._tree.is_python(path) == self._tree.is_python(home)
        is_likely = name not in _COMMON_METHODS and (is_near or is_rare) and is_same_language
        return Call(use.source, method, use.line, LIKELY if is_likely else POSSIBLE, use.kind != "references")

    def _lies_in_business(self, node: str) -> bool:
        """Templates count."""
        path = path_of(node)
        return bool(path) and self._tree.role(path) in ("business", "")

    def _edges_in(self, path: str) -> dict[str, list[Edge]]:
        edges: dict[str, list[Edge]] = {}
        for edge in self.graph.edges_of(path):
            edges.setdefault(edge.source, []).append(edge)
        return edges

    def _methods_called(self, name_node: str) -> list[str]:
        return [node for node in self.graph.linked.named(name_node) if self._is_business(node)]

    def _evaluated_calls(self, node: str) -> Iterator[Call]:
        for function in self.evaluated_callers(node):
            steps = (step for step in self._flows[function] if step.target == node and _is_own_call(step))
            yield from (Call(function, node, step.line) for step in steps)

    def evaluated_callees(self, node: str) -> list[str]:
        return [step.target for step in self._flows.get(node, ()) if _is_own_call(step)]

    def evaluated_callers(self, node: str) -> list[str]:
        """The evaluator knows calls that the syntax does not show, such as those through a table of functions."""
        return self._callers_in(path_of(node)).get(node, [])

    def _unpacked_callers(self, path: str) -> dict[str, list[str]]:
        packed = self._packed_callers.get(path)
        return _CALLS.decode(packed) if packed else {}

    @cached_property
    def _packed_callers(self) -> dict[str, bytes]:
        """By the file of the function that is called."""
        keeper, files = self._tree.keeper, self._flows.files

        def callees(path: str) -> tuple[str, memoryview]:
            own = {function: sorted(set(self.evaluated_callees(function))) for function in files[path]}
            return digest_of(own), memoryview(msgpack.encode(own))

        def callers() -> dict[str, bytes]:
            by_file: dict[str, dict[str, list[str]]] = {}
            every = {function: own for _, packed in rows.values() for function, own in _CALLS.decode(packed).items()}
            for callee, functions in reverse(every).items():
                by_file.setdefault(path_of(callee), {})[callee] = functions
            return {path: msgpack.encode(found) for path, found in by_file.items()}

        rows = keeper.rows("evaluated_callees", tuple[str, memoryview], files.tags, callees, files.key).every()
        return keeper.value("evaluated_callers", dict[str, bytes], [digest for digest, _ in rows.values()], callers)


def route_order(key: str) -> tuple[str, str]:
    method, _, route = key.partition(" ")
    return route, method


def _is_own_call(step: Step) -> bool:
    return step.kind == "call" and not step.via


def _is_served(edge: Edge) -> bool:
    return edge.kind == "serves" or (edge.sure and edge.kind in ("calls", "references"))


def _call(edge: Edge) -> Call:
    return Call(edge.source, edge.target, edge.line, SURE if edge.sure else LIKELY, edge.kind == "calls")
