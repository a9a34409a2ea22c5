"""The record of ETL rule codes. It is kept in the mapping; the search index holds enough to stand in for it."""

from msgspec import Struct

from archmap.lib.model.etl import CodeRecord
from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import ETL_MAPPING, ETL_SEARCH_INDEX, read_json


class _Entry(Struct):
    code: str
    id: str


class _Mapping(Struct):
    rules: list[_Entry]
    retired: list[_Entry]


class _SearchIndex(Struct):
    rules: list[_Entry]
    issued: dict[str, list[str]]  # a code's prefix to its numbers


def read_codes(folder: OutputFolder) -> CodeRecord:
    if mapping := read_json(folder, ETL_MAPPING, _Mapping):
        ids = {entry.code: entry.id for entry in (*mapping.retired, *mapping.rules)}
        return CodeRecord(dict(sorted(ids.items())))
    index = read_json(folder, ETL_SEARCH_INDEX, _SearchIndex)
    if index is None:
        return CodeRecord()
    ids = {f"{prefix}-{number}": "" for prefix, numbers in index.issued.items() for number in numbers}
    return CodeRecord(dict(sorted((ids | {entry.code: entry.id for entry in index.rules}).items())))


def issued(record: CodeRecord) -> dict[str, list[str]]:
    numbers: dict[str, list[str]] = {}
    for code in record.ids:
        prefix, _, number = code.rpartition("-")
        if prefix:
            numbers.setdefault(prefix, []).append(number)
    return numbers


def keep_damaged_aside(folder: OutputFolder) -> list[Problem]:
    if not folder.exists(ETL_MAPPING) or read_json(folder, ETL_MAPPING, _Mapping) is not None:
        return []
    text = N_(
        "was damaged. Codes are recovered from the search index; without it they start afresh, so check those in your"
        " registry. What the retired codes stood for is lost. The damaged file is kept as"
    )
    return [Problem("etl-damaged-codes", text, ETL_MAPPING, detail=folder.keep_aside(ETL_MAPPING))]
