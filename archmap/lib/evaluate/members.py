"""Attributes of modules, classes, instances and libraries."""

from __future__ import annotations

from collections.abc import Set
from functools import reduce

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
    ProjectObject,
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
SETTER = frozenset({"setter"})
_STATIC = frozenset({"classmethod", "classproperty"})


def read(at: Frame, owner: Value, name: str) -> Value:
    """An attribute as the project's code reads it, which runs a property's getter."""
    value = attribute(at, owner, name)
    if type(owner) is Instance or type(owner) is Class:
        call_accessor(at, owner, name, at.rules.properties)
    elif type(owner) is Mapping and type(value) is Function and "property" in functions.decorator_names(value):
        return calls.invoke(at, value)
    return value


def call_accessor(at: Frame, owner: Instance | Class, name: str, marks: Set[str], *args: Value) -> None:
    """Calls the method of this name that has one of these decorators, if there is one."""
    for option in alternatives(owner):
        if isinstance(option, Instance | Class) and (cls := classes.binder(at, _class_of(option), name)):
            accessor = _accessor(namespaces.class_namespace(at.world, cls), name, marks)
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
    if isinstance(owner, ProjectObject) and owner.others:
        at.world.memo.spend(len(owner.others))
        return reduce(merged, [attribute(at, option, name) for option in alternatives(owner)])
    value: Value = MISSING
    if type(owner) is Library:
        rules = at.rules.library_attributes.get(owner.name)
        if rules and (given := first_value(rules, at, owner, name)) is not None:
            return given
        is_redundant = name == "default" and at.language.has_exports
        return owner if is_redundant else Library(f"{owner.name[-200:]}.{name}", owner.package)
    if type(owner) is Instance or type(owner) is Class:
        value = _of_object(at, owner, name)
        if type(value) is Made and type(owner) is Instance and at.language.fields_are_per_instance:
            value = _subclass_own(at, owner.cls, name, value)
    elif type(owner) is Module:
        value = modules.member(at, owner, name)
    elif type(owner) is Mapping and at.language.records_are_objects:
        value = owner.entries.get(name, MISSING)
    elif type(owner) is Super:
        lineage = classes.ancestry(at, _class_of(owner.receiver)).classes
        above = lineage[lineage.index(owner.after) + 1 :] if owner.after in lineage else ()
        value = _from_classes(at, owner.receiver, above, name)
        owner = owner if name == at.language.constructor else owner.receiver
    elif type(owner) is Member:
        for rule in at.rules.parts.get(owner.name, ()):
            rule(at, owner, name)
    elif type(owner) is Unknown and owner.name == code.SELF:
        value = at.lookup(OWN_ENTRY + name)
    elif type(owner) is str and name == "value":
        return owner  # of an enum's member
    if value is not MISSING:
        return value
    if (rules := at.rules.members.get(name)) and (given := first_value(rules, at, owner, name)) is not None:
        return given
    if at.rules.any_members and (given := first_value(at.rules.any_members, at, owner, name)) is not None:
        return given
    depth = depth_of(owner) + 1
    return Member(owner, name, depth) if depth < limits.TERM_DEPTH else Unknown(name)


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
    return receiver.cls if isinstance(receiver, Instance) else receiver


def _of_object(at: Frame, owner: Instance | Class, name: str) -> Value:
    if owner is at.receiver and name in at.sets:
        return at.sets[name]
    cls = _class_of(owner)
    if name in ("__name__", "__class__"):
        return name_of(cls) if name == "__name__" else cls
    lineage = classes.ancestry(at, cls)
    if lineage.is_framework and (given := first_value(at.rules.attributes, at, owner, name)) is not None:
        return given
    in_cycle: Value = MISSING
    key = (owner, name, at.depth_left, _is_constructing(at))  # all that the look-up takes from the frame
    return at.world.memo.get(key, lambda: _looked_up(at, owner, lineage.classes, name), in_cycle)


def _looked_up(at: Frame, owner: Instance | Class, lineage: tuple[Class, ...], name: str) -> Value:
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


def _from_classes(at: Frame, receiver: Instance | Class, lineage: tuple[Class, ...], name: str) -> Value:
    for cls in lineage:
        namespace = namespaces.class_namespace(at.world, cls)
        if name not in namespace.binders:
            continue
        position = namespace.binders[name][0]
        node, value = namespace.body[position], namespace.own(name)
        if type(value) is Function and value.definition.owner is not None:
            if getter := _accessor(namespace, name, at.rules.properties):
                return calls.call_function(at, Function(getter.definition, receiver), (), (), is_noted=False)
            return Function(value.definition, receiver)
        if type(receiver) is Instance and type(node) is code.Assign:
            frame = namespace.frame(position)
            annotation = None if node.annotation is None else expressions.evaluate(frame, node.annotation)
            marks = expressions.evaluate_all(frame, node.decorators)
            return hints.declared_value(frame, annotation, value, marks, name)
        return value
    return MISSING


def _assigned(at: Frame, instance: Instance, lineage: tuple[Class, ...], name: str) -> Value:
    """What a constructor's arguments, or some method, give to an attribute."""
    setters = [
        (cls, method) for cls in lineage for method in namespaces.class_namespace(at.world, cls).setters.get(name, ())
    ]
    if not setters:
        return MISSING if instance.call is None else dict(instance.call.keywords).get(name, MISSING)
    value = _constructed(at, instance).get(name, MISSING)
    for cls, method_name in setters[: limits.SETTERS]:
        if precision(value) < Precision.TERM and type(method := classes.own_member(at, cls, method_name)) is Function:
            given = functions.summary(at, method).sets.get(name, MISSING)
            value = given if precision(given) > precision(value) else value
    return Unknown(name) if precision(value) < Precision.TERM else value


def _is_constructing(at: Frame) -> bool:
    return at.function.endswith(at.language.constructor)


def _constructed(at: Frame, instance: Instance) -> dict[str, Value]:
    constructor = classes.inherited_member(at, instance.cls, instance.cls.definition.language.constructor)
    if type(constructor) is not Function:
        return {}
    if instance.call and not _is_constructing(at) and Class in map(type, instance.call.args):
        at = classes.header_frame(at, constructor)  # resets the depth: `Repository(User)` must keep its model
    if instance.call is None or not at.depth_left:
        return functions.summary(at, constructor).sets
    bound = Function(constructor.definition, Instance(instance.cls))
    return functions.run_with(at, bound, instance.call.args, instance.call.keywords).sets
