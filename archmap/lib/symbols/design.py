"""A tree's design, from its index and its imports."""

from collections.abc import Iterable, Iterator

from archmap import __version__
from archmap.lib.model.design import ANSWER, Design, FileDesign, Guard, RouteDesign, StoreDesign
from archmap.lib.model.imports import FileImports
from archmap.lib.model.index import Api, Parameter, Storage, file_of, symbol_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Field
from archmap.lib.model.secrets import masked
from archmap.lib.symbols.tree import Tree

_INVALID = (422,)  # a framework's answer to a faulty parameter
# Each may hide a route, a guard or a store that is still there.
_GAPS = frozenset(
    {
        "not-evaluated",
        "evaluation-limit",
        "sql-unparsed",
        "unresolved-route",
        "unresolved-mount",
        "unresolved-prefix",
        "unresolved-table",
        "unmounted-router",
    }
)
_INNER_PART = lazy(r"#\d+|\.(?:<function>|__call__|canActivate|use)(?=[.#]|$)")


def design_of(tree: Tree) -> Design:
    index, facts, none = tree.index, tree.facts, FileImports()
    offers = tree.keeper.rows("offers", str, tree.manifest.digests("business"), facts.offers).every()
    files = {
        path: FileDesign(module, tree.imports.business.get(path, none), offers[path])
        for path, module in sorted(index.module_ids().items())
    }
    unreadable = (problem for problem in tree.manifest.skipped if problem.slug == "unreadable")
    gaps: dict[str, set[str]] = {}
    for problem in (
        *facts.faults(files),
        *unreadable,
        *(problem for problem in index.unresolved if problem.slug in _GAPS),
    ):
        gaps.setdefault(problem.file, set()).add(problem.slug)
    unread = tuple(sorted(f"{found.kind} {found.name}" for found in index.not_read))
    return Design(
        __version__,
        files,
        _routes(tree),
        tuple(map(_store, index.storages, _columns(tree))),
        {path: tuple(sorted(gaps[path])) for path in sorted(gaps)},
        unread,
    )


def _routes(tree: Tree) -> tuple[RouteDesign, ...]:
    apis = tree.index.apis
    guards = [tree.digests.get(file_of(guard)) for guard in sorted({guard for api in apis for guard in api.guards})]
    kind = tuple[RouteDesign, ...]
    return tree.keeper.value("route_designs", kind, (apis, guards), lambda: tuple(_route(api, tree) for api in apis))


def _route(api: Api, tree: Tree) -> RouteDesign:
    contract = {masked(part): masked(description) for part, description in _contract(api)}
    guards = tuple(dict.fromkeys(_guards(api, tree)))
    taken = [parameter for parameter in api.parameters if parameter.name in api.guard_parameters]
    statuses = (*api.guard_codes, *_INVALID * bool(taken))
    through_guards = (*map(str, statuses), *(masked(part) for parameter in taken for part, _ in _parts(parameter)))
    return RouteDesign(masked(api.key), api.file, api.line, api.handler, guards, contract, through_guards)


def _guards(api: Api, tree: Tree) -> Iterator[Guard]:
    for guard in api.guards:
        path, symbol = file_of(guard), symbol_of(guard)
        units, top = tree.facts.units(path) if tree.role(path) else {}, symbol.partition(".")[0]
        body = "".join(digest[:8] for name, digest in units.items() if name.partition(".")[0] == top)
        name = _INNER_PART.sub("", symbol)
        yield from (Guard(masked(name), masked(given), body) for given in api.guard_arguments.get(guard, ("",)))


def _parts(parameter: Parameter) -> Iterable[tuple[str, str]]:
    """A structure is told by its fields, so that renaming its class changes nothing."""
    name = f"{parameter.location} {parameter.name}"
    if parameter.fields:
        return _fields("body" if parameter.location == "body" else name, parameter.fields)
    return [(name, _described(parameter.type, parameter.constraints))]


def _contract(api: Api) -> Iterator[tuple[str, str]]:
    yield from (part for parameter in api.parameters for part in _parts(parameter))
    if api.returns and not api.return_fields:
        yield ANSWER, api.returns
    yield from _fields(ANSWER, api.return_fields)
    yield from ((str(status), "") for status in (*api.success_codes, *api.error_codes))


def _fields(owner: str, fields: Iterable[Field]) -> Iterator[tuple[str, str]]:
    return ((f"{owner}.{field.name}", _described(field.type, field.constraints)) for field in fields)


def _columns(tree: Tree) -> list[dict[str, str]]:
    """Of each store."""
    fields = [() if store.is_only_described else store.fields for store in tree.index.storages]

    def described() -> list[dict[str, str]]:
        return [{masked(f.name): masked(_described(f.type, f.constraints)) for f in own} for own in fields]

    return tree.keeper.value("column_designs", list[dict[str, str]], fields, described)


def _store(store: Storage, columns: dict[str, str]) -> StoreDesign:
    writers: dict[str, int] = {}
    for use in sorted(store.uses, key=lambda use: (use.function, use.line)):
        if use.operation != "read":
            writers.setdefault(use.function, use.line)
    return StoreDesign(masked(store.name), store.kind, store.file or "", store.line or 0, columns, writers)


def _described(kind: str, constraints: Iterable[str]) -> str:
    return ", ".join(filter(None, (kind, *sorted(constraints))))
