"""Prisma schemas as `model.code`, since a field's type may be declared in another file.

A block is a class whose base is its keyword. A field is annotated with its type as text, and an attribute is a
decorator whose arguments are text too.
"""

import re
from collections.abc import Iterator

from xxhash import xxh3_64_hexdigest

from archmap.lib.languages.reading import Reading
from archmap.lib.model.code import Assign, Call, Class, Const, Name, Node
from archmap.lib.model.facts import Symbol

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TOKEN = re.compile(rf"{_STRING}|@{{0,2}}[\w.]+(?:\[\])?\??|\S|\n")
_KEYWORDS = ("model", "view", "enum", "type", "datasource", "generator")
Tokens = list[str]


def read(text: str, reading: Reading) -> None:
    reading.units[""] = xxh3_64_hexdigest(text.encode(errors="replace"))
    bare = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    blocks: list[Node] = []
    header: tuple[str, str, int] | None = None
    body: list[tuple[Tokens, int]] = []
    for tokens, line in _statements(bare):
        is_header = len(tokens) == 3 and tokens[0] in _KEYWORDS and tokens[2] == "{"
        if header is not None and (is_header or tokens == ["}"]):
            blocks.append(_block(*header, body, line, reading))
        elif header is not None:
            body.append((tokens, line))
            continue
        if is_header == (header is not None):  # a block that is not closed, or text outside any
            reading.fault_line = reading.fault_line or line
        header, body = (tokens[0], tokens[1], line) if is_header else None, []
    if header is not None:
        reading.fault_line = reading.fault_line or header[2]
        blocks.append(_block(*header, body, bare.count("\n") + 1, reading))
    reading.code = tuple(blocks)


def _statements(text: str) -> Iterator[tuple[Tokens, int]]:
    """A line is a statement unless a bracket is open; a brace always ends one."""
    tokens: Tokens = []
    line = start = 1
    depth = 0
    for token in _TOKEN.findall(text + "\n"):
        if tokens and (token == "}" or tokens[-1] in "{}" or (token == "\n" and depth <= 0)):
            yield tokens, start
            tokens, depth = [], 0
        if token == "\n":
            line += 1
        else:
            start = start if tokens else line
            depth += (token in "([") - (token in ")]")
            tokens.append(token)


def _block(keyword: str, name: str, line: int, body: list[tuple[Tokens, int]], last: int, reading: Reading) -> Node:
    members: list[Node] = []
    attributes: list[Node] = []
    for tokens, at_line in body:
        first = next((position for position, token in enumerate(tokens) if token.startswith("@")), len(tokens))
        marks = tuple(_attributes(tokens[first:], at_line))
        if not first:
            attributes += marks
        elif keyword not in ("datasource", "generator") or tokens[0] == "provider":  # a URL may hold a password
            members.append(Assign(Name(tokens[0]), None, at_line, Const("".join(tokens[1:first])), marks))
    if keyword not in ("datasource", "generator"):
        reading.symbols.append(Symbol(name, "class", line, line, last, keyword))
    return Assign(Name(name), Class(name, (Name(keyword),), (), tuple(members), line, tuple(attributes)), line)


def _attributes(tokens: Tokens, line: int) -> Iterator[Node]:
    found: list[tuple[str, list[Tokens]]] = []
    depth = 0
    for token in tokens:
        depth -= token in ")]"
        if not depth and token.startswith("@"):
            found.append((token.lstrip("@"), []))
        elif (depth, token) in ((0, "("), (1, ",")):
            found[-1][1].append([])
        elif depth > 0 and found[-1][1]:
            found[-1][1][-1].append(token)
        depth += token in "(["
    for name, arguments in found:
        args = tuple(_text(given) for given in arguments if given and given[1:2] != [":"])
        keywords = tuple((given[0], _text(given[2:])) for given in arguments if given[1:2] == [":"])
        yield Call(Name(name), args, keywords, line, 0)


def _text(tokens: Tokens) -> Const:
    return Const("".join(tokens))
