"""What the Python and JS readers share in turning a tree-sitter tree into `model.code`."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, ClassVar

from msgspec import Struct
from tree_sitter import Node as Syntax
from xxhash import xxh3_64, xxh3_64_hexdigest

from archmap.lib.languages.path_expressions import path_references
from archmap.lib.languages.reading import Reading
from archmap.lib.languages.template.references import conventions_in_code
from archmap.lib.model.code import Assign, Attr, Call, Const, Items, Name, Node, Other, Spread, Template
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import shortened
from archmap.lib.model.secrets.constants import MAY_HOLD_SECRETS, secret_constants

NOTHING = Other()
_CONDITION_LENGTH = 120
_STRING_LENGTH = 4000  # longer text is data, not a path or a query
_LITERAL_ITEMS = 300

Rule = Callable[[Any, Syntax], Node]

_COMMENT_LINE = lazy(rb"\n[ \t]*+(#|//).*+(?=\n)")


class FunctionScope(Struct):
    name: str
    unit: str
    sets: dict[str, None]
    calls: int = 0


def parts_of(node: Syntax | None) -> list[Syntax]:
    """A node's named children, less comments."""
    return [] if node is None else [part for part in node.named_children if part.type != "comment"]


def first_fault(root: Syntax) -> int:
    """The line of the first syntax error, or 0."""
    if not root.has_error:
        return 0
    node = root
    while inner := next((part for part in node.children if part.has_error or part.is_missing), None):
        node = inner
    return node.start_point[0] + 1


