"""The value of each kind of expression."""

from __future__ import annotations

import re
from itertools import islice, product
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import FROM_INSIDE
from archmap.lib.etl.flow.values import (
    CONSTANT,
    GONE,
    MAX_TEXTS,
    NONE,
    UNKNOWN,
    Activation,
    Arguments,
    Atom,
    Constant,
    Container,
    Instance,
    Key,
    Library,
    Module,
    Super,
    Type,
    Value,
    join,
    texts,
    union,
    unsure,
)
from archmap.lib.etl.flow.yaml_files import ROOT, names_yaml
from archmap.lib.model.code import (
    SELF,
    Assign,
    Attr,
    Binary,
    Call,
    Choice,
    Comprehension,
    Const,
    Function,
    Imported,
    Index,
    Items,
    Name,
    Node,
    Other,
    Record,
    Return,
    Spread,
    Template,
    walk,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_of
from archmap.lib.model.syntax import last_name, names_in, target_names

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.frameworks import Frameworks
    from archmap.lib.etl.flow.libraries import Libraries
    from archmap.lib.etl.flow.messages import Messages
    from archmap.lib.etl.flow.modules import Modules
    from archmap.lib.etl.flow.objects import Objects
    from archmap.lib.etl.flow.statements import Statements

_LONGEST_NAME = 200
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">=", "is", "is not"}


