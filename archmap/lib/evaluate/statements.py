"""Runs statements. Both arms of a condition are run, unless the function's arguments settle it."""

from __future__ import annotations

from collections.abc import Iterator

from archmap.lib.evaluate import calls, dispatch, expressions, hints, limits, members
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.merging import merged, truth
from archmap.lib.evaluate.rules import first_value
from archmap.lib.evaluate.values import (
    MISSING,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Made,
    Mapping,
    Member,
    Sequence,
    Unknown,
    Value,
    known_text,
    name_of,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Called


def run_block(at: Frame, body: tuple[code.Node, ...]) -> bool:
    """Runs statements, and tells whether every way through them returns or raises."""
    at.world.memo.steps += len(body)
    for node in body:
        if type(node) is code.Assign:
            at.line = node.line
            run_assign(at, node)
        elif type(node) is code.If:
            at.line = node.line
            if _run_if(at, node):
                return True
        elif type(node) is code.Call:
            at.line = node.line
            calls.evaluate_call(at, node, False)
        elif type(node) is code.Return:
            at.line = node.line
            run_return(at, node)
            if not node.yields:
                return True
        elif type(node) is code.Try:
            _run_try(at, node)
        elif type(node) is code.Loop:
            at.line = node.line
            _run_loop(at, node)
        else:
            at.line = getattr(node, "line", at.line)
            expressions.evaluate(at, node)
            if type(node) is code.Raise:
                return True
    return False


def run_assign(at: Frame, node: code.Assign) -> Value:
    value = UNKNOWN if node.value is None else expressions.evaluate(at, node.value)
    at.line = node.line
    if node.enters:
        for rule in at.rules.blocks.get(name_of(value), ()):
            rule(at, value, node.lines_held)
        value = dispatch.entered(at, value, node.value, is_async=node.enters == "async with")
    if node.annotation is not None and not (at.statement and at.statement.namespace.owner):
        value = hints.refined(at, value, node.annotation)
    if type(node.target) is code.Name:
        at.locals[node.target.id] = Unknown(node.target.id) if type(value) is Unknown else value
    else:
        bind(at, node.target, value)
    return value


def run_return(at: Frame, node: code.Return) -> Value:
    value = None if node.value is None else expressions.evaluate(at, node.value)
    at.result = value if at.result is MISSING else merged(at.result, value)
    at.line = node.line
    if type(value) is Function and value in at.defined:
        at.note(Called(value.id, "callback"))
    for rule in at.rules.returns:
        rule(at, value)
    return UNKNOWN


def run_raise(at: Frame, node: code.Raise) -> Value:
    if node.value is not None:
        value = expressions.evaluate(at, node.value)
        at.line = node.line
        for rule in at.rules.raises:
            rule(at, value)
    return UNKNOWN


def bind(at: Frame, target: code.Node, value: Value) -> None:
    if type(target) is code.Name:
        at.locals[target.id] = Unknown(target.id) if type(value) is Unknown else value
        return
    if type(target) is code.Attr:
        _set_attribute(at, target.owner, target.name, value)
        return
    match target:
        case code.Index(owner_node, key_node):
            owner, key = expressions.evaluate(at, owner_node), expressions.evaluate(at, key_node)
            dispatch.call_special(at, owner, "__setitem__", key, value)
            is_kept = known_text(key) or isinstance(value, Function | Class)
            if is_kept and type(owner) is Mapping and type(owner_node) is code.Name:
                changed = dict(owner.entries)
                expressions.put(changed, text(key), value)
                at.locals[owner_node.id] = expressions.bounded(at, Mapping(changed))
        case code.Items(targets):
            known = value.items if type(value) is Sequence and len(value.items) >= len(targets) else None
            for position, inner in enumerate(targets):
                bind(at, inner, known[position] if known and type(inner) is not code.Spread else UNKNOWN)
        case code.Record(entries):
            for key_node_or_none, inner in entries:
                field = key_node_or_none.value if type(key_node_or_none) is code.Const else None
                bind(at, inner, value if field is None else members.read(at, value, str(field)))
        case code.Spread(inner):
            bind(at, inner, value)
        case code.Binary(_, inner, default):
            is_absent = value is None or (type(value) is Member and type(value.owner) is Mapping)
            bind(at, inner, expressions.evaluate(at, default) if is_absent else value)


def _set_attribute(at: Frame, owner_node: code.Node, name: str, value: Value) -> None:
    owner = expressions.evaluate(at, owner_node)
    if owner is at.receiver and owner is not None:
        at.sets[name] = merged(value, at.sets.get(name, MISSING))
    elif type(owner) is Mapping and type(owner_node) is code.Name:
        at.locals[owner_node.id] = expressions.bounded(at, Mapping(owner.entries | {name: value}))
    for rule in at.rules.assignments.get(name, ()):
        rule(at, owner, value)
    if type(owner) is Instance:
        members.call_accessor(at, owner, name, members.SETTER, value)
        for change_rule in at.rules.changes:
            change_rule(at, owner, name)


def iterate(at: Frame, source: Value) -> Iterator[Value]:
    """The items of a literal collection one by one, or one item that stands for all."""
    for method, advance in (("__iter__", "__next__"), ("__aiter__", "__anext__")) if type(source) is Instance else ():
        dispatch.call_special(at, dispatch.call_special(at, source, method, is_wanted=True), advance)
    known = source.items if type(source) is Sequence else tuple(source.entries) if type(source) is Mapping else ()
    if 0 < len(known) <= min(limits.LOOP_ITEMS, at.iterations_left):
        at.iterations_left -= len(known)
        outer = at.iteration
        for number, item in enumerate(known):
            if at.world.memo.is_spent:
                break
            at.iteration = f"{outer}x{number}"
            yield item
        at.iteration = outer
    elif source != Sequence(()) or not at.context:  # the summary has already run the body
        yield (type(source) is Made and first_value(at.rules.iterations, at, source)) or UNKNOWN


def _run_loop(at: Frame, node: code.Loop) -> None:
    source = expressions.evaluate(at, node.source)
    if node.target is None:
        run_block(at, node.body)
        return
    for item in iterate(at, source):
        bind(at, node.target, item)
        run_block(at, node.body)


def _run_if(at: Frame, node: code.If) -> bool:
    verdict = truth(expressions.evaluate(at, node.test))
    conditions, before = at.conditions, at.locals
    is_settled = verdict is not None and bool(at.context or at.iteration) and _only_tests_locals(at, node.test)
    arms = []
    for body, holds in ((node.body, True), (node.otherwise, False)):
        if is_settled and holds != verdict:
            continue
        if not body:
            arms.append(before)
            continue
        at.conditions, at.locals = (*conditions, node.text if holds else f"not ({node.text})"), before.copy()
        result = at.result
        if not run_block(at, body):
            arms.append(at.locals)
        if verdict is not None and holds != verdict and at.result is not result:
            at.result, at.unlikely_result = result, at.result
    at.conditions = conditions
    at.locals = _joined(at, arms if verdict else arms[::-1]) if len(arms) > 1 else arms[0] if arms else before
    return not arms


def _only_tests_locals(at: Frame, test: code.Node) -> bool:
    """Only a test of local constants can rule out a branch: the environment may override a setting."""
    for node in (test,) if type(test) is code.Name else code.walk(test):
        if type(node) is code.Name and not isinstance(at.locals.get(node.id, MISSING), str | int | Mapping | None):
            return False
    return True


def _run_try(at: Frame, node: code.Try) -> None:
    conditions, caught = at.conditions, at.caught
    if (stopped := at.world.stopped_by.get(id(node))) is None:
        stopped = at.world.stopped_by[id(node)] = tuple(name for one in node.handlers for name in _stopped_by(one))
    at.caught += stopped
    run_block(at, node.body)
    at.caught, arms = caught, [at.locals]
    for handler in node.handlers:
        at.conditions, at.locals = (
            (*conditions, f"{at.language.catch} {handler.text}".strip()),
            dict(arms[0]),
        )
        at.locals[handler.name] = Unknown(handler.name)
        if not run_block(at, handler.body):
            arms.append(at.locals)
    at.conditions, at.locals = conditions, _joined(at, arms)


def _stopped_by(handler: code.Handler) -> list[str]:
    caught = code.Name(handler.name)
    for node in code.walk(*handler.body[-2:]):  # raising ends a handler
        is_raised_again = type(node) is code.Raise and node.value in (None, caught)
        if is_raised_again or (type(node) is code.Call and node.callee == code.Name("next") and caught in node.args):
            return []
    names = [name.strip("() ").rpartition(".")[2] for name in handler.text.split(",")]
    return ["*" if name in ("", "Exception", "BaseException") else name for name in names]


def _joined(at: Frame, arms: list[dict[str, Value]]) -> dict[str, Value]:
    likely = arms[0]
    for other in arms[1:]:
        changed = {}
        for name, value in other.items():
            first = likely.get(name, MISSING)
            if first is not value:
                # A statement of a module starts with no locals: what one arm leaves alone is bound further up.
                changed[name] = merged(at.scope.lookup(name) if first is MISSING and at.statement else first, value)
        if changed:
            likely = likely | changed
    return likely
