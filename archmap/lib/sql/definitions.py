"""What a statement does to the schema. Names are read here; sqlglot is only loaded for columns."""

import re

from msgspec.structs import replace

from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import SchemaChange
from archmap.lib.sql.statements import NAME, bare_name, listed, schema_of, without_comments

_DEFINES = lazy(r"(?:CREATE|ALTER|DROP|RENAME)\s", re.I)
_CREATE = lazy(
    r"CREATE\s+(?:OR\s+\w+\s+)?(?:(?:UNLOGGED|VIRTUAL|EXTERNAL|FOREIGN|MATERIALIZED|TRANSIENT|"
    r"(?:GLOBAL\s+|LOCAL\s+)?(?P<temporary>TEMP|TEMPORARY))\s+)?(?P<what>TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?"
    rf"(?P<name>{NAME})\s*(?:(?P<columns>\()|AS\b|LIKE\b|USING\b|WITH\b|OF\b|SELECT\b|(?P<part>PARTITION\s+OF\b))",
    re.I,
)
_ALTER = lazy(rf"ALTER\s+TABLE\s+(?:IF\s+EXISTS\s+)?(?:ONLY\s+)?({NAME})\s+(?:WITH\s+\w*CHECK\s+)?", re.I)
_DROP = lazy(rf"DROP\s+(?:TABLE|(?:MATERIALIZED\s+)?VIEW)\s+(?:IF\s+EXISTS\s+)?({NAME}(?:\s*,\s*{NAME})*)", re.I)
_RENAME_TABLES = lazy(r"RENAME\s+TABLE\s", re.I)
_RENAMING = lazy(rf"({NAME})\s+TO\s+({NAME})", re.I)
_UNIQUE_INDEX = lazy(
    rf"CREATE\s+UNIQUE\s+(?:\w*CLUSTERED\s+)?INDEX\s[^()]*?\bON\s+(?:ONLY\s+)?({NAME})\s*(?:USING\s+\w+\s*)?\(([^()]+)\)\s*$",
    re.I,
)


def changes(statement: str, dialects: tuple[str, ...]) -> list[SchemaChange]:
    """Nothing for a statement that leaves tables as they are."""
    if not _DEFINES.match(statement):
        return []
    found = _changes(without_comments(statement), dialects)
    return [replace(change, schema=schema_of(written)) for written, change in found]


def _changes(statement: str, dialects: tuple[str, ...]) -> list[tuple[str, SchemaChange]]:
    """Each with its table's name as it is written."""
    if found := _CREATE.match(statement):
        return [(found["name"], _created(found, dialects))]
    if found := _ALTER.match(statement):
        from archmap.lib.sql import columns

        altered = columns.altered(bare_name(found[1]), listed(statement[found.end() :]), dialects)
        return [(found[1], change) for change in altered]
    if found := _DROP.match(statement):
        return [(name, SchemaChange("drop", bare_name(name))) for name in re.findall(NAME, found[1])]
    if found := _UNIQUE_INDEX.match(statement):
        names = [bare_name(name[0]) for part in listed(found[2]) if (name := re.match(NAME, part))]
        return [(found[1], SchemaChange("alter", bare_name(found[1])).constrained("unique", names))]
    pairs = _RENAMING.findall(statement) if _RENAME_TABLES.match(statement) else []
    return [(old, SchemaChange("alter", bare_name(old), new_name=bare_name(new))) for old, new in pairs]


def _created(found: re.Match[str], dialects: tuple[str, ...]) -> SchemaChange:
    table = bare_name(found["name"])
    if found["temporary"] or found["part"] or table.startswith("#"):
        return SchemaChange("create", table, form="temporary")
    if found["what"].upper() == "VIEW":
        return SchemaChange("create", table, form="view")
    if not found["columns"]:
        return SchemaChange("create", table)
    from archmap.lib.sql import columns

    return columns.created(table, listed(found.string[found.end() :]), dialects)
