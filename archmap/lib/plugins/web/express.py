"""Express: applications, routers and their routes."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Made, Member, Rules, Unknown, Value, name_of, root, text
from archmap.lib.model.findings import Router
from archmap.lib.plugins.web import node_routes

_APPLICATIONS = ("express", "Express", "Application")
_MAKERS = {
    "express": (*_APPLICATIONS, "Router", "IRouter"),
    "express-serve-static-core": (*_APPLICATIONS, "Router", "IRouter"),
    "express-promise-router": ("express-promise-router",),
}
rules = Rules(*_MAKERS)


def router_of(at: Frame, value: Value) -> Router | None:
    if made := api.made_by(at, value, _MAKERS):
        return Router(node_routes.key_of(made), "Express", is_root=name_of(made) in _APPLICATIONS, joins="trimmed")
    return None


@rules.on_call(*node_routes.METHODS)
def _route(at: Frame, call: Made) -> Value:
    if not call.args:
        return None
    owner = call.receiver
    if type(owner) is Made and name_of(owner) == "route":
        holder, paths, chain = owner.receiver, owner.argument(0), call.args
    else:
        holder, paths, chain = owner, call.args[0], call.args[1:]
    router = chain and (router_of(at, holder) or _presumed(holder, paths, chain[-1]))
    if not router:
        return None
    if name_of(call) == "all" and node_routes.passes_on(at, chain[-1]):  # it guards the routes that follow
        node_routes.use(at, Made(call.callee, (paths, *chain), site=call.site), router, _mounted)
    else:
        node_routes.declare(at, call, router, paths, chain)
    return owner


def _presumed(holder: Value, paths: Value, handler: Value) -> Router | None:
    """A parameter that no call explains is a router if it is named and used like one."""
    is_named = isinstance(holder, Unknown | Member) and name_of(holder) in ("app", "router")
    is_handler = node_routes.parameter_names(handler)[:2] in (["req", "res"], ["request", "response"])
    if is_named and is_handler and type(root(holder)) is Unknown and text(paths).startswith("/"):
        return Router("", "Express", is_root=name_of(holder) == "app", joins="trimmed")
    return None


@rules.on_call("use")
def _use(at: Frame, call: Made) -> Value:
    parent = router_of(at, call.receiver)
    if parent is None:
        return None
    node_routes.use(at, call, parent, _mounted)
    return call.receiver


def _mounted(at: Frame, value: Value) -> tuple[str, Router] | None:
    router = router_of(at, value)
    return ("", router) if router else None


@rules.on_call("set", "enable", "disable", "engine", "param")
def _configured(at: Frame, call: Made) -> Value:
    """These return the application, so that calls can be chained."""
    return call.receiver if type(call.receiver) is Made and router_of(at, call.receiver) else None
