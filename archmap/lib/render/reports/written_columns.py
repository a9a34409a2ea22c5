"""The columns that a write names: in its own statement, and in assignments to the object that it saves."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from archmap.lib.model import code
from archmap.lib.model.code import Node
from archmap.lib.model.column_names import is_writing_call, namings
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import Storage
from archmap.lib.model.regexes import lazy
from archmap.lib.model.syntax import last_name
from archmap.lib.render.reports.testimony import Testimony

MORE = "…"  # stands for columns that only run time tells
_BLOCKS = code.If | code.Loop | code.Try
_FILLING = lazy(r"setattr|assign|merge|populate_obj|sqlmodel_update|from_dict")


class WrittenColumns:
    def __init__(self, stores: Iterable[Storage], facts: Facts, testimony: Testimony) -> None:
        self._stores = {store.name: store for store in stores}
        self._facts = facts
        self._places = cache(self._places_in)
        self._named_at = testimony.recorded("columns", self._at)

    def of(self, store: str, places: Iterable[tuple[str, int]]) -> list[str]:
        """Of several writes, in the table's order. Nothing if none names a column."""
        found = {name for file, line in places for name in self._named_at(file, line, store)}
        named = [field.name for field in self._stores[store].fields if field.name in found] if found else []
        return named + [MORE] * (bool(named) and MORE in found)

    def _at(self, file: str, line: int, name: str) -> list[str]:
        store = self._stores.get(name)
        if store is None or not store.fields:
            return []
        columns = {_folded(field.name).removesuffix("id"): field.name for field in store.fields}  # of a relation
        columns |= {_folded(field.name): field.name for field in store.fields}
        words = [word for step, body in self._places(file).get(line, ()) for word in _words(step, body, store.model)]
        found = {columns[_folded(word)] for word in words if _folded(word) in columns and _folded(word)}
        return sorted({*found, MORE} if MORE in words or not found else found)

    def _places_in(self, file: str) -> dict[int, list[tuple[Node, list[Node]]]]:
        """By line: the simple statements that have a part there, each with all those of its function."""
        top = self._facts.code(file)
        places: dict[int, list[tuple[Node, list[Node]]]] = {}
        for body in (top, *(node.body for node in code.walk(*top) if type(node) is code.Function)):
            steps: list[Node] = [step for step in code.statements(body) if not isinstance(step, _BLOCKS)]
            for step in steps:
                for line in {getattr(part, "line", 0) for part in _own_parts(step)}:
                    places.setdefault(line, []).append((step, steps))
        return places


def _own_parts(step: Node) -> list[Node]:
    """Less what lies in the functions and classes that it defines."""
    if type(step) is code.Assign and isinstance(step.value, code.Function | code.Class):
        return []
    parts = list(code.walk(step))
    if code.Function not in map(type, parts):
        return parts
    inner = {id(node) for part in parts if type(part) is code.Function for node in code.walk(part)}
    return [part for part in parts if id(part) not in inner]


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _words(step: Node, body: list[Node], model: str) -> Iterator[str]:
    calls = [node for node in _own_parts(step) if type(node) is code.Call]
    for listed in (value for call in calls for key, value in call.keywords if key == "update_fields"):
        yield from (str(item.value) if type(item) is code.Const else MORE for item in _items(listed))
        return
    yield from _written(step, model)
    if type(step) is code.Assign and type(step.target) is code.Attr:
        return
    subjects = [step.target] if type(step) is code.Assign else []
    for call in calls:
        is_writing = is_writing_call(call, model)
        subjects += [call.callee.owner] if is_writing and type(call.callee) is code.Attr else []
        subjects += call.args if is_writing or last_name(call.callee).startswith(("exec", "query")) else ()
        given = (
            *call.args,
            *(
                value
                for node in call.args
                if type(node) is code.Record
                for key, value in node.entries
                if key == code.Const("data")
            ),
        )
        is_saving = last_name(call.callee) in ("add", "save") or type(call.callee) is not code.Attr
        if (
            is_writing
            and not is_saving
            and any(not isinstance(value, code.Record | code.Const) for value in given[-1:])
        ):
            yield MORE
    yield from _given_to([node for node in subjects if isinstance(node, code.Name | code.Attr)], body, model)


def _items(node: Node) -> tuple[Node, ...]:
    return node.items if type(node) is code.Items else (node,)


def _written(step: Node, model: str) -> Iterator[str]:
    for naming in namings((step,), model):
        if naming.writes and not naming.holder:
            yield from re.findall(r"(\w+)\W?\s*[=,)]", naming.text) if naming.form == "sql" else [naming.text or MORE]


def _given_to(subjects: list[Node], body: list[Node], model: str) -> Iterator[str]:
    for step in body:
        match step:
            case code.Assign(code.Attr(owner, name)) if owner in subjects:
                yield name
            case code.Assign(target, code.Const() | code.Template() as text) if target in subjects:
                yield from _written(text, model)
            case code.Assign(target, code.Call(callee) as made) if target in subjects and last_name(callee) == model:
                yield from _written(made, model)
            case code.Call(callee, args) if _FILLING.fullmatch(last_name(callee)):
                is_filled = any(node in subjects for node in (*args[:1], getattr(callee, "owner", None)))
                yield from [MORE] * is_filled
