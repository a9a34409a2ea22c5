"""Django Ninja: APIs, routers, operations and their authentication."""

from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    UNKNOWN,
    Class,
    Element,
    Frame,
    Function,
    Library,
    Made,
    Rules,
    Value,
    entries_of,
    id_of,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.findings import OVERRIDE, Checks, Endpoint, Exit, Mount, Router, Succeeds
from archmap.lib.model.index import Location, Parameter
from archmap.lib.model.schema import Field
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import marks_named
from archmap.lib.plugins.web import python_views, validated_fields
from archmap.lib.plugins.web.guards import check_of
from archmap.lib.plugins.web.http_errors import status_code
from archmap.lib.plugins.web.signatures import Input, inputs_of

_MAKERS = {"ninja": ("NinjaAPI", "Router"), "ninja_extra": ("NinjaExtraAPI", "Router")}
rules = Rules(*_MAKERS)

_VERBS = ("get", "post", "put", "patch", "delete")
_LOCATIONS: dict[str, Location] = {
    "Path": "path",
    "Query": "query",
    "Header": "header",
    "Cookie": "cookie",
    "Body": "body",
    "PatchDict": "body",
    "Form": "form",
    "File": "form",
    "UploadedFile": "form",
}
_PAGES = {
    "LimitOffsetPagination": (Field("limit", "int", ("ge 1",)), Field("offset", "int", ("default 0", "ge 0"))),
    "PageNumberPagination": (Field("page", "int", ("default 1", "ge 1")), Field("page_size", "int", ("ge 1",))),
}


@rules.on_router
def _router(at: Frame, value: Value) -> Router | None:
    """An API is no root: Django's URLconf mounts it."""
    made = api.made_by(at, value, _MAKERS)
    if made is None:
        return None
    version = known_text(made.keyword("version")) or "1.0.0"
    namespace = (
        "" if name_of(made) == "Router" else f"{known_text(made.keyword('urls_namespace')) or f'api-{version}'}:"
    )
    return Router(made.site, "Django Ninja", guards=_auth(at, made), joins="slashed", namespace=namespace)


def _auth(at: Frame, call: Made) -> Checks:
    """The nearest `auth` wins, and `auth=None` opens a route."""
    given = dict(call.keywords).get("auth", MISSING)
    if given is MISSING or name_of(given) == "NOT_SET":
        return ()
    checks = (check_of(at, way, methods=("authenticate", "__call__")) for way in items(given))
    return (OVERRIDE, *(replace(check, name=check.name or "auth", authenticates=True) for check in checks))


@rules.on_call("add_router")
def _add(at: Frame, call: Made) -> Value:
    if parent := _router(at, call.receiver):
        given = call.argument(1, "router")
        given = api.object_named(at, dotted) if (dotted := known_text(given)) else given
        prefix, site, is_supplied = text(call.argument(0, "prefix")), place_of(call.site), type(given) is Library
        at.note(Mount(parent, _router(at, given), prefix, site, guards=_auth(at, call), is_supplied=is_supplied))
    return None


@rules.on_call(*(f"{name}()" for name in (*_VERBS, "api_operation")))
def _operation(at: Frame, call: Made) -> Value:
    rule, (handler, wrappers) = call.callee, python_views.unwrapped(call.argument(0))
    if type(rule) is not Made or (router := _router(at, rule.receiver)) is None:
        return None
    is_general = name_of(rule) == "api_operation"
    methods = python_views.listed_methods(rule.argument(0, "methods")) if is_general else (name_of(rule).upper(),)
    guards, refusals = python_views.checks_around(at, handler, wrappers)
    parameters = tuple(_parameters(at, handler)) if type(handler) is Function else ()
    declared = rule.keyword("response")
    answers = entries_of(declared)
    statuses = {int(key): schema for key, schema in answers.items() if key.isdigit()}
    successes = [status for status in statuses if status < 400]
    schema = statuses[successes[0]] if successes else None if answers else declared
    errors = {
        *refusals,
        *statuses.keys() - successes,
        *[422] * bool(parameters),
        *[429] * bool(rule.keyword("throttle")),
    }
    endpoint = Endpoint(
        router,
        methods,
        text(rule.argument(int(is_general), "path")),
        place_of(rule.site),
        handler=id_of(handler),
        handler_name=name_of(handler),
        parameters=parameters,
        returns="" if schema is None else shapes.type_text(schema),
        return_fields=_fields(at, schema),
        error_codes=tuple(sorted(errors)),
        guards=(*_auth(at, rule), *guards),
        names=tuple(filter(None, [known_text(rule.keyword("url_name")) or name_of(handler)])),
        success_codes=tuple(successes),
    )
    at.note(endpoint)
    return handler or UNKNOWN


def _parameters(at: Frame, handler: Function) -> Iterator[Parameter]:
    for given in list(inputs_of(at, handler))[1:]:  # after the request
        if package_of(given.core) != "django" or name_of(given.core) == "UploadedFile":
            yield from _described(given)
    for mark in marks_named(at, handler, "paginate"):
        pages = mark.argument(0)
        own = api.inherited_member(at, pages, "Input") if type(pages) is Class else None
        bases = api.ancestry(at, pages).library_bases if type(pages) is Class else (pages,)
        usual = next((_PAGES.get(name_of(base) or "LimitOffsetPagination", ()) for base in bases), ())
        yield from _spread(shapes.fields_of(at, own) or usual, "query")


def _described(given: Input) -> Iterator[Parameter]:
    at, annotation, marker = given.at, given.annotation, given.marker("ninja")
    written = name_of(marker) or name_of(given.core)
    if type(annotation) is Element and package_of(annotation) == "ninja":  # `Query[Filters]`
        written, given = name_of(annotation).removesuffix("Ex"), given._replace(annotation=items(annotation.key)[0])
    elif marker is None and type(given.core) is Class:
        written = ""
    is_body = given.is_structured or api.item_type(at, given.annotation) is not None
    location = _LOCATIONS.get(written, "body" if is_body else "query")
    fields = _fields(at, given.annotation) if given.is_structured else ()
    if fields and location != "body":
        yield from _spread(fields, location)
    else:
        yield replace(given.sent(location, known_text(marker.keyword("alias")) if marker else ""), fields=fields)


def _spread(fields: tuple[Field, ...], location: Location) -> Iterator[Parameter]:
    return (Parameter(field.name, location, field.type, field.constraints) for field in fields)


def _fields(at: Frame, annotation: Value) -> tuple[Field, ...]:
    """A `ModelSchema` also has those of its model."""
    schema, derived = shapes.structure(at, annotation), tuple[Field, ...]()
    for holder, prefix in (("Meta", ""), ("Config", "model_")) if schema else ():
        if schema and type(meta := api.inherited_member(at, schema, holder)) is Class:
            names = ("model", f"{prefix}fields", f"{prefix}exclude")
            model, listed, left_out = (api.inherited_member(at, meta, name) for name in names)
            derived += validated_fields.of_model(at, model, listed, left_out) if type(model) is Class else ()
    return tuple({field.name: field for field in (*derived, *shapes.fields_of(at, annotation))}.values())


@rules.on_return
def _returned(at: Frame, value: Value) -> None:
    """`return 404, body` or `return Status(404, body)`."""
    parts = value.args if type(value) is Made and value.callee == Library("ninja.Status", "ninja") else items(value)
    if len(parts) == 2 and (status := status_code(parts[0])) >= 200:
        at.note(Succeeds(status) if status < 400 else Exit("response", status, is_raised=False))
