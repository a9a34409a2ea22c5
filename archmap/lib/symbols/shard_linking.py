"""Makes a file's shard in two steps: it is read alone, then linked against the interfaces of the others."""

from collections.abc import Iterable, Iterator

from msgspec import Raw, msgpack
from msgspec.structs import replace

from archmap.lib.model.conventions import matches
from archmap.lib.model.keeper import digest_of
from archmap.lib.model.paths import child, folders_above
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import EVERYTHING, Edge, Interface, Usage
from archmap.lib.symbols.definitions import Definitions
from archmap.lib.symbols.edge_index import packed_by_bucket
from archmap.lib.symbols.lexing import lexed_scopes
from archmap.lib.symbols.linking import FileEdges, Uses
from archmap.lib.symbols.requests import sends_in
from archmap.lib.symbols.resolving import WORD, Resolver
from archmap.lib.symbols.scopes import scopes_of
from archmap.lib.symbols.shards import Shard, packed, unpacked, words_of
from archmap.lib.symbols.syntax import scope_at
from archmap.lib.symbols.tree import Tree

_LOADS_BY_NAME = lazy("import|load|pkg|entry|symbol|resolve|plug|locate")


def read(tree: Tree, path: str) -> Shard:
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
    interface_digest = digest_of(interface.unplaced_scopes, interface.names, interface.stars)
    sends = tuple(sends_in(text, tree.conventions))
    defined = " ".join(("", *sorted(words_of(" ".join((*interface.scopes, *interface.names)))), ""))
    imported = (name for found in outline.imports for name in (found.specifier, *(name for name, _ in found.names)))
    loads = not tree.is_python(path) or any(map(_LOADS_BY_NAME.search, imported))
    return Shard(source, Raw(msgpack.encode(defined)), packed(interface), interface_digest, packed(usage), sends, loads)


def linked(
    tree: Tree, path: str, shard: Shard, interface: Interface, resolver: Resolver
) -> tuple[Shard, dict[str, bytes]]:
    """With its edges by bucket."""
    resolver.consulted = {path}
    edges = FileEdges(path, tree)
    definitions = Definitions(edges, interface, resolver, tree)
    definitions.link()
    asking = definitions.fixtures if tree.role(path) == "business" else interface.scopes
    Uses(edges, resolver, tree).link(interface, unpacked(shard.usage, Usage), asking)
    for edge in _import_edges(tree, edges, interface, resolver):
        edges.add(edge.source, edge.target, edge.kind, edge.line, sure=edge.sure)
    words = {entry for entry in resolver.consulted if entry.startswith(WORD)}
    consulted = sorted(resolver.consulted - words)
    shard = replace(
        shard,
        consulted=packed(consulted),
        words=packed(sorted(words)),
        resolution=resolution(tree, path, consulted, resolver),
        edges=packed(edges.all()),
    )
    return shard, packed_by_bucket(edges.all())


def resolution(tree: Tree, path: str, consulted: Iterable[str], resolver: Resolver) -> str:
    """All that linking a file takes from which files there are, from how imports resolve, and from star imports."""
    answers = [resolver.answer(question) for question in consulted]
    return digest_of(answers, tree.imported[path], tree.imports.beyond.get(path), _package_around(tree, path))


def _import_edges(tree: Tree, edges: FileEdges, interface: Interface, resolver: Resolver) -> Iterator[Edge]:
    path, outline = edges.path, tree.facts.outline(edges.path)
    load, unexplained = f"{path}::", set(tree.imported[path])
    # What could not be read may use anything that it imports; so may a client that is typed after its server.
    is_opaque = bool(outline.fault) or not interface.scopes
    has_typed_client = any(matches(tree.conventions.typed_clients, found.specifier) for found in outline.imports)
    has_packages = tree.language(path).has_packages
    for statement in outline.imports:
        scope = scope_at(interface, statement.line, kinds=("function",))
        source = load if edges.is_test else edges.node(scope)
        modules = resolver.modules_named(path, statement.specifier)
        parts = (resolver.submodule(stem, name) for _, stem in modules for name, _ in statement.names)
        for file, _ in filter(None, (*modules, *(parts if has_packages else ()))):
            unexplained.discard(file)
            if is_opaque or (has_typed_client and statement.kind == "type"):
                yield Edge(load, f"{file}::{EVERYTHING}", "loads", statement.line, sure=False)
            elif statement.kind == "dynamic" and tree.is_python(path):
                yield Edge(source, f"{file}::{EVERYTHING}", "loads", statement.line, sure=False)
            elif statement.kind != "type":
                yield Edge(source, f"{file}::", "imports", statement.line)
    unexplained.update(tree.imports.beyond.get(path, ()))
    yield from (Edge(load, f"{file}::{EVERYTHING}", "loads", sure=False) for file in sorted(unexplained))
    if is_opaque:
        yield Edge(load, f"{path}::{EVERYTHING}", "loads", sure=False)
    if parent := _package_around(tree, path):
        yield Edge(load, f"{parent}::", "imports")


def _package_around(tree: Tree, path: str) -> str:
    packages = (child(folder, "__init__.py") for folder in folders_above(path))
    found = (package for package in packages if package != path and tree.role(package))
    return next(found, "") if tree.language(path).has_packages else ""
