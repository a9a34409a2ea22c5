"""SQL in strings, handed to any driver, ORM or wrapper."""

import re
from collections.abc import Iterator

from archmap.lib.evaluate.api import (
    Either,
    Frame,
    Made,
    Mapping,
    Rules,
    Sequence,
    Value,
    calls_in,
    entry,
    items,
    name_of,
    texts,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Derives, Finding, Migrated, Unresolved, Used
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.orm.alembic import is_way_back
from archmap.lib.sql import definitions, queries
from archmap.lib.sql.statements import COMMENT, dialects, statements

rules = Rules()

_EXECUTORS = (
    "execute", "executemany", "executescript", "exec_driver_sql", "execute_sql", "execute_query", "execute_query_dict",
    "execute_script", "execute_values", "execute_batch", "executeSql", "copy_expert", "from_statement", "read_sql",
    "read_sql_query", "RawSQL", "RunSQL", "raw", "sql", "$queryRaw", "$executeRaw", "$queryRawUnsafe",
    "$executeRawUnsafe", "prepare", "fetchrow", "fetchval", "fetch_all", "fetch_one", "fetch_val", "get_records",
    "get_first", "get_pandas_df", "oneOrNone", "manyOrNone", "unsafe", "SQLExecuteQueryOperator", "PostgresOperator",
    "MySqlOperator", "postgres()", "neon()",
)  # fmt: skip
_COMMON_NAMES = (
    "query", "exec", "run", "get", "all", "each", "fetch", "scalar", "scalars", "one", "none", "many", "any", "select",
)  # fmt: skip
_WRAPPERS = ("text", "SQL", "sql", "DDL")
_VERBS = "SELECT|INSERT|UPDATE|DELETE|WITH|CREATE|ALTER|DROP|TRUNCATE|REPLACE|MERGE|COPY|BEGIN|PRAGMA|SET"
_START = lazy(rf"(?:[\s(]++|{COMMENT})*+({_VERBS})[\s;]", re.I)
_SQL_SIGN = lazy(r"\*|=|\?\s*[,)]|%s|\$\d|\w_\w|\bwhere\b")


@rules.on_call(*_EXECUTORS, *_COMMON_NAMES)
def _executed(at: Frame, call: Made) -> Value:
    given = (*call.args[:2], call.keyword("sql", "query", "statement")) if call.keywords else call.args[:2]
    for value in given[: None if name_of(call).startswith("execute_") or call.keywords else 1]:
        for finding in _findings(at, value, is_certain=name_of(call) not in _COMMON_NAMES):
            at.note(finding)
    return None


@rules.on_project_call
def _wrapped(at: Frame, call: Made) -> None:
    """A wrapper that could not be followed down to its driver."""
    for value in call.args[:2]:
        for finding in _findings(at, value, is_certain=False):
            if all(note.finding != finding for note in at.notes[at.notes_before_arguments :]):
                at.note(finding)


def _findings(at: Frame, value: Value, *, is_certain: bool) -> list[Finding]:
    findings: list[Finding] = []
    for text in _texts(value):
        start = _START.match(text)
        is_sql = start and (is_certain or start[1].isupper() or (start[1].islower() and _SQL_SIGN.search(text)))
        if is_sql:  # only a name tells a way back, and `vote_down` has such a name too: its queries count
            findings += [found for found in _read(text) if type(found) is not Migrated or not is_way_back(at)]
    return findings


def _texts(value: Value) -> tuple[str, ...]:
    if type(value) is str or type(value) is Either:
        return texts(value)
    if type(value) not in (Made, Mapping, Sequence):
        return ()
    if type(value) is Made:  # `text("...").bindparams(...)`
        made = (link for link in calls_in(value) if name_of(link) in _WRAPPERS)
        value = next((link.argument(0) for link in made if name_of(link) != "sql"), None)
    return tuple(text for text in items(entry(value, "text", "sql") or value) if type(text) is str)


def _read(text: str) -> Iterator[Finding]:
    likeliest = dialects(text)
    for _, statement in statements(text, likeliest[0]):
        found: list[tuple[str, Finding]]
        found = [(change.table, Migrated(change, "SQL")) for change in definitions.changes(statement, likeliest)]
        for schema, table, operation in (uses := queries.qualified_uses(statement)):
            found.append((table, Used(table, operation, "table", "SQL", schema=schema)))
        if built := queries.derivation(statement, uses):
            yield Derives.of(built)
        for table, finding in found:
            if table.strip(f"{HOLE}_"):
                yield finding
            else:
                yield Unresolved("unknown-store", N_("uses a store whose name could not be evaluated"), "SQL")
