"""Koa: applications, koa-router and koa-mount."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Made, Rules, Value, entry, name_of, package_of, text
from archmap.lib.model.findings import Prefixed, Router
from archmap.lib.plugins.web import node_routes

_MAKERS = {
    "koa": ("koa", "Application"),
    "koa-router": ("koa-router", "Router"),
    "@koa/router": ("@koa/router", "Router"),
}
rules = Rules(*_MAKERS)


def router_of(at: Frame, value: Value) -> Router | None:
    for package, names in _MAKERS.items():
        if made := api.library_object(at, value, package, *names):
            prefix = text(entry(made.argument(0), "prefix") or "")
            return Router(node_routes.key_of(made), "Koa", prefix, package == "koa", joins="trimmed")
    return None


@rules.on_call(*node_routes.METHODS)
def _route(at: Frame, call: Made) -> Value:
    router = None if len(call.args) < 2 else router_of(at, call.receiver)
    if router is None:
        return None
    paths, *chain = call.args[1:] if node_routes.is_path(call.args[1]) else call.args  # a name may come first
    node_routes.declare(at, call, router, paths, chain)
    return call.receiver


@rules.on_call("use")
def _use(at: Frame, call: Made) -> Value:
    parent = router_of(at, call.receiver)
    if parent is None:
        return None
    node_routes.use(at, call, parent, _mounted)
    return call.receiver


@rules.on_call("prefix")
def _prefix(at: Frame, call: Made) -> Value:
    router = router_of(at, call.receiver)
    if router is None:
        return None
    at.note(Prefixed(router, text(call.argument(0))))
    return call.receiver


def _mounted(at: Frame, value: Value) -> tuple[str, Router] | None:
    if type(value) is not Made or not value.site:
        return None
    if package_of(value) == "koa-mount" and value.args:
        child = value.args[-1]
        prefix, router = _mounted(at, child) or ("", router_of(at, child))
        own = text(value.args[0]).rstrip("/") if len(value.args) > 1 else ""
        return (own + prefix, router) if router else None
    router = router_of(at, value.receiver) if name_of(value) in ("routes", "middleware") else None
    return ("", router) if router else None
