"""JS and TS expressions, patterns and types as `model.code`."""

from functools import cached_property

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from archmap.lib.languages.lowering import NOTHING, Lowering, parts_of
from archmap.lib.languages.reading import Reading
from archmap.lib.languages.script.loaders import LOADERS, names_of_require
from archmap.lib.model.code import (
    SELF,
    WHOLE_MODULE,
    Assign,
    Attr,
    Binary,
    Call,
    Choice,
    Const,
    Imported,
    Index,
    Items,
    Name,
    Node,
    Other,
    Record,
    Template,
    spelled,
)
from archmap.lib.model.facts import DESCRIBED, HOLE, Import

_OPERATORS = {"||": "or", "??": "or", "&&": "and", "===": "==", "!==": "!="}
_ESCAPED = {"\\n": "\n", "\\t": "\t", "\\\n": ""}


class ScriptExpressions(Lowering):
    receivers = (SELF,)
    _callee = ""  # the function whose first argument is being lowered

    def __init__(self, source: bytes, reading: Reading) -> None:
        super().__init__(source, reading)
        self.type_names: set[str] = set()
        self.value_names: set[str] = set()

    def name(self, node: Syntax) -> Node:
        text = self.text(node)
        (self.type_names if node.type == "type_identifier" else self.value_names).add(text)
        return Name(text)

    on_identifier = on_type_identifier = on_shorthand_property_identifier = name
    on_predefined_type = on_this = on_super = on_meta_property = Lowering.name
    on_shorthand_property_identifier_pattern = Lowering.name
    on_number = Lowering.number
    on_parenthesized_expression = on_non_null_expression = on_decorator = on_computed_property_name = Lowering.inner
    on_type_annotation = on_parenthesized_type = on_literal_type = on_readonly_type = Lowering.inner
    on_array = on_array_pattern = on_tuple_type = Lowering.items
    on_spread_element = on_rest_pattern = Lowering.spread

    def on_true(self, node: Syntax) -> Node:
        return Const(True)

    def on_false(self, node: Syntax) -> Node:
        return Const(False)

    def on_null(self, node: Syntax) -> Node:
        return Const(None)

    on_undefined = on_null

    def on_regex(self, node: Syntax) -> Node:
        return self.call(node, Name("RegExp"), (Const(self.text(node.child_by_field_name("pattern"))),))

    def on_as_expression(self, node: Syntax) -> Node:
        parts = parts_of(node)
        self.each(parts[1:])  # the type may hold an import()
        return self.lower(parts[0])

    on_satisfies_expression = on_as_expression

    def on_type_assertion(self, node: Syntax) -> Node:
        return self.lower(parts_of(node)[-1])

    def on_string(self, node: Syntax) -> Node:
        callee, self._callee = self._callee, ""
        if (
            (node.text or b"")[1:2] == b"/"
            and node.parent
            and node.parent.type in ("literal_type", "property_signature")
        ):
            callee = DESCRIBED
        lowered = self.quoted(node)
        pieces = lowered.parts if type(lowered) is Template else (lowered,)
        self.reading.mention(
            "".join(str(p.value) if type(p) is Const else HOLE for p in pieces), self.line_of(node), callee
        )
        return lowered

    on_template_string = on_string

    def quoted(self, node: Syntax) -> Node:
        pieces: list[Node] = []
        for part in node.named_children:
            if part.type == "template_substitution":
                pieces.append(self.inner(part))
            elif part.type == "escape_sequence":
                text = self.text(part)
                pieces.append(Const(_ESCAPED.get(text, text[1:] if len(text) == 2 else text)))
            else:
                pieces.append(self.literal(self.text(part)))
        return self.string(pieces)

    def on_member_expression(self, node: Syntax) -> Node:
        return Attr(self.field(node, "object"), self.text(node.child_by_field_name("property")))

    def on_nested_type_identifier(self, node: Syntax) -> Node:
        return Attr(self.field(node, "module"), self.text(node.child_by_field_name("name")))

    def on_subscript_expression(self, node: Syntax) -> Node:
        return Index(self.field(node, "object"), self.field(node, "index"), self.line_of(node))

    def on_generic_type(self, node: Syntax) -> Node:
        return self.with_type_arguments(self.field(node, "name"), node)

    def with_type_arguments(self, owner: Node, node: Syntax) -> Node:
        arguments = self.each(parts_of(node.child_by_field_name("type_arguments")))
        if not arguments:
            return owner
        return Index(owner, arguments[0] if len(arguments) == 1 else Items(arguments), self.line_of(node))

    def on_array_type(self, node: Syntax) -> Node:
        return Index(Name("Array"), self.inner(node), self.line_of(node))

    def on_union_type(self, node: Syntax) -> Node:
        members = self.each(parts_of(node))
        return Binary("|", *members) if len(members) == 2 else members[0]

    def on_object_type(self, node: Syntax) -> Node:
        members = [part for part in parts_of(node) if part.type == "property_signature"]
        self.each(part for part in parts_of(node) if part.type != "property_signature")
        return Record(tuple((self.key(part.child_by_field_name("name")), self.field(part, "type")) for part in members))

    def on_call_expression(self, node: Syntax) -> Node:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        # The grammar reads `await f<T>()` as `(await f)<T>()`.
        awaited = function is not None and function.type == "await_expression"
        callee = Name("import") if function is not None and function.type == "import" else self.lower(function)
        self.field(node, "type_arguments")
        given = node.child_by_field_name("arguments")
        arguments = [given] if given is not None and given.type == "template_string" else parts_of(given)
        name = callee.name if type(callee) is Attr else callee.id if type(callee) is Name else ""
        if arguments and arguments[0].type in ("string", "template_string"):
            if found := self._loaded(callee, arguments[0]):
                return found
            self._callee = name
        call = self.call(node, callee, self.each(arguments))
        # In a chain over several lines, a call stands where its method is named.
        line = self.last_line_of(function) if function is not None and type(callee) is Attr else call.line
        return replace(call, awaited=awaited, line=line)

    on_new_expression = on_call_expression

    @cached_property
    def _requires(self) -> set[str]:
        return names_of_require(self.source)

    def _loaded(self, callee: Node, argument: Syntax) -> Node | None:
        """Notes the import that a call makes, if any. Gives the module where that is the call's value."""
        if type(callee) is Call:  # `createRequire(url)("./x")`
            how = "require" if spelled(callee.callee).endswith("createRequire") else ""
        else:
            how = spelled(callee) if type(callee.owner if type(callee) is Attr else callee) is Name else ""
        is_require = how in self._requires
        if type(callee) is Attr and how.partition(".")[0] in self._requires:
            how = f"require.{callee.name}"
        if not (is_require or how == "import" or how in LOADERS):
            return None
        if any(part.type == "template_substitution" for part in argument.named_children):
            return None
        specifier = self.text(argument)[1:-1]
        found = Import(specifier, self.line_of(argument), kind="static" if is_require else "dynamic")
        self.reading.imports.append(replace(found, deferred="lazy") if self._function else found)
        return None if how in LOADERS else Imported(specifier, WHOLE_MODULE if is_require else "")

    def on_jsx_opening_element(self, node: Syntax) -> Node:
        tag, attributes = self.field(node, "name"), node.children_by_field_name("attribute")
        props = Record(tuple(map(self._prop, attributes)))
        is_component = type(tag) is Attr or (type(tag) is Name and not tag.id[:1].islower())
        return Other((tag if is_component else NOTHING, props), "jsx", self.line_of(node))

    on_jsx_self_closing_element = on_jsx_opening_element
    on_jsx_expression = Lowering.inner

    def _prop(self, node: Syntax) -> tuple[Node | None, Node]:
        if node.type != "jsx_attribute":
            return None, self.lower(node)
        name, *given = parts_of(node)
        return Const(self.text(name)), self.lower(given[0]) if given else Const(True)

    def on_await_expression(self, node: Syntax) -> Node:
        value = self.inner(node)
        return replace(value, awaited=True) if type(value) is Call else value

    def on_binary_expression(self, node: Syntax) -> Node:
        operator = self.text(node.child_by_field_name("operator"))
        return Binary(_OPERATORS.get(operator, operator), self.field(node, "left"), self.field(node, "right"))

    def on_unary_expression(self, node: Syntax) -> Node:
        operator, value = self.text(node.child_by_field_name("operator")), self.field(node, "argument")
        if operator == "-" and type(value) is Const and isinstance(value.value, int | float):
            return Const(-value.value)
        return Other((value,), "not" if operator == "!" else "")

    def on_ternary_expression(self, node: Syntax) -> Node:
        return Choice(self.field(node, "condition"), self.field(node, "consequence"), self.field(node, "alternative"))

    def on_augmented_assignment_expression(self, node: Syntax) -> Node:
        target, operator = self.field(node, "left"), self.text(node.child_by_field_name("operator"))[:-1]
        return Assign(
            target, Binary(_OPERATORS.get(operator, operator), target, self.field(node, "right")), self.line_of(node)
        )

    def on_assignment_pattern(self, node: Syntax) -> Node:
        """A target with a default is `target or default`."""
        return Binary("or", self.field(node, "left"), self.field(node, "right"))

    def on_object_pattern(self, node: Syntax) -> Node:
        entries: list[tuple[Node | None, Node]] = []
        for part in parts_of(node):
            if part.type == "pair_pattern":
                entries.append((self.key(part.child_by_field_name("key")), self.field(part, "value")))
            elif part.type == "object_assignment_pattern":
                entries.append((self.key(part.child_by_field_name("left")), self.on_assignment_pattern(part)))
            elif part.type == "rest_pattern":
                entries.append((None, self.inner(part)))
            else:
                entries.append((self.key(part), self.name(part)))
        return Record(tuple(entries))

    def key(self, node: Syntax | None) -> Node:
        if node is None:
            return NOTHING
        return (
            self.lower(node) if node.type in ("computed_property_name", "string", "number") else Const(self.text(node))
        )
