"""Evaluates everything that a file defines, and shows each definition to the frameworks' rules."""

from __future__ import annotations

from archmap.lib.evaluate import calls, classes, expressions, functions, namespaces
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.values import Class, Function
from archmap.lib.evaluate.world import World
from archmap.lib.model.findings import Called, Note, Requested


def file_notes(world: World, path: str) -> tuple[Note, ...]:
    namespace = namespaces.listed_namespace(world, path)
    at = namespace.frame(len(namespace.body))
    _explore_namespace(at, namespace)
    for rule in at.rules.modules:
        at.line = 1
        rule(at)
    return tuple(dict.fromkeys(at.notes))


def explore(at: Frame, defined: list[Function | Class]) -> None:
    for value in dict.fromkeys(defined):
        if type(value) is Function and not value.definition.node.decorators:
            at.notes += functions.summary(at, value, is_optional=False).notes
            continue
        header = classes.header_frame(at, value)
        header.line = value.node.line
        if isinstance(value, Function):
            at.notes += functions.summary(at, value, is_optional=False).notes
            _decorate(header, value)
            for function_rule in at.rules.functions:
                function_rule(header, value)
        else:
            _explore_namespace(at, namespaces.class_namespace(at.world, value))
            _decorate(header, value)
            for class_rule in at.rules.classes if value.node.bases or value.node.decorators else ():
                class_rule(header, value)
        at.notes += header.notes


def _explore_namespace(at: Frame, namespace: namespaces.Namespace) -> None:
    for position in range(len(namespace.body)):
        if position in namespace.plain:
            explore(at, [namespace.defined_at(position)])
        elif frame := namespace.run(position):
            at.notes += frame.notes
            if frame.defined:
                explore(at, frame.defined)


def _decorate(header: Frame, value: Function | Class) -> None:
    """A name stays bound to what was defined; a decorator of the project runs before it, like a dependency."""
    for node in value.node.decorators:
        start = len(header.notes)
        decorator = expressions.evaluate(header, node)
        explore(header, [made for made in header.defined if made != decorator])
        header.defined.clear()
        header.line = value.node.line
        calls.invoke(header, decorator, (value,), is_wanted=False)
        own = (Called(value.id, "callback"), Called(value.id), Called(value.id, "awaited"))
        # `@app.get("/x")` looks like a client's call when nothing is known of `app`.
        notes = [n for n in header.notes[start:] if n.finding not in own and type(n.finding) is not Requested]
        header.notes[start:] = [_as_dependency(note, value) for note in notes]


def _as_dependency(note: Note, decorated: Function | Class) -> Note:
    if type(note.finding) is Called and note.function == decorated.id and note.finding.mode in ("", "callback"):
        return Note(Called(note.finding.function, "dependency"), note.function, note.line, via=note.via)
    return note
