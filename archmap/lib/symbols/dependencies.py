"""Every dependency of a tree other than its imports, and the snapshot that keeps them."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Raw, json

from archmap.lib.model.changes import FileState, FileStates, Link, LinkKind, ServedRoute, Snapshot
from archmap.lib.model.conventions import one_of
from archmap.lib.model.index import Api, file_of, symbol_of
from archmap.lib.model.keeper import differing, digest_of
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import suffix_of
from archmap.lib.model.schema import SchemaChange
from archmap.lib.symbols.design import design_of
from archmap.lib.symbols.runners import Runners
from archmap.lib.symbols.settings import settings_of
from archmap.lib.symbols.tree import Tree

if TYPE_CHECKING:
    from archmap.lib.symbols.strings import Strings

Links = dict[str, list[Link]]  # by the dependent file
_WIDE = [Link("", "guess")]  # stands for the links of a file that rest on other files, and are kept apart


def links_of(tree: Tree) -> Links:
    """A file's own are kept until it changes, and the few that rest on other files' imports until those do."""
    runners, strings = Runners(tree), cache(lambda: _strings(tree))

    @cache
    def own(path: str) -> list[Link]:
        return [*sorted(strings().links(path)), *runners.links(path)]

    def narrow(path: str) -> list[Link]:
        found = own(path)
        return _WIDE if path in strings().wide or path in runners.wide else found

    # Besides its own text, a file's strings depend on which files there are, on aliases and on entry points.
    scripts = [digest for path, digest in tree.digests.items() if ".conf" in path]
    key = digest_of(tree.imports.layout, scripts, runners.basis())
    kept = tree.keeper.rows("links", list[Link], tree.digests, narrow, key).filled()
    links: Links = {path: kept.get(path) or [] for path in tree.digests}
    if wide := {path: tree.digests[path] for path, found in kept.items() if found == _WIDE}:
        imports = tree.imports.files, tree.imports.alternatives, tree.manifest.digests("support")
        links |= tree.keeper.rows("wide_links", list[Link], wide, own, (key, imports)).every()
    for path, link in (*_route_links(tree), *_table_links(tree), *_lineage_links(tree)):
        if path != link.file and path in links:
            links[path].append(link)
    return links


def _strings(tree: Tree) -> "Strings":
    from archmap.lib.symbols.strings import Strings

    return Strings(tree)


def handler_file(api: Api) -> str:
    return file_of(api.function) or api.file


def _route_links(tree: Tree) -> Iterator[tuple[str, Link]]:
    handlers: dict[tuple[str, str], set[str]] = {}
    for api in tree.index.apis:
        handlers.setdefault((api.method, api.route), set()).update((api.file, handler_file(api)))
    for call in tree.index.route_calls:
        for file in sorted(handlers.get((call.method, call.route), ())):
            yield call.file, Link(file, "route", call.line)


def _table_links(tree: Tree) -> Iterator[tuple[str, Link]]:
    users: dict[str, set[tuple[str, int]]] = {}
    for storage in tree.index.storages:
        places = users.setdefault(storage.name.lower(), set())
        places.update((file_of(use.function), use.line) for use in storage.uses)
        if storage.file and one_of(tree.conventions.generated_clients).fullmatch(suffix_of(storage.file)):
            yield from ((file, Link(storage.file, "table", line)) for file, line in sorted(places))
        if storage.file and language_of(storage.file) != "SQL":
            places.add((storage.file, storage.line or 0))
    for path in tree.manifest.files if users else ():
        if path[-4:].lower() == ".sql":
            for table in sorted(
                {change.table.lower() for change in tree.facts.schema(path) if not _only_reads(change)}
            ):
                yield from ((file, Link(path, "table", line)) for file, line in sorted(users.get(table, ())))


def _only_reads(change: SchemaChange) -> bool:
    return change.action == "use" and change.operation == "read"


def _lineage_links(tree: Tree) -> Iterator[tuple[str, Link]]:
    for found in tree.index.lineage.dependencies:
        kind: LinkKind = "file" if found.runs_it else "lineage"
        yield found.file, Link(file_of(found.upstream), kind, found.line, symbol_of(found.upstream))


def _file_states(tree: Tree, links: Links, known: Snapshot | None) -> FileStates:
    linked = {path: [link.file for link in own] for path, own in links.items() if own}
    business = tree.manifest.with_role("business")
    basis, others = digest_of(tree.imported, linked, business), known.files if known else {}
    edited = set(differing(known.digests if known else {}, tree.digests))
    is_alike = isinstance(others, FileStates) and others.basis == basis
    if known and known.design and not is_alike:  # business code has another frame than a test with the same text
        edited |= known.design.files.keys() ^ business
    own = {}
    for path in edited if is_alike else tree.digests:
        depends_on = tuple(sorted({*tree.imported.get(path, ()), *linked.get(path, ())}))
        if path in edited or others[path].depends_on != depends_on:
            outline, lines = tree.facts.outline(path), Raw(json.encode(tree.facts.packed[path].line_hashes))
            own[path] = FileState(tree.digests[path], lines, "" if outline.fault else outline.frame, depends_on)
    return FileStates(tree.digests, basis, own, others)


def snapshot_of(tree: Tree, links: Links, watched: dict[str, str], known: Snapshot | None) -> Snapshot:
    """`known` is one that this code made of another tree. It lends the states that still hold."""
    calls: dict[tuple[str, str], set[tuple[str, int]]] = {}
    for call in tree.index.route_calls:
        calls.setdefault((call.method, call.route), set()).add((call.file, call.line))
    routes = tuple(
        ServedRoute(
            api.method,
            api.route,
            tuple(sorted({api.file, *api.declared_in})),
            tuple(sorted(calls.get((api.method, api.route), ()))),
        )
        for api in tree.index.apis
    )
    files, settings = _file_states(tree, links, known), settings_of(tree.manifest, tree.conventions)
    return Snapshot(files, routes, settings, watched, tuple(tree.tests), design_of(tree))
