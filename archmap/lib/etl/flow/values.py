"""Abstract values: a value is the set of atoms that an expression may be, as a tuple so that order is deterministic."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

from msgspec import Struct

from archmap.lib.etl.documents import KeyPath
from archmap.lib.model.code import Class, Function, Node
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.facts import HOLE


class Constant:
    """There are two. They are no `Enum`, whose members are slow to look up and to hash."""


NONE = Constant()
_OTHER = Constant()  # a number, a truth value, or prose


class Key(Struct, frozen=True, array_like=True, cache_hash=True):
    """A mapping, a leaf, or a key that its file lacks. A leaf also stands for what is computed from it alone."""

    file: str
    path: KeyPath
    sure: bool = True  # False when it was reached through a computed name, so another key may be meant


class Library(Struct, frozen=True):
    name: str  # dotted; a builtin has no dot


class Module(Struct, frozen=True):
    file: str
    importer: str
    specifier: str


@dataclass(eq=False)
class Container:
    """A dict or a list that the code builds. Its content is in the heap."""

    is_list: bool
    length: int = 0  # of the literal


@dataclass(eq=False)
class Type:
    path: str
    node: Class
    names: set[str]


@dataclass(eq=False)
class Instance:
    type: Type


@dataclass(eq=False)
class FunctionValue:
    node: Function
    scope: Activation
    owner: Type | None


class Bound(Struct, frozen=True):
    closure: FunctionValue
    receiver: Instance | Type


class Method(Struct, frozen=True):
    """A method that the project does not define, on a value that is being followed."""

    receiver: Atom
    name: str


class Super(Struct, frozen=True):
    after: Type
    receiver: Instance | Type


class Partial(Struct, frozen=True):
    callee: Container
    positional: Container
    keywords: Container


# A `str` is a text, in which HOLE stands for what is unknown; HOLE alone is any value from outside.
Atom = (
    str
    | Constant
    | Key
    | Library
    | Module
    | Container
    | Type
    | Instance
    | FunctionValue
    | Bound
    | Method
    | Super
    | Partial
)
Value = tuple[Atom, ...]  # empty when nothing is known yet, which is treated like UNKNOWN

UNKNOWN: Value = (HOLE,)
FRAGMENT = HOLE * 2  # an unknown text that is no whole file of the project: a piece of one, or a server's answer
GONE = Library("<gone>")  # a module of the project that no longer exists, and all that comes from it
CONSTANT: Value = (_OTHER,)
ANY_FILE = Key("", ())  # stands for the file of a load whose path is unknown
MAX_TEXTS = 64


def union(values: Iterable[Iterable[Atom]]) -> Value:
    return tuple(dict.fromkeys(chain.from_iterable(values)))


def join(first: Value, second: Value) -> Value:
    if first is second or not second:
        return first
    return second if not first and len(second) == 1 else tuple(dict.fromkeys(first + second))


def unsure(value: Value) -> Value:
    return tuple(Key(atom.file, atom.path, sure=False) if isinstance(atom, Key) else atom for atom in value)


def slot_owner(atom: Atom) -> Atom:
    """A sure and an unsure key share their slots."""
    return Key(atom.file, atom.path) if isinstance(atom, Key) else atom


def texts(value: Value) -> list[str]:
    """The value as names; whatever is not a text is a name that cannot be told."""
    if len(value) == 1 and isinstance(value[0], str):
        return [value[0]]
    found = [atom if isinstance(atom, str) else HOLE for atom in value if atom is not NONE]
    return list(dict.fromkeys(found)) or [HOLE]


class Arguments(Struct):
    positional: list[Value] = []
    keywords: dict[str, Value] = {}
    unplaced: Value = ()  # from `*` or `**`, where the position or name is unknown
    splatted: Value = ()  # the mappings that `**` opened

    def at(self, position: int) -> Value:
        return self.positional[position] if position < len(self.positional) else ()

    def after(self, count: int) -> Arguments:
        return Arguments(self.positional[count:], self.keywords, self.unplaced, self.splatted)

    def following(self, *first: Value) -> Arguments:
        return Arguments([*first, *self.positional], self.keywords, self.unplaced, self.splatted)

    def everything(self) -> Value:
        if not (self.positional or self.keywords or self.unplaced):
            return ()
        return union((*self.positional, *self.keywords.values(), self.unplaced))


# "carried" is a use that says little about where the key matters: a part of some larger result.
Event = Literal["loaded", "read", "used", "carried", "logged", "lost", "missing"]


class KeyEvent(NamedTuple):
    kind: Event
    key: Key
    place: SourceLine


@dataclass(eq=False)
class Activation:
    """A file's top level, or a function with one set of arguments. It runs again whenever what it read has grown."""

    path: str
    body: tuple[Node, ...]
    names: set[str]
    closure: FunctionValue | None = None
    caller: Activation | None = None
    called_at: SourceLine | None = None
    parameters: list[str] = field(default_factory=list)
    shared: set[str] = field(default_factory=set)  # names that it assigns in an outer scope
    # The fields below are reset or rewritten by each run.
    line: int = 0
    variables: dict[str, Value] = field(default_factory=dict)
    assigned: list[tuple[str, Value, bool]] = field(default_factory=list)  # True for `x = f(x)`
    loops: int = 0
    building: Type | None = None
    events: dict[KeyEvent, None] = field(default_factory=dict)
    callees: dict[Activation, None] = field(default_factory=dict)

    @property
    def outer(self) -> Activation | None:
        return self.closure.scope if self.closure else None
