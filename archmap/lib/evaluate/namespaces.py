"""The names of a module or class. Each is worked out on demand, from only the statements that bind it."""

from __future__ import annotations

from bisect import bisect_left
from functools import partial
from typing import Any, cast

from archmap.lib.evaluate import limits, modules, statements
from archmap.lib.evaluate.bindings import bound_names, is_plain_definition
from archmap.lib.evaluate.frame import Frame, Scope, frame_for
from archmap.lib.evaluate.values import MISSING, Class, Definition, Function, Value
from archmap.lib.evaluate.world import World, name_question
from archmap.lib.model import code
from archmap.lib.model.index import function_id

_COMPOUND = (code.If, code.Loop, code.Try)


class Namespace:
    def __init__(self, world: World, path: str, body: tuple[code.Node, ...], owner: Class | None = None) -> None:
        self.world = world
        self.path = path
        self.body = body
        self.owner = owner
        self._definitions: dict[str, Definition[Any]] = {}
        self.binders: dict[str, list[int]] = {}
        self.setters: dict[str, list[str]] = {}  # attribute -> the methods that assign it
        self.decorated: set[str] = set()  # the names of functions that have decorators
        # By position, the statements that only name a function or a class, with that value once it was asked for.
        self.plain: dict[int, Function | Class | None] = {}
        for position, statement in enumerate(body):
            if is_plain_definition(statement):
                self.plain[position] = None
            for name in bound_names(statement):
                self.binders.setdefault(name, []).append(position)
                if type(statement) is code.Assign and type(method := statement.value) is code.Function:
                    for attribute in method.sets:
                        self.setters.setdefault(attribute, []).append(name)
                    if method.decorators:
                        self.decorated.add(name)

    def lookup(self, name: str) -> Value:
        """A name's value, as the body of a function that is defined here sees it."""
        if self.owner is not None:
            return self.owner.definition.scope.lookup(name)
        value = self.own(name)
        return modules.from_stars(self, name) if value is MISSING and code.EVERY_NAME in self.binders else value

    def own(self, name: str, before: int | None = None) -> Value:
        if self.owner is None:  # whoever has a class has asked for the statement that defines it
            self.world.memo.read(name_question(self.path, name))
        positions = self.binders.get(name)
        if positions is None:
            return MISSING
        if before is not None and positions[-1] >= before:
            positions = positions[: bisect_left(positions, before)]
        value: Value = MISSING
        # First to last: each statement then finds the one before it in the memo, and recursion stays shallow.
        for position in positions:
            if position in self.plain:
                value = self.plain[position] or self.defined_at(position)
            elif (frame := self.world.memo.at_hand((self, position)) or self.run(position)) is not None:
                value = frame.locals.get(name, value)
        return value

    def defined_at(self, position: int) -> Function | Class:
        """What a statement in `plain` defines. That reads nothing, so it needs neither a run nor the memo."""
        if (value := self.plain[position]) is None:
            node = cast(code.Assign, self.body[position]).value
            value = self.plain[position] = self.define(node, StatementScope(self, position), self)
        return value

    def define(self, node: Any, header: Scope, scope: Scope) -> Function | Class:
        """Definitions compare by identity, so a statement that runs again reuses its own."""
        if (definition := self._definitions.get(node.name)) is None:
            outer, language = self.owner and self.owner.definition, self.world.language_of(self.path)
            context, depth_left = (outer.context, outer.depth_left) if outer else ("", limits.CALL_DEPTH)
            scope = outer.scope if outer and scope is self else scope  # a method does not see its class's names
            definition = Definition(self.path, language, node, header, scope, self.owner, context, depth_left)
            self._definitions[node.name] = definition
        return Function(definition) if type(node) is code.Function else Class(definition)

    def function_node(self, name: str) -> code.Function | None:
        """The function that a name is last defined as, from syntax alone."""
        node = self.body[self.binders[name][-1]]
        return node.value if type(node) is code.Assign and type(node.value) is code.Function else None

    def run(self, position: int) -> Frame | None:
        return self.world.memo.get((self, position), partial(self._run, position), None)

    def frame(self, position: int) -> Frame:
        statement, owner = StatementScope(self, position), self.owner
        if owner is None:
            language = self.world.language_of(self.path)
            rules = self.world.rules_for(language)
            frame = Frame(self.world, self.path, language, rules, function_id(self.path, ""), "", statement)
        else:
            frame = frame_for(self.world, owner.definition, owner.definition.node.name, statement)
        frame.statement = statement
        return frame

    def _run(self, position: int) -> Frame:
        frame = self.frame(position)
        statements.run_block(frame, self.body[position : position + 1])
        return frame


class StatementScope:
    """A namespace as one of its statements sees it."""

    def __init__(self, namespace: Namespace, position: int) -> None:
        self.namespace = namespace
        self.position = position

    def lookup(self, name: str) -> Value:
        namespace = self.namespace
        value = namespace.own(name, self.position)
        if value is not MISSING:
            return value
        if namespace.owner is not None:
            return namespace.owner.definition.header.lookup(name)
        if code.EVERY_NAME in namespace.binders and (value := modules.from_stars(namespace, name)) is not MISSING:
            return value
        positions = namespace.binders.get(name)
        return namespace.own(name) if positions and positions[0] > self.position else MISSING  # a forward reference

    @property
    def header(self) -> Scope:
        """The scope of a definition's header. One inside a block also sees what that block binds."""
        is_compound = isinstance(self.namespace.body[self.position], _COMPOUND)
        return StatementScope(self.namespace, self.position + 1) if is_compound else self


def module_namespace(world: World, path: str) -> Namespace:
    if (namespace := world.namespaces.get(path)) is None:
        namespace = world.namespaces[path] = Namespace(world, path, world.inputs.facts.code(path))
    world.read_unit(path, "")
    return namespace


def listed_namespace(world: World, path: str) -> Namespace:
    """For going through a module's names or statements, so that the result rests on all of them."""
    world.code(path)
    return module_namespace(world, path)


def class_namespace(world: World, cls: Class) -> Namespace:
    definition = cls.definition
    if (namespace := world.namespaces.get(definition)) is None:
        namespace = Namespace(world, definition.path, definition.node.body, Class(definition))
        world.namespaces[definition] = namespace
    return namespace
