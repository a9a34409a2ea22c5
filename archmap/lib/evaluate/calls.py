"""Evaluates calls, and notes them."""

from __future__ import annotations

from functools import reduce

from msgspec.structs import replace

from archmap.lib.evaluate import classes, dispatch, expressions, functions, lifting, limits, members, standard
from archmap.lib.evaluate.bindings import MUTATORS
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.merging import merged
from archmap.lib.evaluate.relevance import is_relevant, widen
from archmap.lib.evaluate.rules import first_value
from archmap.lib.evaluate.values import (
    UNKNOWN,
    Class,
    Element,
    Function,
    Instance,
    Keywords,
    Library,
    Made,
    Mapping,
    Member,
    ProjectObject,
    Sequence,
    Super,
    Unknown,
    Value,
    alternatives,
    depth_of,
    name_of,
)
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Called, Defined, Endpoint, Mount, Note, ReadsEnv, Requested, Runs, Used

_EMPTY = code.Const("")


def evaluate_call(at: Frame, node: code.Call, *, is_wanted: bool = True) -> Value:
    callee = expressions.evaluate(at, node.callee)
    at.world.memo.spend(1)
    notes_before = len(at.notes)
    args = expressions.evaluate_all(at, node.args)
    keywords = _keywords(at, node.keywords) if node.keywords else ()
    at.line, at.notes_before_arguments = node.line, notes_before
    context = at.context + at.iteration
    at.site = f"{at.path}::{at.unit}:{node.site}@{context}" if context else f"{at.path}::{at.unit}:{node.site}"
    target = node.callee
    if type(callee) is Member and callee.name in MUTATORS and type(target) is code.Attr:
        changed = standard.mutated(callee.owner, callee.name, args, keywords)
        if changed is not None and type(target.owner) is code.Name:
            at.locals[target.owner.id] = expressions.bounded(at, changed)
    value = invoke(at, callee, args, keywords, is_awaited=node.awaited, is_wanted=is_wanted)
    if type(callee) is Function and any(isinstance(given, str | Mapping) for given in args[:2]):
        written = Made(Unknown(target.name if type(target) is code.Attr else name_of(callee)), args, keywords, at.site)
        for rule in at.rules.project_calls:
            rule(at, written)
    return value


def invoke(
    at: Frame,
    callee: Value,
    args: tuple[Value, ...] = (),
    keywords: Keywords = (),
    *,
    is_awaited: bool = False,
    is_wanted: bool = True,
) -> Value:
    """Call any value at the frame's current line."""
    if isinstance(callee, ProjectObject) and callee.others:
        site, results, options = at.site, [], alternatives(callee)
        if len(callee.others) >= limits.CALLEES_RUN and all(type(option) is Function for option in options):
            for function in (option for option in options if type(option) is Function):
                at.note(Called(function.id, "awaited" if is_awaited else ""))
            return UNKNOWN
        for option in options:
            at.site = site
            at.world.memo.spend(1)
            results.append(invoke(at, option, args, keywords, is_awaited=is_awaited, is_wanted=is_wanted))
        return reduce(merged, results)
    if type(callee) is Element and type(callee.owner) is Class:
        callee = callee.owner
    elif type(callee) is Super:
        if not at.language.super_is_constructor:
            return callee
        callee = members.attribute(at, callee, at.language.constructor)
    elif type(callee) is Instance and type(method := members.attribute(at, callee, "__call__")) is Function:
        callee = method
    if type(callee) is Function:
        note_callbacks(at, args, keywords)
        site = at.site
        result = call_function(at, callee, args, keywords, is_awaited=is_awaited, is_wanted=is_wanted)
        if at.rules.decorated_calls and callee.node.decorators:
            result = first_value(at.rules.decorated_calls, at, Made(callee, args, keywords, site)) or result
        if at.language.decorates_by_call and _only_wraps(callee, args, result):
            return args[0]
        return _with_maker(result, callee, args, keywords) if type(result) is Function else result
    depth = depth_of(callee)
    for given in args:
        depth = max(depth, depth_of(given))
    for _, given in keywords:
        depth = max(depth, depth_of(given))
    if depth >= limits.TERM_DEPTH:
        return UNKNOWN
    if type(callee) is Class:
        return _construct(at, callee, Made(callee, args, keywords, at.site, depth + 1))
    call = Made(callee, args, keywords, at.site, depth + 1)
    if type(callee) is Member and type(callee.owner) is Super:
        at.sets[members.BASE_CALL] = call
    name = callee.name if type(callee) is Member else name_of(callee) + ("()" if type(callee) is Made else "")
    for keyword, _ in keywords if at.rules.keywords else ():
        first_value(at.rules.keywords.get(keyword, ()), at, call)
    rules = at.rules.calls.get(name)
    value = first_value(rules, at, call) if rules else None
    if value is None and at.rules.any_calls:
        value = first_value(at.rules.any_calls, at, call)
    if value is None and type(owner := call.receiver) is Instance and not classes.ancestry(at, owner.cls).library_bases:
        value = first_value(at.rules.abstract_calls, at, call)
    if value is None:
        note_callbacks(at, args, keywords)
    return call if value is None else value


