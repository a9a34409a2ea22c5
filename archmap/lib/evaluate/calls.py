"""Evaluates calls, and notes them."""

from __future__ import annotations

from functools import reduce
from operator import itemgetter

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
_SECOND = itemgetter(1)
_CALLBACK_HOLDERS = frozenset({Function, Mapping})
_WRITTEN_OUT = frozenset({str, Mapping})
_NAMED_BY_WORDS = frozenset({Requested, Used, Endpoint, Mount, Defined, Runs})


def evaluate_call(at: Frame, node: code.Call, is_wanted: bool = True) -> Value:
    target = node.callee
    callee = expressions.evaluate(at, target)
    at.world.memo.steps += 1
    notes_before = len(at.notes)
    args = expressions.evaluate_all(at, node.args) if node.args else ()
    keywords = _keywords(at, node.keywords) if node.keywords else ()
    at.line, at.notes_before_arguments = node.line, notes_before
    context = at.context + at.iteration
    at.site = f"{at.path}::{at.unit}:{node.site}@{context}" if context else f"{at.path}::{at.unit}:{node.site}"
    if type(callee) is Member and callee.name in MUTATORS and type(target) is code.Attr:
        changed = standard.mutated(callee.owner, callee.name, args, keywords)
        if changed is not None and type(target.owner) is code.Name:
            at.locals[target.owner.id] = expressions.bounded(at, changed)
    value = invoke(at, callee, args, keywords, node.awaited, is_wanted)
    if type(callee) is Function and args and not _WRITTEN_OUT.isdisjoint(map(type, args[:2])):
        written = Made(Unknown(target.name if type(target) is code.Attr else name_of(callee)), args, keywords, at.site)
        for rule in at.rules.project_calls:
            rule(at, written)
    return value


def invoke(
    at: Frame,
    callee: Value,
    args: tuple[Value, ...] = (),
    keywords: Keywords = (),
    is_awaited: bool = False,
    is_wanted: bool = True,
) -> Value:
    """Call any value at the frame's current line."""
    if type(callee) is not Member and type(callee) is not Library:
        if getattr(callee, "others", None):
            return _invoke_each(at, alternatives(callee), args, keywords, is_awaited, is_wanted)
        if type(callee) is Element and type(callee.owner) is Class:
            callee = callee.owner
        elif type(callee) is Super:
            if not at.language.super_is_constructor:
                return callee
            callee = members.attribute(at, callee, at.language.constructor)
        elif type(callee) is Instance and type(method := members.attribute(at, callee, "__call__")) is Function:
            callee = method
        if type(callee) is Function:
            return _invoke_function(at, callee, args, keywords, is_awaited, is_wanted)
    depth, has_callbacks = callee.depth if type(callee) is Member else depth_of(callee), False
    for given in _all_given(args, keywords) if keywords else args:
        if type(given) is Function or type(given) is Mapping:
            has_callbacks = True
        elif type(given) is not Unknown and type(given) is not str and (inner := depth_of(given)) > depth:
            depth = inner
    if depth >= limits.TERM_DEPTH:
        return UNKNOWN
    call, rules = Made(callee, args, keywords, at.site, depth + 1), at.rules
    if type(callee) is Member:
        name, owner = callee.name, callee.owner
        if type(owner) is Super:
            at.sets[members.BASE_CALL] = call
    elif type(callee) is Class:
        return _construct(at, callee, call)
    else:
        name, owner = f"{name_of(callee)}()" if type(callee) is Made else name_of(callee), None
    for keyword, _ in keywords:
        if keyword in rules.keywords:
            first_value(rules.keywords[keyword], at, call)
    for rule in rules.calls.get(name, ()):
        if (value := rule(at, call)) is not None:
            return value
    for rule in rules.any_calls:
        if (value := rule(at, call)) is not None:
            return value
    is_abstract = type(owner) is Instance and not classes.ancestry(at, owner.cls).library_bases
    if is_abstract and (value := first_value(rules.abstract_calls, at, call)) is not None:
        return value
    if has_callbacks:
        note_callbacks(at, args, keywords)
    return call


def _all_given(args: tuple[Value, ...], keywords: Keywords) -> tuple[Value, ...]:
    return (*args, *map(_SECOND, keywords))


