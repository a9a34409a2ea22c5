"""Prisma: the models of a schema, which may span files, and the calls of its client."""

import re
from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Library, Made, Member, Rules, Value, entries_of, entry, name_of, package_of
from archmap.lib.model import code
from archmap.lib.model.findings import Defined, Used
from archmap.lib.model.paths import folder_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.schema import Field, Operation, Relation, StoreKind
from archmap.lib.model.secrets import MASK, masked_value, shortened

rules = Rules()

_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("findMany", "findFirst", "findUnique", "findFirstOrThrow", "findUniqueOrThrow"), "read"),
    **dict.fromkeys(("findOne", "count", "aggregate", "groupBy", "findRaw", "aggregateRaw"), "read"),
    **dict.fromkeys(("create", "createMany", "createManyAndReturn", "connectOrCreate"), "create"),
    **dict.fromkeys(("update", "updateMany", "updateManyAndReturn"), "update"),
    **dict.fromkeys(("delete", "deleteMany"), "delete"),
    "upsert": "write",
}
_CLIENT = lazy(r"(?i)prisma|^(?:db|tx|trx)$")
_FLAGS = {"id": "primary key", "unique": "unique", "updatedAt": "set on update"}
_SPANNING = {"id": "primary key", "unique": "unique", "index": "index"}
Blocks = dict[str, code.Class]


def _key(model: str) -> str:
    return f"prisma::{model.lower()}"


def _blocks(at: Frame, path: str) -> Blocks:
    values = (node.value for node in api.statements_of(at, path) if type(node) is code.Assign)
    return {block.name: block for block in values if type(block) is code.Class}


def _schema(at: Frame, near: str) -> Blocks:
    """Every block of the project; of two with one name, that of the nearest file."""

    def read() -> Blocks:
        paths = sorted(api.files_matching(at, r"(?i)\.prisma$"), key=lambda path: path.startswith(near))
        return {name: block for path in paths for name, block in _blocks(at, path).items()}

    return api.remembered(at, ("prisma", near), read, {})


def _kind(block: code.Class | None) -> str:
    return code.spelled(block.bases[0]) if block else ""


def _members(block: code.Class) -> list[code.Assign]:
    return [node for node in block.body if type(node) is code.Assign]


def _type(member: code.Assign) -> str:
    return str(member.annotation.value) if type(member.annotation) is code.Const else ""


