"""The code that names a column: as an attribute, a keyword, a key, or a word of a SQL statement."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import astuple, replace

from archmap.lib.model import code
from archmap.lib.model.answers import Match, Use
from archmap.lib.model.code import Node
from archmap.lib.model.index import Storage, file_of
from archmap.lib.model.symbols import path_of, public_id
from archmap.lib.model.syntax import last_name
from archmap.lib.symbols.calls import Calls

_WRITING_CALL = re.compile(
    r"(?i)\w*(?:create|update|insert|upsert)\w*|a?save\w*|values|set|add|build|increment|decrement"
)
_LOOKUP_KEYS = ("where", "select", "include", "orderBy", "order", "attributes", "filter")
_STATEMENT = re.compile(r"(?is)\b(?:select\b.*\bfrom|insert\s+into|update\b.*\bset|delete\s+from)\b")
_WRITTEN_PART = re.compile(r"(?is)\binsert\s+into[^(]*\([^)]*\)|\bset\b.*?(?=\bwhere\b|\breturning\b|$)")


class _Naming(NamedTuple):
    function: str
    line: int
    writes: bool


class ColumnUses:
    """A use is sure in code that uses the store or its model. Elsewhere another object may have the name."""

    def __init__(self, calls: Calls, store: Storage, column: str) -> None:
        self._calls, self._tree, self._store = calls, calls.graph.tree, store
        self._model = store.model.rpartition("::")[2]
        camel = re.sub(r"_(\w)", lambda found: found[1].upper(), column)
        is_relation = any(column in (relation.name, f"{relation.name}_id") for relation in store.relations)
        self._names = {column, camel, *[column.removesuffix("_id")] * is_relation}
        self._line = store.line
        self._find_declaration(column)
        self._word = re.compile(rf"(?i)\b{re.escape(column)}\b")
        holders = sum(column == field.name for other in self._tree.index.storages for field in other.fields)
        self._is_rare = holders == 1 and column != camel  # a name of several words that no other store has

    def added_to(self, match: Match) -> Match:
        tree, model = self._tree, f"{self._store.file}::{self._model}"
        users = {public_id(use.function) for use in self._store.uses}
        users |= {public_id(call.source) for call in self._calls.callers(model)} if self._model else set()
        near = {self._store.file, *map(path_of, users), *tree.importers.get(self._store.file or "", ())}
        found: dict[tuple[str, bool], Use] = {}
        namesakes = set()
        for path in tree.manifest.with_role("business"):
            packed = tree.facts.packed[path].parts.get("code", b"")
            has_name = any(name.encode() in packed for name in self._names)
            for naming in self._in(tree.facts.code(path), f"{path}::", 1, writes=False) if has_name else ():
                name = public_id(naming.function)
                is_sure = name in users or name.startswith(f"{model}.")
                if name == model:
                    continue
                if is_sure or path in near or self._is_rare:
                    found.setdefault((name, naming.writes), Use(name, path, naming.line, is_sure))
                else:
                    namesakes.add(name)
        ordered = sorted(found.items(), key=lambda item: (not item[1].sure, item[1].file, item[1].line))
        return replace(
            match,
            line=self._line,
            readers=tuple(use for (_, writes), use in ordered if not writes),
            writers=tuple(use for (_, writes), use in ordered if writes),
            namesakes=len(namesakes),
        )

    def _find_declaration(self, column: str) -> None:
        """The model may call the column by another name."""
        path = self._store.file or ""
        body = self._tree.facts.code(path) if self._tree.role(path) else ()
        for cls in (node for node in code.walk(*body) if type(node) is code.Class and node.name == self._model):
            for field in (node for node in cls.body if type(node) is code.Assign):
                parts = code.walk(*filter(None, (field.value, *field.decorators)))
                is_field = not isinstance(field.value, code.Function | code.Class | code.Items | code.Record)
                if last_name(field.target) in self._names or (is_field and _spells_column(parts, column)):
                    self._names.add(last_name(field.target))
                    self._line = field.line
                    return

    def _in(self, nodes: Sequence[object], function: str, line: int, *, writes: bool) -> Iterator[_Naming]:
        for node in nodes:
            line = getattr(node, "line", 0) or line
            match node:
                case code.Function() | code.Class():
                    yield from self._in(node.body, f"{file_of(function)}::{node.name}", line, writes=False)
                case code.Assign(code.Attr(owner, name), value):
                    yield from [_Naming(function, line, True)] * (name in self._names)
                    yield from self._in((owner, value), function, line, writes=False)
                case code.Attr(owner, name):
                    yield from [_Naming(function, line, False)] * (name in self._names)
                    yield from self._in((owner,), function, line, writes=False)
                case code.Call(callee, args, keywords):
                    verb = last_name(callee)
                    is_writing = verb == self._model or _WRITING_CALL.fullmatch(verb) is not None
                    yield from self._in((callee,), function, line, writes=False)
                    yield from self._in(args, function, line, writes=is_writing)
                    for name, value in keywords:
                        yield from [_Naming(function, line, is_writing)] * self._is_named_by(name)
                        yield from self._in((value,), function, line, writes=is_writing)
                case code.Record(entries):
                    for key, value in entries:
                        name = str(key.value) if type(key) is code.Const else ""
                        yield from [_Naming(function, line, writes)] * self._is_named_by(name)
                        yield from self._in((value,), function, line, writes=writes and name not in _LOOKUP_KEYS)
                case code.Const(str(text)):
                    yield from (_Naming(function, line, written) for written in self._in_text(text))
                case tuple():
                    yield from self._in(node, function, line, writes=writes)
                case _ if isinstance(node, Node):
                    parts = [part for part in astuple(node) if not isinstance(part, str | int)]
                    yield from self._in(parts, function, line, writes=writes)

    def _is_named_by(self, word: str) -> bool:
        """Also as a part of a lookup, such as `loan__due_on__lt`."""
        return not self._names.isdisjoint(word.lstrip("-").split("__"))

    def _in_text(self, text: str) -> list[bool]:
        """For each use, whether it writes."""
        if not (self._word.search(text) and _STATEMENT.search(text)):
            return [False] * self._is_named_by(text)
        is_written = any(self._word.search(part) for part in _WRITTEN_PART.findall(text))
        return [True] * is_written + [False] * bool(self._word.search(_WRITTEN_PART.sub(" ", text)))


def _spells_column(parts: Iterator[Node], column: str) -> bool:
    return any(type(part) is code.Const and part.value == column for part in parts)
