"""Hono: applications and their routes, what its context reads and answers, and its typed client."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Library,
    Made,
    Member,
    Rules,
    Unknown,
    Value,
    entries_of,
    entry,
    id_of,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Check, Checks, Endpoint, Intercepts, Mount, Router
from archmap.lib.model.index import Location, Parameter
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.web import fetch_messages, node_routes, node_validators
from archmap.lib.plugins.web.http_clients import VERBS, note_request

_MAKERS = {"hono": ("Hono", "createApp"), "@hono/zod-openapi": ("OpenAPIHono",)}
rules = Rules(*_MAKERS, router_endings=("hono",))

_APPLICATION = Library("hono.Hono", "hono")
_CONTEXTS = ("c", "ctx", "context")
_TARGETS: dict[str, Location] = {
    **dict.fromkeys(("query", "queries"), "query"),
    **dict.fromkeys(("param", "params"), "path"),
    **dict.fromkeys(("header", "headers"), "header"),
    **dict.fromkeys(("cookie", "cookies"), "cookie"),
    "json": "body",
    "form": "form",
}
_ANSWERS = {"json": "", "text": "text", "html": "page", "render": "page", "body": "data", "redirect": "redirect"}
_AUTHENTICATORS = ("basicAuth", "bearerAuth", "jwt")
_PATTERN = lazy(r":(\w+)\{((?:[^{}]|\{[^{}]*\})*)\}")
_ANY_DEPTH = (".*", ".+")


def _application(at: Frame, value: Value) -> Made | None:
    """It remembers its `base` path, which copies of one application may differ in, and the `last` path given to it."""
    return api.made_by(at, value, _MAKERS)


def _router(application: Made) -> Router:
    return Router(node_routes.key_of(application), "Hono", is_root=True, joins="trimmed")


def _with(application: Made, **paths: Value) -> Made:
    keywords = {key: application.keyword(key) for key in ("base", "last")} | paths
    return Made(_APPLICATION, (), tuple(keywords.items()), application.site, 1)


def _whole(application: Made, path: str) -> str:
    return f"{text(application.keyword('base') or '').rstrip('/')}/{path.lstrip('/')}"


@rules.on_call("basePath")
def _base_path(at: Frame, call: Made) -> Value:
    application = _application(at, call.receiver)
    return application and _with(application, base=_whole(application, text(call.argument(0))))


@rules.on_call(*VERBS, "all", "on", "use")
def _route(at: Frame, call: Made) -> Value:
    application, how = _application(at, call.receiver), name_of(call)
    if application is None or not call.args:
        return None
    methods = [text(method).upper() for method in items(call.args[0])] if how == "on" else [how.upper()]
    first, *rest = call.args[how == "on" :] or (None,)
    is_unknown_path = bool(rest) and how != "use" and type(api.root(first)) is Unknown and type(first) is not Made
    has_path = node_routes.is_path(first) or is_unknown_path
    paths = first if has_path else "*" if how == "use" else application.keyword("last") or "/"
    steps = _steps(rest if has_path else [first, *rest])
    for path in (_whole(application, one) for one in node_routes.paths_of(paths) if steps):
        if how == "use" or (how == "all" and node_routes.passes_on(at, steps[-1])):
            _intercept(at, application, path, steps)
        elif package_of(steps[-1]) != "hono" or name_of(steps[-1]) != "cors":
            _declare(at, call, application, [method.replace("ALL", "ANY") for method in methods], path, steps)
    return _with(application, last=paths)


def _steps(values: Iterable[Value]) -> list[Value]:
    """`createHandlers` and `every` stand for their arguments."""
    steps = node_routes.flattened(values)
    groups = (
        step.args if type(step) is Made and name_of(step) in ("createHandlers", "every") else [step] for step in steps
    )
    return [node_routes.unwrapped(step) for group in groups for step in group]


def _checks(at: Frame, steps: list[Value]) -> Checks:
    checks = node_routes.checks_of(at, steps)
    return tuple(
        replace(c, authenticates=True) if type(c) is Check and c.name in _AUTHENTICATORS else c for c in checks
    )


def _intercept(at: Frame, application: Made, path: str, steps: list[Value]) -> None:
    """Unlike Express's, middleware covers what is below its path only if that ends in a star."""
    guards, prefix = _checks(at, steps), _PATTERN.sub(r":\1", path)
    methods = [""] if path.endswith("*") else ["ANY", *map(str.upper, VERBS)]
    for method in methods if guards else ():
        at.note(Intercepts(_router(application), prefix.rstrip("*"), guards, method=method))


