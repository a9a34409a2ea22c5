"""One value for a variable that two ways through the code leave different."""

from archmap.lib.link.evaluate.values import (
    MISSING,
    Class,
    Either,
    Function,
    Instance,
    Mapping,
    Module,
    Sequence,
    Unknown,
    Value,
    root,
    texts,
)
from archmap.lib.model.facts import HOLE

MAX_OPTIONS = 4
_CLARITY: dict[type, int] = {type(None): 0, bool: 0, Unknown: 1}
_CLARITY |= dict.fromkeys((str, Either, Instance, Class, Function, Module, Sequence, Mapping), 3)


def merged(likely: Value, other: Value) -> Value:
    """Collections are united, since a map lists all that may be declared; otherwise the better known wins."""
    if likely is other or other is MISSING:
        return likely
    if type(likely) is Sequence and type(other) is Sequence:
        known = set(likely.items)
        return Sequence(likely.items + tuple(item for item in other.items if item not in known))
    if type(likely) is Mapping and type(other) is Mapping:
        return Mapping(other.entries | likely.entries)
    if isinstance(likely, str | Either) and isinstance(other, str | Either):
        return one_of(sorted((*texts(likely), *texts(other)), key=lambda option: option.startswith(HOLE)))
    return other if clarity(other) > clarity(likely) else likely


def one_of(options: list[str]) -> str | Either:
    distinct = tuple(dict.fromkeys(options))[:MAX_OPTIONS]
    return distinct[0] if len(distinct) == 1 else Either(distinct)


def clarity(value: Value) -> int:
    """How much a value tells."""
    if value is MISSING:
        return -1
    known = _CLARITY.get(type(value))
    return known if known is not None else 1 if type(root(value)) is Unknown else 2


def truth(value: Value) -> bool | None:
    if value is None or isinstance(value, (int, float)):
        return bool(value)
    if type(value) is str:
        return True if value.strip(HOLE) else None if value else False
    return True if isinstance(value, (Class, Function, Module)) else None