class Expressions(Part):
    calls: Calls
    containers: Containers
    effects: Effects
    frameworks: Frameworks
    libraries: Libraries
    messages: Messages
    modules: Modules
    objects: Objects
    statements: Statements

    def operation(self, operands: list[Value], separator: str | None = None) -> Value:
        """A leaf combined with run-time data is used. With constants alone it only taints the result."""
        atoms = union(operands)
        keys = tuple(atom for atom in atoms if isinstance(atom, Key))
        self.effects.escape(tuple(atom for atom in atoms if isinstance(atom, Container)))
        is_data = not all(any(isinstance(a, (Key, Constant)) or _is_exact(a) for a in value) for value in operands)
        passed = unsure(tuple(key for key in keys if self.containers.is_mapping(key)))
        if is_data:
            self.effects.use(keys)
        else:
            passed += tuple(key for key in keys if not self.containers.is_mapping(key))
        if separator is None:
            paths = tuple(atom for atom in atoms if isinstance(atom, str) and names_yaml(atom))
            return passed + paths or (UNKNOWN if is_data else CONSTANT)
        choices = list(islice(product(*map(texts, operands)), MAX_TEXTS + 1))
        joined = [_tidy(separator.join(parts)) for parts in choices] + [HOLE] * (len(choices) > MAX_TEXTS)
        return union((passed, (text for text in joined if text != HOLE or not passed)))

    def evaluate(self, node: Node | None) -> Value:
        if type(node) is Name:  # the commonest kinds come first, since a `match` is slow
            return self.variable(node.id)
        if type(node) is Const and isinstance(node.value, str):
            return (node.value,) if len(node.value) <= _LONGEST_NAME else CONSTANT
        if type(node) is Const or node is None:
            return (NONE,) if node is None or node.value is None else CONSTANT
        if type(node) is Call:
            return self._read(node, self._call_node(node))
        if type(node) is Attr:
            return self._read(node, self.objects.attribute(self.evaluate(node.owner), node.name))
        if type(node) is Assign or type(node) is Return:
            return self.statements.perform(node)
        match node:
            case Index():
                return self._read(node, self._index(node))
            case Template(parts):
                return self.operation([self.evaluate(part) for part in parts], "")
            case Binary():
                return self._binary(node)
            case Choice(test, then, otherwise):
                self.test(test)
                return join(self.evaluate(then), self.evaluate(otherwise))
            case Items(items):
                spread = self._arguments(items, ())
                return (self.containers.list_of(id(node), spread.positional, spread.unplaced),)
            case Record():
                return self._record(node)
            case Comprehension():
                return self._comprehension(node)
            case Imported(specifier, name):
                module = self.modules.imported(self.heap.now.path, specifier)
                is_whole = not name or (name in ("default", "=") and isinstance(module[0], Library | Key))
                if not is_whole and isinstance(module[0], Module) and self.modules.lacks(module[0], name):
                    return (GONE,)
                return module if is_whole else self.objects.attribute(module, name)
            case Spread(inner):
                return self.containers.elements(self.evaluate(inner))
            case Other(parts, "not"):
                self.test(parts[0])
                return UNKNOWN
            case Other(parts):
                self.effects.escape(union(map(self.evaluate, parts)))
                return UNKNOWN
        return self.statements.perform(node)

    def bind_item(self, target: Node, item: Value, *, is_copy: bool) -> None:
        """Binds a loop target. Unless the loop only copies pairs, the mere presence of a key may have an effect."""
        self.statements.assign(target, item)
        if isinstance(target, Items) and not is_copy:
            self.effects.doubt(
                self.containers.elements(tuple(atom for atom in item if isinstance(atom, Container) and atom.is_list))
            )

    def test(self, node: Node) -> None:
        self.effects.use(self.evaluate(node))

    def variable(self, name: str) -> Value:
        now = self.heap.now
        if name in ("__file__", "__dirname"):
            return (f"{ROOT}/{now.path}" if name == "__file__" else folder_of(f"{ROOT}/{now.path}"),)
        if name in now.variables and name not in now.shared:
            return join(now.variables[name], self.heap.get(now, FROM_INSIDE + name))
        scope = self.scope_of(name, now)
        found = join(now.variables.get(name, ()), self.heap.get(scope, name))
        if name in scope.names:
            return found
        return (
            found or self.modules.starred(scope, name) or (GONE if self.modules.is_undefined(name) else Library(name),)
        )

    def scope_of(self, name: str, scope: Activation) -> Activation:
        while scope.outer is not None and (name not in scope.names or name in scope.shared):
            scope = scope.outer
        return scope

    def names(self, key: Node | None) -> Value:
        """A subscript as strings. A literal integer keeps its value here; elsewhere all numbers are one constant."""
        if isinstance(key, Const) and isinstance(key.value, int):
            return (str(key.value),)
        value = self.evaluate(key)
        self.effects.escape(
            tuple(atom for atom in value if isinstance(atom, Container))
        )  # as in `frame.loc[:, column]`
        return value

    def _read(self, node: Node, value: Value) -> Value:
        value = join(value, self.frameworks.read(node))
        for atom in value:
            if isinstance(atom, Key) and atom.sure and self.containers.is_leaf(atom):
                self.heap.note("read", atom)
        return value

    def _index(self, node: Index) -> Value:
        owners, names = self.evaluate(node.owner), self.names(node.key)
        self.heap.now.line = node.line or self.heap.now.line
        lists = tuple(
            atom for atom in owners if isinstance(atom, Container) and atom.is_list and type(node.key) is Other
        )
        sliced = (self._slice(node, atom) for atom in lists)
        generic = tuple(atom for atom in owners if isinstance(atom, Library) and atom.name.startswith("typing."))
        others = tuple(atom for atom in owners if atom not in lists and atom not in generic)
        return union((self.containers.lookup(others, names, is_literal=isinstance(node.key, Const)), generic, *sliced))

    def _slice(self, node: Index, source: Container) -> Value:
        return (self.containers.list_of(id(node), [], self.containers.elements((source,))),)

    def _call_node(self, node: Call) -> Value:
        target = node.callee
        if self.messages.only_shows(node):
            return self.messages.show(node)
        if isinstance(target, Attr):
            owners = self._super() if last_name(target.owner) == "super" else self.evaluate(target.owner)
            callee = self.objects.attribute(owners, target.name, is_called=True)
            if target.name in ("query", "eval"):  # pandas reads `@limit` from the caller's variables
                written = " ".join(str(part.value) for part in walk(*node.args) if isinstance(part, Const))
                self.heap.now.line = node.line
                self.effects.escape(union(map(self.variable, re.findall(r"@(\w+)", written))))
            if target.name == "get" and node.args and not node.keywords and self._are_plain(owners):
                # Looked up together, so that a key which one of several files has is not missing.
                names, fallback = self.names(node.args[0]), union(map(self.evaluate, node.args[1:]))
                self.heap.now.line = node.line
                return join(self.containers.lookup(owners, names, is_literal=isinstance(node.args[0], Const)), fallback)
        else:
            callee = self._super() if target == Name("super") else self.evaluate(target)
        arguments = self._arguments(node.args, node.keywords)
        self.heap.now.line = node.line
        if not callee and isinstance(target, Attr):
            self.libraries.call_external(target.name, arguments, id(node))
            return ()
        return self.calls.call(callee, arguments, id(node))

    def _are_plain(self, owners: Value) -> bool:
        keys = [atom for atom in owners if isinstance(atom, Key)]
        return bool(keys) and all(isinstance(atom, (Key, Container, Constant)) for atom in owners)

    def _super(self) -> Value:
        method: Activation | None = self.heap.now
        while method is not None and not (method.closure and method.closure.owner):
            method = method.outer
        if method is None or method.closure is None or method.closure.owner is None:
            return UNKNOWN
        receivers = self.heap.get(method, SELF if SELF in method.parameters else next(iter(method.parameters), ""))
        return tuple(Super(method.closure.owner, atom) for atom in receivers if isinstance(atom, (Instance, Type)))

    def _arguments(self, args: tuple[Node, ...], keywords: tuple[tuple[str, Node], ...]) -> Arguments:
        arguments = Arguments()
        is_placed = True
        for node in args:
            items = [self.evaluate(node.value if isinstance(node, Spread) else node)]
            if isinstance(node, Spread):
                only = items[0][0] if len(items[0]) == 1 else None
                items, is_exact = (
                    self.containers.sequence(only)
                    if only is not None
                    else ([self.containers.elements(items[0])], False)
                )
                is_placed &= is_exact or not items
            if is_placed:
                arguments.positional += items
            else:
                arguments.unplaced = union((arguments.unplaced, *items))
        for name, node in keywords:
            if name:
                arguments.keywords[name] = self.evaluate(node)
            else:
                self.containers.splat(arguments, self.evaluate(node))
        return arguments

    def _binary(self, node: Binary) -> Value:
        operator, left, right = node.operator, self.evaluate(node.left), self.evaluate(node.right)
        if operator == "or":
            if isinstance(node.right, Call):
                self.effects.doubt(left)
            return join(left, right)
        if operator == "and":
            self.effects.use(left)
            return right
        if "in" in operator.split() or operator == "not":
            return self.containers.contains(right, left)
        if operator in _COMPARISONS:
            if node.right == Const(None):  # every getter tests for None, whether or not its result is used
                self.effects.doubt(left)
            else:
                self.effects.escape(tuple(atom for atom in join(left, right) if isinstance(atom, (Key, Container))))
            return UNKNOWN
        containers = tuple(
            atom for atom in join(left, right) if isinstance(atom, Container) or self.containers.is_mapping(atom)
        )
        if containers and operator in ("|", "+"):
            is_list = any(isinstance(atom, Container) and atom.is_list for atom in containers)
            made = self.containers.container(id(node), is_list=is_list)
            if is_list:
                self.containers.store(made, HOLE, self.containers.elements(join(left, right)))
            else:
                self.containers.merge(made, join(left, right))
            return (made,)
        if operator == "%" and isinstance(node.left, Const):
            self.effects.escape(right)
            return (str(node.left.value).replace("%s", HOLE) if "%s" in str(node.left.value) else HOLE,)
        return self.operation([left, right], {"+": "", "/": "/"}.get(operator))

    def _record(self, node: Record) -> Value:
        made = self.containers.container(id(node), is_list=False)
        for key, item in node.entries:
            if key is None:
                self.containers.merge(made, self.evaluate(item))
            else:
                self._add_entry(made, key, item)
        if SELF in names_in(*(item for _, item in node.entries if isinstance(item, Function))):
            self.effects.lose(
                tuple(
                    a
                    for a in union(self.containers.entries(made).values())
                    if isinstance(a, (Key, Container, Instance))
                )
            )
        return (made,)

    def _add_entry(self, made: Container, key: Node, item: Node) -> None:
        names, value = self.names(key), self.evaluate(item)
        self.effects.use(names)
        for name in texts(names):
            self.containers.store(made, name, value)

    def _comprehension(self, node: Comprehension) -> Value:
        is_mapping = _builds_mapping(node)
        now, made = self.heap.now, self.containers.container(id(node), is_list=not is_mapping)
        hidden = {name: now.variables[name] for name in target_names(node.target) if name in now.variables}
        items = [item for atom in self.evaluate(node.source) for item in self.containers.sequence(atom)[0]]
        now.loops += 1
        for item in items if items and (is_mapping or now.loops == 1) else [union(items)]:
            self.bind_item(node.target, item, is_copy=is_mapping)
            for test in node.tests:
                self.test(test)
            if node.key is not None:
                self._add_entry(made, node.key, node.element)
            elif is_mapping and isinstance(node.element, Spread):
                self.containers.merge(made, self.evaluate(node.element.value))
            else:
                self.containers.store(made, HOLE, self.evaluate(node.element))
        now.loops -= 1
        now.variables |= hidden
        return (made,)


def _is_exact(atom: Atom) -> bool:
    return isinstance(atom, str) and HOLE not in atom


def _tidy(text: str) -> str:
    return HOLE if len(text) > 200 or (" " in text and HOLE in text) else re.sub(f"{HOLE}+", HOLE, text)


def _builds_mapping(node: Comprehension) -> bool:
    """A second `for` is a comprehension spread inside the first, and only the innermost has the key."""
    inner = node.element.value if isinstance(node.element, Spread) else None
    return node.key is not None or (isinstance(inner, Comprehension) and _builds_mapping(inner))
