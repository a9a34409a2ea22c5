"""Merges the definitions of stores, and finds who uses each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from archmap.lib.model.facts import HOLE, Facts
from archmap.lib.model.findings import Defined, Finding, Migrated, Note, Revises, Used
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.index import Storage, StoreUse, file_of, function_id
from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.schema import Field, Relation, StoreKind
from archmap.lib.symbols.assemble.mounting import shown
from archmap.lib.symbols.assemble.schemas import Change, Migrations, Table, replayed

_UNPARSED = N_("defines a table in SQL that could not be parsed; some of its columns may be missing")


@dataclass
class Draft:
    name: str
    kind: StoreKind
    technology: str
    file: str | None = None
    line: int | None = None
    model: str = ""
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
            relations = (Relation(r.name, r.kind, self._target_name(r.target)) for r in draft.relations)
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
        draft = self._by_key[defined.key] = self._draft(defined.name, defined.kind, defined.technology)
        self._by_model.setdefault(defined.model.lower(), draft)
        if draft.file is None:
            draft.file, draft.line, draft.model = file_of(note.function), note.line, defined.model
        for column in defined.fields:
            draft.fields.setdefault(column.name, column)
        draft.constraints += defined.constraints
        draft.relations += defined.relations
        draft.expiry.add(defined.expiry)

    def _define_tables(self, notes: Sequence[Note], migrations: Migrations) -> None:
        has_models = any(draft.kind == "table" and draft.model for draft in self._drafts.values())
        changes = [
            Change(note.finding.change, note.finding.technology, file_of(note.function), note.line)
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

    def _define_table(self, table: Table) -> Draft:
        origin = table.origin
        draft = self._draft(table.name, "table", origin.technology)
        if draft.file is None:
            draft.file, draft.line = origin.file, origin.line
            draft.constraints += ["view"] if origin.change.form == "view" else table.constraints
            draft.relations += table.relations
        known = {name.lower() for name in draft.fields}
        draft.fields |= {column.name: column for key, column in table.fields.items() if key not in known}
        return draft

    def _found(self, use: Used) -> Draft | None:
        name = _name(use).lower()
        draft = self._by_key.get(use.store) or self._drafts.get((use.kind, name))
        return draft or (self._by_model.get(name) if use.if_defined else None)

    def _new(self, use: Used) -> Draft | None:
        name = use.store.lower()
        if use.if_defined or (use.kind in ("table", "collection") and ("::" in name or name in self._temporary)):
            return None
        table = self._dormant.get(name) if use.kind == "table" else None
        return self._define_table(table) if table else self._draft(_name(use), use.kind, use.technology)

    def _target_name(self, target: str) -> str:
        draft = self._by_key.get(target) or self._by_model.get(target.lower())
        return draft.name if draft else target.rpartition("::")[2]


def _name(use: Used) -> str:
    """One stand-in for all the stores of a technology whose names are only known at run time."""
    return f"unnamed ({use.technology})" if use.store == HOLE else use.store


def _has_key(finding: Finding) -> bool:
    return type(finding) is Defined and any("primary key" in column.constraints for column in finding.fields)


def _notes_of_sql_files(facts: Facts) -> Iterator[Note]:
    for path, packed in facts.packed.items():
        for change in facts.schema(path) if "schema" in packed.parts and language_of(path) == "SQL" else ():
            is_use = change.action == "use"
            finding = Used(change.table, change.operation, "table", "SQL") if is_use else Migrated(change, "SQL")
            yield Note(finding, function_id(path, ""), change.line)
