"""Tables that SQLAlchemy, Flask-SQLAlchemy and SQLModel define."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    PYTHON,
    Class,
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    calls_in,
    entry,
    items,
    known_text,
    name_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Defined, Unresolved
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Relation
from archmap.lib.model.syntax import last_name
from archmap.lib.plugins.orm import orm_columns
from archmap.lib.plugins.orm import sqlalchemy_columns as columns
from archmap.lib.plugins.orm.sqlalchemy_columns import PACKAGES, Column, call_of

rules = Rules(models=PACKAGES, class_properties=("declared_attr", "directive"), type_wrappers=("Mapped",))

_ROOT_BASES = ("DeclarativeBase", "DeclarativeBaseNoMeta")
_BASES = (*_ROOT_BASES, "declarative_base", "generate_base", "Model")
ADVANCED_ALCHEMY = ("advanced_alchemy.", "litestar.contrib.sqlalchemy.", "litestar.plugins.sqlalchemy.")
_COMPUTED = frozenset({"declared_attr", "directive", "cascading"})
_WORD_START = lazy(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


class Link(NamedTuple):
    """A relationship."""

    target: Class | str
    is_many: bool
    call: Made


class Model(NamedTuple):
    table: str  # empty when it cannot be worked out
    columns: dict[str, Column]  # by attribute; less those of the mapped class that it extends
    links: dict[str, Link]
    options: tuple[Value, ...]
    parent: Class | None


def model(at: Frame, cls: Class) -> Model | None:
    if not (cls.node.bases or cls.node.decorators) or cls.definition.language is not PYTHON:
        return None
    return api.remembered(at, (cls, "sqlalchemy"), lambda: _model(api.header_frame(at, cls), cls), None)


def _is_sqlmodel(at: Frame, cls: Class) -> bool:
    return api.library_base(at, cls, "sqlmodel", "SQLModel") is not None


def _is_mapped(at: Frame, cls: Class) -> bool:
    lineage = api.ancestry(at, cls)
    if api.own_member(at, cls, "__abstract__") is True:
        return False
    if _is_sqlmodel(at, cls):
        return api.class_keyword(at, cls, "table") is True
    if any(name_of(base) in _ROOT_BASES for base in api.bases(at, cls) if type(base) is not Class):
        return False
    if any(name_of(base) in _BASES and api.origin(at, base) in PACKAGES for base in lineage.library_bases):
        return True
    if any(_is_advanced(base, "Base") for base in lineage.library_bases):
        return not any(name_of(base) == "AdvancedDeclarativeBase" for base in api.bases(at, cls))
    if lineage.is_framework:
        for ancestor in lineage.classes:
            wanted = ("mapped", "mapped_as_dataclass") if ancestor == cls else ("as_declarative", "as_declarative_base")
            if any(name_of(mark) in wanted for mark in api.decorators(at, ancestor)):
                return True
    # A base from another library, or one that is built at run time.
    has_base = any(name_of(base) != "object" for base in lineage.library_bases)
    return has_base and type(api.own_member(at, cls, "__tablename__")) is str


def _is_advanced(base: Value, *endings: str) -> bool:
    return type(base) is Library and base.name.startswith(ADVANCED_ALCHEMY) and base.name.endswith(endings)


def _model(at: Frame, cls: Class) -> Model | None:
    if not _is_mapped(at, cls):
        return None
    lineage = _lineage(at, cls)
    parent = next((ancestor for ancestor in lineage[1:] if _is_mapped(at, ancestor)), None)
    inherited = _lineage(at, parent) if parent else []
    declared = {d.name: d for owner in reversed(lineage) for d in api.declarations(at, owner)}
    found: dict[str, Column] = {}
    relationships = {}
    values: dict[str, Value] = {}
    is_sqlmodel = _is_sqlmodel(at, cls)
    for name, declaration in declared.items():
        value, annotation, frame = (
            declaration.value,
            declaration.annotation,
            api.header_frame(at, declaration.owner),
        )
        is_computed = type(value) is Function and not _COMPUTED.isdisjoint(api.decorator_names(value))
        is_repeated = is_computed and (name.startswith("__") or "cascading" in map(name_of, declaration.decorators))
        if is_computed and type(value) is Function:
            value, annotation = _computed(frame, value, cls)
        if call := call_of(at, value, *columns.RELATIONSHIPS):
            relationships[name] = call, *columns.related(frame, call, annotation)
        elif declaration.owner in inherited and not is_repeated:
            continue
        elif name.startswith("__"):
            values[name] = value
        elif composite := call_of(at, value, "composite"):
            found |= {column.field.name: column for column in _table_columns(at, composite)}
        elif column := columns.declared_column(frame, name, value, annotation, is_sqlmodel=is_sqlmodel):
            found[name] = column
    options = items(values.get("__table_args__"))
    if table := call_of(at, values.get("__table__"), "Table"):
        values["__tablename__"], options = table.argument(0), (*table.args, Mapping(dict(table.keywords)))
        found = {column.field.name: column for column in _table_columns(at, table)}
    name = _table_name(at, cls, values.get("__tablename__"), parent, found)
    linked = {
        attribute: Link(target, not _has_key(attribute, target, call, found) if is_many is None else is_many, call)
        for attribute, (call, target, is_many) in relationships.items()
    }
    return Model(name, found, linked, options, parent)


def _computed(at: Frame, attribute: Function, cls: Class) -> tuple[Value, Value]:
    """A `declared_attr`'s value and annotation. The annotation describes a row's value, and must not replace it."""
    bare = structs.replace(attribute.definition, node=structs.replace(attribute.node, returns=None))
    annotation = None if attribute.node.returns is None else api.evaluate(at, attribute.node.returns)
    return api.run_with(at, Function(bare, cls), (), ()).value, annotation


def _lineage(at: Frame, cls: Class) -> list[Class]:
    """With the classes given to `declarative_base(cls=...)` or `SQLAlchemy(model_class=...)`."""
    lineage = api.ancestry(at, cls)
    calls = (link for base in lineage.library_bases for link in calls_in(base))
    given = (value for call in calls for value in items(call.keyword("cls", "model_class")) if type(value) is Class)
    return [*lineage.classes, *(ancestor for base in given for ancestor in api.ancestry(at, base).classes)]


def _table_name(at: Frame, cls: Class, given: Value, parent: Class | None, found: dict[str, Column]) -> str:
    if _is_sqlmodel(at, cls):
        return name_of(cls).lower() if given is None else known_text(given)
    # Under Flask's `Model`, a key of its own is what gives a subclass a table.
    is_flask = any(name_of(base) == "Model" for base in api.ancestry(at, cls).library_bases)
    has_key = any("primary key" in column.field.constraints for column in found.values())
    if parent and (not has_key if is_flask else given is None):
        shared = model(at, parent)
        return shared.table if shared else ""
    bases = api.ancestry(at, cls).library_bases
    if given is None and (is_flask or any(_is_advanced(base, "Base", "CommonTableAttributes") for base in bases)):
        return _WORD_START.sub("_", name_of(cls)).lower().lstrip("_")
    return known_text(given)


def _has_key(attribute: str, target: Class | str, call: Made, found: dict[str, Column]) -> bool:
    """Whether the foreign key of a relationship that has no annotation is on this side, judging by names."""
    plain = (target if isinstance(target, str) else name_of(target)).lower()
    return call.keyword("remote_side") is not None or any(
        name.startswith(f"{attribute}_") or table.replace("_", "").rpartition("::")[2].lower() in (plain, f"{plain}s")
        for name, (_, table) in found.items()
        if table
    )


def _table_columns(at: Frame, table: Made) -> list[Column]:
    found = (columns.column(at, "", [call]) for value in table.args if (call := call_of(at, value, *columns.COLUMNS)))
    return [column for column in found if column.field.name]


@rules.on_class
def _define_class(at: Frame, cls: Class) -> None:
    found = model(at, cls)
    if found is None:
        return
    constraints, relations = columns.table_options(at, found.options)
    defined = Defined(
        cls.id,
        orm_columns.table_name(at, cls, found.table),
        "table",
        "SQLModel" if _is_sqlmodel(at, cls) else "SQLAlchemy",
        name_of(cls),
        tuple(column.field for column in found.columns.values()),
        tuple(constraints),
        (*columns.foreign_keys(found.columns.values()), *relations, *_collections(found)),
        schema=_schema(at, found),
    )
    at.note(defined)
    if found.table and _is_renamed(at, cls):
        text = N_("a base class may rename this model's table; it is listed under the name that the model gives")
        at.note(Unresolved("unresolved-table", text, name_of(cls)))


def _is_renamed(at: Frame, cls: Class) -> bool:
    hooks = (api.own_member(at, base, "__init_subclass__") for base in api.ancestry(at, cls).classes[1:])
    nodes = (node for hook in hooks if type(hook) is Function for node in api.walk_function(at, hook))
    return any(type(node) is code.Assign and last_name(node.target) == "__tablename__" for node in nodes)


def _schema(at: Frame, found: Model) -> str:
    """A subclass that shares its parent's table shares its schema."""
    above = model(at, found.parent) if found.parent else None
    if above and above.table == found.table:
        return _schema(at, above)
    return next(filter(None, (known_text(entry(option, "schema")) for option in found.options)), "")


