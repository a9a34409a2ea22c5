"""What a class inherits and declares."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from archmap.lib.evaluate import expressions, namespaces
from archmap.lib.evaluate.frame import Frame, frame_for
from archmap.lib.evaluate.values import (
    MISSING,
    Class,
    Element,
    Function,
    Instance,
    Value,
    alternatives,
    name_of,
    package_of,
    root,
)
from archmap.lib.model import code


class Ancestry(Struct):
    classes: tuple[Class, ...]  # itself, then the project's classes above it, in lookup order
    library_bases: tuple[Value, ...]  # what those inherit from outside the project
    bodies: tuple[namespaces.Namespace, ...]  # of `classes`
    decorated: set[str]  # the names of their methods that have decorators
    is_framework: bool  # whether one of them is from a package that has rules


class Declared(Struct):
    """An assignment, annotation or definition in the body of a class."""

    name: str
    value: Value  # None when it is only annotated
    annotation: Value
    decorators: tuple[Value, ...]  # of a TS field, or of a function
    node: code.Assign
    owner: Class


def header_frame(at: Frame, defined: Class | Function) -> Frame:
    """A frame for evaluating a definition's decorators, bases, annotations and defaults."""
    definition = defined.definition
    return frame_for(at.world, definition, definition.node.name, definition.header)


def decorators(at: Frame, defined: Class | Function) -> tuple[Value, ...]:
    nodes = defined.definition.node.decorators
    return expressions.evaluate_all(header_frame(at, defined), nodes) if nodes else ()


def bases(at: Frame, cls: Class) -> tuple[Value, ...]:
    """A class's bases as they are written, type arguments included."""
    return expressions.evaluate_all(header_frame(at, cls), cls.node.bases)


def class_keyword(at: Frame, cls: Class, name: str) -> Value:
    """The value of a keyword among the bases, as in `class Item(Base, table=True)`."""
    return next(
        (expressions.evaluate(header_frame(at, cls), node) for key, node in cls.node.keywords if key == name), None
    )


def ancestry(at: Frame, cls: Class) -> Ancestry:
    known: Ancestry | None = at.world.memo.at_hand(cls.definition)
    return known or _first_ancestry(at, Class(cls.definition))


def _first_ancestry(at: Frame, cls: Class) -> Ancestry:
    found = at.world.memo.get(cls.definition, lambda: _ancestry(at, cls), None)
    body = namespaces.class_namespace(at.world, cls)
    return found or Ancestry((cls,), (), (body,), body.decorated, False)


def library_base(at: Frame, cls: Class, package: str, *names: str) -> Value:
    """The base from this package, with one of these last names if any are given, or None."""
    found = (base for base in ancestry(at, cls).library_bases if package_of(base) == package)
    return next((base for base in found if not names or name_of(base) in names), None)


def origin(at: Frame, value: Value) -> str:
    """`package_of`, also for a term that is built on the project's subclass of a library's class."""
    base = root(value)
    if type(base) is Instance:
        return next(filter(None, map(package_of, ancestry(at, base.cls).library_bases)), "")
    return package_of(base)


def own_member(at: Frame, cls: Class, name: str) -> Value:
    """A member that this class's own body binds, or `MISSING`."""
    return namespaces.class_namespace(at.world, cls).own(name)


def inherited_member(at: Frame, cls: Class, name: str) -> Value:
    """A member from the nearest ancestor in the project that binds it, or `MISSING`."""
    for body in ancestry(at, cls).bodies:
        if name in body.binders and (value := body.own(name)) is not MISSING:
            return value
    return MISSING


def binder(at: Frame, cls: Class, name: str) -> namespaces.Namespace | None:
    """The body of the nearest class of the project that binds a name, which is not evaluated."""
    for body in ancestry(at, cls).bodies:
        if name in body.binders:
            return body
    return None


def declarations(at: Frame, cls: Class) -> Iterator[Declared]:
    """What this class's own body declares, in order."""
    namespace = namespaces.class_namespace(at.world, cls)
    for position, node in enumerate(namespace.body):
        if type(node) is not code.Assign or type(node.target) is not code.Name:
            continue
        value: Value
        if position in namespace.plain:
            value = namespace.defined_at(position)
        elif ran := at.world.memo.at_hand((namespace, position)) or namespace.run(position):
            value = None if node.value is None else ran.locals.get(node.target.id)
        else:
            continue
        annotation: Value = None
        marks: tuple[Value, ...] = ()
        if node.annotation is not None or node.decorators:
            frame = namespace.frame(position)
            annotation = None if node.annotation is None else expressions.evaluate(frame, node.annotation)
            marks = () if type(value) is Function else expressions.evaluate_all(frame, node.decorators)
        if type(value) is Function:
            marks = decorators(at, value)
        yield Declared(node.target.id, value, annotation, marks, node, cls)


def inherited_declarations(at: Frame, cls: Class) -> list[Declared]:
    """All that a class declares or inherits, the farthest ancestor's first. An override keeps the first position."""
    ancestors = reversed(ancestry(at, cls).classes)
    return list({declared.name: declared for ancestor in ancestors for declared in declarations(at, ancestor)}.values())


def member_names(at: Frame, cls: Class) -> list[str]:
    """The names that a class binds or inherits, the farthest ancestor's first. None is evaluated."""
    return list({name: None for body in reversed(ancestry(at, cls).bodies) for name in body.binders})


def _ancestry(at: Frame, cls: Class) -> Ancestry:
    above: list[Class] = []
    outside: list[Value] = []
    for written in bases(at, cls):
        base = alternatives(written.owner if type(written) is Element else written)[0]
        if type(base) is Class:
            inherited = ancestry(at, base)
            above += inherited.classes
            outside += inherited.library_bases
        else:
            outside.append(base)
    # A shared ancestor comes after all that inherit from it.
    ordered = reversed(dict.fromkeys(reversed([ancestor for ancestor in above if ancestor != cls])))
    rules = at.world.rules_for(cls.definition.language)
    marks = (mark for ancestor in (cls, *above) if ancestor.node.decorators for mark in decorators(at, ancestor))
    is_model = any(origin(at, value) in rules.models for value in (*outside, *marks))
    is_framework = is_model or any(package_of(base) in rules.packages for base in outside)
    lineage = (cls, *ordered)
    bodies = tuple(namespaces.class_namespace(at.world, ancestor) for ancestor in lineage)
    decorated = {name for body in bodies for name in body.decorated}
    return Ancestry(lineage, tuple(dict.fromkeys(outside)), bodies, decorated, is_framework)
