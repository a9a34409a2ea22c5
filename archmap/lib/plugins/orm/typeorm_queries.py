"""TypeORM: reads and writes through repositories, entity managers, active records and query builders."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Element,
    Frame,
    Instance,
    Made,
    Member,
    Rules,
    Sequence,
    Value,
    class_of,
    items,
    links,
    name_of,
    package_of,
    place_of,
)
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.decorated import mark
from archmap.lib.plugins.orm.node_columns import receivers
from archmap.lib.plugins.orm.typeorm_entities import entity_mark

rules = Rules()

_GIVING_ONE = ("findOne", "findOneBy", "findOneOrFail", "findOneByOrFail", "preload", "getOne", "getOneOrFail")
_GIVING_MANY = ("find", "findBy", "findByIds", "getMany", "findTrees", "findRoots", "findDescendants", "findAncestors")
_OTHER_READS = (
    "findAndCount", "findAndCountBy", "count", "countBy", "exist", "exists", "existsBy", "sum", "average", "minimum",
    "maximum", "reload", "getManyAndCount", "getCount", "getExists", "getRawOne", "getRawMany", "getRawAndEntities",
)  # fmt: skip
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys((*_GIVING_ONE, *_GIVING_MANY, *_OTHER_READS), "read"),
    **dict.fromkeys(("save", "upsert"), "write"),
    **dict.fromkeys(("update", "updateAll", "increment", "decrement", "restore", "recover"), "update"),
    **dict.fromkeys(("delete", "deleteAll", "remove", "softDelete", "softRemove", "clear"), "delete"),
    "insert": "create",
}
_NARROWING = (
    "where", "andWhere", "orWhere", "select", "addSelect", "orderBy", "addOrderBy", "groupBy", "addGroupBy", "having",
    "skip", "take", "limit", "offset", "setParameter", "setParameters", "withDeleted", "leftJoin", "innerJoin",
    "leftJoinAndSelect", "innerJoinAndSelect",
)  # fmt: skip
_NAMING_AN_ENTITY = (
    "InjectRepository", "getRepository", "getTreeRepository", "getMongoRepository", "createQueryBuilder", "from",
    "into", "update",
)  # fmt: skip


@rules.on_injection
def _injected(at: Frame, marker: Value) -> Value:
    return marker if name_of(marker) == "InjectRepository" else None


def _as_entity(at: Frame, value: Value) -> Value:
    value = class_of(next(iter(items(value)), None))
    if type(value) is Class:
        return value if entity_mark(at, value) else None
    return value if type(value) is Made and name_of(value) == "EntitySchema" else None


def _entity_behind(at: Frame, value: Value) -> Value:
    """Of a repository, a query builder or an active record."""
    if type(value) is Made:
        if type(value.callee) is Element and package_of(value) == "typeorm":  # `Repository<User>`
            return _as_entity(at, value.callee.key)
        return _as_entity(at, value.argument(0)) if name_of(value) in _NAMING_AN_ENTITY else None
    cls = class_of(value)
    if type(cls) is not Class or api.library_base(at, cls, "typeorm") is None:
        return None
    lineage = api.ancestry(at, cls).classes
    arguments = (base.key for ancestor in lineage for base in api.bases(at, ancestor) if type(base) is Element)
    declared = mark(api.decorators(at, cls), "typeorm", "EntityRepository")
    candidates = (cls, declared and declared.argument(0), *arguments)
    return next(filter(None, (_as_entity(at, candidate) for candidate in candidates)), None)


def _entity_of(at: Frame, call: Made) -> Value:
    if type(call.callee) is not Member:
        return None
    found = next(filter(None, (_entity_behind(at, owner) for owner in receivers(call))), None)
    is_manager = package_of(call) == "typeorm" or name_of(call.receiver).lower().endswith(("manager", "em"))
    return found or (_as_entity(at, call.argument(0)) if is_manager else None)


def _is_builder(call: Made) -> bool:
    return any(name_of(link) in ("createQueryBuilder", "SelectQueryBuilder") for link in links(call.callee))


def _note(at: Frame, entity: Value, operation: Operation) -> None:
    if isinstance(entity, Class | Made):
        at.note(Used(entity.id if isinstance(entity, Class) else place_of(entity.site), operation))


@rules.on_call(*_OPERATIONS, "create", "merge")
def _query(at: Frame, call: Made) -> Value:
    entity, how = _entity_of(at, call), name_of(call)
    operation = _OPERATIONS.get(how)
    if entity is None or (operation != "read" and _is_builder(call)):
        return None
    if operation:
        _note(at, entity, operation)
    if type(entity) is not Class:
        return None
    if how in _GIVING_MANY:
        return Sequence((Instance(entity),))
    return Instance(entity) if how in (*_GIVING_ONE, "create", "merge", "save") else None


@rules.on_call("execute")
def _executed(at: Frame, call: Made) -> Value:
    if _is_builder(call):
        steps = (_OPERATIONS.get(name_of(link)) for link in links(call.callee))
        _note(at, _entity_of(at, call), next(filter(None, steps), "read"))
    return None


@rules.on_call(*_NARROWING)
def _narrowed(at: Frame, call: Made) -> Value:
    """Gives the builder back, or a long chain would grow too deep to keep its entity."""
    if not _is_builder(call):
        return None
    if "Join" in name_of(call):
        _note(at, _as_entity(at, call.argument(0)), "read")
    return call.receiver


@rules.on_call("getCustomRepository")
def _custom(at: Frame, call: Made) -> Value:
    repository = call.argument(0)
    return Instance(repository) if type(repository) is Class else None
