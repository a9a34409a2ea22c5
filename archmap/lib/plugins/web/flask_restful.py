"""Flask-RESTful and Flask-RESTX: APIs, namespaces, resources, request parsers and marshalling."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    Made,
    Mapping,
    Rules,
    Sequence,
    Value,
    calls_in,
    entries_of,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Endpoint, Exit, Mount, Router, Takes
from archmap.lib.model.index import Parameter
from archmap.lib.model.schema import Field
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import flask, http_errors, python_requests, python_views

_PACKAGES = ("flask_restful", "flask_restx", "flask_restplus")
_MAKERS = dict.fromkeys(_PACKAGES, ("Api", "Namespace"))
rules = Rules(*_PACKAGES)

_LIMITS = ("min", "max", "min_length", "max_length", "pattern")
_MARSHALLERS = ("marshal_with", "marshal_list_with")


def _made(at: Frame, value: Value) -> Made | None:
    if type(value) is Made and name_of(value) == "namespace" and _made(at, value.receiver):
        return value
    return api.made_by(at, value, _MAKERS)


def _router_of(at: Frame, value: Value) -> Router | None:
    made = _made(at, value)
    if made is None:
        return None
    if name_of(made) == "Api":
        prefix = text(made.argument(1 if package_of(made) == "flask_restful" else None, "prefix") or "")
    else:
        prefix = text(made.argument(2, "path") or f"/{text(made.argument(0, 'name'))}")
    return Router(made.site, "Flask", prefix.rstrip("/"), joins="slashed")


def _attach(at: Frame, rest_api: Value, app: Value, site: str) -> None:
    if app is not None and (child := _router_of(at, rest_api)) and (parent := flask.parent_of(at, app)):
        at.note(Mount(parent, child, "", place_of(site)))


@rules.on_call("Api")
def _api(at: Frame, call: Made) -> Value:
    _attach(at, call, call.argument(0, "app"), call.site)
    return None


@rules.on_construction
def _subclassed_api(at: Frame, rest_api: Instance) -> None:
    if rest_api.call and (made := _made(at, rest_api)) and name_of(made) == "Api":
        _attach(at, rest_api, made.argument(0, "app"), made.site)


@rules.on_call("init_app")
def _initialised(at: Frame, call: Made) -> Value:
    _attach(at, call.receiver, call.argument(0, "app"), call.site)
    return None


@rules.on_call("add_namespace", "namespace")
def _namespace(at: Frame, call: Made) -> Value:
    if parent := _router_of(at, call.receiver):
        child, path = (
            (call, None) if name_of(call) == "namespace" else (call.argument(0, "ns"), call.argument(1, "path"))
        )
        at.note(Mount(parent, _router_of(at, child), text(path or ""), place_of(call.site), replaces_prefix=bool(path)))
    return None


@rules.on_call("add_resource", "route()", "resource()")
def _resource(at: Frame, call: Made) -> Value:
    rule, paths = (call.callee, call.callee.args) if type(call.callee) is Made else (call, call.args[1:])
    router, resource = _router_of(at, rule.receiver), call.argument(0)
    if router is None:
        return None
    if type(resource) is not Class:
        at.note(Endpoint(router, (HOLE,), " ".join(map(text, paths)), place_of(rule.site)))
        return UNKNOWN
    owner = _made(at, rule.receiver)
    shared = python_views.checks_of(at, items(owner.keyword("decorators") if owner else None))
    for method, handler, checks in flask.class_handlers(
        at, resource, python_views.listed_methods(rule.keyword("methods"))
    ):
        marks = [m for d in (resource, handler) for m in api.decorators(at, d) if type(m) is Made]
        marks = [mark for mark in marks if package_of(mark) in _PACKAGES or _made(at, mark.receiver)]
        guards, codes = shared.plus(checks)
        parameters, codes = tuple(_expected(at, marks)), (*codes, *_documented_errors(marks))
        returns, fields = _marshalled(marks)
        for path in map(text, paths):
            site = place_of(rule.site)
            endpoint = Endpoint(
                router, (method,), path, site, handler.id, "", parameters, returns, fields, codes, guards
            )
            at.note(replace(endpoint, names=(known_text(rule.keyword("endpoint")) or _default_name(owner, resource),)))
    return resource


def _default_name(owner: Made | None, resource: Class) -> str:
    if owner is None or package_of(owner) == "flask_restful":
        return name_of(resource).lower()
    name = re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z0-9])(?=[A-Z])", "_", name_of(resource)).lower()
    return name if name_of(owner) == "Api" else f"{text(owner.argument(0, 'name'))}_{name}"


def _documented_errors(marks: list[Made]) -> Iterator[int]:
    for mark in marks:
        keys = [int(key) for key in entries_of(mark.keyword("responses")) if key.isdigit()]
        given = [http_errors.status_code(mark.argument(0, "code"))] if name_of(mark) == "response" else keys
        yield from (status for status in given if status >= 400)
        if name_of(mark) == "expect" and mark.keyword("validate") is True:
            yield 400


def _marshalled(marks: list[Made]) -> tuple[str, tuple[Field, ...]]:
    mark = next((mark for mark in marks if name_of(mark) in _MARSHALLERS), None)
    name, fields = _model(mark.argument(0, "fields")) if mark else ("", {})
    is_list = mark is not None and (name_of(mark) == "marshal_list_with" or mark.keyword("as_list") is True)
    return f"list[{name}]" if name and is_list else name, tuple(Field(k, name_of(v)) for k, v in fields.items())


def _model(value: Value) -> tuple[str, dict[str, Value]]:
    """The name and fields of a dictionary of fields, or of `api.model(...)` and its like."""
    if type(value) is Mapping:
        return shapes.type_text(value), value.entries
    if type(value) is not Made or name_of(value) not in ("model", "Model", "inherit", "clone"):
        return "", {}
    fields = {key: field for part in value.args[1:] for key, field in _model(part)[1].items()}
    return known_text(value.argument(0, "name")), fields


def _expected(at: Frame, marks: list[Made]) -> Iterator[Parameter]:
    for given in (given for mark in marks if name_of(mark) == "expect" for given in mark.args):
        name, fields = _model(given.items[0] if type(given) is Sequence and given.items else given)
        if name:
            accepted = tuple(
                Field(key, name_of(field), tuple(_constraints(key, field)) if type(field) is Made else ())
                for key, field in fields.items()
                if type(field) is not Made or field.keyword("readonly") is not True
            )
            yield Parameter("body", "body", name, (), accepted)
        yield from _parsed(at, given)


def _constraints(name: str, call: Made) -> Iterator[str]:
    if call.keyword("required") is True:
        yield "required"
    limits = [(key.replace("_", " "), call.keyword(key)) for key in ("default", *_LIMITS)]
    for label, value in (*limits, ("one of", call.keyword("choices", "enum"))):
        if shown := shapes.literal_text(value, name):
            yield f"{label} {shown}"


def _parser_of(value: Value) -> Made | None:
    if package_of(value) not in _PACKAGES:
        return None
    return next((link for link in calls_in(value) if name_of(link) in ("RequestParser", "parser")), None)


def _argument(call: Made) -> Parameter:
    """With no location, a parser looks in the JSON body, then in the query and form."""
    name, places = text(call.argument(0, "name")), items(call.keyword("location"))
    location = python_requests.PARTS.get(text(places[0]), "body") if places else "body"
    return Parameter(name, location, name_of(call.keyword("type")), tuple(_constraints(name, call)))


@rules.on_call("add_argument")
def _added_argument(at: Frame, call: Made) -> Value:
    if _parser_of(call) and known_text(call.argument(0, "name")):
        at.note(Takes(_argument(call)))
    return None


def _parsed(at: Frame, parser: Value) -> Iterator[Parameter]:
    """The arguments that a parser was given at the top level of its file."""
    if (made := _parser_of(parser)) is not None:
        chained = [link for link in calls_in(parser) if name_of(link) == "add_argument"]
        calls = (*reversed(chained), *python_views.top_level_calls(at, made, "add_argument", parser))
        yield from (_argument(call) for call in calls if known_text(call.argument(0, "name")))


@rules.on_call("parse_args")
def _parse(at: Frame, call: Made) -> Value:
    if (parser := _parser_of(call)) is None:
        return None
    taken = [Takes(parameter) for parameter in _parsed(at, call.receiver)]
    constructor = api.inherited_member(at, at.owner, "__init__") if at.owner else None
    if type(constructor) is Function and parser.site.startswith(f"{constructor.id}:"):
        taken += (note.finding for note in api.summary(at, constructor).notes if type(note.finding) is Takes)
    for finding in taken:
        at.note(finding)
    at.note(Exit("BadRequest", 400))
    return None
