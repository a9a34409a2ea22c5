"""The value of each kind of expression."""

import re
from abc import abstractmethod

from archmap.lib.etl.flow.calls import Calls
from archmap.lib.etl.flow.values import (
    CONSTANT,
    UNKNOWN,
    Activation,
    Arguments,
    Box,
    Constant,
    Instance,
    Key,
    Library,
    Super,
    Type,
    Value,
    join,
    texts,
    union,
)
from archmap.lib.etl.flow.yaml_files import ROOT
from archmap.lib.etl.syntax import last_name, names_in, target_names
from archmap.lib.model.code import (
    SELF,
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
    Spread,
    Template,
    walk,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_of

FROM_INSIDE = "shared:"  # prefixes the slot of what inner functions assign to a variable
_LONGEST_NAME = 200
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">=", "is", "is not"}


class Expressions(Calls):
    @abstractmethod
    def assign(self, target: Node, value: Value, *, is_update: bool = False) -> None: ...

    @abstractmethod
    def perform(self, node: Node) -> Value:
        """A definition, or a statement that stands where a value is expected."""

    def evaluate(self, node: Node | None) -> Value:
        match node:
            case Name(name):
                return self.variable(name)
            case Const(str(text)):
                return (text,) if len(text) <= _LONGEST_NAME else CONSTANT
            case None | Const(None):
                return (Constant.NONE,)
            case Const():
                return CONSTANT
            case Attr(owner, name):
                return self._read(self.attribute(self.evaluate(owner), name))
            case Index():
                return self._read(self._index(node))
            case Call():
                return self._read(self._call_node(node))
            case Template(parts):
                return self.operation([self.evaluate(part) for part in parts], "")
            case Binary():
                return self._binary(node)
            case Choice(test, then, otherwise):
                self.test(test)
                return join(self.evaluate(then), self.evaluate(otherwise))
            case Items(items):
                spread = self._arguments(items, ())
                return (self.list_of(id(node), spread.positional, spread.loose),)
            case Record():
                return self._record(node)
            case Comprehension():
                return self._comprehension(node)
            case Imported(specifier, name):
                module = self.imported(self.now.path, specifier)
                is_whole = not name or (name in ("default", "=") and isinstance(module[0], Library | Key))
                return module if is_whole else self.attribute(module, name)
            case Spread(inner):
                return self.elements(self.evaluate(inner))
            case Other(parts, "not"):
                self.test(parts[0])
                return UNKNOWN
            case Other(parts):
                self.hand_over(union(map(self.evaluate, parts)))
                return UNKNOWN
        return self.perform(node)

    def take(self, target: Node, item: Value, *, is_copy: bool) -> None:
        """One item of a loop. Unless pairs are only being copied, a key may matter by its name alone."""
        self.assign(target, item)
        if isinstance(target, Items) and not is_copy:
            self.doubt(self.elements(tuple(atom for atom in item if isinstance(atom, Box) and atom.is_list)))

    def test(self, node: Node) -> None:
        self.use(self.evaluate(node))

    def variable(self, name: str) -> Value:
        now = self.now
        if name in ("__file__", "__dirname"):
            return (f"{ROOT}/{now.path}" if name == "__file__" else folder_of(f"{ROOT}/{now.path}"),)
        if name in now.variables and name not in now.shared:
            return join(now.variables[name], self.get(now, FROM_INSIDE + name))
        scope = self.scope_of(name, now)
        found = join(now.variables.get(name, ()), self.get(scope, name))
        if name in scope.names:
            return found
        return found or self.starred(scope, name) or (Library(name),)

    def scope_of(self, name: str, scope: Activation) -> Activation:
        while scope.outer is not None and (name not in scope.names or name in scope.shared):
            scope = scope.outer
        return scope

    def names(self, key: Node | None) -> Value:
        """A key as texts. Numbers are only told apart here, where they are spelled."""
        if isinstance(key, Const) and isinstance(key.value, int):
            return (str(key.value),)
        value = self.evaluate(key)
        self.hand_over(tuple(atom for atom in value if isinstance(atom, Box)))  # as in `frame.loc[:, column]`
        return value

    def _read(self, value: Value) -> Value:
        for atom in value:
            if isinstance(atom, Key) and atom.sure and self.is_leaf(atom):
                self.note("read", atom)
        return value

    def _index(self, node: Index) -> Value:
        owners, names = self.evaluate(node.owner), self.names(node.key)
        self.now.line = node.line or self.now.line
        lists = tuple(atom for atom in owners if isinstance(atom, Box) and atom.is_list and type(node.key) is Other)
        sliced = (self._slice(node, atom) for atom in lists)
        generic = tuple(atom for atom in owners if isinstance(atom, Library) and atom.name.startswith("typing."))
        others = tuple(atom for atom in owners if atom not in lists and atom not in generic)
        return union((self.lookup(others, names, is_literal=isinstance(node.key, Const)), generic, *sliced))

    def _slice(self, node: Index, source: Box) -> Value:
        return (self.list_of(id(node), [], self.elements((source,))),)

    def _call_node(self, node: Call) -> Value:
        target = node.callee
        if isinstance(target, Attr):
            owners = self._super() if last_name(target.owner) == "super" else self.evaluate(target.owner)
            callee = self.attribute(owners, target.name, is_called=True)
            if target.name in ("query", "eval"):  # pandas reads `@limit` from the caller's variables
                written = " ".join(str(part.value) for part in walk(*node.args) if isinstance(part, Const))
                self.now.line = node.line
                self.hand_over(union(map(self.variable, re.findall(r"@(\w+)", written))))
            if target.name == "get" and node.args and not node.keywords and self._are_plain(owners):
                # Looked up together, so that a key which one of several files has is not missing.
                names, fallback = self.names(node.args[0]), union(map(self.evaluate, node.args[1:]))
                self.now.line = node.line
                return join(self.lookup(owners, names, is_literal=isinstance(node.args[0], Const)), fallback)
        else:
            callee = self._super() if target == Name("super") else self.evaluate(target)
        arguments = self._arguments(node.args, node.keywords)
        self.now.line = node.line
        if not callee and isinstance(target, Attr):
            self.call_outside(target.name, arguments, id(node))
            return ()
        return self.call(callee, arguments, id(node))

    def _are_plain(self, owners: Value) -> bool:
        keys = [atom for atom in owners if isinstance(atom, Key)]
        return bool(keys) and all(isinstance(atom, Key | Box | Constant) for atom in owners)

    def _super(self) -> Value:
        method: Activation | None = self.now
        while method is not None and not (method.closure and method.closure.owner):
            method = method.outer
        if method is None or method.closure is None or method.closure.owner is None:
            return UNKNOWN
        receivers = self.get(method, SELF if SELF in method.parameters else next(iter(method.parameters), ""))
        return tuple(Super(method.closure.owner, atom) for atom in receivers if isinstance(atom, Instance | Type))

    def _arguments(self, args: tuple[Node, ...], keywords: tuple[tuple[str, Node], ...]) -> Arguments:
        arguments = Arguments()
        is_placed = True
        for node in args:
            items = [self.evaluate(node.value if isinstance(node, Spread) else node)]
            if isinstance(node, Spread):
                only = items[0][0] if len(items[0]) == 1 else None
                items, is_exact = self.sequence(only) if only is not None else ([self.elements(items[0])], False)
                is_placed &= is_exact or not items
            if is_placed:
                arguments.positional += items
            else:
                arguments.loose = union((arguments.loose, *items))
        for name, node in keywords:
            if name:
                arguments.keywords[name] = self.evaluate(node)
            else:
                self.splat(arguments, self.evaluate(node))
        return arguments

    def _binary(self, node: Binary) -> Value:
        operator, left, right = node.operator, self.evaluate(node.left), self.evaluate(node.right)
        if operator == "or":
            if isinstance(node.right, Call):
                self.doubt(left)
            return join(left, right)
        if operator == "and":
            self.use(left)
            return right
        if "in" in operator.split() or operator == "not":
            return self.contains(right, left)
        if operator in _COMPARISONS:
            if node.right == Const(None):  # every getter tests for None, whether or not its result is used
                self.doubt(left)
            else:
                self.hand_over(tuple(atom for atom in join(left, right) if isinstance(atom, Key | Box)))
            return UNKNOWN
        containers = tuple(atom for atom in join(left, right) if isinstance(atom, Box) or self.is_mapping(atom))
        if containers and operator in ("|", "+"):
            is_list = any(isinstance(atom, Box) and atom.is_list for atom in containers)
            made = self.box(id(node), is_list=is_list)
            if is_list:
                self.store(made, HOLE, self.elements(join(left, right)))
            else:
                self.merge(made, join(left, right))
            return (made,)
        if operator == "%" and isinstance(node.left, Const):
            self.hand_over(right)
            return (str(node.left.value).replace("%s", HOLE) if "%s" in str(node.left.value) else HOLE,)
        return self.operation([left, right], {"+": "", "/": "/"}.get(operator))

    def _record(self, node: Record) -> Value:
        made = self.box(id(node), is_list=False)
        for key, item in node.entries:
            if key is None:
                self.merge(made, self.evaluate(item))
            else:
                self._add_entry(made, key, item)
        if SELF in names_in(*(item for _, item in node.entries if isinstance(item, Function))):
            self.lose(tuple(a for a in union(self.entries(made).values()) if isinstance(a, Key | Box | Instance)))
        return (made,)

    def _add_entry(self, made: Box, key: Node, item: Node) -> None:
        names, value = self.names(key), self.evaluate(item)
        self.use(names)
        for name in texts(names):
            self.store(made, name, value)

    def _comprehension(self, node: Comprehension) -> Value:
        is_mapping = _builds_mapping(node)
        now, made = self.now, self.box(id(node), is_list=not is_mapping)
        hidden = {name: now.variables[name] for name in target_names(node.target) if name in now.variables}
        items = [item for atom in self.evaluate(node.source) for item in self.sequence(atom)[0]]
        now.loops += 1
        for item in items if items and (is_mapping or now.loops == 1) else [union(items)]:
            self.take(node.target, item, is_copy=is_mapping)
            for test in node.tests:
                self.test(test)
            if node.key is not None:
                self._add_entry(made, node.key, node.element)
            elif is_mapping and isinstance(node.element, Spread):
                self.merge(made, self.evaluate(node.element.value))
            else:
                self.store(made, HOLE, self.evaluate(node.element))
        now.loops -= 1
        now.variables |= hidden
        return (made,)


def _builds_mapping(node: Comprehension) -> bool:
    """A second `for` is a comprehension spread inside the first, and only the innermost has the key."""
    inner = node.element.value if isinstance(node.element, Spread) else None
    return node.key is not None or (isinstance(inner, Comprehension) and _builds_mapping(inner))
