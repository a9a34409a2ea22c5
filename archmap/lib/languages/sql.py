"""SQL files: schemas, migrations, dumps and queries."""

import re

from msgspec.structs import replace

from archmap.lib.languages.reading import Reading
from archmap.lib.model.schema import Operation, SchemaChange
from archmap.lib.sql import definitions, queries
from archmap.lib.sql.statements import dialects, statements

# Where goose, sql-migrate, dbmate, node-pg-migrate, Play and MyBatis start the way back.
_DOWN = re.compile(
    r"^(?:--|#)[ \t-]*(?:\+\w+ down|migrate:down|down(?: migration)?[ \t]*$|!downs|//@undo)", re.I | re.M
)


def read(text: str, reading: Reading) -> None:
    text, likeliest = _DOWN.split(text, 1)[0], dialects(text)
    used: dict[tuple[str, str, Operation], int] = {}
    for line, statement in statements(text, likeliest[0]):
        reading.schema += [replace(change, line=line) for change in definitions.changes(statement, likeliest)]
        for use in (uses := queries.qualified_uses(statement)):
            used.setdefault(use, line)
        if built := queries.derivation(statement, uses):
            reading.schema.append(replace(built, line=line))
    created = {(change.schema, change.table) for change in reading.schema if change.action == "create"}
    created -= {(change.schema, change.table) for change in reading.schema if change.action == "derive"}
    for (schema, table, operation), line in used.items():
        if (schema, table) not in created and ("", table) not in created:  # a schema's own rows are its initial data
            reading.schema.append(SchemaChange("use", table, line, operation=operation, schema=schema))
