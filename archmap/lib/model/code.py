"""One small tree for Python, JS and TS code, so that whatever reads code is written once.

Definitions, imports and exports are all assignments: `def f` is `Assign(Name("f"), Function(...))`, and an import is
`Assign(Name("x"), Imported(...))`. An operation with no node of its own is `Other`, which keeps its operands.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct

EXPORT = "export:"  # prefixes the name that a JS export is assigned to
WHOLE_MODULE = "="  # `module.exports`, as a name
EVERY_NAME = "*"  # the target of `from x import *` and `export * from`
UNUSED = "<unused>"  # a target that nothing can read
SELF = "this"  # JS's receiver; Python names its own


class _Node(Struct, frozen=True, array_like=True, gc=False):
    pass


class Const(_Node, frozen=True, tag=0):
    value: str | int | float | bool | None


class Name(_Node, frozen=True, tag=1):
    id: str


class Attr(_Node, frozen=True, tag=2):
    owner: Node
    name: str


class Index(_Node, frozen=True, tag=3):
    owner: Node
    key: Node
    line: int = 0


class Call(_Node, frozen=True, tag=4):
    """A call or a `new`. `**mapping` is a keyword with an empty name."""

    callee: Node
    args: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...]
    line: int
    site: int  # counts the calls of the outermost function or of the top level, so that other edits do not move it
    awaited: bool = False


class Template(_Node, frozen=True, tag=5):
    parts: tuple[Node, ...]


class Binary(_Node, frozen=True, tag=6):
    """JS operators take their Python spelling: `||` and `??` are `or`, `===` is `==`."""

    operator: str
    left: Node
    right: Node


class Choice(_Node, frozen=True, tag=7):
    test: Node
    then: Node
    otherwise: Node


class Items(_Node, frozen=True, tag=8):
    """A list, tuple, set or array; as a target, an unpacking."""

    items: tuple[Node, ...]


class Record(_Node, frozen=True, tag=9):
    """A dict or object; as a target, a destructuring. A spread has no key."""

    entries: tuple[tuple[Node | None, Node], ...]


class Spread(_Node, frozen=True, tag=10):
    value: Node


class Comprehension(_Node, frozen=True, tag=11):
    """With several `for` clauses, `element` is the spread of an inner comprehension."""

    element: Node
    target: Node
    source: Node
    tests: tuple[Node, ...] = ()
    key: Node | None = None  # of a dict comprehension


class Imported(_Node, frozen=True, tag=12):
    specifier: str
    name: str = ""  # empty for the module itself


class Parameter(_Node, frozen=True):
    name: str  # empty for a destructuring
    annotation: Node | None = None
    default: Node | None = None
    kind: Literal["plain", "keyword", "rest", "keywords"] = "plain"  # a; *, a; *a; **a
    pattern: Node | None = None
    decorators: tuple[Node, ...] = ()
    is_optional: bool = False  # TypeScript's `a?`


class Function(_Node, frozen=True, tag=13):
    name: str  # dotted, and unique in its file: a repeated name ends in `#2`; an anonymous one is `<function>`
    parameters: tuple[Parameter, ...]
    body: tuple[Node, ...]
    line: int
    unit: str  # the outermost function around it, or its own name
    decorators: tuple[Node, ...] = ()
    returns: Node | None = None
    sets: tuple[str, ...] = ()  # the attributes that it assigns on its receiver
    size: int = 0  # how many calls it holds
    last_line: int = 0


class Class(_Node, frozen=True, tag=14):
    name: str
    bases: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...]
    body: tuple[Node, ...]
    line: int
    decorators: tuple[Node, ...] = ()
    last_line: int = 0


class Assign(_Node, frozen=True, tag=15):
    target: Node
    value: Node | None
    line: int
    annotation: Node | None = None
    decorators: tuple[Node, ...] = ()  # of a TS class field
    enters: Literal["", "with", "async with"] = ""  # an item of such a statement; one without `as` assigns to UNUSED
    lines_held: int = 0  # by that statement, after this one


class Return(_Node, frozen=True, tag=16):
    value: Node | None
    line: int
    yields: bool = False


class Raise(_Node, frozen=True, tag=17):
    value: Node | None
    line: int


class If(_Node, frozen=True, tag=18):
    """Also an arm of `match` or `switch`."""

    test: Node
    text: str
    body: tuple[Node, ...]
    otherwise: tuple[Node, ...]
    line: int


class Loop(_Node, frozen=True, tag=19):
    """With no target, `source` is the condition of a `while`."""

    target: Node | None
    source: Node
    text: str
    body: tuple[Node, ...]
    line: int


class Handler(_Node, frozen=True, tag=20):
    caught: Node | None
    text: str
    name: str
    body: tuple[Node, ...]
    line: int


class Try(_Node, frozen=True, tag=21):
    """`else` ends the body; `finally` follows the statement."""

    body: tuple[Node, ...]
    handlers: tuple[Handler, ...]


class Other(_Node, frozen=True, tag=22):
    parts: tuple[Node, ...] = ()
    operator: str = ""  # "not"; or "jsx" for an opening tag, whose parts are its component and its props
    line: int = 0  # of a tag


Node = (
    Const | Name | Attr | Index | Call | Template | Binary | Choice | Items | Record | Spread | Comprehension | Imported
    | Function | Class | Assign | Return | Raise | If | Loop | Handler | Try | Other
)  # fmt: skip


def _inner_parts(kind: type[_Node]) -> Callable[[Any], Any] | None:
    """Gets the fields that hold nodes, the last one first."""
    declared = kind.__annotations__.items()
    names = [name for name, text in declared if any(word in text for word in ("Node", "Parameter", "Handler"))]
    if len(names) == 1:
        return lambda node: (getattr(node, names[0]),)
    return attrgetter(*reversed(names)) if names else None


_INNER_PARTS = {kind: _inner_parts(kind) for kind in _Node.__subclasses__()}


def walk(*roots: Node) -> Iterator[Node]:
    """The nodes and everything inside them, in source order."""
    pending: list[Any] = list(reversed(roots))
    while pending:
        kind = type(item := pending.pop())
        if kind is Name or kind is Const:
            yield item
        elif kind is Attr:
            yield item
            pending.append(item.owner)
        elif kind is tuple:
            pending += item[::-1]
        elif kind in _INNER_PARTS:
            if kind is not Parameter:
                yield item
            if parts_of := _INNER_PARTS[kind]:
                pending += parts_of(item)


def statements(body: Sequence[Node]) -> Iterator[Node]:
    """A block's statements and those of its inner blocks, without entering definitions."""
    pending = list(reversed(body))
    while pending:
        yield (node := pending.pop())
        if type(node) is If:
            pending += reversed((*node.body, *node.otherwise))
        elif type(node) is Loop:
            pending += reversed(node.body)
        elif type(node) is Try:
            pending += reversed((*node.body, *(inner for handler in node.handlers for inner in handler.body)))


