"""Where the data in a function's variables comes from: which stores, and the results of which calls.

It knows no library. The flows say what each line reads, writes and calls, and a call's result is taken to be made of
its arguments. So pandas, Spark and `csv` are alike, and a function is read once whoever calls it.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from archmap.lib.model import code
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import Flows, Step, file_of, symbol_of
from archmap.lib.model.syntax import definitions, last_name, short_name, target_names

_MAX_NESTING = 30  # of calls; a deeper function is taken to do nothing
_COLLECTING = frozenset({"append", "extend", "add", "update", "insert", "push", "setdefault", "write"})
_SIZES = frozenset({"len", "isinstance", "bool", "print", "time", "exists"})  # their results hold none of the data


class Origin(NamedTuple):
    kind: Literal["store", "result", "argument", "sink"]  # a sink is a store that is open for writing
    name: str = ""


Origins = frozenset[Origin]
_NONE: Origins = frozenset()
_ARGUMENT = Origin("argument")


@dataclass
class Trace:
    returned: set[Origin] = field(default_factory=set)
    written: dict[tuple[str, int], set[Origin]] = field(default_factory=dict)  # by store and line
    handed: dict[str, set[Origin]] = field(default_factory=dict)  # by the step that is called


class Dataflow:
    def __init__(self, flows: Flows, facts: Facts, steps: Collection[str] = ()) -> None:
        """The results of `steps` are origins of their own. Other functions are seen through."""
        self.flows, self.steps = flows, steps
        self._facts = facts
        self._traces: dict[str, Trace] = {}
        self._defined: dict[str, dict[str, code.Function | code.Class]] = {}
        self._nesting = 0

    def trace(self, function: str) -> Trace:
        if function not in self._traces:
            trace = self._traces[function] = Trace()  # a recursive call sees what is known so far
            if self._nesting < _MAX_NESTING and self.flows.get(function):
                self._nesting += 1
                _Run(self, function, trace).run(*self._code(function))
                self._nesting -= 1
        return self._traces[function]

    def _code(self, function: str) -> tuple[tuple[code.Node, ...], Iterable[str]]:
        path, name = file_of(function), symbol_of(function)
        if not name:
            return self._facts.code(path), ()
        if path not in self._defined:
            self._defined[path] = definitions(self._facts.code(path))
        node = self._defined[path].get(name)
        return (node.body, (p.name for p in node.parameters)) if isinstance(node, code.Function) else ((), ())


class _Run:
    def __init__(self, dataflow: Dataflow, function: str, trace: Trace) -> None:
        self._dataflow, self._trace = dataflow, trace
        self._variables: dict[str, Origins] = {}
        self._steps: dict[int, list[Step]] = {}
        self._loops = 0
        for step in dataflow.flows[function]:
            self._steps.setdefault(step.line, []).append(step)

    def run(self, body: tuple[code.Node, ...], parameters: Iterable[str]) -> None:
        self._variables = {name: frozenset({_ARGUMENT}) for name in parameters if name not in ("self", "cls")}
        self._block(body)

    def _block(self, body: tuple[code.Node, ...]) -> None:
        for node in body:
            match node:
                case code.If(test, _, then, otherwise):
                    self._value(test)
                    self._either(then, otherwise)
                case code.Loop(target, source, _, inner):
                    self._assign(target, self._value(source))
                    self._loops += 1
                    for _ in range(2 if self._loops < 3 else 1):  # what one pass leaves, the next may use
                        self._either(inner, ())
                    self._loops -= 1
                case code.Try(inner, handlers):
                    self._block(inner)
                    self._either((), *(handler.body for handler in handlers))
                case _:
                    self._value(node)

    def _either(self, *bodies: tuple[code.Node, ...]) -> None:
        before, after = self._variables, dict[str, Origins]()
        for body in bodies:
            self._variables = dict(before)
            self._block(body)
            for name, origins in self._variables.items():
                after[name] = origins | after[name] if name in after else origins
        self._variables = after

    def _assign(self, target: code.Node | None, origins: Origins) -> None:
        if isinstance(target, code.Attr) and _is_receiver(target.owner):
            self._variables[code.spelled(target)] = origins
        elif isinstance(target, code.Attr | code.Index):
            self._add_to(target.owner, origins)
        else:
            self._variables |= dict.fromkeys(target_names(target), origins)

    def _add_to(self, holder: code.Node, origins: Origins) -> None:
        while isinstance(holder, code.Attr | code.Index) and not _is_receiver(holder.owner):
            holder = holder.owner
        name = code.spelled(holder)
        self._variables[name] = self._variables.get(name, _NONE) | origins

    def _values(self, nodes: Iterable[code.Node | None]) -> Origins:
        return _NONE.union(*map(self._value, nodes))

    def _value(self, node: code.Node | None) -> Origins:
        match node:
            case code.Name(name):
                return self._variables.get(name, _NONE)
            case code.Attr(owner):
                return self._variables.get(code.spelled(node), _NONE) if _is_receiver(owner) else self._value(owner)
            case code.Call():
                return self._call(node)
            case code.Assign(target, value):
                self._assign(target, origins := self._value(value))
                return origins
            case code.Return(value):
                self._trace.returned |= self._value(value)
            case code.Comprehension(element, target, source, _, key):
                self._assign(target, self._value(source))
                return self._values((element, key))
            case code.Index(left, right) | code.Binary(_, left, right) | code.Choice(_, left, right):
                return self._values((left, right))
            case code.Items(parts) | code.Template(parts) | code.Other(parts):
                return self._values(parts)
            case code.Record(entries):
                return self._values(value for _, value in entries)
            case code.Spread(inner):
                return self._value(inner)
        return _NONE

    def _call(self, node: code.Call) -> Origins:
        name, here = last_name(node), self._steps.get(node.line, ())
        receiver = self._value(node.callee)
        arguments = self._values((*node.args, *(value for _, value in node.keywords)))
        if name in _COLLECTING and isinstance(node.callee, code.Attr):
            self._add_to(node.callee.owner, arguments)
        # A function that is handed over, as to `pipe` or `submit`, gets the rest.
        spelled = {name, *(last_name(given) for given in node.args[:2] if not isinstance(given, code.Call))}
        calls = (step.target for step in here if step.kind == "call" and not step.via)
        callees = [callee for callee in calls if short_name(symbol_of(callee)) in spelled]
        uses = [step for step in here if step.kind == "store" and self._is_of(step, callees, node)]
        given = arguments | receiver | {Origin("store", step.target) for step in uses if step.detail == "read"}
        sinks = {Origin("sink", step.target) for step in uses if step.detail not in ("read", "delete")}
        for sink in (origin for origin in (*given, *sinks) if origin.kind == "sink"):
            self._write(sink.name, node.line, given)
        # An object that a step made is no input of each of its methods.
        taken = given if name not in map(short_name, map(symbol_of, callees)) else given - (receiver - arguments)
        results = [self._called(callee, taken, node.line) for callee in callees]
        return _NONE if name in _SIZES else _NONE.union(*results) if results else given | sinks

    def _is_of(self, step: Step, callees: list[str], node: code.Call) -> bool:
        """A line may hold several calls. A use that the arguments reveal was found in a callee, or further down."""
        if not step.via:
            return not callees
        return step.via in callees or (bool(callees) and short_name(symbol_of(step.via)) not in _called_in(node))

    def _write(self, store: str, line: int, origins: Iterable[Origin]) -> None:
        self._trace.written.setdefault((store, line), set()).update(o for o in origins if o.kind != "sink")

    def _called(self, callee: str, given: Origins, line: int) -> Origins:
        inner = self._dataflow.trace(callee)
        for (store, _), origins in list(inner.written.items()):
            if _ARGUMENT in origins:
                self._write(store, line, given)
        if callee in self._dataflow.steps:
            self._trace.handed.setdefault(callee, set()).update(given)
            return frozenset({Origin("result", callee)})
        for step, origins in list(inner.handed.items()):
            if _ARGUMENT in origins:
                self._trace.handed.setdefault(step, set()).update(given)
        return given | (inner.returned - {_ARGUMENT})


def _is_receiver(node: code.Node) -> bool:
    return isinstance(node, code.Name) and node.id in ("self", code.SELF)


def _called_in(call: code.Call) -> set[str]:
    return {last_name(node) for node in code.walk(call) if isinstance(node, code.Call) and node is not call}
