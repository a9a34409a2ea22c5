"""Columns and constraints, each parsed apart by sqlglot so that one vendor's oddity costs no other."""

import logging
import re

import sqlglot
from msgspec.structs import replace
from sqlglot import exp

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import NULLABLE, Field, Relation, SchemaChange
from archmap.lib.model.secrets import MASK, masked_value, shortened
from archmap.lib.sql.statements import NAME, bare_name, listed

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_NO_COLUMN = lazy(
    rf"(?:(?:FULLTEXT|SPATIAL)\s+(?:KEY|INDEX)\b|(?:KEY|INDEX)\s*(?:{NAME}\s*)?(?:USING\s+\w+\s*)?\(\s*\D|LIKE\s"
    rf"|(?:CONSTRAINT\s+{NAME}\s+)?(?:EXCLUDE\s*(?:USING|\()|DEFAULT\b)|PERIOD\s+FOR\b|PARTITION\b|{HOLE})",
    re.I,
)
_KEY = lazy(
    rf"(?:CONSTRAINT\s+{NAME}\s+)?(PRIMARY\s+KEY|UNIQUE)\b[^()]*\((.*)", re.I | re.S
)  # sqlglot gives each dialect's keys another shape
_COLUMN = rf"(?:COLUMN\s+)?(?:IF\s+(?:NOT\s+)?EXISTS\s+)?({NAME})"
_ADD = lazy(r"ADD\b\s*(?:COLUMN\b\s*)?(?:IF\s+NOT\s+EXISTS\s+)?", re.I)
_DROP = lazy(rf"DROP\s+(?!(?:CONSTRAINT|INDEX|KEY|PRIMARY|FOREIGN|CHECK|PARTITION)\s){_COLUMN}", re.I)
_RENAME_TABLE = lazy(rf"RENAME\s+(?:TO\s+|AS\s+)?({NAME})$", re.I)
_RENAME = lazy(rf"RENAME\s+{_COLUMN}\s+TO\s+({NAME})", re.I)
_REDEFINE = lazy(rf"(?:MODIFY\s+(?:COLUMN\s+)?|CHANGE\s+{_COLUMN}\s+)(.*)", re.I | re.S)
_AMEND = lazy(
    rf"ALTER\s+{_COLUMN}\s+(?:(?P<nullable>DROP\s+NOT\s+NULL)|SET\s+(?P<constraint>NOT\s+NULL|DEFAULT\b.*)"
    r"|(?:SET\s+DATA\s+)?(?:TYPE\s+)?(?!SET\b|DROP\b|ADD\b|RESTART\b|RESET\b)(?P<type>.*?)(?:\s+USING\b.*)?$)",
    re.I | re.S,
)
_WRITTEN_TYPE = lazy(
    rf"{NAME}\s+(.*?)(?:\s+(?:NOT|NULL|PRIMARY|UNIQUE|DEFAULT|REFERENCES|CHECK|CONSTRAINT|AUTO_?INCREMENT|IDENTITY|"
    r"GENERATED|COLLATE|COMMENT|CHARACTER\s+SET|AS|ON|FOREIGN|AFTER|FIRST)\b|$)",
    re.I | re.S,
)
_PLAIN_CONSTRAINTS = {
    exp.PrimaryKeyColumnConstraint: "primary key",
    exp.UniqueColumnConstraint: "unique",
    exp.AutoIncrementColumnConstraint: "auto increment",
    exp.GeneratedAsIdentityColumnConstraint: "generated",
    exp.ComputedColumnConstraint: "generated",
}
_LONGEST = 120


def created(table: str, elements: list[str], dialects: tuple[str, ...]) -> SchemaChange:
    change = SchemaChange("create", table)
    for element in elements:
        change = _with(change, element, dialects)
    return change


