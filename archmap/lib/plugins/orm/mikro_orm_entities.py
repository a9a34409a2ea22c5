"""MikroORM: entities and their columns, under the names that the database sees."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Function,
    Made,
    Mapping,
    Rules,
    Value,
    calls_in,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Defined
from archmap.lib.model.schema import Field, Relation, RelationKind
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import marks, options_of, referred
from archmap.lib.plugins.orm import node_columns, orm_columns

TECHNOLOGY = "MikroORM"
_PARTS = (
    "core", "decorators", "postgresql", "mysql", "mariadb", "sqlite", "better-sqlite", "libsql", "mssql", "mongodb",
    "knex", "sql",
)  # fmt: skip
PACKAGES = tuple(f"@mikro-orm/{part}" for part in _PARTS)
rules = Rules(models=PACKAGES, type_wrappers=("Ref", "Rel", "Opt", "Hidden"))

_SCHEMAS = ("EntitySchema", "defineEntity")
_RELATIONS: dict[str, RelationKind] = {
    **dict.fromkeys(("manytoone", "m:1"), "many-to-one"),
    **dict.fromkeys(("onetoone", "1:1"), "one-to-one"),
    **dict.fromkeys(("onetomany", "1:m"), "one-to-many"),
    **dict.fromkeys(("manytomany", "m:n"), "many-to-many"),
}
_DECORATORS = ("property", "primarykey", "enum", "embedded", *_RELATIONS)
_MOST_NESTED = 4


class _Property(NamedTuple):
    name: str
    kind: str  # as in `_DECORATORS`, or a type
    type: str
    target: Value
    options: dict[str, Value]


def model_name(at: Frame, value: Value) -> str:
    """Of an entity's class or schema; "" for anything else."""
    if type(value) is Made and name_of(value) in _SCHEMAS and package_of(value) in PACKAGES:
        return known_text(options_of(value).get("name")) or name_of(options_of(value).get("class"))
    return name_of(value) if type(value) is Class and _entity_options(at, value) is not None else ""


def _entity_options(at: Frame, cls: Class) -> dict[str, Value] | None:
    found = marks(api.decorators(at, cls), *PACKAGES) if cls.node.decorators else ()
    return next((options_of(mark) for mark in found if name_of(mark) == "Entity"), None)


@rules.on_class
def _entity(at: Frame, cls: Class) -> None:
    options = _entity_options(at, cls)
    if options is None or options.get("abstract") is True:
        return
    lineage = [(base, _entity_options(at, base) or {}) for base in api.ancestry(at, cls).classes]
    # Under single-table inheritance, the class that names the discriminator has the table.
    owner, options = next((pair for pair in lineage if "discriminatorColumn" in pair[1]), (cls, options))
    spanning = [
        (name_of(mark).lower(), options_of(mark).get("properties"))
        for base, _ in lineage
        for mark in marks(api.decorators(at, base), *PACKAGES)
        if name_of(mark) in ("Unique", "Index")
    ]
    _define(at, cls, name_of(owner), options, spanning)


@rules.on_call(*_SCHEMAS)
def _schema(at: Frame, call: Made) -> Value:
    options = options_of(call)
    if model_name(at, call) and options.get("abstract") is not True and options.get("embeddable") is not True:
        _define(at, call, model_name(at, call), options, [])
    return None


def _define(at: Frame, entity: Value, owner: str, options: dict[str, Value], spanning: list[tuple[str, Value]]) -> None:
    if "expression" in options:  # a virtual entity is a query
        return
    properties = _properties(at, entity)
    columns = list(_columns(at, properties, "", _MOST_NESTED))
    if discriminator := known_text(options.get("discriminatorColumn")):
        columns.append((discriminator, Field(_stored(at, discriminator), "enum", ("not null",))))
    names = {attribute: field.name for attribute, field in columns}
    constraints = [
        words
        for kind, listed in spanning
        for words in orm_columns.over(kind, (names.get(known_text(name), "") for name in items(listed)))
    ]
    relations = [
        Relation(found.name, _RELATIONS[found.kind], f"{TECHNOLOGY}::{_target_name(at, found.target)}")
        for found in properties
        if found.kind in _RELATIONS
    ]
    is_mongo = _is_mongo(at)
    given = known_text(options.get("tableName") or options.get("collection"))
    table, model = given or _stored(at, owner, "-" * is_mongo), model_name(at, entity)
    fields = {field.name: field for _, field in columns}
    at.note(
        Defined(
            f"{TECHNOLOGY}::{model}",
            table.rpartition(".")[2],
            "collection" if is_mongo else "table",
            TECHNOLOGY,
            model,
            tuple(fields.values()),
            tuple(constraints),
            tuple(relations),
            schema=known_text(options.get("schema")) or table.rpartition(".")[0],
        )
    )


