"""Joins the values that two branches give to one variable."""

from collections.abc import Iterable
from itertools import filterfalse

from msgspec.structs import replace

from archmap.lib.evaluate import limits
from archmap.lib.evaluate.values import (
    MISSING,
    PROJECT_TYPES,
    TEXT_TYPES,
    UNKNOWN,
    Class,
    Either,
    Function,
    Instance,
    Mapping,
    Module,
    ProjectObject,
    Sequence,
    Unknown,
    Value,
    alternatives,
    root,
    texts,
)
from archmap.lib.model.facts import HOLE


class Precision:
    """How much is known of a value. Where two values compete, the more precise one is kept."""

    ABSENT = 0  # a failed look-up
    PLACEHOLDER = 1  # None or a boolean, which usually stands in until the real value is set
    UNKNOWN = 2  # also a term that is built on an unknown
    TERM = 3  # a number, or something from a library
    EXACT = 4  # text, a collection, or something that the project defines


_BY_TYPE: dict[type, int] = {
    **dict.fromkeys((type(None), bool), Precision.PLACEHOLDER),
    Unknown: Precision.UNKNOWN,
    **dict.fromkeys((str, Either, Instance, Class, Function, Module, Sequence, Mapping), Precision.EXACT),
}
_PLAIN_TYPES = frozenset({type(None), bool, int, float})
_ALWAYS_TRUE = frozenset({Class, Function, Module})


def merged(likely: Value, other: Value) -> Value:
    """Collections are united, since a map lists all that may be declared; otherwise the more precise value wins."""
    if likely is other or other is MISSING:
        return likely
    if type(likely) is Unknown and type(other) is Unknown and likely is not MISSING:
        return likely
    if type(likely) is Unknown or type(other) is Unknown:
        return other if precision(other) > precision(likely) else likely
    if type(likely) is Sequence and type(other) is Sequence:
        return Sequence((*likely.items, *filterfalse(set(likely.items).__contains__, other.items)))
    if type(likely) is Mapping and type(other) is Mapping:
        both = {
            key: any_of((value, other.entries[key]))
            for key, value in likely.entries.items()
            if type(value) in PROJECT_TYPES and type(other.entries.get(key)) in PROJECT_TYPES
        }
        return Mapping(other.entries | likely.entries | both)
    if type(likely) in PROJECT_TYPES and type(other) in PROJECT_TYPES:
        return any_of((likely, other))
    if type(likely) in TEXT_TYPES and type(other) in TEXT_TYPES:
        return one_of(sorted((*texts(likely), *texts(other)), key=lambda option: option.startswith(HOLE)))
    return other if precision(other) > precision(likely) else likely


def any_of(values: Iterable[Value], levels: int = limits.LEVELS_INSPECTED) -> Value:
    """An entry of a table under an unknown key. Only the project's objects are kept, also inside rows of the table."""
    values = list(values)
    distinct: dict[object, ProjectObject] = {}
    for option in (option for value in values for option in alternatives(value) if isinstance(option, ProjectObject)):
        distinct.setdefault(_identity(option), option)
    if distinct:
        first, *others = distinct.values()
        return replace(first, others=tuple(others)) if others else first
    columns: dict[str | int, list[Value]] = {}
    for row in values if levels else ():
        cells = row.entries.items() if type(row) is Mapping else enumerate(row.items) if type(row) is Sequence else ()
        for key, cell in cells:
            columns.setdefault(key, []).append(cell)
    joined = {str(key): any_of(column, levels - 1) for key, column in columns.items()}
    if all(cell is UNKNOWN for cell in joined.values()):
        return UNKNOWN
    return Sequence(tuple(joined.values())) if 0 in columns else Mapping(joined)


def _identity(value: ProjectObject) -> object:
    """Instances of one class count as one, unless they were given different classes or functions."""
    if type(value) is not Instance:
        return value
    given = (*value.call.args, *dict(value.call.keywords).values()) if value.call else ()
    return (value.cls, *(argument for argument in given if isinstance(argument, Class | Function)))


def one_of(options: list[str]) -> str | Either:
    distinct = tuple(dict.fromkeys(options))[: limits.ALTERNATIVES]
    return distinct[0] if len(distinct) == 1 else Either(distinct)


def precision(value: Value) -> int:
    if value is MISSING:
        return Precision.ABSENT
    return _BY_TYPE.get(type(value)) or (Precision.UNKNOWN if type(root(value)) is Unknown else Precision.TERM)


def truth(value: Value) -> bool | None:
    kind = type(value)
    if kind in _PLAIN_TYPES:
        return bool(value)
    if type(value) is str:
        return True if value.strip(HOLE) else None if value else False
    return True if kind in _ALWAYS_TRUE else None
