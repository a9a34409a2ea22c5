"""What the JS ORMs share: the wording of a column's options, and finding the model that a call works on."""

from collections.abc import Iterator

import inflection

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Made, Mapping, Member, Value, items
from archmap.lib.plugins.orm import orm_columns

# Each option under the name that `orm_columns` knows it by.
_OPTIONS = {
    **dict.fromkeys(("primary", "primaryKey"), "primary_key"),
    **dict.fromkeys(("length", "maxlength", "maxLength"), "max_length"),
    **dict.fromkeys(("minlength", "minLength"), "min_length"),
    **dict.fromkeys(("default", "defaultValue"), "default"),
    "unique": "unique",
    "index": "index",
    "min": "ge",
    "max": "le",
}


def constraints(at: Frame, name: str, options: dict[str, Value], *, is_nullable: bool) -> tuple[str, ...]:
    keywords = tuple((_OPTIONS[key], bare(value)) for key, value in options.items() if key in _OPTIONS)
    listed = options.get("enum") or options.get("values")
    if type(listed) is Class:
        choices: tuple[Value, ...] = tuple(member.value or member.name for member in api.declarations(at, listed))
    elif type(listed) is Mapping:
        choices = items(listed.entries["values"]) if "values" in listed.entries else tuple(listed.entries.values())
    else:
        choices = items(listed)
    return orm_columns.constraints(name, keywords, is_nullable=is_nullable) + orm_columns.one_of(choices)


def bare(option: Value) -> Value:
    """An option less its message, as in `required: [true, "why"]`."""
    parts = items(option)
    return parts[0] if len(parts) == 2 and isinstance(parts[0], int) and type(parts[1]) is str else option


def receivers(call: Made) -> Iterator[Value]:
    """What a chain of method calls is made on, nearest first. A field on the way, as in `a.tags.add()`, ends it."""
    value: Value = call
    while type(value) is Made and type(value.callee) is Member:
        value = value.callee.owner
        yield value


def camel_case(name: str) -> str:
    return inflection.camelize(name, uppercase_first_letter=False) if name else name
