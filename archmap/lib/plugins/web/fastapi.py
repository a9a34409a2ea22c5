"""FastAPI: applications, routers, path operations, parameters and dependencies."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    Made,
    Mapping,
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
from archmap.lib.model.findings import Called, Endpoint, Exit, Mount, Router
from archmap.lib.model.index import Location, Parameter
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import python_views
from archmap.lib.plugins.web.http_clients import VERBS

rules = Rules("fastapi", "fastapi_utils", "fastapi_restful")

_LOCATIONS: dict[str, Location] = {
    "Path": "path",
    "Query": "query",
    "Header": "header",
    "Cookie": "cookie",
    "Body": "body",
    "Form": "form",
    "File": "form",
    "UploadFile": "form",
}
_INJECTORS = ("Depends", "Security")
_DEPENDENCY_DEPTH = 4


def behind_router(value: Value) -> Value:
    """What is declared on `app.router` is declared on the application."""
    return value.owner if type(value) is Member and value.name == "router" else value


def router_of(at: Frame, value: Value) -> Router | None:
    value = behind_router(value)
    made = (
        api.library_object(at, value, "fastapi", "FastAPI", "APIRouter")
        or api.library_object(at, value, "fastapi_utils", "InferringRouter")
        or api.library_object(at, value, "fastapi_restful", "InferringRouter")
    )
    if made is None:
        return None
    prefix = text(made.keyword("prefix") or "")
    return Router(made.site, "FastAPI", prefix, name_of(made) == "FastAPI", _guards(made))


@rules.on_call("include_router")
def _include(at: Frame, call: Made) -> Value:
    if parent := router_of(at, call.receiver):
        child, prefix = router_of(at, call.argument(0, "router")), text(call.keyword("prefix") or "")
        at.note(Mount(parent, child, prefix, place_of(call.site), guards=_guards(call)))
    return None


@rules.on_call("mount")
def _mount(at: Frame, call: Made) -> Value:
    parent, child = router_of(at, call.receiver), router_of(at, call.argument(1, "app"))
    if parent and child:
        at.note(mount_of(parent, child, call))
    return None


def mount_of(parent: Router, child: Router, call: Made) -> Mount:
    path, named = text(call.argument(0, "path")).rstrip("/"), python_views.namespaces_of(call.argument(2, "name"), ":")
    return Mount(parent, child, path, place_of(call.site), namespaces=named)


@rules.on_call(*(f"{name}()" for name in (*VERBS, "trace", "api_route", "route", "websocket", "websocket_route")))
def _decorated(at: Frame, call: Made) -> Value:
    return _operation(at, call.callee, call.argument(0)) if type(call.callee) is Made else None


@rules.on_call("add_api_route", "add_api_websocket_route", "add_route", "add_websocket_route")
def _added(at: Frame, call: Made) -> Value:
    return _operation(at, call, call.argument(1, "endpoint", "route"))


def _operation(at: Frame, call: Made, handler: Value) -> Value:
    router, how = router_of(at, call.receiver), name_of(call)
    if router is None:
        return None
    listed = [text(method).upper() for method in items(call.keyword("methods"))]
    methods = ["WEBSOCKET"] if "websocket" in how else listed or ["GET" if "route" in how else how.upper()]
    declared = call.keyword("responses")
    codes = [int(key) for key in declared.entries if key.isdigit()] if type(declared) is Mapping else []
    model, returns, return_fields = call.keyword("response_model"), "", None
    parameters: tuple[Parameter, ...] = ()
    guards = _guards(call)
    if type(handler) is Function:
        parameters = tuple({(p.name, p.location): p for p in _parameters(at, handler, _DEPENDENCY_DEPTH)}.values())
        guards += _class_guards(at, handler)
        if model is None and handler.node.returns is not None:
            model = api.evaluate(api.header_frame(at, handler), handler.node.returns)
        if model is None or name_of(model) == "Any":
            returns, return_fields = shapes.shape_of(at, api.summary(at, handler).value)
    endpoint = Endpoint(
        router,
        tuple(methods),
        text(call.argument(0, "path")),
        place_of(call.site),
        handler=handler.id if isinstance(handler, Function | Class) else "",
        handler_name=name_of(handler),
        parameters=parameters,
        returns=returns or ("" if model is None else shapes.type_text(model)),
        return_fields=return_fields or shapes.fields_of(at, model),
        error_codes=tuple(code for code in codes if code >= 400),
        guards=guards,
        names=tuple(filter(None, [known_text(call.keyword("name")) or name_of(handler)])),
    )
    at.note(endpoint)
    return handler or UNKNOWN


def _guards(call: Made) -> tuple[str, ...]:
    names = (shapes.guard_name(_dependency(marker)) for marker in items(call.keyword("dependencies")))
    return tuple(filter(None, names))


def _class_guards(at: Frame, handler: Function) -> tuple[str, ...]:
    """A class-based view's fields are injected too."""
    owner = handler.definition.owner
    fields = api.inherited_declarations(at, owner) if owner else []
    marks = (mark for field in fields for mark in (*api.markers(at, field.annotation), field.value))
    return tuple(filter(None, (shapes.guard_name(_dependency(mark)) for mark in marks)))