def _declare(
    at: Frame,
    call: Made,
    application: Made,
    methods: list[str],
    path: str,
    steps: list[Value],
    declared: tuple[Parameter, ...] = (),
    codes: Iterable[int] = (),
) -> None:
    *before, handler = steps
    validators = [step for step in before if type(step) is Made and name_of(step).lower().endswith("validator")]
    checked = [
        parameter
        for step in validators
        if (location := _TARGETS.get(known_text(step.argument(0))))
        for parameter in node_validators.parameters_of(step.argument(1), location)
    ]
    patterns = [Parameter(name, "path", "", (f"pattern {pattern!r}",)) for name, pattern in _PATTERN.findall(path)]
    endpoint = Endpoint(
        _router(application),
        tuple(methods),
        # A pattern may hold slashes, so it is shown with its parameter.
        _PATTERN.sub(lambda found: found[0] if found[2] in _ANY_DEPTH else f":{found[1]}", path),
        place_of(call.site),
        handler=id_of(handler),
        handler_name=name_of(handler),
        parameters=(*declared, *checked, *patterns),
        error_codes=tuple(sorted({*codes, *(400 for _ in validators)})),
        guards=_checks(at, before),
    )
    at.note(endpoint)


@rules.on_call("openapi")
def _described_route(at: Frame, call: Made) -> Value:
    application, given = _application(at, call.receiver), call.argument(0)
    if application is None or len(call.args) < 2:
        return None
    described = given.argument(0) if type(given) is Made else given  # of `createRoute`
    request, responses = entry(described, "request"), entry(described, "responses")
    content = entry(entry(entry(request, "body"), "content"), "application/json")
    schemas = {key: entry(request, key) for key in _TARGETS} | {"json": entry(content, "schema")}
    declared = tuple(p for key, schema in schemas.items() for p in node_validators.parameters_of(schema, _TARGETS[key]))
    codes = [int(status) for status in entries_of(responses) if re.fullmatch(r"[45]\d\d", status)]
    method, path = text(entry(described, "method")).upper(), _whole(application, text(entry(described, "path")))
    steps = _steps([entry(described, "middleware"), call.args[1]])
    _declare(at, call, application, [method], path, steps, declared, codes + [400] * bool(declared))
    return _with(application)


@rules.on_call("route", "mount")
def _mount(at: Frame, call: Made) -> Value:
    application = _application(at, call.receiver)
    if application is None or len(call.args) < 2:
        return None
    child, prefix = _application(at, call.args[1]), _whole(application, text(call.args[0]))
    is_supplied = child is None and bool(package_of(call.args[1]))
    prefix = _PATTERN.sub(r":\1", prefix)
    inner = _router(child) if child else None
    at.note(Mount(_router(application), inner, prefix, place_of(call.site), is_supplied=is_supplied))
    return _with(application)


@rules.on_call("onError", "notFound", "doc", "doc31")
def _configured(at: Frame, call: Made) -> Value:
    """These return the application, so that calls can be chained."""
    application = _application(at, call.receiver)
    return application and _with(application)


def _is_context(value: Value) -> bool:
    is_typed = package_of(value) == "hono" and name_of(value) == "Context"
    return is_typed or (type(value) is Unknown and value.name in _CONTEXTS)


@rules.on_call("query", "queries", "param", "header")
def _read(at: Frame, call: Made) -> Value:
    request = call.receiver
    if type(request) is not Member or request.name != "req" or not _is_context(request.owner):
        return None
    fetch_messages.take(at, call.argument(0), _TARGETS[name_of(call)])
    return None if call.args else fetch_messages.part(at, call, _TARGETS[name_of(call)])


@rules.on_call("getCookie", "getSignedCookie")
def _cookie(at: Frame, call: Made) -> Value:
    if package_of(call) == "hono":
        fetch_messages.take(at, call.argument(1 if name_of(call) == "getCookie" else 2), "cookie")
    return None


@rules.on_call(*_ANSWERS, "status", "notFound")
def _answer(at: Frame, call: Made) -> Value:
    how = name_of(call)
    if _is_context(call.receiver):
        status = 404 if how == "notFound" else call.argument(how != "status")
        fetch_messages.answer(at, call.argument(0) if how in _ANSWERS else None, status, _ANSWERS.get(how, ""))
    return None


@rules.on_call(*(f"${verb}" for verb in VERBS))
def _typed_call(at: Frame, call: Made) -> Value:
    """`client.orchards[":id"].$get()` spells its path with members."""
    names, client = [], call.receiver
    while type(client) is Member:
        names.append(client.name)
        client = client.owner
    is_client = type(client) is Made and package_of(client) == "hono"
    if not is_client and not (names and not isinstance(call.argument(0), str | api.Either)):
        return None
    base = text(client.argument(0)) if is_client and type(client) is Made else HOLE
    path = "/" + "/".join(name for name in reversed(names) if name != "index")
    note_request(at, call, name_of(call)[1:], path, base, expects_route=is_client)
    return api.UNKNOWN
