"""Gives each rule its code. A code follows its function, and is never given to another."""

from collections.abc import Callable, Collection, Mapping
from itertools import count

from archmap.lib.etl.syntax import short_name
from archmap.lib.model.etl import CodeRecord
from archmap.lib.model.index import file_of, symbol_of

REGISTERED = "registry:"  # prefixes the id of a rule that only the registry knows
# What is left of a function that moved to another file, or whose class was renamed.
_LIKENESSES: tuple[Callable[[str], object], ...] = (symbol_of, lambda id: (file_of(id), short_name(symbol_of(id))))


def assign_codes(
    layers: Mapping[str, str], record: CodeRecord, pinned: Mapping[str, str], existing: Callable[[str], bool]
) -> dict[str, str]:
    """A code for each discovered function. `pinned` holds each registry code that has a source, with its function."""
    codes = {id: code for code, id in record.ids.items() if id in layers}
    for likeness in _LIKENESSES:
        gone = {id: code for code, id in record.ids.items() if "::" in id and code not in codes.values()}
        left = _unique([id for id in gone if not existing(id)], likeness)
        arrived = _unique([id for id in layers if id not in codes], likeness)
        codes |= {id: gone[left[trait]] for trait, id in arrived.items() if trait in left}
    for code, id in pinned.items():
        if id in layers and id not in codes and record.ids.get(code, REGISTERED).startswith(REGISTERED):
            codes[id] = code
    taken = {*record.ids, *pinned}
    numbers = {layer: count(1) for layer in layers.values()}
    for id, layer in layers.items():
        if id not in codes:
            codes[id] = next(code for n in numbers[layer] if (code := f"ETL-{layer}-{n:02}") not in taken)
    return codes


def _unique(ids: Collection[str], likeness: Callable[[str], object]) -> dict[object, str]:
    groups: dict[object, list[str]] = {}
    for id in ids:
        groups.setdefault(likeness(id), []).append(id)
    return {trait: members[0] for trait, members in groups.items() if len(members) == 1}
