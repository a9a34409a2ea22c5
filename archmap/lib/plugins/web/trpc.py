"""tRPC: routers, their procedures, and the calls of its typed clients."""

from http import HTTPStatus

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Module,
    Rules,
    Value,
    entry,
    id_of,
    known_text,
    name_of,
    package_of,
    place_of,
)
from archmap.lib.model.findings import Endpoint, Invokes, Mount, Router
from archmap.lib.model.index import Parameter
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import referred
from archmap.lib.plugins.web import node_routes, node_validators

_SERVER = "@trpc/server"
# A procedure's arguments are the calls that built it, kept side by side so that a long chain stays shallow.
_PROCEDURE, _ROUTER = Library("trpc.procedure", "trpc procedure"), Library("trpc.router", "trpc procedure")
rules = Rules(_PROCEDURE.package)

_KINDS = ("query", "mutation", "subscription")
_STATUSES = {status.name: int(status) for status in HTTPStatus} | {
    "PARSE_ERROR": 400,
    "METHOD_NOT_SUPPORTED": 405,
    "TIMEOUT": 408,
    "PAYLOAD_TOO_LARGE": 413,
    "UNPROCESSABLE_CONTENT": 422,
    "CLIENT_CLOSED_REQUEST": 499,
}
# What follows a procedure's name on a client. The second kind also applies to whole routers, or has other meanings.
_CALLS = lazy(
    r"use(?:Suspense|Prefetch|Lazy)?(?:Infinite)?Query|useMutation|useSubscription|create(?:Infinite)?Query"
    r"|createMutation|(?:query|infiniteQuery|mutation|subscription)Options|(?:query|infiniteQuery|mutation)Key"
)
_OTHER_USES = lazy(
    r"query|mutate|subscribe|(?:pre)?fetch(?:Infinite)?|ensureData|invalidate|refetch|reset|cancel"
    r"|[gs]et(?:Infinite|Queries)?Data|(?:query|infiniteQuery|path)Filter|pathKey"
)
_CLIENT = lazy(r"(?i)\$?(?:\w*(?:trpc\w*|caller|client|api|utils)|helpers|ssg)")


@rules.on_call("use", "input", "output", "meta", "concat", "unstable_concat", *_KINDS)
def _built(at: Frame, call: Made) -> Value:
    owner = call.receiver
    if type(owner) is Made and owner.callee == _PROCEDURE:
        steps = owner.args
    elif package_of(owner) == _SERVER and name_of(owner) == "procedure":
        steps = ()
    else:
        return None
    given = call.argument(0)
    step = Made(Library(name_of(call)), (given,))
    more = given.args if type(given) is Made and given.callee == _PROCEDURE else (step,)
    return Made(_PROCEDURE, (*steps, *more), site=call.site, depth=1)


def _router(site: str) -> Router:
    return Router(place_of(site), "tRPC", is_root=True)


@rules.on_call("router", "mergeRouters")
def _routes(at: Frame, call: Made) -> Value:
    if package_of(call) != _SERVER:
        return None
    for position, given in enumerate(call.args):
        _add(at, _router(call.site), "", given, f"{place_of(call.site)}/{position}")
    return Made(_ROUTER, site=call.site, depth=1)


def _add(at: Frame, router: Router, name: str, value: Value, site: str) -> None:
    start = f"{name}." if name else ""
    if type(value) is Made and package_of(value) == _SERVER and name_of(value).endswith("lazy"):
        value = _loaded(at, referred(at, value.argument(0)))
    if type(value) is Mapping:
        for key, inner in value.entries.items():
            _add(at, router, start + key, inner, f"{site}.{key}")
    elif type(value) is Made and value.callee == _PROCEDURE and name_of(value.args[-1]) in _KINDS:
        _declare(at, router, name, value)
    else:
        child = _router(value.site) if type(value) is Made and value.callee == _ROUTER else None
        at.note(Mount(router, child, start, site))


def _loaded(at: Frame, value: Value) -> Value:
    """Of `import("./users")`, which has one export, or of `import("./users").then((m) => m.usersRouter)`."""
    module = value.receiver if type(value) is Made and name_of(value) == "then" else value
    if type(module) is not Module:
        return value
    chosen = [name_of(referred(at, value.argument(0)))] if type(value) is Made else api.exported_names(at, module.path)
    return api.module_member(at, module, chosen[0]) if chosen else value


def _declare(at: Frame, router: Router, name: str, procedure: Made) -> None:
    steps = [(name_of(step), step.argument(0)) for step in procedure.args if type(step) is Made]
    kind, handler = steps[-1][0], node_routes.unwrapped(steps[-1][1])
    inputs = [schema for how, schema in steps if how == "input"]
    parameters = [
        parameter
        for schema in inputs
        for parameter in list(node_validators.parameters_of(schema, "body")) or [Parameter("input", "body")]
    ]
    returns, fields = shapes.shape_of(at, api.summary(at, handler).value if type(handler) is Function else None)
    endpoint = Endpoint(
        router,
        (kind.upper(),),
        name,
        f"{place_of(procedure.site)}/{name}",
        handler=id_of(handler),
        handler_name=name_of(handler),
        parameters=tuple(parameters),
        returns=returns,
        return_fields=fields,
        error_codes=(400,) if inputs else (),
        guards=node_routes.checks_of(at, (node_routes.unwrapped(step) for how, step in steps if how == "use")),
    )
    at.note(endpoint)


@rules.on_call("TRPCError")
def _error(at: Frame, call: Made) -> Value:
    status = _STATUSES.get(known_text(entry(call.argument(0), "code")))
    return replace(call, keywords=(("status", status),)) if status else None


@rules.on_any_call
def _invoked(at: Frame, call: Made) -> Value:
    """`api.users.list.useQuery()`, or on the server `caller.users.list()`."""
    names, client = list[str](), call.callee
    while type(client) is Member:
        names.insert(0, client.name)
        client = client.owner
    package = package_of(client)
    is_typed = type(client) is Made and (package.startswith(("@trpc/", "trpc")) and client.callee != _PROCEDURE)
    names = [*client.name.split("."), *names] if type(client) is Library else [name_of(client), *names]
    if len(names) < 2:
        return None
    is_call = _CALLS.fullmatch(names[-1]) is not None
    is_sent = names[-1] in ("query", "mutate")
    may_start_here = is_typed or is_call or (is_sent and len(names) > 3)
    starts = [1] * may_start_here + [start for start, name in enumerate(names, 1) if _CLIENT.fullmatch(name)]
    ends = [-1] if is_call else [-1, None] if _OTHER_USES.fullmatch(names[-1]) else [None]
    paths = tuple(dict.fromkeys(filter(None, (".".join(names[start:end]) for start in starts for end in ends))))
    if paths:
        at.note(Invokes(paths, is_sure=is_typed and (is_call or is_sent), is_direct=ends == [None]))
    return None
