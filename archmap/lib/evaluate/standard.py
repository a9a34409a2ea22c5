"""The parts of Python's and JavaScript's standard libraries that build strings and collections."""

from __future__ import annotations

import re
import warnings
from itertools import count, islice, product

from archmap.lib.evaluate import calls, dispatch, expressions, limits, members, modules, statements
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.merging import any_of, one_of
from archmap.lib.evaluate.rules import Rules
from archmap.lib.evaluate.values import (
    UNKNOWN,
    Class,
    Either,
    Function,
    Instance,
    Keywords,
    Library,
    Made,
    Mapping,
    Sequence,
    Value,
    items,
    known_text,
    name_of,
    package_of,
    text,
    texts,
)
from archmap.lib.languages.registry import PYTHON, SCRIPT
from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy

rules = Rules(
    properties=("property", "cached_property", "classproperty"),
    type_wrappers=(
        *("Optional", "Union", "Annotated", "Final", "ClassVar", "Awaitable", "Promise", "Readonly", "Partial"),
        *("Generator", "AsyncGenerator", "AsyncIterator", "ContextManager"),
    ),
)
_NO_ITEMS = Sequence(())
_SPECIAL_METHODS = {"len": "__len__", "next": "__next__", "iter": "__iter__", "repr": "__repr__", "str": "__str__"}
_SPECIAL_METHODS |= dict.fromkeys(("list", "tuple", "set", "sorted", "sum", "any", "all", "enumerate"), "__iter__")
_FORMAT_FIELD = lazy(r"\{\{|\}\}|\{(\w*)[^{}]*\}")
# A repeated group, or many repeats or alternatives, could take for ever.
_MAY_BACKTRACK = lazy(r"\)[*+{]|\(\?\w*x|(?:[*+{][^*+{]*){4}|(?:[?|][^?|]*){11}")
_SAME_TEXT = {"toLowerCase": "lower", "toUpperCase": "upper", "trim": "strip", "replaceAll": "replace"}
_PATH_JOINERS = ("os.path.join", "posixpath.join", "path.join", "path.posix.join", "path.resolve")


def mutated(owner: Value, method: str, args: tuple[Value, ...], keywords: Keywords) -> Value:
    """A collection after a call that changes it, or None for anything else."""
    if method == "set":
        pairs = _map_pairs(owner)
        return None if pairs is None else Made(Library("Map"), (Sequence((*pairs, Sequence(args))),))
    if type(owner) is Sequence and args:
        return Sequence(
            owner.items + (items(args[0]) if method in ("extend", "update") else args[method == "insert" :])
        )
    if type(owner) is Mapping and method == "update":
        return Mapping(owner.entries | (args[0].entries if args and type(args[0]) is Mapping else {}) | dict(keywords))
    return None


def _map_pairs(value: Value) -> tuple[Value, ...] | None:
    """What a JS `Map` was made from, or None for anything else."""
    if (
        type(value) is Made
        and value.callee == Library("Map")
        and type(given := value.argument(0) or _NO_ITEMS) is Sequence
    ):
        return given.items
    return None


def _full_name(call: Made) -> str:
    return call.callee.name if type(call.callee) is Library else ""