def call_function(
    at: Frame,
    function: Function,
    args: tuple[Value, ...],
    keywords: Keywords,
    *,
    is_awaited: bool = False,
    is_wanted: bool = True,
    is_noted: bool = True,
) -> Value:
    if type(function.receiver) is Class and args and type(args[0]) is Instance and _is_plain_method(at, function):
        function, args = Function(function.definition, args[0]), args[1:]  # Base.method(self, ...)
    position = len(at.notes)
    if is_noted:
        at.note(Called(function.id, "awaited" if is_awaited else ""))
    is_own = is_noted and at.receiver is not None and function.receiver == at.receiver
    is_constructor = is_own and name_of(function) == at.language.constructor
    is_handed_up = is_constructor and any(widen(value) is not UNKNOWN for value in (*args, *dict(keywords).values()))
    if at.depth_left and (is_handed_up or _is_worth_following(at, function, args, keywords, is_wanted)):
        outcome = functions.run_with(at, function, args, keywords)
        if is_noted and outcome.notes:
            lifting.lift(at, function, outcome.notes, position)
    elif at.depth_left and (dispatched := _for_dispatch(at, function, args, keywords)):
        outcome = functions.run_with(at, *dispatched)
        if is_noted and outcome.notes:
            lifting.lift(at, function, outcome.notes, position)
    elif is_wanted or is_constructor:
        outcome = functions.summary(at, function)
        if at.depth_left and is_noted and _makes_bare_router(at, function, outcome):
            outcome = functions.run_with(at, function, args, (*keywords, ("<caller>", at.site)))
            lifting.lift(at, function, outcome.notes, position)
    else:
        return UNKNOWN
    if is_noted and args and type(args[0]) is Unknown and function.node.size <= limits.WRAPPER_CALLS:
        for note in _computed_reads(outcome):  # a wrapper of a wrapper is one too
            at.note(note.finding, via=note.via or note.function)
    if is_own:
        at.sets |= outcome.sets
    return outcome.value


def _computed_reads(outcome: functions.Outcome) -> list[Note]:
    return [note for note in outcome.notes if type(note.finding) is ReadsEnv and HOLE in note.finding.name]


def _for_dispatch(
    at: Frame, function: Function, args: tuple[Value, ...], keywords: Keywords
) -> tuple[Function, tuple[Value, ...], Keywords] | None:
    """The call reduced to its objects' classes, if those decide which methods run. Callers then share one run."""
    objects = dispatch.calls_method_of(at, function, args, keywords)
    if not objects and not dispatch.reaches_override(at, function):
        return None
    receiver = function.receiver
    return (
        Function(function.definition, Instance(receiver.cls) if type(receiver) is Instance else receiver),
        tuple(_class_only(value) if key in objects else UNKNOWN for key, value in enumerate(args)),
        tuple((key, _class_only(value) if key in objects else UNKNOWN) for key, value in keywords),
    )


def _class_only(value: Value) -> Value:
    return Instance(value.cls, None, tuple(map(_class_only, value.others))) if type(value) is Instance else value


def _makes_bare_router(at: Frame, function: Function, outcome: functions.Outcome) -> bool:
    """Whether a function returns a new router with no routes. Each caller must then get a separate one."""
    made = outcome.value
    is_fresh = type(made) is Made and made.site.startswith(f"{function.id}:") and at.rules.names_router(name_of(made))
    return is_fresh and not any(isinstance(note.finding, Endpoint | Mount) for note in outcome.notes)


