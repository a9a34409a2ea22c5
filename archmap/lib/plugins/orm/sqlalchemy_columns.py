"""SQLAlchemy's and SQLModel's columns, constraints and relationships."""

from collections.abc import Iterable
from typing import NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Element,
    Frame,
    Instance,
    Made,
    Member,
    Value,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    root,
)
from archmap.lib.model.schema import Field, Relation
from archmap.lib.plugins import shapes
from archmap.lib.plugins.orm import orm_columns

PACKAGES = ("sqlalchemy", "sqlmodel", "flask_sqlalchemy", "flask_appbuilder")
RELATIONSHIPS = ("relationship", "relation", "dynamic_loader", "Relationship")
COLUMNS = ("Column", "mapped_column")
_NOT_TYPES = ("ForeignKey", "CheckConstraint", "Sequence", "Identity", "Computed", "FetchedValue", "DefaultClause")
_LAZY_COLLECTIONS = ("WriteOnlyMapped", "DynamicMapped")
_CONSTRAINTS = {"UniqueConstraint": "unique", "PrimaryKeyConstraint": "primary key", "Index": "index"}


class Column(NamedTuple):
    field: Field
    target: str = ""  # of its foreign key


def call_of(at: Frame, value: Value, *names: str) -> Made | None:
    """A call of one of SQLAlchemy's names, whether from its package, from `db`, or through a subclass."""
    if type(value) is Instance:
        return api.library_object(at, value, "sqlalchemy", *names)
    return value if type(value) is Made and name_of(value) in names and api.origin(at, value) in PACKAGES else None


def declared_column(at: Frame, name: str, value: Value, annotation: Value, *, is_sqlmodel: bool) -> Column | None:
    if wrapper := call_of(at, value, "deferred", "column_property"):
        if call_of(at, wrapper.argument(0), *COLUMNS) is None:
            return None
        value = wrapper.argument(0)
    names = (*COLUMNS, "Field") if is_sqlmodel else COLUMNS
    calls = [call for mark in (*api.markers(at, annotation), value) if (call := call_of(at, mark, *names))]
    if is_sqlmodel and annotation is not None:
        if name.startswith("_") or name_of(annotation) == "ClassVar" or call_of(at, value, *RELATIONSHIPS):
            return None
        if calls and (explicit := call_of(at, calls[-1].keyword("sa_column"), *COLUMNS)):
            return column(at, name, [explicit])
        if type(value) is not Made:
            calls.append(Made(None, (value,)))
        return column(at, name, [_as_column(call) for call in calls], annotation)
    is_mapped = name_of(annotation) == "Mapped"
    if not calls and not (is_mapped and value is None):
        return None
    return column(at, name, calls, annotation if is_mapped else None)


def _as_column(field: Made) -> Made:
    """SQLModel's `Field`, as the `Column` that it stands for."""
    extra = field.keyword("sa_column_kwargs")
    default = (("default", value) for value in field.args[:1])
    keywords = (*default, *field.keywords, *entries_of(extra).items())
    given = (*items(field.keyword("sa_type")), *items(field.keyword("sa_column_args")))
    return Made(field.callee, given, keywords)


