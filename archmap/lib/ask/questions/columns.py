"""The code that names a column: as an attribute, a keyword, a key, or a word of a SQL statement."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from archmap.lib.model import code
from archmap.lib.model.answers import Match, Use
from archmap.lib.model.code import Node
from archmap.lib.model.column_names import Naming, namings
from archmap.lib.model.index import Storage
from archmap.lib.model.symbols import path_of, public_id
from archmap.lib.model.syntax import last_name
from archmap.lib.symbols.calls import Calls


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
            for naming in filter(self._is_named_by, namings(tree.facts.code(path) if has_name else (), self._model)):
                name = public_id(f"{path}::{naming.holder}")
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

    def _is_named_by(self, naming: Naming) -> bool:
        """A key or a string also names it as a part of a lookup, such as `loan__due_on__lt`."""
        if naming.form == "sql":
            return self._word.search(naming.text) is not None
        words = [naming.text] if naming.form == "attribute" else naming.text.lstrip("-").split("__")
        return not self._names.isdisjoint(words)


def _spells_column(parts: Iterator[Node], column: str) -> bool:
    return any(type(part) is code.Const and part.value == column for part in parts)