def altered(table: str, actions: list[str], dialects: tuple[str, ...]) -> list[SchemaChange]:
    blank, changes = SchemaChange("alter", table), []
    for action in actions:
        if found := _ADD.match(action):
            added = action[found.end() :]
            elements = (
                listed(added[1:])
                if added.startswith("(")
                else [re.sub(r"(?i)\s+(?:AFTER \S+|FIRST|NOT VALID)$", "", added)]
            )
            changes += [_with(blank, element, dialects) for element in elements]
        elif found := _DROP.match(action):
            changes.append(replace(blank, dropped=(bare_name(found[1]),)))
        elif found := _RENAME.match(action):
            changes.append(replace(blank, renamed=((bare_name(found[1]), bare_name(found[2])),)))
        elif found := _RENAME_TABLE.match(action):
            changes.append(replace(blank, new_name=bare_name(found[1])))
        elif found := _REDEFINE.match(action):
            change = _with(blank, found[2], dialects)
            renamed = tuple((bare_name(found[1]), column.name) for column in change.fields if found[1])
            changes.append(replace(change, renamed=renamed))
        elif (found := _AMEND.match(action)) and found["nullable"]:
            changes.append(replace(blank, amended=(Field(bare_name(found[1]), "", (NULLABLE,)),)))
        elif found:
            change = _with(blank, f"{found[1]} {found['type'] or 'INT ' + found['constraint']}", dialects)
            amended = (column if found["type"] else replace(column, type="") for column in change.fields)
            changes.append(replace(blank, amended=tuple(amended)))
    return changes


def _with(change: SchemaChange, element: str, dialects: tuple[str, ...]) -> SchemaChange:
    if _NO_COLUMN.match(element):
        return change
    if key := _KEY.match(element):
        names = [bare_name(name[0]) for part in listed(key[2]) if (name := re.match(NAME, part))]
        return change.constrained(" ".join(key[1].lower().split()), names)
    node, dialect = _parsed(element.replace(HOLE, "_"), dialects)
    if node is None:
        return replace(change, is_parsed=False)
    if isinstance(node, exp.ColumnDef | exp.Identifier | exp.Column):
        column = _column(node, element, dialect)
        change, names = replace(change, fields=(*change.fields, column)), [column.name]
    else:
        foreign = node.find(exp.ForeignKey)
        names = [name.name for name in foreign.expressions] if foreign else []
        checks = (_check(check, dialect) for check in node.find_all(exp.CheckColumnConstraint))
        change = replace(change, constraints=(*change.constraints, *checks))
    if (reference := node.find(exp.Reference)) and (target := reference.find(exp.Table)):
        relation = Relation(", ".join(names), "many-to-one", target.name)
        change = replace(change, relations=(*change.relations, relation))
    return change


def _parsed(element: str, dialects: tuple[str, ...]) -> tuple[exp.Expression | None, str]:
    for dialect in dialects:
        try:
            statement = sqlglot.parse_one(f"CREATE TABLE t ({element})", read=dialect)
        except sqlglot.errors.SqlglotError:
            continue
        if isinstance(statement, exp.Create) and isinstance(statement.this, exp.Schema) and statement.this.expressions:
            return statement.this.expressions[0], dialect
    return None, ""


def _column(node: exp.Expression, element: str, dialect: str) -> Field:
    """Its type is kept as it is written, which sqlglot would translate."""
    constraints = []
    for kind in (constraint.args.get("kind") for constraint in node.args.get("constraints") or ()):
        if isinstance(kind, exp.NotNullColumnConstraint) and not kind.args.get("allow_null"):
            constraints.append("not null")
        elif isinstance(kind, exp.DefaultColumnConstraint) and not isinstance(kind.this, exp.Null):
            constraints.append(f"default {_default(node.name, kind.this, dialect)}")
        elif isinstance(kind, exp.CheckColumnConstraint):
            constraints.append(_check(kind, dialect))
        elif type(kind) in _PLAIN_CONSTRAINTS:
            constraints.append(_PLAIN_CONSTRAINTS[type(kind)])
    written = _WRITTEN_TYPE.match(element) if node.args.get("kind") else None
    return Field(node.name, _short(re.sub(r'["`]|\[(\w+)\]', r"\1", written[1])) if written else "", tuple(constraints))


def _check(check: exp.Expression, dialect: str) -> str:
    return f"check {_short(check.this.unnest().sql(dialect))}"


def _default(column: str, value: exp.Expression, dialect: str) -> str:
    shown = value.sql(dialect)
    for literal in value.find_all(exp.Literal):
        if masked_value(column, literal.name) == MASK:
            shown = shown.replace(literal.sql(dialect), MASK)
    return _short(shown)


def _short(text: str) -> str:
    return shortened(text.replace(HOLE, "{}"), _LONGEST)
