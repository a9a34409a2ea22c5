"""Runs statements. Local variables are flow-sensitive; attributes, items and globals are not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import ARGUMENT, BASES, CLASSES, FIELD_TYPES, FROM_INSIDE, FUNCTIONS, RESULT, TAINTED
from archmap.lib.etl.flow.values import (
    GONE,
    UNKNOWN,
    Activation,
    Arguments,
    Constant,
    Container,
    FunctionValue,
    Instance,
    Key,
    Library,
    Type,
    Value,
    join,
    texts,
    union,
)
from archmap.lib.model.code import (
    Assign,
    Attr,
    Binary,
    Call,
    Class,
    Const,
    Function,
    If,
    Index,
    Items,
    Loop,
    Name,
    Node,
    Other,
    Raise,
    Record,
    Return,
    Spread,
    Try,
    statements,
    walk,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.syntax import bound_names, declared_names, last_name, names_in

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.expressions import Expressions
    from archmap.lib.etl.flow.objects import Objects

Variables = dict[str, Value]
_UNROLLED_DEPTH = 2
_UNROLLED_NODES = 80


class Statements(Part):
    calls: Calls
    containers: Containers
    effects: Effects
    expressions: Expressions
    objects: Objects

    def execute(self, activation: Activation) -> None:
        activation.variables = {}
        parameters = activation.closure.node.parameters if activation.closure else ()
        for name in activation.parameters:
            pattern = parameters[int(name)].pattern if name.isdigit() else None
            self.assign(pattern or Name(name), self.heap.get(activation, ARGUMENT + name))
        self.block(activation.body)

    def block(self, body: tuple[Node, ...]) -> bool:
        """Returns whether the line after it can be reached."""
        for position, node in enumerate(body):
            self.heap.spend()
            self.heap.now.line = getattr(node, "line", 0) or self.heap.now.line
            match node:
                case If():
                    if not self._branch(node):
                        return False
                case Try():
                    if not self._try(node):
                        self.block(body[position + 1 :])  # a `finally` follows its statement in the tree
                        return False
                case Loop():
                    self._loop(node)
                case _ if declared := declared_names(node):  # or an `assert`
                    self.effects.use(union(self.heap.now.variables.get(name, ()) for name in declared))
                case _:
                    value = self.expressions.evaluate(node)
                    if _is_match_arm(*body[position + 1 : position + 2]) and not isinstance(node, Assign):
                        self.effects.escape(value)
                    if isinstance(node, Raise) or (isinstance(node, Return) and not node.yields):
                        self.block(body[position + 1 :])
                        return False
        return True

    def perform(self, node: Node) -> Value:
        match node:
            case Assign(target, source) if source is not None:
                value = self.expressions.evaluate(source)
                is_update = self.heap.now.loops > 0 and self.heap.memo((id(node), "update"), lambda: _is_update(node))
                self.assign(target, value, is_update=is_update)
                return value
            case Return(source, _, yields):
                value = self.expressions.evaluate(source)
                # A generator may also be a context manager, whose `with` gives what it yields.
                self.heap.put(
                    self.heap.now, RESULT, (self.containers.list_of("yield", [], value), *value) if yields else value
                )
                return UNKNOWN
            case Raise(source):
                self.effects.escape(self.expressions.evaluate(source))
            case Function():
                return self._decorated(node, self._function(node))
            case Class():
                return self._decorated(node, self._class(node))
            case If() | Loop() | Try():
                self.block((node,))
        return ()

    def assign(self, target: Node, value: Value, *, is_update: bool = False) -> None:
        now = self.heap.now
        match target:
            case Name(name):
                now.variables[name] = value
                now.assigned.append((name, value, is_update))
                if now.building:
                    self.containers.store(now.building, name, value)
                    return
                now.names.add(name)
                self.heap.put(scope := self.expressions.scope_of(name, now), name, value)
                if scope is not now:
                    self.heap.put(scope, FROM_INSIDE + name, value)
            case Attr(owner, name):
                self.objects.set_attribute(self.expressions.evaluate(owner), name, value)
            case Index(owner, key):
                self._set_item(self.expressions.evaluate(owner), self.expressions.names(key), value)
            case Items(items):
                is_placed = not any(isinstance(item, Spread) for item in items)
                lists = tuple(atom for atom in value if isinstance(atom, Container) and atom.is_list and is_placed)
                others = self.containers.elements(tuple(atom for atom in value if atom not in lists))
                for position, item in enumerate(items):
                    self.assign(item, join(self.containers.lookup(lists, (str(position),)), others))
            case Record(entries):
                for label, item in entries:
                    self.assign(
                        item, value if label is None else self.containers.lookup(value, self.expressions.names(label))
                    )
            case Spread(inner):
                self.assign(inner, (self.containers.list_of(id(target), [], value),))
            case Binary(_, inner, default):
                self.assign(inner, join(value, self.expressions.evaluate(default)))
            case _:
                self.effects.lose(value)

    def _set_item(self, owners: Value, names: Value, value: Value) -> None:
        self.effects.use(names)
        for owner in owners or UNKNOWN:
            if (
                isinstance(owner, Instance)
                and self.objects.dunder(owner, "__setitem__", Arguments([names, value])) is not None
            ):
                continue
            for name in (HOLE,) if isinstance(owner, Container) and owner.is_list else texts(names):
                self.objects.set_attribute((owner,), name, value)

    def _branch(self, node: If) -> bool:
        self.expressions.test(node.test)
        now, before = self.heap.now, self.heap.now.variables
        outcomes = []
        for body in (node.body, node.otherwise):
            now.variables = dict(before)
            if self.block(body):
                outcomes.append(now.variables)
        now.variables = _merged(outcomes or [before])
        return bool(outcomes)

    def _try(self, node: Try) -> bool:
        now, before, start = self.heap.now, dict(self.heap.now.variables), len(self.heap.now.assigned)
        outcomes = [now.variables] if self.block(node.body) else []
        interrupted = _merged([before, *({name: value} for name, value, _ in now.assigned[start:])])
        for handler in node.handlers:
            now.variables = interrupted | {handler.name: UNKNOWN}
            self.effects.use(self.expressions.evaluate(handler.caught))
            if self.block(handler.body):
                outcomes.append(now.variables)
        now.variables = _merged(outcomes or [interrupted])
        return bool(outcomes)

    def _loop(self, node: Loop) -> None:
        now = self.heap.now
        source = self.expressions.evaluate(node.source)
        sequences = [self.containers.sequence(atom) for atom in source] if node.target else []
        now.loops += 1
        before, outcomes = now.variables, []
        is_small = self.heap.memo((id(node), "size"), lambda: sum(1 for _ in walk(*node.body))) <= _UNROLLED_NODES
        rough = [items for items, is_exact in sequences if not is_exact or not is_small or now.loops > _UNROLLED_DEPTH]
        for items in (items for items, _ in sequences if items not in rough):
            now.variables = dict(before)
            for item in items:  # one at a time, as `for part in name.split(".")` needs
                self._iterate(node, item)
            outcomes.append(now.variables)
        if rough or not outcomes:
            now.variables = dict(before)
            self._to_fixed_point(node, union(item for items in rough for item in items))
            outcomes.append(now.variables)
        now.variables = _merged(outcomes)
        now.loops -= 1

    def _to_fixed_point(self, node: Loop, item: Value) -> None:
        """Iterates until nothing but strings changes; a string that keeps changing is widened to unknown."""
        now, is_settled = self.heap.now, False
        for turn in range(20):
            before = dict(now.variables)
            self._iterate(node, item)
            now.variables = _merged([before, now.variables])
            grown = {n: new for n, value in now.variables.items() if (new := value[len(before.get(n, ())) :])}
            grown = {name: new for name, new in grown.items() if self._affects_next_iteration(before.get(name), new)}
            if not grown or is_settled:
                return
            is_settled = turn > 0 and all(isinstance(atom, str) for new in grown.values() for atom in new)
            if is_settled:
                now.variables |= {name: join(now.variables[name], UNKNOWN) for name in grown}
        self.effects.lose(union(now.variables.values()))

    def _affects_next_iteration(self, old: Value | None, new: Value) -> bool:
        """`new` holds the atoms that the last iteration added to a variable."""
        if old is None:
            return any(isinstance(atom, Key) or self.heap.get(atom, TAINTED) for atom in new)
        is_name = any(isinstance(atom, str) and atom != HOLE for atom in (*old, *new))
        return is_name or not all(isinstance(atom, (str, Constant)) for atom in new)

    def _iterate(self, node: Loop, item: Value) -> None:
        now, start = self.heap.now, len(self.heap.now.assigned)
        now.line = node.line
        if node.target is None:
            self.expressions.test(node.source)
        else:
            self.expressions.bind_item(node.target, item, is_copy=self.heap.memo(id(node), lambda: _copies(node)))
        self.block(node.body)
        # `break` and `continue` are not in the tree, so any assignment may have been the last.
        cut_short = ({name: value} for name, value, is_update in now.assigned[start:] if not is_update)
        now.variables = _merged([now.variables, *cut_short])

    def _function(self, node: Function) -> Value:
        now = self.heap.now
        closure = self.heap.memo((now, id(node)), lambda: FunctionValue(node, now, now.building))
        self.heap.put(None, FUNCTIONS, (closure,), is_capped=False)
        for number, parameter in enumerate(node.parameters):
            if parameter.default is not None:
                self.heap.put(closure, ("default", number), self.expressions.evaluate(parameter.default))
            self.heap.put(closure, ("annotation", number), self._types_in(parameter.annotation))
        return (closure,)

    def _class(self, node: Class) -> Value:
        now = self.heap.now
        made = self.heap.memo((now, id(node)), lambda: Type(now.path, node, bound_names(node.body)))
        self.heap.put(None, CLASSES + node.name, (made,))
        bases = (base.owner if isinstance(base, Index) else base for base in node.bases)
        self.heap.put(made, BASES, union(map(self.expressions.evaluate, bases)))
        outer, variables = now.building, now.variables
        now.building, now.variables = made, dict(variables)
        start = len(now.assigned)
        self.block(node.body)
        for field in node.body:
            if isinstance(field, Assign) and isinstance(field.target, Name):
                self.heap.put(made, FIELD_TYPES + field.target.id, self._types_in(field.annotation))
        self.effects.escape(union(self.expressions.evaluate(value) for _, value in node.keywords))
        if self.objects.extends_library(made):  # the library may read any class attribute
            self.effects.lose(
                tuple(
                    a
                    for name in sorted(made.names)
                    for a in self.heap.get(made, name)
                    if isinstance(a, (Key, Container))
                )
            )
        del now.assigned[start:]
        now.building, now.variables = outer, variables
        return (made,)

    def _types_in(self, annotation: Node | None) -> Value:
        nodes = walk(annotation) if annotation is not None else ()
        named = (Name(n.value) if isinstance(n, Const) and isinstance(n.value, str) else n for n in nodes)
        values = (self._declared(node) for node in named if isinstance(node, (Name, Attr, Call)))
        return tuple(atom for atom in union(values) if isinstance(atom, Type))

    def _declared(self, node: Node) -> Value:
        """An annotation need not import what it names."""
        value = self.expressions.evaluate(node)
        is_unbound = isinstance(node, Name) and value in ((Library(node.id),), (GONE,))
        return self.heap.get(None, CLASSES + last_name(node)) if is_unbound else value

    def _decorated(self, node: Function | Class, value: Value) -> Value:
        """A library's decorator is taken to leave the function as it is; the project's own is run."""
        for decorator in reversed(node.decorators):
            if isinstance(decorator, Attr) and decorator.name in ("setter", "deleter"):
                continue
            wrappers = self.expressions.evaluate(decorator)
            own = tuple(atom for atom in wrappers if not isinstance(atom, (str, Library)))
            line = decorator.line if isinstance(decorator, Call) else node.line
            self.heap.now.line = line
            results = self.calls.call(own, Arguments([value]), id(decorator)) if own else ()
            value = tuple(atom for atom in results if isinstance(atom, (FunctionValue, Type, Instance))) or value
        return value


def _is_update(node: Node) -> bool:
    match node:
        case Assign(Name(name), value) if value is not None:
            return name in names_in(value)
    return False


def _is_match_arm(node: Node | None = None) -> bool:
    """The subject of a `match` stands before its arms, as a statement."""
    return isinstance(node, If) and isinstance(node.test, Other) and " matches " in node.text


def _copies(loop: Loop) -> bool:
    steps = statements(loop.body)
    return any(last_name(n) == "setattr" or (isinstance(n, Assign) and isinstance(n.target, Index)) for n in steps)


def _merged(outcomes: list[Variables]) -> Variables:
    merged = dict(outcomes[0])
    for variables in outcomes[1:]:
        for name, value in variables.items():
            merged[name] = join(merged[name], value) if name in merged else value
    return merged
