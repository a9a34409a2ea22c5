"""MikroORM: reads and writes through entity managers, repositories and query builders."""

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
    entry,
    items,
    known_text,
    links,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm.mikro_orm_entities import PACKAGES, TECHNOLOGY, model_name
from archmap.lib.plugins.orm.node_columns import receivers

rules = Rules()

_GIVING_ONE = ("findOne", "findOneOrFail", "create", "upsert", "getReference", "getSingleResult")
_GIVING_MANY = ("find", "findAll", "upsertMany", "getResult", "getResultList")
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("find", "findAll", "findOne", "findOneOrFail", "findAndCount", "findByCursor", "count"), "read"),
    **dict.fromkeys(("select", "refresh", "populate", "stream", "getResult", "getResultList", "getCount"), "read"),
    "getSingleResult": "read",
    **dict.fromkeys(("create", "insert", "insertMany", "nativeInsert"), "create"),
    **dict.fromkeys(("persist", "persistAndFlush", "upsert", "upsertMany"), "write"),
    **dict.fromkeys(("nativeUpdate", "assign", "update"), "update"),
    **dict.fromkeys(("remove", "removeAndFlush", "nativeDelete", "delete", "truncate"), "delete"),
}
_NAMING_AN_ENTITY = ("InjectRepository", "getRepository", "repo", "createQueryBuilder", "qb", "wrap")


@rules.on_injection
def _injected(at: Frame, marker: Value) -> Value:
    return marker if name_of(marker) == "InjectRepository" else None


def _as_entity(at: Frame, value: Value) -> Value:
    value = class_of(next(iter(items(value)), None))
    bases = api.ancestry(at, value).library_bases if type(value) is Class else ()
    value = next((base.owner for base in bases if type(base) is Member and base.name == "class"), value)  # of a schema
    return value if model_name(at, value) else None


def _entity_behind(at: Frame, value: Value) -> Value:
    """Of a repository or a query builder."""
    if type(value) is Made and type(value.callee) is Element:  # `EntityRepository<User>`
        return _as_entity(at, value.callee.key) if name_of(value).endswith("Repository") else None
    if type(value) is Made:
        return _as_entity(at, value.argument(0)) if name_of(value) in _NAMING_AN_ENTITY else None
    if type(value) is not Instance or api.origin(at, value) not in PACKAGES:
        return None
    lineage = api.ancestry(at, value.cls).classes
    arguments = (base.key for cls in lineage for base in api.bases(at, cls) if type(base) is Element)
    return next(filter(None, (_as_entity(at, given) for given in (value, *arguments))), None)


def _named_by_repository(at: Frame, call: Made) -> str:
    """Where its entity is only given as an inferred type, `UserRepository` is taken for that of `User`."""
    owners = (owner for owner in receivers(call) if type(owner) is Instance and api.origin(at, owner) in PACKAGES)
    return next((name.removesuffix("Repository") for name in map(name_of, owners) if name.endswith("Repository")), "")


@rules.on_call(*_OPERATIONS, "getReference")
def _query(at: Frame, call: Made) -> Value:
    how = name_of(call)
    entity = next(filter(None, (_entity_behind(at, owner) for owner in receivers(call))), None)
    owners = (name_of(link).lower() for link in links(call.callee))
    if entity is None and (package_of(call) in PACKAGES or any(n.endswith(("em", "manager")) for n in owners)):
        entity = _as_entity(at, call.argument(0))
    model = model_name(at, entity) or _named_by_repository(at, call)
    if not model:
        return None
    table = f"{TECHNOLOGY}::{model}"
    if how in _OPERATIONS:
        at.note(Used(table, _OPERATIONS[how]))
    for path in (known_text(path) for options in call.args for path in items(entry(options, "populate"))):
        steps = tuple(path.partition(":")[0].split("."))
        for count in range(len(steps)):
            at.note(Used(table, "read", through=steps[: count + 1]))
    if type(entity) is not Class:
        return None
    return Instance(entity) if how in _GIVING_ONE else Sequence((Instance(entity),)) if how in _GIVING_MANY else None


@rules.on_change
def _changed(at: Frame, instance: Instance, name: str) -> None:
    """The next flush saves what is assigned to a loaded entity."""
    if instance.call is None and instance != at.receiver and (model := model_name(at, instance.cls)):
        at.note(Used(f"{TECHNOLOGY}::{model}", "update"))
