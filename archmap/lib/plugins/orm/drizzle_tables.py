"""Drizzle: tables, their columns under the names that the database sees, and their relations."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Amends, Defined, Unresolved
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Field, Relation, RelationKind
from archmap.lib.plugins.decorated import options_of, referred
from archmap.lib.plugins.orm import node_columns, orm_columns

TECHNOLOGY = "Drizzle"
# A package of their own has tables followed into the project's functions, and not every client and condition.
_TABLE, _VIEW = Library("drizzle.Table", "drizzle table"), Library("drizzle.View", "drizzle table")
rules = Rules(_TABLE.package)

_DIALECTS = ("pg", "mysql", "sqlite", "singlestore", "gel", "mssql", "cockroach")
_VIEWS = (*(f"{dialect}View" for dialect in _DIALECTS), "pgMaterializedView", "view", "materializedView")
_CASINGS = {"snakeCase": "snake_case", "camelCase": "camelCase"}  # since 1.0, a table may have its own
_FLAGS = {"primaryKey": "primary", "unique": "unique"}
_DEFAULTS = ("default", "defaultNow", "defaultRandom", "$default", "$defaultFn")
_SPANNING = {"primaryKey": "primary key", "unique": "unique", "uniqueIndex": "unique", "index": "index"}
_WORD = lazy(r"[\da-z]+|[A-Z]+(?![a-z])|[A-Z][\da-z]+")  # as in Drizzle's own casing.ts


def table_name(value: Value) -> str:
    """Of a table or a view; "" for anything else."""
    return known_text(value.args[0]) if type(value) is Made and value.callee in (_TABLE, _VIEW) else ""


def key_of(table: Value) -> str:
    """A view has no definition here, and goes by its name."""
    is_table = type(table) is Made and table.callee == _TABLE
    return f"drizzle::{table.args[-1]}:{table_name(table)}" if is_table and type(table) is Made else table_name(table)


@rules.on_call(*(f"{d}{maker}" for d in _DIALECTS for maker in ("Table", "TableCreator()")), "table", "withRLS")
def _table(at: Frame, call: Made) -> Value:
    if package_of(call) != "drizzle-orm" or len(call.args) < 2:
        return None
    name, columns, extras = call.args[0], referred(at, call.args[1]), call.argument(2)
    if type(call.callee) is Made and type(rename := call.callee.argument(0)) is Function:
        name = api.run_with(api.header_frame(at, rename), rename, (name,), ()).value
    spelled = call.callee.name.split(".") if type(call.callee) is Library else []
    casing = next((_CASINGS[part] for part in spelled if part in _CASINGS), "")
    schema = known_text(call.receiver.argument(0)) if type(call.receiver) is Made else ""
    table = Made(_TABLE, (name, columns, extras, casing, schema), site=call.site, depth=1)
    if at.statement is None and table_name(table):  # no variable may ever hold it
        at.note(_defined(at, table, table_name(table), with_references=False))
    elif at.statement is not None and not table_name(table):
        at.note(Unresolved("unknown-store", N_("uses a store whose name could not be evaluated"), TECHNOLOGY))
    return table


@rules.on_call(*_VIEWS)
def _view(at: Frame, call: Made) -> Value:
    return Made(_VIEW, call.args[:1], depth=1) if package_of(call) == "drizzle-orm" and call.args else None


@rules.on_call("as", "existing", "enableRLS", "alias", "aliasedTable")
def _same_table(at: Frame, call: Made) -> Value:
    table = call.argument(0) if name_of(call).startswith("alias") else call.receiver
    return table if table_name(table) else None


@rules.on_module
def _variables(at: Frame) -> None:
    """References are read only now that all tables are made, since they may form cycles."""
    seen: set[str] = set()
    for node in api.statements_of(at, at.path):
        may_make = type(node) is code.Assign and isinstance(node.value, code.Call | code.Record)
        if may_make and type(node) is code.Assign and type(node.target) is code.Name:
            name, at.line = node.target.id, node.line
            held = api.top_level_value(at, at.path, name)
            for model, table in held.entries.items() if type(held) is Mapping else [(name, held)]:
                is_table = type(table) is Made and table.callee == _TABLE and table_name(table)
                if is_table and type(table) is Made and table.site not in seen and _is_made_for(at, table):
                    seen.add(table.site)
                    at.note(_defined(at, table, model.removeprefix(code.EXPORT), with_references=True))


def _is_made_for(at: Frame, table: Made) -> bool:
    """By this file's top level or by a function, and so not imported from another file."""
    return table.site.startswith(f"{at.path}:::") or ":::" not in table.site


