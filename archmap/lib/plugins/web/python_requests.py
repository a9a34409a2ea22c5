"""What a view reads from the request and what it answers, in Django, Django REST framework, Flask and Starlette."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Instance,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Answers, Exit, Takes
from archmap.lib.model.index import Location, Parameter
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import http_errors, validated_fields

rules = Rules()

PARTS: dict[str, Location] = {
    **dict.fromkeys(("GET", "args", "values", "query_params", "query"), "query"),
    **dict.fromkeys(("POST", "FILES", "form", "files", "post"), "form"),
    **dict.fromkeys(("data", "json", "get_json", "body"), "body"),
    **dict.fromkeys(("headers", "META"), "header"),
    **dict.fromkeys(("COOKIES", "cookies"), "cookie"),
}
_PACKAGES = ("django", "rest_framework", "flask", "werkzeug", "starlette", "fastapi", "aiohttp")
_ANSWERS = {
    **dict.fromkeys(("render", "render_template", "TemplateResponse", "HTMLResponse"), "HTML"),
    **dict.fromkeys(("redirect", "HttpResponseRedirect", "RedirectResponse"), "redirect"),
    **dict.fromkeys(("FileResponse", "send_file", "send_from_directory"), "file"),
    **dict.fromkeys(("StreamingHttpResponse", "StreamingResponse"), "stream"),
    "PlainTextResponse": "text",
}


def location_of(value: Value) -> Location | None:
    """The part of the request that a value is: `request.GET`, `request.get_json()`, `json.loads(request.body)`."""
    if type(value) is Made:
        value = value.args[0] if name_of(value) == "loads" and value.args else value.callee
        value = value.owner if type(value) is Member and value.name in ("copy", "dict", "to_dict") else value
    if type(value) is Library:
        return PARTS.get(name_of(value)) if value.name.startswith("flask.request.") else None
    if type(value) is not Member or value.name not in PARTS:
        return None
    url = value.owner
    owner = name_of(url.owner if type(url) is Member and url.name in ("rel_url", "url") else url)
    return PARTS[value.name] if owner in ("request", "req") or owner.endswith(("Request", "ASGIConnection")) else None


@rules.on_call("get", "getlist", "getall", "getone")
def _read(at: Frame, call: Made) -> Value:
    callee = call.callee
    part = Library(callee.name.rpartition(".")[0]) if type(callee) is Library else call.receiver
    if location_of(part) and (name := known_text(call.argument(0, "key"))):
        kind = "list" if name_of(call) in ("getlist", "getall") else name_of(call.keyword("type"))
        default = shapes.literal_text(call.argument(1, "default"), name)
        _take(at, part, name, kind, (f"default {default}",) if default else ())
    return None


@rules.on_call("get_authorization_header")
def _authorization(at: Frame, call: Made) -> Value:
    at.note(Takes(Parameter("Authorization", "header")))
    return None


@rules.on_element(*PARTS, "loads")
def _read_by_key(at: Frame, part: Value, name: str) -> Value:
    _take(at, part, name, "", () if at.conditions else ("required",))
    if package_of(part) == "flask" and location_of(part) in ("query", "form") and not at.conditions:
        at.note(Exit("BadRequestKeyError", 400, bases=("KeyError",)))
    return None


def _take(at: Frame, part: Value, name: str, kind: str, constraints: tuple[str, ...]) -> None:
    if name_of(part) == "META":
        name = name[5:].replace("_", "-").title() if name.startswith("HTTP_") else ""
    if (location := location_of(part)) and known_text(name):
        at.note(Takes(Parameter(name, location, kind, constraints)))


@rules.on_construction
def _validated(at: Frame, made: Instance) -> None:
    """A form or serializer that is filled from the request."""
    if made.call is None or not validated_fields.is_validator(at, made.cls):
        return
    given = (made.call.keyword("data", "formdata"), *made.call.args[:2])
    location = next(filter(None, map(location_of, given)), None)
    if location is None and api.library_base(at, made.cls, "flask_wtf"):
        location = "form"  # it fills itself
    if location:
        take_validated(at, made.cls, location, is_partial=made.call.keyword("partial") is True)


def take_validated(at: Frame, cls: Class, location: Location, *, is_partial: bool = False) -> None:
    fields = validated_fields.accepted(at, cls, is_partial=is_partial)
    if location == "body":
        at.note(Takes(Parameter("body", location, name_of(cls), (), fields)))
    else:
        for field in fields:
            at.note(Takes(Parameter(field.name, location, field.type, field.constraints)))


@rules.on_call(
    *_ANSWERS, "Response", "JsonResponse", "JSONResponse", "jsonify", "HttpResponse", "make_response", "json_response"
)
def _answer(at: Frame, call: Made) -> Value:
    if package_of(call) in _PACKAGES and not http_errors.error_status(at, call):
        if kind := _ANSWERS.get(name_of(call)):
            at.note(Answers(kind))
        elif name_of(call) == "jsonify" and call.keywords:
            answer(at, Mapping(dict(call.keywords)))
        else:
            answer(at, call.argument(0, "data", "content"))
    return None


@rules.on_call("get_paginated_response")
def _page(at: Frame, call: Made) -> Value:
    answer(at, call.argument(0, "data"))
    return None


@rules.on_attribute
def _serialized(at: Frame, owner: Value, name: str) -> Value:
    """A serializer's `data` is what it shows, not the argument of that name."""
    is_shown = name == "data" and type(owner) is Instance and validated_fields.is_validator(at, owner.cls)
    return Member(owner, name, 1) if is_shown else None


def answer(at: Frame, body: Value) -> None:
    serializer = body.owner if type(body) is Member and body.name == "data" else None
    if type(serializer) is Instance and validated_fields.is_validator(at, serializer.cls):
        name, fields = name_of(serializer), validated_fields.shown(at, serializer.cls)
        name = f"list[{name}]" if serializer.call and serializer.call.keyword("many") is True else name
    else:
        name, fields = shapes.shape_of(at, body)
    if name and body != Mapping({}):
        at.note(Answers(name, fields))
