"""Python expressions as `model.code`."""

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from archmap.lib.languages.lowering import NOTHING, Lowering, parts_of
from archmap.lib.model.code import (
    Assign,
    Attr,
    Binary,
    Call,
    Choice,
    Comprehension,
    Const,
    Function,
    Index,
    Items,
    Name,
    Node,
    Other,
    Parameter,
    Record,
    Return,
    Spread,
)
from archmap.lib.model.regexes import lazy

_ESCAPE = lazy(r"\\([\\'\"nt\n])")
_ESCAPED = {"n": "\n", "t": "\t", "\n": ""}


class PythonExpressions(Lowering):
    receivers = ("self", "cls")

    on_integer = on_float = Lowering.number
    on_parenthesized_expression = on_type = on_as_pattern_target = on_decorator = on_if_clause = Lowering.inner
    on_list = on_tuple = on_set = on_expression_list = Lowering.items
    on_pattern_list = on_tuple_pattern = on_list_pattern = Lowering.items
    on_list_splat = on_list_splat_pattern = on_parenthesized_list_splat = Lowering.spread

    def on_identifier(self, node: Syntax) -> Node:
        text = self._characters[node.start_byte : node.end_byte]
        return Name(text if text.isascii() else self.text(node))

    def on_true(self, node: Syntax) -> Node:
        return Const(True)

    def on_false(self, node: Syntax) -> Node:
        return Const(False)

    def on_none(self, node: Syntax) -> Node:
        return Const(None)

    def on_string(self, node: Syntax) -> Node:
        text = self.text(node)
        content = text[1:-1]
        if text[:1] in "\"'" and text[1:2] != text[0] and "\\" not in content and not node.has_error:  # the usual kind
            return self.literal(content)
        return self.string(self._pieces(node))

    def on_concatenated_string(self, node: Syntax) -> Node:
        return self.string([piece for part in parts_of(node) for piece in self._pieces(part)])

    def _pieces(self, node: Syntax) -> list[Node]:
        pieces: list[Node] = []
        prefix = ""
        for part in node.named_children:
            kind = part.type
            if kind == "string_start":
                prefix = self.text(part).lower()
            elif kind == "interpolation":
                pieces.append(self._interpolated(part))
            elif kind == "string_content":
                text = self.text(part)
                if "\\" in text and "r" not in prefix:
                    text = _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), text)
                pieces.append(self.literal(text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text))
        return pieces

    def _interpolated(self, node: Syntax) -> Node:
        """With the fields of its format, as in `{price:.{digits}f}`."""
        value, fields = self.field(node, "expression"), parts_of(node.child_by_field_name("format_specifier"))
        return Other((value, *map(self._interpolated, fields))) if fields else value

    def on_attribute(self, node: Syntax) -> Node:
        return Attr(self.field(node, "object"), self.text(node.child_by_field_name("attribute")))

    def on_member_type(self, node: Syntax) -> Node:
        return Attr(self.inner(node), self.text(node.named_children[-1]))

    def on_subscript(self, node: Syntax) -> Node:
        return self._index(node, self.field(node, "value"), node.children_by_field_name("subscript"))

    def on_generic_type(self, node: Syntax) -> Node:
        return self._index(node, self.inner(node), parts_of(node.named_children[-1]))

    def _index(self, node: Syntax, owner: Node, keys: list[Syntax]) -> Node:
        return Index(owner, self.lower(keys[0]) if len(keys) == 1 else Items(self.each(keys)), self.line_of(node))

    def on_union_type(self, node: Syntax) -> Node:
        return Binary("|", self.inner(node), self.lower(node.named_children[-1]))

    def on_call(self, node: Syntax) -> Node:
        return self.call(node, self.field(node, "function"), *self.arguments(node.child_by_field_name("arguments")))

    def arguments(self, node: Syntax | None) -> tuple[tuple[Node, ...], tuple[tuple[str, Node], ...]]:
        if node is not None and node.type == "generator_expression":
            return (self.lower(node),), ()
        args, keywords = [], []
        for part in () if node is None else node.named_children:
            kind = part.type
            if kind == "keyword_argument":
                keywords.append((self.text(part.child_by_field_name("name")), self.field(part, "value")))
            elif kind == "dictionary_splat":
                keywords.append(("", self.inner(part)))
            elif kind != "comment":
                args.append(self.lower(part))
        return tuple(args), tuple(keywords)

    def on_await(self, node: Syntax) -> Node:
        value = self.inner(node)
        return replace(value, awaited=True) if type(value) is Call else value

    def on_binary_operator(self, node: Syntax) -> Node:
        operator = self.text(node.child_by_field_name("operator"))
        return Binary(operator, self.field(node, "left"), self.field(node, "right"))

    on_boolean_operator = on_binary_operator

    def on_comparison_operator(self, node: Syntax) -> Node:
        operands = self.each(parts_of(node))
        if len(operands) != 2:
            return Other(operands)
        return Binary(self.text(node.child_by_field_name("operators")), operands[0], operands[1])

    def on_not_operator(self, node: Syntax) -> Node:
        return Other((self.field(node, "argument"),), "not")

    def on_unary_operator(self, node: Syntax) -> Node:
        value = self.field(node, "argument")
        if type(value) is Const and isinstance(value.value, int | float) and self.text(node).startswith("-"):
            return Const(-value.value)
        return Other((value,))

    def on_conditional_expression(self, node: Syntax) -> Node:
        parts = self.each(parts_of(node))
        return Choice(parts[1], parts[0], parts[2]) if len(parts) == 3 else Other(parts)

    def on_named_expression(self, node: Syntax) -> Node:
        return Assign(self.field(node, "name"), self.field(node, "value"), self.line_of(node))

    def on_yield(self, node: Syntax) -> Node:
        return Return(self.inner(node), self.line_of(node), yields=True)

    def on_dictionary(self, node: Syntax) -> Node:
        return Record(
            tuple(
                (self.field(part, "key"), self.field(part, "value"))
                if part.type == "pair"
                else (None, self.inner(part))
                for part in parts_of(node)
            )
        )

    def on_list_comprehension(self, node: Syntax) -> Node:
        body, *clauses = parts_of(node)
        key = self.field(body, "key") if body.type == "pair" else None
        element = self.lower(body) if key is None else self.field(body, "value")
        result: Node = NOTHING
        tests: list[Node] = []
        for clause in reversed(clauses):
            if clause.type == "for_in_clause":
                target, source = self.field(clause, "left"), self.field(clause, "right")
                result = Comprehension(element, target, source, tuple(tests), key)
                element, key, tests = Spread(result), None, []
            else:
                tests.insert(0, self.lower(clause))
        return result

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_lambda(self, node: Syntax) -> Node:
        parameters = self.parameters(node)
        body = node.child_by_field_name("body") or node
        with self.function("<function>", body) as scope:
            result = Return(self.field(node, "body"), self.line_of(body))
        return Function(
            scope.name,
            parameters,
            (result,),
            self.line_of(node),
            scope.unit,
            size=scope.calls,
            last_line=self.last_line_of(node),
        )

    def parameters(self, function: Syntax) -> tuple[Parameter, ...]:
        parameters = []
        by_keyword = False
        for part in parts_of(function.child_by_field_name("parameters")):
            if part.type == "identifier":
                parameters.append(Parameter(self.text(part), None, None, "keyword" if by_keyword else "plain"))
                continue
            name = self.text(part.named_children[0] if part.type.endswith("_parameter") else part)
            annotation, default = self.optional(part, "type"), self.optional(part, "value")
            if name.startswith("**"):
                parameters.append(Parameter(name[2:], annotation, kind="keywords"))
            elif name.startswith("*"):
                by_keyword = True
                if name != "*":
                    parameters.append(Parameter(name[1:], annotation, kind="rest"))
            elif name != "/":
                parameters.append(Parameter(name, annotation, default, "keyword" if by_keyword else "plain"))
        return tuple(parameters)
