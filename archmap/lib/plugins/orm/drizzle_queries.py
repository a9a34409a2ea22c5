"""Drizzle: reads and writes. A query is known by the table that it is given, whatever its client is."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Library, Made, Member, Rules, Value, entry, links, name_of
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm.drizzle_tables import TECHNOLOGY, key_of, table_name

rules = Rules()

_JOINS = (f"{side}Join{lateral}" for side in ("left", "right", "inner", "full", "cross") for lateral in ("", "Lateral"))
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("from", "$count", *_JOINS), "read"),
    "insert": "create",
    "update": "update",
    "delete": "delete",
}
_SCHEMAS = ("schema", "tables")
_BY_SCHEMA = ("query", "_query")


def _table(value: Value) -> str:
    """What `Used` calls it. A schema that a generated module offers, as `schema.users`, goes by its variables."""
    if table_name(value):
        return key_of(value)
    holder, model = _last_names(value)
    return f"{TECHNOLOGY}::{model}" if holder in _SCHEMAS else ""


def _last_names(value: Value) -> list[str]:
    if type(value) is Library:
        return ["", *value.name.split(".")][-2:]
    return [name_of(value.owner), value.name] if type(value) is Member else ["", ""]


@rules.on_call(*_OPERATIONS)
def _query(at: Frame, call: Made) -> Value:
    if table := _table(call.argument(0)):
        at.note_tentatively(call.site, Used(table, _OPERATIONS[name_of(call)], technology=TECHNOLOGY))
    return None


@rules.on_call("onConflictDoUpdate", "onDuplicateKeyUpdate")
def _upsert(at: Frame, call: Made) -> Value:
    for link in links(call):
        if type(link) is Made and name_of(link) == "insert" and (table := _table(link.argument(0))):
            at.withdraw(link.site)
            at.note(Used(table, "write", technology=TECHNOLOGY))
    return None


@rules.on_call("execute", "all", "get", "run", "values")
def _prepared(at: Frame, call: Made) -> Value:
    """A prepared statement is built in one place and run in another."""
    steps = list(api.calls_in(call.receiver))
    for step in reversed(steps) if steps and name_of(steps[0]) == "prepare" else ():
        for rule in rules.calls.get(name_of(step), ()):
            rule(at, step)
    return None


@rules.on_call("findMany", "findFirst")
def _relational(at: Frame, call: Made) -> Value:
    """`db.query.users` names a table by the variable that the schema exports."""
    callee = call.callee  # a `Library` where the client is global, or comes from a package
    owner = Library(callee.name.rpartition(".")[0]) if type(callee) is Library else call.receiver
    holder, model = _last_names(owner)
    if holder in _BY_SCHEMA:
        _read(at, f"{TECHNOLOGY}::{model}", (), call.argument(0))
    return None


def _read(at: Frame, table: str, through: tuple[str, ...], options: Value) -> None:
    at.note(Used(table, "read", technology=TECHNOLOGY, through=through))
    for name, inner in api.entries_of(entry(options, "with")).items():
        if inner is not False:
            _read(at, table, (*through, name), inner)
