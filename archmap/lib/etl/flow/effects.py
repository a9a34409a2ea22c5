"""Records what happens to a key: it is used, or it escapes to code that the analysis cannot see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import NAMES, ORIGINS, TAINTED
from archmap.lib.etl.flow.values import (
    UNKNOWN,
    Arguments,
    Atom,
    Bound,
    Constant,
    Container,
    FunctionValue,
    Instance,
    Key,
    Method,
    Module,
    Partial,
    Type,
    Value,
    slot_owner,
    union,
    unsure,
)

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.modules import Modules


class Effects(Part):
    calls: Calls
    containers: Containers
    modules: Modules

    def depend_on_names(self, atom: Atom) -> None:
        """Whether a key is there may matter even if its value does not."""
        if isinstance(atom, Key):
            self.doubt(tuple(self.containers.children(atom).values()))

    def use(self, value: Value) -> None:
        """Records that the leaves among these take effect at the current line."""
        for atom in value:
            if isinstance(atom, Key) and not self.containers.is_mapping(atom):
                self.heap.note("used" if atom.sure else "lost", atom)

    def doubt(self, value: Value) -> None:
        """The leaves among these may or may not take effect."""
        self.use(unsure(value))

    def lose(self, value: Value) -> None:
        self.escape(value, is_sure=False)

    def escape(self, value: Value, *, is_sure: bool = True, with_sections: bool = False) -> None:
        """The value goes to code outside the project. A leaf is then used; a mapping is lost, as any key may be."""
        followed = [atom for atom in value if not isinstance(atom, (str, Constant))]
        for atom, is_whole in self._reachable(followed) if followed else ():
            if isinstance(atom, Key):
                is_section = with_sections and bool(atom.path) and atom in value
                is_used = (
                    is_sure and atom.sure and not is_whole and (is_section or not self.containers.is_mapping(atom))
                )
                self.heap.note("lost" if not is_used else "used" if atom in value else "carried", atom)

    def _reachable(self, atoms: Sequence[Atom]) -> Iterator[tuple[Atom, bool]]:
        """Each atom reachable from these, and whether it is there only as part of an object or of a whole file."""
        pending: list[tuple[Atom, bool]] = [(atom, False) for atom in atoms]
        seen = set(pending)
        while pending:
            atom, is_whole = pending.pop()
            yield atom, is_whole
            inside: Value = ()
            if (
                isinstance(atom, (Container, Instance, Type)) and self.heap.get(atom, TAINTED)
            ) or self.containers.is_mapping(atom):
                inside = union(self.heap.get(slot_owner(atom), name) for name in self.heap.get(slot_owner(atom), NAMES))
                inside = tuple(
                    item for item in inside if not isinstance(item, FunctionValue) or isinstance(atom, Container)
                )
                is_copy = any(isinstance(key, Key) and not key.path for key in self.heap.get(atom, ORIGINS))
                is_whole = is_whole or is_copy or not isinstance(atom, Container)
            elif isinstance(atom, Method):
                inside, is_whole = (atom.receiver,), True
            elif isinstance(atom, (FunctionValue, Bound, Partial)):
                inside = self.calls.call((atom,), Arguments(unplaced=UNKNOWN), "callback")
            elif isinstance(atom, Module):
                inside, is_whole = self.modules.members(atom), True
            fresh = [(item, is_whole) for item in inside if (item, is_whole) not in seen]
            seen.update(fresh)
            pending += fresh
