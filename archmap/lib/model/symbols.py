"""The symbol graph's values: what one file defines and uses, and the edges that linking makes of it.

A node is a string. `path::dotted.name` is a function or class, `path::` what runs when the file is loaded, and a bare
path a file that is not code. The other forms are below.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.model.regexes import offsets_of

VALUE = "="  # ends the name of a variable, and of the statements in a class's body
MAIN = "__main__"  # the variable that stands for what runs only when the file is the program
EVERYTHING = "*"  # `path::*` is all that a file offers; `. *` is any method
LENT = ".?"  # ends a class whose objects a library is given, and may call any method of
ROUTE = "route "  # starts `route GET /users`
ANY_ROUTE = f"{ROUTE}*"
SOME_REQUEST = f"{ROUTE}?"  # what every request passes through
FOLLOWS_REDIRECTS = f"{ROUTE}>"
BROWSER = f"{ROUTE}@"  # a test drives one
BY_NAME = ". "  # starts `. save`: any method that is known by that name alone
FIXTURE = "fixture "  # starts the name by which tests ask for one

# An expression is a root, then steps. A root is a top-level name, or starts with one of these:
DEFINED = "="  # a definition of the same file
IMPORTED = "@"  # a specifier, a line break and a name
UNKNOWN = "?"
PLAIN = "!"  # a string or a collection, which has no method of the project
# A step is an attribute's name, or one of these:
CALL = "()"
ITEM = "[]"
INSTANCE = "<>"  # any instance of the class
RECEIVER = "<self>"  # likewise, in one of its own methods
SUPER = "<super>"
OPERATIONS = (CALL, ITEM, INSTANCE, RECEIVER, SUPER)  # the steps that take no attribute
COMPUTED = "*"  # starts an attribute of which only the beginning, if anything, is known
SPELLED = "*="  # an attribute whose name was handed in, and so is a string somewhere else

Expression = tuple[str, ...]
How = Literal["references", "passes", "calls", "types"]
EdgeKind = Literal[
    "references", "passes", "calls", "types", "imports", "defines", "extends", "owns", "exposes", "overrides",
    "dispatches", "names", "registers", "serves", "requests", "renders", "reads", "loads",
]  # fmt: skip


class Use(Struct, frozen=True, array_like=True, gc=False):
    expression: Expression
    start: int  # the steps before this one only say what a local variable holds
    how: How
    line: int
    receiver: Expression = ()  # the call that it is passed to


class Decorator(Struct, frozen=True, array_like=True, gc=False):
    expression: Expression
    labels: tuple[str, ...] = ()  # its strings, and the keywords that it sets
    subjects: tuple[Expression, ...] = ()  # its other arguments


class Scope(Struct, array_like=True, gc=False):
    name: str
    kind: Literal["module", "function", "class", "variable"]
    line: int = 0
    last_line: int = 0
    owner: str = ""  # the class of a method
    values: list[Expression] = []  # what a function returns, a variable holds, or a class extends
    decorators: list[Decorator] = []
    parent: str = ""  # the scope that it is defined in
    keeps_argument: bool = False  # as a decorator, it leaves the function somewhere else too


class Interface(Struct, frozen=True, array_like=True, gc=False):
    """All of a file that linking another can look at."""

    scopes: dict[str, Scope] = {}
    names: dict[str, list[Expression]] = {}  # top-level names, and `Owner.member` for classes and object literals
    stars: tuple[str, ...] = ()  # the specifiers of `import *` and `export *`

    @property
    def unplaced_scopes(self) -> dict[str, Scope]:
        """Without lines, so that moving code changes nothing for other files."""
        return {name: replace(scope, line=0, last_line=0) for name, scope in self.scopes.items()}


class Usage(Struct, frozen=True, array_like=True, gc=False):
    """By scope."""

    uses: dict[str, list[Use]] = {}
    words: dict[str, dict[str, int]] = {}  # strings that could be names, each with its line
    parameters: dict[str, tuple[str, ...]] = {}


class Edge(Struct, frozen=True, array_like=True, gc=False):
    source: str
    target: str
    kind: EdgeKind
    line: int = 0
    sure: bool = True
    when: str = ""  # a node that must be reached too: a method runs only where its class is in use


def path_of(node: str) -> str:
    """Empty for a node that lies in no file."""
    if "::" in node:
        return "" if node.startswith(ROUTE) else node.partition("::")[0]
    is_name = node.startswith((ROUTE, FIXTURE, BY_NAME))
    return "" if is_name else node


def by_owner(names: Iterable[str], marks: Sequence[str] = (".",)) -> dict[str, list[str]]:
    """Each name under every owner around it: whatever stands before one of the marks."""
    owned: dict[str, list[str]] = {}
    for name in names:
        for end in offsets_of(marks, name):
            owned.setdefault(name[:end], []).append(name)
    return owned


def by_name(name: str) -> str:
    return BY_NAME + name


def public_id(node: str) -> str:
    """What users call a node. An anonymous function counts as the named one around it; a mere name has no id."""
    if node.startswith(ROUTE):
        return node.removeprefix(ROUTE) if " " in node.removeprefix(ROUTE) else ""
    path, _, name = node.partition("::")
    parts = (part.partition("#")[0].removesuffix(VALUE) for part in name.split("."))
    dotted = ".".join(part for part in parts if part and part[0] not in "<*?")
    return f"{path}::{dotted}" if dotted else path_of(node)
