"""Words tables and their constraints alike for every ORM."""

from collections.abc import Iterable

from archmap.lib.evaluate.api import Class, Frame, Keywords, Value, known_text, name_of
from archmap.lib.model.findings import Unresolved
from archmap.lib.model.problems import N_
from archmap.lib.plugins import shapes

_FLAGS = {
    "primary_key": "primary key",
    "pk": "primary key",
    "unique": "unique",
    "index": "indexed",
    "db_index": "indexed",
    "auto_now": "set on save",
    "auto_now_add": "set on creation",
}
_LIMITS = ("min_length", "max_length", "max_digits", "decimal_places", "gt", "ge", "lt", "le")
_DEFAULTS = ("default", "default_factory", "server_default", "db_default")


def table_name(at: Frame, cls: Class, table: str) -> str:
    if not table:
        text = N_("the name of this model's table could not be worked out; its class name stands for it")
        at.note(Unresolved("unresolved-table", text, name_of(cls)))
    return table or name_of(cls)


def constraints(name: str, keywords: Keywords, *, is_nullable: bool) -> tuple[str, ...]:
    options = dict(keywords)
    found = [words for option, words in _FLAGS.items() if options.get(option) is True]
    found += [] if is_nullable or "primary key" in found else ["not null"]
    found += [f"{key.replace('_', ' ')} {options[key]}" for key in _LIMITS if type(options.get(key)) is int]
    defaults = (shapes.literal_text(options[key], name) or name_of(options[key]) for key in _DEFAULTS if key in options)
    found += [
        "default computed" if default.startswith("<") else f"default {default}" for default in defaults if default
    ]
    return tuple(dict.fromkeys(found))


def one_of(options: Iterable[Value]) -> tuple[str, ...]:
    shown = [shapes.literal_text(option) for option in options]
    return (shapes.choices_text(shown),) if shown and all(shown) else ()


def on_delete(action: Value) -> tuple[str, ...]:
    words = (known_text(action) or name_of(action)).lower().replace("_", " ")
    return (f"on delete {words}",) if words else ()


def over(kind: str, columns: Iterable[str]) -> tuple[str, ...]:
    """A constraint on several columns: "unique (a, b)"."""
    listed = ", ".join(filter(None, columns))
    return (f"{kind} ({listed})",) if listed else ()
