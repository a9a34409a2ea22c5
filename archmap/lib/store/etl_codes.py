"""The record of ETL rule codes. It is kept in the mapping; the search index holds enough to stand in for it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from msgspec import DecodeError, Struct, json

from archmap.lib.model.etl import Claim, CodeRecord
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.store.conflicts import is_merged, sides
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import ETL_MAPPING, ETL_SEARCH_INDEX, json_text, read_json

# The first keys of a rule or of a retired code. Release 1.0 gave each a line of its own.
_CLAIM = lazy(rb'(?m)^   "code": ".*?",\s+"id": "(?:[^"\\\n]|\\.)*"(?:,\s+"registered": (?:true|false))?')


class _Mapping(Struct):
    rules: list[Claim]
    retired: list[Claim]


class _SearchIndex(Struct):
    rules: list[Claim]
    issued: dict[str, list[str]]  # a code's prefix to its numbers


def write_mapping(folder: OutputFolder, content: Mapping[str, object]) -> None:
    """A code shares its line with its id, so that no merge of lines can pair it with another."""
    text = json_text(ETL_MAPPING, content)
    folder.write(ETL_MAPPING, _CLAIM.sub(lambda claim: re.sub(rb"\n +", b" ", claim[0]), text))


def read_codes(folder: OutputFolder) -> CodeRecord:
    if (claims := _claims(folder)) is not None:
        return _record(claims)
    index = read_json(folder, ETL_SEARCH_INDEX, _SearchIndex)
    if index is None:
        return CodeRecord()
    ids = {f"{prefix}-{number}": "" for prefix, numbers in index.issued.items() for number in numbers}
    return CodeRecord(dict(sorted((ids | {entry.code: entry.id for entry in index.rules}).items())))


def _claims(folder: OutputFolder) -> list[Claim] | None:
    """None when the mapping is missing or damaged."""
    content = folder.read(ETL_MAPPING) or b""
    if not folder.is_own(ETL_MAPPING) and is_merged(content):
        with suppress(DecodeError, UnicodeError):
            found = {claim for side in sides(content) for claim in _CLAIM.findall(side)}
            return [json.decode(b"{%b}" % claim, type=Claim) for claim in found] or None
        return None
    mapping = read_json(folder, ETL_MAPPING, _Mapping)
    return None if mapping is None else [*mapping.retired, *mapping.rules]


def _record(claims: Iterable[Claim]) -> CodeRecord:
    distinct = {(claim.code, claim.id): claim for claim in sorted(claims)}.values()
    ids = {claim.code: claim.id for claim in distinct}
    disputed = {claim.code for claim in distinct if ids[claim.code] != claim.id}
    return CodeRecord(ids, tuple(claim for claim in distinct if claim.code in disputed))


def issued(record: CodeRecord) -> dict[str, list[str]]:
    numbers: dict[str, list[str]] = {}
    for code in record.ids:
        prefix, _, number = code.rpartition("-")
        if prefix:
            numbers.setdefault(prefix, []).append(number)
    return numbers


def keep_damaged_aside(folder: OutputFolder) -> list[Problem]:
    if not folder.exists(ETL_MAPPING) or _claims(folder) is not None:
        return []
    text = N_(
        "was damaged. Codes are recovered from the search index; without it they start afresh, so check those in your"
        " registry. What the retired codes stood for is lost. The damaged file is kept as"
    )
    return [Problem("etl-damaged-codes", text, ETL_MAPPING, detail=folder.keep_aside(ETL_MAPPING))]
