"""Small questions about a piece of code."""

import re
from collections.abc import Iterator

from archmap.lib.model import code
from archmap.lib.model.code import Node
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import COMPUTED, ITEM, SPELLED, Interface, Scope
from archmap.lib.model.syntax import last_name

_MAIN_GUARD = lazy(r"""__name__ ?== ?["']__main__["']|["']__main__["'] ?== ?__name__|require\.main ===? module""")
_TRANSPARENT_TYPES = frozenset({"Optional", "Union", "Annotated", "Final", "ClassVar", "Promise", "Readonly"})
# Calls that neither run what they are given nor store it.
KEEP_NOTHING = frozenset(
    {"wraps", "update_wrapper", "signature", "iscoroutinefunction", "callable", "isinstance", "cast", "partial"}
    | {"getattr", "hasattr", "setattr", "isclass", "isfunction", "issubclass"}
)


def is_main_guard(condition: str) -> bool:
    return _MAIN_GUARD.fullmatch(condition) is not None


def operands(node: Node) -> Iterator[Node]:
    match node:
        case code.Template(parts) | code.Items(parts) | code.Other(parts):
            yield from parts
        case code.Binary(_, left, right):
            yield from (left, right)
        case code.Record(entries):
            yield from (part for entry in entries for part in entry if part is not None)
        case code.Spread(value) | code.Raise(value) if value is not None:
            yield value


def computed_name(key: Node | None, *, is_built_here: bool = False) -> str:
    """The step for `getattr(x, key)` or JavaScript's `x[key]`."""
    if type(key) is code.Const:
        return key.value if type(key.value) is str and key.value.isidentifier() else ITEM
    if isinstance(key, code.Name | code.Attr | code.Index) and not is_built_here:
        return SPELLED
    while type(key) is code.Binary and key.operator in ("+", "%"):
        key = key.left
    if type(key) is code.Call and type(key.callee) is code.Attr and key.callee.name == "format":
        key = key.callee.owner
    start = key.parts[0] if type(key) is code.Template and key.parts else key
    found = re.match(r"\w*", start.value) if type(start) is code.Const and type(start.value) is str else None
    return COMPUTED + (found[0] if found else "")


def annotated_types(node: Node) -> Iterator[tuple[Node, bool]]:
    """The types that an annotation allows, each with whether an instance is meant rather than the class."""
    match node:
        case code.Const(str(text)):
            for spelled in re.findall(r"[A-Za-z_][\w.]*", text)[:3]:
                first, *rest = spelled.split(".")
                named: Node = code.Name(first)
                for name in rest:
                    named = code.Attr(named, name)
                yield named, True
        case code.Binary("|", left, right):
            yield from (*annotated_types(left), *annotated_types(right))
        case code.Index(owner, key) if last_name(owner) in _TRANSPARENT_TYPES:
            inner = key.items if type(key) is code.Items else (key,)
            yield from (
                found
                for part in (inner if last_name(owner) == "Union" else inner[:1])
                for found in annotated_types(part)
            )
        case code.Index(owner, key):
            yield (key, False) if last_name(owner) in ("type", "Type") else (owner, True)
        case code.Name() | code.Attr():
            yield node, True


def keeps_argument(function: code.Function) -> bool:
    """Whether, as a decorator, it may store what it decorates, other than in the wrapper that it returns."""
    inner = [node for node in code.walk(*function.body) if type(node) is code.Function]
    receivers = ("self", "cls")
    firsts = (next((p.name for p in f.parameters if p.name not in receivers), "") for f in (function, *inner[:1]))
    held = {*map(code.Name, firsts), *(code.Name(f.name.rpartition(".")[2]) for f in inner)}
    decorating = (function, *(f for f in inner[:1] if len(f.parameters) == 1))
    for statement in (s for f in decorating for s in code.statements(f.body)):
        if type(statement) is code.Assign and type(statement.value) is code.Function:
            continue
        for node in code.walk(statement):
            is_handed_on = type(node) is code.Call and last_name(node) not in KEEP_NOTHING
            given = (*node.args, *(v for _, v in node.keywords)) if is_handed_on and type(node) is code.Call else ()
            if type(node) is code.Assign and isinstance(node.target, code.Attr | code.Index) and node.value:
                given = () if node.target.owner in held else (node.value,)
            if any(type(part) is code.Name and part in held for value in given for part in (value, *operands(value))):
                return True
    return False


def scope_at(interface: Interface, line: int, kinds: tuple[str, ...] = ("function", "variable")) -> str:
    """The name of the innermost scope around a line; empty for the top level."""
    around = (s for s in interface.scopes.values() if s.line <= line <= s.last_line and s.kind in kinds)
    return min(around, key=lambda s: (s.last_line - s.line, s.kind != "function"), default=Scope("", "module")).name
