"""Cuts SQL text into statements without parsing it, so that rows of data cost next to nothing."""

import re
from collections.abc import Iterator
from functools import cache

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy

_PART = rf"""(?:"[^"\n]++"|`[^`\n]++`|\[[^\[\]\n]++\]|[\w$#@{HOLE}]+)"""
NAME = rf"{_PART}(?:\.{{1,2}}{_PART})*"
STRING = r"'[^']*+(?:''[^']*+)*+'"
COMMENT = r"--[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"

_ESCAPED_STRING = r"'(?:[^'\\]++|\\.|'')*+'"
_SIGNS = {
    "postgres": r"-- PostgreSQL|::\w|\$\$|\b(?:BIG)?SERIAL\b|\bJSONB\b",
    "mysql": r"`\w|\bENGINE ?=|\bAUTO_INCREMENT\b",
    "tsql": r"^GO\s*$|\[dbo\]|\bIDENTITY ?\(\d|\bNVARCHAR\b",
    "sqlite": r"\bAUTOINCREMENT\b|^PRAGMA\b",
}
_SIGN = lazy("|".join(f"(?P<{dialect}>{sign})" for dialect, sign in _SIGNS.items()), re.I | re.M)
_SIGNS_WITHIN = 20_000
_GAP = lazy(rf"(?:[\s;]++|{COMMENT}|[#\\][^\n]*+|GO\b[ \t]*$)*+", re.I | re.M)
_ROWS_FOLLOW = lazy(r"COPY\b.*\bFROM\s+STDIN\b", re.I | re.S)
_END_OF_ROWS = lazy(r"\n\\\.|\Z")
_STRING_OR_COMMENT = lazy(rf"""({STRING}|"[^"\n]*"|`[^`\n]*`)|{COMMENT}|(?<=\s)#\s[^\n]*""")
_PUNCTUATION = lazy(rf"""{STRING}|"[^"\n]*"|`[^`\n]*`|[(),\[\]]""")


def dialects(text: str) -> tuple[str, ...]:
    """As sqlglot names them, the likeliest first."""
    sign = _SIGN.search(text, 0, _SIGNS_WITHIN)
    return tuple(dict.fromkeys((sign.lastgroup or "", *_SIGNS) if sign else _SIGNS))


def statements(text: str, dialect: str) -> Iterator[tuple[int, str]]:
    """Each with the line on which it starts."""
    position, counted, line = 0, 0, 1
    while (start := _end(_GAP, text, position)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        position = _end(_statement(dialect == "mysql"), text, start)
        statement = text[start:position]
        yield line, statement
        if _ROWS_FOLLOW.match(statement) and (end := _END_OF_ROWS.search(text, position)):
            position = end.end()


def without_comments(statement: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", statement)


def listed(text: str) -> list[str]:
    """What commas separate, up to the bracket that closes the list."""
    parts, start, depth = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if depth < 0:
            text = text[: mark.start()]
            break
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


def bare_name(qualified: str) -> str:
    """Less its schema and its quotes."""
    last: str = re.findall(_PART, qualified)[-1]
    return last.strip('"`[]').rpartition(".")[2]


def schema_of(qualified: str) -> str:
    """Empty when it has none, or one that is only known at run time."""
    parts = ".".join(part.strip('"`[]') for part in re.findall(_PART, qualified)).split(".")
    return parts[-2] if parts[1:] and HOLE not in parts[-2] else ""


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


@cache
def _statement(has_escapes: bool) -> re.Pattern[str]:
    """Up to a semicolon, or to a line that starts another statement, since T-SQL needs none."""
    quoted = rf"{_ESCAPED_STRING}|#[^\n]*+" if has_escapes else rf"(?<=\WE){_ESCAPED_STRING}|{STRING}"
    next_line = r"\n(?![ \t]*(?:GO[ \t]*$|(?:CREATE|ALTER|DROP)[ \t]+TABLE\b))"
    dollar_quoted = "(?!)" if has_escapes else r"(?<!\w)\$(?P<tag>[a-z_]*)\$.*?(?:\$(?P=tag)\$|\Z)"
    return re.compile(
        rf"""(?:[^;'"`$/#\n-]++|{quoted}|"[^"\n]*+"|`[^`\n]*+`|{COMMENT}|{dollar_quoted}|{next_line}|[^;\n])*+""",
        re.I | re.M | re.S,
    )
