"""What one reading of a file's bytes tells, before it is parsed."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from msgspec import Struct
from xxhash import xxh3_64, xxh3_64_hexdigest

from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.regexes import lazy, matches_at, offsets_of
from archmap.lib.source.conventions import GENERATED
from archmap.lib.source.inputs import is_input
from archmap.lib.source.text import decode

MAX_READ_BYTES = 100_000_000
_CHUNK_BYTES = 1 << 20
_SNIFFED_BYTES = 8000  # as git does, to tell text from binary
_MINIFIED_BYTES = 5_000
_MINIFIED_LINE_LENGTH = 500
_INTERPRETERS = {".py": rb"python[\d.]*|pypy\d*|uv run", ".js": rb"node(?:js)?", ".ts": rb"tsx|ts-node"}
_SET_ASIDE = "|".join(sorted(GENERATED))
_PYTHON_IMPORT = lazy(r"[ \t]*(?:from +([\w.]+) +)?import +(?:\(([^)]*)|(.*))")
_SCRIPT_IMPORT = lazy(r"""(?:from|import|require|[mM]ock|Actual)\s*\(?\s*["']([^"'\n]+)["']""")
_ENTERS_SET_ASIDE = lazy(rf"\b(?:{_SET_ASIDE})\b|(?:^|/)\.\w")


class Content(Struct, frozen=True, array_like=True, gc=False):
    digest: str  # of the bytes, whatever a text's line endings, and less its byte-order mark
    text_digest: str = ""  # of the decoded text, for code and inputs
    program: str = ""  # the suffix that a script without one would have
    is_minified: bool = False
    set_aside_imports: tuple[str, ...] = ()  # those that may lead into a folder that is set aside, as paths
    is_exact: bool = True  # see Text


def content_of(path: str, stream: BinaryIO, size: int) -> Content:
    head = stream.read(_CHUNK_BYTES)
    program = _program(head) if head.startswith(b"#!") and "." not in name_of(path) else ""
    language = language_of(path + program)
    if size > MAX_READ_BYTES or not (language or is_input(path, name_of(path))):
        return Content(_digest(head, stream))
    whole = head + stream.read()
    text = decode(path + program, whole)
    is_minified = language == "JavaScript" and _is_minified(text.content)
    imports = tuple(sorted(set(filter(_ENTERS_SET_ASIDE.search, _imports(language, text.content)))))
    return Content(_digest(whole, stream), text.digest, program, is_minified, imports, text.is_exact)


def is_unchanged(content: Content, whole: bytes) -> bool:
    return _digest(whole, BytesIO()) == content.digest


def stand_in(identity: str) -> Content:
    """For an entry that has no bytes to read: a link, a submodule, a file that cannot be opened."""
    return Content(xxh3_64_hexdigest(identity.encode(errors="replace")))


def _digest(head: bytes, rest: BinaryIO) -> str:
    is_text = b"\0" not in head[:_SNIFFED_BYTES]
    digest, chunk = xxh3_64(), head.removeprefix(BOM_UTF8) if is_text else head
    while chunk:
        chunk += rest.read(1) if chunk.endswith(b"\r") else b""
        digest.update(chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if is_text and b"\r" in chunk else chunk)
        chunk = rest.read(_CHUNK_BYTES)
    return digest.hexdigest()


def _program(head: bytes) -> str:
    line = head.partition(b"\n")[0]
    return next((suffix for suffix, names in _INTERPRETERS.items() if re.search(rb"[ /!](?:%b)\b" % names, line)), "")


def _is_minified(text: str) -> bool:
    return len(text) > max(_MINIFIED_BYTES, _MINIFIED_LINE_LENGTH * (text.count("\n") + 1))


def _imports(language: str, text: str) -> Iterator[str]:
    """A rough reading, since which files to parse must be known first."""
    if language == "Python":
        line_starts = (text.rfind("\n", 0, at) + 1 for at in offsets_of(["import "], text))
        for module, *listed in (found.groups("") for found in matches_at(_PYTHON_IMPORT, text, line_starts)):
            if _ENTERS_SET_ASIDE.search(f"{module.lstrip('.')} {''.join(listed)}"):
                inner = module.lstrip(".")
                start = "./" + "../" * (len(module) - len(inner) - 1) if module != inner else ""
                names = re.findall(r"(?:^|,)\s*([\w.*]+)", "".join(listed))
                yield from (start + f"{inner}.{name}".strip(".").replace(".", "/") for name in names)
    elif language not in ("", "SQL", "YAML", "Prisma"):
        yield from _SCRIPT_IMPORT.findall(text)
