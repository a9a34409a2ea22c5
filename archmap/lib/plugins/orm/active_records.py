"""What Django's and Tortoise's models have in common: fields, relations, and instances that save themselves."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Instance,
    Library,
    Made,
    Mapping,
    Sequence,
    Unknown,
    Value,
    class_option,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Defined, Used
from archmap.lib.model.schema import Field, Relation
from archmap.lib.plugins import shapes
from archmap.lib.plugins.orm import orm_columns, orm_queries

Kind = Literal["many-to-one", "one-to-one", "many-to-many"]
_KINDS: dict[str, Kind] = {
    "ForeignKey": "many-to-one",
    "ForeignKeyField": "many-to-one",
    "ParentalKey": "many-to-one",
    "OneToOneField": "one-to-one",
    "ManyToManyField": "many-to-many",
}
_WITHOUT_COLUMN = ("GenericForeignKey", "ImageSpecField", "CompositePrimaryKey")
_MODEL_FILES = r"(?:^|[/_])models?(?:/.*)?\.py$"


class Link(NamedTuple):
    kind: Kind
    target: Value  # a class, or its name as written
    column: str
    through: Value = None  # a declared link model, as `target`


class Model(NamedTuple):
    table: str  # empty when it cannot be worked out
    columns: dict[str, Field]  # by attribute; less those in the tables of its parents
    links: dict[str, Link]
    constraints: tuple[str, ...] = ()
    parents: tuple[Class, ...] = ()
    label: str = ""  # of its application


Reader = Callable[[Frame, Class], Model | None]


def _kind(name: str) -> Kind | None:
    return next((kind for ending, kind in _KINDS.items() if name.endswith(ending)), None)


def _is_field(base: Value) -> bool:
    name = name_of(base)
    return bool(package_of(base)) and name not in _WITHOUT_COLUMN and (name.endswith("Field") or bool(_kind(name)))


def field_call(at: Frame, value: Value) -> Made | None:
    """The call of a library's field, with what the project's subclass adds to it."""
    if type(value) is not Instance:
        return value if type(value) is Made and _is_field(value.callee) else None
    base = next(filter(_is_field, api.ancestry(at, value.cls).library_bases), None)
    if base is None or value.call is None:
        return None
    inner = api.base_call(at, value) or value.call
    known = ((key, given) for key, given in inner.keywords if type(given) is not Unknown)
    return Made(base, inner.args or value.call.args, (*(dict(value.call.keywords) | dict(known)).items(),))


def fields(at: Frame, cls: Class, declared: Iterable[api.Declared]) -> tuple[dict[str, Field], dict[str, Link]]:
    """Columns and relations. A later declaration replaces an earlier one, or removes it."""
    columns, links = {}, {}
    for name, value in {declaration.name: declaration.value for declaration in declared}.items():
        call = field_call(at, value)
        if call is None:
            continue
        kind = _kind(name_of(call))
        column = known_text(call.keyword("db_column", "source_field")) or (f"{name}_id" if kind else name)
        if kind:
            target = call.argument(0, "to", "model_name")
            holder = name if kind == "many-to-many" else column
            links[name] = Link(kind, cls if target == "self" else target, holder, call.keyword("through"))
        if kind != "many-to-many":
            keywords = (*call.keywords, ("unique", True)) if kind == "one-to-one" else call.keywords
            constraints = (
                *orm_columns.constraints(name, keywords, is_nullable=call.keyword("null") is True),
                *_choices(at, call),
                *orm_columns.on_delete(call.keyword("on_delete") or (call.argument(1) if kind else None)),
            )
            columns[name] = Field(column, name_of(value), constraints)
    return columns, links


def _choices(at: Frame, call: Made) -> tuple[str, ...]:
    given = call.argument(0, "enum_type") if name_of(call).endswith("EnumField") else call.keyword("choices")
    if type(given) is Mapping:
        return orm_columns.one_of(given.entries)
    enumeration = getattr(given, "owner", given)  # `Status.choices`
    if type(enumeration) is Class:
        options = [declared.value for declared in api.declarations(at, enumeration) if not declared.decorators]
        given = Sequence(tuple(option for option in options if shapes.literal_text(_first(option))))
    return orm_columns.one_of(map(_first, items(given)))


def _first(choice: Value) -> Value:
    return next(iter(items(choice)), None)


def with_key(columns: dict[str, Field], kind: str) -> dict[str, Field]:
    has_key = any("primary key" in column.constraints for column in columns.values())
    return columns if has_key else {"id": Field("id", kind, ("primary key",))} | columns


def is_abstract(at: Frame, cls: Class) -> bool:
    meta = api.own_member(at, cls, "Meta")
    return type(meta) is Class and api.own_member(at, meta, "abstract") is True


def constraints(at: Frame, meta: Value, columns: dict[str, Field]) -> tuple[str, ...]:
    def over(kind: str, names: Value) -> tuple[str, ...]:
        listed = (known_text(name).lstrip("-") for name in items(names))
        return orm_columns.over(kind, (columns[name].name if name in columns else name for name in listed))

    together = class_option(at, meta, "unique_together")
    groups = items(together) if type(_first(together)) is Sequence else (together,)
    found = [text for group in groups for text in over("unique", group)]
    for value in (*items(class_option(at, meta, "constraints")), *items(class_option(at, meta, "indexes"))):
        if type(value) is not Made:
            found += over("index", value)
        elif name_of(value) == "CheckConstraint":
            found += over("check", value.keyword("name"))
        else:
            found += over("unique" if name_of(value) == "UniqueConstraint" else "index", value.keyword("fields"))
    return tuple(found)


def define(at: Frame, cls: Class, found: Model, technology: str, read: Reader) -> None:
    relations = []
    for kind, written, column, _ in found.links.values():
        target = resolved(at, written, found.label, read)
        name = orm_queries.store_of(target) if target else (known_text(written) or name_of(written)).rpartition(".")[2]
        relations += [Relation(column, kind, name)] if name else []
    table, columns = orm_columns.table_name(at, cls, found.table), tuple(found.columns.values())
    at.note(Defined(cls.id, table, "table", technology, name_of(cls), columns, found.constraints, tuple(relations)))


def resolved(at: Frame, reference: Value, label: str, read: Reader) -> Class | Library | None:
    """The model that a class, "app.Model" or "Model" stands for."""
    if name_of(reference) == "AUTH_USER_MODEL":
        reference = "auth.User"  # the project leaves the setting alone
    if type(reference) is Class or type(reference) is Library:
        return reference if orm_queries.store_of(reference) else None
    written, _, name = known_text(reference).rpartition(".")
    found = [(cls, model) for cls in _classes_under(at, name.lower()) if (model := read(at, cls))]
    exact = (cls for cls, model in found if model.label in ("", written or label))
    library = Library(f"django.contrib.{written}.models.{name}", "django")
    return next(exact, library if orm_queries.store_of(library) else None)


def _classes_under(at: Frame, key: str) -> Iterator[Class]:
    for path, name in api.remembered(at, "model classes", lambda: _index(at), _NO_CLASSES).get(key, ()):
        if type(cls := api.top_level_value(at, path, name)) is Class:
            yield cls


_NO_CLASSES: dict[str, list[tuple[str, str]]] = {}


def _index(at: Frame) -> dict[str, list[tuple[str, str]]]:
    """Classes by lower-case name and by "attribute.related_name". From syntax alone, as many files rest on it."""
    index: dict[str, list[tuple[str, str]]] = {}
    for path in api.files_matching(at, _MODEL_FILES):
        for statement in api.statements_of(at, path):
            if type(statement) is code.Assign and type(cls := statement.value) is code.Class:
                for key in (cls.name.lower(), *(f".{name}" for name in _related_names(cls).values())):
                    index.setdefault(key, []).append((path, cls.name))
    return index


def _related_names(cls: code.Class) -> dict[str, str]:
    return {
        field.target.id: str(given.value)
        for field in cls.body
        if type(field) is code.Assign and type(field.target) is code.Name and type(field.value) is code.Call
        for key, given in field.value.keywords
        if key == "related_name" and type(given) is code.Const
    }


def instance_attribute(at: Frame, instance: Instance, name: str, read: Reader) -> Value:
    """Saving is noted here rather than at the call, which an override in the project would take."""
    cls = instance.cls
    if name in ("save", "asave", "delete", "adelete", "refresh_from_db"):
        saving: Literal["create", "update"] = "create" if instance.call else "update"
        at.note(Used(cls.id, saving if "save" in name else "delete" if "delete" in name else "read"))
        return None
    models = [read(at, cls)]
    for model in filter(None, models):
        if link := model.links.get(name):
            target = resolved(at, link.target, model.label, read)
            holder = _link_table(at, link, model, read) or cls
            return _followed(at, target, link.kind == "many-to-many", holder) if target else Unknown(name)
        if name in model.columns:
            return Unknown(name)
        models += [read(at, parent) for parent in model.parents]
    is_defined = type(api.inherited_member(at, cls, name)) is not Unknown
    return None if is_defined else _reverse(at, cls, name, read)


def _reverse(at: Frame, cls: Class, name: str, read: Reader) -> Value:
    """The other end of a relation that points at this model."""
    lineage = api.ancestry(at, cls).classes
    for other in (*_classes_under(at, f".{name}"), *_classes_under(at, name.removesuffix("_set"))):
        model, named = read(at, other), _related_names(other.node)
        for attribute, link in model.links.items() if model else ():
            kind, target = link.kind, link.target
            usual = name_of(other).lower() + ("" if kind == "one-to-one" else "_set")
            if model and named.get(attribute, usual) == name and resolved(at, target, model.label, read) in lineage:
                return _followed(at, other, kind != "one-to-one", _link_table(at, link, model, read) or other)
    return None


def _link_table(at: Frame, link: Link, model: Model, read: Reader) -> str:
    through = resolved(at, link.through, model.label, read) if link.through else None
    return orm_queries.store_of(through) if through else ""


def _followed(at: Frame, target: Class | Library, is_many: bool, holder: Class | str) -> Value:
    if is_many:
        return orm_queries.unread(target, holder=holder)
    at.note(Used(orm_queries.store_of(target), "read"))
    return orm_queries.loaded(target)
