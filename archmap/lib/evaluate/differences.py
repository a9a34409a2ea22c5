"""What differs between two versions of a file's code, other than where it lies."""

from collections import Counter
from typing import Any, NamedTuple

from msgspec import Struct, msgpack

from archmap.lib.evaluate.bindings import bound_names
from archmap.lib.model.code import Function, Node

_PLACES = ("line", "last_line")
_OF_A_BODY = ("body", "size")


class Differences(NamedTuple):
    names: set[str]  # bound by a top-level statement that came, went, moved, or changed outside its functions' bodies
    units: set[str]  # the outermost functions that had another body


def differences(old: tuple[Node, ...], new: tuple[Node, ...]) -> Differences:
    before, after = _Outline(old), _Outline(new)
    counts = Counter(before.statements)
    counts.subtract(after.statements)
    common = ([statement for statement in side.statements if not counts[statement]] for side in (before, after))
    moved = {one for one, other in zip(*common, strict=True) if one != other}
    both = zip((*old, *new), (*before.statements, *after.statements), strict=True)
    changed = (node for node, statement in both if counts[statement] or statement in moved)
    units = {unit for unit, body in before.bodies.items() if body != after.bodies.get(unit)}
    return Differences({name for node in changed for name in bound_names(node)}, units)


class _Outline:
    def __init__(self, code: tuple[Node, ...]) -> None:
        self.bodies: dict[str, bytes] = {}
        self.statements = [msgpack.encode(self._unplaced(node)) for node in code]

    def _unplaced(self, part: Any) -> Any:
        if type(part) is tuple:
            return [*map(self._unplaced, part)]
        if not isinstance(part, Struct):
            return part
        fields = {name: self._unplaced(getattr(part, name)) for name in part.__struct_fields__ if name not in _PLACES}
        if type(part) is Function and part.unit == part.name:
            self.bodies[part.unit] = msgpack.encode([*map(fields.pop, _OF_A_BODY)])
        return type(part).__name__, fields
