"""The parameters that validating middleware declares: express-validator's chains, and Joi, Zod or Yup schemas."""

from collections.abc import Iterator

import inflection

from archmap.lib.evaluate.api import Function, Made, Mapping, Value, calls_in, items, known_text, name_of, package_of
from archmap.lib.model.index import Location, Parameter
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import options_of

LOCATIONS: dict[str, Location] = {
    "params": "path",
    "query": "query",
    "body": "body",
    "headers": "header",
    "cookies": "cookie",
    "files": "form",
}
_CHAIN_STARTS: dict[str, Location] = {
    "param": "path",
    "query": "query",
    "body": "body",
    "check": "body",
    "header": "header",
    "cookie": "cookie",
}
SCHEMA_PACKAGES = ("joi", "@hapi/joi", "celebrate", "zod", "@hono/zod-openapi", "yup")
_NO_LIMIT = frozenset({"withMessage", "messages", "label", "description", "describe", "bail", "keys", "shape", "error"})


def is_chain(step: Value) -> bool:
    return package_of(step) == "express-validator"


def checked_by(step: Value) -> Iterator[Parameter]:
    if is_chain(step) and (calls := _calls(step)) and name_of(calls[0]) in _CHAIN_STARTS:
        for name in filter(None, map(known_text, items(calls[0].argument(0)))):
            yield Parameter(name, _CHAIN_STARTS[name_of(calls[0])], "", _limits(calls[1:], name))
        return
    for given in _arguments(step):
        parts = given.entries if type(given) is Mapping else _shape(given)
        # A schema that is not divided by part of the request is the body's.
        for part, schema in parts.items() if parts.keys() & LOCATIONS.keys() else [("body", given)]:
            yield from parameters_of(schema, LOCATIONS[part]) if part in LOCATIONS else ()


def parameters_of(schema: Value, location: Location) -> Iterator[Parameter]:
    for name, field in _shape(schema).items():
        if calls := _calls(field):
            yield Parameter(name, location, name_of(calls[0]), _limits(calls[1:], name))


def _arguments(step: Value) -> tuple[Value, ...]:
    """What `validate(schema)` was given, whether a library or the project defines it."""
    if type(step) is Function and step.definition.context:
        scope = step.definition.scope
        return tuple(getattr(scope, "locals", {}).values())
    return step.args if type(step) is Made else ()


def _calls(value: Value) -> list[Made]:
    return list(calls_in(value))[::-1]


def _shape(schema: Value) -> dict[str, Value]:
    if type(schema) is Mapping:
        return {name: field for name, field in schema.entries.items() if package_of(field) in SCHEMA_PACKAGES}
    calls = _calls(schema) if package_of(schema) in SCHEMA_PACKAGES else []
    fields: dict[str, Value] = {}
    for call in calls:
        if name_of(call) in ("object", "strictObject", "looseObject", "keys", "shape", "extend", "append"):
            fields |= options_of(call)
        elif name_of(call) in ("merge", "and", "intersection"):
            fields |= {name: field for other in call.args for name, field in _shape(other).items()}
        elif name_of(call) in ("pick", "omit") and (named := options_of(call)):
            fields = {name: field for name, field in fields.items() if (name in named) == (name_of(call) == "pick")}
    return fields


def _limits(calls: list[Made], name: str) -> tuple[str, ...]:
    return tuple(limit_text(call, name) for call in calls if name_of(call) not in _NO_LIMIT)


def _literal(value: Value, name: str) -> str:
    if type(value) is Made and name_of(value) == "RegExp":
        return shapes.literal_text(value.argument(0))
    return str(value).lower() if type(value) is bool else shapes.literal_text(value, name)


def limit_text(call: Made, name: str) -> str:
    """`isLength({min: 3})` is "length min 3"."""
    words = inflection.underscore(name_of(call)).removeprefix("is_").replace("_", " ")
    values = [_literal(given, name) for given in call.args]
    options = {key: _literal(value, key) for key, value in options_of(call).items() if key != "message"}
    return " ".join(
        filter(None, (words, ", ".join(filter(None, values)), *(f"{k} {v}" for k, v in options.items() if v)))
    )