@rules.on_call("format")
def _format(at: Frame, call: Made) -> Value:
    if type(call.receiver) is not str:
        return None
    positions = count()

    def filled(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        position = int(field[1]) if field[1].isdigit() else None if field[1] else next(positions)
        return text(call.argument(position, field[1]))

    return _FORMAT_FIELD.sub(filled, call.receiver)[: limits.TEXT_LENGTH]


@rules.on_call("strip", "lstrip", "rstrip", "lower", "upper", "removeprefix", "removesuffix", "replace", *_SAME_TEXT)
def _edit_text(at: Frame, call: Made) -> Value:
    if not isinstance(call.receiver, str | Either):
        return None
    method = _SAME_TEXT.get(name_of(call), name_of(call))
    if not all(type(arg) is str and HOLE not in arg for arg in call.args[:1]):
        return call.receiver  # a pattern, as a rule for trimming slashes
    try:
        return one_of(
            [getattr(option, method)(*map(text, call.args))[: limits.TEXT_LENGTH] for option in texts(call.receiver)]
        )
    except TypeError:
        return UNKNOWN


@rules.on_call("sub", "split", "findall")
def _by_pattern(at: Frame, call: Made) -> Value:
    """Regular expressions on a short name, which is how a class's name becomes a table's."""
    compiled = call.receiver.args[:1] if type(call.receiver) is Made else ()
    known = (value for value in (*compiled, *call.args) if type(value) is str and HOLE not in value)
    given = [value for value in known if len(value) < limits.REGEX_TEXT_LENGTH]
    if package_of(call) != "re" or call.keywords or not given or len(given) < len(compiled) + len(call.args):
        return None
    if _MAY_BACKTRACK.search(given[0]) or (type(call.receiver) is Made and len(call.receiver.args) != 1):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            result = getattr(re, name_of(call))(*given)
    except (re.error, TypeError, IndexError, OverflowError):
        return None
    return result if type(result) is str else Sequence(tuple(part if type(part) is str else UNKNOWN for part in result))


@rules.on_call("join", "resolve")
def _join(at: Frame, call: Made) -> Value:
    receiver, first = call.receiver, call.argument(0)
    if _full_name(call) in _PATH_JOINERS:
        return re.sub(r"(?<!:)//+", "/", "/".join(map(text, call.args)))[: limits.TEXT_LENGTH]
    separator, parts = (receiver, first) if at.language is PYTHON else (first, receiver)
    if type(separator) is str and type(parts) is Sequence:
        return separator.join(map(text, parts.items[: limits.JOINED_ITEMS]))[: limits.TEXT_LENGTH]
    return None


@rules.on_call("concat")
def _concat(at: Frame, call: Made) -> Value:
    if type(call.receiver) is Sequence:
        joined = tuple(item for part in (call.receiver, *call.args) for item in items(part))
        return expressions.bounded(at, Sequence(joined))
    return expressions.concatenated((call.receiver, *call.args)) if type(call.receiver) is str else None


@rules.on_call("urljoin", "URL")
def _absolute_url(at: Frame, call: Made) -> Value:
    if len(call.args) != 2:
        return call.args[0] if call.args and type(call.args[0]) is str else None
    base, path = call.args if at.language is PYTHON else call.args[::-1]
    return expressions.concatenated((text(base).rstrip("/"), "" if text(path).startswith("/") else "/", path))


@rules.on_call("str", "String", "Path", "PurePath", "encodeURI", "dedent", "gettext", "gettext_lazy", "_", "toString")
def _same_text(at: Frame, call: Made) -> Value:
    value = call.args[0] if len(call.args) == 1 else None if call.args else call.receiver
    return value if isinstance(value, str | Either) else None


@rules.on_call("getenv", "get")
def _lookup(at: Frame, call: Made) -> Value:
    if type(call.receiver) is Mapping and at.language is PYTHON:
        value = expressions.table_entry(call.receiver, call.argument(0), call.argument(1))
        return UNKNOWN if value is None else value
    if pairs := _map_pairs(call.receiver):
        entries: dict[str, Value] = {}
        for key, value in (pair.items for pair in pairs if type(pair) is Sequence and len(pair.items) == 2):
            expressions.put(entries, text(key), value)
        found = any_of([expressions.table_entry(Mapping(entries), call.argument(0), None)])
        return None if found is UNKNOWN else found
    return call.argument(1, "default") if _full_name(call) in ("os.getenv", "os.environ.get") else None


@rules.on_call("list", "tuple", "set", "frozenset", "sorted", "freeze", "cast")
def _same_collection(at: Frame, call: Made) -> Value:
    if _full_name(call) == "typing.cast":
        return call.argument(1)
    first = call.argument(0)
    return first if _full_name(call) and isinstance(first, Sequence | Mapping) else None


@rules.on_call("chain", "from_iterable", "sum")
def _chained(at: Frame, call: Made) -> Value:
    """A part that is not known stays as one item, for whoever reads the list to say so."""
    name = _full_name(call)
    if name == "itertools.chain":
        parts = call.args
    elif name == "itertools.chain.from_iterable" or (name == "sum" and type(call.argument(1, "start")) is Sequence):
        parts = (call.argument(1, "start"), *items(call.argument(0)))
    else:
        return None
    if not any(type(part) is Sequence for part in parts):
        return None
    every = (item for part in parts for item in items(part))
    return expressions.bounded(at, Sequence(tuple(islice(every, limits.SEQUENCE_LENGTH))))


@rules.on_call("product", "zip")
def _combined(at: Frame, call: Made) -> Value:
    parts = [part.items for part in call.args if type(part) is Sequence and part.items]
    if _full_name(call) not in ("itertools.product", "zip") or not parts or len(parts) < len(call.args):
        return None
    rows = zip(*parts, strict=False) if name_of(call) == "zip" else product(*parts)
    known = tuple(map(Sequence, islice(rows, limits.LOOP_ITEMS + 1)))
    return Sequence(known) if len(known) <= limits.LOOP_ITEMS and call.keyword("repeat") is None else None


@rules.on_call("dict", "assign")
def _united(at: Frame, call: Made) -> Value:
    if _full_name(call) not in ("dict", "Object.assign"):
        return None
    entries = {key: value for part in call.args if type(part) is Mapping for key, value in part.entries.items()}
    return Mapping(entries | dict(call.keywords))


@rules.on_call("items", "entries", "values", "keys")
def _view(at: Frame, call: Made) -> Value:
    mapping = call.argument(0) if _full_name(call).startswith("Object.") else call.receiver
    if type(mapping) is not Mapping:
        return None
    if name_of(call) in ("keys", "values"):
        return Sequence(tuple(mapping.entries if name_of(call) == "keys" else mapping.entries.values()))
    return Sequence(tuple(Sequence(pair) for pair in mapping.entries.items()))


@rules.on_call("forEach", "map")
def _for_each(at: Frame, call: Made) -> Value:
    action = call.argument(0)
    if _full_name(call) == "map" and type(action) is Class:  # a function is noted as a callback
        return Sequence((calls.invoke(at, action, (UNKNOWN,)),))
    if type(call.receiver) is not Sequence or type(action) is not Function:
        return None
    return Sequence(tuple(calls.invoke(at, action, (item,)) for item in statements.iterate(at, call.receiver)))


@rules.on_call("getattr")
def _getattr(at: Frame, call: Made) -> Value:
    name = known_text(call.argument(1))
    if name:
        return members.read(at, call.args[0], name)
    pattern = text(call.argument(1))
    found = dispatch.members_matching(at, call.argument(0), pattern) if HOLE in pattern else UNKNOWN
    return None if found is UNKNOWN else any_of((found, call.argument(2)))


@rules.on_call("call", "apply")
def _call_indirectly(at: Frame, call: Made) -> Value:
    if at.language is not SCRIPT or type(call.receiver) is not Function:
        return None
    args = call.args[1:] if name_of(call) == "call" else items(call.argument(1))
    value = calls.invoke(at, call.receiver, args)
    return UNKNOWN if value is None else value


@rules.on_call(*_SPECIAL_METHODS)
def _builtin(at: Frame, call: Made) -> Value:
    if _full_name(call) in _SPECIAL_METHODS:
        dispatch.call_special(at, call.argument(0), _SPECIAL_METHODS[name_of(call)])
    return None


@rules.on_call("type")
def _type(at: Frame, call: Made) -> Value:
    return call.args[0].cls if len(call.args) == 1 and type(call.args[0]) is Instance else None


@rules.on_call("import_module")
def _import_module(at: Frame, call: Made) -> Value:
    name = known_text(call.argument(0, "name"))
    return modules.imported(at, name) if name and at.language is PYTHON else None


@rules.on_call("partial", "bind", "wraps()", "sync_to_async", "async_to_sync")
def _same_function(at: Frame, call: Made) -> Value:
    function = call.receiver if name_of(call) == "bind" else call.argument(0)
    return function if type(function) is Function else None
