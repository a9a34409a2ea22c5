"""What Knex and Kysely share: tables and columns that are named by strings."""

import re
from collections.abc import Iterator

from inflection import underscore

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Either, Frame, Made, Mapping, Value, items, known_text, name_of, texts
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Unresolved
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import NULLABLE, Field, Relation, SchemaChange
from archmap.lib.plugins import shapes
from archmap.lib.plugins.orm import orm_columns

_TABLE = lazy(r"(?:[\w$-]+\.)*([\w$-]+)(?:\s+(?:as\s+)?\S+)?", re.I)
_LOCAL_TABLES = ("with", "withRecursive", "withMaterialized", "withNotMaterialized")
_SNAKE_CASERS = ("CamelCasePlugin", "knexSnakeCaseMappers", "knex-stringcase")
_CONSTRAINTS = {
    **dict.fromkeys(("primary", "primaryKey"), "primary key"),
    **dict.fromkeys(("notNull", "notNullable", "setNotNull"), "not null"),
    **dict.fromkeys(("nullable", "dropNotNull"), NULLABLE),
    "unique": "unique",
    "index": "indexed",
    "autoIncrement": "auto increment",
}


def stored_name(at: Frame, value: Value) -> str:
    """A table's or column's name, in snake case if the project's client converts names."""
    name = known_text(value)
    is_converted = api.remembered(
        at, "snake case names", lambda: any(api.files_holding(at, word) for word in _SNAKE_CASERS), False
    )
    return underscore(name) if is_converted else name


def tables_in(at: Frame, value: Value) -> Iterator[str]:
    """Of "public.users as u", `{u: "users"}` or a list of them, less the file's common table expressions."""
    for one in value.entries.values() if type(value) is Mapping else items(value):
        for written in texts(one) if isinstance(one, str | Either) else ():
            if (found := _TABLE.fullmatch(written.strip())) and found[1] not in _local_tables(at):
                yield stored_name(at, found[1])


def note_if_unnamed(at: Frame, table: Value, technology: str) -> None:
    """A subquery is no blind spot, since its own tables are noted."""
    is_variable = type(api.root(table)) is api.Unknown and type(table) is not Made
    if is_variable or (type(table) is str and HOLE in table.partition(" ")[0]):
        at.note(Unresolved("unknown-store", N_("uses a store whose name could not be evaluated"), technology))


def _local_tables(at: Frame) -> frozenset[str]:
    def search() -> Iterator[str]:
        for node in api.walk_file(at, at.path):
            match node:
                case code.Call(code.Attr(_, how), (code.Const(str(name)), _, *_)) if how in _LOCAL_TABLES:
                    yield name.partition("(")[0]

    return api.remembered(at, ("local tables", at.path), lambda: frozenset(search()), frozenset())


def modified(at: Frame, table: str, column: str, call: Made) -> SchemaChange | None:
    """What a call on a column's builder changes, such as `notNull()` or `references("users.id")`."""
    how, first = name_of(call), call.argument(0)
    constraints: tuple[str, ...] = ()
    if how in _CONSTRAINTS:
        constraints = (_CONSTRAINTS[how],)
    elif how in ("defaultTo", "setDefault"):
        constraints = (f"default {shapes.literal_text(first, column) or 'computed'}",)
    elif how == "onDelete":
        constraints = orm_columns.on_delete(first)
    elif how in ("references", "inTable", "on"):
        target = known_text(first).rpartition(".")[0] if how == "references" else known_text(first)
        relations = (Relation(column, "many-to-one", name) for name in tables_in(at, target))
        return SchemaChange("alter", table, relations=tuple(relations)) if target else None
    return SchemaChange("alter", table, amended=(Field(column, "", constraints),)) if constraints else None
