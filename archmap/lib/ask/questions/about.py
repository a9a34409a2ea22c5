"""`--about`: what uses a thing, and what it uses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from archmap.lib.ask.doubts import Doubts
from archmap.lib.ask.questions.columns import ColumnUses
from archmap.lib.ask.questions.lineage import Lineages
from archmap.lib.ask.ranking import ranked
from archmap.lib.ask.selection import Selector, changed_nodes
from archmap.lib.model.answers import Match, Use
from archmap.lib.model.changes import ChangedFile, Link
from archmap.lib.model.index import Flows, Storage
from archmap.lib.model.paths import name_of
from archmap.lib.model.settings import Settings
from archmap.lib.model.symbols import ROUTE, VALUE, by_name, path_of, public_id
from archmap.lib.symbols.calls import CONSTRUCTORS, SURE, Call, Calls, route_order
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.kept_graph import KeptGraph
from archmap.lib.symbols.packages import Packages
from archmap.lib.symbols.wrappers import Wrappers

_DEFINITIONS = ("function", "class", "variable")
_GUESSES = ("guess", "name")


def nodes_of(calls: Calls, match: Match) -> list[str]:
    """The graph's nodes for a match itself: overloads and repeated assignments share one id."""
    if match.kind == "route":
        return [ROUTE + match.id]
    if match.kind == "file":
        return calls.members(match.id)
    names = calls.graph.interface(match.file or "").scopes if match.kind in _DEFINITIONS else ()
    nodes = (f"{match.file}::{name}" for name in names if name.endswith(VALUE) == (match.kind == "variable"))
    return [node for node in nodes if public_id(node) == match.id and not node.rpartition(".")[2].startswith("<")]


