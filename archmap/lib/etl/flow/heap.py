"""The monotone heap and its worklist: a slot only grows, and when it does the activations that read it run again."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from msgspec import Struct

from archmap.lib.etl.flow.values import MAX_TEXTS, Activation, Atom, Event, Instance, Key, KeyEvent, Value, join
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.facts import HOLE

T = TypeVar("T")


_MAX_NESTING = 12  # deeper calls wait in the queue, which spares Python's stack


class OutOfSteps(Exception):
    """The analysis has used up its steps, which grow with the project's lines."""


class _Slot(Struct):
    value: Value = ()
    readers: dict[Activation, None] = {}


class Heap:
    def __init__(self, steps: int, execute: Callable[[Activation], None]) -> None:
        self._execute = execute
        self.now = Activation("", (), set())
        self.pending: dict[Activation, None] = {}
        self.holders: dict[Atom, dict[Atom, None]] = {}  # the containers that each container is in
        self.instances: dict[Instance, None] = {}
        self._slots: dict[tuple[Hashable, Hashable], _Slot] = defaultdict(_Slot)  # by owner and name
        self._made: dict[Hashable, Any] = {}
        self._nesting = 0
        self.steps_left = steps

    def spend(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise OutOfSteps

    def get(self, owner: Hashable, name: Hashable) -> Value:
        slot = self._slots[owner, name]
        slot.readers[self.now] = None
        return slot.value

    def peek(self, owner: Hashable, name: Hashable) -> Value:
        return self._slots[owner, name].value

    def put(self, owner: Hashable, name: Hashable, value: Value, *, is_capped: bool = True) -> None:
        slot = self._slots[owner, name]
        old = slot.value
        if value == old or (len(value) == 1 and value[0] in old):
            return
        if is_capped and len(old) > MAX_TEXTS:
            value = tuple([HOLE if isinstance(atom, str) and atom not in old else atom for atom in value])
        new = join(old, value)
        if len(new) > len(old):
            self.pending.update(slot.readers)
            slot.value, slot.readers = new, {}

    def memo(self, identity: Hashable, make: Callable[[], T]) -> T:
        if identity not in self._made:
            self._made[identity] = make()
        made: T = self._made[identity]
        return made

    def has_made(self, identity: Hashable) -> bool:
        return identity in self._made

    @property
    def place(self) -> SourceLine:
        return SourceLine(self.now.path, self.now.line)

    def note(self, event: Event, key: Key, place: SourceLine | None = None) -> None:
        self.now.events[KeyEvent(event, key, place or self.place)] = None

    def start(self, activation: Activation) -> None:
        if self._nesting > _MAX_NESTING:
            self.pending[activation] = None
            return
        outer, self.now = self.now, activation
        activation.events, activation.callees, activation.assigned = {}, {}, []
        self._nesting += 1
        self._execute(activation)
        self._nesting -= 1
        self.now = outer

    def run_pending(self) -> None:
        while self.pending:
            batch = list(self.pending)
            for activation in batch:
                del self.pending[activation]
                self.start(activation)
