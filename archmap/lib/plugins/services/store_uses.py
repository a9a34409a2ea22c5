"""What the clients of caches, queues and other services have in common."""

from archmap.lib.evaluate.api import (
    Either,
    Element,
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Value,
    calls_in,
    entry,
    items,
    known_text,
    links,
    name_of,
    root,
    text,
    texts,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Called, Defined, Used
from archmap.lib.model.schema import Field, Operation, StoreKind


def operations(**methods: str) -> dict[str, Operation]:
    """From `read="get mget"` to each method's operation."""
    known: tuple[Operation, ...] = ("create", "read", "update", "delete", "write")
    return {method: operation for operation in known for method in methods.get(operation, "").split()}


def owner_name(call: Made) -> str:
    """In lower case, what a method is called on: "redis" for `current_app.redis.get()`."""
    if type(call.callee) is Library:
        return call.callee.name.rpartition(".")[0].rpartition(".")[2].lower()
    return name_of(call.receiver).lower()


def maker(value: Value, *names: str) -> Made | None:
    """The nearest call of one of these names that a term is built on."""
    return next((link for link in calls_in(value) if name_of(link) in names), None)


def given(call: Made, position: int | None, *names: str) -> Value:
    """An argument by keyword, by key in JavaScript's options, or else by position."""
    named = (call.keyword(*names), *(entry(argument, *names) for argument in call.args[:3]))
    value = next((found for found in named if found is not None), call.argument(position))
    return None if type(value) is Mapping else value


def first_function(*values: Value) -> Function | None:
    return next((value for value in values if type(value) is Function), None)


def setting_name(value: Value) -> str:
    """`{S3_BUCKET}` for a value that comes from the environment or from a setting of that name, or ""."""
    key = value.key if type(value) is Element else value.argument(0) if type(value) is Made else None
    is_lookup = type(value) is Element or name_of(value) in ("get", "getenv", "getOrThrow", "config", "env")
    name = known_text(key) if is_lookup else "" if type(value) is Made else name_of(value)
    is_request = name.startswith("HTTP_") or any(name_of(link) in ("META", "headers") for link in links(value))
    return f"{{{name}}}" if name.isupper() and name.isidentifier() and not is_request else ""


def store_names(value: Value) -> list[str]:
    """`HOLE` alone for a name of which nothing is known."""
    names = [name for item in items(value) or (None,) for name in texts(setting_name(item) or item)]
    return list(dict.fromkeys(name if any(map(str.isalnum, name)) else HOLE for name in names))


def use(at: Frame, name: Value, operation: Operation, kind: StoreKind, technology: str, expiry: str = "") -> None:
    for store in store_names(name):
        at.note(Used(store, operation, kind, technology, expiry))


def declare(at: Frame, name: Value, kind: StoreKind, technology: str, fields: tuple[Field, ...] = ()) -> None:
    for store in store_names(name):
        if store != HOLE:
            at.note(Defined(f"{kind} {store}", store, kind, technology, fields=fields))


def run_later(at: Frame, function: Value) -> None:
    if type(function) is Function:
        at.note(Called(function.id, "background"))


def spelled(value: Value, levels: int = 8) -> str:
    """A schedule or a delay, much as it is written: `every(5).minutes`, `crontab(hour=7)`."""
    if isinstance(value, str | Either | int | float):
        return text(value) if isinstance(value, str | Either) else str(value)
    if not levels or setting_name(value):
        return setting_name(value) or HOLE
    if type(value) is Made:
        keywords = (f"{name}={spelled(inner, levels - 1)}" for name, inner in value.keywords)
        arguments = ", ".join((*(spelled(inner, levels - 1) for inner in value.args), *keywords))
        return f"{spelled(value.callee, levels - 1)}({arguments})"
    if type(value) is Member and type(root(value)) is Library:
        return f"{spelled(value.owner, levels - 1)}.{value.name}"
    return name_of(value) if type(value) is Library else HOLE