class About:
    def __init__(
        self,
        kept: KeptGraph,
        flows: Flows,
        links: Links,
        watched: Iterable[str],
        packages: Packages,
        settings: Settings,
    ) -> None:
        self._watched = watched
        self._kept, self._graph, self._tree = kept, kept.graph, kept.graph.tree
        self.calls = kept.calls
        self._flows = flows
        self._import_lines = cache(self._first_imports)
        self._lineages = Lineages(self._tree.index)
        self._links = links
        self._packages = packages
        self._settings = settings
        self._stores = {store.name: store for store in self._tree.index.storages}

    def with_users(self, match: Match) -> Match:
        """Only the direct uses, which cost little."""
        if match.kind in _DEFINITIONS:
            own = self._inside(match)
            nodes, wrappers = nodes_of(self.calls, match), Wrappers(self.calls)
            found = [call for node in nodes for call in (*self.calls.callers(node), *wrappers.callers(node))]
            found = found or [call for node in nodes for call in self.calls.unseen_callers(node)]
            outer = (call for call in found if match.kind == "function" or call.source not in own)
            return replace(match, callers=_uses((call.source, call.source, call) for call in outer))
        if match.kind == "file":
            return replace(match, used_by=self._used_by(match.id))
        if match.kind == "route":
            return replace(match, callers=self._requesters(match.id))
        if match.kind == "env":
            reads = (use for use in self._tree.index.env_uses if use.name == match.id)
            return replace(match, readers=_places((use.function, use.line) for use in reads))
        if match.kind == "column":
            return ColumnUses(self.calls, self._store_of(match), match.id.rpartition(".")[2]).added_to(match)
        store = self._store_of(match)
        readers = _places((use.function, use.line) for use in store.uses if use.operation == "read")
        writers = _places((use.function, use.line) for use in store.uses if use.operation != "read")
        return replace(match, readers=_first_of_each((*readers, *self._naming_model(store))), writers=writers)

    def _naming_model(self, store: Storage) -> Iterator[Use]:
        """A function that spells the model's name may hand it to a general query."""
        for edge in self._graph.linked.to(by_name(store.model.rpartition("::")[2])) if store.model else ():
            scope = self.calls.scope(edge.source)
            if edge.kind == "names" and scope and scope.kind == "function" and self._is_business(path_of(edge.source)):
                yield Use(public_id(edge.source), path_of(edge.source), edge.line, sure=False)

    def in_full(self, match: Match) -> Match:
        match = self.with_users(match)
        if match.kind in _DEFINITIONS:
            return self._definition(match)
        if match.kind == "file":
            routes, _ = self._kept.ways_in(nodes_of(self.calls, match))
            declared = (api.key for api in self._tree.index.apis if match.id in (api.file, *api.declared_in))
            match = replace(match, uses=self._used(match.id), routes=_routes((*routes, *declared)))
            return self._with_tests(match, match.id, changed_nodes(self._graph, match.id, None))
        if match.kind == "route":
            return self._route(match)
        if match.kind == "store":
            return self._store(match, self._store_of(match))
        if match.kind == "column":
            users = (use.id for use in (*(match.readers or ()), *(match.writers or ())) if use.sure)
            match = replace(match, routes=tuple(self._kept.ways_in(users)[0]))
            return self._lineages.of_column(match, self._store_of(match))
        return match

    def _inside(self, match: Match) -> list[str]:
        return [inner for node in nodes_of(self.calls, match) for inner in self.calls.members(node)]

    def _definition(self, match: Match) -> Match:
        calls, own, path = self.calls, self._inside(match), match.file or ""
        direct = (node for node in own if match.kind != "function" or public_id(node) == match.id)
        callees = [call for node in direct for call in calls.callees(node) if call.target not in own]
        constructors = {f"{call.target}.{name}" for call in callees if call.is_call for name in CONSTRUCTORS}
        callees = [c for c in callees if c.target not in constructors and not c.target.endswith((VALUE, "::"))]
        routes, entry_points = self._kept.ways_in(own)
        steps = [step for node in self._kept.reached(own) for step in self._flows.get(node, ())]
        mapped = (name for name, store in self._stores.items() if store.model in (match.id, _name(match)))
        match = replace(
            match,
            callees=_uses((c.target, c.source, c) for c in callees),
            routes=_routes((*routes, *(step.detail for step in steps if step.kind == "request" and step.detail))),
            entry_points=tuple(sorted({public_id(entry.function) for entry in entry_points})),
            stores=tuple(sorted({*mapped, *(step.target for step in steps if step.kind == "store")})),
        )
        is_in_body = match.kind == "function" and self._tree.role(path) != "test"
        return self._with_tests(match, path, [*own, path] if is_in_body else changed_nodes(self._graph, path, None))

    def _route(self, match: Match) -> Match:
        api = next(api for api in self._tree.index.apis if (api.key, api.file) == (match.id, match.file))
        taken = ", ".join(f"{p.name} ({p.location})" for p in api.parameters)
        answers = ", ".join(filter(None, (api.returns, *map(str, api.error_codes))))
        match = replace(
            match,
            signature=" -> ".join(filter(None, (f"({taken})", answers))),
            handler=public_id(api.function) or api.handler,
            guards=api.guards,
            stores=api.storages,
        )
        return self._with_tests(match, api.file, [ROUTE + api.key])

    def _store(self, match: Match, store: Storage) -> Match:
        return replace(
            self._lineages.of_store(match, store),
            signature=store.kind,
            routes=_routes(api.key for api in self._tree.index.apis if store.name in api.storages),
        )

    def _store_of(self, match: Match) -> Storage:
        """Two may share a name."""
        name = match.id if match.kind == "store" else match.id.rpartition(".")[0]
        own = (store for store in self._tree.index.storages if (store.name, store.file) == (name, match.file))
        return next(own, self._stores[name])

    def _requesters(self, key: str) -> tuple[Use, ...]:
        edges = (edge for edge in self._graph.users(ROUTE + key) if edge.kind == "requests" and edge.sure)
        own = (edge for edge in edges if path_of(edge.source) and self._is_business(path_of(edge.source)))
        return _places((edge.source, edge.line) for edge in own)

    def _used_by(self, path: str) -> tuple[Use, ...]:
        links = (link for link in self._graph.dependents.of(path) if self._is_business(link.file))
        return _first_of_each(self._use(link, path) for link in links if link.kind != "package")

    def use_of(self, user: str, path: str) -> Use:
        """Where one file depends on another."""
        return _first_of_each(self._use(link, path) for link in self._graph.dependents.of(path) if link.file == user)[0]

    def _use(self, link: Link, path: str) -> Use:
        is_only_named = link.kind == "file" and path in self._graph.shards  # code, perhaps by its folder
        is_sure = link.kind not in _GUESSES and not is_only_named
        return Use(link.file, link.file, link.line or self._import_line(link.file, path), is_sure)

    def _used(self, path: str) -> tuple[Use, ...]:
        imported = (Use(file, path, self._import_line(path, file)) for file in self._tree.imported.get(path, ()))
        linked = (Use(link.file, path, link.line or 1, link.kind not in _GUESSES) for link in self._links.get(path, ()))
        read = (Use(link.file, path, link.line or 1, link.kind not in _GUESSES) for link in self._read_by(path))
        return _first_of_each((*imported, *linked, *read))

    def _read_by(self, path: str) -> Iterator[Link]:
        """Templates and data. Only the files whose name it spells are tried."""
        words = set(re.findall(r"""[\w.-]+(?=["'`\s])""", self._tree.read(path)))
        endless = {name_of(found.text) for found in self._tree.facts.references(path)} if self._tree.role(path) else ()
        for file in (f for f in self._watched if name_of(f) in words or name_of(f).partition(".")[0] in endless):
            links = self._graph.dependents.of(file)
            yield from (Link(file, link.kind, link.line) for link in links if link.file == path and link.kind == "file")

    def _import_line(self, importer: str, path: str) -> int:
        return self._import_lines(importer).get(path, 1)

    def _first_imports(self, importer: str) -> dict[str, int]:
        tree, lines = self._tree, dict[str, int]()
        for statement in tree.facts.outline(importer).imports if tree.role(importer) else ():
            modules = tree.modules_named(importer, statement.specifier)
            parts = (tree.submodule(stem, name) for _, stem in modules if stem for name, _ in statement.names)
            for path, _ in filter(None, (*modules, *parts)):
                lines.setdefault(path, statement.line)
        return lines

    def _is_business(self, path: str) -> bool:
        return self._tree.role(path) in ("business", "")

    def _with_tests(self, match: Match, path: str, nodes: Sequence[str]) -> Match:
        tree = self._tree
        ways = Selector(self._kept, {path: nodes}, by_files=self._settings.selection == "files").ways
        symbols = (_name(match),) if match.kind in _DEFINITIONS else ()
        tests = ranked(ways, {path: ChangedFile(path, "modified", None, (), symbols)}, tree.read)
        doubts = Doubts(tree, self._graph.dependents, self._settings)
        tests += (test for test, _ in doubts.tests_of_settings([path]))
        if is_unplaced := bool(doubts.unplaced([path])):
            tests += self._packages.tests_at_risk(path, self._dependencies)
        return replace(match, tests=tuple(dict.fromkeys(tests)), unplaced=is_unplaced)

    def _dependencies(self) -> Iterator[tuple[str, str]]:
        yield from ((path, file) for path, files in self._tree.imported.items() for file in files)
        yield from ((path, link.file) for path, links in self._links.items() for link in links)


def _name(match: Match) -> str:
    return match.id.partition("::")[2]


def _routes(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(keys), key=route_order))


def _places(places: Iterable[tuple[str, int]]) -> tuple[Use, ...]:
    return _first_of_each(Use(public_id(node), path_of(node), line) for node, line in places)


def _uses(calls: Iterable[tuple[str, str, Call]]) -> tuple[Use, ...]:
    """Each call comes with the node to name, and the one that holds its line. The surest come first."""
    ordered = sorted(calls, key=lambda c: (c[2].doubt, path_of(c[1]), not c[2].is_call, c[2].line))
    uses: dict[str, tuple[int, str, int]] = {}
    for named, holder, call in ordered:
        uses.setdefault(public_id(named), (call.doubt, path_of(holder), call.line or 1))
    ranks = sorted(uses, key=uses.__getitem__)
    return tuple(Use(name, uses[name][1], uses[name][2], uses[name][0] == SURE) for name in ranks)


def _first_of_each(uses: Iterable[Use]) -> tuple[Use, ...]:
    first: dict[str, Use] = {}
    for use in sorted(uses, key=lambda use: (not use.sure, use.file, use.line, use.id)):
        first.setdefault(use.id, use)
    return tuple(first.values())
