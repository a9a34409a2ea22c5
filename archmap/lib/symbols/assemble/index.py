"""Findings in; the index and the flows out. Each costly part is kept under a key that holds all of its inputs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import (
    Called,
    Endpoint,
    Enters,
    Intercepts,
    Mount,
    Note,
    Prefixed,
    Unresolved,
    Used,
    Versioned,
)
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import (
    Api,
    EntryPoint,
    FileFlows,
    Index,
    RouteCall,
    Storage,
    UnmatchedCall,
    file_of,
)
from archmap.lib.model.keeper import Consulted, Keeper, digest_of
from archmap.lib.model.lineage import Derivation
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.problems import Problem
from archmap.lib.model.secrets.constants import held_in, without_constants
from archmap.lib.model.settings import Settings
from archmap.lib.model.unread import NotRead, OtherSource
from archmap.lib.symbols.assemble.amendments import with_amendments
from archmap.lib.symbols.assemble.callers import Callers
from archmap.lib.symbols.assemble.environment import env_uses
from archmap.lib.symbols.assemble.flows import Reach, flows_of
from archmap.lib.symbols.assemble.installed import installed_commands
from archmap.lib.symbols.assemble.layers import with_layers
from archmap.lib.symbols.assemble.lineage import through_variables, with_lineage
from archmap.lib.symbols.assemble.lines import Lines
from archmap.lib.symbols.assemble.modules import find_modules
from archmap.lib.symbols.assemble.mounting import Gap, Mounting, Served, place_of, routes_of, shown
from archmap.lib.symbols.assemble.notes import Notes
from archmap.lib.symbols.assemble.own_entry_points import own_entry_points
from archmap.lib.symbols.assemble.procedures import Procedures
from archmap.lib.symbols.assemble.stores import Stores
from archmap.lib.symbols.assemble.traits import traits_of
from archmap.lib.symbols.assemble.unread import unread_features, unread_languages, unread_packages

T = TypeVar("T")
C = TypeVar("C", bound=UnmatchedCall)
_OF_ROUTERS = frozenset({Endpoint, Mount, Intercepts, Prefixed, Versioned})
_MAY_HIDE_ROUTES = ("not-evaluated", "evaluation-limit", "unresolved-route")


class _Routing(Struct, frozen=True):
    routes: list[tuple[tuple[str, str, str], Served]]
    gaps: list[Gap]
    problems: list[Problem]


class _Witnessed(Struct, Generic[T], frozen=True):
    """A result, with the files that it was worked out from."""

    value: T
    facts: dict[str, str]  # their digests
    notes: dict[str, tuple[str, str]]  # the digests and the shapes of their notes


class Assembly:
    def __init__(
        self,
        notes: Notes,
        manifest: Manifest,
        facts: Facts,
        imports: ImportGraph,
        configs: Configs,
        settings: Settings,
        idioms: Idioms,
        keeper: Keeper,
    ) -> None:
        self._notes, self._manifest, self._facts, self._imports = notes, manifest, facts, imports
        self._configs, self._settings, self._idioms, self._keeper = configs, settings, idioms, keeper
        self._business = manifest.digests("business")
        self._traits = traits_of(self._business, facts, imports, idioms, keeper)
        self._modules = find_modules(manifest, facts, imports, settings, configs, keeper)
        self._module_ids = Index(tuple(self._modules)).module_ids()
        self._secrets = sorted({text for traits in self._traits.values() for text in traits.secrets})
        schemas = {path: traits.schema for path, traits in self._traits.items() if traits.schema}
        self._stores = Stores(with_amendments(notes.declared), schemas, idioms)
        mounts = [note for note in notes.declared if type(note.finding) in _OF_ROUTERS]
        self._mounts = digest_of(mounts)
        self._routing = keeper.value("routing", _Routing, self._mounts, lambda: _routing(mounts))
        self._routes = dict(self._routing.routes)
        self._procedures = Procedures(self._routes, idioms)
        self._declared = self._procedures.requests_in(notes.declared)
        # All that decides which store a use means, and which route a request.
        self._meanings = digest_of([(n.finding, n.function, n.via) for n in notes.declared], schemas, [*self._routes])

    def assembled(self, other_sources: Mapping[str, OtherSource]) -> Index:
        """Leaves the flows with the keeper, as the rows "flows"."""
        notes, facts, stores, routing = self._declared, self._facts, self._stores, self._routing
        not_read = self._not_read(other_sources)
        servers = ", ".join(found.name for found in not_read if found.may_serve)
        failures = (n for n in notes if type(n.finding) is Unresolved and n.finding.slug in _MAY_HIDE_ROUTES)
        anywhere = [servers] if servers else map(place_of, failures)
        callers = Callers(self._routes, notes, {*routing.gaps, *(Gap("", place) for place in anywhere)})
        calls = callers.calls.union(self._mentions(callers) if self._routes else ())
        entry_points, idle = self._entry_points()
        problems = {*idle, *routing.problems, *stores.problems, *callers.problems}
        for note in notes:
            if type(found := note.finding) is Unresolved:
                problems.add(Problem(found.slug, found.text, file_of(note.function), note.line, shown(found.detail)))
        index = Index(
            modules=tuple(self._modules),
            apis=self._apis(calls),
            storages=tuple(stores.storages(self._module_ids)),
            unmatched_calls=_by_place(callers.unmatched),
            route_calls=tuple(sorted(calls)),
            entry_points=tuple(sorted(entry_points)),
            unresolved=tuple(sorted(problems)),
            env_uses=env_uses(notes),
            unverified_calls=_by_place(callers.unverified),
            not_read=not_read,
        )
        self._keep_flows(callers)
        index = with_lineage(index, self._through_variables(index.storages, callers), notes, stores, facts)
        users = (n.via or n.function for n in notes if type(n.finding) is Used and stores.name_for(n.finding))
        claims = {name: Patterns(lines) for name, lines in self._settings.layers.items()}
        index = with_layers(index, users, self._business, facts, claims, self._idioms, self._keeper)
        return _without_secrets(index, self._secrets)

    def _notes_of(self, path: str) -> list[Note]:
        return self._procedures.requests_in(self._notes.of(path))

    def _not_read(self, other_sources: Mapping[str, OtherSource]) -> tuple[NotRead, ...]:
        traits, has_routes = self._traits.items(), bool(self._routes)
        packages = [*unread_packages(self._idioms.unread, {path: t.unread for path, t in traits if t.unread})]
        has_server = has_routes or any(found.may_serve for found in packages)
        return (
            *unread_languages(other_sources, sum(m.lines for m in self._modules), has_routes=has_routes),
            *packages,
            *unread_features({path: t.features for path, t in traits if t.features}, has_server=has_server),
        )

    def _mentions(self, callers: Callers) -> Iterable[RouteCall]:
        """The calls that evaluation did not find."""
        known, files = callers.known_by_file(self._facts, self._imports), self._manifest.files
        evaluated: dict[str, set[tuple[str, str]]] = {}
        for call in callers.calls:
            evaluated.setdefault(call.file, set()).add((call.method, call.route))
        tags = {path: source.digest + source.role for path, source in files.items()}
        for path in known.keys() & tags.keys():
            tags[path] += digest_of([sorted(map(str, part)) for part in (*known[path], evaluated.get(path, ()))])

        def read(path: str) -> list[RouteCall]:
            is_business = files[path].role == "business"
            calls = set(callers.mentions_in(path, is_business, self._facts, known[path]))
            found = {(call.method, call.route) for call in calls}.union(evaluated.get(path, ()))
            named = self._procedures.calls_in_text(path, is_business, self._configs.read)
            return sorted(calls.union(call for call in named if (call.method, call.route) not in found))

        routes = [
            (
                key,
                found.names,
                found.is_partial,
                found.bases,
                file_of(found.endpoint.handler),
                file_of(found.note.function),
            )
            for key, found in self._routing.routes
        ]
        rows = self._keeper.rows("route_calls", list[RouteCall], tags, read, routes)
        return (call for calls in rows.filled().values() for call in calls)

    def _apis(self, calls: set[RouteCall]) -> tuple[Api, ...]:
        def described(facts: Facts, notes_of: Callable[[str], list[Note]]) -> tuple[Api, ...]:
            from archmap.lib.symbols.assemble.apis import Describer
            from archmap.lib.symbols.assemble.guards import as_checks, functions_of

            routes = self._routes
            checks = {check for found in routes.values() for check in as_checks(found.guards)}
            handlers = (found.endpoint.handler for found in routes.values())
            runs = sorted({run for check in checks for run in functions_of(check)})
            reach = Reach(notes_of, self._declared, self._stores, handlers, runs)
            describer = Describer(facts, reach, calls, self._module_ids)
            apis = (describer.api(method, found) for (_, method, _), found in routes.items())
            return tuple({(api.key, api.file, api.line): api for api in apis}.values())

        callers = sorted({(call.file, call.method, call.route) for call in calls})
        key = self._mounts, self._meanings, callers, self._module_ids
        return self._witnessed("apis", tuple[Api, ...], key, described, sees_lines=False) if self._routes else ()

    def _keep_flows(self, callers: Callers) -> None:
        def flows(path: str) -> FileFlows:
            return without_constants(flows_of(self._notes_of(path), self._stores, callers), FileFlows, self._secrets)

        tags = dict(self._notes.digests)
        for path in {file_of(note.function) for note in self._notes.declared} & tags.keys():
            tags[path] += self._meanings
        self._keeper.rows("flows", FileFlows, tags, flows, self._secrets)

    def _through_variables(self, stores: Sequence[Storage], callers: Callers) -> list[Derivation]:
        with_frames = [path for path, traits in self._traits.items() if traits.has_frames]

        def traced(facts: Facts, notes_of: Callable[[str], list[Note]]) -> list[Derivation]:
            def flows_in(path: str) -> FileFlows:
                return flows_of(notes_of(path), self._stores, callers)

            return list(through_variables(stores, self._calls, cache(flows_in), facts, set(with_frames)))

        key = self._meanings, self._notes.call_graph, with_frames
        return self._witnessed("derivations", list[Derivation], key, traced, sees_lines=True)

    def _calls(self) -> Iterable[tuple[str, str]]:
        notes = (note for path in self._notes.digests for note in self._notes_of(path))
        return ((note.function, note.finding.function) for note in notes if type(note.finding) is Called)

    def _witnessed(
        self,
        name: str,
        kind: type[T],
        key: object,
        compute: Callable[[Facts, Callable[[str], list[Note]]], T],
        *,
        sees_lines: bool,
    ) -> T:
        """For a result that reads the facts and the notes of a few files, which only computing it tells."""
        digests, notes = self._manifest.files, self._notes

        def witnessed() -> _Witnessed[T]:
            packed, asked = Consulted(self._facts.packed), set()

            def notes_of(path: str) -> list[Note]:
                asked.add(path)
                return self._notes_of(path)

            value = compute(Facts(packed), notes_of)
            seen = {
                path: (notes.digests.get(path, ""), "" if sees_lines else notes.shape(path)) for path in sorted(asked)
            }
            return _Witnessed(
                value, {path: digests[path].digest for path in sorted(packed.keys_read & digests.keys())}, seen
            )

        def holds(known: _Witnessed[T]) -> bool:
            return all(digests[path].digest == digest for path, digest in known.facts.items()) and all(
                notes.digests.get(path, "") == digest or notes.shape(path) == shape
                for path, (digest, shape) in known.notes.items()
            )

        return self._keeper.value(name, _Witnessed[kind], (key, self._manifest.layout), witnessed, holds).value  # type: ignore[valid-type]

    def _entry_points(self) -> tuple[list[EntryPoint], list[Problem]]:
        entered = [note for note in self._declared if type(note.finding) is Enters]

        def found(facts: Facts, _: object) -> tuple[list[EntryPoint], list[Problem]]:
            points, lines = set(installed_commands(self._configs, facts)), Lines(facts)
            for note in entered:
                if type(finding := note.finding) is Enters:
                    line = lines.of(finding.function) if file_of(finding.function) in self._module_ids else note.line
                    points.add(
                        EntryPoint(finding.kind, shown(finding.name), finding.function, line, shown(finding.detail))
                    )
            declared, idle = own_entry_points(facts, self._settings.entry_points)
            known = {(point.kind, point.function) for point in points}
            return sorted(points.union(p for p in declared if (p.kind, p.function) not in known)), idle

        key = entered, self._settings.entry_points
        return self._witnessed("entry_points", tuple[list[EntryPoint], list[Problem]], key, found, sees_lines=True)


def _routing(notes: list[Note]) -> _Routing:
    from archmap.lib.symbols.assemble.router_settings import with_settings

    mounting = Mounting(with_settings(notes))
    return _Routing(list(routes_of(mounting.served).items()), sorted(mounting.gaps), mounting.problems)


def _without_secrets(index: Index, secrets: Sequence[str]) -> Index:
    """Item by item, since taking the whole of a large index apart is slow."""
    parts: dict[str, Any] = {}
    for name, part in asdict(index).items():
        if (held := held_in(part, secrets)) and isinstance(part, tuple):
            parts[name] = tuple(without_constants(item, type(item), held) for item in part)
        elif held:
            parts[name] = without_constants(part, type(part), held)
    return replace(index, **parts)


def _by_place(calls: set[C]) -> tuple[C, ...]:
    return tuple(sorted(calls, key=lambda call: (call.file, call.line, call.url, call.method, repr(call))))
