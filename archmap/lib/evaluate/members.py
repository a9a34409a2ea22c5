"""Attributes of modules, classes, instances and libraries."""

from __future__ import annotations

from collections.abc import Set
from functools import partial, reduce
from typing import TypeAlias

from archmap.lib.evaluate import calls, classes, expressions, functions, hints, limits, modules, namespaces
from archmap.lib.evaluate.frame import OWN_ENTRY, Frame
from archmap.lib.evaluate.merging import Precision, merged, precision
from archmap.lib.evaluate.rules import first_value
from archmap.lib.evaluate.values import (
    MISSING,
    Class,
    Function,
    Instance,
    Library,
    Made,
    Mapping,
    Member,
    Module,
    Super,
    Unknown,
    Value,
    alternatives,
    depth_of,
    name_of,
    package_of,
)
from archmap.lib.model import code

BASE_CALL = "<base>"  # the key in `Frame.sets` for a constructor's call of its library base class
HAVE_GETTERS = frozenset({Instance, Class, Mapping})
SETTER = frozenset({"setter"})
_STATIC = frozenset({"classmethod", "classproperty"})
_IN_CYCLE: Value = MISSING
_Bodies: TypeAlias = "tuple[namespaces.Namespace, ...]"


def read(at: Frame, owner: Value, name: str) -> Value:
    """An attribute as the project's code reads it, which runs a property's getter."""
    value = attribute(at, owner, name)
    if type(owner) is Instance or type(owner) is Class:
        if owner.others or name in classes.ancestry(at, _class_of(owner)).decorated:
            call_accessor(at, owner, name, at.rules.properties)
    elif type(owner) is Mapping and type(value) is Function and "property" in functions.decorator_names(value):
        return calls.invoke(at, value)
    return value


def call_accessor(at: Frame, owner: Instance | Class, name: str, marks: Set[str], *args: Value) -> None:
    """Calls the method of this name that has one of these decorators, if there is one."""
    for option in alternatives(owner) if owner.others else (owner,):
        cls = option.cls if type(option) is Instance else option
        if type(cls) is Class and (body := classes.binder(at, cls, name)) and name in body.decorated:
            assert isinstance(option, Instance | Class)
            accessor = _accessor(body, name, marks)
            is_static = accessor and not _STATIC.isdisjoint(functions.decorator_names(accessor))
            if accessor and (type(option) is Instance or is_static):
                calls.call_function(at, Function(accessor.definition, option), args, (), is_wanted=False)


def _accessor(namespace: namespaces.Namespace, name: str, marks: Set[str]) -> Function | None:
    for position in namespace.binders[name]:
        node = namespace.body[position]
        if type(node) is code.Assign and type(node.value) is code.Function and node.value.decorators:
            method = namespace.own(name, position + 1)
            if type(method) is Function and not marks.isdisjoint(functions.decorator_names(method)):
                return method
    return None


def attribute(at: Frame, owner: Value, name: str) -> Value:
    """The value of `owner.name`. One that the project does not define is a `Member` term."""
    value: Value = MISSING
    depth = 0
    if type(owner) is Unknown:
        if owner.name == code.SELF:
            value = at.lookup(OWN_ENTRY + name)
    elif type(owner) is Member:
        depth = owner.depth
        for rule in at.rules.parts.get(owner.name, ()):
            rule(at, owner, name)
    elif type(owner) is Library:
        rules = at.rules.library_attributes.get(owner.name)
        if rules and (given := first_value(rules, at, owner, name)) is not None:
            return given
        is_redundant = name == "default" and at.language.has_exports
        return owner if is_redundant else Library(f"{owner.name[-200:]}.{name}", owner.package)
    elif getattr(owner, "others", None):
        return _of_alternatives(at, alternatives(owner), name)
    else:
        if type(owner) is Instance or type(owner) is Class:
            value = _of_object(at, owner, name)
            if type(value) is Made and type(owner) is Instance and at.language.fields_are_per_instance:
                value = _subclass_own(at, owner.cls, name, value)
        elif type(owner) is Module:
            value = modules.member(at, owner, name)
        elif type(owner) is Mapping and at.language.records_are_objects:
            value = owner.entries.get(name, MISSING)
        elif type(owner) is Super:
            lineage = classes.ancestry(at, _class_of(owner.receiver))
            above = lineage.bodies[lineage.classes.index(owner.after) + 1 :] if owner.after in lineage.classes else ()
            value = _from_classes(at, owner.receiver, above, name)
            owner = owner if name == at.language.constructor else owner.receiver
        elif type(owner) is str and name == "value":
            return owner  # of an enum's member
        if value is MISSING:
            depth = depth_of(owner)
    if value is not MISSING:
        return value
    if (rules := at.rules.members.get(name)) and (given := first_value(rules, at, owner, name)) is not None:
        return given
    if at.rules.any_members and (given := first_value(at.rules.any_members, at, owner, name)) is not None:
        return given
    return Member(owner, name, depth + 1) if depth + 1 < limits.TERM_DEPTH else Unknown(name)


def _of_alternatives(at: Frame, options: tuple[Value, ...], name: str) -> Value:
    at.world.memo.steps += len(options) - 1
    return reduce(merged, [attribute(at, option, name) for option in options])


