"""Litestar: handlers, controllers and routers, whose paths, guards and dependencies add up layer by layer."""

from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    Class,
    Element,
    Frame,
    Function,
    Instance,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    class_of,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.findings import OVERRIDE, Called, Check, Checks, Endpoint, Handles, Intercepts, Mount, Router
from archmap.lib.model.index import Location, Parameter
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import mark
from archmap.lib.plugins.web.guards import check_of
from archmap.lib.plugins.web.http_errors import status_code
from archmap.lib.plugins.web.signatures import Input, inputs_of, return_type

rules = Rules("litestar", type_wrappers=("NamedDependency", "SkipValidation"))

_NAME = "Litestar"
_METHODS = {verb: verb.upper() for verb in ("get", "post", "put", "patch", "delete", "head")} | {
    **dict.fromkeys(("websocket", "websocket_listener", "websocket_stream"), "WEBSOCKET"),
    "asgi": "ANY",
    "route": "",
}
_SUCCESSES = {"POST": 201, "DELETE": 204}
_RESERVED = ("headers", "state", "request", "query", "scope", "cookies", "socket", "body", "receive", "send")
_LOCATIONS: dict[str, Location] = {
    **dict.fromkeys(("FromPath", "PathParameter"), "path"),
    **dict.fromkeys(("FromQuery", "QueryParameter"), "query"),
    **dict.fromkeys(("FromHeader", "HeaderParameter"), "header"),
    **dict.fromkeys(("FromCookie", "CookieParameter"), "cookie"),
    **dict.fromkeys(("JSONBody", "MsgPackBody", "DTOData"), "body"),
    **dict.fromkeys(("MultipartBody", "URLEncodedBody", "MULTI_PART", "URL_ENCODED"), "form"),
}
_ALIASES: tuple[Location, ...] = ("query", "header", "cookie")
_SCALAR_PACKAGES = ("", "typing", "uuid", "datetime", "decimal", "pathlib", "pydantic")
_DEPENDENCY_DEPTH = 3


@rules.on_router
def _router(at: Frame, value: Value) -> Router | None:
    """A handler and a controller each count as one. A plug-in's `AppConfig` stands for its application."""
    if type(value) is Function:
        return Router(value.id, _NAME, joins="trimmed") if _rule(at, value) else None
    if type(value) is Class and api.library_base(at, value, "litestar", "Controller"):
        layer = _attributes(at, value)
        return Router(value.id, _NAME, text(layer.keyword("path") or ""), False, _guards(at, layer), "trimmed")
    if made := api.library_object(at, value, "litestar", "Litestar", "AppConfig", "Router"):
        is_root = name_of(made) != "Router"
        prefix = text(made.argument(None if is_root else 0, "path") or "")
        return Router(made.site, _NAME, prefix, is_root, _guards(at, made), "trimmed")
    return None


def _rule(at: Frame, function: Function) -> Made | None:
    return mark(api.decorators(at, function), "litestar", *_METHODS) if function.node.decorators else None


def _attributes(at: Frame, controller: Class) -> Made:
    """As the keywords that the other layers are given."""
    names = ("path", "guards", "middleware", "dependencies", "opt")
    found = ((name, api.inherited_member(at, controller, name)) for name in names)
    return Made(controller, (), tuple(pair for pair in found if pair[1] is not MISSING))


def _guards(at: Frame, layer: Made) -> Checks:
    is_public = layer.keyword("exclude_from_auth") or entry(layer.keyword("opt"), "exclude_from_auth")
    installed = (*items(layer.keyword("on_app_init")), *items(layer.keyword("middleware")))
    return (
        *[OVERRIDE] * (is_public is True),
        *filter(None, (_middleware(at, value) for value in installed)),
        *(check_of(at, guard) for guard in items(layer.keyword("guards"))),
    )


