"""Slots that only grow, and the activations that must run again when one does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from archmap.lib.etl.flow.values import MAX_TEXTS, Activation, Arguments, Atom, Event, Finding, Key, Value, join
from archmap.lib.etl.flow.yaml_files import YamlFiles
from archmap.lib.etl.project import Project
from archmap.lib.model.code import Node
from archmap.lib.model.etl import Place
from archmap.lib.model.facts import HOLE

T = TypeVar("T")
Slot = tuple[Hashable, Hashable]  # an owner and a name

BASE_STEPS = 200_000
_STEPS_A_LINE = 20
_MAX_NESTING = 12  # deeper calls wait in the queue, which spares Python's stack


class TooIntricate(Exception):
    """The analysis has used up its steps, which grow with the project's lines."""


class Heap(ABC):
    def __init__(self, project: Project, files: YamlFiles) -> None:
        self.project = project
        self.files = files
        self.now = Activation("", (), set())
        self.pending: dict[Activation, None] = {}
        self.holders: dict[Atom, dict[Atom, None]] = {}  # the containers that each container is in
        self._slots: dict[Slot, Value] = {}
        self._readers: dict[Slot, dict[Activation, None]] = {}
        self._made: dict[Hashable, Any] = {}
        self._nesting = 0
        lines = sum(project.facts.outline(path).line_count for path in project.imports.files if project.is_code(path))
        self._steps_left = BASE_STEPS + _STEPS_A_LINE * lines

    @abstractmethod
    def execute(self, activation: Activation) -> None: ...

    @abstractmethod
    def evaluate(self, node: Node | None) -> Value: ...

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, site: Hashable) -> Value: ...

    def spend(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise TooIntricate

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

    def once(self, identity: Hashable, make: Callable[[], T]) -> T:
        if identity not in self._made:
            self._made[identity] = make()
        made: T = self._made[identity]
        return made

    @property
    def place(self) -> Place:
        return Place(self.now.path, self.now.line)

    def note(self, event: Event, key: Key, place: Place | None = None) -> None:
        self.now.findings[Finding(event, key, place or self.place)] = None

    def start(self, activation: Activation) -> None:
        if self._nesting > _MAX_NESTING:
            self.pending[activation] = None
            return
        outer, self.now = self.now, activation
        activation.findings, activation.callees, activation.assigned = {}, {}, []
        self._nesting += 1
        self.execute(activation)
        self._nesting -= 1
        self.now = outer

    def settle(self) -> None:
        while self.pending:
            batch = list(self.pending)
            for activation in batch:
                del self.pending[activation]
                self.start(activation)
