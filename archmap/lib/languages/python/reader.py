"""Python, through tree-sitter, which reads syntax newer than the running interpreter and recovers from errors."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from archmap.lib.languages.lowering import NOTHING, FunctionScope, parts_of
from archmap.lib.languages.python.expressions import PythonExpressions
from archmap.lib.languages.python.grammar import STRING_OR_COMMENT, only_imports, parsed
from archmap.lib.languages.python.links import links
from archmap.lib.languages.reading import COMMAND, Reading, first_paragraph, one_line
from archmap.lib.model.code import (
    EVERY_NAME,
    UNUSED,
    Assign,
    Binary,
    Class,
    Const,
    Function,
    Handler,
    If,
    Imported,
    Loop,
    Name,
    Node,
    Other,
    Raise,
    Return,
    Try,
)
from archmap.lib.model.facts import HOLE, Import, Symbol
from archmap.lib.model.regexes import lazy, offsets_of

_With = Literal["with", "async with"]
_BEFORE_STRING = lazy(r"(?i)([rbfut]{0,2})(?:\s*(?:=lru|=htap|=eman)?\s*\((\w+))?")  # matched on reversed text
_INTERPOLATION = lazy(r"\{[^{}]*\}")
_DEFINING_OR_IMPORTING = (b"def", b"class", b"import")
_IMPORTING_CALLS = ("import_module", "__import__", "importorskip", "run_module")
_RENAMED_CALL = lazy(r"import_module as (\w+)")
_OWN_PACKAGE = lazy(r"^\{__(?:package|name)__\}(?=\.)")
_TYPE_CHECKING = lazy(r"(?:\w+\.)?TYPE_CHECKING")
_IS_MAIN = lazy(r"__name__ ?== ?.__main__.")
_AFTER_MODULE = lazy(r"""\s*(?:\)|,(?:\s*(?:package\s*=\s*)?["']([\w.]+)["'])?)""")


def read(text: str, reading: Reading, *, with_code: bool) -> None:
    source = text.encode(errors="replace")
    root = parsed(source)
    lowering = (PythonLowering if with_code else PythonOutline)(source, reading)
    reading.doc = lowering.docstring(root)
    lowering.finish(root, lowering.block(root))
    if root.has_error:
        recovered, found = Reading(), {(known.specifier, known.names) for known in reading.imports}
        PythonOutline(source, recovered).block(only_imports(source))
        reading.imports += (new for new in recovered.imports if (new.specifier, new.names) not in found)
    _read_strings(text, reading)


def _read_strings(text: str, reading: Reading) -> None:
    """Lexed rather than lowered, since the expressions of tests, most of a project's text, are never lowered."""
    line, counted_to = 1, 0
    importing = [name for name in _IMPORTING_CALLS if name in text]
    importing += _RENAMED_CALL.findall(text) if importing else ()
    strings = list(STRING_OR_COMMENT.finditer(text))
    reading.links += links(text, strings)
    for match in strings:
        content = match[1] or match[2]
        if not content or not (importing or "." in content or "/" in content or ":" in content):
            continue
        if " " in content and "{" not in content and not COMMAND.match(content):
            continue
        start = match.start()
        before = _BEFORE_STRING.match(text[max(0, start - 80) : start][::-1])
        prefix, callee = (before[1], (before[2] or "")[::-1]) if before else ("", "")
        line, counted_to = line + text.count("\n", counted_to, start), start
        if callee in importing and (module := _module_named(content, _AFTER_MODULE.match(text, match.end()))):
            reading.imports.append(Import(module, line, kind="dynamic"))
        if "f" in prefix.lower():
            content = _INTERPOLATION.sub(HOLE, content)
        reading.mention(content, line, callee)


def _module_named(argument: str, following: re.Match[str] | None) -> str:
    """A relative name starts from the package that the next argument spells, or else from the file's own."""
    name = _OWN_PACKAGE.sub("", argument)
    if following is None or not re.fullmatch(r"[\w.]*\w", name):
        return ""
    if following[1] and (levels := len(name) - len(name.lstrip("."))):
        return f"{following[1].rsplit('.', levels - 1)[0]}.{name[levels:]}"
    return name


class PythonLowering(PythonExpressions):
    _typing_only = _main_only = False

    def block(self, node: Syntax | None) -> tuple[Node, ...]:
        lowered: list[Node] = []
        for part in () if node is None else node.named_children:
            kind = part.type
            if kind == "expression_statement":
                for expression in part.named_children:
                    if (value := self.lower(expression)) is not NOTHING and type(value) is not Const:
                        lowered.append(value)
            elif kind == "return_statement":
                lowered.append(self.on_return_statement(part))
            elif kind != "comment":
                lowered += self.statement(part)
        return tuple(lowered)

    def body(self, node: Syntax, name: str = "body") -> tuple[Node, ...]:
        return self.block(node.child_by_field_name(name))

    def statement(self, node: Syntax) -> Iterator[Node]:
        match node.type:
            case "function_definition" | "class_definition":
                yield self._definition(node, node, ())
            case "decorated_definition":
                *decorators, definition = parts_of(node)
                yield self._definition(definition, node, self.each(decorators))
            case "import_statement" | "import_from_statement":
                yield from self._imports(node)
            case "if_statement":
                yield from self._branches([node, *node.children_by_field_name("alternative")])
            case "for_statement" | "while_statement":
                source = node.child_by_field_name("right") or node.child_by_field_name("condition")
                target = self.optional(node, "left")
                yield Loop(target, self.lower(source), self.condition(source), self.body(node), self.line_of(node))
                if otherwise := node.child_by_field_name("alternative"):
                    yield from self.body(otherwise)
            case "try_statement":
                yield from self._try(node)
            case "with_statement":
                keyword: _With = "async with" if node.children[0].type == "async" else "with"
                for item in parts_of(parts_of(node)[0]):
                    yield replace(
                        self._with_item(item, keyword), lines_held=self.last_line_of(node) - self.line_of(item)
                    )
                yield from self.body(node)
            case "match_statement":
                yield from self._cases(node)
            case "ERROR" | "block":
                yield from self.block(node)
            case _:
                if (simple := self.lower(node)) is not NOTHING:
                    yield simple

    def on_assignment(self, node: Syntax) -> Node:
        return self.assign(node, self.field(node, "left"), self.optional(node, "right"), self.optional(node, "type"))

    on_type_alias_statement = on_assignment

    def on_augmented_assignment(self, node: Syntax) -> Node:
        target, operator = self.field(node, "left"), self.text(node.child_by_field_name("operator"))[:-1]
        return Assign(target, Binary(operator, target, self.field(node, "right")), self.line_of(node))

    def on_return_statement(self, node: Syntax) -> Node:
        return Return(self.inner(node) if node.named_child_count else None, self.line_of(node))

    def on_raise_statement(self, node: Syntax) -> Node:
        return Raise(self.inner(node) if node.named_child_count else None, self.line_of(node))

    def docstring(self, block: Syntax | None) -> str:
        first = block.named_child(0) if block is not None and block.named_child_count else None
        while first is not None and first.type == "comment":
            first = first.next_named_sibling
        string = first.named_child(0) if first is not None and first.type == "expression_statement" else None
        if string is None or string.type != "string" or string.named_child_count != 3:
            return ""
        return first_paragraph(self.text(string.named_child(1)))

    def _definition(self, node: Syntax, whole: Syntax, decorators: tuple[Node, ...]) -> Node:
        name, body, line = (
            self.text(node.child_by_field_name("name")),
            node.child_by_field_name("body"),
            self.line_of(node),
        )
        if body is None:
            return NOTHING
        value: Class | Function
        if node.type == "class_definition":
            bases = node.child_by_field_name("superclasses")
            signature = self.text(bases)
            arguments = self.arguments(bases)
            with self.named(name) as dotted:
                value = Class(dotted, *arguments, self.block(body), line, decorators, self.last_line_of(node))
        else:
            returns = node.child_by_field_name("return_type")
            signature = self.text(node.child_by_field_name("parameters"))
            signature += f" -> {self.text(returns)}" if returns else ""
            parameters, annotation = self.parameters(node), self.optional(node, "return_type")
            with self.function(name, body) as scope:
                code = self.block(body)
            sets = tuple(scope.sets)
            value = Function(
                scope.name,
                parameters,
                code,
                line,
                scope.unit,
                decorators,
                annotation,
                sets,
                scope.calls,
                self.last_line_of(node),
            )
        self._add_symbol(value, whole, signature, body)
        return Assign(Name(name), value, line)

    def _add_symbol(self, value: Class | Function, whole: Syntax, signature: str, body: Syntax) -> None:
        if "#" in signature:
            signature = re.sub(r"(?m)\s+# .*$", "", signature)
        signature = one_line(signature).replace("( ", "(").replace(", )", ")").replace(" )", ")")
        lines = (value.line, self.line_of(whole), self.last_line_of(whole))
        symbol = Symbol(
            value.name, "class" if type(value) is Class else "function", *lines, signature, self.docstring(body)
        )
        self.reading.symbols.append(symbol)

    def _imports(self, node: Syntax) -> Iterator[Node]:
        line, module = self.line_of(node), "".join(self.text(node.child_by_field_name("module_name")).split())
        names = []
        for part in node.children_by_field_name("name"):
            alias = self.text(part.child_by_field_name("alias"))
            name = self.text(part.child_by_field_name("name") if alias else part)
            if module:
                names.append((name, alias or name))
                yield Assign(Name(alias or name), Imported(module, name), line)
            else:
                package = name.partition(".")[0]
                self._add_import(name, line, [("", alias or package)])
                yield Assign(Name(alias or package), Imported(name if alias else package), line)
        if module and not names:
            names.append((EVERY_NAME, EVERY_NAME))
            yield Assign(Name(EVERY_NAME), Imported(module), line)
        if module:
            self._add_import(module, line, names)

    def _add_import(self, specifier: str, line: int, names: list[tuple[str, str]]) -> None:
        kind: Literal["type", "static"] = "type" if self._typing_only else "static"
        is_lazy = self._function is not None or self._main_only
        self.reading.imports.append(Import(specifier, line, tuple(names), kind, "lazy" if is_lazy else ""))

    def _branches(self, clauses: list[Syntax]) -> tuple[Node, ...]:
        if not clauses or clauses[0].type == "else_clause":
            return self.body(clauses[0]) if clauses else ()
        condition = clauses[0].child_by_field_name("condition")
        test, text, outer = self.lower(condition), self.condition(condition), (self._typing_only, self._main_only)
        self._typing_only |= _TYPE_CHECKING.fullmatch(text) is not None
        self._main_only |= _IS_MAIN.fullmatch(text) is not None
        body = self.body(clauses[0], "consequence")
        self._typing_only, self._main_only = outer
        return (If(test, text, body, self._branches(clauses[1:]), self.line_of(clauses[0])),)

    def _cases(self, node: Syntax) -> Iterator[Node]:
        subject = node.child_by_field_name("subject")
        yield self.lower(subject)
        for case in parts_of(node.child_by_field_name("body")):
            text = f"{self.condition(subject)} matches {self.condition(next(iter(parts_of(case)), None))}"
            yield If(Other((self.field(case, "guard"),)), text, self.body(case, "consequence"), (), self.line_of(case))

    def _try(self, node: Syntax) -> Iterator[Node]:
        body, handlers = self.body(node), []
        closing: tuple[Node, ...] = ()
        for clause in parts_of(node):
            if clause.type == "except_clause":
                caught = clause.children_by_field_name("value")
                name = self.text(caught[0].child_by_field_name("alias")) if caught else ""
                caught = parts_of(caught[0])[:1] if name else caught
                text = ", ".join(map(self.condition, caught))
                types = self.lower(caught[0]) if len(caught) == 1 else Other(self.each(caught)) if caught else None
                handlers.append(Handler(types, text, name, self.block(parts_of(clause)[-1]), self.line_of(clause)))
            elif clause.type == "else_clause":
                body += self.body(clause)
            elif clause.type == "finally_clause":
                closing = self.block(parts_of(clause)[-1])
        yield Try(body, tuple(handlers))
        yield from closing

    def _with_item(self, item: Syntax, keyword: _With) -> Assign:
        value = item.child_by_field_name("value")
        if value is not None and value.type == "as_pattern":
            return replace(self.assign(item, self.field(value, "alias"), self.inner(value)), enters=keyword)
        return Assign(Name(UNUSED), self.lower(value), self.line_of(item), enters=keyword)


class PythonOutline(PythonLowering):
    """Finds imports and where definitions lie, and passes over the rest."""

    keeps_code = False

    def __init__(self, source: bytes, reading: Reading) -> None:
        super().__init__(source, reading)
        self._keywords = [*offsets_of(_DEFINING_OR_IMPORTING, source), len(source)]

    def _has_keyword(self, node: Syntax) -> bool:
        return self._keywords[bisect_left(self._keywords, node.start_byte)] < node.end_byte

    def block(self, node: Syntax | None) -> tuple[Node, ...]:
        for part in node.named_children if node is not None and self._has_keyword(node) else ():
            kind = part.type
            if kind == "function_definition":
                self._definition(part, part, ())
            elif kind != "expression_statement" and self._has_keyword(part):
                list(self.statement(part))
        return ()

    def _definition(self, node: Syntax, whole: Syntax, decorators: tuple[Node, ...]) -> Node:
        body, is_class = node.child_by_field_name("body"), node.type == "class_definition"
        prefix, outer = self._prefix, self._function
        dotted = self._enter(self.text(node.child_by_field_name("name")))
        if body is not None and not is_class and outer is None:
            self._function = FunctionScope(dotted, dotted, {})
            self._pass_over(body)
        self.block(body)
        self._prefix, self._function = prefix, outer
        lines = (self.line_of(node), self.line_of(whole), self.last_line_of(whole))
        self.reading.symbols.append(Symbol(dotted, "class" if is_class else "function", *lines))
        return NOTHING

    def lower(self, node: Syntax | None) -> Node:
        return NOTHING

    def field(self, node: Syntax, name: str) -> Node:
        return NOTHING
