"""Mongoose and @nestjs/mongoose: schemas, the collections that models give them, and queries."""

from collections.abc import Iterator

from inflection import pluralize

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Element,
    Frame,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Sequence,
    Value,
    entries_of,
    entry,
    items,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Defined, Locates, Used
from archmap.lib.model.schema import Field, Operation, Relation
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import mark, options_of
from archmap.lib.plugins.orm import node_columns

rules = Rules("mongoose")

_NEST = "@nestjs/mongoose"
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("find", "findOne", "findById", "exists", "distinct", "aggregate", "paginate", "watch"), "read"),
    **dict.fromkeys(("count", "countDocuments", "estimatedDocumentCount"), "read"),
    **dict.fromkeys(("create", "insertMany", "insertOne"), "create"),
    **dict.fromkeys(("update", "updateOne", "updateMany", "replaceOne", "findOneAndReplace"), "update"),
    **dict.fromkeys(("findOneAndUpdate", "findByIdAndUpdate"), "update"),
    **dict.fromkeys(("save", "bulkSave", "bulkWrite"), "write"),
    **dict.fromkeys(("remove", "deleteOne", "deleteMany", "findOneAndDelete", "findByIdAndDelete"), "delete"),
    **dict.fromkeys(("findOneAndRemove", "findByIdAndRemove"), "delete"),
}
# Mongoose's plurals are older and fewer than those of `inflection`.
_UNCHANGED = frozenset(
    {"advice", "cooperation", "deer", "digestion", "energy", "excretion", "expertise", "health", "justice", "labour"}
    | {"machinery", "moose", "paper", "pollution", "rain", "sewage", "media", "status"}
    | {"equipment", "information", "money", "rice", "fish", "sheep"}
)
_IRREGULAR = ("man", "person", "child", "ouse", "tum", "ium", "fe", "lf", "rf", "quiz", "sis", "bus", "status", "alias")
Paths = dict[str, Value]


def collection_name(model: str) -> str:
    name = model.lower()
    if name in _UNCHANGED or not name[-1:].isalpha():
        return name
    if name.endswith(("x", "ch", "sh", "ss", "tomato", "potato")):
        return f"{name}es"
    if name.endswith((*_IRREGULAR, "y")):
        return pluralize(name)
    return name if name.endswith("s") else f"{name}s"


def _key(model: str) -> str:
    return f"mongoose::{model.lower()}"


def _named(value: Value) -> str:
    """From a model, its class or its name."""
    if type(value) is Made and name_of(value) == "model":
        return _named(value.argument(0))
    return name_of(value) if type(value) is Class else known_text(value)


@rules.on_call("model")
def _model(at: Frame, call: Made) -> Value:
    if package_of(call) == "mongoose" or package_of(call.argument(1)) == "mongoose":
        _define(at, _named(call.argument(0)), call.argument(1), call.argument(2))
    return None


@rules.on_call("forFeature")
def _registered(at: Frame, call: Made) -> Value:
    for feature in items(call.argument(0)) if package_of(call) == _NEST else ():
        _define(at, _named(entry(feature, "name")), entry(feature, "schema"), entry(feature, "collection"))
    return None


@rules.on_class
def _schema_class(at: Frame, cls: Class) -> None:
    if mark(api.decorators(at, cls), _NEST, "Schema"):
        at.note(Locates(_key(name_of(cls))))


def _schema(at: Frame, schema: Value) -> tuple[Paths, Paths]:
    """Its paths and options."""
    while type(schema) is Made and name_of(schema) in ("index", "plugin", "pre", "post", "set", "method", "static"):
        schema = schema.receiver
    if type(schema) is not Made:
        return entries_of(schema), {}
    first = schema.argument(0)
    if type(first) is not Class:
        return _schema(at, first)[0], options_of(Made(None, (schema.argument(1),)))
    paths: Paths = {}
    for member in api.inherited_declarations(at, first):
        if prop := mark(member.decorators, _NEST, "Prop"):
            given = prop.argument(0)
            written = shapes.type_text(api.core_type(at, member.annotation))
            paths[member.name] = given if type(given) is Sequence else Mapping({"type": written} | options_of(prop))
    return paths, options_of(mark(api.decorators(at, first), _NEST, "Schema"))


