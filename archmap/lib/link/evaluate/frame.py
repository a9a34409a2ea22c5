"""Where evaluation stands: the variables in reach, and the notes taken so far."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from archmap.lib.link.evaluate.merging import merged
from archmap.lib.link.evaluate.values import MISSING, UNKNOWN, Class, Function, Instance, Value
from archmap.lib.link.findings import Called, Finding, Note
from archmap.lib.model.code import SELF
from archmap.lib.model.index import conjunction

if TYPE_CHECKING:
    from archmap.lib.link.evaluate.namespaces import Place
    from archmap.lib.link.evaluate.world import World

FUEL = 5  # how many calls deep known arguments are followed
OWN_ENTRY = f"{SELF}."  # a name that starts with this is looked up in the object literal around
_CONDITIONS_KEPT = 3
_UNROLLED_ITERATIONS = 1000


class Scope(Protocol):
    def lookup(self, name: str) -> Value:
        """The value of a name, or `MISSING`."""


class Frame:
    """One run of a function's body, or of one statement of a module or class. Framework rules get it as `at`."""

    place: Place | None = None  # set for a statement of a module or class
    context = ""  # a digest of the arguments, when the run is for particular ones
    fuel = FUEL
    receiver: Instance | Class | None = None
    owner: Class | None = None
    result: Value = MISSING
    unlikely_result: Value = MISSING  # returned under a condition that a setting's default makes false
    line = 0
    site = ""  # of the call being made
    notes_before_arguments = 0
    conditions: tuple[str, ...] = ()
    caught: tuple[str, ...] = ()
    turn = ""  # counts the turns of the unrolled loops around this place
    iterations_left = _UNROLLED_ITERATIONS
    siblings: dict[str, dict[str, Value]] | None = None  # by each method of an object literal made here

    def __init__(self, world: World, path: str, function: str, unit: str, scope: Scope) -> None:
        self.world = world
        self.path = path
        self.is_python = world.is_python(path)
        self.function = function
        self.unit = unit
        self.scope = scope
        self.locals: dict[str, Value] = {}
        self.sets: dict[str, Value] = {}  # attributes given to the receiver
        self.defined: list[Function | Class] = []
        self.notes: list[Note] = []
        self.tentative: dict[str, Note] = {}

    def lookup(self, name: str) -> Value:
        value = self.locals.get(name, MISSING)
        return self.scope.lookup(name) if value is MISSING else value

    def note(self, finding: Finding, *, function: str = "", via: str = "") -> None:
        """Record a finding at the current line. `function` must be in this file."""
        condition = conjunction(self.conditions[-_CONDITIONS_KEPT:])
        self.notes.append(Note(finding, function or self.function, self.line, condition, self.caught, via))

    def note_tentatively(self, key: str, finding: Finding) -> None:
        """For what later code may disprove, as a query that turns out to delete rather than read."""
        self.note(finding)
        self.tentative[key] = self.notes[-1]

    def withdraw(self, key: str) -> None:
        if withdrawn := self.tentative.pop(key, None):
            self.notes[:] = [note for note in self.notes if note is not withdrawn]

    def send_to_background(self) -> None:
        """The last call among the current call's arguments is not waited for, as in `create_task(work())`."""
        for position in reversed(range(self.notes_before_arguments, len(self.notes))):
            note = self.notes[position]
            if type(note.finding) is Called and not note.via:
                self.notes[position] = replace(note, finding=Called(note.finding.function, "background"))
                return

    @property
    def returned(self) -> Value:
        result = merged(self.result, self.unlikely_result)
        return UNKNOWN if result is MISSING else result


class Snapshot:
    """A frame's variables as they are in one turn of a loop."""

    def __init__(self, frame: Frame) -> None:
        self._locals = dict(frame.locals)
        self._frame = frame

    def lookup(self, name: str) -> Value:
        value = self._locals.get(name, MISSING)
        return self._frame.lookup(name) if value is MISSING else value


class ObjectLiteral:
    """The scope of a method of a JS object literal, in which `this.name` is one of the literal's entries."""

    def __init__(self, outer: Scope, maker: Frame, method: str, entries: dict[str, Value]) -> None:
        self._outer, self._method, self._entries = outer, method, entries
        self._place = None if maker.turn else maker.place
        if maker.siblings is None:
            maker.siblings = {}
        maker.siblings[method] = entries

    def lookup(self, name: str) -> Value:
        value = self._settled().get(name.removeprefix(OWN_ENTRY), MISSING) if name.startswith(OWN_ENTRY) else MISSING
        return self._outer.lookup(name) if value is MISSING else value

    def _settled(self) -> dict[str, Value]:
        """A top-level statement is asked for afresh, so that whoever reads an entry depends on what made it."""
        if self._place is None:
            return self._entries
        frame = self._place.namespace.run(self._place.position)
        return frame.siblings.get(self._method, {}) if frame and frame.siblings else {}
