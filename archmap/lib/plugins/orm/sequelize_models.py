"""Sequelize and sequelize-typescript: models, their implicit columns, and the keys that associations add."""

from collections.abc import Iterator

from inflection import pluralize, singularize, underscore

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Made,
    Mapping,
    Member,
    Rules,
    Sequence,
    Unknown,
    Value,
    class_of,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Amends, Defined, Locates
from archmap.lib.model.schema import Field, Relation, RelationKind
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import mark, marks, options_of, referred
from archmap.lib.plugins.orm import node_columns, orm_columns

TYPESCRIPT = "sequelize-typescript"
PACKAGES = ("sequelize", "@sequelize/core", TYPESCRIPT)
rules = Rules("sequelize", "@sequelize/core", models=(TYPESCRIPT,))

_ASSOCIATIONS: dict[str, RelationKind] = {
    "belongsTo": "many-to-one",
    "hasOne": "one-to-one",
    "hasMany": "one-to-many",
    "belongsToMany": "many-to-many",
}
_DECORATED_OPTIONS = {"PrimaryKey": "primaryKey", "Unique": "unique", "Index": "index", "AllowNull": "allowNull"}
_STAMPS = {"CreatedAt": "createdAt", "UpdatedAt": "updatedAt", "DeletedAt": "deletedAt"}
_UNCOUNTABLE = (
    "accommodation", "advice", "aircraft", "baggage", "cash", "education", "evidence", "food", "fuel", "furniture",
    "hardware", "health", "help", "homework", "knowledge", "literature", "luggage", "management", "music", "nutrition",
    "research", "software", "traffic", "transportation", "weather",
)  # fmt: skip
Options = dict[str, Value]


def _plural(model: str) -> str:
    """Sequelize's inflector differs from ours on a few words."""
    if model.lower() in _UNCOUNTABLE:
        return model
    return f"{model}es" if model.lower().endswith(("campus", "bonus", "virus")) else pluralize(model)


def key_of(model: str) -> str:
    return f"sequelize::{model.lower()}"


def model_name(at: Frame, value: Value) -> str:
    """Of a model or a row. A registry that is filled at run time, as in `db.User`, leaves only the name to go by."""
    value = class_of(value)
    if type(value) is Class:
        cls = value
        is_model = any(_is_model_base(base) for base in api.ancestry(at, cls).library_bases)
        return api.remembered(at, (cls, "sequelize"), lambda: _declared_name(at, cls), "") if is_model else ""
    if type(value) is Made:
        return known_text(value.argument(0)) if name_of(value) in ("define", "model") else ""
    return value.name if isinstance(value, Member | Unknown) and not package_of(value).endswith("mongoose") else ""


def _is_model_base(base: Value) -> bool:
    return name_of(base) == "Model" and package_of(base) in (*PACKAGES, "")


def _declared_name(at: Frame, cls: Class) -> str:
    """`modelName` is given to `init`, somewhere in the class's file."""
    path, name = cls.definition.path, name_of(cls)
    if table := mark(api.decorators(at, cls), TYPESCRIPT, "Table"):
        return known_text(options_of(table).get("modelName")) or name
    inside = {id(node) for node in code.walk(cls.node)}
    for node in api.walk_file(at, path):
        if type(node) is code.Call and len(node.args) == 2 and type(options := node.args[1]) is code.Record:
            callee = code.spelled(node.callee)
            if callee == f"{name}.init" or (callee in ("super.init", "this.init") and id(node) in inside):
                given = dict(options.entries).get(code.Const("modelName"))
                return str(given.value) if type(given) is code.Const else name
    return name


@rules.on_call("define")
def _defined(at: Frame, call: Made) -> Value:
    model, owner = known_text(call.argument(0)), call.receiver
    is_sequelize = package_of(call) in PACKAGES or name_of(owner).lower() in ("sequelize", "db", "connection")
    if model and is_sequelize and type(attributes := call.argument(1)) is Mapping:
        _define(at, model, attributes.entries, _with_defaults(owner, call.argument(2)))
    return None


@rules.on_call("init")
def _initialised(at: Frame, call: Made) -> Value:
    attributes, options = call.argument(0), call.argument(1)
    cls = class_of(call.receiver)
    if type(cls) is not Class or type(attributes) is not Mapping or not (model := model_name(at, cls)):
        return None
    given = _with_defaults(entry(options, "sequelize"), options)
    _define(at, model, attributes.entries, given, name_of(cls))
    return cls


def _with_defaults(connection: Value, options: Value) -> Options:
    return options_of(Made(None, (options_of(connection).get("define"), options)))


def _define(at: Frame, model: str, attributes: Options, options: Options, class_name: str = "") -> None:
    is_underscored = options.get("underscored") is True
    plural = known_text(entry(options.get("name"), "plural")) or _plural(model)
    default = model if options.get("freezeTableName") is True else underscore(plural) if is_underscored else plural
    declared = {name: _options(given) for name, given in attributes.items()}
    if not any(own.get("primaryKey") is True for own in declared.values()):
        declared = {"id": {"type": "INTEGER", "primaryKey": True}, **declared}
    declared |= {name: own for name, own in _implicit(options) if name not in declared}
    fields = {
        name: _field(at, known_text(own.get("field")) or (underscore(name) if is_underscored else name), own)
        for name, own in declared.items()
        if name_of(own.get("type")) != "VIRTUAL"
    }
    spanning = tuple(
        words
        for index in items(options.get("indexes"))
        for words in orm_columns.over(
            "unique" if entry(index, "unique") else "index", map(known_text, items(entry(index, "fields")))
        )
    )
    key, table = key_of(model), known_text(options.get("tableName")) or default
    if not at.context:
        at.note(Locates(key))
    at.note(
        Defined(
            key,
            table,
            "table",
            "Sequelize",
            class_name or model,
            tuple(fields.values()),
            spanning,
            is_underscored=is_underscored,
            attributes=tuple(fields),
        )
    )


