"""GraphQL text, as far as root fields go.

It works on tokens, since documents in code have interpolated parts that no parser takes.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from archmap.lib.model.regexes import lazy

ROOT_TYPES = ("Query", "Mutation", "Subscription")
_OPERATION = lazy(r"(?:\s|#[^\n]*+)*+(?:(?:query|mutation|subscription)\b\s*+\w*+\s*+[({@]|fragment\s|\{\s*[A-Za-z_])")
_TOKEN = lazy(r'#[^\n]*|"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|\$\{[^}]*\}|(\.\.\.|[@$]?\w+|[{}()\[\]:!=])')
_CLOSING = {"{": "}", "(": ")"}


class RootField(NamedTuple):
    root: str  # one of `ROOT_TYPES`
    name: str
    arguments: tuple[tuple[str, str], ...] = ()  # names and types
    type: str = ""


class _Token(NamedTuple):
    text: str  # for a group, its opening bracket
    offset: int
    inner: list["_Token"]


def _tree(text: str) -> list[_Token]:
    groups: list[list[_Token]] = [[]]
    for match in _TOKEN.finditer(text):
        if match[1] in _CLOSING.values():
            del groups[max(1, len(groups) - 1) :]
        elif match[1]:
            groups[-1].append(token := _Token(match[1], match.start(), []))
            if match[1] in _CLOSING:
                groups.append(token.inner)
    return groups[0]


def _blocks(text: str) -> Iterator[tuple[list[str], list[_Token]]]:
    """Each top-level pair of braces, with the words before it."""
    header: list[str] = []
    for token in _tree(text):
        if token.text == "{":
            yield header, token.inner
            header = []
        else:
            header.append(token.text)


def root_fields(text: str) -> Iterator[RootField]:
    """Those that type definitions give."""
    for header, body in _blocks(text):
        named = [name for word, name in pairwise(header) if word == "type"]
        for name, arguments, kind in _typed(body) if named and named[-1] in ROOT_TYPES else ():
            yield RootField(named[-1], name, tuple((key, given) for key, _, given in _typed(arguments)), kind)


def _typed(tokens: list[_Token]) -> Iterator[tuple[str, list[_Token], str]]:
    """Each `name(arguments): Type`."""
    for position, token in enumerate(tokens):
        if token.text == ":" and position:
            has_arguments = tokens[position - 1].text == "(" and position > 1
            kind = re.match(r"(?:\[ )*\w+(?: [\]!])*", " ".join(t.text for t in tokens[position + 1 : position + 12]))
            arguments = tokens[position - 1].inner if has_arguments else []
            yield tokens[position - 1 - has_arguments].text, arguments, kind[0].replace(" ", "") if kind else ""


def asked_fields(text: str) -> Iterator[tuple[str, str, int]]:
    """The root type, name and offset of each root field that a document asks for. Other text gives none."""
    for header, body in _blocks(text) if _OPERATION.match(text) else ():
        is_fragment = header[:1] == ["fragment"]
        root = "".join(header[3:4]) if is_fragment else header[0].capitalize() if header else "Query"
        yield from ((root, token.text, token.offset) for token in _selected(body) if root in ROOT_TYPES)


def _selected(tokens: list[_Token]) -> Iterator[_Token]:
    is_inline = False  # within `... on Query {`
    for position, token in enumerate(tokens):
        before, after = tokens[position - 1].text if position else "", tokens[position + 1 : position + 2]
        if token.text == "...":
            is_inline = bool(after) and (after[0].text == "on" or not after[0].text.isidentifier())
        elif is_inline and token.text == "{":
            yield from _selected(token.inner)
            is_inline = False
        elif token.text.isidentifier() and not is_inline and before != "..." and [t.text for t in after] != [":"]:
            yield token
