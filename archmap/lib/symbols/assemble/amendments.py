"""Completes the definition of a store with what other places say of it."""

from inflection import camelize, underscore
from msgspec.structs import replace

from archmap.lib.model.findings import Amends, Defined, Locates, Note


def with_amendments(notes: list[Note]) -> list[Note]:
    places = {note.finding.key: note for note in notes if type(note.finding) is Locates}
    amendments: dict[str, list[Amends]] = {}
    revealed: dict[str, Defined] = {}  # by a factory's arguments, which tell more than the factory alone
    keys = {n.finding.key: key for n in notes if type(n.finding) is Defined and (key := _primary_key(n.finding))}
    for note in notes:
        if type(note.finding) is Amends:
            amendments.setdefault(note.finding.key, []).append(_named(note.finding, keys))
        elif type(note.finding) is Defined and note.via and note.finding.key in places:
            revealed.setdefault(note.finding.key, note.finding)
    completed = []
    for note in notes:
        if type(note.finding) is Defined:
            key = note.finding.key
            defined = _amended(revealed.get(key, note.finding), amendments.get(key, []))
            note = replace(places.get(key, note), finding=defined)
        completed.append(note)
    return completed


def _primary_key(defined: Defined) -> str:
    return next((field.name for field in defined.fields if "primary key" in field.constraints), "")


def _named(amendment: Amends, keys: dict[str, str]) -> Amends:
    if amendment.named_after not in keys:
        return amendment
    first, *others = amendment.fields
    name = first.name.removesuffix("Id") + camelize(keys[amendment.named_after])
    return replace(amendment, fields=(replace(first, name=name), *others))


def _amended(defined: Defined, amendments: list[Amends]) -> Defined:
    if not amendments:
        return defined
    fields = list(defined.fields)
    known = {_folded(name) for name in (*(field.name for field in fields), *defined.attributes)}
    for field in (field for amendment in amendments for field in amendment.fields):
        if _folded(field.name) not in known:
            known.add(_folded(field.name))
            fields.append(replace(field, name=underscore(field.name)) if defined.is_underscored else field)
    relations = (*defined.relations, *(relation for amendment in amendments for relation in amendment.relations))
    return replace(defined, fields=tuple(fields), relations=relations)


def _folded(name: str) -> str:
    return name.lower().replace("_", "")
