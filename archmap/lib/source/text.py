"""Bytes to text, with `\\n` line endings and no byte-order mark."""

from importlib.util import decode_source
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from archmap.lib.model.paths import suffix_of
from archmap.lib.model.problems import N_, Problem


class Text(Struct, frozen=True):
    content: str
    is_exact: bool = True  # False when some bytes are not of its encoding, and were replaced

    @property
    def digest(self) -> str:
        return xxh3_64_hexdigest(self.content.removesuffix("\n").encode(errors="replace"))

    @property
    def canonical(self) -> str:
        """The same for all texts of one digest, so what is cached by digest does not depend on a last newline."""
        body = self.content.removesuffix("\n")
        return body and f"{body}\n"


def decode(name: str, content: bytes) -> Text:
    try:
        return Text(_decode_python(content) if suffix_of(name) == ".py" else _decode_by_mark(content, "strict"))
    except (SyntaxError, UnicodeError, LookupError):
        return Text(_decode_by_mark(content, "replace"), is_exact=False)


def misread(path: str) -> Problem:
    return Problem("undecodable", N_("is not UTF-8, so some characters may be misread; save it as UTF-8"), path)


def read_text(path: Path) -> Text:
    return decode(path.name, path.read_bytes())


def _is_plain(content: bytes) -> bool:
    return b"\r" not in content and not content.startswith((b"\xef", b"\xfe", b"\xff"))  # no byte-order mark


def _decode_python(content: bytes) -> str:
    first_lines = content[: content.find(b"\n", content.find(b"\n") + 1) + 1 or None]
    return (
        content.decode()
        if _is_plain(content) and b"coding" not in first_lines and b"\0" not in first_lines
        else decode_source(content)
    )


def _decode_by_mark(content: bytes, errors: str) -> str:
    if _is_plain(content):
        return content.decode(errors=errors)
    import webencodings

    text: str = webencodings.decode(content, "utf-8", errors)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")
