"""Which arguments are worth following into a function: paths, queries, models and frameworks' objects."""

from __future__ import annotations

import re
from functools import partial

from archmap.lib.evaluate import classes, limits, namespaces
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.values import (
    UNKNOWN,
    Class,
    Either,
    Element,
    Function,
    Instance,
    Library,
    Made,
    Mapping,
    Member,
    Sequence,
    Unknown,
    Value,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.regexes import lazy

_PATH_OR_QUERY = lazy(
    r"[^\s/]*/\S*$|\S+\.(?:[ct]sv|jsonl?|parquet|xlsx?)$|\s*(?:SELECT|INSERT|UPDATE|DELETE|WITH)\s", re.IGNORECASE
)


def is_relevant(at: Frame, value: Value, levels: int = limits.LEVELS_INSPECTED) -> bool:
    kind = type(value)
    if kind is Unknown or value is None or not levels:
        return False
    if kind is str or kind is Either:
        return _PATH_OR_QUERY.match(text(value)) is not None
    if type(value) is int:
        return 400 <= value < 600  # an HTTP error
    if type(value) is Library:
        return value.package in at.rules.packages
    if type(value) is Class:
        known: bool | None = at.world.memo.at_hand(key := (value, "relevance"))
        return at.world.memo.get(key, partial(_is_relevant_class, at, value), False) if known is None else known
    if type(value) is Function:
        return bool(value.definition.context)
    inner: tuple[Value, ...] = ()
    if type(value) is Instance:
        inner = _kept_arguments(at, value.cls, value.call) if value.call else ()
        if is_relevant(at, value.cls) or Instance in map(type, inner):  # an injected service
            return True
    elif type(value) is Sequence:
        inner = value.items
    elif type(value) is Mapping:
        inner = tuple(value.entries.values())
    elif kind is Made or kind is Member or kind is Element:
        base, models = _base_and_classes(value)
        if type(base) is str or type(base) is Function:
            return False
        inner, levels = (base, *models), levels + 1
    for given in inner[: limits.ITEMS_INSPECTED]:  # noqa: SIM110 (a generator costs more than most of these tests)
        if is_relevant(at, given, levels - 1):
            return True
    return False


def widen(value: Value) -> Value:
    """Replaces a term that is built on nothing known by `UNKNOWN`, so that more calls share one result."""
    if type(value) is Unknown:
        return UNKNOWN
    if type(value) is Made or type(value) is Member or type(value) is Element:
        base, models = _base_and_classes(value)
        if not models and (type(base) is Unknown or (type(base) is Library and not base.package)):
            return UNKNOWN
    return value


def _base_and_classes(term: Value) -> tuple[Value, list[Value]]:
    """What a term is built on, and the classes that the calls in it were given."""
    found: list[Value] = []
    while True:
        if type(term) is Made:
            if Class in map(type, term.args):
                found += [given for given in term.args if type(given) is Class]
            term = term.callee
        elif type(term) is Member or type(term) is Element:
            term = term.owner
        else:
            return term, found


def _kept_arguments(at: Frame, cls: Class, call: Made) -> tuple[Value, ...]:
    """The arguments that an instance may keep. Without a constructor, only keywords become attributes."""
    has_constructor = call.args and classes.binder(at, cls, at.language.constructor)
    return (*(call.args if has_constructor else ()), *[value for _, value in call.keywords])


def _is_relevant_class(at: Frame, cls: Class) -> bool:
    """Whether a framework gives a class meaning, or it holds a path or a model for the methods that it inherits."""
    lineage = classes.ancestry(at, cls)
    if lineage.is_framework or any(is_relevant(at, mark) for mark in classes.decorators(at, cls)):
        return True
    if cls.definition.language.fields_are_per_instance and any(_holds_router(at, c) for c in lineage.classes):
        return True
    if len(lineage.classes) == 1:
        return False
    namespace = namespaces.class_namespace(at.world, cls)
    for name, positions in namespace.binders.items():
        node = namespace.body[positions[-1]]
        is_data = type(node) is code.Assign and isinstance(
            node.value, code.Const | code.Name | code.Attr | code.Template
        )
        if is_data and isinstance(value := namespace.own(name), str | Class) and is_relevant(at, value):
            return True
    return _passes_class_up(at, cls)


def _holds_router(at: Frame, cls: Class) -> bool:
    namespace = namespaces.class_namespace(at.world, cls)
    return any(map(at.rules.names_router, (*namespace.binders, *namespace.setters)))


def _passes_class_up(at: Frame, cls: Class) -> bool:
    """`class Users(Repository[User])` most likely hands `User` to its base."""
    arguments = (base.key for base in classes.bases(at, cls) if type(base) is Element)
    return any(is_relevant(at, argument) for argument in arguments)
