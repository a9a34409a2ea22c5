"""Applies to endpoints and mounts what their router is told elsewhere: middleware, a prefix, versioning."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from archmap.lib.model.findings import Checks, Endpoint, Intercepts, Mount, Note, Prefixed, Router, Versioned
from archmap.lib.model.index import file_of
from archmap.lib.model.regexes import offsets_of
from archmap.lib.symbols.assemble.guards import as_checks


class _Middleware(NamedTuple):
    position: int  # among the notes
    line: int
    file: str
    finding: Intercepts


def with_settings(notes: list[Note]) -> list[Note]:
    settings = [note.finding for note in notes if isinstance(note.finding, Intercepts | Prefixed | Versioned)]
    if not settings:
        return notes
    prefixes = {found.router.key: found for found in settings if type(found) is Prefixed and found.router.key}
    versions = {found.router.key: found for found in settings if type(found) is Versioned and found.router.key}
    notes = _guarded(notes)
    for key in sorted(versions.keys() | {key for key, found in prefixes.items() if found.excluded}):
        notes = _flattened(notes, key, prefixes.pop(key, None), versions.get(key))
    return [_prefixed(note, prefixes) for note in notes] if prefixes else notes


def _guarded(notes: list[Note]) -> list[Note]:
    middleware: dict[str, dict[str, list[_Middleware]]] = {}  # by router, then by prefix
    for position, note in enumerate(notes):
        if type(found := note.finding) is Intercepts and found.router.key:
            placed = _Middleware(position, note.line, file_of(note.function), found)
            middleware.setdefault(found.router.key, {}).setdefault(_joined(found.prefix), []).append(placed)
    guarded = list(notes)
    for position, note in enumerate(notes):
        finding = note.finding
        if not isinstance(finding, Endpoint | Mount):
            continue
        router, path = (
            (finding.router, finding.path) if isinstance(finding, Endpoint) else (finding.parent, finding.prefix)
        )
        guards = tuple(
            guard
            for at, line, file, found in _on_the_way(middleware.get(router.key, {}), path, type(finding) is Mount)
            if not found.is_ordered or file != file_of(note.function) or (line, at) < (note.line, position)
            for guard in _applying(found, finding, path)
        )
        if guards:
            guarded[position] = replace(note, finding=replace(finding, guards=guards + finding.guards))
    return guarded


def _on_the_way(by_prefix: dict[str, list[_Middleware]], path: str, is_mount: bool) -> list[_Middleware]:
    """What lies above a path, and for a mount also below it, in the order of the notes."""
    start = f"{_joined(path)}/"
    above = (start[:end] for end in offsets_of(["/"], start))
    below = (prefix for prefix in by_prefix if prefix.startswith(start)) if is_mount else ()
    return sorted(found for prefix in (*above, *below) for found in by_prefix.get(prefix, ()))


def _applying(middleware: Intercepts, finding: Endpoint | Mount, path: str) -> Checks:
    """Middleware may cover only a part of what is mounted."""
    if _covers(middleware, path, finding.methods if isinstance(finding, Endpoint) else ()):
        return middleware.guards
    is_below = f"{_joined(middleware.prefix)}/".startswith(f"{_joined(path)}/")
    checks = as_checks(middleware.guards) if is_below and type(finding) is Mount and not middleware.method else []
    return tuple(replace(check, under=middleware.prefix) for check in checks)


def _covers(middleware: Intercepts, path: str, methods: tuple[str, ...]) -> bool:
    if middleware.method:
        return middleware.method in methods and _joined(path) == _joined(middleware.prefix)
    return f"{_joined(path)}/".startswith(f"{_joined(middleware.prefix)}/")


def _prefixed(note: Note, prefixes: dict[str, Prefixed]) -> Note:
    def updated(router: Router) -> Router:
        return replace(router, prefix=prefixes[router.key].prefix) if router.key in prefixes else router

    finding = note.finding
    if type(finding) is Endpoint:
        return replace(note, finding=replace(finding, router=updated(finding.router)))
    if type(finding) is Mount:
        child = finding.child and updated(finding.child)
        return replace(note, finding=replace(finding, parent=updated(finding.parent), child=child))
    return note


def _flattened(notes: list[Note], key: str, prefixed: Prefixed | None, versioned: Versioned | None) -> list[Note]:
    """Where the prefix depends on the endpoint, the application takes its routers' endpoints as its own."""
    mounts: dict[str, list[Mount]] = {}
    kept = []
    for note in notes:
        if type(note.finding) is Mount and note.finding.parent.key == key and note.finding.child is not None:
            mounts.setdefault(note.finding.child.key, []).append(note.finding)
        else:
            kept.append(note)
    return kept + [
        replace(note, finding=endpoint)
        for note in notes
        if type(note.finding) is Endpoint
        for mount in mounts.get(note.finding.router.key, ())
        for endpoint in _placed(note.finding, mount, prefixed, versioned)
    ]


def _placed(
    endpoint: Endpoint, mount: Mount, prefixed: Prefixed | None, versioned: Versioned | None
) -> Iterator[Endpoint]:
    path = _joined(mount.prefix, endpoint.router.prefix, endpoint.path)
    is_excluded = prefixed is None or any(
        method in ("ANY", *endpoint.methods) and re.fullmatch(pattern, path) for method, pattern in prefixed.excluded
    )
    start = "" if is_excluded or prefixed is None else prefixed.prefix
    guards = mount.guards + endpoint.router.guards + endpoint.guards
    for version in (endpoint.versions or versioned.default or ("",)) if versioned else ("",):
        segment = versioned.prefix + version if versioned and version else ""
        yield replace(endpoint, router=mount.parent, path=_joined(start, segment, path), guards=guards)


def _joined(*parts: str) -> str:
    return "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))
