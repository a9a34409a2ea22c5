"""The monotone heap and its worklist: a slot only grows, and when it does the activations that read it run again."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from archmap.lib.etl.flow.values import MAX_TEXTS, Activation, Atom, Event, Instance, Key, KeyEvent, Value, join
from archmap.lib.etl.project import Project
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.facts import HOLE

T = TypeVar("T")
Slot = tuple[Hashable, Hashable]  # an owner and a name

BASE_STEPS = 200_000
_STEPS_A_LINE = 20
_MAX_NESTING = 12  # deeper calls wait in the queue, which spares Python's stack


class OutOfSteps(Exception):
    """The analysis has used up its steps, which grow with the project's lines."""


class Heap:
    def __init__(self, project: Project, execute: Callable[[Activation], None]) -> None:
        self._execute = execute
        self.now = Activation("", (), set())
        self.pending: dict[Activation, None] = {}
        self.holders: dict[Atom, dict[Atom, None]] = {}  # the containers that each container is in
        self.instances: dict[Instance, None] = {}
        self._slots: dict[Slot, Value] = {}
        self._readers: dict[Slot, dict[Activation, None]] = {}
        self._made: dict[Hashable, Any] = {}
        self._nesting = 0
        lines = sum(project.facts.outline(path).line_count for path in project.imports.files if project.is_code(path))
        self._steps_left = BASE_STEPS + _STEPS_A_LINE * lines

    def spend(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise OutOfSteps

    def get(self, owner: Hashable, name: Hashable) -> Value:
        self._readers.setdefault((owner, name), {})[self.now] = None
        return self._slots.get((owner, name), ())

    def peek(self, owner: Hashable, name: Hashable) -> Value:
        return self._slots.get((owner, name), ())

    def put(self, owner: Hashable, name: Hashable, value: Value, *, is_capped: bool = True) -> None:
        old = self._slots.get((owner, name), ())
        if is_capped and len(old) > MAX_TEXTS:
            value = tuple(HOLE if isinstance(atom, str) and atom not in old else atom for atom in value)
        new = join(old, value)
        if len(new) > len(old):
            self._slots[owner, name] = new
            self.pending.update(self._readers.pop((owner, name), {}))

    def memo(self, identity: Hashable, make: Callable[[], T]) -> T:
        if identity not in self._made:
            self._made[identity] = make()
        made: T = self._made[identity]
        return made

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
