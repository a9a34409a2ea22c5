"""The names of a module or class. Each is worked out on demand, from only the statements that bind it."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any

from archmap.lib.evaluate import modules, statements
from archmap.lib.evaluate.bindings import bound_names
from archmap.lib.evaluate.frame import Frame, Scope
from archmap.lib.evaluate.values import MISSING, Class, Definition, Value
from archmap.lib.evaluate.world import World, unit_question
from archmap.lib.model import code
from archmap.lib.model.index import function_id

_COMPOUND = (code.If, code.Loop, code.Try)


class Namespace:
    def __init__(self, world: World, path: str, body: tuple[code.Node, ...], owner: Class | None = None) -> None:
        self.world = world
        self.path = path
        self.body = body
        self.owner = owner
        self._question = unit_question(path, "")
        self.definitions: dict[str, Definition[Any]] = {}
        self.binders: dict[str, list[int]] = {}
        self.setters: dict[str, list[str]] = {}  # attribute -> the methods that assign it
        for position, statement in enumerate(body):
            for name in bound_names(statement):
                self.binders.setdefault(name, []).append(position)
                method = statement.value if type(statement) is code.Assign else None
                for attribute in method.sets if type(method) is code.Function else ():
                    self.setters.setdefault(attribute, []).append(name)

    def lookup(self, name: str) -> Value:
        """A name's value, as the body of a function that is defined here sees it."""
        if self.owner is not None:
            return self.owner.definition.scope.lookup(name)
        value = self.own(name)
        return modules.from_stars(self, name) if value is MISSING and code.EVERY_NAME in self.binders else value

    def own(self, name: str, before: int | None = None) -> Value:
        self.world.memo.read(self._question)
        positions = self.binders.get(name)
        value: Value = MISSING
        if positions is None:
            return value
        # First to last: each statement then finds the one before it in the memo, and recursion stays shallow.
        for position in positions if before is None else positions[: bisect_left(positions, before)]:
            if (frame := self.run(position)) is not None:
                value = frame.locals.get(name, value)
        return value

    def function_node(self, name: str) -> code.Function | None:
        """The function that a name is last defined as, from syntax alone."""
        node = self.body[self.binders[name][-1]]
        return node.value if type(node) is code.Assign and type(node.value) is code.Function else None

    def run(self, position: int) -> Frame | None:
        return self.world.memo.get((self, position), lambda: self._run(position), None)

    def frame(self, position: int) -> Frame:
        statement, owner = StatementScope(self, position), self.owner
        function = owner.id if owner else function_id(self.path, "")
        frame = Frame(self.world, self.path, function, owner.node.name if owner else "", statement)
        frame.statement = statement
        if owner is not None:
            frame.context, frame.depth_left = owner.definition.context, owner.definition.depth_left
        return frame

    def _run(self, position: int) -> Frame:
        self.world.memo.read(self._question)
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
    if path not in world.namespaces:
        world.namespaces[path] = Namespace(world, path, world.code(path))
    world.read_unit(path, "")
    return world.namespaces[path]


def class_namespace(world: World, cls: Class) -> Namespace:
    definition = cls.definition
    if definition not in world.namespaces:
        world.namespaces[definition] = Namespace(world, definition.path, definition.node.body, Class(definition))
    world.read_unit(definition.path, "")
    return world.namespaces[definition]
