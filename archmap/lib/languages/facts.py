"""Chooses a file's reader and packs what it found."""

import sys

from msgspec import msgpack
from xxhash import xxh3_64_digest

from archmap.lib.languages.offers import offers_of
from archmap.lib.languages.reading import Reading
from archmap.lib.languages.registry import COMPONENT_FILE_TYPES, language_at
from archmap.lib.model.facts import Code, Fault, Outline, PackedFacts
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import suffix_of

MAX_PARSED_CHARACTERS = 5_000_000
_HEAD_CHARACTERS = 50_000  # read of a larger file, for its imports
_MOST_NULS = 4
_RECURSION_LIMIT = 3_000  # allows about 700 levels of nesting


def extract(path: str, text: str, digest: str, *, is_business: bool, fault: Fault = "") -> PackedFacts:
    """A file's facts. Only the path's suffix counts. With the fault "crashed", nothing is parsed."""
    lines = text.removesuffix("\n").encode(errors="replace").split(b"\n") if text else []
    reading = Reading()
    if text.count("\0", 0, _HEAD_CHARACTERS) > _MOST_NULS:  # a video is `.ts` too, and error recovery is slow on it
        text, fault = "", "binary"
    elif len(text) > MAX_PARSED_CHARACTERS:
        text, fault = text[:_HEAD_CHARACTERS].rpartition("\n")[0], fault or "too-large"
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        if fault != "crashed":
            _read(path, text, reading, is_business)
        parts = _encoded(path, reading, is_business)
    except RecursionError:
        reading.code, fault = (), "too-deep"
        parts = _encoded(path, reading, is_business)
    finally:
        sys.setrecursionlimit(limit)
    if language_of(path) in COMPONENT_FILE_TYPES:
        reading.frame = ""  # the markup is not in it
    fault_line = 0 if fault else reading.fault_line
    outline = Outline(
        len(lines), reading.doc, tuple(reading.imports), "syntax" if fault_line else fault, fault_line, reading.frame
    )
    line_hashes = b"".join(map(xxh3_64_digest, lines))
    return PackedFacts(digest, is_business, line_hashes, {"outline": msgpack.encode(outline), **parts})


def _read(path: str, text: str, reading: Reading, is_business: bool) -> None:
    # Each reader is imported on first use, since its parser is slow to load.
    match language_of(path):
        case "Python":
            from archmap.lib.languages.python import reader as python

            python.read(text, reading, with_code=is_business)
        case "TypeScript" | "JavaScript":
            from archmap.lib.languages.script import reader as script

            script.read(text, reading, with_jsx=suffix_of(path) not in (".ts", ".mts", ".cts"))
        case "Vue" | "Svelte":
            from archmap.lib.languages.script import components

            components.read(text, reading)
        case "SQL" if is_business:
            from archmap.lib.languages import sql

            sql.read(text, reading)
        case "Prisma":
            from archmap.lib.languages import prisma

            prisma.read(text, reading)
        case "YAML":
            from archmap.lib.languages import yaml_file

            yaml_file.read(text, reading)


def _encoded(path: str, reading: Reading, is_business: bool) -> dict[str, bytes]:
    parts: dict[str, object] = {
        "symbols": reading.symbols,
        "mentions": reading.mentions,
        "links": reading.links,
        "references": sorted(set(reading.references)),
    }
    if is_business:
        parts |= {"code": reading.code and Code(reading.code), "units": reading.units, "schema": reading.schema}
        parts |= {"secrets": reading.secrets, "directives": sorted(reading.directives)}
        parts["offers"] = offers_of(reading.code, reading.exported, language_at(path))
    return {name: msgpack.encode(part) for name, part in parts.items() if part}
