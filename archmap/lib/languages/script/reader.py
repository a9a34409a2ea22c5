"""JS and TS, through tree-sitter's TypeScript grammars, which also read plain JS and JSX."""

from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from archmap.lib.languages.lowering import NOTHING, parts_of
from archmap.lib.languages.reading import Reading
from archmap.lib.languages.script import loaders
from archmap.lib.languages.script.definitions import ScriptDefinitions
from archmap.lib.languages.script.grammar import parsed
from archmap.lib.model.code import (
    EVERY_NAME,
    EXPORT,
    WHOLE_MODULE,
    Assign,
    Attr,
    Binary,
    Const,
    Handler,
    If,
    Imported,
    Loop,
    Name,
    Node,
    Raise,
    Return,
    Try,
)
from archmap.lib.model.facts import Import
from archmap.lib.model.syntax import target_names

_EXPORTS = Attr(Name("module"), "exports")
_HOISTED = ("function_declaration", "generator_function_declaration")
_CLASS_LIKE = ("class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration")


def read(text: str, reading: Reading, *, with_jsx: bool) -> None:
    source = text.encode(errors="replace")
    root, rejected = parsed(source, with_jsx)
    lowering = ScriptLowering(source, reading)
    first = root.named_child(0) if root.named_child_count else None
    following = first.next_named_sibling if first is not None else None
    if (
        first
        and following
        and (following.type == "import_statement" or lowering.line_of(following) > first.end_point[0] + 2)
    ):
        reading.doc = lowering.doc_comment(first)
    lowering.finish(root, lowering.block(root))
    types = lowering.type_names - lowering.value_names  # TypeScript erases an import of nothing else
    reading.imports = [
        replace(found, deferred="type") if found.names and all(name in types for _, name in found.names) else found
        for found in reading.imports
    ]
    specifiers = {found.specifier for found in reading.imports}
    reading.imports += (found for found in loaders.lexed(rejected, root) if found.specifier not in specifiers)
    reading.imports += loaders.in_comments(source, root)