class Lowering:
    """A subclass lowers a node of type `t` in its method `on_t`; any other node becomes `Other`."""

    rules: ClassVar[dict[str, Rule]]
    receivers: ClassVar[tuple[str, ...]]
    keeps_code: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        cls.rules = {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, source: bytes, reading: Reading) -> None:
        self.source = source
        self.reading = reading
        self._padded = b"\n" + source  # so that a match starts at the offset of its line in the source
        self._characters = source.decode("latin-1")  # one for each byte
        self._line_starts = [0, *accumulate([len(line) + 1 for line in source.split(b"\n")])]
        self._prefix = ""
        self._taken: dict[str, int] = {}
        self._function: FunctionScope | None = None
        self._sites = 0
        self._outlined_to = 0
        self._outlined: list[tuple[int, int]] = []  # the byte ranges before each outermost body
        self._attributes = xxh3_64()  # of the names that methods assign

    def text(self, node: Syntax | None) -> str:
        if node is None:
            return ""
        text = self._characters[node.start_byte : node.end_byte]
        return text if text.isascii() else text.encode("latin-1").decode(errors="replace")

    def line_of(self, node: Syntax) -> int:
        """A node's own `start_point` takes several times as long."""
        return bisect_right(self._line_starts, node.start_byte)

    def last_line_of(self, node: Syntax) -> int:
        return bisect_right(self._line_starts, node.end_byte)

    def condition(self, node: Syntax | None) -> str:
        return shortened(self.text(node), _CONDITION_LENGTH)

    def lower(self, node: Syntax | None) -> Node:
        if node is None:
            return NOTHING
        rule = self.rules.get(node.type)
        if rule is not None:
            return rule(self, node)
        inner = [part for part in map(self.lower, node.named_children) if part is not NOTHING]
        return Other(tuple(inner)) if inner else NOTHING

    def field(self, node: Syntax, name: str) -> Node:
        found = node.child_by_field_name(name)
        rule = None if found is None else self.rules.get(found.type)
        return self.lower(found) if found is None or rule is None else rule(self, found)

    def optional(self, node: Syntax, name: str) -> Node | None:
        found = node.child_by_field_name(name)
        return None if found is None else self.lower(found)

    def each(self, nodes: Iterable[Syntax]) -> tuple[Node, ...]:
        return tuple([self.lower(node) for node in nodes])

    def inner(self, node: Syntax) -> Node:
        """For a node that only wraps another."""
        parts = parts_of(node)
        return self.lower(parts[0]) if parts else NOTHING

    def items(self, node: Syntax) -> Node:
        items = self.each(parts_of(node))
        is_data = len(items) > _LITERAL_ITEMS and all(type(item) is Const for item in items)
        return NOTHING if is_data else Items(items)

    def spread(self, node: Syntax) -> Node:
        return Spread(self.inner(node))

    def name(self, node: Syntax) -> Node:
        return Name(self.text(node))

    def number(self, node: Syntax) -> Node:
        text = self.text(node).replace("_", "")
        try:
            return Const(int(text) if text.isdigit() and len(text) < 18 else float(text))
        except ValueError:
            return NOTHING

    def string(self, parts: list[Node]) -> Node:
        """Literal pieces and interpolations as one node."""
        texts = [part.value for part in parts if type(part) is Const and isinstance(part.value, str)]
        if len(texts) < len(parts):
            return Template(tuple(parts))
        return self.literal("".join(texts))

    def literal(self, text: str) -> Const:
        return Const(text[:_STRING_LENGTH])

    def call(
        self, node: Syntax, callee: Node, args: tuple[Node, ...], keywords: tuple[tuple[str, Node], ...] = ()
    ) -> Call:
        self._sites += 1
        if self._function is not None:
            self._function.calls += 1
        return Call(callee, args, keywords, self.line_of(node), self._sites)

    def assign(self, node: Syntax, target: Node, value: Node | None, annotation: Node | None = None) -> Assign:
        name = target.id if type(target) is Name else target.name if type(target) is Attr else ""
        if self._function and type(target) is not Name:
            for part in target.items if type(target) is Items else (target,):
                if type(part) is Attr and type(part.owner) is Name and part.owner.id in self.receivers:
                    self._function.sets[part.name] = None
        if type(value) in MAY_HOLD_SECRETS:
            self.reading.secrets += secret_constants(name, value)
        return Assign(target, value, self.line_of(node), annotation)

    @contextmanager
    def named(self, name: str) -> Iterator[str]:
        """Definitions made inside are named under this one."""
        outer = self._prefix
        yield self._enter(name)
        self._prefix = outer

    def _enter(self, name: str) -> str:
        dotted = self._prefix + name
        count = self._taken[dotted] = self._taken.get(dotted, 0) + 1
        if count > 1:
            dotted += f"#{count}"
        self._prefix = f"{dotted}."
        return dotted

    @contextmanager
    def function(self, name: str, body: Syntax) -> Iterator[FunctionScope]:
        outer, sites, prefix, dotted = self._function, self._sites, self._prefix, self._enter(name)
        scope = self._function = FunctionScope(dotted, outer.unit if outer else dotted, {})
        if outer is None:
            self._sites = 0
        yield scope
        self._function, self._prefix = outer, prefix
        if outer is not None:
            outer.calls += scope.calls
            return
        self._sites = sites
        text = self._without_comments(body, [(body.start_byte, body.end_byte + 1)])  # with the end of its last line
        self.reading.units[dotted] = xxh3_64_hexdigest(text)
        # Which attributes a method sets is looked up without entering it, so that belongs to the outline.
        self._attributes.update(f"{dotted} {' '.join(scope.sets)}\n".encode())
        self._pass_over(body)

    def _pass_over(self, body: Syntax) -> None:
        self._outlined.append((self._outlined_to, body.start_byte))
        self._outlined_to = max(self._outlined_to, body.end_byte)

    def _without_comments(self, root: Syntax, ranges: list[tuple[int, int]]) -> bytes:
        pieces = []
        for start, end in ranges:
            for found in _COMMENT_LINE.finditer(self._padded, start, end + 1):
                node = root.descendant_for_byte_range(found.start(1) - 1, found.end(1) - 1)
                if node is not None and node.type == "comment" and node.start_byte == found.start(1) - 1:
                    pieces.append(self.source[start : found.start()])
                    start = found.end()
            pieces += (self.source[start:end], b"\0")
        return b"".join(pieces)

    def finish(self, root: Syntax, code: Iterable[Node]) -> None:
        self.reading.code = tuple(code)
        outside = [*self._outlined, (self._outlined_to, len(self.source))]
        self.reading.frame = xxh3_64_hexdigest(b"\0".join([self.source[start:end] for start, end in outside]))
        if self.keeps_code:  # other files are evaluated again when this digest changes
            self.reading.units[""] = (
                xxh3_64_hexdigest(self._without_comments(root, outside)) + self._attributes.hexdigest()
            )
        self.reading.references += path_references(root, self.source)
        self.reading.references += conventions_in_code(self.source.decode(errors="replace"))
        self.reading.fault_line = first_fault(root)
        self.reading.symbols.sort(key=lambda symbol: (symbol.first_line, -symbol.last_line))
