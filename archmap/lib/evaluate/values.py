"""What an expression can evaluate to."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat
from typing import TYPE_CHECKING, Generic, TypeVar, cast, get_args

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from archmap.lib.evaluate import limits
from archmap.lib.languages.registry import Language
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.index import function_id

if TYPE_CHECKING:
    from archmap.lib.evaluate.frame import Scope

N = TypeVar("N", code.Function, code.Class)


class _Value(Struct, frozen=True, cache_hash=True):
    pass


class Unknown(_Value, frozen=True):
    name: str = ""  # of the variable that held it


class Either(_Value, frozen=True):
    """One of a few strings, the likeliest first."""

    options: tuple[str, ...]


class Sequence(_Value, frozen=True):
    items: tuple[Value, ...]


class Mapping(_Value, frozen=True):
    entries: dict[str, Value]

    def __hash__(self) -> int:
        return hash(tuple(self.entries))


class Library(_Value, frozen=True):
    """A name from outside the project: "os.getenv", "@scope/package.Name". A global has no package."""

    name: str
    package: str = ""


class Member(_Value, frozen=True):
    """An attribute that the project does not define."""

    owner: Value
    name: str
    depth: int = 0


class Element(_Value, frozen=True):
    """`owner[key]`, generic types included."""

    owner: Value
    key: Value
    depth: int = 0


class Made(_Value, frozen=True):
    """The result of calling something that the project does not define.

    `site` is its identity: `path::unit:n`, then `@context` in a specialised run. A value that is known only from
    a type annotation has no site.
    """

    callee: Value
    args: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    site: str = ""
    depth: int = 0

    def argument(self, position: int | None, *names: str) -> Value:
        """By position or keyword; None when it is not given."""
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.keyword(*names) if self.keywords else None

    def keyword(self, *names: str) -> Value:
        for name, value in self.keywords:
            if name in names:
                return value
        return None

    @property
    def receiver(self) -> Value:
        return self.callee.owner if type(self.callee) is Member else None


class Module(_Value, frozen=True):
    path: str  # empty for a namespace package
    stem: str | None = None  # Python's, under which submodules are found
    others: tuple[Value, ...] = ()  # see `alternatives`


class Definition(Struct, Generic[N], eq=False):
    path: str
    language: Language
    node: N
    header: Scope  # where decorators, bases, annotations and defaults are evaluated
    scope: Scope  # where the body is
    owner: Class | None  # of a method
    context: str  # distinguishes the closures that one function returns for different arguments
    depth_left: int  # remaining call depth, inherited so that recursive factories terminate
    id: str = ""  # `path::dotted.name`
    name: str = ""  # the last of those names

    def __post_init__(self) -> None:
        self.id = function_id(self.path, self.node.name)
        self.name = self.node.name.rpartition(".")[2].partition("#")[0]


class Function(_Value, frozen=True):
    definition: Definition[code.Function]
    receiver: Instance | Class | None = None
    others: tuple[Value, ...] = ()  # see `alternatives`
    made_by: Made | None = None  # of a closure: the call that returned it, as in `requires("admin")`

    @property
    def id(self) -> str:
        return self.definition.id

    @property
    def node(self) -> code.Function:
        return self.definition.node


class Class(_Value, frozen=True):
    definition: Definition[code.Class]
    others: tuple[Value, ...] = ()  # see `alternatives`

    @property
    def id(self) -> str:
        return self.definition.id

    @property
    def node(self) -> code.Class:
        return self.definition.node


class Instance(_Value, frozen=True):
    """An instance of one of the project's classes. With no `call`, it stands for any instance."""

    cls: Class
    call: Made | None = None
    others: tuple[Value, ...] = ()  # see `alternatives`


class Super(_Value, frozen=True):
    receiver: Instance | Class
    after: Class


Value = (
    str | int | float | bool | None | Unknown | Either | Sequence | Mapping | Library | Member | Element | Made | Module
    | Function | Class | Instance | Super
)  # fmt: skip
Keywords = tuple[tuple[str, Value], ...]
ProjectObject = Function | Class | Instance | Module
PROJECT_TYPES = frozenset(get_args(ProjectObject))  # `isinstance` is slow on a struct
TEXT_TYPES = frozenset({str, Either})
UNKNOWN = Unknown()
MISSING = Unknown("<missing>")  # what a failed look-up gives; compared by identity


def alternatives(value: Value) -> tuple[Value, ...]:
    """All that a value may be after a branch or a look-up in a table. A rule that does not ask sees the likeliest."""
    others = getattr(value, "others", None)
    return (replace(cast(ProjectObject, value), others=()), *others) if others else (value,)


