"""NestJS: the classes that modules bind to tokens, and the middleware that they apply."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    Made,
    Rules,
    Value,
    entry,
    name_of,
    package_of,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Intercepts
from archmap.lib.plugins.decorated import options_of, referred
from archmap.lib.plugins.web import nestjs
from archmap.lib.plugins.web.guards import check_of
from archmap.lib.plugins.web.node_routes import flattened

rules = Rules()


def _listed(at: Frame, module: Value, section: str) -> list[Value]:
    return list(flattened([options_of(nestjs.module_metadata(at, module)).get(section)]))


def _bindings(at: Frame) -> dict[Value, list[Class]]:
    found: dict[Value, list[Class]] = {}
    for path in api.files_matching(at, r"\.module\.ts$"):
        values = (node.value for node in api.statements_of(at, path) if type(node) is code.Assign)
        for module in (api.top_level_value(at, path, value.name) for value in values if type(value) is code.Class):
            for provider in _listed(at, module, "providers"):
                if type(bound := entry(provider, "useClass", "useExisting")) is Class:
                    found.setdefault(entry(provider, "provide"), []).append(bound)
    return found


def _bound_to(at: Frame, token: Value) -> list[Class]:
    nothing: dict[Value, list[Class]] = {}
    return api.remembered(at, "nestjs bindings", lambda: _bindings(at), nothing).get(token, [])


@rules.on_injection
def _injected(at: Frame, marker: Value) -> Value:
    if type(marker) is not Made or name_of(marker) != "Inject" or package_of(marker) != nestjs.COMMON:
        return None
    token = referred(at, marker.argument(0))
    bound = [token] if type(token) is Class else _bound_to(at, token)
    return Instance(bound[0]) if bound else None


@rules.on_abstract_call
def _implemented(at: Frame, call: Made) -> Value:
    """Where settings choose between several bindings, each may run."""
    owner = call.receiver
    if type(owner) is not Instance:
        return None
    methods = (api.attribute(at, Instance(cls), name_of(call)) for cls in _bound_to(at, owner.cls))
    results = [api.invoke(at, method, call.args) for method in methods if type(method) is Function]
    return results[0] or UNKNOWN if results else None


@rules.on_call("forRoutes")
def _applied(at: Frame, call: Made) -> Value:
    if type(applied := call.receiver) is not Made or name_of(applied) != "apply":
        return None
    steps = (api.attribute(at, Instance(step), "use") if type(step) is Class else step for step in applied.args)
    guards = tuple(check_of(at, step, "listed") for step in steps if type(step) is Function)
    for route in call.args:
        path = "" if type(route) is Class else text(entry(route, "path") or route)
        prefix, method = path.partition("*")[0].rstrip("{"), name_of(entry(route, "method"))
        only = method if prefix == path and method != "ALL" else ""
        for controller in [route] if type(route) is Class else _listed(at, at.owner, "controllers"):
            if type(controller) is Class:
                at.note(Intercepts(nestjs.controller_router(controller), prefix, guards, is_ordered=False, method=only))
    return None
