"""FastAPI: applications, routers, path operations, parameters and dependencies."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Made,
    Member,
    Rules,
    Value,
    class_of,
    entries_of,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.findings import Called, Check, Checks, Endpoint, Exit, Mount, Router, Standing
from archmap.lib.model.index import Location, Parameter
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import python_views
from archmap.lib.plugins.web.credentials import credential_of
from archmap.lib.plugins.web.guards import arguments_text, check_of
from archmap.lib.plugins.web.http_clients import VERBS
from archmap.lib.plugins.web.http_errors import status_code
from archmap.lib.plugins.web.signatures import Input, inputs_of, return_type

_MAKERS = {
    "fastapi": ("FastAPI", "APIRouter"),
    "fastapi_utils": ("InferringRouter",),
    "fastapi_restful": ("InferringRouter",),
}
rules = Rules(*_MAKERS)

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
_GUARD_DEPTH = 6
_KNOWS_THE_USER = lazy(r"current_?(?:\w+_)?(?:super)?user|get_user$")


def router_of(at: Frame, value: Value) -> Router | None:
    made = api.made_by(at, python_views.behind_router(value), _MAKERS)
    if made is None:
        return None
    prefix = text(made.keyword("prefix") or "")
    return Router(made.site, "FastAPI", prefix, name_of(made) == "FastAPI", _guards(at, made))


@rules.on_call("include_router")
def _include(at: Frame, call: Made) -> Value:
    if parent := router_of(at, call.receiver):
        child, prefix = router_of(at, call.argument(0, "router")), text(call.keyword("prefix") or "")
        at.note(Mount(parent, child, prefix, place_of(call.site), guards=_guards(at, call)))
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
    codes = [int(key) for key in entries_of(call.keyword("responses")) if key.isdigit()]
    model, returns, return_fields = call.keyword("response_model"), "", None
    parameters: tuple[Parameter, ...] = ()
    guards = _guards(at, call)
    if type(handler) is Function:
        parameters = tuple({(p.name, p.location): p for p in _parameters(at, handler, _DEPENDENCY_DEPTH)}.values())
        guards += _signature_guards(at, handler)
        if model is None:
            model = return_type(at, handler)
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
        error_codes=(*(code for code in codes if code >= 400), *[422] * (bool(parameters) and "websocket" not in how)),
        guards=guards,
        names=tuple(filter(None, [known_text(call.keyword("name")) or name_of(handler)])),
        success_codes=(status_code(call.keyword("status_code")) or _usual_status(call),),
    )
    at.note(endpoint)
    return handler or UNKNOWN


def _usual_status(call: Made) -> int:
    return 307 if name_of(call.keyword("response_class")) == "RedirectResponse" else 200


def _guards(at: Frame, call: Made) -> Checks:
    listed = (marker for marker in items(call.keyword("dependencies")) if _is_injector(marker))
    return tuple(check for marker in listed for check in _checks(at, marker, None, "listed", _GUARD_DEPTH))


def _signature_guards(at: Frame, handler: Function) -> Checks:
    """A class-based view's fields are injected too."""
    owner = handler.definition.owner
    fields = [(field.annotation, field.value) for field in api.inherited_declarations(at, owner)] if owner else []
    return tuple(dict.fromkeys(_injected_checks(at, (*fields, *_declared(at, handler)), _GUARD_DEPTH)))


def _declared(at: Frame, function: Function) -> Iterator[tuple[Value, Value]]:
    return ((given.annotation, given.default) for given in inputs_of(at, function))


def _injected_checks(at: Frame, declared: Iterable[tuple[Value, Value]], depth: int) -> Iterator[Check]:
    for annotation, default in declared if depth else ():
        for marker in filter(_is_injector, (*api.markers(at, annotation), default)):
            yield from _checks(at, marker, api.core_type(at, annotation), "incidental", depth - 1)


def _checks(at: Frame, marker: Value, annotated: Value, standing: Standing, depth: int) -> Iterator[Check]:
    """What a dependency depends on, then itself."""
    dependency = _dependency(marker) or annotated
    if package_of(dependency) == "fastapi":  # a security scheme, or the login form
        if type(dependency) is Made:
            standing = "incidental" if dependency.keyword("auto_error") is False else "guard"
            yield Check(name_of(dependency), standing, credential=credential_of(at, dependency), authenticates=True)
        return
    if type(dependency) is Made and dependency.keyword("optional") is True:
        return
    cls = class_of(dependency)
    called = "__call__" if type(dependency) is Instance else "__init__"
    function = api.inherited_member(at, cls, called) if type(cls) is Class else dependency
    if type(function) is Function:
        yield from _injected_checks(at, _declared(at, function), depth)
    elif type(dependency) is Instance and any(map(package_of, api.ancestry(at, dependency.cls).library_bases)):
        standing = "listed"
    elif isinstance(dependency, Made | Member | Library):  # a library's, of which only the name is known
        standing = "guard" if _KNOWS_THE_USER.search(name_of(dependency)) else "listed"
    check = check_of(at, dependency, standing, (called,))
    scopes = marker.keyword("scopes") if type(marker) is Made else None
    yield replace(
        check,
        arguments=", ".join(filter(None, (check.arguments, arguments_text((("", scopes),))))),
        parameters=tuple(parameter.name for parameter in _of_dependency(at, dependency, 0)),
    )


def _is_injector(marker: Value) -> bool:
    return type(marker) is Made and package_of(marker) == "fastapi" and name_of(marker) in _INJECTORS


def _dependency(marker: Value) -> Value:
    return marker.argument(0, "dependency") if _is_injector(marker) and type(marker) is Made else None


def _parameters(at: Frame, function: Function, depth: int) -> Iterator[Parameter]:
    return (parameter for given in inputs_of(at, function) for parameter in _described(given, depth))


def _described(given: Input, depth: int) -> Iterator[Parameter]:
    marker, core = given.marker("fastapi"), given.core
    if _is_injector(marker):
        yield from _of_dependency(given.at, _dependency(marker) or core, depth - 1) if depth else ()
        return
    location = _LOCATIONS.get(name_of(marker or core)) if marker or name_of(core) == "UploadFile" else None
    if location is None and package_of(core) in ("fastapi", "starlette"):
        return  # the request itself, or another object that FastAPI hands over
    is_list = api.item_type(given.at, given.annotation) is not None
    is_body = given.is_structured or is_list or name_of(core).lower() == "dict"
    alias = known_text(marker.keyword("validation_alias") or marker.keyword("alias")) if marker else ""
    if marker and location == "header" and marker.keyword("convert_underscores") is not False:
        alias = alias or given.name.replace("_", "-")
    yield given.sent(location or ("body" if is_body else "query"), alias)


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
                    Input(at, field.name, field.annotation, field.value, field.node.value is not None), depth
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
