"""Kysely: its schema builder, its queries, and the interface that describes a database."""

from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Library, Made, Rules, Value, items, known_text, links, name_of
from archmap.lib.model.findings import Defined, Migrated, Used
from archmap.lib.model.schema import Field, Operation, Relation, SchemaChange
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import referred
from archmap.lib.plugins.orm import query_builders
from archmap.lib.plugins.orm.alembic import is_way_back
from archmap.lib.plugins.orm.query_builders import stored_name

_TABLE = Library("kysely.TableBuilder", "kysely table")  # its argument is the table's name
rules = Rules(_TABLE.package)

_STARTS: dict[str, Operation] = {
    "selectFrom": "read",
    "insertInto": "create",
    "updateTable": "update",
    "deleteFrom": "delete",
    "replaceInto": "write",
    "mergeInto": "write",
}
_JOINS = ("innerJoin", "leftJoin", "rightJoin", "fullJoin", "crossJoin", "using", "from")
_STEPS = ("select", "selectAll", "where", "whereRef", "$if", "$call", "orderBy", "groupBy", "values", "set")
_ACTIONS = {"createTable": "create", "alterTable": "alter", "dropTable": "drop"}
_SPANNING = {"addPrimaryKeyConstraint": "primary key", "addUniqueConstraint": "unique"}
_DATABASE_TYPES = ("Database", "DB")  # as in Kysely's own guide, and as its code generators name it


def _start(call: Made) -> Made | None:
    return next((link for link in api.calls_in(call.callee) if name_of(link) in _STARTS), None)


@rules.on_call(*_STARTS)
def _query(at: Frame, call: Made) -> Value:
    query_builders.note_if_unnamed(at, call.argument(0), "Kysely")
    for table in query_builders.tables_in(at, call.argument(0)):
        at.note_tentatively(call.site, Used(table, _STARTS[name_of(call)], technology="Kysely"))
    return None


@rules.on_call(*_JOINS, *_STEPS)
def _step(at: Frame, call: Made) -> Value:
    start, how = _start(call), name_of(call)
    # In a callback, only the form of a join shows it: `innerJoin("pet", "pet.owner_id", "person.id")`.
    if how in _JOINS and (start or (how.endswith("Join") and len(call.args) > 1)):
        for table in query_builders.tables_in(at, call.argument(0)):
            at.note(Used(table, "read", technology="Kysely", if_defined=start is None))
    if start is not None:
        api.note_callbacks(at, call.args, ())
    return start  # or a long chain would grow too deep to be known as a query


@rules.on_call("onConflict", "onDuplicateKeyUpdate")
def _upsert(at: Frame, call: Made) -> Value:
    start = _start(call)
    if start is not None and name_of(referred(at, call.argument(0))) != "doNothing":
        at.withdraw(start.site)
        for table in query_builders.tables_in(at, start.argument(0)):
            at.note(Used(table, "write", technology="Kysely"))
    return None


@rules.on_call(*_ACTIONS)
def _schema(at: Frame, call: Made) -> Value:
    if len(call.args) != 1 or "schema" not in map(name_of, links(call.callee)) or is_way_back(at):
        return None
    table = next(query_builders.tables_in(at, call.args[0]), "")
    if table and name_of(call) != "alterTable":
        at.note(Migrated(SchemaChange("create" if name_of(call) == "createTable" else "drop", table), "Kysely"))
    return Made(_TABLE, (table,)) if table else None


@rules.on_any_call
def _built(at: Frame, call: Made) -> Value:
    builder = call.receiver
    if type(builder) is not Made or builder.callee != _TABLE:
        return None
    if name_of(call) == "$call":
        api.invoke(at, call.argument(0), (builder,), is_wanted=False)
    for change in filter(None, _changes(at, SchemaChange("alter", str(builder.args[0])), call)):
        at.note(Migrated(change, "Kysely"))
    return builder


def _changes(at: Frame, change: SchemaChange, call: Made) -> Iterator[SchemaChange | None]:
    how, name, second = name_of(call), stored_name(at, call.argument(0)), call.argument(1)
    columns = [stored_name(at, column) for column in items(second)]
    if how in ("addColumn", "modifyColumn") and name:
        kind = known_text(second.argument(0) if type(second) is Made else second)  # or a `sql` template
        yield replace(change, fields=(Field(name, kind),))
    elif how == "dropColumn":
        yield replace(change, dropped=(name,))
    elif how == "renameColumn" and columns:
        yield replace(change, renamed=((name, columns[0]),))
    elif how == "renameTo":
        yield replace(change, new_name=name)
    elif how in _SPANNING and columns:
        yield change.constrained(_SPANNING[how], columns)
    elif how == "addForeignKeyConstraint":
        targets = query_builders.tables_in(at, call.argument(2))
        yield replace(change, relations=tuple(Relation(", ".join(columns), "many-to-one", name) for name in targets))
    if how in ("addColumn", "modifyColumn", "alterColumn") and call.args:
        steps = list(api.calls_in(referred(at, call.args[-1])))
        yield from (query_builders.modified(at, change.table, name, step) for step in reversed(steps))


@rules.on_module
def _described(at: Frame) -> None:
    """Types stand for the tables only where nothing else defines them, since they hold no constraints."""
    for name in _DATABASE_TYPES:
        database = api.top_level_value(at, at.path, name) if name in api.top_level_names(at, at.path) else None
        if type(database) is not Class or database.definition.path != at.path or _has_schema(at):
            continue
        for member in api.inherited_declarations(at, database):
            fields = [Field(stored_name(at, f.name), f.type) for f in shapes.fields_of(at, member.annotation)]
            at.line = member.node.line if member.owner == database else database.node.line
            for table in query_builders.tables_in(at, member.name) if fields else ():
                at.note(Defined(f"{database.id}.{table}", table, "table", "Kysely", fields=tuple(fields)))


def _has_schema(at: Frame) -> bool:
    return bool(api.files_holding(at, "createTable") or api.files_matching(at, r"(?i)\.(?:sql|prisma)$"))
