"""The public JSON files and the versions of their formats."""

from codecs import BOM_UTF8
from collections.abc import Collection, Mapping
from typing import TypeVar

from msgspec import DecodeError, Raw, Struct, json

from archmap.lib.model.problems import N_, InputError
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked, masked_data
from archmap.lib.model.secrets.gate import IDENTIFIERS
from archmap.lib.store.folder import OutputFolder

T = TypeVar("T")

FILE_IMPORTS = "file_imports.json"
FILE_ROUTES = "file_routes.json"
FULL_INDEX = "full_index.json"
MODULE_HASHES = "module_hashes.json"
VECTOR_CACHE = "vector_cache.json"
SNAPSHOT = "file_line_hashes.json"
DIFF_IMPACT = "diff_impact.json"
DIFF_HISTORY = "diff_history.jsonl"
PRECISE_ANALYSIS = "precise_analysis.json"
PRECISE_META = "precise_meta.json"
RECALL_REPORT = "recall_report.json"
RECALL_HISTORY = "recall_history.jsonl"
ETL_MAPPING = "etl_rules/etl_rule_mapping.json"
ETL_SEARCH_INDEX = "etl_rules/etl_rule_search_index.json"
ETL_CONTRACT = "etl_rules/config_contract_report.json"

FORMATS = {
    FILE_IMPORTS: 1,
    FILE_ROUTES: 1,
    FULL_INDEX: 1,
    MODULE_HASHES: 1,
    VECTOR_CACHE: 1,
    SNAPSHOT: 2,
    DIFF_IMPACT: 1,
    PRECISE_META: 1,
    RECALL_REPORT: 1,
    ETL_MAPPING: 1,
    ETL_SEARCH_INDEX: 1,
    ETL_CONTRACT: 1,
}
_TEXT = lazy(rb'"([^"\\]*+(?:\\.[^"\\]*+)*+)"')
_LEADING_FORMAT = lazy(rb'\s*\{\s*"format":\s*(\d+)\s*[,}]')


class _Versioned(Struct):
    format: int = 0


def read_json(folder: OutputFolder, name: str, kind: type[T]) -> T | None:
    """None when the file is missing, damaged or of another shape."""
    try:
        return json.decode((folder.read(name) or b"").removeprefix(BOM_UTF8), type=kind)
    except (DecodeError, UnicodeError, RecursionError):
        return None


def write_json(folder: OutputFolder, name: str, content: Mapping[str, object], unmasked: Collection[str] = ()) -> None:
    folder.write(name, json_text(name, content, unmasked))


def json_text(name: str, content: Mapping[str, object], unmasked: Collection[str] = ()) -> bytes:
    """An object with its format first, indented so that a committed map gives readable diffs."""
    return json.format(masked_json({"format": FORMATS[name], **content}, unmasked), indent=1) + b"\n"


def masked_json(content: Mapping[str, object], unmasked: Collection[str] = ()) -> bytes:
    exempt = {*unmasked, *IDENTIFIERS}
    return json.encode({key: value if key in exempt else Raw(_masked_part(value)) for key, value in content.items()})


def _masked_part(document: object) -> bytes:
    """A document repeats its texts and seldom holds a secret, so it is taken apart only if one of them does."""
    encoded = json.encode(document)
    texts = _TEXT.findall(encoded) if b"\\" in encoded else encoded.split(b'"')[1::2]
    distinct = json.decode(b'["%b"]' % b'","'.join(set(texts)), type=list[str])
    return encoded if list(map(masked, distinct)) == distinct else json.encode(masked_data(document))


def refuse_newer_formats(folder: OutputFolder) -> None:
    for name, known in FORMATS.items():
        found = _format_of(folder, name)
        if found > known:
            raise InputError(
                N_(
                    "{path} has format {found}, and this ArchMap knows formats up to {known}. "
                    "Upgrade ArchMap, or choose another folder with --output."
                ),
                path=folder.path / name,
                found=found,
                known=known,
            )


def _format_of(folder: OutputFolder, name: str) -> int:
    if leading := _LEADING_FORMAT.match(folder.read(name, 64) or b""):
        return int(leading[1])
    versioned = read_json(folder, name, _Versioned)
    return versioned.format if versioned else 0  # damage is the business of the task that owns the file