def link_table(at: Frame, link: Link) -> str:
    """The key or the name of the table behind a many-to-many relationship, or ""."""
    given = link.call.argument(1, "secondary", "link_model")
    given = api.summary(at, given).value if type(given) is Function else given
    given = given.owner if type(given) is Member and given.name == "__table__" else given
    if type(given) is Class:
        return given.id
    table = call_of(at, given, "Table")
    return table_key(table) if table else known_text(given).rpartition(".")[2]


def table_key(table: Made) -> str:
    """What `Used` calls a `Table`."""
    name, schema = known_text(table.argument(0, "name")), known_text(table.keyword("schema"))
    return f"::{schema}.{name}" if schema else name


def _collections(found: Model) -> Iterator[Relation]:
    """The other relationships repeat a foreign key."""
    for name, (target, is_many, call) in found.links.items():
        if is_many and target:
            is_joined = call.argument(1, "secondary", "link_model") is not None
            key = target if isinstance(target, str) else target.id
            yield Relation(name, "many-to-many" if is_joined else "one-to-many", key)


def _note_table(at: Frame, table: Made, cls: Class | None = None) -> None:
    name, found = known_text(table.argument(0, "name")), _table_columns(at, table)
    if name and found:
        constraints, relations = columns.table_options(at, (*table.args, Mapping(dict(table.keywords))))
        fields, keys = tuple(column.field for column in found), (*columns.foreign_keys(found), *relations)
        key, schema = cls.id if cls else f"::{table_key(table).lstrip(':')}", known_text(table.keyword("schema"))
        at.note(
            Defined(key, name, "table", "SQLAlchemy", name_of(cls), fields, tuple(constraints), keys, schema=schema)
        )


@rules.on_call("Table")
def _define_table(at: Frame, call: Made) -> Value:
    if call_of(at, call, "Table"):
        _note_table(at, call)
    return None


@rules.on_call("map_imperatively", "mapper")
def _map_class(at: Frame, call: Made) -> Value:
    cls, table = call.argument(0, "class_"), call_of(at, call.argument(1, "local_table"), "Table")
    if type(cls) is Class and table:
        _note_table(at, table, cls)
    return None
