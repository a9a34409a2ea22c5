"""TypeORM: entities and their columns, under the names that the database sees."""

from collections.abc import Iterator

from inflection import underscore

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    SCRIPT,
    Class,
    Frame,
    Function,
    Made,
    Mapping,
    Rules,
    Value,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Defined
from archmap.lib.model.schema import Field, Relation, RelationKind, StoreKind
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import mark, marks, options_of, referred
from archmap.lib.plugins.orm import node_columns, orm_columns
from archmap.lib.plugins.orm.node_columns import camel_case

rules = Rules(models=("typeorm",), type_wrappers=("Relation",))

_ENTITIES = ("Entity", "ChildEntity", "ViewEntity")
_COLUMNS = (
    "Column", "PrimaryColumn", "PrimaryGeneratedColumn", "CreateDateColumn", "UpdateDateColumn", "DeleteDateColumn",
    "VersionColumn", "ObjectIdColumn", "ViewColumn",
)  # fmt: skip
_PRIMARY = ("PrimaryColumn", "PrimaryGeneratedColumn", "ObjectIdColumn")
_RELATIONS: dict[str, RelationKind] = {
    "ManyToOne": "many-to-one",
    "OneToOne": "one-to-one",
    "OneToMany": "one-to-many",
    "ManyToMany": "many-to-many",
    "TreeParent": "many-to-one",
    "TreeChildren": "one-to-many",
}
_SETTINGS_FILES = r"(?i)(?:orm|data.?source|database|db|config|app\.module)[^/]*\.[cm]?[jt]s$"
_MOST_EMBEDDED = 4


def entity_mark(at: Frame, cls: Class) -> Made | None:
    is_possible = cls.node.decorators and cls.definition.language is SCRIPT
    return mark(api.decorators(at, cls), "typeorm", *_ENTITIES) if is_possible else None


def _is_snake_case(at: Frame) -> bool:
    """Whether the project's settings bring in a strategy that names every column in snake case."""

    def search() -> bool:
        statements = (node for path in api.files_matching(at, _SETTINGS_FILES) for node in api.statements_of(at, path))
        values = (node.value for node in statements if type(node) is code.Assign)
        return any(type(value) is code.Imported and value.specifier == "typeorm-naming-strategies" for value in values)

    return api.remembered(at, "typeorm naming", search, False)


@rules.on_class
def _entity(at: Frame, cls: Class) -> None:
    if entity_mark(at, cls) is None:
        return
    lineage = api.ancestry(at, cls).classes
    tables = ((base, entity_mark(at, base)) for base in lineage)
    owner, table = next(((b, m) for b, m in tables if m and name_of(m) != "ChildEntity"), (cls, None))
    if table is None:
        return
    name = known_text(table.argument(0)) or known_text(options_of(table).get("name")) or underscore(name_of(owner))
    members = api.inherited_declarations(at, cls)
    fields: dict[str, Field] = {}
    by_property: dict[str, str] = {}
    for attribute, field in (*_columns(at, members, ()), *_join_columns(at, cls, members)):
        fields.setdefault(field.name, field)
        by_property.setdefault(attribute, field.name)
    every = [found for base in lineage for found in marks(api.decorators(at, base), "typeorm")]
    for inheritance in (found for found in every if name_of(found) == "TableInheritance"):
        column = options_of(inheritance).get("column")
        kind = known_text(column) or known_text(entry(column, "name")) or "type"
        fields.setdefault(kind, Field(kind, known_text(entry(column, "type")) or "varchar", ("not null",)))
    relations = tuple(
        Relation(member.name, _RELATIONS[name_of(link)], target.id if type(target) is Class else known_text(target))
        for member, link, target in _links(at, cls, members)
    )
    is_mongo = any(mark(member.decorators, "typeorm", "ObjectIdColumn") for member in members)
    store: StoreKind = "collection" if is_mongo else "table"
    spanning = tuple(words for found in every for words in _spanning(found, by_property))
    columns, schema = tuple(fields.values()), known_text(options_of(table).get("schema"))
    at.note(Defined(cls.id, name, store, "TypeORM", name_of(owner), columns, spanning, relations, schema=schema))


def _spanning(found: Made, by_property: dict[str, str]) -> tuple[str, ...]:
    if name_of(found) not in ("Unique", "Index"):
        return ()
    is_unique = name_of(found) == "Unique" or options_of(found).get("unique") is True
    listed = (known_text(name) for given in found.args if type(given) is not str for name in items(given))
    return orm_columns.over("unique" if is_unique else "index", (by_property.get(name, name) for name in listed))


