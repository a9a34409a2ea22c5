"""Advanced Alchemy: the columns of its bases and mixins, and what its repositories and services do."""

import re

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    UNKNOWN,
    Class,
    Element,
    Frame,
    Function,
    Instance,
    Library,
    Made,
    Rules,
    Sequence,
    Value,
    class_of,
    name_of,
)
from archmap.lib.model.findings import Amends, Exit, Used
from archmap.lib.model.schema import Field, Operation
from archmap.lib.plugins.orm.sqlalchemy_models import ADVANCED_ALCHEMY, model

rules = Rules(models=("advanced_alchemy",))

_SENTINEL = Field("sa_orm_sentinel", "Integer")
# By a pattern for the name of a base or mixin.
_COLUMNS = {
    r"UUID(?:v\d)?(?:(?:Audit)?Base|PrimaryKey)": (Field("id", "GUID", ("primary key",)), _SENTINEL),
    r"NanoID(?:(?:Audit)?Base|PrimaryKey)": (Field("id", "String", ("primary key",)), _SENTINEL),
    r"(?:BigInt|Identity)(?:(?:Audit)?Base|PrimaryKey)": (Field("id", "BigInteger", ("primary key",)),),
    r"SentinelMixin": (_SENTINEL,),
    r"SlugKey": (Field("slug", "String", ("unique", "not null", "max length 100")),),
    r"\w+AuditBase|AuditColumns": (
        Field("created_at", "DateTimeUTC", ("not null", "set on creation")),
        Field("updated_at", "DateTimeUTC", ("not null", "set on save")),
    ),
}
_METHODS: dict[Operation, str] = {
    "read": "get get_one get_one_or_none get_by_slug get_available_slug exists count list get_many list_and_count "
    "get_many_and_count",
    "create": "add add_many create create_many",
    "update": "update update_many get_and_update",
    "write": "upsert upsert_many get_or_upsert",
    "delete": "delete delete_many delete_where",
}
_OPERATIONS = {method: operation for operation, methods in _METHODS.items() for method in methods.split()}
_NEEDS_A_ROW = ("get", "get_one", "get_and_update", "update", "delete")


@rules.on_class
def _inherited_columns(at: Frame, cls: Class) -> None:
    if (names := _bases(at, cls)) and (mapped := model(at, cls)) and mapped.parent is None:
        given = (own for pattern, own in _COLUMNS.items() if any(re.fullmatch(pattern, name) for name in names))
        at.note(Amends(cls.id, tuple(field for own in given for field in own)))


def _bases(at: Frame, cls: Class) -> list[str]:
    outside = api.ancestry(at, cls).library_bases
    return [name_of(base) for base in outside if type(base) is Library and base.name.startswith(ADVANCED_ALCHEMY)]


def _served(at: Frame, holder: Value) -> Class | None:
    """The model of a repository or service."""
    cls = class_of(holder)
    if type(cls) is not Class or not any("Repository" in name for name in _bases(at, cls)):
        return None
    repository = api.inherited_member(at, cls, "repository_type")
    named = api.inherited_member(at, repository if type(repository) is Class else cls, "model_type")
    generics = (base for above in api.ancestry(at, cls).classes for base in api.bases(at, above))
    given = (argument for base in generics if type(base) is Element for argument in api.items(base.key))
    return next((found for found in (named, *given) if type(found) is Class and model(at, found)), None)


@rules.on_member("repository")
def _repository(at: Frame, owner: Value, name: str) -> Value:
    if type(owner) is not Instance or not _served(at, owner):
        return None
    declared = api.inherited_member(at, owner.cls, "repository_type")
    return Instance(declared) if type(declared) is Class else None


@rules.on_call("new")
def _opened(at: Frame, call: Made) -> Value:
    return Instance(call.receiver) if type(call.receiver) is Class and _served(at, call.receiver) else None


@rules.on_call(*_OPERATIONS)
def _used(at: Frame, call: Made) -> Value:
    holder, how = call.receiver, name_of(call)
    if type(holder) is not Instance or (served := _served(at, holder)) is None:
        return None
    operation = _OPERATIONS[how]
    for hook in ("to_model", f"to_model_on_{'upsert' if operation == 'write' else operation}"):
        if operation != "read" and (own := api.inherited_member(at, holder.cls, hook)) is not MISSING:
            api.invoke(at, Function(own.definition, holder) if type(own) is Function else own, is_wanted=False)
    at.note(Used(served.id, operation))
    if how in _NEEDS_A_ROW:
        at.note(Exit("NotFoundError", 404 if _is_for_litestar(at, holder.cls) else 0))
    row, rows = Instance(served), Sequence((Instance(served),))
    if how in ("exists", "count", "get_available_slug"):
        return UNKNOWN
    if how.endswith("_and_count") or how in ("get_or_upsert", "get_and_update"):
        return Sequence((rows if how.endswith("_and_count") else row, UNKNOWN))
    return rows if how.endswith(("list", "_many", "_where")) else row


def _is_for_litestar(at: Frame, cls: Class) -> bool:
    """Its plug-in for Litestar turns the library's errors into answers."""
    return any(type(base) is Library and "litestar" in base.name for base in api.ancestry(at, cls).library_bases)


@rules.on_call("to_schema")
def _shown(at: Frame, call: Made) -> Value:
    schema = call.keyword("schema_type")
    return Instance(schema) if type(schema) is Class and _served(at, call.receiver) else None