class ScriptLowering(ScriptDefinitions):
    def block(self, node: Syntax | None) -> tuple[Node, ...]:
        if node is not None and node.type not in ("statement_block", "program", "else_clause", "ERROR"):
            return tuple(self.statement(node))
        lowered = [(part.type not in _HOISTED, tuple(self.statement(part))) for part in parts_of(node)]
        return tuple(statement for _, group in sorted(lowered, key=lambda pair: pair[0]) for statement in group)

    def body(self, node: Syntax, name: str = "body") -> tuple[Node, ...]:
        return self.block(node.child_by_field_name(name))

    def statement(self, node: Syntax) -> Iterator[Node]:
        line = self.line_of(node)
        match node.type:
            case "lexical_declaration" | "variable_declaration":
                yield from map(self._declarator, parts_of(node))
            case "import_statement":
                yield from self._import(node)
            case "export_statement":
                yield from self._export(node)
            case kind if kind in _HOISTED or kind in _CLASS_LIKE:
                name = self.text(node.child_by_field_name("name"))
                yield Assign(
                    Name(name), (self.function_named if kind in _HOISTED else self.class_named)(node, name), line
                )
            case "type_alias_declaration":
                yield Assign(self.field(node, "name"), self.field(node, "value"), line)
            case "if_statement":
                test, text = self._test(node.child_by_field_name("condition"))
                yield If(test, text, self.body(node, "consequence"), self.body(node, "alternative"), line)
            case "for_in_statement":
                target = self.field(node, "left")
                yield Loop(target, *self._test(node.child_by_field_name("right")), self.body(node), line)
            case "for_statement" | "while_statement" | "do_statement":
                yield from self.body(node, "initializer")
                test, text = self._test(node.child_by_field_name("condition"))
                yield Loop(None, test, text, self.body(node) + self.body(node, "increment"), line)
            case "switch_statement":
                yield from self._cases(node)
            case "try_statement":
                yield from self._try(node)
            case "statement_block" | "ERROR":
                yield from self.block(node)
            case _:
                lowered = self.inner(node) if node.type == "expression_statement" else self.lower(node)
                if type(lowered) is not Const:
                    yield from () if lowered is NOTHING else (lowered,)
                elif isinstance(lowered.value, str) and lowered.value.startswith("use "):
                    self.reading.directives.add(lowered.value)

    def on_return_statement(self, node: Syntax) -> Node:
        return Return(self.inner(node) if parts_of(node) else None, self.line_of(node))

    def on_throw_statement(self, node: Syntax) -> Node:
        return Raise(self.inner(node), self.line_of(node))

    def on_import_statement(self, node: Syntax) -> Node:
        """Reached only inside `declare module` and namespaces, whose code is not kept."""
        list(self.statement(node))
        return NOTHING

    on_export_statement = on_import_statement

    def on_assignment_expression(self, node: Syntax) -> Node:
        target = self.field(node, "left")
        name = target.name if type(target) is Attr else target.id if type(target) is Name else ""
        if target in (_EXPORTS, Name("exports")):
            target, name = Name(EXPORT + WHOLE_MODULE), "exports"
        elif type(target) is Attr and target.owner in (_EXPORTS, Name("exports")):
            target = Name(EXPORT + name)
        return self.assign(node, target, self.value_named(node.child_by_field_name("right"), name))

    def _declarator(self, node: Syntax) -> Node:
        target, given = self.field(node, "name"), node.child_by_field_name("value")
        value = None if given is None else self.value_named(given, target.id if type(target) is Name else "")
        return self.assign(node, target, value, self.optional(node, "type"))

    def _test(self, node: Syntax | None) -> tuple[Node, str]:
        if node is not None and node.type == "parenthesized_expression" and parts_of(node):
            node = parts_of(node)[0]
        return self.lower(node), self.condition(node)

    def _cases(self, node: Syntax) -> Iterator[Node]:
        subject, text = self._test(node.child_by_field_name("value"))
        for case in parts_of(node.child_by_field_name("body")):
            label = case.child_by_field_name("value")
            test = Binary("==", subject, self.lower(label)) if label else NOTHING
            body = tuple(lowered for part in case.children_by_field_name("body") for lowered in self.statement(part))
            yield If(test, f"{text} === {self.condition(label) or '…'}", body, (), self.line_of(case))

    def _try(self, node: Syntax) -> Iterator[Node]:
        body = self.body(node)
        handlers = tuple(
            Handler(
                None, "", self.text(clause.child_by_field_name("parameter")), self.body(clause), self.line_of(clause)
            )
            for clause in node.children_by_field_name("handler")
        )
        yield Try(body, handlers)
        for closing in node.children_by_field_name("finalizer"):
            yield from self.body(closing)

    def _import(self, node: Syntax) -> Iterator[Node]:
        source = node.child_by_field_name("source")
        names = []
        for clause in parts_of(node):
            if clause.type == "import_require_clause":
                source = clause.child_by_field_name("source")
                names.append((WHOLE_MODULE, self.text(parts_of(clause)[0])))
            for part in parts_of(clause) if clause.type == "import_clause" else ():
                if part.type == "named_imports":
                    names += self._specifiers(part)
                else:
                    names.append(("default" if part.type == "identifier" else "", self.text(part).split()[-1]))
        yield from self._bind_imports(node, source, names, "")

    def _export(self, node: Syntax) -> Iterator[Node]:
        line, parts = self.line_of(node), parts_of(node)
        names = [name for part in parts if part.type == "export_clause" for name in self._specifiers(part)]
        is_default = any(part.type == "default" for part in node.children)
        if source := node.child_by_field_name("source"):
            names += [("", self.text(part).split()[-1]) for part in parts if part.type == "namespace_export"]
            is_star = any(part.type == "*" for part in node.children)
            yield from self._bind_imports(node, source, [(EVERY_NAME, EVERY_NAME)] if is_star else names, EXPORT)
        elif declaration := node.child_by_field_name("declaration"):
            for declared in self.statement(declaration):
                yield declared
                if is_default and type(declared) is Assign:
                    yield Assign(Name(f"{EXPORT}default"), declared.target, line)
                elif type(declared) is Assign:
                    self.reading.exported += target_names(declared.target)
        elif names:
            yield from (Assign(Name(EXPORT + public), Name(local), line) for local, public in names)
        elif parts:
            value = self.value_named(parts[-1], self.text(parts[-1].child_by_field_name("name")) or "default")
            yield Assign(Name(EXPORT + ("default" if is_default else WHOLE_MODULE)), value, line)

    def _specifiers(self, clause: Syntax) -> Iterator[tuple[str, str]]:
        for part in parts_of(clause):
            name = self.text(part.child_by_field_name("name"))
            bound = self.text(part.child_by_field_name("alias")) or name
            if part.children and part.children[0].type == "type":
                self.type_names.add(bound)
            elif clause.type == "export_clause":
                self.value_names.update((name, bound))
            yield name, bound

    def _bind_imports(
        self, node: Syntax, source: Syntax | None, names: list[tuple[str, str]], prefix: str
    ) -> Iterator[Node]:
        specifier, line = self.text(source)[1:-1], self.line_of(node)
        if not specifier:
            return
        is_type = any(part.type == "type" for part in node.children)
        self.reading.imports.append(Import(specifier, line, tuple(names), "type" if is_type else "static"))
        for name, bound in names:
            if name == EVERY_NAME:
                yield Assign(Name(EVERY_NAME), Imported(specifier), line)
            else:
                yield Assign(Name(prefix + bound), Imported(specifier, name), line)