def _dependency(marker: Value) -> Value:
    is_injector = type(marker) is Made and package_of(marker) == "fastapi" and name_of(marker) in _INJECTORS
    return marker.argument(0, "dependency") if is_injector and type(marker) is Made else None


def _parameters(at: Frame, function: Function, depth: int) -> Iterator[Parameter]:
    header = api.header_frame(at, function)
    for parameter in api.own_parameters(function):
        if parameter.kind in ("plain", "keyword"):
            annotation, default = (
                None if node is None else api.evaluate(header, node)
                for node in (parameter.annotation, parameter.default)
            )
            yield from _described(header, parameter.name, annotation, default, parameter.default is not None, depth)


def _described(
    at: Frame, name: str, annotation: Value, default: Value, has_default: bool, depth: int
) -> Iterator[Parameter]:
    marks = [
        mark for mark in (*api.markers(at, annotation), default) if type(mark) is Made and package_of(mark) == "fastapi"
    ]
    core = api.item_type(at, annotation) or api.core_type(at, annotation)
    if marks and name_of(marks[-1]) in _INJECTORS:
        yield from _of_dependency(at, _dependency(marks[-1]) or core, depth - 1) if depth else ()
        return
    location = _LOCATIONS.get(name_of(marks[-1] if marks else core)) if marks or name_of(core) == "UploadFile" else None
    if location is None and package_of(core) in ("fastapi", "starlette"):
        return  # the request itself, or another object that FastAPI hands over
    structure = shapes.structure(at, annotation)
    is_structured = structure is not None and not shapes.is_enum(at, structure)
    is_body = is_structured or api.item_type(at, annotation) is not None or name_of(core).lower() == "dict"
    alias = known_text(marks[-1].keyword("alias")) if marks else ""
    yield Parameter(
        alias or (name.replace("_", "-") if location == "header" else name),
        location or ("body" if is_body else "query"),
        "" if annotation is None else shapes.type_text(annotation),
        shapes.constraints(at, name, annotation, default, has_default=has_default) + shapes.choices(at, annotation),
        shapes.fields_of(at, annotation),
    )


def _of_dependency(at: Frame, dependency: Value, depth: int) -> Iterator[Parameter]:
    if type(dependency) is Instance:
        dependency = api.attribute(at, dependency, "__call__")
    if type(dependency) is Class and type(constructor := api.inherited_member(at, dependency, "__init__")) is Function:
        dependency = constructor
    if type(dependency) is Function:
        yield from _parameters(at, dependency, depth)
    elif type(dependency) is Class:
        for field in api.inherited_declarations(at, dependency):
            if shapes.is_field(field):
                yield from _described(
                    at, field.name, field.annotation, field.value, field.node.value is not None, depth
                )
    elif name_of(dependency).startswith("OAuth2PasswordRequestForm"):
        yield from (Parameter(name, "form", "str", ("required",)) for name in ("username", "password"))


@rules.on_injection
def _injected(at: Frame, marker: Value) -> Value:
    dependency = _dependency(marker)
    if type(dependency) is Instance:
        dependency = api.attribute(at, dependency, "__call__")
    if type(dependency) is Function:
        at.note(Called(dependency.id, "dependency"))
        return api.call_function(at, dependency, (), (), is_noted=False)
    if (
        type(dependency) is Made
        and package_of(dependency) == "fastapi"
        and dependency.keyword("auto_error") is not False
    ):
        at.note(Exit(name_of(dependency), 401))  # a security scheme
    return Instance(dependency) if type(dependency) is Class else UNKNOWN if package_of(marker) == "fastapi" else None


@rules.on_call("add_task")
def _background_task(at: Frame, call: Made) -> Value:
    task = call.argument(0, "func")
    if type(task) is not Function:
        return None
    at.note(Called(task.id, "background"))
    return UNKNOWN