def _options(given: Value) -> Options:
    return given.entries if type(given) is Mapping else {"type": given}


def _implicit(options: Options) -> Iterator[tuple[str, Options]]:
    for stamp in _STAMPS.values() if options.get("timestamps") is not False else ():
        if options.get(stamp) is not False and (stamp != "deletedAt" or options.get("paranoid") is True):
            yield known_text(options.get(stamp)) or stamp, {"type": "DATE", "allowNull": stamp == "deletedAt"}
    if options.get("version"):
        yield known_text(options["version"]) or "version", {"type": "INTEGER", "allowNull": False}


def _field(at: Frame, name: str, own: Options) -> Field:
    kind, checks = own.get("type"), own.get("validate")
    options = entries_of(checks) | own
    if type(kind) is Made and kind.args and name_of(kind) in ("STRING", "CHAR"):
        options["length"] = kind.args[0]
    elif type(kind) is Made and name_of(kind) == "ENUM":
        options["values"] = Sequence(tuple(value for given in kind.args for value in items(given)))
    if len(bounds := items(options.get("len"))) == 2:
        options |= {"minLength": bounds[0], "length": bounds[1]}
    limits = node_columns.constraints(at, name, options, is_nullable=own.get("allowNull") is not False)
    return Field(name, known_text(kind) or name_of(kind), limits)


@rules.on_call(*_ASSOCIATIONS)
def _associated(at: Frame, call: Made) -> Value:
    _associate(at, name_of(call), model_name(at, call.receiver), call.argument(0), _options(call.argument(1)))
    return None


def _associate(at: Frame, how: str, source: str, other: Value, options: Options) -> None:
    target, alias = model_name(at, other), known_text(options.get("as"))
    if not source or not target:
        return
    kind = _ASSOCIATIONS[how]
    name = alias or (pluralize(target) if kind.endswith("many") else target)
    at.note(Amends(key_of(source), relations=(Relation(name, kind, key_of(target)),)))
    through = options.get("through")
    through = entry(through, "model") or through
    holder = {"belongsTo": source, "belongsToMany": known_text(through) or model_name(at, through)}.get(how, target)
    stem = {"belongsTo": alias or singularize(target), "hasOne": singularize(alias or source)}.get(how)
    keys = [_key_column(options.get("foreignKey"), stem or singularize(source), options)]
    if how == "belongsToMany" and options.get("otherKey"):
        keys.append(_key_column(options["otherKey"], target, options))
    if holder:
        is_named = known_text(options.get("foreignKey")) or entry(options.get("foreignKey"), "field", "name")
        referred_to = "" if is_named else key_of(target if how == "belongsTo" else source)
        at.note(Amends(key_of(holder), tuple(keys), named_after=referred_to))


def _key_column(given: Value, stem: str, options: Options) -> Field:
    name = known_text(given) or known_text(entry(given, "field", "name")) or f"{stem}Id"
    limits = ("not null",) * (entry(given, "allowNull") is False) + orm_columns.on_delete(options.get("onDelete"))
    return Field(name, "", limits)


@rules.on_class
def _decorated(at: Frame, cls: Class) -> None:
    table = mark(api.decorators(at, cls), TYPESCRIPT, "Table")
    if table is None:
        return
    model, options = known_text(options_of(table).get("modelName")) or name_of(cls), options_of(table)
    attributes: Options = {}
    for member in api.inherited_declarations(at, cls):
        found = {name_of(one): one for one in marks(member.decorators, TYPESCRIPT)}
        for decorator in _STAMPS.keys() & found.keys():
            options |= {_STAMPS[decorator]: member.name} | ({"paranoid": True} if decorator == "DeletedAt" else {})
        if "Column" in found:
            attributes[member.name] = Mapping(_column_options(member, found))
        for how in _ASSOCIATIONS:
            if link := found.get(how[0].upper() + how[1:]):
                target = referred(at, link.argument(0))
                relation = Relation(member.name, _ASSOCIATIONS[how], key_of(model_name(at, target)))
                at.note(Amends(key_of(model), relations=(relation,)))
    _define(at, model, attributes, options, name_of(cls))


def _column_options(member: api.Declared, found: dict[str, Made]) -> Options:
    own = dict(_options(found["Column"].argument(0)))
    own |= {key: found[name].argument(0) is not False for name, key in _DECORATED_OPTIONS.items() if name in found}
    own |= {"defaultValue": found["Default"].argument(0)} if "Default" in found else {}
    length = options_of(found.get("Length"))
    own |= {key: length[bound] for bound, key in (("min", "minLength"), ("max", "length")) if bound in length}
    written = "" if member.annotation is None else shapes.type_text(member.annotation).replace(" | None", "")
    return own | {"type": own.get("type") or written}
