"""Who reads and writes SQLAlchemy's tables. A session is known by what it is given, since its type seldom shows."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    UNKNOWN,
    Class,
    Frame,
    Instance,
    Made,
    Member,
    Rules,
    Sequence,
    Unknown,
    Value,
    class_of,
    items,
    links,
    name_of,
)
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm import orm_queries
from archmap.lib.plugins.orm.orm_queries import ROWS, query_of
from archmap.lib.plugins.orm.sqlalchemy_columns import PACKAGES, call_of
from archmap.lib.plugins.orm.sqlalchemy_models import link_table, model, table_key

rules = Rules()

_STATEMENTS: dict[str, Operation] = {
    "insert": "create",
    "update": "update",
    "delete": "delete",
    "bulk_insert_mappings": "create",
    "bulk_update_mappings": "update",
}
_LOADERS = ("joinedload", "selectinload", "subqueryload", "contains_eager")


def _is_session(at: Frame, value: Value) -> bool:
    name = name_of(value).lower()
    return "session" in name or name == "db" or api.origin(at, value) in PACKAGES


def _may_be_mapped(at: Frame, cls: Class, call: Made) -> bool:
    """A plain class that a session is given may be mapped imperatively. If it is not, its uses come to nothing."""
    if model(at, cls):
        return True
    return not api.ancestry(at, cls).is_framework and _is_session(at, call.receiver or call.callee)


def _subjects(at: Frame, value: Value, levels: int = 3) -> Iterator[Class | str]:
    """The models, and the names of the tables, that an expression such as `func.count(User.id)` is about."""
    for link in links(value) if levels else ():
        if type(link) is Member and type(link.owner) is Class and (found := model(at, link.owner)):
            related = found.links.get(link.name)
            yield from filter(None, (related.target, link_table(at, related))) if related else (link.owner,)
            return
        if type(link) is Class and model(at, link):
            yield link
        elif table := call_of(at, link, "Table", "table"):
            yield table_key(table)
            return
        elif type(link) is Made and query_of(link):
            return  # read where it was built
        elif type(link) is Made:
            yield from (subject for given in link.args for subject in _subjects(at, given, levels - 1))


def _note(at: Frame, subject: Class | str, operation: Operation) -> None:
    at.note(Used(subject, operation, if_defined=True) if isinstance(subject, str) else Used(subject.id, operation))


@rules.on_call("select", "query")
def _select(at: Frame, call: Made) -> Value:
    if query_of(call.receiver):
        return orm_queries.narrowed(at, call)  # of a write-only collection
    first = call.argument(0)
    if type(first) is Class and len(call.args) == 1 and _may_be_mapped(at, first, call):
        return orm_queries.started(at, first)
    given = [inner for value in call.args or (call.receiver,) for inner in items(value)]
    subjects = list(dict.fromkeys(subject for value in given for subject in _subjects(at, value)))
    main = next((subject for subject in subjects if type(subject) is Class), None)
    for subject in subjects:
        if subject is not main:
            _note(at, subject, "read")
    return orm_queries.started(at, main, ROWS) if main else None


@rules.on_call("join", "outerjoin", "join_from", "select_from", "add_columns", "add_entity", *_LOADERS)
def _join(at: Frame, call: Made) -> Value:
    for value in call.args[: 2 if name_of(call) == "join_from" else 1]:
        for subject in _subjects(at, value):
            _note(at, subject, "read")
    return call.receiver if query_of(call.receiver) else None


@rules.on_call("execute", "exec", "scalars", "scalar", "stream", "stream_scalars", "first_or_404", "one_or_404")
def _execute(at: Frame, call: Made) -> Value:
    query = query_of(call.argument(0, "statement")) or query_of(call.receiver)
    if query is None:
        return None
    return orm_queries.one_result(query) if name_of(call) == "scalar" or name_of(call).endswith("404") else query


@rules.on_call("get", "get_one", "get_or_404")
def _get(at: Frame, call: Made) -> Value:
    cls = call.argument(0, "entity")
    if type(cls) is not Class or len(call.args) + len(call.keywords) < 2 or not _may_be_mapped(at, cls, call):
        return None
    _note(at, cls, "read")
    return Instance(cls)


@rules.on_call(*_STATEMENTS)
def _statement(at: Frame, call: Made) -> Value:
    first, how = call.argument(0), name_of(call)
    if type(call.receiver) is Sequence:
        return None
    if type(first) is Instance:
        if how == "delete" and _may_be_mapped(at, first.cls, call):
            _note(at, first.cls, "delete")
        return None
    for value in (call.receiver, first):
        cls = value.owner if type(value) is Member and value.name == "__table__" else value if value is first else None
        if table := call_of(at, value, "Table", "table"):
            _note(at, table_key(table), _STATEMENTS[how])
        elif type(cls) is Class and _may_be_mapped(at, cls, call):
            _note(at, cls, _STATEMENTS[how])
    return None


@rules.on_call("add", "add_all", "merge", "bulk_save_objects")
def _add(at: Frame, call: Made) -> Value:
    for value in items(call.argument(0)):
        if type(value) is Instance and _is_session(at, call.receiver) and _may_be_mapped(at, value.cls, call):
            if name_of(call) == "merge":
                _note(at, value.cls, "write")
                return Instance(value.cls)
            if value.call is None:
                _note(at, value.cls, "update" if model(at, value.cls) else "write")
            elif not model(at, value.cls):
                _note(at, value.cls, "create")
    return None


@rules.on_construction
def _construct(at: Frame, instance: Instance) -> None:
    """A new object is often saved without `add`, through a relationship."""
    if model(at, instance.cls):
        _note(at, instance.cls, "create")
        for name, _ in instance.call.keywords if instance.call else ():
            if table := _link_table(at, instance.cls, name):
                _note(at, table, "create")


def _link_table(at: Frame, cls: Class, name: str) -> str:
    found = model(at, cls)
    return link_table(at, found.links[name]) if found and name in found.links else ""


@rules.on_call("model_validate", "from_orm", "parse_obj")
def _validate(at: Frame, call: Made) -> Value:
    if type(call.receiver) is not Class or not model(at, call.receiver):
        return None
    _note(at, call.receiver, "create")
    return Instance(call.receiver, Made(call.receiver))


def _note_change(at: Frame, instance: Value) -> None:
    is_loaded = type(instance) is Instance and instance.call is None and not at.function.endswith(".__init__")
    if is_loaded and type(instance) is Instance and model(at, instance.cls):
        _note(at, instance.cls, "update")


@rules.on_change
def _assign(at: Frame, instance: Instance, name: str) -> None:
    if table := _link_table(at, instance.cls, name):
        _note(at, table, "write")
    elif model(at, instance.cls) and api.inherited_member(at, instance.cls, name) is not MISSING:
        _note_change(at, instance)


@rules.on_call("setattr", "sqlmodel_update")
def _change(at: Frame, call: Made) -> Value:
    _note_change(at, call.argument(0) if name_of(call) == "setattr" else call.receiver)
    return None


@rules.on_attribute
def _attribute(at: Frame, owner: Value, name: str) -> Value:
    cls = class_of(owner)
    found = model(at, cls) if type(cls) is Class else None
    if found is None or type(cls) is not Class:
        return None
    if name == "query" and type(api.inherited_member(at, cls, name)) in (Unknown, Made):
        return orm_queries.unread(cls)
    if name == "__tablename__":
        return found.table or None
    link = found.links.get(name)
    while found and not link and name not in found.columns:
        found = model(at, found.parent) if found.parent else None
    if found is None:
        return None
    if type(owner) is Class:
        return Member(owner, name, 1)
    if link is None:
        return Unknown(name)
    table = link_table(at, link)
    if type(owner) is Instance and owner.call is None:
        for subject in filter(None, (link.target, table)):
            _note(at, subject, "read")
    if isinstance(link.target, str):
        return Made(orm_queries.LINKS, (table,), depth=1) if table else UNKNOWN
    return orm_queries.unread(link.target, holder=table or cls) if link.is_many else Instance(link.target)