def _invoke_each(
    at: Frame,
    options: tuple[Value, ...],
    args: tuple[Value, ...],
    keywords: Keywords,
    is_awaited: bool,
    is_wanted: bool,
) -> Value:
    if len(options) > limits.CALLEES_RUN and all(type(option) is Function for option in options):
        for function in (option for option in options if type(option) is Function):
            at.note(Called(function.id, "awaited" if is_awaited else ""))
        return UNKNOWN
    site, results = at.site, []
    for option in options:
        at.site = site
        at.world.memo.steps += 1
        results.append(invoke(at, option, args, keywords, is_awaited, is_wanted))
    return reduce(merged, results)


def _invoke_function(
    at: Frame, callee: Function, args: tuple[Value, ...], keywords: Keywords, is_awaited: bool, is_wanted: bool
) -> Value:
    if keywords or not _CALLBACK_HOLDERS.isdisjoint(map(type, args)):
        note_callbacks(at, args, keywords)
    site = at.site
    result = call_function(at, callee, args, keywords, is_awaited, is_wanted)
    if at.rules.decorated_calls and callee.node.decorators:
        result = first_value(at.rules.decorated_calls, at, Made(callee, args, keywords, site)) or result
    if type(result) is not Function:
        return result
    if at.language.decorates_by_call and _only_wraps(callee, args, result):
        return args[0]
    return _with_maker(result, callee, args, keywords)


def call_function(
    at: Frame,
    function: Function,
    args: tuple[Value, ...],
    keywords: Keywords,
    is_awaited: bool = False,
    is_wanted: bool = True,
    is_noted: bool = True,
) -> Value:
    if type(function.receiver) is Class and args and type(args[0]) is Instance and _is_plain_method(at, function):
        function, args = Function(function.definition, args[0]), args[1:]  # Base.method(self, ...)
    position = len(at.notes)
    if is_noted:
        at.note(Called(function.definition.id, "awaited" if is_awaited else ""))
    is_own = is_noted and at.receiver is not None and function.receiver == at.receiver
    is_constructor = is_own and function.definition.name == at.language.constructor
    is_handed_up = is_constructor and any(widen(value) is not UNKNOWN for value in (*args, *dict(keywords).values()))
    may_follow = at.may_follow()
    if may_follow and (is_handed_up or _is_worth_following(at, function, args, keywords, is_wanted)):
        outcome = functions.run_with(at, function, args, keywords)
        if is_noted and outcome.notes:
            lifting.lift(at, function, outcome.notes, position)
    elif may_follow and (dispatched := _for_dispatch(at, function, args, keywords)):
        outcome = functions.run_with(at, *dispatched)
        if is_noted and outcome.notes:
            lifting.lift(at, function, outcome.notes, position)
    elif is_wanted or is_constructor:
        outcome = functions.summary(at, function)
        if type(outcome.value) is Made and may_follow and is_noted and _makes_bare_router(at, function, outcome):
            outcome = functions.run_with(at, function, args, (*keywords, ("<caller>", at.site)))
            lifting.lift(at, function, outcome.notes, position)
    else:
        return UNKNOWN
    if is_noted and args and type(args[0]) is Unknown and function.definition.node.size <= limits.WRAPPER_CALLS:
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
    given = _all_given(args, keywords) if keywords else args
    has_word, has_function = False, False
    for value in given:
        if type(value) is not Unknown:
            if is_relevant(at, value):
                return True
            has_word = has_word or (type(value) is str and value != "" and " " not in value)
            has_function = has_function or type(value) is Function
    if has_function and definition.context:
        return True  # the closure that `@page("/x")` returns, applied to its function
    if not has_word and not (given and given.count("") == len(given)):
        for parameter in definition.node.parameters[len(args) :]:
            if parameter.default is not None and parameter.default == _EMPTY:
                break
        else:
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
    return any(type(note.finding) in _NAMED_BY_WORDS for note in usual.notes)


def _construct(at: Frame, cls: Class, call: Made) -> Value:
    lineage = classes.ancestry(at, cls)
    if not lineage.is_framework:  # only a framework's object needs an identity
        keywords = call.keywords and tuple((name, widen(value)) for name, value in call.keywords)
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
    for value in _all_given(args, keywords) if keywords else args:
        if type(value) is Function:
            for option in alternatives(value):
                if type(option) is Function:
                    at.note(Called(option.id, "callback"))
        elif type(value) is Mapping and at.language.records_are_objects:
            note_callbacks(at, tuple(inner for inner in value.entries.values() if type(inner) is Function), ())