def _defined(at: Frame, table: Made, model: str, *, with_references: bool) -> Defined:
    _, columns, extras, own_casing, schema = table.args
    casing = known_text(own_casing) or _casing(at)
    fields: dict[str, Field] = {}
    relations: list[Relation] = []
    for key, column in entries_of(columns).items():
        made, modifiers = _parts(column)
        name = known_text(made.argument(0)) or _cased(key, casing)
        reference = modifiers.get("references") if with_references else None
        action = orm_columns.on_delete(options_of(reference).get("onDelete"))
        fields[key] = Field(name, _type(made), _constraints(at, name, made, modifiers) + action)
        if reference and type(target := referred(at, reference.argument(0))) is Member and table_name(target.owner):
            is_single = not _FLAGS.keys().isdisjoint(modifiers)
            relations.append(Relation(name, "one-to-one" if is_single else "many-to-one", key_of(target.owner)))
    spanning: list[str] = []
    listed = referred(at, extras) if with_references else None
    for extra in listed.entries.values() if type(listed) is Mapping else items(listed):
        made, modifiers = _parts(extra)
        given = modifiers["on"].args if "on" in modifiers else items(entry(made.argument(0), "columns")) or made.args
        names = [fields[key].name for key in map(_column_key, given) if key in fields]
        if name_of(made) in _SPANNING:
            spanning += orm_columns.over(_SPANNING[name_of(made)], names)
        targets = (key.owner for key in items(entry(made.argument(0), "foreignColumns")) if type(key) is Member)
        if names and (owner := next(targets, None)) is not None:
            relations.append(Relation(", ".join(names), "many-to-one", key_of(owner if table_name(owner) else table)))
    described = tuple(fields.values()), tuple(spanning), tuple(relations)
    return Defined(key_of(table), table_name(table), "table", TECHNOLOGY, model, *described, schema=known_text(schema))


def _parts(value: Value) -> tuple[Made, dict[str, Made]]:
    """The call that starts a chain, and the later ones by name."""
    modifiers: dict[str, Made] = {}
    while type(value) is Made and type(value.receiver) is Made:
        modifiers.setdefault(name_of(value), value)
        value = value.receiver
    return value if type(value) is Made else Made(None), modifiers


def _column_key(value: Value) -> str:
    return name_of(_parts(value)[0].receiver if type(value) is Made else value)  # `t.name.desc()`


def _type(made: Made) -> str:
    return known_text(made.callee.argument(0)) or "custom" if type(made.callee) is Made else name_of(made)


def _constraints(at: Frame, name: str, made: Made, modifiers: dict[str, Made]) -> tuple[str, ...]:
    options = options_of(made) | {option: True for flag, option in _FLAGS.items() if flag in modifiers}
    if type(made.callee) is Made:  # of `pgEnum`
        options["enum"] = made.callee.argument(1)
    elif name_of(made).endswith("Enum") and made.args:
        options["enum"] = made.args[-1]
    for default in (modifiers[how] for how in _DEFAULTS if how in modifiers):
        options["default"] = default.args[0] if default.args else Library(name_of(default)[len("default") :].lower())
    return node_columns.constraints(at, name, options, is_nullable="notNull" not in modifiers)


def _casing(at: Frame) -> str:
    """That of the client, wherever it is made, for the columns that are not given a name."""

    def search() -> str:
        nodes = (node for path in api.files_holding(at, "casing") for node in api.walk_file(at, path))
        pairs = [pair for node in nodes if type(node) is code.Record for pair in node.entries]
        return next((how for how in _CASINGS.values() if (code.Const("casing"), code.Const(how)) in pairs), "")

    return api.remembered(at, "drizzle casing", search, "")


def _cased(key: str, casing: str) -> str:
    words: list[str] = _WORD.findall(key)
    if not casing or not words:
        return key
    if casing == "snake_case":
        return "_".join(words).lower()
    return words[0].lower() + "".join(word[0].upper() + word[1:] for word in words[1:])


@rules.on_call("relations")
def _relations(at: Frame, call: Made) -> Value:
    if table_name(call.argument(0)):
        at.note(Amends(key_of(call.args[0]), relations=tuple(_links(at, referred(at, call.argument(1)), None))))
    return None


@rules.on_call("defineRelations", "defineRelationsPart")
def _relations_by_key(at: Frame, call: Made) -> Value:
    for key, links in entries_of(referred(at, call.argument(1))).items():
        if table_name(table := api.attribute(at, call.args[0], key)):
            at.note(Amends(key_of(table), relations=tuple(_links(at, links, call.args[0]))))
    return None


def _links(at: Frame, links: Value, schema: Value) -> Iterator[Relation]:
    """`one(users)`, or with a schema `r.one.users()`."""
    for name, link in entries_of(links).items():
        if type(link) is Made:
            target = link.argument(0) if schema is None else api.attribute(at, schema, name_of(link))
            is_many = name_of(link if schema is None else link.receiver) == "many"
            options = options_of(link)
            kind: RelationKind = "many-to-one" if options.keys() & {"fields", "from"} else "one-to-one"
            if is_many:
                kind = "many-to-many" if name_of(options.get("from")) == "through" else "one-to-many"
            if table_name(target):
                yield Relation(name, kind, key_of(target))
