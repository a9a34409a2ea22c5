"""What reports say of one function: its name, place, signature and decisions."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from archmap.lib.model.code import (
    Assign,
    Attr,
    Call,
    Class,
    Const,
    Function,
    If,
    Index,
    Name,
    Node,
    Raise,
    Return,
    Template,
    definitions,
    spelled,
    statements,
    walk,
)
from archmap.lib.model.facts import Facts, Symbol
from archmap.lib.model.index import file_of, function_id, symbol_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked_value
from archmap.lib.render.reports.testimony import Testimony

_UNNAMED = lazy(r"\.?<function>|#\d+")
_RECEIVER = lazy(r"^(?:self|cls)\b[^,]*,? ?")
_CONSTANT = lazy(r"\b[A-Z][A-Z0-9_]+\b")


class Decision(NamedTuple):
    line: int
    test: str
    gist: str  # of what happens when it holds


def is_function(name: str) -> bool:
    """Whether it is the project's own, rather than a library's name for a guard."""
    return "::" in name


def is_anonymous(function: str) -> bool:
    return function.partition("::")[2].rpartition(".")[2].startswith("<function>")


@cache
def short_name(function: str) -> str:
    """An anonymous function goes by the name of what holds it."""
    return _UNNAMED.sub("", symbol_of(function)).strip(".") or name_of(file_of(function))


@cache
def holder_of(function: str) -> str:
    """Its class, or else its file's top level."""
    outer, dot, _ = symbol_of(function).partition(".")
    return function_id(file_of(function), outer if dot and outer.lstrip("_")[:1].isupper() else "")


class Functions:
    def __init__(self, facts: Facts, testimony: Testimony) -> None:
        self._facts = facts
        self._symbols: dict[str, dict[str, Symbol]] = {}
        self._definitions: dict[tuple[str, bool], dict[str, Function]] = {}
        self._flat: dict[str, list[Node]] = {}
        self._numbers: dict[str, dict[str, object]] = {}
        self.line = testimony.recorded("line", self._line)
        self.doc = testimony.recorded("doc", self._doc)
        self.signature = testimony.recorded("signature", self._signature)
        self.decisions = testimony.recorded("decisions", self._decisions)
        self.message = testimony.recorded("message", self._message)
        self.limits = testimony.recorded("limits", self._limits)

    def _symbol(self, function: str) -> Symbol | None:
        file = file_of(function)
        if file not in self._symbols:
            self._symbols[file] = {symbol.name: symbol for symbol in self._facts.symbols(file)} if file else {}
        return self._symbols[file].get(symbol_of(function))

    def _line(self, function: str) -> int:
        known = self._symbol(function) or self._definition(function)
        return known.line if known else 0

    def _doc(self, function: str) -> str:
        symbol = self._symbol(function)
        return symbol.doc if symbol else ""

    def _signature(self, function: str) -> tuple[str, str]:
        """Its parameters, less the receiver, and its return type."""
        symbol = self._symbol(function)
        if symbol is None and is_anonymous(function) and (definition := self._definition(function)):
            return ", ".join(parameter.name or "{…}" for parameter in definition.parameters), ""
        text = symbol.signature if symbol and symbol.kind == "function" else ""
        depth = 0
        for bracket in re.finditer(r"[()]", text):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                parameters = text[: bracket.start()].partition("(")[2]
                return _RECEIVER.sub("", parameters), text[bracket.end() :].lstrip(" ->:")
        return text.partition("(")[2] or text, ""

    def _decisions(self, function: str) -> list[Decision]:
        tests = (node for node in self._statements(function) if type(node) is If)
        return [Decision(node.line, node.text, _gist(node.body)) for node in tests]

    def _message(self, function: str, line: int) -> str:
        """The first text in what is raised or answered at a line."""
        own = self._statements(function)
        for node in walk(*(s for s in own if isinstance(s, Raise | Return | Call) and s.line == line)):
            if isinstance(node, Const | Template) and " " in (text := _text(node)).strip():
                return text
        return ""

    def _limits(self, file: str, test: str) -> list[str]:
        """The numbers that a test names, where its file sets them: `MAX_ITEMS = 50`."""
        names = dict.fromkeys(_CONSTANT.findall(test))
        if names and file not in self._numbers:
            self._numbers[file] = dict(_numbers(self._facts.code(file)))
        return [f"{name} = {self._numbers[file][name]}" for name in names if name in self._numbers[file]]

    def _statements(self, function: str) -> list[Node]:
        if function not in self._flat:
            definition = self._definition(function)
            self._flat[function] = list(statements(definition.body if definition else ()))
        return self._flat[function]

    def _definition(self, function: str) -> Function | None:
        file, name = file_of(function), symbol_of(function)
        key = (file, "<" in name)
        if key not in self._definitions:
            code = self._facts.code(file)
            # Only a walk of every expression finds anonymous functions, and it costs far more.
            found = walk(*code) if "<" in name else definitions(code)
            self._definitions[key] = {node.name: node for node in found if type(node) is Function}
        return self._definitions[key].get(name)


def _gist(body: Sequence[Node]) -> str:
    """What a block returns, or else how it starts."""
    ends = [node for node in body[-1:] if isinstance(node, Return | Raise)]
    for node in (*ends, *statements(body)):
        match node:
            case Return(value, _, yields):
                return f"{'yield' if yields else 'return'} {_brief(value)}".strip()
            case Raise(value):
                return f"raise {_brief(value)}".strip()
            case Assign(target, value):
                return f"{_brief(target)} = {_brief(value)}"
            case Call():
                return _brief(node)
    return "…"


def _brief(node: Node | None, depth: int = 4) -> str:
    """An expression without its literals, any of which could be a credential."""
    match node:
        case None | Name() | Const(None | bool() | 0 | 1):
            return spelled(node)
        case Attr(owner, name) if depth:
            return f"{_brief(owner, depth - 1)}.{name}"
        case Call(callee, args, keywords) if depth:
            return f"{_brief(callee, depth - 1)}({'…' if args or keywords else ''})"
        case Index(owner) if depth:
            return f"{_brief(owner, depth - 1)}[…]"
    return "…"


def _text(node: Const | Template) -> str:
    if type(node) is Template:
        return "".join(str(part.value) if type(part) is Const else f"{{{_brief(part)}}}" for part in node.parts)
    return node.value if type(node) is Const and isinstance(node.value, str) else ""


def _numbers(body: Sequence[Node]) -> Iterator[tuple[str, object]]:
    for node in body:
        match node:
            case Assign(Name(name), Const(int() | float() as value)) if masked_value(name, value) == value:
                yield name, value
            case Assign(_, Class() as inner):
                yield from _numbers(inner.body)