def _target_name(at: Frame, target: Value) -> str:
    target = referred(at, target)
    return known_text(target) or model_name(at, target) or name_of(target)


def _properties(at: Frame, entity: Value) -> list[_Property]:
    if type(entity) is Class:
        return [found for member in api.inherited_declarations(at, entity) for found in _decorated(at, member)]
    options = options_of(entity)
    own = referred(at, options.get("properties"))
    inherited = _properties(at, options["extends"]) if "extends" in options else []
    return inherited + [_described(at, *pair) for pair in entries_of(own).items()]


def _decorated(at: Frame, member: api.Declared) -> Iterator[_Property]:
    own = {name_of(mark).lower(): mark for mark in marks(member.decorators, *PACKAGES)}
    for kind in (kind for kind in _DECORATORS if kind in own):
        options = options_of(own[kind]) | {flag: True for flag in ("unique", "index") if flag in own}
        written = "" if member.annotation is None else shapes.type_text(member.annotation)
        if kind == "primarykey":
            options["primary"] = True
        if len(own[kind].args) > 1 and type(own[kind].args[1]) is not Mapping:  # the side that it is mapped by
            options.setdefault("mappedBy", own[kind].args[1])
        first = own[kind].argument(0)
        target = options.get("entity") or (first if isinstance(first, Function | str) else None)
        target = target or api.core_type(at, member.annotation)
        yield _Property(member.name, kind, written.replace(" | None", ""), target, options)


def _described(at: Frame, name: str, given: Value) -> _Property:
    """An object of options, or a chain such as `p.string().nullable()`."""
    given = referred(at, given)
    if type(given) is Mapping:
        return _Property(name, known_text(entry(given, "kind", "reference")), "", entry(given, "entity"), given.entries)
    first, *later = list(calls_in(given))[::-1] or [Made(None)]
    options = {name_of(call): call.args[0] if call.args else True for call in later}
    return _Property(name, name_of(first).lower(), name_of(first), first.argument(0), options)


def _columns(at: Frame, properties: list[_Property], prefix: str, levels: int) -> Iterator[tuple[str, Field]]:
    for name, kind, written, target, options in properties:
        relation = _RELATIONS.get(kind, "")
        is_inverse = relation.endswith("-to-many") or ("mappedBy" in options and options.get("owner") is not True)
        if options.get("persist") is False or "formula" in options or is_inverse or not levels:
            continue
        keys = ("fieldNames", "joinColumns", "fieldName", "joinColumn", "name")
        given = [known_text(one) for one in items(entry(Mapping(options), *keys))]
        names = [_stored(at, name)]
        if kind == "embedded" and options.get("object") is not True and options.get("array") is not True:
            start = options.get("prefix", True)
            start = f"{names[0]}_" if start is True else known_text(start)
            yield from _columns(at, _properties(at, referred(at, target)), prefix + start, levels - 1)
            continue
        if relation and not given and not _is_mongo(at):
            primary = [found for found in _properties(at, referred(at, target)) if found.options.get("primary")]
            theirs = [field.name for _, field in _columns(at, primary, "", levels - 1)] or ["id"]
            names = [f"{names[0]}_{key}" for key in theirs] if _is_underscored(at) else names
        choices = referred(at, options.get("items") or target) if kind == "enum" else None
        for column in given or names:
            limits = node_columns.constraints(
                at, column, options | {"enum": choices}, is_nullable=options.get("nullable") is True
            )
            kind_shown = known_text(options.get("columnType") or options.get("type")) or ("" if relation else written)
            yield name, Field(prefix + column, kind_shown, limits + orm_columns.on_delete(options.get("deleteRule")))


def _holds(at: Frame, word: str) -> bool:
    return api.remembered(at, ("mikro-orm", word), lambda: bool(api.files_holding(at, word)), False)


def _is_mongo(at: Frame) -> bool:
    return _holds(at, "@mikro-orm/mongodb")


def _is_underscored(at: Frame) -> bool:
    return not _is_mongo(at) and not _holds(at, "EntityCaseNamingStrategy")


def _stored(at: Frame, name: str, separator: str = "") -> str:
    """MikroORM parts words only between a small letter and a capital."""
    separator = separator or "_" * _is_underscored(at)
    return re.sub("(?<=[a-z])(?=[A-Z])", separator, name).lower() if separator else name
