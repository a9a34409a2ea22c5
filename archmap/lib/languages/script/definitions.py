"""JS and TS functions, classes and object literals as `model.code`. Each takes the name that it is assigned to."""

import re
from abc import ABC, abstractmethod

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from archmap.lib.languages.lowering import NOTHING, parts_of
from archmap.lib.languages.reading import first_paragraph, one_line
from archmap.lib.languages.script.expressions import ScriptExpressions
from archmap.lib.model.code import (
    SELF,
    Assign,
    Attr,
    Binary,
    Call,
    Class,
    Const,
    Function,
    Name,
    Node,
    Parameter,
    Record,
    Return,
    Spread,
)
from archmap.lib.model.facts import Symbol

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_ANONYMOUS = "<function>"
_WRAPPERS = frozenset({"parenthesized_expression", "as_expression", "satisfies_expression"})
_DECLARING = frozenset(
    {"variable_declarator", "lexical_declaration", "variable_declaration", "export_statement", "pair"}
)


class ScriptDefinitions(ScriptExpressions, ABC):
    @abstractmethod
    def block(self, node: Syntax | None) -> tuple[Node, ...]: ...

    def value_named(self, node: Syntax | None, name: str) -> Node:
        while node is not None and node.type in _WRAPPERS and node.named_child_count:
            self.each(parts_of(node)[1:])
            node = parts_of(node)[0]
        if node is None or not name:
            return self.lower(node)
        if node.type in FUNCTIONS:
            return self.function_named(node, name)
        if node.type == "class":
            return self.class_named(node, name)
        if node.type == "object":
            with self.named(name):
                return self.on_object(node)
        if node.type == "call_expression":
            arguments = parts_of(node.child_by_field_name("arguments"))
            function = node.child_by_field_name("function")
            if len(arguments) == 1 and arguments[0].type in FUNCTIONS and function and function.type == "identifier":
                return self.call(node, self.name(function), (self.function_named(arguments[0], name),))  # a wrapper
        return self.lower(node)

    def on_arrow_function(self, node: Syntax) -> Node:
        return self.function_named(node, self.text(node.child_by_field_name("name")) or _ANONYMOUS)

    on_function_expression = on_generator_function = on_arrow_function

    def on_class(self, node: Syntax) -> Node:
        return self.class_named(node, self.text(node.child_by_field_name("name")) or "<class>")

    def on_object(self, node: Syntax) -> Node:
        entries: list[tuple[Node | None, Node]] = []
        for part in parts_of(node):
            if part.type == "pair":
                key, value = self.key(part.child_by_field_name("key")), part.child_by_field_name("value")
                name = str(key.value) if type(key) is Const else ""
                is_definition = value is not None and (value.type in FUNCTIONS or value.type == "call_expression")
                entries.append((key, self.value_named(value, name if is_definition else "")))
            elif part.type == "method_definition":
                name = self.text(part.child_by_field_name("name")).strip("'\"")
                entries.append((Const(name), self.function_named(part, name)))
            elif part.type == "spread_element":
                entries.append((None, self.inner(part)))
            else:
                entries.append((self.key(part), self.name(part)))
        return Record(tuple(entries))

    def function_named(self, node: Syntax, name: str, decorators: tuple[Node, ...] = (), first_line: int = 0) -> Node:
        body = node.child_by_field_name("body")
        listed = node.child_by_field_name("parameters")
        declared = parts_of(listed) if listed else node.children_by_field_name("parameter")
        parameters, returns = tuple(map(self._parameter, declared)), self.optional(node, "return_type")
        if body is None:
            return NOTHING
        with self.function(name, body) as scope:
            # `constructor(private x: X)` declares a field.
            code: tuple[Node, ...] = tuple(
                self.assign(part, Attr(Name(SELF), parameter.name), Name(parameter.name))
                for part, parameter in zip(declared, parameters, strict=True)
                if name == "constructor"
                and any(c.type in ("accessibility_modifier", "readonly") for c in part.children)
            )
            code += (
                self.block(body) if body.type == "statement_block" else (Return(self.lower(body), self.line_of(body)),)
            )
        modifiers = {part.type for part in node.children[:4]}
        decorators += (Name("property"),) if "get" in modifiers else ()
        decorators += (Name("setter"),) if "set" in modifiers else ()
        decorators += (Name("classmethod"),) if "static" in modifiers else ()
        if name != _ANONYMOUS:
            signature = f"({', '.join(map(self.text, declared))}){self.text(node.child_by_field_name('return_type'))}"
            self._add_symbol(node, scope.name, signature, first_line)
        sets = tuple(scope.sets)
        return Function(
            scope.name,
            parameters,
            code,
            self.line_of(node),
            scope.unit,
            decorators,
            returns,
            sets,
            scope.calls,
            self.last_line_of(node),
        )

    def _parameter(self, node: Syntax) -> Parameter:
        target = self.lower(node.child_by_field_name("pattern") or node)
        annotation, default = self.optional(node, "type"), self.optional(node, "value")
        decorators, is_optional = self.decorators(node), node.type == "optional_parameter"
        if type(target) is Spread and type(target.value) is Name:
            return Parameter(target.value.id, annotation, kind="rest")
        if type(target) is Name:
            return Parameter(target.id, annotation, default, decorators=decorators, is_optional=is_optional)
        return Parameter("", annotation, default, pattern=target, decorators=decorators, is_optional=is_optional)

    def decorators(self, node: Syntax) -> tuple[Node, ...]:
        return self.each(node.children_by_field_name("decorator"))

    def class_named(self, node: Syntax, name: str) -> Node:
        """Also an interface or an enum."""
        holder = node.parent if node.parent is not None and node.parent.type == "export_statement" else node
        decorators = self.decorators(node) + (self.decorators(holder) if holder != node else ())
        heritage = [part for part in parts_of(node) if part.type in ("class_heritage", "extends_type_clause")]
        bases: list[Node] = []
        for clause in (part for whole in heritage for part in parts_of(whole)):
            if clause.type == "extends_clause":
                bases.append(self.with_type_arguments(self.field(clause, "value"), clause))
            elif clause.type == "implements_clause":
                self.type_names.update(re.findall(r"[\w$]+", self.text(clause)))
            else:
                bases.append(self.lower(clause))
        with self.named(name) as dotted:
            body = self._members(node.child_by_field_name("body"))
        self._add_symbol(node, dotted, " ".join(map(self.text, heritage)), self.line_of(holder), is_class=True)
        return Class(
            dotted,
            tuple(bases),
            (),
            body,
            self.line_of(node.child_by_field_name("name") or node),
            decorators,
            self.last_line_of(node),
        )

    def _members(self, body: Syntax | None) -> tuple[Node, ...]:
        members: list[Node] = []
        waiting: list[Syntax] = []  # a method's decorators are its siblings
        for part in parts_of(body):
            name = self.text(part.child_by_field_name("name") or part).strip("'\"")
            if part.type == "decorator":
                waiting.append(part)
            elif part.type == "method_definition":
                method = self.function_named(
                    part, name, self.each(waiting), self.line_of(waiting[0] if waiting else part)
                )
                members.append(Assign(Name(name), method, self.line_of(part)))
                waiting = []
            elif part.type in ("public_field_definition", "property_signature", "enum_assignment"):
                given = part.child_by_field_name("value")
                value = None if given is None else self.value_named(given, name)
                annotation = self.optional(part, "type")
                if annotation is not None and any(mark.type == "?" for mark in part.children):
                    annotation = Binary("|", annotation, Const(None))
                member = self.assign(part.child_by_field_name("name") or part, Name(name), value, annotation)
                members.append(replace(member, decorators=self.decorators(part)))
            elif part.type == "property_identifier":
                members.append(Assign(Name(name), None, self.line_of(part)))
            elif type(other := self.lower(part)) is Call:
                members.append(other)
        return tuple(members)

    def _add_symbol(self, node: Syntax, name: str, signature: str, first_line: int, *, is_class: bool = False) -> None:
        lines = (self.line_of(node), first_line or self.line_of(node), self.last_line_of(node))
        while node.parent is not None and node.parent.type in _DECLARING:
            node = node.parent
        before = node.prev_named_sibling
        while before is not None and before.type == "decorator":
            before = before.prev_named_sibling
        doc = self.doc_comment(before)
        self.reading.symbols.append(Symbol(name, "class" if is_class else "function", *lines, one_line(signature), doc))

    def doc_comment(self, node: Syntax | None) -> str:
        if node is None or not self.source.startswith(b"/**", node.start_byte) or node.type != "comment":
            return ""
        text = re.sub(r"(?m)^\s*\*+ ?|@(?:file(?:overview)?|description) ", "", self.text(node)[3:-2])
        return first_paragraph(text)
