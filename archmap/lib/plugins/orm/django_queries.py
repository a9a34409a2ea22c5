"""Who reads and writes Django's tables: managers, querysets, instances, shortcuts, forms and serializers."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    Class,
    Element,
    Frame,
    Instance,
    Library,
    Made,
    Member,
    Rules,
    Sequence,
    Value,
    class_option,
    known_text,
    links,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm import active_records, orm_queries, untyped_saves
from archmap.lib.plugins.orm.django_models import model, setting
from archmap.lib.plugins.orm.orm_queries import query_of, store_of

rules = Rules()

_USUAL_MANAGERS = ("objects", "_default_manager", "_base_manager")
_MANAGER_ENDINGS = ("Manager", "QuerySet", "as_manager", "from_queryset")


def _as_model(at: Frame, value: Value) -> Class | Library | None:
    if type(value) is Class:
        return value if model(at, value) else None
    return value if type(value) is Library and store_of(value) else None


@rules.on_attribute
def _attribute(at: Frame, owner: Value, name: str) -> Value:
    if type(owner) is Class:
        return _manager(at, owner, name) if model(at, owner) else None
    if type(owner) is not Instance:
        return None
    if model(at, owner.cls):
        return active_records.instance_attribute(at, owner, name, model)
    if name in ("save", "asave") and (saved := _edited_model(at, owner.cls)):
        at.note(Used(store_of(saved), _saving(at, owner)))
    return _of_manager(at, owner, name) if owner.call else None


def _manager(at: Frame, cls: Class, name: str) -> Value:
    declared = api.inherited_member(at, cls, name)
    if declared is MISSING:
        return orm_queries.unread(cls) if name in _USUAL_MANAGERS else None
    if type(declared) is Instance and _is_manager(at, declared.cls):
        return Instance(declared.cls, orm_queries.unread(cls))
    if name not in _USUAL_MANAGERS and not (type(declared) is Made and name_of(declared).endswith(_MANAGER_ENDINGS)):
        return None
    custom = _queryset_in(declared)
    return Instance(custom, orm_queries.unread(cls)) if custom else orm_queries.unread(cls)


def _is_manager(at: Frame, cls: Class) -> bool:
    return any(name_of(base).endswith(_MANAGER_ENDINGS) for base in api.ancestry(at, cls).library_bases)


def _queryset_in(manager: Value) -> Class | None:
    """Of `Manager.from_queryset(Custom)()` or `Custom.as_manager()`."""
    given = (link.argument(0) if type(link) is Made else link for link in links(manager))
    return next((value for value in given if type(value) is Class), None)


def _of_manager(at: Frame, manager: Instance, name: str) -> Value:
    """The project's own manager or queryset carries its query as its call."""
    query = query_of(manager)
    if query is None:
        served = _as_model(at, manager.call.argument(0, "model")) if manager.call else None
        if served and _is_manager(at, manager.cls):
            return api.attribute(at, Instance(manager.cls, orm_queries.unread(served)), name)
        return None
    if name == "model":
        return orm_queries.model_of(query)
    if api.inherited_member(at, manager.cls, name) is not MISSING:
        return None
    custom = next(filter(None, map(_queryset_in, api.ancestry(at, manager.cls).library_bases)), None)
    return api.attribute(at, Instance(custom, query), name) if custom else Member(manager, name, 2)


@rules.on_library_attribute(*orm_queries.LIBRARY_TABLES)
def _library_manager(at: Frame, owner: Value, name: str) -> Value:
    return orm_queries.unread(owner) if name in _USUAL_MANAGERS and type(owner) is Library else None


def _edited_model(at: Frame, cls: Class) -> Class | Library | None:
    """Of a model form or model serializer."""
    return _as_model(at, class_option(at, api.inherited_member(at, cls, "Meta"), "model"))


def _saving(at: Frame, editor: Instance) -> Operation:
    if editor.call is None:
        return "write"
    position = 0 if api.library_base(at, editor.cls, "rest_framework") else None
    return "create" if editor.call.argument(position, "instance") is None else "update"


@rules.on_call("QuerySet")
def _queryset(at: Frame, call: Made) -> Value:
    served = _as_model(at, call.argument(0, "model")) if package_of(call) == "django" else None
    return orm_queries.unread(served) if served else None


@rules.on_call("get_object_or_404", "aget_object_or_404", "get_list_or_404", "aget_list_or_404")
def _shortcut(at: Frame, call: Made) -> Value:
    source = call.argument(0, "klass", "queryset")
    served = orm_queries.model_of(query) if (query := query_of(source)) else _as_model(at, source)
    if served is None:
        return None
    at.note(Used(store_of(served), "read"))
    return Sequence((orm_queries.loaded(served),)) if "list" in name_of(call) else orm_queries.loaded(served)


@rules.on_call("get_user_model")
def _user_model(at: Frame, call: Value) -> Value:
    return active_records.resolved(at, known_text(setting(at, "AUTH_USER_MODEL")) or "auth.User", "", model)


@rules.on_call("get_model")
def _named_model(at: Frame, call: Made) -> Value:
    if package_of(call) != "django":
        return None
    return active_records.resolved(at, ".".join(map(known_text, call.args[:2])), "", model)


@rules.on_call(*untyped_saves.METHODS)
def _save_untyped(at: Frame, call: Made) -> Value:
    """Typed instances are dealt with as attributes. These come from a query, a library or the request."""
    receiver = call.receiver
    if call.args or type(receiver) is Instance:
        return None
    operation = untyped_saves.operation_of(call)
    if type(receiver) is Element and (query := query_of(receiver)):
        at.note(Used(store_of(orm_queries.model_of(query)), operation))
    elif type(receiver) is Made and type(receiver.callee) is Library and store_of(receiver.callee):
        at.note(Used(store_of(receiver.callee), "create" if receiver.site and operation == "update" else operation))
    elif untyped_saves.is_request_user(receiver) and (user := _as_model(at, _user_model(at, call))):
        at.note(Used(store_of(user), operation))
    return None