def text(value: Value) -> str:
    """A value as it would show inside a string, with `HOLE` for what is unknown."""
    if type(value) is str:
        return value
    return value.options[0] if type(value) is Either else str(value) if type(value) is int else HOLE


def texts(value: Value) -> tuple[str, ...]:
    return value.options if type(value) is Either else (text(value),)


def known_text(value: Value) -> str:
    """A string that is known in full, or ""."""
    spelled = text(value) if type(value) in TEXT_TYPES else HOLE
    return "" if HOLE in spelled else spelled


def items(value: Value) -> tuple[Value, ...]:
    """A sequence's items; one value alone; nothing for None."""
    return value.items if type(value) is Sequence else () if value is None else (value,)


def entries_of(value: Value) -> dict[str, Value]:
    """A mapping's entries; none for any other value."""
    return value.entries if type(value) is Mapping else {}


def entry(value: Value, *keys: str) -> Value:
    """A mapping's value under the first of these keys that it has, or None."""
    if type(value) is Mapping:
        for key in keys:
            if key in value.entries:
                return value.entries[key]
    return None


def name_of(value: Value) -> str:
    """The last name in how a value is spelled: "get" for `a.b.get`, for `a.b.get(1)` and for `a.get[1]`."""
    while True:
        if type(value) is Member or type(value) is Unknown:
            return value.name
        if type(value) is Made:
            value = value.callee
        elif type(value) is Library:
            return value.name.rpartition(".")[2]
        elif type(value) is Function or type(value) is Class:
            return value.definition.name
        elif type(value) is Instance:
            return value.cls.definition.name
        elif type(value) is Element:
            value = value.owner
        else:
            return ""


def id_of(value: Value) -> str:
    """The id of a function of the project, or ""."""
    return value.id if type(value) is Function else ""


def class_of(value: Value) -> Value:
    """An instance's class; any other value as it is."""
    return value.cls if type(value) is Instance else value


def links(value: Value) -> Iterator[Value]:
    """A term, then what it was built on, down to its root: `a.b()`, `a.b`, `a`."""
    while True:
        yield value
        if type(value) is Made:
            value = value.callee
        elif type(value) is Member or type(value) is Element:
            value = value.owner
        else:
            return


def calls_in(value: Value) -> Iterator[Made]:
    """The calls of a chain, the last first: `a.b().c()`, `a.b()`."""
    return (link for link in links(value) if type(link) is Made)


def root(value: Value) -> Value:
    while True:
        if type(value) is Made:
            value = value.callee
        elif type(value) is Member or type(value) is Element:
            value = value.owner
        else:
            return value


def package_of(value: Value) -> str:
    """The library that a term comes from, or ""."""
    base = root(value)
    return base.package if type(base) is Library else ""


def depth_of(value: Value) -> int:
    if type(value) is Made or type(value) is Member or type(value) is Element:
        return value.depth
    return value.call.depth if type(value) is Instance and value.call else 0


def place_of(site: str) -> str:
    """A site without its `@context` part: the same for every run of one call in the source."""
    place, mark, context = site.rpartition("@")
    return place if mark and context.isalnum() else site


def context_of(*values: Value) -> str:
    """A digest of these values that is the same in every process."""
    described = [_described(value, limits.LEVELS_INSPECTED) for value in values]
    return xxh3_64_hexdigest("\0".join(described).encode(errors="replace"))


def _described(value: Value, levels: int) -> str:
    parts: tuple[Value, ...]
    if value is None:
        return "None"
    if type(value) is Unknown:
        return f"Unknown(name={value.name!r})"  # its `repr`, which is slow
    if getattr(value, "others", None):
        parts = alternatives(value)
    elif type(value) is Function or type(value) is Class:
        return value.definition.id + value.definition.context
    elif type(value) is Instance:
        parts = value.cls, value.call
    elif type(value) is Made:
        if value.site:
            return value.site
        parts = (value.callee, *value.args, *[given for _, given in value.keywords])
    elif type(value) is Member:
        return _described(value.owner, levels - 1) + value.name if levels else value.name
    elif type(value) is Element:
        parts = value.owner, value.key
    elif type(value) is Sequence:
        parts = value.items[: limits.LOOP_ITEMS]
    elif type(value) is Mapping:
        parts = (*value.entries, *value.entries.values())
    else:
        return "" if type(value) is Super else repr(value)
    return ",".join(map(_described, parts, repeat(levels - 1))) if levels else ""
