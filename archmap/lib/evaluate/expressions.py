"""Evaluates expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from archmap.lib.evaluate import calls, dispatch, limits, members, modules, statements
from archmap.lib.evaluate.frame import Frame, IterationScope, ObjectLiteral, Scope
from archmap.lib.evaluate.memo import WHOLE_DEPTH
from archmap.lib.evaluate.merging import Precision, any_of, merged, one_of, precision, truth
from archmap.lib.evaluate.rules import first_value
from archmap.lib.evaluate.values import (
    MISSING,
    TEXT_TYPES,
    UNKNOWN,
    Class,
    Definition,
    Either,
    Element,
    Function,
    Instance,
    Library,
    Made,
    Mapping,
    ProjectObject,
    Sequence,
    Unknown,
    Value,
    depth_of,
    items,
    known_text,
    name_of,
    root,
    text,
    texts,
)
from archmap.lib.model import code
from archmap.lib.model.code import Attr, Call, Const, Name
from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy

UNION = Library("typing.Union", "typing")
_COMPARISONS = frozenset({"==", "!=", "is", "is not"})
_LIFECYCLE = ("render", "componentDidMount", "componentDidUpdate", "componentWillUnmount")
_PERCENT_FIELD = lazy(r"%(?:\((\w+)\))?[-\d.]*[sdrif]")


def evaluate(at: Frame, node: code.Node) -> Value:
    """The commonest nodes come first, and spare a call."""
    if type(node) is Name:
        value = at.locals.get(node.id, MISSING)
        if value is MISSING:
            value = at.scope.lookup(node.id)
        return _unbound(at, node.id) if value is MISSING else value
    if type(node) is Attr:
        owner = evaluate(at, node.owner)
        return (members.read if type(owner) in members.HAVE_GETTERS else members.attribute)(at, owner, node.name)
    if type(node) is Const:
        return node.value
    if type(node) is Call:
        return calls.evaluate_call(at, node)
    return _RULES[type(node)](at, node)


def evaluate_all(at: Frame, nodes: Iterable[code.Node]) -> tuple[Value, ...]:
    """Evaluates a list of expressions, in which a spread contributes its items."""
    values: list[Value] = []
    for node in nodes:
        if type(node) is Const:
            values.append(node.value)
        elif type(node) is code.Spread:
            values += items(evaluate(at, node.value))[: limits.SEQUENCE_LENGTH]
        else:
            values.append(evaluate(at, node))
    return tuple(values)


def bounded(at: Frame, value: Value) -> Value:
    """Cuts a new collection to the longest allowed, and charges the file for its memory."""
    if type(value) is Sequence and len(value.items) > limits.SEQUENCE_LENGTH:
        value = Sequence(value.items[: limits.SEQUENCE_LENGTH])
    size = len(value.items) if type(value) is Sequence else len(value.entries) if type(value) is Mapping else 0
    at.world.memo.steps += size // limits.ITEMS_A_STEP
    return value


def concatenated(parts: Iterable[Value]) -> Value:
    options: str | Either = ""
    for part in parts:
        if type(options) is str and type(part) is not Either:
            options = (options + text(part))[: limits.TEXT_LENGTH]
        else:
            options = one_of([(start + end)[: limits.TEXT_LENGTH] for start in texts(options) for end in texts(part)])
    return options


def element(at: Frame, owner: Value, key: Value) -> Value:
    if type(owner) is Sequence and owner.items and type(key) is int:
        return owner.items[key] if -len(owner.items) <= key < len(owner.items) else UNKNOWN
    if type(owner) is Mapping:
        return table_entry(owner, key, UNKNOWN)
    if type(owner) is Sequence and type(key) is not str and (item := any_of(owner.items)) is not UNKNOWN:
        return item
    if (
        at.language.records_are_objects
        and HOLE in text(key)
        and (found := dispatch.members_matching(at, owner, text(key))) != UNKNOWN
    ):
        return found
    if at.language.records_are_objects and known_text(key) and type(owner) is not Library:
        return members.attribute(at, owner, known_text(key))
    rules = at.rules.elements.get(name_of(owner)) if type(key) is str or _is_environment(owner) else None
    if rules and (given := first_value(rules, at, owner, text(key))) is not None:
        return given
    depth = max(depth_of(owner), depth_of(key)) + 1
    return Element(owner, key, depth) if depth < limits.TERM_DEPTH else UNKNOWN


def table_entry(table: Mapping, key: Value, default: Value) -> Value:
    """An unknown key may give any of the functions, classes and objects in the table."""
    entries, name = table.entries, text(key)
    if HOLE in name:
        found = any_of(entries.values())
        return default if found is UNKNOWN else merged(found, default)
    if type(key) is Either and (found := any_of(entries.get(option) for option in key.options)) is not UNKNOWN:
        return found
    if name not in entries and (found := any_of([entries.get(HOLE)])) is not UNKNOWN:  # its key was not known
        return merged(found, default)
    return entries.get(name, default)


def put(entries: dict[str, Value], key: str, value: Value) -> None:
    """Stores an entry. Unknown keys, such as classes, are all spelled alike, so their values are all kept."""
    both = any_of((entries[key], value)) if HOLE in key and key in entries else UNKNOWN
    entries[key] = value if both is UNKNOWN else both


def _index(at: Frame, node: code.Index) -> Value:
    owner, key = evaluate(at, node.owner), evaluate(at, node.key)
    if node.line and _is_environment(owner):
        at.line = node.line
    given = dispatch.call_special(at, owner, "__getitem__", key, is_wanted=True) if type(owner) is Instance else MISSING
    return element(at, owner, key) if type(given) is Unknown else given


def _unbound(at: Frame, name: str) -> Value:
    if at.rules.unbound and (given := first_value(at.rules.unbound, at, name)) is not None:
        return given
    return Unknown(name) if name == code.SELF else Library(name)


def _binary(at: Frame, node: code.Binary) -> Value:
    left, right, operator = evaluate(at, node.left), evaluate(at, node.right), node.operator
    if operator in at.rules.operators and (
        made := first_value(at.rules.operators[operator], at, operator, left, right)
    ):
        return made
    if type(right) is Instance and operator in ("in", "not in"):
        dispatch.call_special(at, right, "__contains__", left)
    elif type(left) is Instance and operator in dispatch.OPERATOR_METHODS:
        dispatch.call_special(at, left, dispatch.OPERATOR_METHODS[operator], right)
    if operator in _COMPARISONS:
        return (left == right) == (operator in ("==", "is")) if _is_plain(right) and _is_plain(left) else UNKNOWN
    if operator == "or":
        if isinstance(left, ProjectObject) and left.others and isinstance(right, ProjectObject):
            return merged(left, right)  # a table's default
        verdict = (
            True if right == Mapping({}) and precision(left) == Precision.TERM else truth(left)
        )  # `request.json or {}`
        # In `setting or "/api"` the fallback is the likely value; in `variable or ""` it is not.
        is_fallback_likely = precision(right) > precision(left) and (right != "" or type(root(left)) is Library)
        return right if verdict is False or (verdict is None and is_fallback_likely) else left
    if operator == "and":
        return left if truth(left) is False else right if truth(left) or truth(right) is None else UNKNOWN
    is_text = type(left) in TEXT_TYPES or type(right) in TEXT_TYPES
    if operator == "+":
        if type(left) is Sequence or type(right) is Sequence:
            return bounded(at, Sequence(items(left) + items(right)))
        return concatenated((left, right)) if is_text else UNKNOWN
    if operator == "*" and type(left) is int and type(right) is int:
        return left * right if abs(left * right) < 2**63 else UNKNOWN  # as in `60 * 60` seconds
    if operator == "/" and is_text:
        return concatenated((left, "/", right))  # pathlib
    if operator == "%" and type(left) is str:
        given = iter(items(right))
        fields = right.entries if type(right) is Mapping else {}
        filled = _PERCENT_FIELD.sub(lambda field: text(fields.get(field[1]) if field[1] else next(given, None)), left)
        return filled[: limits.TEXT_LENGTH]
    if operator == "|":
        if type(left) is Mapping and type(right) is Mapping:
            return Mapping(left.entries | right.entries)
        return element(at, UNION, Sequence((left, right)))
    if operator in ("in", "not in") and _is_environment(right):
        element(at, right, left)  # `"NAME" in environ` reads a key, which rules must see
    if operator in ("in", "not in") and type(right) is Sequence and right.items:
        is_known = all(map(_is_plain, (left, *right.items)))
        return (left in right.items) == (operator == "in") if is_known else UNKNOWN
    return UNKNOWN


def _is_environment(value: Value) -> bool:
    return type(value) is Library and name_of(value) in ("environ", "env")


def _is_plain(value: Value) -> bool:
    return value is None or isinstance(value, int) or (type(value) is str and HOLE not in value)


def _choice(at: Frame, node: code.Choice) -> Value:
    verdict = truth(evaluate(at, node.test))
    then, otherwise = evaluate(at, node.then), evaluate(at, node.otherwise)
    if verdict is not None and at.context:
        return then if verdict else otherwise
    return merged(otherwise, then) if verdict is False else merged(then, otherwise)


def _items(at: Frame, node: code.Items) -> Value:
    values = evaluate_all(at, node.items)
    return Sequence(values) if len(values) < limits.ITEMS_A_STEP else bounded(at, Sequence(values))


def _record(at: Frame, node: code.Record) -> Value:
    entries: dict[str, Value] = {}
    for key_node, value_node in node.entries:
        key = None if key_node is None else text(evaluate(at, key_node))
        is_method = type(value_node) is code.Function and at.language.records_are_objects
        value = _define(at, value_node, entries) if is_method else evaluate(at, value_node)
        if key is not None:
            put(entries, key, value)
        elif type(value) is Mapping:
            entries |= value.entries
    return Mapping(entries)


def _comprehension(at: Frame, node: code.Comprehension) -> Value:
    outer, values, keys = at.locals, list[Value](), []
    at.locals = dict(outer)
    for item in statements.iterate(at, evaluate(at, node.source)):
        statements.bind(at, node.target, item)
        if False not in [truth(evaluate(at, test)) for test in node.tests]:
            values += evaluate_all(at, (node.element,))
            keys += [] if node.key is None else [text(evaluate(at, node.key))]
    at.locals = outer
    return bounded(at, Sequence(tuple(values)) if node.key is None else Mapping(dict(zip(keys, values, strict=False))))


def _define(at: Frame, node: Any, siblings: dict[str, Value] | None = None) -> Value:
    """`siblings` are the entries of the object literal that the definition is a method of."""
    statement = None if at.iteration else at.statement
    around: Scope = statement.namespace if statement else IterationScope(at) if at.iteration else at
    scope = around if siblings is None else ObjectLiteral(around, at, node.name, siblings)
    if statement:
        value = statement.namespace.define(node, statement.header, scope)
    else:
        context, at.world.memo.need = at.context + at.iteration, WHOLE_DEPTH  # the definition inherits the depth
        definition = Definition(at.path, at.language, node, around, scope, None, context, at.depth_left)
        value = Function(definition) if type(node) is code.Function else Class(definition)
    at.defined.append(value)
    return value


def _other(at: Frame, node: code.Other) -> Value:
    parts = evaluate_all(at, node.parts)
    if node.operator == "jsx":
        _render(at, parts[0], parts[1], node.line)
    verdict = truth(parts[0]) if node.operator == "not" and parts else None
    return UNKNOWN if verdict is None else not verdict


def _render(at: Frame, component: Value, props: Value, line: int) -> None:
    """A JSX element calls its component, and may call the functions among its props."""
    outer, at.line = at.line, line
    if type(component) is Function or type(component) is Class:
        made = calls.invoke(at, component, (props,), is_wanted=False)
        for method in _LIFECYCLE if type(component) is Class else ():
            dispatch.call_special(at, made, method)
    else:
        wrapped = component.args[:1] if type(component) is Made else ()  # `memo(Component)`
        calls.note_callbacks(at, (*wrapped, props), ())
    at.line = outer


def _statement(at: Frame, node: code.If | code.Loop | code.Try) -> Value:
    statements.run_block(at, (node,))
    return UNKNOWN


_RULES: dict[type, Callable[[Frame, Any], Value]] = {
    code.Index: _index,
    code.Template: lambda at, node: concatenated(evaluate_all(at, node.parts)),
    code.Binary: _binary,
    code.Choice: _choice,
    code.Items: _items,
    code.Record: _record,
    code.Spread: lambda at, node: evaluate(at, node.value),
    code.Comprehension: _comprehension,
    code.Imported: lambda at, node: modules.imported(at, node.specifier, node.name),
    code.Function: _define,
    code.Class: _define,
    code.Assign: lambda at, node: statements.run_assign(at, node),
    code.Return: lambda at, node: statements.run_return(at, node),
    code.Raise: lambda at, node: statements.run_raise(at, node),
    code.If: _statement,
    code.Loop: _statement,
    code.Try: _statement,
    code.Other: _other,
}
