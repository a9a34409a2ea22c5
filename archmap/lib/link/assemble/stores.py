"""Merges the definitions of stores, and finds who uses each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from archmap.lib.link.assemble.mounting import shown
from archmap.lib.link.findings import Defined, Note, Used
from archmap.lib.model.index import Storage, StoreUse, file_of
from archmap.lib.model.schema import Field, Relation, StoreKind
from archmap.lib.model.secrets import masked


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
    def __init__(self, notes: Sequence[Note]) -> None:
        self._drafts: dict[tuple[StoreKind, str], Draft] = {}
        self._by_key: dict[str, Draft] = {}
        self._by_model: dict[str, Draft] = {}
        for note in notes:
            if type(note.finding) is Defined:
                self._define(note.finding, note)
        for note in notes:
            if type(note.finding) is Used and (draft := self._used(note.finding)):
                draft.uses.add(StoreUse(note.finding.operation, note.function, note.line))
                draft.expiry.add(note.finding.expiry)

    def name_for(self, use: Used) -> str | None:
        draft = self._used(use)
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
                expiry=tuple(sorted(draft.expiry - {""})),
                uses=tuple(sorted(draft.uses, key=lambda use: (use.function, use.line, use.operation))),
            )

    def _draft(self, name: str, kind: StoreKind, technology: str) -> Draft:
        return self._drafts.setdefault((kind, name.lower()), Draft(masked(shown(name)), kind, technology))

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

    def _used(self, use: Used) -> Draft | None:
        name = use.store.lower()
        draft = self._by_key.get(use.store) or self._drafts.get((use.kind, name))
        if draft is None and use.if_defined:
            return self._by_model.get(name)
        return draft or (None if "::" in use.store else self._draft(use.store, use.kind, use.technology))

    def _target_name(self, target: str) -> str:
        draft = self._by_key.get(target) or self._by_model.get(target.lower())
        return draft.name if draft else target.rpartition("::")[2]