def library_object(at: Frame, value: Value, package: str, *names: str) -> Made | None:
    """The call of one of a library's classes or factories that made a value, also through a project's subclass."""
    if type(value) is Made:
        return value if package_of(value) == package and name_of(value) in names else None
    base = classes.library_base(at, value.cls, package, *names) if type(value) is Instance else None
    if base is None or type(value) is not Instance:
        return None
    call = value.call or Made(base)
    inner = base_call(at, value) or call
    return Made(base, inner.args, inner.keywords, call.site, inner.depth)


def base_call(at: Frame, instance: Instance) -> Made | None:
    """How a subclass's constructor calls that of the library's class."""
    call = _constructed(at, instance).get(BASE_CALL)
    return call if type(call) is Made else None


def _class_of(receiver: Instance | Class) -> Class:
    return receiver.cls if type(receiver) is Instance else receiver  # type: ignore[return-value]


def _of_object(at: Frame, owner: Instance | Class, name: str) -> Value:
    if owner is at.receiver and name in at.sets:
        return at.sets[name]
    cls = _class_of(owner)
    if name in ("__name__", "__class__"):
        return name_of(cls) if name == "__name__" else cls
    lineage = classes.ancestry(at, cls)
    for rule in at.rules.attributes if lineage.is_framework else ():
        if (given := rule(at, owner, name)) is not None:
            return given
    is_set = False
    for body in lineage.bodies:
        if name in body.binders:
            position = body.binders[name][-1]
            if position in body.plain and name not in body.decorated:
                method = body.plain[position] or body.defined_at(position)
                if type(method) is Function:
                    return Function(method.definition, owner)
            break
        is_set = is_set or name in body.setters
    else:
        if type(owner) is Instance and not is_set:
            return _given_as_keyword(owner, name)
    key = (owner, name, _is_constructing(at))  # with the depth, all that the look-up takes from the frame
    return at.world.memo.get_at(key, at.depth_left, 0, partial(_looked_up, at, owner, lineage.bodies, name), _IN_CYCLE)


def _looked_up(at: Frame, owner: Instance | Class, lineage: _Bodies, name: str) -> Value:
    declared = _from_classes(at, owner, lineage, name)
    if type(owner) is Class and name == owner.definition.language.class_name and type(declared) is Unknown:
        return name_of(owner)
    if type(declared) is Function or type(owner) is not Instance:
        return declared
    assigned = _assigned(at, owner, lineage, name)
    return assigned if precision(assigned) >= precision(declared) else declared


def _subclass_own(at: Frame, cls: Class, name: str, value: Made) -> Made:
    """What a base class makes for each instance, such as a router, is another object in each subclass."""
    above = classes.ancestry(at, cls).classes[1:]
    if not value.site.startswith(tuple(f"{base.id}{unit}:" for base in above for unit in ("", ".constructor"))):
        return value
    return Made(value.callee, value.args, value.keywords, f"{cls.id}.{name}:0", value.depth)


def _from_classes(at: Frame, receiver: Instance | Class, lineage: _Bodies, name: str) -> Value:
    for namespace in lineage:
        if name not in namespace.binders:
            continue
        position = namespace.binders[name][0]
        node, value = namespace.body[position], namespace.own(name)
        if type(value) is Function and value.definition.owner is not None:
            if name in namespace.decorated and (getter := _accessor(namespace, name, at.rules.properties)):
                return calls.call_function(at, Function(getter.definition, receiver), (), (), is_noted=False)
            return Function(value.definition, receiver)
        if type(receiver) is Instance and type(node) is code.Assign:
            if node.annotation is None and not node.decorators and type(value) is not Made:
                return Unknown(name) if type(value) is Unknown else value
            frame = namespace.frame(position)
            annotation = None if node.annotation is None else expressions.evaluate(frame, node.annotation)
            marks = expressions.evaluate_all(frame, node.decorators)
            return hints.declared_value(frame, annotation, value, marks, name)
        return value
    return MISSING


def _assigned(at: Frame, instance: Instance, lineage: _Bodies, name: str) -> Value:
    """What a constructor's arguments, or some method, give to an attribute."""
    setters = [(body, method) for body in lineage if name in body.setters for method in body.setters[name]]
    if not setters:
        return _given_as_keyword(instance, name)
    value = _constructed(at, instance).get(name, MISSING)
    for body, method_name in setters[: limits.SETTERS]:
        if precision(value) < Precision.TERM and type(method := body.own(method_name)) is Function:
            given = functions.summary(at, method).sets.get(name, MISSING)
            value = given if precision(given) > precision(value) else value
    return Unknown(name) if precision(value) < Precision.TERM else value


def _given_as_keyword(instance: Instance, name: str) -> Value:
    return dict(instance.call.keywords).get(name, MISSING) if instance.call and instance.call.keywords else MISSING


def _is_constructing(at: Frame) -> bool:
    return at.function.endswith(at.language.constructor)


def _constructed(at: Frame, instance: Instance) -> dict[str, Value]:
    constructor = classes.inherited_member(at, instance.cls, instance.cls.definition.language.constructor)
    if type(constructor) is not Function:
        return {}
    if instance.call and not _is_constructing(at) and Class in map(type, instance.call.args):
        at = classes.header_frame(at, constructor)  # resets the depth: `Repository(User)` must keep its model
    if instance.call is None or not at.may_follow():
        return functions.summary(at, constructor).sets
    bound = Function(constructor.definition, Instance(instance.cls))
    return functions.run_with(at, bound, instance.call.args, instance.call.keywords).sets