def _columns(at: Frame, members: list[api.Declared], prefixes: tuple[str, ...]) -> Iterator[tuple[str, Field]]:
    for member in members:
        column = mark(member.decorators, "typeorm", *_COLUMNS)
        if column is None:
            continue
        options, how = options_of(column), name_of(column)
        embedded = referred(at, column.argument(0)) if type(column.argument(0)) is Function else None
        if type(embedded) is Class:
            prefix = options.get("prefix", member.name)
            inner = api.inherited_declarations(at, embedded) if len(prefixes) < _MOST_EMBEDDED else []
            yield from _columns(at, inner, (*prefixes, member.name if prefix is True else known_text(prefix)))
            continue
        given = "_id" if how == "ObjectIdColumn" else known_text(options.get("name"))
        name = _column_name(at, member.name, given, [prefix for prefix in prefixes if prefix])
        index = mark(member.decorators, "typeorm", "Index")
        options |= {"primary": True} if how in _PRIMARY else {}
        options |= {"unique" if options_of(index).get("unique") else "index": True} if index else {}
        is_nullable = options.get("nullable") is True or how in ("DeleteDateColumn", "ViewColumn")
        written = "" if member.annotation is None else shapes.type_text(member.annotation).replace(" | None", "")
        kind = known_text(options.get("type")) or known_text(column.argument(0)).replace("increment", "") or written
        yield member.name, Field(name, kind, node_columns.constraints(at, name, options, is_nullable=is_nullable))


def _column_name(at: Frame, attribute: str, given: str, prefixes: list[str]) -> str:
    if _is_snake_case(at):
        return "".join(f"{underscore(prefix)}_" for prefix in prefixes) + (given or underscore(attribute))
    return camel_case("_".join(prefixes)) + (given or attribute).capitalize() if prefixes else given or attribute


def _links(at: Frame, cls: Class, members: list[api.Declared]) -> Iterator[tuple[api.Declared, Made, Value]]:
    for member in members:
        if link := mark(member.decorators, "typeorm", *_RELATIONS):
            yield member, link, cls if name_of(link).startswith("Tree") else referred(at, link.argument(0))


def _join_columns(at: Frame, cls: Class, members: list[api.Declared]) -> Iterator[tuple[str, Field]]:
    for member, link, target in _links(at, cls, members):
        join = mark(member.decorators, "typeorm", "JoinColumn")
        if _RELATIONS[name_of(link)] != "many-to-one" and not (join and name_of(link) == "OneToOne"):
            continue
        theirs = api.inherited_declarations(at, target) if type(target) is Class else []
        types = dict(_columns(at, theirs, ()))
        keys = [attribute for attribute, field in types.items() if "primary key" in field.constraints] or ["id"]
        declared = items(join.argument(0)) if join else ()
        options = options_of(link)
        limits = ("not null",) * (options.get("nullable") is False) + orm_columns.on_delete(options.get("onDelete"))
        for column in declared or [Mapping({"referencedColumnName": key}) for key in keys]:
            key = known_text(entry(column, "referencedColumnName")) or keys[0]
            default = (underscore if _is_snake_case(at) else camel_case)(f"{member.name}_{key}")
            kind = types[key].type if key in types else ""
            yield member.name, Field(known_text(entry(column, "name")) or default, kind, limits)


@rules.on_call("EntitySchema")
def _schema(at: Frame, call: Made) -> Value:
    options = options_of(call)
    model, columns, links = known_text(options.get("name")), options.get("columns"), options.get("relations")
    if package_of(call) != "typeorm" or not model:
        return None
    fields = {}
    for attribute, given in entries_of(columns).items():
        own = entries_of(given)
        name = _column_name(at, attribute, known_text(own.get("name")), [])
        limits = node_columns.constraints(at, name, own, is_nullable=own.get("nullable") is True)
        fields[name] = Field(name, known_text(own.get("type")) or name_of(own.get("type")), limits)
    relations = []
    for attribute, given in entries_of(links).items():
        for kind in {kind for kind in _RELATIONS.values() if kind == entry(given, "type")}:
            relations.append(Relation(attribute, kind, known_text(entry(given, "target"))))
            if kind == "many-to-one" or (kind == "one-to-one" and entry(given, "joinColumn")):
                named = known_text(entry(entry(given, "joinColumn"), "name"))
                name = _column_name(at, f"{attribute}Id", named, [])
                fields.setdefault(name, Field(name))
    table = known_text(options.get("tableName")) or underscore(model)
    at.note(
        Defined(place_of(call.site), table, "table", "TypeORM", model, tuple(fields.values()), (), tuple(relations))
    )
    return None
