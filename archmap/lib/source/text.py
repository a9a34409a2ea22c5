"""Bytes to text, with `\\n` line endings and no byte-order mark."""

from importlib.util import decode_source
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from archmap.lib.model.paths import suffix_of


class Text(Struct, frozen=True):
    content: str
    is_exact: bool = True  # False for a Python file that Python itself could not decode

    @property
    def digest(self) -> str:
        return xxh3_64_hexdigest(self.content.removesuffix("\n").encode(errors="replace"))


def decode(name: str, content: bytes) -> Text:
    if suffix_of(name) != ".py":
        return Text(_decode_by_mark(content))
    try:
        return Text(decode_source(content))
    except (SyntaxError, UnicodeError, LookupError):
        return Text(_decode_by_mark(content), is_exact=False)


def read_text(path: Path) -> Text:
    return decode(path.name, path.read_bytes())


def _decode_by_mark(content: bytes) -> str:
    import webencodings

    text: str = webencodings.decode(content, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")
