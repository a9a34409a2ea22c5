"""Calls of the project's own functions: one activation for each set of arguments that matters, up to a limit."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import ARGUMENT, INSTANCES, RESULT, TAINTED
from archmap.lib.etl.flow.values import (
    NONE,
    UNKNOWN,
    Activation,
    Arguments,
    Atom,
    Bound,
    Constant,
    Container,
    FunctionValue,
    Instance,
    Key,
    Library,
    Method,
    Partial,
    Super,
    Type,
    Value,
    join,
    union,
    unsure,
)
from archmap.lib.etl.flow.yaml_files import names_yaml
from archmap.lib.model.code import SELF, Attr, Call, Function, Index, Name, statements, walk
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import is_python
from archmap.lib.model.syntax import bound_names, declared_names, decorator_names, last_name, names_in, short_name

if TYPE_CHECKING:
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.libraries import Libraries
    from archmap.lib.etl.flow.methods import Methods
    from archmap.lib.etl.flow.objects import Objects

_OBJECT_CONTEXTS = 6
_CONTEXTS = 24
_GETTER_CONTEXTS = 600  # a small function that is given a name or a key may be called for every key
_GETTER_CALLS = 15
_GETTER_NAMES = 8
_NAME = re.compile(r"[\w./:-]+")
_LOOKS_UP = re.compile(r"(?i)get|load|open|path|conf|setting|lookup|reduce")
_RECURSIONS = 5
_KEEPS_SHAPE = re.compile(r"(?i)subst|expand|resolv|interpol|replac|env|merge|update|overrid|namespace|render|copy")


@dataclass
class Profile:
    """What all activations of one function share."""

    names: set[str]
    declared: set[str]
    walks_tree: bool
    is_getter: bool  # a small lookup or path builder, which gets an activation for each string argument
    dispatches: bool  # an overload may receive the arguments instead, or a constructor's decorator may keep them
    takes_surplus: bool  # a decorator or JS's `arguments` may get what no parameter does
    activations: dict[Hashable, Activation] = field(default_factory=dict)
    objects: set[Hashable] = field(default_factory=set)


class Calls(Part):
    containers: Containers
    effects: Effects
    libraries: Libraries
    methods: Methods
    objects: Objects

    def was_called(self, node: Function) -> bool:
        return self.heap.has_made(id(node))

    def _profile(self, node: Function) -> Profile:
        def make() -> Profile:
            parts = list(walk(*node.body))
            called = {last_name(call) for call in parts if isinstance(call, Call)}
            declared = {name for statement in statements(node.body) for name in declared_names(statement)}
            parameters = {name for p in node.parameters for name in (names_in(p.pattern) if p.pattern else [p.name])}
            walks_tree = short_name(node.name) in called and bool(called & {"items", "entries", "keys"})
            looks_up = any(isinstance(part, Index) for part in parts) or _LOOKS_UP.search(" ".join(called))
            is_getter = node.size <= _GETTER_CALLS and bool(looks_up or _LOOKS_UP.search(short_name(node.name)))
            dispatches = any(name.startswith("singledispatch") for name in decorator_names(node))
            dispatches |= short_name(node.name) == "__init__" and bool(node.decorators)
            reads_arguments = any(last_name(part) == "arguments" for part in parts if isinstance(part, (Name, Attr)))
            return Profile(
                bound_names(node.body) | parameters,
                declared - parameters,
                walks_tree,
                is_getter,
                dispatches,
                takes_surplus=bool(node.decorators) or reads_arguments,
            )

        return self.heap.memo(id(node), make)

    def call(self, callee: Value, arguments: Arguments, site: Hashable) -> Value:
        callee = tuple(atom for atom in callee if atom is not NONE)
        if not callee:
            self.effects.escape(arguments.everything())
        receivers: dict[FunctionValue, Value] = {}
        for atom in callee if len(callee) > _OBJECT_CONTEXTS else ():  # many receivers share one activation
            if isinstance(atom, Bound):
                receivers[atom.closure] = (*receivers.get(atom.closure, ()), atom.receiver)
        together = [self._call_bound(method, objects, arguments, site) for method, objects in receivers.items()]
        apart = (self._call(atom, arguments, site) for atom in callee if not (receivers and isinstance(atom, Bound)))
        return union((*together, *apart))

    def _call_bound(self, method: FunctionValue, receivers: Value, arguments: Arguments, site: Hashable) -> Value:
        if is_python(method.scope.path):
            return self._enter(method, arguments.following(receivers), (), site)
        return self._enter(method, arguments, receivers, site)

    def _call(self, callee: Atom, arguments: Arguments, site: Hashable) -> Value:
        self.heap.spend()
        match callee:
            case FunctionValue():
                return self._enter(callee, arguments, (), site)
            case Bound(closure, receiver):
                return self._call_bound(closure, (receiver,), arguments, site)
            case Type():
                return self.objects.construct(callee, arguments, site)
            case Library(name):
                return self.libraries.call_library(name, arguments, site)
            case Method(receiver, name):
                return self.methods.call_method(receiver, name, arguments, site)
            case Super(after, receiver):
                inherited = self.objects.member(receiver, "constructor", after)
                return self.call(inherited or UNKNOWN, arguments, site)
            case Partial(function, positional, keywords):
                given = arguments.following(*self.containers.sequence(positional)[0])
                given.keywords = dict(given.keywords)
                self.containers.splat(given, (keywords,))
                inner = tuple(
                    atom if not isinstance(atom, Partial) else HOLE for atom in self.containers.elements((function,))
                )
                return self.call(inner, given, site)
            case Instance() if (result := self.objects.dunder(callee, "__call__", arguments)) is not None:
                return result
        self.effects.use((callee,))
        return self.libraries.call_external("", arguments, site)

    def _enter(self, closure: FunctionValue, arguments: Arguments, receiver: Value, site: Hashable) -> Value:
        profile = self._profile(closure.node)
        self.project.enter(closure.scope.path, closure.node.unit)
        if profile.walks_tree and any(map(self.containers.is_mapping, arguments.everything())):
            return self._walk_tree(closure.node, arguments)
        bound = self._bind(closure, profile, arguments, site)
        if receiver:
            bound[SELF] = receiver
        identity = self._context(closure, profile, bound)
        activation = profile.activations.get(identity)
        is_new = activation is None
        if activation is None:
            names = profile.names | bound.keys()
            activation = Activation(
                closure.scope.path, closure.node.body, names, closure, self.heap.now, self.heap.place
            )
            activation.parameters, activation.shared = list(bound), self._shared(closure, profile)
            profile.activations[identity] = activation
        for name, value in bound.items():
            self.heap.put(activation, ARGUMENT + name, value)
        self.heap.now.callees[activation] = None
        if is_new:
            self.heap.start(activation)
        return self.heap.get(activation, RESULT)

    def _shared(self, closure: FunctionValue, profile: Profile) -> set[str]:
        if is_python(closure.scope.path):
            return profile.declared
        outer: set[str] = set()  # in JS, the tree does not tell a declaration from an assignment
        scope: Activation | None = closure.scope
        while scope:
            outer, scope = outer | (scope.names & profile.names), scope.outer
        return outer - {parameter.name for parameter in closure.node.parameters}

    def _context(self, closure: FunctionValue, profile: Profile, bound: dict[str, Value]) -> Hashable:
        """The key of an activation. Past one limit it ignores object arguments; past a second, all arguments."""
        traits = [self._context_of(value, profile.is_getter) for value in bound.values()]
        objects = tuple(frozenset(t for t in each if not isinstance(t, (str, Key, tuple))) for each in traits)
        if len(profile.objects) < _OBJECT_CONTEXTS:
            profile.objects.add(objects)
        if objects not in profile.objects:
            traits = [each - dropped for each, dropped in zip(traits, objects, strict=True)]
        identity = (closure, *traits)
        return identity if identity in profile.activations or not self._is_over_limit(closure, profile) else closure

    def _context_of(self, value: Value, takes_names: bool) -> frozenset[Hashable]:
        """The atoms of an argument that select an activation. Calls that differ only in plain data share one."""
        traits: set[Hashable] = set()
        for atom in value:
            if isinstance(atom, str):
                if names_yaml(atom) or (takes_names and _NAME.fullmatch(atom)):
                    traits.add(atom)
            elif not isinstance(atom, (Container, Instance, Constant, Library)) or self.heap.get(atom, TAINTED):
                traits.add(atom)
            elif isinstance(atom, Instance):
                traits.add(atom.type)
            elif isinstance(atom, Container) and takes_names and atom.length <= _GETTER_NAMES:
                items = (self.heap.get(atom, str(position)) for position in range(atom.length))
                traits.add(tuple(frozenset(a for a in item if isinstance(a, str)) for item in items))
        return frozenset(traits - {()})

    def _is_over_limit(self, closure: FunctionValue, profile: Profile) -> bool:
        depth, caller = 0, self.heap.now
        while caller.caller is not None:
            depth += caller.closure is not None and caller.closure.node is closure.node
            caller = caller.caller
        limit = _GETTER_CONTEXTS if profile.is_getter else _CONTEXTS
        return depth >= _RECURSIONS or len(profile.activations) >= limit

    def _walk_tree(self, node: Function, arguments: Arguments) -> Value:
        """A function that recurses over every key, to expand variables or merge files, gives none of them an effect."""
        trees: list[Value] = [
            tuple(a for a in value if isinstance(a, (Key, Container))) for value in arguments.positional
        ]
        trees = [tree for tree in (*trees, *arguments.keywords.values()) if tree]
        if not _KEEPS_SHAPE.search(short_name(node.name)) or not trees:
            self.effects.lose(arguments.everything())
            return join(UNKNOWN, unsure(union(trees)))
        for target in trees[0]:
            self.containers.merge(target, union(trees[1:]))
        return union(trees)

    def _bind(self, closure: FunctionValue, profile: Profile, arguments: Arguments, site: Hashable) -> dict[str, Value]:
        positional, keywords = list(arguments.positional), dict(arguments.keywords)
        bound: dict[str, Value] = {}
        for number, parameter in enumerate(closure.node.parameters):
            name = parameter.name or str(number)
            if parameter.kind == "rest":
                bound[name] = (self.containers.list_of((site, closure), positional, arguments.unplaced),)
                positional = []
            elif parameter.kind == "keywords":
                bound[name] = (rest := self.containers.container((site, closure), is_list=False),)
                for keyword, value in {**keywords, HOLE: arguments.unplaced}.items():
                    self.containers.store(rest, keyword, value)
                keywords = {}
            elif positional and parameter.kind == "plain":
                bound[name] = positional.pop(0)
            elif name in keywords:
                bound[name] = keywords.pop(name)
            else:
                bound[name] = join(arguments.unplaced, self.heap.get(closure, ("default", number)))
            if HOLE in bound[name]:  # what a framework injects is one of the instances of the declared class
                declared = self.heap.get(closure, ("annotation", number))
                bound[name] = union((bound[name], *(self.heap.get(of, INSTANCES) for of in declared)))
        if profile.dispatches:
            self.effects.lose(arguments.everything())
        elif (positional or keywords) and profile.takes_surplus:
            self.effects.lose(union((*positional, *keywords.values())))
        return bound
