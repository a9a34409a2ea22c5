"""Gives each rule its code. A code follows its function, and is never given to another."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count

from archmap.lib.model.etl import CodeRecord
from archmap.lib.model.index import file_of, symbol_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.syntax import short_name

REGISTERED = "registry:"  # prefixes the id of a rule that only the registry knows
# What is left of a function that moved to another file, or whose class was renamed.
_LIKENESSES: tuple[Callable[[str], object], ...] = (symbol_of, lambda id: (file_of(id), short_name(symbol_of(id))))


def assign_codes(
    layers: Mapping[str, str], record: CodeRecord, pinned: Mapping[str, str], existing: Callable[[str], bool]
) -> dict[str, str]:
    """A code for each discovered function. `pinned` holds each registry code that has a source, with its function."""
    codes = {id: code for code, id in record.ids.items() if id in layers}
    for likeness in _LIKENESSES:
        given = set(codes.values())
        gone = {id: code for code, id in record.ids.items() if "::" in id and code not in given}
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


def settled(
    record: CodeRecord,
    live: Collection[str],
    pinned: Mapping[str, str],
    amended: Collection[str],
    existing: Callable[[str], bool],
) -> CodeRecord:
    """One id a code and one code an id, whichever side of a merge was which. `amended` are the registry's codes."""
    rivals: dict[str, list[str]] = {}
    for claim in record.disputed:
        rivals.setdefault(claim.code, []).append(claim.id)
    ids = {code: id for code, id in record.ids.items() if code not in rivals}
    for code, claimed in rivals.items():
        claimed = [id for id in claimed if existing(id) or not _has_moved(id, filter(existing, claimed))]
        meant = [c.id for c in record.disputed if c.code == code and c.registered and c.id in claimed]
        if len(claimed) == 1:
            ids[code] = claimed[0]
        elif pinned.get(code) in claimed:
            ids[code] = pinned[code]
        elif len(meant) == 1:
            ids[code] = meant[0]
        elif code in amended and all(id in live for id in claimed):
            ids[code] = ""  # the registry could mean either, so it gets neither
        else:  # a retired code stays retired
            ids[code] = min(claimed, key=lambda id: (id in live, id in ids.values(), id))
    kept: dict[str, str] = {}
    for code in sorted(ids, key=lambda code: (code not in amended, len(code), code)):
        if kept.setdefault(ids[code], code) != code:
            ids[code] = ""
    return CodeRecord(dict(sorted(ids.items())))


def renumbered(record: CodeRecord, codes: Mapping[str, str]) -> Iterator[Problem]:
    """`record` is as the merge left it, and `codes` what each function has now."""
    text = N_("has a rule whose code changes, since both sides of a merge gave out codes. Check your registry")
    for code, id in sorted({*record.ids.items(), *((claim.code, claim.id) for claim in record.disputed)}):
        if codes.get(id, code) != code:
            yield Problem("etl-renumbered", text, file_of(id), detail=f"{symbol_of(id)}, {code} → {codes[id]}")


def _has_moved(id: str, others: Iterator[str]) -> bool:
    return any(likeness(id) == likeness(other) for other in others for likeness in _LIKENESSES)


def _unique(ids: Collection[str], likeness: Callable[[str], object]) -> dict[object, str]:
    groups: dict[object, list[str]] = {}
    for id in ids:
        groups.setdefault(likeness(id), []).append(id)
    return {trait: members[0] for trait, members in groups.items() if len(members) == 1}
