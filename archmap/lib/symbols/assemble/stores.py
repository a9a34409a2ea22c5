"""Merges the definitions of stores, and finds who uses each."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Defined, Derives, Finding, Migrated, Needs, Note, Revises, Runs, Used
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.index import UNNAMED, Storage, StoreUse, file_of, function_id
from archmap.lib.model.lineage import Derivation
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.schema import Field, Relation, SchemaChange, StoreKind
from archmap.lib.symbols.assemble.mounting import shown
from archmap.lib.symbols.assemble.schemas import Change, Migrations, Table, replayed
from archmap.lib.symbols.assemble.table_names import TableNames

_UNPARSED = N_("defines a table in SQL that could not be parsed; some of its columns may be missing")


@dataclass(eq=False)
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
    def __init__(self, notes: Sequence[Note], schemas: Mapping[str, Sequence[SchemaChange]], idioms: Idioms) -> None:
        """`schemas` are those of the SQL files."""
        self.problems: list[Problem] = []
        self._drafts: dict[tuple[StoreKind, str], Draft] = {}
        self._by_key: dict[str, Draft] = {}
        self._by_model: dict[str, Draft] = {}
        self._dormant: dict[str, Table] = {}  # listed only if code uses them
        self._temporary: set[str] = set()
        models = {file_of(n.function) for n in notes if type(n.finding) in (Runs, Needs)}  # their SQL is a template
        models |= {note.finding.file for note in notes if type(note.finding) is Needs}
        notes = [*notes, *_notes_of_sql_files(schemas, models)]
        self._namespaces: dict[tuple[str, str], set[str]] = {}
        for defined in (note.finding for note in notes if type(note.finding) is Defined):
            self._namespaces.setdefault((defined.technology, defined.name.lower()), set()).add(defined.namespace)
        self._namesakes: set[tuple[str, str | None, int | None]] = set()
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
        is_migration = cache(migrations.__contains__)
        for note in notes:
            if type(note.finding) is not Used or is_migration(file_of(note.function)):
                continue
            if draft := self._found(note.finding) or self._new(note.finding):
                draft.uses.add(StoreUse(note.finding.operation, note.function, note.line))
                draft.expiry.add(note.finding.expiry)
        for runs, note in ((note.finding, note) for note in notes if type(note.finding) is Runs):
            for use in runs.uses:
                if draft := self._found(use) or self._new(use):
                    draft.uses.add(StoreUse(use.operation, note.function, note.line, is_declared=True))
        self._derived = [
            (note.finding, note)
            for note in notes
            if type(note.finding) is Derives and (file_of(note.function) not in migrations or _is_view(note.finding))
        ]

    def identity(self, use: Used) -> object:
        """Of a store, or of a value that is only handed from task to task."""
        return self._found(use) or use.store.lower()

    def is_namesake(self, store: Storage) -> bool:
        """Whether its name means another store."""
        return (store.name, store.file, store.line) in self._namesakes

    def derivations(self) -> Iterator[Derivation]:
        """What lies between two stores and is none, such as a temporary table, is left out."""
        between: dict[str, list[Used]] = {}
        for derives, _ in self._derived:
            if self._found(derives.store) is None:
                between.setdefault(derives.store.store.lower(), []).extend(derives.sources)
        for derives, note in self._derived:
            target, sources = self._found(derives.store), list(derives.sources)
            for source in sources:  # it grows
                inner = () if self._found(source) else between.get(source.store.lower(), ())
                sources += [use for use in inner if use not in sources]
            found = (draft for draft in map(self._found, sources) if draft and draft is not target)
            names = sorted({draft.name for draft in found if not draft.name.startswith(UNNAMED)})
            if target and not target.name.startswith(UNNAMED) and (names or derives.query):
                yield Derivation(target.name, tuple(names), file_of(note.function), note.line, derives.query)

    def name_for(self, use: Used) -> str | None:
        draft = self._found(use)
        return draft.name if draft else None

    def storages(self, module_ids: Mapping[str, str]) -> Iterable[Storage]:
        for draft in sorted(self._drafts.values(), key=self._position):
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

    def _position(self, draft: Draft) -> tuple[str, str, bool]:
        """Of namesakes, the one that the name means comes last, so that it wins in a mapping by name."""
        return draft.name, draft.kind, (draft.name, draft.file, draft.line) not in self._namesakes

    def _draft(self, name: str, kind: StoreKind, technology: str) -> Draft:
        return self._drafts.setdefault((kind, name.lower()), Draft(shown(name), kind, technology))

    def _define(self, defined: Defined, note: Note) -> None:
        name = self._names.of(defined.name, defined.schema)
        if defined.namespace == min(self._namespaces[defined.technology, defined.name.lower()]):
            draft = self._draft(name, defined.kind, defined.technology)
        else:
            apart = Draft(shown(name), defined.kind, defined.technology)
            draft = self._drafts.setdefault((defined.kind, f"{defined.namespace}\n{name.lower()}"), apart)
            self._namesakes.add((draft.name, file_of(note.function), note.line))
        self._by_key[defined.key] = draft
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
            elif has_models and table.origin.file in migrations:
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
        draft = self._by_key.get(use.store)
        if draft and not use.through:
            return draft
        name = self._name(use).lower()
        draft = draft or self._drafts.get((use.kind, name))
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
            return f"{UNNAMED}{use.technology})"
        if use.kind == "table" and use.store.startswith("/"):  # a pipeline's key, for a store that it may not define
            return self._names.of(name_of(use.store), name_of(folder_of(use.store)))
        return self._names.of(use.store, use.schema) if use.kind == "table" else use.store


def _has_key(finding: Finding) -> bool:
    return type(finding) is Defined and any("primary key" in column.constraints for column in finding.fields)


def _is_view(derives: Derives) -> bool:
    """A migration that moves rows once builds nothing for good."""
    return derives.query[:6].upper() == "CREATE"


def _notes_of_sql_files(schemas: Mapping[str, Sequence[SchemaChange]], but: Collection[str]) -> Iterator[Note]:
    for path, changes in schemas.items():
        for change in () if path in but else changes:
            finding: Finding = Migrated(change, "SQL")
            if change.action == "use":
                finding = Used(change.table, change.operation, "table", "SQL", schema=change.schema)
            elif change.action == "derive":
                finding = Derives.of(change)
            yield Note(finding, function_id(path, ""), change.line)