def _with_maker(closure: Function, callee: Function, args: tuple[Value, ...], keywords: Keywords) -> Function:
    """Only plain arguments are kept, so that closures do not hold each other without end."""

    def is_plain(value: Value) -> bool:
        inner = value.items if type(value) is Sequence else value.entries.values() if type(value) is Mapping else None
        return isinstance(value, str | int | Class | Library) if inner is None else all(map(is_plain, inner))

    call = Made(UNKNOWN, tuple(filter(is_plain, args)), tuple(pair for pair in keywords if is_plain(pair[1])))
    is_made = closure.id.startswith(f"{callee.id}.") and (call.args or call.keywords)
    return replace(closure, made_by=call) if is_made else closure


def _only_wraps(callee: Function, args: tuple[Value, ...], result: Value) -> bool:
    """`asyncHandler(fn)` is JS's decorator: as with Python's, the result stands for the function."""
    is_closure = type(result) is Function and result.id.startswith(f"{callee.id}.")
    return is_closure and len(args) == 1 and type(args[0]) is Function


def _is_plain_method(at: Frame, function: Function) -> bool:
    return not at.language.receiver and not {"classmethod", "staticmethod"} & set(functions.decorator_names(function))


def _is_worth_following(
    at: Frame, function: Function, args: tuple[Value, ...], keywords: Keywords, is_wanted: bool
) -> bool:
    receiver, definition = function.receiver, function.definition
    is_usual = receiver is None or definition.owner == (receiver.cls if type(receiver) is Instance else receiver)
    if (not is_usual or (type(receiver) is Instance and receiver.call)) and is_relevant(at, receiver):
        return True
    given = (*args, *(value for _, value in keywords)) if keywords else args
    for value in given:
        if is_relevant(at, value):
            return True
    if definition.context and any(type(value) is Function for value in given):
        return True  # the closure that `@page("/x")` returns, applied to its function
    has_word = any(type(value) is str and value and " " not in value for value in given)
    has_word = has_word or (bool(given) and all(value == "" for value in given))
    if not has_word and not any(parameter.default == _EMPTY for parameter in function.node.parameters[len(args) :]):
        return False
    # A plain string is relevant only to a function that builds a name, a URL or a route from it.
    usual = functions.summary(at, function)
    if (
        is_wanted
        and function.node.size <= limits.SMALL_FUNCTION_CALLS
        and not isinstance(usual.value, Instance | bool | None)
    ):
        return True
    if _computed_reads(usual):
        return True
    return any(isinstance(note.finding, Requested | Used | Endpoint | Mount | Defined | Runs) for note in usual.notes)


def _construct(at: Frame, cls: Class, call: Made) -> Value:
    lineage = classes.ancestry(at, cls)
    if not lineage.is_framework:  # only a framework's object needs an identity
        keywords = tuple((name, widen(value)) for name, value in call.keywords)
        call = Made(cls, tuple(map(widen, call.args)), keywords, "", call.depth)
    instance = Instance(cls, call)
    note_callbacks(at, call.args, call.keywords)
    constructor = classes.inherited_member(at, cls, at.language.constructor)
    if type(constructor) is Function:
        call_function(at, Function(constructor.definition, Instance(cls)), call.args, call.keywords, is_wanted=False)
    elif cls.node.decorators:
        dispatch.call_special(at, instance, "__post_init__")
    for rule in at.rules.constructions if lineage.is_framework else ():
        rule(at, instance)
    return instance


def _keywords(at: Frame, nodes: tuple[tuple[str, code.Node], ...]) -> Keywords:
    keywords: list[tuple[str, Value]] = []
    for name, node in nodes:
        value = expressions.evaluate(at, node)
        if name:
            keywords.append((name, value))
        elif type(value) is Mapping:
            keywords += value.entries.items()
    return tuple(keywords)


def note_callbacks(at: Frame, args: tuple[Value, ...], keywords: Keywords) -> None:
    for value in (*args, *(value for _, value in keywords)) if keywords else args:
        if type(value) is Function:
            for option in alternatives(value):
                if type(option) is Function:
                    at.note(Called(option.id, "callback"))
        elif type(value) is Mapping and at.language.records_are_objects:
            note_callbacks(at, tuple(inner for inner in value.entries.values() if type(inner) is Function), ())
