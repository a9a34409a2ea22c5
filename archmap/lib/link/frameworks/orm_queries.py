"""A query on a model, whichever Python ORM built it: what narrows it, runs it, and writes through it.

Building a query counts as a read, since libraries and templates run many out of sight, until it is written through.
"""

from archmap.lib.link.evaluate.frame import Frame
from archmap.lib.link.evaluate.rules import Rules
from archmap.lib.link.evaluate.values import (
    UNKNOWN,
    Class,
    Element,
    Instance,
    Library,
    Made,
    Member,
    Sequence,
    Value,
    name_of,
)
from archmap.lib.link.findings import Used
from archmap.lib.model.schema import Operation

rules = Rules()

OBJECTS = Library("<objects>")  # a query that gives instances of its model
ROWS = Library("<rows>")  # one that gives tuples or mappings

_NARROWING = (
    "filter", "filter_by", "where", "exclude", "order_by", "group_by", "having", "limit", "offset", "distinct",
    "options", "with_for_update", "execution_options", "select_related", "prefetch_related", "select_for_update",
    "annotate", "alias", "only", "defer", "using", "using_db", "reverse", "none", "extra", "union", "iterator",
    "aiterator", "yield_per", "get_queryset", "unique",
)  # fmt: skip
_RESHAPING = ("values", "values_list", "with_entities", "with_only_columns", "dates", "datetimes")
_GIVING_ONE = (
    "get", "first", "last", "latest", "earliest", "one", "one_or_none", "scalar", "scalar_one", "scalar_one_or_none",
    "get_or_404", "first_or_404", "one_or_404", "get_or_none", "aget", "afirst", "alast", "alatest", "aearliest",
)  # fmt: skip
_SUMMING = ("count", "exists", "aggregate", "in_bulk", "contains", "paginate", "acount", "aexists", "aaggregate")
_WRITING: dict[str, Operation] = {
    "create": "create",
    "bulk_create": "create",
    "get_or_create": "create",
    "update_or_create": "write",
    "update": "update",
    "bulk_update": "update",
    "delete": "delete",
}
_WRITING |= {f"a{name}": operation for name, operation in _WRITING.items()}


def unread(model: Class, form: Library = OBJECTS) -> Made:
    """A manager: nothing is read until one of its methods is called."""
    return Made(form, (model,), depth=1)


def started(at: Frame, model: Class, form: Library = OBJECTS) -> Made:
    """The query that the current call builds."""
    key = f"{at.site}/{model.id}"
    at.note_tentatively(key, Used(model.id, "read"))
    return Made(form, (model,), site=key, depth=1)


def query_of(value: Value) -> Made | None:
    """Also behind a slice, or behind the project's own manager or queryset."""
    value = value.owner if type(value) is Element else value.call if type(value) is Instance else value
    return value if type(value) is Made and (value.callee is OBJECTS or value.callee is ROWS) else None


def model_of(query: Made) -> Class:
    model = query.args[0]
    assert type(model) is Class
    return model


def one_result(query: Made) -> Value:
    return Instance(model_of(query)) if query.callee is OBJECTS else UNKNOWN


def new_instance(model: Class) -> Instance:
    """One that has a call was made here, and one that has none was loaded."""
    return Instance(model, Made(model))


def reshaped(query: Made, form: Library) -> Made:
    return Made(form, query.args, query.keywords, query.site, query.depth)


@rules.on_call(*_NARROWING, *_RESHAPING, "all")
def narrowed(at: Frame, call: Made) -> Value:
    receiver = call.receiver
    query = query_of(receiver)
    if query is None:
        return None
    query = query if query.site else started(at, model_of(query), OBJECTS if query.callee is OBJECTS else ROWS)
    if name_of(call) in _RESHAPING:
        return reshaped(query, ROWS)
    return Instance(receiver.cls, query) if type(receiver) is Instance else query


@rules.on_call(*_GIVING_ONE, *_SUMMING)
def _run(at: Frame, call: Made) -> Value:
    query = query_of(call.receiver)
    if query is None:
        return None
    _note_read(at, query)
    return one_result(query) if name_of(call) in _GIVING_ONE else UNKNOWN


@rules.on_iteration
def _each(at: Frame, source: Value) -> Value:
    query = query_of(source)
    if query is None:
        return None
    _note_read(at, query)
    return one_result(query)


def _note_read(at: Frame, query: Made) -> None:
    if at.tentative.pop(query.site, None) is None and not query.site:
        at.note(Used(model_of(query).id, "read"))


@rules.on_call(*_WRITING)
def _write(at: Frame, call: Made) -> Value:
    query, how = query_of(call.receiver), name_of(call)
    if query is None or type(call.callee) is not Member:
        return None
    model = model_of(query)
    at.withdraw(query.site)
    if how.endswith("get_or_create"):
        at.note(Used(model.id, "read"))
    at.note(Used(model.id, _WRITING[how]))
    if how.endswith("_or_create"):
        return Sequence((Instance(model), UNKNOWN))
    return Instance(model) if how in ("create", "acreate") else UNKNOWN
