"""Replays schemas and migrations in order, to find the tables that are left."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import NULLABLE, Field, Relation, SchemaChange

_WAY_BACK = lazy(
    r"(?i)(?:[/._-]|^)(?:down|undo|rollback|revert)(?:\.\w+$|/)"
    r"|(?:^|/)(?:u[\d._]+__|\d+\.(?:undo|down)\.)[^/]*$"  # Flyway, Postgrator
)


class Change(NamedTuple):
    change: SchemaChange
    technology: str
    file: str
    line: int


@dataclass
class Table:
    name: str
    origin: Change
    fields: dict[str, Field] = field(default_factory=dict)  # by name in lower case
    constraints: list[str] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)


class Migrations:
    """Which files are migrations, and their order."""

    def __init__(self, revisions: Mapping[str, tuple[str, tuple[str, ...]]], paths: re.Pattern[str]) -> None:
        """`revisions` gives, for each file that declares a revision, its own and those that it follows."""
        self._paths = paths
        files = {revision: path for path, (revision, _) in revisions.items()}
        self._ranks: dict[str, int] = {}
        pending, seen = sorted(revisions, reverse=True), set()
        while pending:
            path = pending[-1]
            if path in seen:
                self._ranks.setdefault(pending.pop(), len(self._ranks))
            else:
                seen.add(path)
                pending += [files[r] for r in revisions[path][1] if r in files and files[r] not in seen]

    def __contains__(self, path: str) -> bool:
        return path in self._ranks or bool(self._paths.search(path))

    def in_order(self, changes: Iterable[Change]) -> list[Change]:
        """Plain schemas first. `V2` comes before `V10`, and a file's changes keep their order."""

        def position(path: str) -> tuple[object, ...]:
            numbered = re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.replace("__", " "))
            return path in self, self._ranks.get(path, -1), numbered

        kept = [found for found in changes if not _WAY_BACK.search(found.file)]
        positions = {path: position(path) for path in {found.file for found in kept}}
        return sorted(kept, key=lambda found: (positions[found.file], found.file))


def replayed(changes: Iterable[Change], migrations: Migrations) -> Iterator[Table]:
    tables: dict[str, Table] = {}
    early: dict[str, list[SchemaChange]] = {}  # as from a constraints.sql, which sorts before tables.sql
    new_names: dict[str, str] = {}
    for found in migrations.in_order(changes):
        change, key = found.change, found.change.table.lower()
        table = tables.get(key)
        if change.action == "create":
            table = tables[key] = table or Table(change.table, found)
            for due in (change, *early.pop(key, ())):
                _apply(table, due)
        elif table is None:
            if change.action == "alter" and found.file not in migrations:
                early.setdefault(key, []).append(change)
        elif change.action == "drop" and found.file in migrations:  # elsewhere, it only prepares for a fresh start
            del tables[key]
        elif change.new_name:
            table.name = new_names[key] = change.new_name
            tables[table.name.lower()] = tables.pop(key)
        else:
            _apply(table, change)
    for table in tables.values():
        table.relations = [_settled(table, relation, tables, new_names) for relation in table.relations]
        yield table


def _settled(table: Table, relation: Relation, tables: Mapping[str, Table], new_names: Mapping[str, str]) -> Relation:
    target, column = relation.target.lower(), table.fields.get(relation.name.lower())
    is_single = column is not None and not {"unique", "primary key"}.isdisjoint(column.constraints)
    name = tables[target].name if target in tables else new_names.get(target, relation.target)
    return Relation(relation.name, "one-to-one" if is_single else relation.kind, name)


def _apply(table: Table, change: SchemaChange) -> None:
    for old, new in change.renamed:
        columns = (replace(column, name=new) if key == old.lower() else column for key, column in table.fields.items())
        table.fields = {column.name.lower(): column for column in columns}
        table.relations = [replace(r, name=new) if r.name.lower() == old.lower() else r for r in table.relations]
    for name in change.dropped:
        table.fields.pop(name.lower(), None)
        table.relations = [relation for relation in table.relations if relation.name.lower() != name.lower()]
    table.fields |= {column.name.lower(): column for column in change.fields}
    for amendment in change.amended:
        if column := table.fields.get(amendment.name.lower()):
            table.fields[column.name.lower()] = _amended(column, amendment)
    table.constraints += change.constraints
    table.relations += change.relations


def _amended(column: Field, amendment: Field) -> Field:
    outdated = tuple("not null" if new == NULLABLE else new.partition(" ")[0] for new in amendment.constraints)
    kept = (old for old in column.constraints if not old.startswith(outdated))
    added = (new for new in amendment.constraints if new != NULLABLE)
    return Field(column.name, amendment.type or column.type, (*kept, *added))
