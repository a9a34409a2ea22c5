"""The graph's edges, kept by file. A file is linked again only when it changed, or an interface that it consulted."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec import Struct, msgpack
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from archmap.lib.model.conventions import matches
from archmap.lib.model.paths import child, folders_above
from archmap.lib.model.symbols import EVERYTHING, Edge, Interface, Usage
from archmap.lib.symbols.definitions import Definitions
from archmap.lib.symbols.edge_index import Buckets, packed_by_bucket, updated
from archmap.lib.symbols.lexing import lexed_scopes
from archmap.lib.symbols.linking import FileEdges, Uses
from archmap.lib.symbols.requests import Send, sends_in
from archmap.lib.symbols.resolving import Resolver
from archmap.lib.symbols.scopes import scopes_of
from archmap.lib.symbols.syntax import scope_at
from archmap.lib.symbols.tree import Tree
from archmap.lib.workers import each_of


class Shard(Struct, frozen=True, array_like=True, gc=False):
    digest: str  # of the file's text and role
    interface: bytes
    interface_digest: str  # lines left out, so that moving code changes nothing for other files
    usage: bytes
    sends: tuple[Send, ...] = ()
    consulted: tuple[str, ...] = ()
    buckets: bytes = b""  # the names of those that hold its edges
    edges: bytes = b""  # of business code, whose callees may be asked for


class Shards(Struct, frozen=True):
    layout: str  # of all that decides how an import resolves
    files: dict[str, Shard]
    buckets: Buckets


def interfaces_of(files: dict[str, Shard]) -> Callable[[str], Interface]:
    decoder = msgpack.Decoder(Interface)
    return cache(lambda path: decoder.decode(files[path].interface) if path in files else Interface())


def refreshed(tree: Tree, previous: Shards | None, advance: Callable[[int], None]) -> Shards:
    known = previous.files if previous else {}
    edited = [path for path in tree.imports.files if path not in known or known[path].digest != _digest(tree, path)]
    read = each_of(partial(_read, tree), edited)
    files = {path: read.get(path) or known[path] for path in tree.imports.files}
    changed = {
        path for path in files if path not in known or known[path].interface_digest != files[path].interface_digest
    }
    is_same_layout = previous is not None and previous.layout == tree.imports.layout
    resolver = Resolver(tree, interfaces_of(files))
    changes = {path: _removal(known[path]) for path in known.keys() - files.keys()}
    stale = [p for p in files if not is_same_layout or p in read or not changed.isdisjoint(files[p].consulted)]
    advance(len(read))
    for path, (shard, parts) in each_of(lambda path: _linked(tree, path, files[path], resolver), stale).items():
        files[path], changes[path] = shard, _removal(known[path]) | parts if path in known else parts
    advance(len(stale))
    if previous and not changes:
        return previous
    return Shards(tree.imports.layout, files, updated(previous.buckets if previous else {}, changes))


def _removal(shard: Shard) -> dict[str, bytes]:
    return dict.fromkeys(msgpack.decode(shard.buckets), b"")


def _digest(tree: Tree, path: str) -> str:
    return tree.manifest.files[path].digest + tree.role(path)


def _read(tree: Tree, path: str) -> Shard:
    source, outline = tree.manifest.files[path], tree.facts.outline(path)
    is_for_tests = source.role != "business" or any("test" in statement.specifier for statement in outline.imports)
    text = tree.read(path) if is_for_tests else ""
    try:
        if source.role == "test" and tree.is_python(path):
            interface, usage = lexed_scopes(text, outline)
        else:
            interface, usage = scopes_of(tree.code(path), outline.line_count, tree.language(path))
    except RecursionError:
        interface, usage = Interface(), Usage()
    unplaced = [replace(scope, line=0, last_line=0) for scope in interface.scopes.values()]
    interface_digest = xxh3_64_hexdigest(msgpack.encode((unplaced, interface.names, interface.stars)))
    sends = tuple(sends_in(text, tree.conventions))
    return Shard(_digest(tree, path), msgpack.encode(interface), interface_digest, msgpack.encode(usage), sends)


def _linked(tree: Tree, path: str, shard: Shard, resolver: Resolver) -> tuple[Shard, dict[str, bytes]]:
    resolver.consulted = set()
    edges, interface = FileEdges(path, tree), resolver.interface(path)
    definitions = Definitions(edges, interface, resolver, tree)
    definitions.link()
    asking = definitions.fixtures if tree.role(path) == "business" else interface.scopes
    Uses(edges, resolver, tree).link(interface, msgpack.decode(shard.usage, type=Usage), asking)
    for edge in _import_edges(tree, edges, interface):
        edges.add(edge.source, edge.target, edge.kind, edge.line, sure=edge.sure)
    parts = packed_by_bucket(edges.all())
    own = msgpack.encode(edges.all() if tree.role(path) == "business" else [])
    consulted = tuple(sorted(resolver.consulted))
    return replace(shard, consulted=consulted, buckets=msgpack.encode(list(parts)), edges=own), parts


def _import_edges(tree: Tree, edges: FileEdges, interface: Interface) -> Iterator[Edge]:
    path, outline = edges.path, tree.facts.outline(edges.path)
    load, unexplained = f"{path}::", set(tree.imported[path])
    # What could not be read may use anything that it imports; so may a client that is typed after its server.
    is_opaque = bool(outline.fault) or not interface.scopes
    has_typed_client = any(matches(tree.conventions.typed_clients, found.specifier) for found in outline.imports)
    has_packages = tree.language(path).has_packages
    for statement in outline.imports:
        scope = scope_at(interface, statement.line, kinds=("function",))
        source = load if edges.is_test else edges.node(scope)
        modules = tree.modules_named(path, statement.specifier)
        parts = (tree.submodule(stem, name) for _, stem in modules for name, _ in statement.names)
        for file, _ in filter(None, (*modules, *(parts if has_packages else ()))):
            unexplained.discard(file)
            if is_opaque or (has_typed_client and statement.kind == "type"):
                yield Edge(load, f"{file}::{EVERYTHING}", "loads", statement.line, sure=False)
            elif statement.kind == "dynamic" and tree.is_python(path):
                yield Edge(source, f"{file}::{EVERYTHING}", "loads", statement.line, sure=False)
            elif statement.kind != "type":
                yield Edge(source, f"{file}::", "imports", statement.line)
    yield from (Edge(load, f"{file}::{EVERYTHING}", "loads", sure=False) for file in sorted(unexplained))
    if is_opaque:
        yield Edge(load, f"{path}::{EVERYTHING}", "loads", sure=False)
    packages = (child(folder, "__init__.py") for folder in folders_above(path)) if has_packages else ()
    if parent := next((package for package in packages if package != path and tree.role(package)), None):
        yield Edge(load, f"{parent}::", "imports")
