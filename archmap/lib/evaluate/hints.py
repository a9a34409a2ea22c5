"""What annotations and injection markers say of a value."""

from __future__ import annotations

from archmap.lib.evaluate import expressions, limits, members
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.merging import Precision, precision
from archmap.lib.evaluate.rules import first_value
from archmap.lib.evaluate.values import (
    MISSING,
    UNKNOWN,
    Class,
    Element,
    Instance,
    Library,
    Made,
    Sequence,
    Unknown,
    Value,
    items,
    name_of,
    package_of,
)
from archmap.lib.model import code

_COLLECTIONS = frozenset({"list", "List", "set", "Set", "Sequence", "Iterable", "Collection", "Array", "ReadonlyArray"})


def type_named(at: Frame, annotation: Value) -> Value:
    """Resolves an annotation that is written as a string."""
    if type(annotation) is not str:
        return annotation
    first, *rest = annotation.partition("|")[0].strip().split(".")
    value = at.lookup(first)
    for name in () if value is MISSING else rest:
        value = members.attribute(at, value, name)
    return Unknown(first) if value is MISSING or type(value) is str else value


def core_type(at: Frame, annotation: Value) -> Value:
    """A type without `Optional`, `Annotated`, `Promise` and the like."""
    annotation = type_named(at, annotation)
    while type(annotation) is Element and name_of(annotation) in at.rules.type_wrappers:
        annotation = type_named(at, next((inner for inner in items(annotation.key) if inner is not None), None))
    return annotation


def item_type(at: Frame, annotation: Value) -> Value:
    """The `T` of `list[T]`, or None for a type that is no collection."""
    core = core_type(at, annotation)
    is_collection = type(core) is Element and name_of(core) in _COLLECTIONS and type(core.owner) is not Class
    return core_type(at, core.key) if is_collection and type(core) is Element else None


def markers(at: Frame, annotation: Value) -> tuple[Value, ...]:
    """The metadata of `Annotated`, however deep in other wrappers."""
    if type(annotation) is not Element or name_of(annotation) not in at.rules.type_wrappers:
        return ()
    first, *rest = items(annotation.key) or (None,)
    return (*markers(at, first), *(rest if name_of(annotation) == "Annotated" else ()))


def instance_of(at: Frame, annotation: Value, levels: int = limits.LEVELS_INSPECTED) -> Value:
    core = core_type(at, annotation)
    if levels and (inner := item_type(at, core)) is not None:
        return Sequence((instance_of(at, inner, levels - 1),))
    if type(core) is Element and name_of(core) in ("type", "Type"):
        return core.key if type(core.key) is Class else UNKNOWN
    generic = core.owner if type(core) is Element else core
    if type(generic) is Class:
        return Instance(generic)
    return Made(core) if type(generic) is Library and package_of(generic) not in ("", "typing") else UNKNOWN


def refined(at: Frame, value: Value, annotation: code.Node) -> Value:
    """The value, unless its annotation is more precise."""
    if precision(value) == Precision.EXACT and value != Sequence(()):
        return value
    promised = instance_of(at, expressions.evaluate(at, annotation))
    return promised if promised is not UNKNOWN and precision(promised) > precision(value) else value


def declared_value(at: Frame, annotation: Value, default: Value, decorators: tuple[Value, ...], name: str) -> Value:
    """The value of a parameter or field: what is injected, else its default, else any instance of its type."""
    if annotation is None and not decorators and type(default) is not Made:
        return Unknown(name) if type(default) is Unknown else default
    promised = instance_of(at, annotation) if annotation is not None else UNKNOWN
    value = default
    for marker in (*markers(at, annotation), *decorators, default):
        if type(marker) is Made and (injected := first_value(at.rules.injections, at, marker)) is not None:
            value = injected
    value = promised if promised is not UNKNOWN and precision(promised) > precision(value) else value
    return Unknown(name) if type(value) is Unknown else value