def _define(at: Frame, model: str, schema: Value, collection: Value) -> None:
    if not model or schema is None:
        return
    paths, options = _schema(at, schema)
    leaves = dict(_leaves(paths, ""))
    fields = {"_id": Field("_id", "ObjectId", ("primary key",))}
    relations, expiry = [], ""
    for name, (own, is_list) in leaves.items():
        kind = known_text(own.get("type")) or name_of(own.get("type")) or "Object"
        is_nullable = node_columns.bare(own.get("required")) is not True
        limits = node_columns.constraints(at, name, own | {"primary": name == "_id"}, is_nullable=is_nullable)
        fields[name] = Field(name, f"{kind}[]" if is_list else kind, limits)
        if target := _named(own.get("ref")):
            relations.append(Relation(name, "many-to-many" if is_list else "many-to-one", _key(target)))
        if lasts := shapes.literal_text(own.get("expires")):
            expiry = f"{name} + {lasts}"
    stamps = options.get("timestamps")
    for stamp in ("createdAt", "updatedAt") if stamps else ():
        if entry(stamps, stamp) is not False:
            name = known_text(entry(stamps, stamp)) or stamp
            fields.setdefault(name, Field(name, "Date"))
    if options.get("versionKey") is not False:
        name = known_text(options.get("versionKey")) or "__v"
        fields.setdefault(name, Field(name, "Number"))
    name = known_text(collection) or known_text(options.get("collection")) or collection_name(model)
    at.note(
        Defined(
            _key(model), name, "collection", "Mongoose", model, tuple(fields.values()), (), tuple(relations), expiry
        )
    )


def _leaves(paths: Paths, prefix: str) -> Iterator[tuple[str, tuple[Paths, bool]]]:
    """Each path's options, and whether it holds a list. A nested object gives dotted paths."""
    for name, given in paths.items():
        if type(given) is Mapping and given.entries and type(entry(given, "type")) in (type(None), Mapping):
            yield from _leaves(given.entries, f"{prefix}{name}.")
            continue
        own = given.entries if type(given) is Mapping else {"type": given}
        if type(listed := own.get("type")) is Sequence:
            item = next(iter(listed.items), None)
            own = own | {"type": None} | (item.entries if type(item) is Mapping else {"type": item})
        yield prefix + name, (own, type(listed) is Sequence)


@rules.on_injection
def _injected(at: Frame, marker: Value) -> Value:
    return marker if package_of(marker) == _NEST and name_of(marker) == "InjectModel" else None


def _model_behind(value: Value) -> str:
    """Of a model, of `new Model()`, or of a value that is annotated as either."""
    made = value.callee if type(value) is Made and type(value.callee) is Made else value
    if type(made) is Member and name_of(made.owner) == "models":
        return made.name
    if type(made) is not Made or not (package_of(made) in ("mongoose", _NEST) or name_of(made) == "model"):
        return ""
    if type(made.callee) is Element:
        return _named(next(iter(items(made.callee.key)), None))
    return _named(made.argument(0)) if name_of(made) in ("model", "InjectModel") else ""


@rules.on_call(*_OPERATIONS)
def _query(at: Frame, call: Made) -> Value:
    if type(call.callee) is Library:  # `mongoose.models.User.find`
        registry, model, _ = ["", "", *call.callee.name.split(".")][-3:]
        model = model if registry == "models" and package_of(call) == "mongoose" else ""
    else:
        model = next(filter(None, map(_model_behind, node_columns.receivers(call))), "")
    if model:
        is_upsert = options_of(call).get("upsert") is True
        at.note(Used(_key(model), "write" if is_upsert else _OPERATIONS[name_of(call)], "collection"))
    return None