def _middleware(at: Frame, value: Value) -> Check | None:
    """`auth.middleware`, `auth.on_app_init`, or the project's own, also in `DefineMiddleware`."""
    options = value.owner if type(value) is Member else value
    own = options.argument(0) if type(options) is Made and name_of(options) == "DefineMiddleware" else options
    cls = class_of(own)
    if type(own) is Made and package_of(own) == "litestar" and name_of(own).endswith("Auth"):
        finder = own.keyword("retrieve_user_handler")
        check = replace(check_of(at, own), arguments="", functions=(finder.id,) if type(finder) is Function else ())
    elif type(cls) is Class and api.library_base(at, cls, "litestar", "AbstractAuthenticationMiddleware"):
        check = check_of(at, cls, "incidental", ("authenticate_request",))  # it may let a stranger through
    else:
        return check_of(at, own, "incidental", ("__call__", "handle")) if type(cls) is Class else None
    excluded = items(options.keyword("exclude")) if type(options) is Made else ()
    return replace(check, authenticates=True, outside=tuple(filter(None, map(known_text, excluded))))


@rules.on_call("Litestar", "Router")
def _made(at: Frame, call: Made) -> Value:
    if package_of(call) != "litestar":
        return None
    _fill(at, call, call)
    return call


@rules.on_construction
def _subclassed(at: Frame, holder: Instance) -> None:
    if made := api.library_object(at, holder, "litestar", "Litestar", "Router"):
        _fill(at, holder, made)


def _fill(at: Frame, holder: Value, call: Made) -> None:
    _register(at, holder, call.argument(0 if name_of(call) == _NAME else None, "route_handlers"), call.site)
    _handled(at, holder, call.keyword("exception_handlers"))
    plugins = (plugin for plugin in items(call.keyword("plugins")) if type(plugin) is Instance)
    for hook in (
        *(api.attribute(at, plugin, "on_app_init") for plugin in plugins),
        *items(call.keyword("on_app_init")),
    ):
        if type(hook) is Function:
            api.invoke(at, hook, (holder,), is_wanted=False)


def _register(at: Frame, holder: Value, handlers: Value, site: str) -> None:
    parent = _router(at, holder)
    for handler in items(handlers):
        child = _router(at, handler)
        if parent and not (child is None and name_of(handler) == "create_static_files_router"):
            # The handlers that were found must not hide one of the same list that was not.
            place = place_of(site) if child or not items(handlers)[1:] else f"{place_of(site)}:unknown"
            at.note(Mount(parent, child, "", place, is_supplied=bool(package_of(handler))))


@rules.on_call("register", "append", "extend", "insert")
def _registered(at: Frame, call: Made) -> Value:
    holder = call.receiver
    if name_of(call) == "register" and _router(at, holder):
        _register(at, holder, call.argument(0, "value"), call.site)
    elif type(holder) is Member and call.args and (router := _router(at, holder.owner)):
        if holder.name == "route_handlers":
            _register(at, holder.owner, call.args[-1], call.site)
        elif guards := _guards(at, Made(None, (), ((holder.name, call.args[-1]),))):
            at.note(Intercepts(router, "", guards, is_ordered=False))
    else:
        return None
    return call


@rules.on_call("on_app_init")
def _installed(at: Frame, call: Made) -> Value:
    config = call.argument(0, "app_config")
    if (router := _router(at, config)) and (check := _middleware(at, call.callee)):
        at.note(Intercepts(router, "", (check,), is_ordered=False))
    return config if router else None


@rules.on_assignment("exception_handlers")
def _handled(at: Frame, holder: Value, handlers: Value) -> None:
    for name, handler in entries_of(handlers).items():
        if type(handler) is Function and known_text(name):
            at.note(Handles(name, handler.id))


@rules.on_function
def _function(at: Frame, handler: Function) -> None:
    if (rule := _rule(at, handler)) is None:
        return
    owner = handler.definition.owner
    for provider in _injected(at, handler, _providers(at, owner, rule)):
        at.note(Called(provider.id, "dependency"))
    if owner is None and (router := _router(at, handler)):
        _serve(at, router, rule, handler, _providers(at, None, rule))


