"""Every dependency of a tree other than its imports, and the snapshot that keeps them."""

from collections.abc import Iterator

from archmap.lib.model.changes import Digested, Digests, FileState, Link, LinkKind, ServedRoute, Snapshot
from archmap.lib.model.conventions import one_of
from archmap.lib.model.index import Api, file_of, symbol_of
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import suffix_of
from archmap.lib.model.schema import SchemaChange
from archmap.lib.symbols.design import design_of
from archmap.lib.symbols.runners import Runners
from archmap.lib.symbols.settings import settings_of
from archmap.lib.symbols.strings import Strings
from archmap.lib.symbols.tree import Tree

Links = dict[str, list[Link]]  # by the dependent file


def digests_of(tree: Tree, context: str, previous: Digests | None) -> Digests:
    known = previous.files if previous and previous.context == context else {}
    strings, files = Strings(tree), {}
    for path, source in tree.manifest.files.items():
        if path in known and known[path].digest == source.digest:
            files[path] = known[path]
            continue
        frame = "" if tree.facts.outline(path).fault else tree.facts.outline(path).frame
        files[path] = Digested(source.digest, frame, tuple(sorted(strings.links(path))))
    return Digests(context, files)


def links_of(tree: Tree, digests: Digests) -> Links:
    runners = Runners(tree)
    links = {path: list(digested.links) for path, digested in digests.files.items()}
    for path in tree.manifest.files:
        links[path] += runners.links(path)
    for path, link in (*_route_links(tree), *_table_links(tree), *_lineage_links(tree)):
        if path != link.file and path in links:
            links[path].append(link)
    return links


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
        if language_of(path) == "SQL":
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


def snapshot_of(tree: Tree, digests: Digests, links: Links, watched: dict[str, str]) -> Snapshot:
    files = {}
    for path, digested in digests.files.items():
        depends_on = tree.imported.get(path, ())
        if links[path]:
            depends_on = tuple(sorted({*depends_on, *(link.file for link in links[path])}))
        files[path] = FileState(digested.digest, tree.facts.packed[path].line_hashes, digested.frame, depends_on)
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
    return Snapshot(
        files, routes, settings_of(tree.manifest, tree.conventions), watched, tuple(tree.tests), design_of(tree)
    )
