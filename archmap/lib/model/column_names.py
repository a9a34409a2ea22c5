"""The places where code may name a column: as an attribute, a keyword, a key, or a word of a SQL statement."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import astuple

from archmap.lib.model import code
from archmap.lib.model.code import Node
from archmap.lib.model.regexes import lazy
from archmap.lib.model.syntax import last_name

_WRITING_CALL = lazy(
    r"(?i)(?:bulk_|a)?(?:get_or_)?(?:create|update|insert|upsert|save|values|set|add|build|incr|decr)\w*"
)
_LOOKUP_KEYS = ("where", "select", "include", "orderBy", "order", "attributes", "filter")
_STATEMENT = lazy(r"(?is)\b(?:select\b.*\bfrom|insert\s+into|update\b.*\bset|delete\s+from)\b")
_WRITTEN_PART = lazy(r"(?is)\binsert\s+into[^(]*\([^)]*\)|\bset\b.*?(?=\bwhere\b|\breturning\b|$)")


class Naming(NamedTuple):
    text: str
    form: Literal["attribute", "key", "string", "sql"]  # "sql" is a part of a statement; a key is "" for a spread
    writes: bool
    holder: str  # the dotted name of the function or class around it
    line: int


def is_writing_call(call: code.Call, model: str) -> bool:
    return last_name(call.callee) == model or _WRITING_CALL.fullmatch(last_name(call.callee)) is not None


def namings(
    nodes: Sequence[object], model: str, holder: str = "", line: int = 1, *, writes: bool = False
) -> Iterator[Naming]:
    """A call of the `model` writes what it is given."""
    for node in nodes:
        line = getattr(node, "line", 0) or line
        match node:
            case code.Function() | code.Class():
                yield from namings(node.body, model, node.name, line)
            case code.Assign(code.Attr(owner, name), value):
                yield Naming(name, "attribute", True, holder, line)
                yield from namings((owner, value), model, holder, line)
            case code.Attr(owner, name):
                yield Naming(name, "attribute", False, holder, line)
                yield from namings((owner,), model, holder, line)
            case code.Call(callee, args, keywords):
                is_writing = is_writing_call(node, model)
                yield from namings((callee,), model, holder, line)
                yield from namings(args, model, holder, line, writes=is_writing)
                for name, value in keywords:
                    yield Naming(name, "key", is_writing, holder, line)
                    yield from namings((value,), model, holder, line, writes=is_writing)
            case code.Record(entries):
                for key, value in entries:
                    name = str(key.value) if type(key) is code.Const else ""
                    yield Naming(name, "key", writes, holder, line)
                    yield from namings((value,), model, holder, line, writes=writes and name not in _LOOKUP_KEYS)
            case code.Const(str(text)) if _STATEMENT.search(text):
                yield Naming(" ".join(_WRITTEN_PART.findall(text)), "sql", True, holder, line)
                yield Naming(_WRITTEN_PART.sub(" ", text), "sql", False, holder, line)
            case code.Const(str(text)):
                yield Naming(text, "string", False, holder, line)
            case tuple():
                yield from namings(node, model, holder, line, writes=writes)
            case _ if isinstance(node, Node):
                parts = [part for part in astuple(node) if not isinstance(part, str | int)]
                yield from namings(parts, model, holder, line, writes=writes)
