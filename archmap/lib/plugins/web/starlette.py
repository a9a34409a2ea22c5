"""Starlette: lists of routes, mounts and endpoint classes, also inside and around FastAPI applications."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    Made,
    Member,
    Rules,
    Value,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.findings import Endpoint, Intercepts, Mount, Router
from archmap.lib.plugins.web import fastapi, flask, python_views
from archmap.lib.plugins.web.guards import check_of

rules = Rules("starlette", opaque=("starlette",))

_PACKAGES = ("starlette", "fastapi")


def _own_router(at: Frame, value: Value) -> Router | None:
    made = api.library_object(at, python_views.behind_router(value), "starlette", "Starlette", "Router")
    return Router(made.site, "Starlette", is_root=name_of(made) == "Starlette") if made else None


def _router_of(at: Frame, value: Value) -> Router | None:
    """Also behind middleware."""
    router = _own_router(at, value) or fastapi.router_of(at, value) or flask.router_of(at, value)
    router = router or api.foreign_router(at, value)
    call = value.call if type(value) is Instance else value
    if router is None and type(call) is Made and name_of(call).endswith("Middleware"):
        return _router_of(at, call.argument(0, "app"))
    return router


@rules.on_call("Starlette", "Router", "FastAPI", "APIRouter")
def _made(at: Frame, call: Made) -> Value:
    if package_of(call) in _PACKAGES:
        _fill(at, call, call)
    return None


@rules.on_construction
def _subclassed(at: Frame, app: Instance) -> None:
    for package, *names in (("starlette", "Starlette", "Router"), ("fastapi", "FastAPI", "APIRouter")):
        if made := api.library_object(at, app, package, *names):
            _fill(at, app, made)


def _fill(at: Frame, app: Value, call: Made) -> None:
    routes = call.argument({"Starlette": 1, "Router": 0}.get(name_of(call)), "routes")
    for listed in items(call.keyword("middleware")):
        _intercept(at, app, listed.argument(0, "cls") if type(listed) is Made else None, listed)
    if routes is not None and (router := _router_of(at, app)):
        _read(at, router, "", routes, place_of(call.site))


@rules.on_call("add_middleware", "middleware()")
def _middleware(at: Frame, call: Made) -> Value:
    owner = call.callee.receiver if type(call.callee) is Made else call.receiver
    _intercept(at, owner, call.argument(0, "middleware_class"), call)
    return None


def _intercept(at: Frame, app: Value, middleware: Value, call: Value) -> None:
    middleware = (call.keyword("dispatch") if type(call) is Made else None) or middleware
    if isinstance(middleware, Function | Class) and (router := _router_of(at, app)):
        check = check_of(at, middleware, "incidental", ("dispatch", "__call__"))
        at.note(Intercepts(router, "", (check,), is_ordered=False))


def _read(at: Frame, router: Router, prefix: str, routes: Value, site: str, namespace: str = "") -> None:
    for route in items(routes):
        kind = name_of(route) if package_of(route) in _PACKAGES else ""
        if type(route) is Made and kind.endswith("Route"):
            _serve(at, router, prefix, route, route.argument(1, "endpoint"), namespace)
        elif type(route) is Made and kind in ("Mount", "Host"):
            path = prefix + (text(route.argument(0, "path")).rstrip("/") if kind == "Mount" else "")
            inner = namespace + "".join(python_views.namespaces_of(route.keyword("name"), ":"))
            _read(
                at, router, path, route.argument(2, "routes") if kind == "Mount" else None, place_of(route.site), inner
            )
            if child := _router_of(at, route.argument(1, "app")):
                at.note(Mount(router, child, path, place_of(route.site), namespaces=(inner,)))
            elif route.argument(1, "app") is not None:
                _mount_unread(at, router, path, route)
        else:
            child = _router_of(at, route.owner) if type(route) is Member and route.name == "routes" else None
            at.note(Mount(router, child, prefix, site, namespaces=(namespace,)))


@rules.on_call("mount")
def _mount(at: Frame, call: Made) -> Value:
    app = call.argument(1, "app")
    parent, child = _router_of(at, call.receiver), _router_of(at, app)
    if parent and child and not (fastapi.router_of(at, call.receiver) and fastapi.router_of(at, app)):
        at.note(fastapi.mount_of(parent, child, call))
    elif parent and not child:
        _mount_unread(at, parent, text(call.argument(0, "path")), call)
    return None


def _mount_unread(at: Frame, parent: Router, path: str, call: Made) -> None:
    app = call.argument(1, "app")
    if not api.library_object(at, app, api.origin(at, app), "StaticFiles"):
        is_supplied = bool(api.origin(at, app)) or isinstance(app, Instance | Function)
        at.note(Mount(parent, None, path, place_of(call.site), is_supplied=is_supplied))


@rules.on_call("append", "extend")
def _appended(at: Frame, call: Made) -> Value:
    routes = call.receiver
    if type(routes) is Member and routes.name == "routes" and (router := _router_of(at, routes.owner)):
        _read(at, router, "", call.argument(0), place_of(call.site))
    return None


@rules.on_call("route()", "websocket_route()", "add_route", "add_websocket_route")
def _added(at: Frame, call: Made) -> Value:
    is_decorator = type(call.callee) is Made
    rule = call.callee if type(call.callee) is Made else call
    router, endpoint = _own_router(at, rule.receiver), call.argument(0 if is_decorator else 1, "route", "endpoint")
    if router is None:
        return None
    _serve(at, router, "", rule, endpoint)
    return endpoint or UNKNOWN


def _serve(at: Frame, router: Router, prefix: str, rule: Made, written: Value, namespace: str = "") -> None:
    endpoint, wrappers = python_views.unwrapped(written)
    listed = python_views.listed_methods(rule.keyword("methods"))
    defined = python_views.defined_methods(at, endpoint) if type(endpoint) is Class else {}
    handlers: dict[str, Value] = {method: defined[method] for method in listed or defined if method in defined}
    if "websocket" in name_of(rule).lower():
        handlers = {"WEBSOCKET": endpoint}
    elif not defined:  # anything but a function is an application of its own, which takes every method
        handlers = dict.fromkeys(listed or ("GET" if type(endpoint) is Function else "ANY",), endpoint)
    path, site = prefix + text(rule.argument(0, "path")), place_of(rule.site)
    name = known_text(rule.keyword("name")) or name_of(endpoint)
    for method, handler in handlers.items():
        guards, codes = python_views.checks_around(at, handler, wrappers)
        function = handler.id if isinstance(handler, Function | Class) else ""
        with python_views.named(at, name and namespace + name):
            at.note(
                Endpoint(router, (method,), path, site, function, name_of(handler), error_codes=codes, guards=guards)
            )