def column(at: Frame, name: str, calls: list[Made], annotation: Value = None) -> Column:
    """Later calls amend earlier ones, as an attribute's does that of its `Annotated` type."""
    options = {key: value for call in calls for key, value in call.keywords}
    args = [value for call in reversed(calls) for value in call.args]
    name = next(filter(None, map(known_text, (options.get("name"), *args))), name)
    types = (value for value in args if type(value) is not str and name_of(value) not in _NOT_TYPES)
    kind = options.get("type_") or next(types, None)
    while type(kind) is Made and name_of(kind) in ("with_variant", "as_mutable"):
        kind = kind.receiver if name_of(kind) == "with_variant" else kind.argument(0)
    if type(kind) is Made and name_of(kind).lower().endswith(("string", "char", "unicode")):
        options.setdefault("max_length", kind.argument(0, "length"))
    written = "" if annotation is None else shapes.type_text(annotation)
    is_nullable = options.get("nullable", not written or "None" in written.split(" | ")) is not False
    key = next(filter(None, (call_of(at, value, "ForeignKey") for value in args)), None)
    constraints = (
        *orm_columns.constraints(name, tuple(options.items()), is_nullable=is_nullable),
        *_choices(at, kind, annotation),
        *orm_columns.on_delete(key.keyword("ondelete") if key else options.get("ondelete")),
    )
    field = Field(name, name_of(kind) or written.removesuffix(" | None"), constraints)
    return Column(field, _table_of(key.argument(0, "column") if key else options.get("foreign_key")))


def _choices(at: Frame, kind: Value, annotation: Value) -> tuple[str, ...]:
    if type(kind) is Made and name_of(kind).lower() == "enum":
        return shapes.choices(at, kind.argument(0)) or orm_columns.one_of(kind.args)
    return shapes.choices(at, annotation)


def _table_of(reference: Value) -> str:
    """From "schema.users.id", `User.id` or `users.c.id`."""
    if type(owner := root(reference)) is Class:
        return owner.id
    while type(reference) is Member:
        reference = reference.owner
    if type(reference) is Made:
        return known_text(reference.argument(0)) if name_of(reference) == "Table" else ""
    return known_text(reference).rpartition(".")[0].rpartition(".")[2]


def foreign_keys(columns: Iterable[Column]) -> list[Relation]:
    columns = list(columns)
    keys = [field for field, _ in columns if "primary key" in field.constraints]
    return [
        Relation(
            field.name, "one-to-one" if "unique" in field.constraints or keys == [field] else "many-to-one", target
        )
        for field, target in columns
        if target
    ]


def table_options(at: Frame, arguments: Iterable[Value]) -> tuple[list[str], list[Relation]]:
    """What `__table_args__`, or the arguments of a `Table`, say beside its columns."""
    constraints: list[str] = []
    relations = []
    for value in arguments:
        if schema := known_text(entry(value, "schema")):
            constraints.append(f"schema {schema}")
        elif call := call_of(at, value, *_CONSTRAINTS):
            kind = "unique" if call.keyword("unique") is True else _CONSTRAINTS[name_of(call)]
            listed = call.args[1:] if name_of(call) == "Index" else call.args
            constraints += orm_columns.over(kind, (known_text(given) or _attribute_name(given) for given in listed))
        elif call := call_of(at, value, "CheckConstraint"):
            condition = known_text(call.argument(0, "sqltext")) or known_text(call.keyword("name"))
            constraints += orm_columns.over("check", [condition])
        elif call := call_of(at, value, "ForeignKeyConstraint"):
            target = _table_of(next(iter(items(call.argument(1, "refcolumns"))), None))
            name = ", ".join(map(known_text, items(call.argument(0, "columns"))))
            relations += [Relation(name, "many-to-one", target)] if target else []
    return constraints, relations


def _attribute_name(value: Value) -> str:
    return value.name if type(value) is Member else "…"


def related(at: Frame, call: Made, annotation: Value) -> tuple[Class | str, bool | None]:
    """A relationship's model, by name if it is not in reach, and whether it is a collection, if that is said."""
    is_lazy = type(annotation) is Element and name_of(annotation) in _LAZY_COLLECTIONS
    item = annotation.key if is_lazy and type(annotation) is Element else api.item_type(at, annotation)
    target = api.type_named(at, call.argument(0, "argument") or item or api.core_type(at, annotation))
    is_many = call.keyword("uselist")
    if type(is_many) is not bool:
        is_many = True if item is not None or call.keyword("secondary", "link_model") else annotation and False
    return target if type(target) is Class else name_of(target), is_many if type(is_many) is bool else None
