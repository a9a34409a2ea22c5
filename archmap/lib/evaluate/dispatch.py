"""Calls whose target depends on an object's class: overrides, properties and Python's special methods."""

from __future__ import annotations

import re
from functools import partial

from archmap.lib.evaluate import calls, classes, expressions, functions, members, namespaces
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.merging import any_of, merged
from archmap.lib.evaluate.values import (
    MISSING,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Keywords,
    Module,
    Unknown,
    Value,
    alternatives,
)
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE

OPERATOR_METHODS = {
    "+": "__add__", "-": "__sub__", "*": "__mul__", "/": "__truediv__", "|": "__or__", "&": "__and__",
    "<<": "__lshift__", ">>": "__rshift__", "@": "__matmul__", "==": "__eq__", "<": "__lt__", ">": "__gt__",
}  # fmt: skip
_SUPER = "super"
_OBJECTS = frozenset({Instance, Class})


def call_special(at: Frame, owner: Value, name: str, *args: Value, is_wanted: bool = False) -> Value:
    """A method that the language calls by itself, such as `__iter__`. `MISSING` if the project defines none."""
    result: Value = MISSING
    for option in alternatives(owner) if type(owner) is Instance else ():
        if type(option) is Instance and classes.binder(at, option.cls, name):
            method = members.attribute(at, option, name)
            result = merged(result, calls.invoke(at, method, args, is_wanted=is_wanted))
    return result


def entered(at: Frame, manager: Value, node: code.Node | None, *, is_async: bool) -> Value:
    """What `with` binds. `node` is the expression that gave the manager."""
    if type(manager) is not Instance:
        return manager
    if type(node) is code.Call and not any(type(part) is code.Call for part in code.walk(node.callee)):
        maker = expressions.evaluate(at, node.callee)
        if type(maker) is Function and any("contextmanager" in name for name in functions.decorator_names(maker)):
            return manager  # it is what the generator yields, and is not itself entered
    enter, leave = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")
    value = call_special(at, manager, enter, is_wanted=True)
    call_special(at, manager, leave, UNKNOWN, UNKNOWN, UNKNOWN)
    is_itself = type(value) is Instance and value.cls in classes.ancestry(at, manager.cls).classes  # `return self`
    return manager if is_itself or type(value) is Unknown else value


def members_matching(at: Frame, owner: Value, pattern: str) -> Value:
    """Any function whose name fits a string with holes, as in `getattr(self, f"on_{kind}")`."""
    if type(owner) is Module and owner.path:
        scopes = [namespaces.listed_namespace(at.world, owner.path)]
    elif type(owner) is Instance and pattern.strip(HOLE):
        scopes = list(classes.ancestry(at, owner.cls).bodies)
    else:
        return UNKNOWN
    first, *_, last = pattern.split(HOLE)
    fits = re.compile(f"{re.escape(first)}.+{re.escape(last)}").fullmatch
    names = (name for scope in scopes for name in scope.binders if scope.function_node(name))
    public = dict.fromkeys(name.removeprefix(code.EXPORT) for name in names)
    return any_of(members.attribute(at, owner, name) for name in public if fits(name))


def reaches_override(at: Frame, function: Function) -> bool:
    """Whether an inherited method, or one that it calls on its receiver, uses a method that the subclass replaces."""
    receiver, owner = function.receiver, function.definition.owner
    cls = receiver.cls if type(receiver) is Instance else receiver
    if type(cls) is not Class or owner is None or cls == owner:
        return False
    return at.world.memo.get((cls, function.definition), partial(_search, at, cls, owner, function.node), False)


def calls_method_of(at: Frame, function: Function, args: tuple[Value, ...], keywords: Keywords) -> set[int | str]:
    """The positions and keywords of the objects on which the function calls a method that its summary cannot know."""
    if not keywords and _OBJECTS.isdisjoint(map(type, args)):
        return set()
    every: tuple[tuple[int | str, Value], ...] = (*enumerate(args), *keywords)
    given = [(key, value) for key, value in every if type(value) in _OBJECTS]
    if not given:
        return set()
    parameters, found = functions.own_parameters(function), set[int | str]()
    used = _attributes_used(at, function.definition.path, function.node)
    for key, value in given:
        parameter = next((p for n, p in enumerate(parameters) if key in (n, p.name)), None)
        if parameter is None or parameter.name not in used:
            continue
        for option in alternatives(value):
            cls = option.cls if type(option) is Instance else option
            if type(cls) is Class and not (parameter.annotation and _is_declared(cls, parameter.annotation)):
                bodies = classes.ancestry(at, cls).bodies
                if any(_method(bodies, name) for name in used[parameter.name]):
                    found.add(key)
    return found


def _is_declared(cls: Class, annotation: code.Node) -> bool:
    return cls.node.name in re.findall(r"\w+", code.spelled(annotation))[-1:]


def _search(at: Frame, cls: Class, owner: Class, node: code.Function) -> bool:
    lineage, body = classes.ancestry(at, cls).bodies, namespaces.class_namespace(at.world, owner)
    pending, seen = [(body, node)], {(body, node.name)}
    while pending:
        body, node = pending.pop()
        assert body.owner is not None
        usual, used = classes.ancestry(at, body.owner).bodies, _attributes_used(at, body.path, node)
        receiver = at.world.language_of(body.path).receiver
        receiver = receiver or (node.parameters[0].name if node.parameters else code.SELF)
        after = lineage[lineage.index(body) + 1 :] if body in lineage else ()
        for holder, actual, expected in ((receiver, lineage, usual), (_SUPER, after, usual[1:])):
            for name in used.get(holder, ()):
                if (found := _method(actual, name)) is None:
                    continue
                if found[0] != (_method(expected, name) or (None,))[0]:
                    return True
                if (found[0], found[1].name) not in seen:
                    seen.add((found[0], found[1].name))
                    pending.append(found)
    return False


def _method(lineage: tuple[namespaces.Namespace, ...], name: str) -> tuple[namespaces.Namespace, code.Function] | None:
    for body in lineage:
        if name in body.binders:
            node = body.function_node(name)
            return None if node is None else (body, node)
    return None


def _attributes_used(at: Frame, path: str, node: code.Function) -> dict[str, dict[str, None]]:
    """For each variable in a function, the attributes that are taken from it, in order."""

    def search() -> dict[str, dict[str, None]]:
        at.world.read_unit(path, node.unit)
        at.world.memo.steps += node.size
        used: dict[str, dict[str, None]] = {}
        for part in code.walk(*node.body):
            if type(part) is code.Attr:
                holder = part.owner
                if type(holder) is code.Name:
                    used.setdefault(holder.id, {})[part.name] = None
                elif type(holder) is code.Call and holder.callee == code.Name(_SUPER):
                    used.setdefault(_SUPER, {})[part.name] = None
            elif type(part) is code.Call and type(part.callee) is code.Name:
                used.setdefault(part.callee.id, {})["__call__"] = None
        return used

    return at.world.memo.get((path, node.name, "attributes"), search, {})
