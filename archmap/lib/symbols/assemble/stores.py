"""Merges the definitions of stores, and finds who uses each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from archmap.lib.model.facts import HOLE, Facts
from archmap.lib.model.findings import Defined, Finding, Migrated, Note, Revises, Used
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.index import Storage, StoreUse, file_of, function_id
from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.schema import Field, Relation, SchemaChange, StoreKind
from archmap.lib.symbols.assemble.mounting import shown
from archmap.lib.symbols.assemble.schemas import Change, Migrations, Table, replayed
from archmap.lib.symbols.assemble.table_names import TableNames

_UNPARSED = N_("defines a table in SQL that could not be parsed; some of its columns may be missing")


@dataclass
class Draft:
    name: str
    kind: StoreKind
    technology: str
    file: str | None = None
    line: int | None = None
    model: str = ""
    schema: str = ""
    fields: dict[str, Field] = field(default_factory=dict)
    constraints: list[str] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    expiry: set[str] = field(default_factory=set)
    uses: set[StoreUse] = field(default_factory=set)


class Stores:
    def __init__(self, notes: Sequence[Note], facts: Facts, idioms: Idioms) -> None:
        self.problems: list[Problem] = []
        self._drafts: dict[tuple[StoreKind, str], Draft] = {}
        self._by_key: dict[str, Draft] = {}
        self._by_model: dict[str, Draft] = {}
        self._dormant: dict[str, Table] = {}  # listed only if code uses them
        self._temporary: set[str] = set()
        notes = [*notes, *_notes_of_sql_files(facts)]
        self._names = TableNames(note.finding for note in notes)
        migrations = Migrations(
            {file_of(n.function): (n.finding.revision, n.finding.follows) for n in notes if type(n.finding) is Revises},
            idioms.migration_path,
        )
        # A proxy or subclass that shares a table must not pass for the model that defines it.
        for note in sorted(notes, key=lambda note: not _has_key(note.finding)):
            if type(note.finding) is Defined and file_of(note.function) not in migrations:
                self._define(note.finding, note)
        self._define_tables(notes, migrations)
        for note in notes:
            if type(note.finding) is not Used or file_of(note.function) in migrations:
                continue
            if draft := self._found(note.finding) or self._new(note.finding):
                draft.uses.add(StoreUse(note.finding.operation, note.function, note.line))
                draft.expiry.add(note.finding.expiry)

    def name_for(self, use: Used) -> str | None:
        draft = self._found(use)
        return draft.name if draft else None

    def storages(self, module_ids: Mapping[str, str]) -> Iterable[Storage]:
        for draft in sorted(self._drafts.values(), key=lambda draft: (draft.name, draft.kind)):
            readers = {module_ids[file_of(use.function)] for use in draft.uses if use.operation == "read"}
            writers = {module_ids[file_of(use.function)] for use in draft.uses if use.operation != "read"}
            relations = (Relation(r.name, r.kind, self._target_name(r.target, draft)) for r in draft.relations)
            yield Storage(
                name=draft.name,
                kind=draft.kind,
                file=draft.file,
                line=draft.line,
                fields=tuple(draft.fields.values()),
                read_by=tuple(sorted(readers)),
                written_by=tuple(sorted(writers)),
                shared=len(readers | writers) > 1,
                technology=draft.technology,
                model=draft.model,
                constraints=tuple(dict.fromkeys(draft.constraints)),
                relations=tuple(dict.fromkeys(relations)),
                expiry=tuple(sorted(shown(expiry) for expiry in draft.expiry if expiry)),
                uses=tuple(sorted(draft.uses, key=lambda use: (use.function, use.line, use.operation))),
            )

    def _draft(self, name: str, kind: StoreKind, technology: str) -> Draft:
        return self._drafts.setdefault((kind, name.lower()), Draft(shown(name), kind, technology))

    def _define(self, defined: Defined, note: Note) -> None:
        name = self._names.of(defined.name, defined.schema)
        draft = self._by_key[defined.key] = self._draft(name, defined.kind, defined.technology)
        self._by_model.setdefault(defined.model.lower(), draft)
        self._by_key.setdefault(f"{defined.technology}::{defined.model}", draft)
        if draft.file is None:
            draft.file, draft.line, draft.model = file_of(note.function), note.line, defined.model
            draft.schema = defined.schema
        for column in defined.fields:
            draft.fields.setdefault(column.name, column)
        draft.constraints += defined.constraints
        draft.relations += defined.relations
        draft.expiry.add(defined.expiry)

    def _define_tables(self, notes: Sequence[Note], migrations: Migrations) -> None:
        has_models = any(draft.kind == "table" and draft.model for draft in self._drafts.values())
        changes = [
            Change(self._named(note.finding.change), note.finding.technology, file_of(note.function), note.line)
            for note in notes
            if type(note.finding) is Migrated
        ]
        for change, _, file, line in changes:
            if not change.is_parsed:
                self.problems.append(Problem("sql-unparsed", _UNPARSED, file, line, shown(change.table)))
        for table in replayed(changes, migrations):
            form = table.origin.change.form
            if form == "temporary":
                self._temporary.add(table.name.lower())
            elif form == "view" or (has_models and table.origin.file in migrations):
                self._dormant[table.name.lower()] = table
            else:
                self._define_table(table)

    def _named(self, change: SchemaChange) -> SchemaChange:
        table, new_name = (name and self._names.of(name, change.schema) for name in (change.table, change.new_name))
        return (
            change
            if (table, new_name) == (change.table, change.new_name)
            else replace(change, table=table, new_name=new_name)
        )

    def _define_table(self, table: Table) -> Draft:
        origin = table.origin
        draft = self._draft(table.name, "table", origin.technology)
        if draft.file is None:
            draft.file, draft.line, draft.schema = origin.file, origin.line, origin.change.schema
            draft.constraints += ["view"] if origin.change.form == "view" else table.constraints
            draft.relations += table.relations
        known = {name.lower() for name in draft.fields}
        draft.fields |= {column.name: column for key, column in table.fields.items() if key not in known}
        return draft

    def _found(self, use: Used) -> Draft | None:
        name = self._name(use).lower()
        draft = self._by_key.get(use.store) or self._drafts.get((use.kind, name))
        for step in use.through:
            relations = draft.relations if draft else ()
            draft = next((self._by_key.get(relation.target) for relation in relations if relation.name == step), None)
        return draft or (self._by_model.get(name) if use.if_defined else None)

    def _new(self, use: Used) -> Draft | None:
        name = self._name(use).lower()
        if use.if_defined or (use.kind in ("table", "collection") and ("::" in name or name in self._temporary)):
            return None
        table = self._dormant.get(name) if use.kind == "table" else None
        return self._define_table(table) if table else self._draft(self._name(use), use.kind, use.technology)

    def _target_name(self, target: str, holder: Draft) -> str:
        """Of several tables with the name, the one in the holder's schema."""
        beside = self._drafts.get((holder.kind, self._names.of(target, holder.schema).lower()))
        draft = self._by_key.get(target) or (beside if beside and "." in beside.name else None)
        draft = draft or self._by_model.get(target.lower())
        return draft.name if draft else self._names.of(target.rpartition("::")[2], "")

    def _name(self, use: Used) -> str:
        """One stand-in for all the stores of a technology whose names are only known at run time."""
        if use.store == HOLE:
            return f"unnamed ({use.technology})"
        return self._names.of(use.store, use.schema) if use.kind == "table" else use.store


def _has_key(finding: Finding) -> bool:
    return type(finding) is Defined and any("primary key" in column.constraints for column in finding.fields)


def _notes_of_sql_files(facts: Facts) -> Iterator[Note]:
    for path, packed in facts.packed.items():
        for change in facts.schema(path) if "schema" in packed.parts and language_of(path) == "SQL" else ():
            use = Used(change.table, change.operation, "table", "SQL", schema=change.schema)
            finding = use if change.action == "use" else Migrated(change, "SQL")
            yield Note(finding, function_id(path, ""), change.line)