@rules.on_class
def _controller(at: Frame, cls: Class) -> None:
    if router := _router(at, cls):
        for declared in api.inherited_declarations(at, cls):
            if type(declared.value) is Function and (rule := mark(declared.decorators, "litestar", *_METHODS)):
                _serve(at, router, rule, declared.value, _providers(at, cls, rule))


def _providers(at: Frame, controller: Class | None, rule: Made) -> dict[str, Value]:
    layers = (_attributes(at, controller), rule) if controller else (rule,)
    tables = [table for layer in layers if type(table := layer.keyword("dependencies")) is Mapping]
    given = {name: provider for table in tables for name, provider in table.entries.items()}
    return {name: found.argument(0, "dependency") if type(found) is Made else found for name, found in given.items()}


def _injected(at: Frame, function: Function, providers: dict[str, Value]) -> list[Function]:
    wanted = (providers.get(parameter.name) for parameter in function.node.parameters)
    return [provider for provider in wanted if type(provider) is Function]


def _serve(at: Frame, router: Router, rule: Made, handler: Function, providers: dict[str, Value]) -> None:
    listed = (known_text(method) or name_of(method) for method in items(rule.keyword("http_method")))
    parameters = tuple(dict.fromkeys(_parameters(at, handler, providers, _DEPENDENCY_DEPTH)))
    injected = (check_of(at, provider, "incidental") for provider in _injected(at, handler, providers))
    guards, answer = (*_guards(at, rule), *injected), return_type(at, handler)
    answer = answer.key if type(answer) is Element and name_of(answer) == "Response" else answer
    for method in (_METHODS[name_of(rule)],) if _METHODS[name_of(rule)] else map(str.upper, listed):
        usual = _SUCCESSES.get(method, 200) if name_of(rule) != "route" else 200
        for path in items(rule.argument(0, "path")) or ("",):
            endpoint = Endpoint(
                router,
                (method,),
                text(path),
                handler.id,
                handler.id,
                parameters=parameters,
                returns="" if answer is None else shapes.type_text(answer),
                return_fields=shapes.fields_of(at, answer),
                error_codes=(400,) * bool(parameters),
                guards=guards,
                names=tuple(filter(None, [known_text(rule.keyword("name"))])),
                success_codes=(status_code(rule.keyword("status_code")) or usual,),
            )
            at.note(endpoint)


def _parameters(at: Frame, function: Function, providers: dict[str, Value], depth: int) -> Iterator[Parameter]:
    for given in inputs_of(at, function):
        if type(provider := providers.get(given.name)) is Function and depth:
            yield from _parameters(at, provider, providers, depth - 1)
        elif given.name not in providers and given.name not in _RESERVED and (parameter := _described(given)):
            yield parameter


def _described(given: Input) -> Parameter | None:
    """An object that is not `data` can only be a dependency, from a layer further up."""
    annotation, marker = given.annotation, given.marker("litestar")
    if name_of(marker) == "Dependency" or name_of(annotation) == "NamedDependency":
        return None
    written = (name_of(annotation), name_of(marker), name_of(marker.keyword("media_type")) if marker else "")
    location = next((_LOCATIONS[name] for name in written if name in _LOCATIONS), None)
    if type(annotation) is Element and name_of(annotation) in _LOCATIONS:
        given = given._replace(annotation=annotation.key)
    for place in _ALIASES:
        if marker and (alias := known_text(marker.keyword(place))):
            return given.sent(place, alias)
    if location or given.name == "data":
        return given.sent(location or "body", known_text(marker.keyword("name")) if marker else "")
    core = given.core.owner if type(given.core) is Element else given.core
    is_scalar = type(core) is Library and core.package in _SCALAR_PACKAGES and name_of(core) not in ("dict", "Any")
    return given.sent("query") if is_scalar or (type(core) is Class and not given.is_structured) else None
