"""Findings in; the index and the flows out."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import Called, Enters, Exit, Note, PackedNotes, Unresolved, unpacked
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import EntryPoint, Flows, Index, Module, UnmatchedCall, file_of
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.problems import Problem
from archmap.lib.model.settings import Settings
from archmap.lib.model.unread import OtherSource
from archmap.lib.symbols.assemble.amendments import with_amendments
from archmap.lib.symbols.assemble.apis import Describer, routes_of
from archmap.lib.symbols.assemble.callers import Callers
from archmap.lib.symbols.assemble.environment import env_uses
from archmap.lib.symbols.assemble.flows import Reach, flows_of
from archmap.lib.symbols.assemble.guards import as_checks, functions_of
from archmap.lib.symbols.assemble.installed import installed_commands
from archmap.lib.symbols.assemble.lineage import with_lineage
from archmap.lib.symbols.assemble.mounting import Gap, Mounting, place_of, shown
from archmap.lib.symbols.assemble.own_entry_points import own_entry_points
from archmap.lib.symbols.assemble.procedures import Procedures
from archmap.lib.symbols.assemble.router_settings import with_settings
from archmap.lib.symbols.assemble.stores import Stores
from archmap.lib.symbols.assemble.unread import unread_languages, unread_packages

C = TypeVar("C", bound=UnmatchedCall)
_MAY_HIDE_ROUTES = ("not-evaluated", "evaluation-limit", "unresolved-route")


def assemble(
    packed_notes: PackedNotes,
    modules: Sequence[Module],
    manifest: Manifest,
    facts: Facts,
    configs: Configs,
    settings: Settings,
    idioms: Idioms,
    other_sources: Mapping[str, OtherSource],
    imports: ImportGraph,
    declared_in_files: Sequence[Note],
) -> tuple[Index, Flows]:
    module_ids = Index(tuple(modules)).module_ids()
    every_note = unpacked(packed_notes)
    every_note += declared_in_files
    notes = [note for note in every_note if not isinstance(note.finding, Called | Exit)]  # few, and often searched
    mounting, stores = Mounting(with_settings(notes)), Stores(with_amendments(notes), facts, idioms)
    routes = routes_of(mounting.served)
    procedures = Procedures(routes, idioms)
    every_note, notes = procedures.requests_in(every_note), procedures.requests_in(notes)
    lines = sum(module.lines for module in modules)
    not_read = (
        *unread_languages(other_sources, lines, has_routes=bool(routes)),
        *unread_packages(idioms.unread, module_ids, facts, imports),
    )
    servers = ", ".join(found.name for found in not_read if found.may_serve)
    failures = (note for note in notes if type(note.finding) is Unresolved and note.finding.slug in _MAY_HIDE_ROUTES)
    anywhere = [servers] if servers else map(place_of, failures)
    callers = Callers(routes, notes, {*mounting.gaps, *(Gap("", place) for place in anywhere)})
    if routes:
        callers.read_mentions(manifest, facts, imports)
        callers.calls.update(procedures.calls_in_text(manifest, configs.read, callers.calls))
    checks = {check for found in routes.values() for check in as_checks(found.guards)}
    handlers = (found.endpoint.handler for found in routes.values())
    reach = Reach(every_note, stores, handlers, sorted({run for check in checks for run in functions_of(check)}))
    describer = Describer(facts, reach, callers.calls, module_ids)
    apis = (describer.api(method, found) for (_, method, _), found in routes.items())
    declared, idle = own_entry_points(facts, settings.entry_points)
    entry_points = set(installed_commands(configs, facts))
    problems = {*idle, *mounting.problems, *stores.problems, *callers.problems}
    for note in notes:
        finding = note.finding
        if type(finding) is Enters:
            line = describer.line(finding.function) if file_of(finding.function) in module_ids else note.line
            entry_points.add(
                EntryPoint(finding.kind, shown(finding.name), finding.function, line, shown(finding.detail))
            )
        elif type(finding) is Unresolved:
            problems.add(Problem(finding.slug, finding.text, file_of(note.function), note.line, shown(finding.detail)))
    known = {(point.kind, point.function) for point in entry_points}
    entry_points.update(point for point in declared if (point.kind, point.function) not in known)
    index = Index(
        modules=tuple(modules),
        apis=tuple({(api.key, api.file, api.line): api for api in apis}.values()),
        storages=tuple(stores.storages(module_ids)),
        unmatched_calls=_by_place(callers.unmatched),
        route_calls=tuple(sorted(callers.calls)),
        entry_points=tuple(sorted(entry_points)),
        unresolved=tuple(sorted(problems)),
        env_uses=env_uses(notes),
        unverified_calls=_by_place(callers.unverified),
        not_read=not_read,
    )
    flows = flows_of(every_note, stores, callers)
    return with_lineage(index, flows, notes, stores, facts, idioms), flows


def _by_place(calls: set[C]) -> tuple[C, ...]:
    return tuple(sorted(calls, key=lambda call: (call.file, call.line, call.url, call.method, repr(call))))