def definitions(body: Sequence[Node]) -> Iterator[Node]:
    """The named functions and classes, nested ones too. It enters no expression, so it costs far less than `walk`."""
    for node in statements(body):
        if type(node) is Assign and isinstance(node.value, (Function, Class)):
            yield node.value
            yield from definitions(node.value.body)


def spelled(node: Node | None) -> str:
    """A type or a simple expression as text; what is too intricate shows as an ellipsis."""
    match node:
        case None:
            return ""
        case Const(value):
            return repr(value)
        case Name(id):
            return id
        case Attr(owner, name):
            return f"{spelled(owner)}.{name}"
        case Index(owner, Items(items)):
            return f"{spelled(owner)}[{', '.join(map(spelled, items))}]"
        case Index(owner, key):
            return f"{spelled(owner)}[{spelled(key)}]"
        case Call(callee, args, keywords):
            arguments = [*map(spelled, args), *(f"{name}={spelled(value)}" for name, value in keywords if name)]
            return f"{spelled(callee)}({', '.join(arguments)})"
        case Binary(operator, left, right):
            return f"{spelled(left)} {operator} {spelled(right)}"
        case Items(items):
            return f"[{', '.join(map(spelled, items))}]"
        case Record(entries):
            return "{" + ", ".join(str(key.value) if isinstance(key, Const) else "…" for key, _ in entries) + "}"
    return "…"
