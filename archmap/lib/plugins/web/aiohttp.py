"""aiohttp's server: applications, route tables, route definitions and class-based views."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Library,
    Made,
    Member,
    Rules,
    Unknown,
    Value,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.findings import Endpoint, Mount, Router
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.web import python_views
from archmap.lib.plugins.web.guards import check_of

rules = Rules("aiohttp")

_NAME = "aiohttp"
_MAKERS = ("Application", "UrlDispatcher", "RouteTableDef")
_KINDS = (*python_views.VIEW_METHODS, "route", "view")
_SOME_APPLICATION = Router("", _NAME, is_root=True)
_PATTERN_WITH_SLASH = lazy(r"(?<=\w):[^{}]*/[^{}]*(?=\})")  # would pass for the end of a segment


@rules.on_router
def _router(at: Frame, value: Value) -> Router | None:
    made = api.library_object(at, python_views.behind_router(value), _NAME, *_MAKERS)
    if made is None:
        return None
    own = (step for step in items(made.keyword("middlewares")) if not package_of(step))
    checks = tuple(check_of(at, step, "incidental") for step in own)
    return Router(made.site, _NAME, is_root=name_of(made) != "RouteTableDef", guards=checks)


def _parent(at: Frame, call: Made) -> Router | None:
    """A `setup_routes(app)` often says nothing of its argument."""
    holder = call.receiver
    is_likely = name_of(holder) in ("router", "app") and type(api.root(holder)) is Unknown
    return _router(at, holder) or (_SOME_APPLICATION if is_likely else None)


@rules.on_call(*_KINDS)
def _defined(at: Frame, call: Made) -> Value:
    """`web.get(path, handler)` and `routes.get(path)` are no requests."""
    return (
        call
        if _is_definition(call) or (_router(at, call.receiver) and name_of(call.receiver) == "RouteTableDef")
        else None
    )


def _is_definition(value: Value) -> bool:
    return type(value) is Made and type(value.callee) is Library and value.callee.name.startswith("aiohttp.web")


@rules.on_call(*(f"{kind}()" for kind in _KINDS))
def _decorated(at: Frame, call: Made) -> Value:
    rule = call.callee
    if type(rule) is not Made or (table := _router(at, rule.receiver)) is None:
        return None
    _serve(at, table, Made(rule.callee, rule.args, (*rule.keywords, ("handler", call.argument(0))), rule.site))
    return call.argument(0) or UNKNOWN


@rules.on_call(*(f"add_{kind}" for kind in _KINDS))
def _added(at: Frame, call: Made) -> Value:
    holder = call.receiver
    if type(holder) is Made and name_of(holder) == "add_resource":  # which has the path
        args = (call.argument(0, "method"), holder.argument(0, "path"), call.argument(1, "handler"))
        call = Made(Member(holder.receiver, "add_route"), args, holder.keywords, call.site)
    is_foreign = name_of(call) == "add_route" and text(call.argument(0)).startswith("/")  # Starlette's, or Falcon's
    if is_foreign or (router := _parent(at, call)) is None:
        return None
    _serve(at, router, call)
    return call


@rules.on_call("add")
def _with_cors(at: Frame, call: Made) -> Value:
    """aiohttp-cors gives back the resource that it is given."""
    return call.argument(0) if name_of(call.argument(0)) == "add_resource" else None


@rules.on_call("add_routes")
def _added_all(at: Frame, call: Made) -> Value:
    if (router := _parent(at, call)) is None:
        return None
    for route in items(call.argument(0, "routes")):
        if type(route) is not Made or not _is_definition(route) or name_of(route) == "RouteTableDef":
            at.note(Mount(router, _router(at, route), "", f"{place_of(call.site)}:routes"))
        elif name_of(route) in _KINDS:
            _serve(at, router, route)
    return call


@rules.on_call("add_subapp", "add_domain")
def _mounted(at: Frame, call: Made) -> Value:
    if parent := _parent(at, call):
        prefix = text(call.argument(0, "prefix")).rstrip("/") if name_of(call) == "add_subapp" else ""
        at.note(Mount(parent, _router(at, call.argument(1, "subapp")), prefix, place_of(call.site)))
    return None


def _serve(at: Frame, router: Router, rule: Made) -> None:
    kind = name_of(rule).removeprefix("add_")
    start = int(kind == "route")
    method = text(rule.argument(0, "method")).upper() if start else "*" if kind == "view" else kind.upper()
    if start and type(given := rule.argument(0, "method")) is Library:  # `hdrs.METH_GET`
        method = name_of(given).removeprefix("METH_")
    view, wrappers = python_views.unwrapped(rule.argument(start + 1, "handler"))
    handlers: dict[str, Value] = {"ANY" if method == "*" else method: view}
    if type(view) is Class and (defined := python_views.defined_methods(at, view)):
        handlers = {verb: own for verb, own in defined.items() if method in ("*", "ANY", verb)}
    path = _PATTERN_WITH_SLASH.sub("", text(rule.argument(start, "path")))
    names = tuple(filter(None, [known_text(rule.keyword("name"))]))
    for verb, handler in handlers.items():
        guards, codes = python_views.checks_around(at, handler, wrappers)
        function = handler.id if isinstance(handler, Function | Class) else ""
        site = place_of(rule.site)
        at.note(
            Endpoint(router, (verb,), path, site, function, name_of(handler), (), "", (), codes, guards, names=names)
        )
