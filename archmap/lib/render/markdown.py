"""Markdown in which text from a project or a user stays text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked

_BLANKS = lazy(r"(?:[^\S\xa0\u202f]|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069])+")
# An underscore inside a word is inert, and so is a list or heading mark that does not open the text.
_ACTIVE = lazy(r"[\\`*\[\]<>|&~$#]|_(?:(?<![^\W_]_)|(?![^\W_]))|^[-+=]")
_LIST_NUMBER = lazy(r"^\d+(?=[.)](?: |$))")
_BACKTICKS = lazy(r"`+")
_CODE_PIPE = "\x1f"  # a `|` in a code span, until `finished` sees whether it is in a table
_TABLE_ROW = lazy(rf"(?m)^ *\|.*{_CODE_PIPE}.*")
_REMEMBERED = 16_384  # pages repeat the same names many times


class Markdown(str):
    """Finished markup, which is not escaped again."""


def one_line(value: object, limit: int = 0) -> str:
    """Without secrets, line breaks or control characters, and cut to `limit` characters if one is given.

    All text passes here on its way into a page or a diagram, before it is escaped.
    """
    line = str(value)
    line = masked((line if line.isprintable() else _BLANKS.sub(" ", line)).strip())
    return line[: limit - 1].rstrip() + "…" if 0 < limit < len(line) else line


def text(value: object) -> Markdown:
    """Any value as it reads, on one line: fit for a paragraph, a heading or a table cell."""
    return value if isinstance(value, Markdown) else _escaped(str(value))


@lru_cache(maxsize=_REMEMBERED)
def _escaped(value: str) -> Markdown:
    line = _ACTIVE.sub(lambda found: f"\\{found[0]}", one_line(value))
    return Markdown(_LIST_NUMBER.sub(r"\g<0>\\", line) if line[:1].isdigit() else line)


def code(value: object, limit: int = 0) -> Markdown:
    """A code span, or nothing for empty text."""
    return _code_span(str(value), limit)


@lru_cache(maxsize=_REMEMBERED)
def _code_span(value: str, limit: int) -> Markdown:
    line = one_line(value, limit).replace("|", _CODE_PIPE)
    if "`" not in line:
        return Markdown(line and f"`{line}`")
    fence = "`" * (max(map(len, _BACKTICKS.findall(line))) + 1)
    return Markdown(f"{fence} {line} {fence}")


def joined(values: Iterable[object], separator: str = ", ") -> Markdown:
    """The separator is markup, such as `<br>` in a table cell."""
    return Markdown(separator.join(map(text, values)))


def link(label: object, target: str, fragment: str = "") -> Markdown:
    """A link to a file that is named relative to the page."""
    return Markdown(f"[{text(label)}]({_address(target)}{fragment and '#'}{fragment})")


def source_link(to_project: str, file: str, line: int | None = 0, label: object = "") -> Markdown:
    """A link to a project's file or folder, labelled `file:line` by default. `to_project` leads there from the page."""
    return link(label or code(f"{file}:{line}" if line else file), f"{to_project}/{file}", f"L{line}" if line else "")


def finished(page: str) -> str:
    """A whole page. A `|` in a code span needs a backslash in a table, and would show that backslash elsewhere."""
    if _CODE_PIPE in page:
        page = _TABLE_ROW.sub(lambda row: row[0].replace(_CODE_PIPE, "\\|"), page).replace(_CODE_PIPE, "|")
    return re.sub(r"\n\n\n+", "\n\n", page).strip() + "\n"


@lru_cache(maxsize=4096)
def _address(path: str) -> str:
    return quote(path, errors="replace")
