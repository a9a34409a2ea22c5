"""Knex: reads and writes through its query builder."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Library, Made, Member, Rules, Unknown, Value, name_of, package_of
from archmap.lib.model.findings import Used
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm import query_builders

rules = Rules()

_BUILDER = Library("knex.QueryBuilder", "knex builder")  # its arguments are the tables that a change would apply to
_CLIENT_NAME = lazy(r"(?i)\w*knex\w*|_?(?:trx|tx|db|database)|transaction|(?:get)?connection|(?:pg|sql)|getDb")
_CLIENT_TYPES = ("knex", "Knex", "Transaction", "transaction", "transactionProvider")
_TARGETS = ("from", "into", "table")
_WRITES: dict[str, Operation] = {
    **dict.fromkeys(("update", "increment", "decrement"), "update"),
    **dict.fromkeys(("del", "delete", "truncate"), "delete"),
    **dict.fromkeys(("upsert", "merge"), "write"),
    "insert": "create",
}
_JOIN = lazy(r"join|(?:inner|left|right|full|cross|outer|\w+Outer)Join")
_STEP = lazy(
    r"(?:and|or)?(?:[wW]here|[hH]aving)\w*|(?:order|group)By\w*|(?:count|sum|avg)(?:Distinct)?|distinct(?:On)?|with\w*"
    r"|select|columns?|first|pluck|min|max|limit|offset|returning|onConflict|ignore|transacting|modify|clone|clear\w*"
    r"|for(?:Update|Share)|skipLocked|noWait|timeout|union(?:All)?|joinRaw|queryBuilder"
)


def _is_client(value: Value) -> bool:
    if type(value) is Made and package_of(value) == "knex":
        return name_of(value) in _CLIENT_TYPES and type(value.callee) is not Made
    is_opaque = isinstance(value, Unknown | Member) or (type(value) is Made and name_of(value).startswith("get"))
    return (is_opaque or value == Library("knex")) and _CLIENT_NAME.fullmatch(name_of(value)) is not None


@rules.on_any_call
def _step(at: Frame, call: Made) -> Value:
    how, owner = name_of(call), call.receiver
    is_builder = type(owner) is Made and owner.callee == _BUILDER
    if not is_builder and call.args and _is_client(call.callee):
        return _aimed(at, call, Made(_BUILDER, site=call.site))
    if not is_builder and not _is_client(owner) and name_of(owner) != "QueryBuilder":
        return _subquery(at, call) if how == "from" else None
    builder = owner if is_builder and type(owner) is Made else Made(_BUILDER, site=call.site)
    if how in _TARGETS:
        return _aimed(at, call, builder)
    if how == "batchInsert":
        return _aimed(at, call, Made(_BUILDER, (), (("change", "insert"),), call.site))
    if how in _WRITES:
        at.withdraw(f"{builder.site} create" if how == "merge" else builder.site)
        builder = _noted(at, Made(_BUILDER, builder.args, (("change", how),), builder.site))
    elif _JOIN.fullmatch(how):
        for table in query_builders.tables_in(at, call.argument(0)):
            at.note(Used(table, "read", technology="Knex"))
    elif not _STEP.fullmatch(how):
        return None
    api.note_callbacks(at, call.args, ())
    return builder  # always the same, or a long chain would grow too deep to keep its table


def _aimed(at: Frame, call: Made, builder: Made) -> Value:
    tables = tuple(query_builders.tables_in(at, call.argument(0)))
    is_sure = any("knex" in (package_of(link) + name_of(link)).lower() for link in api.links(call))
    if not tables and not is_sure:
        return None
    query_builders.note_if_unnamed(at, call.argument(0), "Knex")
    api.note_callbacks(at, call.args, ())
    return _noted(at, Made(_BUILDER, tables, builder.keywords, builder.site))


def _noted(at: Frame, builder: Made) -> Made:
    """A query reads its table, unless a later step makes it a change."""
    operation = _WRITES.get(api.known_text(builder.keyword("change")), "read")
    key = builder.site if operation == "read" else f"{builder.site} {operation}"
    for table in builder.args:
        at.note_tentatively(key, Used(str(table), operation, technology="Knex"))
    return builder


def _subquery(at: Frame, call: Made) -> Value:
    """In a callback, as in `whereIn("id", function () { this.select("id").from("users") })`."""
    if name_of(call.receiver) in ("select", "distinct", "count") and type(api.root(call)) is Unknown:
        for table in query_builders.tables_in(at, call.argument(0)):
            at.note(Used(table, "read", technology="Knex", if_defined=True))
    return None
