"""Jinja's sandbox keeps a template from files and from Python. This one also limits its work and its memory.

Whatever can loop or grow is charged to one budget: calls, filters, iterations, literals, operators and output.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from types import BuiltinMethodType, GeneratorType
from typing import Any

from jinja2 import ChainableUndefined, Template, Undefined, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy

STEPS = 300_000  # for one expansion: a call, an iteration, an item of a collection, or some characters
_CHARACTERS_A_STEP = 20
_LARGEST_RESULT = 20_000_000  # what one operation could make at worst, in characters
_LARGEST_NUMBER = 2**256
_LARGEST_WIDTH = 10_000
# Each may repeat an argument for every character or item of its subject.
_MULTIPLYING = lazy(r"replace|join|format\w*|%|indent|wordwrap|expandtabs|translate|urlize|tojson")
_PADDING = lazy(r"center|[lr]just|zfill|batch|slice|round|to_bytes")
_WIDE_FIELD = lazy(r"[%:][^\d\s]{0,40}(?:\d*\.)?\d{5}")
_WEIGHED, _COUNTED = "<weighed>", "<counted>"  # filters that no template can spell


class OverLimit(Exception):
    pass


class Unknown(ChainableUndefined):
    """What only the database, the environment or an absent package could tell. Anything may be done with it."""

    __slots__ = ()

    def _itself(self, *arguments: object, **keywords: object) -> Any:
        return self

    def _never(self, other: object) -> Any:
        return False

    __call__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _itself
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __pow__ = __rpow__ = __neg__ = _itself
    __lt__ = __le__ = __gt__ = __ge__ = _never

    def __str__(self) -> str:
        return HOLE

    def __int__(self) -> Any:
        return 0

    def __float__(self) -> Any:
        return 0.0


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, filters: Mapping[str, Callable[..., Any]]) -> None:
        super().__init__(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], undefined=Unknown, optimized=False)
        self.steps_left = STEPS
        plain = SandboxedEnvironment(undefined=Unknown)
        plain.filters |= filters
        del plain.filters["random"], self.globals["lipsum"]
        self.filters = {name: self._guarded(name, plain.call_filter) for name in plain.filters}
        self.tests = {name: self._guarded(name, plain.call_test) for name in plain.tests}
        self.filters[_WEIGHED] = pass_context(lambda _, value: self.weighed(value))
        self.filters[_COUNTED] = pass_context(lambda _, items: self._counted(items))

    def template(self, text: str) -> Template:
        return self.from_string(_Charging().visit(self.parse(text)).set_environment(self))

    def weighed(self, value: Any) -> Any:
        self._size(value)
        return value

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        self, method = __self, getattr(__obj, "__wrapped__", __obj)
        self._spend(1)
        if not isinstance(method, BuiltinMethodType):
            return super().call(__context, __obj, *args, **kwargs)
        given = [*args, *(value for name, value in kwargs.items() if name not in ("_loop_vars", "_block_vars"))]
        is_cheap = method.__name__ in ("append", "get", "update", "extend")
        self._check(method.__name__, "" if is_cheap else method.__self__, given)
        return self.weighed(super().call(__context, __obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, Undefined) or isinstance(right, Undefined):
            is_text = operator == "+" and (isinstance(left, str) or isinstance(right, str))
            return self.weighed(f"{left}{right}") if is_text else Unknown()
        self._check(operator, left, [right])
        count, repeated = (left, right) if isinstance(left, int) else (right, left)
        if operator == "*" and isinstance(repeated, Sized) and isinstance(count, int):
            self._spend(max(count, 0) * len(repeated) // _CHARACTERS_A_STEP)
        if operator == "**" and isinstance(right, int) and right > _LARGEST_NUMBER.bit_length():
            raise OverLimit
        return self.weighed(super().call_binop(context, operator, left, right))

    def _guarded(self, name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
        @pass_context
        def guarded(context: Context, value: Any, *args: Any, **kwargs: Any) -> Any:
            self._check(name, value, [*args, *kwargs.values()])
            try:
                result = apply(name, value, args, kwargs, context)
            except (TypeError, ValueError):  # as when it is given what a real run would have known
                return Unknown()
            return self.weighed(list(self._counted(result)) if isinstance(result, GeneratorType) else result)

        return guarded

    def _check(self, name: str, subject: Any, given: list[Any]) -> None:
        """Before an operation that runs to its end in one go."""
        size, sizes = self._size(subject), list(map(self._size, given))
        flat = (item for value in given for item in (value if isinstance(value, tuple) else (value,)))
        width = max((abs(value) for value in flat if isinstance(value, int)), default=0)
        if _PADDING.fullmatch(name) and width > _LARGEST_WIDTH:
            raise OverLimit
        if _MULTIPLYING.fullmatch(name) and not isinstance(subject, int | float):
            is_format = name[0] in "f%" and isinstance(subject, str)
            count = len(re.findall(r"[{%]", subject)) if is_format else size
            if count * max(width, *sizes, 1) > _LARGEST_RESULT or (is_format and _is_wide(subject, given)):
                raise OverLimit

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._spend(1)
            yield item

    def _size(self, value: Any) -> int:
        """In characters, roughly. A collection counts each time it is held, as it would when printed."""
        size, pending = 0, [value]
        while pending:
            item = pending.pop()
            length = len(item) if isinstance(item, str | bytes) else 1
            self._spend(1 + length // _CHARACTERS_A_STEP)
            size += length
            if isinstance(item, Namespace):
                pending.append(object.__getattribute__(item, "_Namespace__attrs"))
            elif isinstance(item, dict):
                pending += (*item, *item.values())
            elif isinstance(item, int) and abs(item) > _LARGEST_NUMBER:
                raise OverLimit
            elif isinstance(item, _COLLECTIONS):
                pending += item
        return size

    def _spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OverLimit


_COLLECTIONS: Any = (list, tuple, set, range, type({}.keys()), type({}.values()), type({}.items()))


def _is_wide(pattern: str, given: list[Any]) -> bool:
    """A field's width may be written in it, or be an argument."""
    takes_width = re.search(r"%[^a-z]*\*|:[^}]*\{", pattern) is not None
    return bool(_WIDE_FIELD.search(pattern) or (takes_width and re.search(r"\d{5}", str(given))))


class _Charging(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, _COUNTED)
        elif isinstance(node, nodes.Output | nodes.Concat):
            node.nodes = [_filtered(part, _WEIGHED) for part in node.nodes]
        elif isinstance(node, nodes.Compare) and [part.op for part in node.ops] in (["in"], ["notin"]):
            test = nodes.Test(node.expr, "in", [node.ops[0].expr], [], None, None, lineno=node.lineno)
            return test if node.ops[0].op == "in" else nodes.Not(test, lineno=node.lineno)
        elif isinstance(node, nodes.Compare | nodes.Operand):
            node.expr = _filtered(node.expr, _WEIGHED)
        elif isinstance(node, nodes.List | nodes.Dict) or _is_copy(node):
            return _filtered(node, _WEIGHED)
        return node


def _is_copy(node: nodes.Node) -> bool:
    is_slice = isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice)
    return is_slice or (isinstance(node, nodes.Tuple) and node.ctx == "load")


def _filtered(node: Any, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)
