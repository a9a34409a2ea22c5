"""Alembic's revisions and operations."""

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    PYTHON,
    Frame,
    Function,
    Made,
    Rules,
    Value,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Migrated, Revises
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import NULLABLE, Field, Relation, SchemaChange
from archmap.lib.plugins.orm import orm_columns, sqlalchemy_columns

rules = Rules(opaque=["alembic.op"])

_WAY_BACK = lazy(r"(?:^|[.:_])down(?:grades?)?(?:$|[._])")


def is_way_back(at: Frame) -> bool:
    """Whether the frame is a migration's `downgrade` or `down`, or a function that only that one calls."""
    if _WAY_BACK.search(at.unit):
        return True
    down, up = ("downgrade", "upgrade") if at.language is PYTHON else ("down", "up")
    return _calls(at, down) and not _calls(at, up)


def _calls(at: Frame, caller: str) -> bool:
    function = at.lookup(caller)
    function = function if type(function) is Function else at.lookup(code.EXPORT + caller)
    return type(function) is Function and code.Name(at.unit) in api.walk_function(at, function)


@rules.on_module
def _revision(at: Frame) -> None:
    if any(type(n) is code.Assign and n.target == code.Name("down_revision") for n in api.statements_of(at, at.path)):
        at.note(Revises(known_text(at.lookup("revision")), tuple(map(known_text, items(at.lookup("down_revision"))))))


@rules.on_call(
    "create_table", "drop_table", "rename_table", "add_column", "drop_column", "alter_column", "create_foreign_key",
    "create_unique_constraint", "create_primary_key", "create_check_constraint", "create_index",
)  # fmt: skip
def _operation(at: Frame, call: Made) -> Value:
    if package_of(call) != "alembic" or is_way_back(at):
        return None
    name = name_of(call)
    position = 0 if name.endswith(("_table", "_column")) else 1  # constraints and indexes give their own name first
    if type(batch := call.receiver) is Made:  # `batch_alter_table` has already named the table
        table, args = batch.argument(0, "table_name"), call.args[position:]
    else:
        table, args = call.argument(position, "table_name", "source_table", "old_table_name"), call.args[position + 1 :]
    if known_text(table):
        schema = known_text((batch if type(batch) is Made else call).keyword("schema", "source_schema"))
        change = _change(at, name, known_text(table), replace(call, args=args))
        at.note(Migrated(replace(change, schema=schema), "Alembic"))
    return call


def _change(at: Frame, operation: str, table: str, call: Made) -> SchemaChange:
    """`call` holds the arguments that follow the table."""
    change = SchemaChange("create" if operation == "create_table" else "alter", table)
    first = call.argument(0, "column_name", "new_table_name", "columns", "referent_table", "condition", "column")
    match operation:
        case "create_table" | "add_column":
            for element in call.args or (first,):
                change = _with(at, change, element) if type(element) is Made else change
        case "drop_table":
            return SchemaChange("drop", table)
        case "rename_table":
            return replace(change, new_name=known_text(first))
        case "drop_column":
            return replace(change, dropped=(known_text(first),))
        case "alter_column":
            name, nullable = known_text(call.keyword("new_column_name") or first), call.keyword("nullable")
            constraints = (NULLABLE if nullable else "not null",) if type(nullable) is bool else ()
            amended = Field(name, name_of(call.keyword("type_")), constraints)
            return replace(change, renamed=((known_text(first), name),), amended=(amended,))
        case "create_foreign_key":
            columns = ", ".join(_names(call.argument(1, "local_cols")))
            return replace(change, relations=(Relation(columns, "many-to-one", known_text(first)),))
        case "create_check_constraint":
            return replace(change, constraints=tuple(orm_columns.over("check", [known_text(first)])))
        case _ if operation != "create_index" or call.keyword("unique") is True:
            return change.constrained("primary key" if operation == "create_primary_key" else "unique", _names(first))
    return change


def _with(at: Frame, change: SchemaChange, element: Made) -> SchemaChange:
    if name_of(element) in ("PrimaryKeyConstraint", "UniqueConstraint"):
        kind = "unique" if name_of(element) == "UniqueConstraint" else "primary key"
        return change.constrained(kind, _names(*element.args))
    columns = [sqlalchemy_columns.column(at, "", [element])] if name_of(element) == "Column" else []
    constraints, relations = sqlalchemy_columns.table_options(at, [element])
    return replace(
        change,
        fields=(*change.fields, *(column.field for column in columns if column.field.name)),
        constraints=(*change.constraints, *constraints),
        relations=(*change.relations, *relations, *sqlalchemy_columns.foreign_keys(columns)),
    )


def _names(*values: Value) -> list[str]:
    return [name for value in values for item in items(value) if (name := known_text(item))]
