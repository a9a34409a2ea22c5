"""A query on a model, whichever Python ORM built it: what narrows it, runs it, and writes through it.

Building a query counts as a read, since libraries and templates run many out of sight, until it is written through.
"""

from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Element,
    Frame,
    Instance,
    Library,
    Made,
    Rules,
    Sequence,
    Value,
    name_of,
)
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation

rules = Rules()

OBJECTS = Library("<objects>")  # a query that gives instances of its model
ROWS = Library("<rows>")  # one that gives tuples or mappings
LINKS = Library("<links>")  # a many-to-many collection of which only the link table is known

# Models that come with a library, and that projects query or extend.
LIBRARY_TABLES = {
    "django.contrib.auth.models.User": "auth_user",
    "django.contrib.auth.models.Group": "auth_group",
    "django.contrib.auth.models.Permission": "auth_permission",
    "django.contrib.contenttypes.models.ContentType": "django_content_type",
    "django.contrib.sessions.models.Session": "django_session",
    "django.contrib.sites.models.Site": "django_site",
    "rest_framework.authtoken.models.Token": "authtoken_token",
    "wagtail.models.Page": "wagtailcore_page",
}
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
    "create_user": "create",
    "create_superuser": "create",
    "bulk_create": "create",
    "get_or_create": "create",
    "update_or_create": "write",
    "update": "update",
    "bulk_update": "update",
    "delete": "delete",
}
_LINKING: dict[str, Operation] = {
    **dict.fromkeys(("add", "aadd", "add_all", "append", "extend", "insert"), "create"),
    **dict.fromkeys(("remove", "aremove", "clear", "aclear", "pop", "discard"), "delete"),
    **dict.fromkeys(("set", "aset"), "write"),
}
_WRITING |= {f"a{name}": operation for name, operation in _WRITING.items()}


def store_of(model: Class | Library) -> str:
    """Empty for a library's class that is no known model."""
    return model.definition.id if isinstance(model, Class) else LIBRARY_TABLES.get(model.name, "")


def loaded(model: Class | Library) -> Value:
    """An instance that has no call was loaded; one that has was made in the code."""
    return Instance(model) if isinstance(model, Class) else Made(model)


def unread(model: Class | Library, *, holder: Class | str | None = None) -> Made:
    """A manager: nothing is read until one of its methods is called.

    For a relation, `holder` is its link table if the project declares one, or else the model that declares it.
    """
    return Made(OBJECTS, (model, holder), depth=1)


def started(at: Frame, model: Class | Library, form: Value = OBJECTS) -> Made:
    """The query that the current call builds."""
    key = f"{at.site}/{store_of(model)}"
    at.note_tentatively(key, Used(store_of(model), "read"))
    return Made(form, (model,), site=key, depth=1)


def query_of(value: Value) -> Made | None:
    """Also behind a slice, or behind the project's own manager or queryset."""
    value = value.owner if type(value) is Element else value.call if type(value) is Instance else value
    return value if type(value) is Made and (value.callee is OBJECTS or value.callee is ROWS) else None


def model_of(query: Made) -> Class | Library:
    model = query.args[0]
    assert isinstance(model, Class | Library)
    return model


def one_result(query: Made) -> Value:
    return loaded(model_of(query)) if query.callee is OBJECTS else UNKNOWN


@rules.on_call(*_NARROWING, *_RESHAPING, "all")
def narrowed(at: Frame, call: Made) -> Value:
    receiver = call.receiver
    query = query_of(receiver)
    if query is None:
        return None
    if not query.site:
        query = started(at, model_of(query), query.callee)
    elif query.site not in at.tentative:  # it was built elsewhere, or has already been run
        at.note_tentatively(query.site, Used(store_of(model_of(query)), "read"))
    if name_of(call) in _RESHAPING:
        return Made(ROWS, query.args, site=query.site, depth=1)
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
    if at.tentative.pop(query.site, None) is None:
        at.note(Used(store_of(model_of(query)), "read"))


@rules.on_call(*_WRITING)
def _write(at: Frame, call: Made) -> Value:
    query, how = query_of(call.receiver), name_of(call)
    if query is None or (type(call.receiver) is Element and type(call.receiver.key) is int):
        return None
    model = model_of(query)
    at.withdraw(query.site)
    if how.endswith("get_or_create"):
        at.note(Used(store_of(model), "read"))
    at.note(Used(store_of(model), _WRITING[how]))
    if how.endswith("_or_create"):
        return Sequence((loaded(model), UNKNOWN))
    return loaded(model) if how.startswith(("create", "acreate")) else UNKNOWN


@rules.on_call(*_LINKING)
def _relate(at: Frame, call: Made) -> Value:
    """An implicit join table is no store of its own, so there this changes the model that declares the relation."""
    query, receiver = query_of(call.receiver), call.receiver
    holder = (
        receiver.argument(0) if type(receiver) is Made and receiver.callee is LINKS else query and query.argument(1)
    )
    if type(holder) is str:
        at.note(Used(holder, _LINKING[name_of(call)], if_defined=True))
    elif type(holder) is Class:
        at.note(Used(holder.id, "update"))
    return None