def _attributes(nodes: tuple[code.Node, ...]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each one's arguments as written; the first without a name is under ""."""
    for node in nodes:
        if type(node) is code.Call:
            given = [*(("", value) for value in node.args[:1]), *node.keywords]
            yield code.spelled(node.callee), {key: str(v.value) for key, v in given if type(v) is code.Const}


def _mapped(nodes: tuple[code.Node, ...], default: str) -> str:
    given = dict(_attributes(nodes)).get("map", {})
    return (given.get("") or given.get("name") or default).strip('"')


@rules.on_module
def _models(at: Frame) -> None:
    if not at.path.lower().endswith(".prisma"):
        return
    own = _blocks(at, at.path)
    schema = _schema(at, folder_of(at.path)) | own
    sources = [block for block in schema.values() if _kind(block) == "datasource"]
    is_mongo = any("mongodb" in _type(member) for block in sources for member in _members(block))
    for block in own.values():
        if _kind(block) in ("model", "view"):
            at.line = block.line
            at.note(_defined(block, schema, is_mongo))


def _defined(block: code.Class, schema: Blocks, is_mongo: bool) -> Defined:
    columns = {code.spelled(m.target): _mapped(m.decorators, code.spelled(m.target)) for m in _members(block)}
    fields, relations = [], []
    for member in _members(block):
        target = schema.get(_type(member).rstrip("[]?"))
        if target is not None and _kind(target) in ("model", "view"):
            relations.append(_relation(member, block, target))
        else:
            name = columns[code.spelled(member.target)]
            fields.append(Field(name, _type(member).rstrip("?"), tuple(_constraints(name, member, target))))
    spanning = tuple(
        f"{_SPANNING[name]} ({', '.join(columns.get(word, word) for word in _listed(given))})"
        for name, given in _attributes(block.decorators)
        if name in _SPANNING
    )
    name = _mapped(block.decorators, block.name)
    kind: StoreKind = "collection" if is_mongo else "table"
    home = next((given.get("", "").strip('"') for mark, given in _attributes(block.decorators) if mark == "schema"), "")
    return Defined(
        _key(block.name), name, kind, "Prisma", block.name, tuple(fields), spanning, tuple(relations), schema=home
    )


def _listed(given: dict[str, str]) -> list[str]:
    return re.findall(r"(?:^\[?|,)\s*(\w+)", re.sub(r"\([^()]*\)", "", given.get("fields") or given.get("", "")))


def _constraints(name: str, member: code.Assign, declared: code.Class | None) -> Iterator[str]:
    attributes = dict(_attributes(member.decorators))
    yield from (label for flag, label in _FLAGS.items() if flag in attributes)
    if not _type(member).endswith(("?", "]")) and "id" not in attributes:
        yield "not null"
    if default := attributes.get("default", {}).get(""):
        is_secret = default.startswith('"') and masked_value(name, default[1:-1]) == MASK
        yield f"default {MASK if is_secret else shortened(default, 60)}"
    if length := (attributes.get("db.VarChar") or attributes.get("db.Char") or {}).get(""):
        yield f"max length {length}"
    if declared is not None and _kind(declared) == "enum":
        yield f"one of {', '.join(code.spelled(value.target) for value in _members(declared))}"


def _relation(member: code.Assign, block: code.Class, target: code.Class) -> Relation:
    def label(side: code.Assign) -> str:
        given = dict(_attributes(side.decorators)).get("relation", {})
        return given.get("") or given.get("name", "")

    others = (side for side in _members(target) if side is not member and _type(side).rstrip("[]?") == block.name)
    is_from_many = next((_type(side).endswith("]") for side in others if label(side) == label(member)), True)
    name, key = code.spelled(member.target), _key(target.name)
    if _type(member).endswith("]"):
        return Relation(name, "many-to-many" if is_from_many else "one-to-many", key)
    return Relation(name, "many-to-one" if is_from_many else "one-to-one", key)


@rules.on_call(*_OPERATIONS)
def _query(at: Frame, call: Made) -> Value:
    delegate, options = call.receiver, call.argument(0)
    if type(call.callee) is Library:  # `globalThis.prisma.user.findMany`
        client, model, _ = ["", "", *call.callee.name.split(".")][-3:]
    elif type(delegate) is Member:
        client, model = name_of(delegate.owner), delegate.name
    else:
        return None
    is_client = _CLIENT.search(client) or "prisma" in package_of(call) or name_of(call) == "findMany"
    if is_client or entry(options, "where", "data", "select", "include") is not None:
        schema = _schema(at, "")
        block = schema.get(model[:1].upper() + model[1:]) or schema.get(model)
        if block is not None and model[:1].islower():
            at.note(Used(_key(block.name), _OPERATIONS[name_of(call)]))
            _nested(at, schema, block, options)
    return None


def _nested(at: Frame, schema: Blocks, block: code.Class, options: Value) -> None:
    """`include` and `select` read related models, and `data` may write them."""
    related = {code.spelled(member.target): schema.get(_type(member).rstrip("[]?")) for member in _members(block)}
    for section in ("include", "select", "data", "create", "update"):
        for name, inner in entries_of(entry(options, section)).items():
            target = related.get(name)
            if target is None or _kind(target) != "model" or inner is False:
                continue
            if section in ("include", "select"):
                at.note(Used(_key(target.name), "read"))
            for verb in entries_of(inner):
                if verb in _OPERATIONS:
                    at.note(Used(_key(target.name), _OPERATIONS[verb]))
            _nested(at, schema, target, inner)
