"""Knex: what its schema builder creates and alters."""

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Library, Made, Rules, Value, entry, items, links, name_of
from archmap.lib.model.findings import Migrated
from archmap.lib.model.schema import NULLABLE, Field, SchemaChange
from archmap.lib.plugins.orm import orm_columns, query_builders
from archmap.lib.plugins.orm.alembic import is_way_back
from archmap.lib.plugins.orm.query_builders import stored_name

# The builders that a callback is given, with the names of their table and column as arguments.
_TABLE, _COLUMN = Library("knex.TableBuilder", "knex table"), Library("knex.ColumnBuilder", "knex table")
rules = Rules(_TABLE.package)

_CREATES, _DROPS = ("createTable", "createTableIfNotExists"), ("dropTable", "dropTableIfExists")
_COUNTERS = ("increments", "bigIncrements")
_TYPES = (
    "integer", "int", "tinyint", "smallint", "mediumint", "bigint", "bigInteger", "float", "double", "real", "decimal",
    "numeric", "string", "char", "varchar", "text", "tinytext", "mediumtext", "longtext", "boolean", "bool", "bit",
    "date", "datetime", "dateTime", "time", "timestamp", "binary", "blob", "enum", "enu", "json", "jsonb", "uuid",
    "geometry", "geography", "point", "specificType",
)  # fmt: skip
_STAMPS, _CAMEL_STAMPS = ("created_at", "updated_at"), ("createdAt", "updatedAt")
_SPANNING = {"primary": "primary key", "unique": "unique"}
_NULLABILITY = {"setNullable": NULLABLE, "dropNullable": "not null"}


@rules.on_call(*_CREATES, *_DROPS, "alterTable", "table", "renameTable")
def _schema(at: Frame, call: Made) -> Value:
    how, build = name_of(call), call.argument(1)
    schema = next((link for link in links(call.callee) if name_of(link) == "schema"), None)
    if schema is None or (how not in (*_DROPS, "renameTable") and build is None):
        return None
    for table in () if is_way_back(at) else query_builders.tables_in(at, call.argument(0)):
        if how in _DROPS or how in _CREATES:
            _note(at, SchemaChange("drop" if how in _DROPS else "create", table))
        elif how == "renameTable":
            _note(at, SchemaChange("alter", table, new_name=stored_name(at, build)))
        if type(build) is Function:
            api.invoke(at, build, (Made(_TABLE, (table,)),), is_wanted=False)
    return schema


def _note(at: Frame, change: SchemaChange | None) -> None:
    if change is not None:
        at.note(Migrated(change, "Knex"))


@rules.on_any_call
def _built(at: Frame, call: Made) -> Value:
    owner = call.receiver
    if type(owner) is not Made or owner.callee not in (_TABLE, _COLUMN):
        return None
    table = str(owner.args[0])
    if owner.callee == _COLUMN:
        _note(at, query_builders.modified(at, table, str(owner.args[1]), call))
        return owner
    names = [stored_name(at, name) for given in call.args for name in items(given)]
    if name_of(call) in _COUNTERS and not call.args:
        names = ["id"]
    _note(at, _change(at, SchemaChange("alter", table), names, call))
    return Made(_COLUMN, (table, names[0])) if names else owner


def _change(at: Frame, change: SchemaChange, names: list[str], call: Made) -> SchemaChange | None:
    how, second = name_of(call), call.argument(1)
    if how in ("timestamps", "dropTimestamps"):
        options = call.argument(0)
        is_camel = entry(options, "useCamelCase") or call.argument(2 if how == "timestamps" else 0) is True
        stamps = tuple(stored_name(at, name) for name in (_CAMEL_STAMPS if is_camel else _STAMPS))
        limits = ("not null", "default now") if second is True or entry(options, "defaultToNow") else ()
        fields = tuple(Field(name, "timestamp", limits) for name in stamps)
        return replace(change, fields=fields) if how == "timestamps" else replace(change, dropped=stamps)
    if not names or not names[0]:
        return None
    if how in _COUNTERS:
        key = () if entry(second, "primaryKey") is False else ("primary key",)
        return replace(change, fields=(Field(names[0], how, (*key, "auto increment")),))
    if how in _TYPES:
        length = (f"max length {second}",) if how == "string" and type(second) is int else ()
        choices = orm_columns.one_of(items(second)) if how in ("enum", "enu") else ()
        kind = api.known_text(second) if how == "specificType" else how
        return replace(change, fields=(Field(names[0], kind, length + choices),))
    if how in ("dropColumn", "dropColumns"):
        return replace(change, dropped=tuple(names))
    if how == "renameColumn" and len(names) == 2:
        return replace(change, renamed=((names[0], names[1]),))
    if how in _NULLABILITY:
        return replace(change, amended=(Field(names[0], "", (_NULLABILITY[how],)),))
    return change.constrained(_SPANNING[how], names[: len(items(call.args[0]))]) if how in _SPANNING else None
