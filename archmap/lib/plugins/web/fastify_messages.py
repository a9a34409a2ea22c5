"""Fastify: the schemas of a route, and what its reply is given."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from inflection import camelize, underscore

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Made, Mapping, Rules, Value, entry, items, known_text, links, name_of
from archmap.lib.model.findings import Exit
from archmap.lib.model.index import Location, Parameter
from archmap.lib.model.schema import Field
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import options_of
from archmap.lib.plugins.web import fetch_messages, node_validators
from archmap.lib.plugins.web.http_errors import status_code

rules = Rules()

_PARTS: dict[str, Location] = {
    "params": "path",
    "querystring": "query",
    "query": "query",
    "body": "body",
    "headers": "header",
}
_LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern", "format", "default")
_REPLIES = ("reply", "rep", "FastifyReply")
# @fastify/sensible gives the reply, and `httpErrors`, a method for each error.
_ERRORS = {camelize(status.name.lower(), False): int(status) for status in HTTPStatus if status >= 400} | {
    "unprocessableEntity": 422,
    "payloadTooLarge": 413,
}


def parameters_of(schemas: Value) -> Iterator[Parameter]:
    for part, location in _PARTS.items():
        yield from (Parameter(f.name, location, f.type, f.constraints) for f in _fields(entry(schemas, part)))


def declared_answer(schemas: Value) -> tuple[str, tuple[Field, ...]] | None:
    responses = api.entries_of(entry(schemas, "response"))
    fields = next((_fields(schema) for status, schema in responses.items() if status.startswith("2")), ())
    return ("{" + ", ".join(field.name for field in fields) + "}", fields) if fields else None


def declared_errors(schemas: Value) -> list[int]:
    return [int(status) for status in api.entries_of(entry(schemas, "response")) if re.fullmatch(r"[45]\d\d", status)]


def _fields(schema: Value) -> tuple[Field, ...]:
    """Of a JSON schema, or of one that TypeBox or Zod builds."""
    is_built = type(schema) is Made and name_of(schema) == "Object"
    properties = schema.argument(0) if is_built and type(schema) is Made else entry(schema, "properties")
    if type(properties) is not Mapping:
        return tuple(Field(p.name, p.type, p.constraints) for p in node_validators.parameters_of(schema, "body"))
    fields = []
    for name, given in properties.entries.items():
        is_optional = name_of(given) == "Optional" if is_built else name not in items(entry(schema, "required"))
        inner = given.argument(0) if type(given) is Made and name_of(given) == "Optional" else given
        options = inner.entries if type(inner) is Mapping else options_of(inner)
        shown = {key: shapes.literal_text(options.get(key), name) for key in _LIMITS}
        limits = [f"{underscore(key).replace('_', ' ')} {value}" for key, value in shown.items() if value]
        kind = known_text(entry(inner, "type")) or name_of(inner).lower()
        fields.append(Field(name, kind, (*["required"] * (not is_optional), *limits)))
    return tuple(fields)


def _is_reply(value: Value) -> bool:
    return any(name_of(link) in _REPLIES for link in links(value))


@rules.on_call("code", "status")
def _status(at: Frame, call: Made) -> Value:
    if status_code(call.argument(0)) and (_is_reply(call.receiver) or name_of(call.receiver) == "res"):
        fetch_messages.answer(at, None, call.argument(0))
    return None


@rules.on_call("send", "redirect")
def _sent(at: Frame, call: Made) -> Value:
    if _is_reply(call.receiver):
        statuses = (link.argument(0) for link in api.calls_in(call) if name_of(link) in ("code", "status"))
        fetch_messages.answer(at, call.argument(0), next(statuses, None), "redirect" * (name_of(call) == "redirect"))
    return None


@rules.on_call(*_ERRORS, "callNotFound")
def _error(at: Frame, call: Made) -> Value:
    is_thrown = name_of(call.receiver) == "httpErrors"
    if is_thrown or _is_reply(call.receiver):
        at.note(Exit(name_of(call), _ERRORS.get(name_of(call), 404), is_raised=is_thrown))
    return None


@rules.on_call("jwtVerify")
def _verified(at: Frame, call: Made) -> Value:
    """Of @fastify/jwt."""
    if call.receiver is not None:
        at.note(Exit(name_of(call), 401))
    return None
