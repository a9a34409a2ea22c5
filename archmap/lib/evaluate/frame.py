"""Where evaluation stands: the variables in reach, and the notes taken so far."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.evaluate import limits
from archmap.lib.evaluate.merging import merged
from archmap.lib.evaluate.values import MISSING, UNKNOWN, Class, Definition, Function, Instance, Value
from archmap.lib.model.code import SELF
from archmap.lib.model.findings import Called, Finding, Note
from archmap.lib.model.index import conjunction

if TYPE_CHECKING:
    from archmap.lib.evaluate.namespaces import StatementScope
    from archmap.lib.evaluate.rules import Rules
    from archmap.lib.evaluate.world import World
    from archmap.lib.languages.registry import Language

OWN_ENTRY = f"{SELF}."  # a name that starts with this is looked up in the object literal around
_conjunction = lru_cache(maxsize=4096)(conjunction)


class Scope(Protocol):
    def lookup(self, name: str) -> Value:
        """The value of a name, or `MISSING`."""


class Frame(Struct, eq=False):
    """One run of a function's body, or of one statement of a module or class. Framework rules get it as `at`."""

    world: World
    path: str
    language: Language
    rules: Rules
    function: str
    unit: str
    scope: Scope
    context: str = ""  # a digest of the arguments, in a specialised run
    depth_left: int = limits.CALL_DEPTH  # nested calls that may still be specialised
    line: int = 0
    statement: StatementScope | None = None  # set for a statement of a module or class
    receiver: Instance | Class | None = None
    owner: Class | None = None
    result: Value = MISSING
    unlikely_result: Value = MISSING  # returned under a condition that a setting's default makes false
    site: str = ""  # of the call being made
    notes_before_arguments: int = 0
    conditions: tuple[str, ...] = ()
    caught: tuple[str, ...] = ()
    iteration: str = ""  # which pass each enclosing unrolled loop is in, as "x0x2"
    iterations_left: int = limits.LOOP_ITERATIONS
    siblings: dict[str, dict[str, Value]] | None = None  # for each method of an object literal, the literal's entries
    locals: dict[str, Value] = {}
    sets: dict[str, Value] = {}  # attributes given to the receiver
    defined: list[Function | Class] = []
    notes: list[Note] = []
    tentative: dict[str, Note] = {}

    def lookup(self, name: str) -> Value:
        value = self.locals.get(name, MISSING)
        return self.scope.lookup(name) if value is MISSING else value

    def may_follow(self) -> bool:
        """Whether a call from here may be run with its arguments."""
        memo = self.world.memo
        memo.need = memo.need or 1
        return self.depth_left > 0

    def note(self, finding: Finding, function: str = "", via: str = "") -> None:
        """Record a finding at the current line. `function` must be in this file."""
        condition = _conjunction(self.conditions[-limits.CONDITIONS :]) if self.conditions else ""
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
        result = self.result if self.unlikely_result is MISSING else merged(self.result, self.unlikely_result)
        return UNKNOWN if result is MISSING else result


def frame_for(world: World, definition: Definition[Any], unit: str, scope: Scope) -> Frame:
    """For a definition's header or body."""
    language, context, depth = definition.language, definition.context, definition.depth_left
    return Frame(
        world, definition.path, language, world.rules_for(language), definition.id, unit, scope, context, depth
    )


class IterationScope:
    """A frame's variables as they are in one iteration of a loop, for a closure that is defined there."""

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
        self._statement = None if maker.iteration else maker.statement
        if maker.siblings is None:
            maker.siblings = {}
        maker.siblings[method] = entries

    def lookup(self, name: str) -> Value:
        value = self._settled().get(name.removeprefix(OWN_ENTRY), MISSING) if name.startswith(OWN_ENTRY) else MISSING
        return self._outer.lookup(name) if value is MISSING else value

    def _settled(self) -> dict[str, Value]:
        """Goes through the memo for a top-level literal, which records the reader's dependency on it."""
        if self._statement is None:
            return self._entries
        frame = self._statement.namespace.run(self._statement.position)
        return frame.siblings.get(self._method, {}) if frame and frame.siblings else {}
