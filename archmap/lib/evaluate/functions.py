"""Runs a function's body: once as a summary, and again specialised for relevant arguments."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from msgspec import Struct

from archmap.lib.evaluate import classes, exploring, expressions, hints, relevance, statements
from archmap.lib.evaluate.frame import Frame, frame_for
from archmap.lib.evaluate.memo import WHOLE_DEPTH
from archmap.lib.evaluate.values import (
    MISSING,
    UNKNOWN,
    Function,
    Instance,
    Keywords,
    Mapping,
    Sequence,
    Super,
    Unknown,
    Value,
    context_of,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Note


class Outcome(Struct):
    value: Value
    sets: dict[str, Value]  # attributes given to the receiver
    notes: tuple[Note, ...]


_NOTHING = Outcome(UNKNOWN, {}, ())


def decorator_names(function: Function) -> list[str]:
    if not function.definition.node.decorators:
        return []
    nodes = (node.callee if type(node) is code.Call else node for node in function.node.decorators)
    return [node.name if type(node) is code.Attr else node.id if type(node) is code.Name else "" for node in nodes]


def summary(at: Frame, function: Function, is_optional: bool = True) -> Outcome:
    """What a function does for any arguments. One that is optional is left out once the file is over its budget."""
    definition = function.definition
    depth = definition.depth_left
    key: Hashable = definition
    if at.world.depth is not None:
        depth = min(depth, at.world.depth, at.depth_left - 1 if is_optional else depth)
        key, at.world.memo.need = (definition, depth), WHOLE_DEPTH
        if depth < -1:
            return _NOTHING
    known: Outcome | None = at.world.memo.at_hand(key)
    if known:
        return known
    unbound = Function(definition, definition.owner and Instance(definition.owner))
    return at.world.memo.get(key, partial(_run, at, unbound, None, depth), _NOTHING, is_optional)


def run_with(at: Frame, function: Function, args: tuple[Value, ...], keywords: Keywords) -> Outcome:
    widened = keywords and tuple([(name, relevance.widen(value)) for name, value in keywords])
    given, depth = (tuple(map(relevance.widen, args)), widened), at.depth_left - 1
    run = partial(_run, at, function, given, depth)
    return at.world.memo.get_at((function, given), depth, 1, run, _NOTHING, True)


def own_parameters(function: Function) -> tuple[code.Parameter, ...]:
    """A function's parameters, without the one that takes the receiver (`self` or `cls`)."""
    definition, parameters = function.definition, function.definition.node.parameters
    takes_receiver = (
        definition.owner and not definition.language.receiver and parameters and parameters[0].kind == "plain"
    )
    return parameters[1:] if takes_receiver and "staticmethod" not in decorator_names(function) else parameters


def _run(at: Frame, function: Function, given: tuple[tuple[Value, ...], Keywords] | None, depth_left: int) -> Outcome:
    definition, node = function.definition, function.definition.node
    at.world.read_unit(definition.path, node.unit)
    header = classes.header_frame(at, function)
    frame = frame_for(at.world, definition, node.unit, definition.scope)
    frame.depth_left, frame.line = depth_left, node.line
    if given is not None:
        frame.context = context_of(function, function.receiver, *given[0], *[value for _, value in given[1]])
    parameters = own_parameters(function)
    _bind_receiver(frame, function, len(parameters) < len(node.parameters))
    _bind_parameters(frame, header, parameters, given)
    frame.notes += header.notes  # of injected dependencies
    statements.run_block(frame, node.body)
    value = frame.returned if node.returns is None else hints.refined(header, frame.returned, node.returns)
    if frame.defined:
        exploring.explore(frame, frame.defined)
    return Outcome(value, frame.sets, tuple(dict.fromkeys(frame.notes)))


def _bind_receiver(frame: Frame, function: Function, is_named: bool) -> None:
    receiver, owner = function.receiver, function.definition.owner
    if receiver is None or owner is None:
        return
    names = decorator_names(function)
    is_for_class = names and ("classmethod" in names or not frame.rules.class_properties.isdisjoint(names))
    if is_for_class and type(receiver) is Instance:
        receiver = receiver.cls
    frame.receiver, frame.owner = receiver, owner
    if is_named or frame.language.receiver:
        frame.locals[function.definition.node.parameters[0].name if is_named else frame.language.receiver] = receiver
        frame.locals["super"] = Super(receiver, owner)


def _bind_parameters(
    frame: Frame,
    header: Frame,
    parameters: tuple[code.Parameter, ...],
    given: tuple[tuple[Value, ...], Keywords] | None,
) -> None:
    args, keywords = (list(given[0]), dict(given[1])) if given else ([], {})
    header.line = frame.line
    for parameter in parameters:
        value: Value
        if parameter.kind == "rest":
            value, args = Sequence(tuple(args)) if given else UNKNOWN, []
        elif parameter.kind == "keywords":
            value = Mapping(keywords) if given else UNKNOWN
        else:
            value = args.pop(0) if args and parameter.kind == "plain" else keywords.pop(parameter.name, MISSING)
            if type(value) is Unknown:
                value = _undetermined(header, parameter, is_omitted=given is not None and value is MISSING)
        if parameter.pattern:
            statements.bind(frame, parameter.pattern, value)
        else:
            frame.locals[parameter.name] = Unknown(parameter.name) if type(value) is Unknown else value


def _undetermined(header: Frame, parameter: code.Parameter, *, is_omitted: bool) -> Value:
    if parameter.default is None and parameter.annotation is None and not parameter.decorators:
        return None if is_omitted and header.language.arguments_are_optional else UNKNOWN
    if type(parameter.default) is code.Const and is_omitted:
        return parameter.default.value
    default = UNKNOWN if parameter.default is None else expressions.evaluate(header, parameter.default)
    is_literal = type(parameter.default) not in (code.Call, code.Name, code.Attr)
    if is_omitted and is_literal and (parameter.default is not None or header.language.arguments_are_optional):
        return None if parameter.default is None else default
    if not is_omitted and is_literal and not relevance.is_relevant(header, default):
        default = UNKNOWN  # callers may pass anything else
    annotation = None if parameter.annotation is None else expressions.evaluate(header, parameter.annotation)
    marks = expressions.evaluate_all(header, parameter.decorators)
    return hints.declared_value(header, annotation, default, marks, parameter.name)
