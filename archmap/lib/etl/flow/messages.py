"""What it means for a key to be logged or printed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import ORIGINS
from archmap.lib.etl.flow.values import Atom, Container, Instance, Key, Library, Module, Value, union
from archmap.lib.model.code import Attr, Binary, Call, Const, Items, Name, Node, Template
from archmap.lib.model.syntax import last_name

if TYPE_CHECKING:
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.expressions import Expressions

_LEVELS = {"debug", "info", "warning", "warn", "error", "exception", "critical", "success", "trace"}
_LOGGER = re.compile(r"(?i)(?:\w*_)?(?:log|logger|logging|getLogger|console)")
_FORMATTERS = {"str", "repr", "pformat", "to_yaml"}
_ENCODERS = {"dumps", "stringify"}  # printed, their text may be the input of another program


class Messages(Part):
    containers: Containers
    effects: Effects
    expressions: Expressions

    def only_shows(self, node: Call) -> bool:
        match node.callee:
            case Name("print"):
                return not node.keywords and self.expressions.variable("print") == (Library("print"),)
            case Attr(owner, name) if name in _LEVELS and _LOGGER.fullmatch(last_name(owner)):
                return not any(isinstance(atom, (Instance, Module)) for atom in self.expressions.evaluate(owner))
        return False

    def show(self, node: Call) -> Value:
        """What is logged has no effect. What is printed is the program's output, or with a caption maybe a log."""
        is_printed = node.callee == Name("print")
        shown = union(self._shown(part, _FORMATTERS if is_printed else _FORMATTERS | _ENCODERS) for part in node.args)
        options = union(self.expressions.evaluate(value) for _, value in node.keywords)
        self.heap.now.line = node.line
        self.effects.lose(options)
        parts = tuple(a for a in shown if self.containers.is_leaf(a) or self._is_built(a))
        if is_printed:
            self.effects.escape(parts, is_sure=not any(isinstance(arg, (Const, Template)) for arg in node.args))
            return ()
        for atom in parts:
            if isinstance(atom, Key):
                self.heap.note("logged", atom)
            else:
                self.effects.lose((atom,))  # it may be a metric for a tracker
        return ()

    def _is_built(self, atom: Atom) -> bool:
        """By the code, rather than copied from a file: showing a whole mapping says nothing of its keys."""
        return isinstance(atom, Container) and not self.heap.get(atom, ORIGINS)

    def _shown(self, node: Node, serialisers: set[str]) -> Value:
        """The values that a message is made of."""
        parts: tuple[Node, ...] = ()
        match node:
            case Template():
                parts = node.parts
            case Binary("%", Const() as left, right) | Binary("+", Const(str()) | Template() as left, right):
                parts = (left, *right.items) if isinstance(right, Items) else (left, right)
            case Call(Attr(Const(), "format"), args, keywords):
                parts = (*args, *(value for _, value in keywords))
            case Call(_, (first,)) if last_name(node) in serialisers:
                parts = (first,)
        return union(self._shown(part, serialisers) for part in parts) if parts else self.expressions.evaluate(node)
