"""Drizzle: reads and writes. A query is known by the table that it is given, whatever its client is."""

from archmap.lib.evaluate.api import Frame, Library, Made, Mapping, Member, Rules, Value, entry, links, name_of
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
_BY_SCHEMA = ("query", "_query")


@rules.on_call(*_OPERATIONS)
def _query(at: Frame, call: Made) -> Value:
    if table_name(call.argument(0)):
        at.note_tentatively(call.site, Used(key_of(call.args[0]), _OPERATIONS[name_of(call)], technology=TECHNOLOGY))
    return None


@rules.on_call("onConflictDoUpdate", "onDuplicateKeyUpdate")
def _upsert(at: Frame, call: Made) -> Value:
    for link in links(call):
        if type(link) is Made and name_of(link) == "insert" and table_name(link.argument(0)):
            at.withdraw(link.site)
            at.note(Used(key_of(link.args[0]), "write", technology=TECHNOLOGY))
    return None


@rules.on_call("findMany", "findFirst")
def _relational(at: Frame, call: Made) -> Value:
    """`db.query.users` names a table by the variable that the schema exports."""
    if type(call.callee) is Library:  # a client that is global, or comes from a package
        holder, model, _ = ["", "", *call.callee.name.split(".")][-3:]
    elif type(call.receiver) is Member:
        holder, model = name_of(call.receiver.owner), call.receiver.name
    else:
        return None
    if holder in _BY_SCHEMA:
        _read(at, f"{TECHNOLOGY}::{model}", (), call.argument(0))
    return None


def _read(at: Frame, table: str, through: tuple[str, ...], options: Value) -> None:
    at.note(Used(table, "read", technology=TECHNOLOGY, through=through))
    related = entry(options, "with")
    for name, inner in related.entries.items() if type(related) is Mapping else ():
        if inner is not False:
            _read(at, table, (*through, name), inner)
