"""Runs the top level of each file that can receive a YAML value, then each of their functions that nothing called."""

import sys
from collections.abc import Sequence

from archmap.lib.etl.flow.frameworks import ConfigRules
from archmap.lib.etl.flow.guessing import guesses
from archmap.lib.etl.flow.heap import OutOfSteps
from archmap.lib.etl.flow.inputs import CodeInputs, YamlInputs
from archmap.lib.etl.flow.interpreter import Interpreter
from archmap.lib.etl.flow.loading import Guesses
from archmap.lib.etl.flow.reuse import Outcome, Plan
from archmap.lib.etl.flow.slots import FUNCTIONS, INSTANCES, TAINTED
from archmap.lib.etl.flow.values import (
    UNKNOWN,
    Activation,
    Arguments,
    Bound,
    Container,
    FunctionValue,
    Instance,
    Key,
    KeyEvent,
    Module,
    Type,
    Value,
)
from archmap.lib.graph import components
from archmap.lib.model.code import EVERY_NAME, Assign, Attr, Call, Function, Name, Return, walk
from archmap.lib.model.manifest import is_python
from archmap.lib.model.syntax import PROPERTIES, decorator_names, last_name, names_in, short_name

_RECURSION_LIMIT = 20_000


def interpret(
    plan: Plan, project: CodeInputs, files: YamlInputs, rules: Sequence[ConfigRules], steps: int
) -> tuple[Outcome, int]:
    """Also the most steps that one pass took. A second pass follows when a path had to be guessed."""
    analysis = _Analysis(project, files, rules, steps, None)
    is_complete, spent = analysis.run(plan), steps - analysis.heap.steps_left
    if guessed := guesses(files, analysis.events(), plan.candidates):
        analysis = _Analysis(project, files, rules, steps, guessed)
        is_complete, spent = analysis.run(plan), max(spent, steps - analysis.heap.steps_left)
    roots = [root for root in guessed.get("", ()) if isinstance(root, Key)]
    doubtful = {root for root in roots if not root.sure}
    events = [event for event in analysis.events() if event.key not in doubtful]
    sure = [root.file for root in roots if root.sure]
    return Outcome(events, sure, analysis.frameworks.placements, is_complete), spent


class _Analysis(Interpreter):
    def __init__(
        self, project: CodeInputs, files: YamlInputs, rules: Sequence[ConfigRules], steps: int, guessed: Guesses | None
    ) -> None:
        super().__init__(project, files, rules, steps)
        self.loading.use_guesses(guessed)
        self._top_levels: list[Activation] = []
        self._entries: dict[Activation, FunctionValue | Module] = {}  # what is called or read from outside
        self._entered: set[FunctionValue] = set()
        self._references: dict[str, set[str]] = {}
        self._spelled: set[str] = set()
        self._indexed: set[str] = set()

    def run(self, plan: Plan) -> bool:
        """Whether it came to an end."""
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(_RECURSION_LIMIT)
        try:
            self._top_levels += map(self.modules.top_level, plan.starts)
            for path in plan.settings_modules:
                reader = Activation(path, (), set(), line=1)
                self._entries[reader] = Module(path, "", "")
                self.heap.start(reader)
            self._call_uncalled(set(plan.scope))
            if declaring := [path for path in self._declaring_settings() if path not in plan.scope]:
                self._top_levels += map(self.modules.top_level, declaring)
                self._call_uncalled({*plan.scope, *declaring})
        except (OutOfSteps, RecursionError):
            return False
        finally:
            sys.setrecursionlimit(limit)
        return True

    def _declaring_settings(self) -> list[str]:
        """The files that name, between quotes, a class whose objects hold keys. They may be given one unseen."""
        holders = {
            made.type.node.name
            for made in self.heap.instances
            if any(isinstance(a, Key) for value in self.containers.entries(made).values() for a in value)
        }
        return self.project.quoting(*sorted(holders)) if holders else []

    def execute(self, activation: Activation) -> None:
        entry = self._entries.get(activation)
        if entry is None:
            self.statements.execute(activation)
        elif isinstance(entry, FunctionValue):
            self._call_from_outside(entry)
        else:
            starred = self.heap.get(self.modules.top_level(entry.file), EVERY_NAME)
            self.effects.lose(
                tuple(a for a in self.modules.members(entry) if isinstance(a, (Key, Container, Type)) or a in starred)
            )

    def _call_uncalled(self, scope: set[str]) -> None:
        """Callers first, so that a helper is only run with unknown arguments if nothing calls it."""
        self.heap.run_pending()
        while waiting := [
            c for c in self.heap.get(None, FUNCTIONS) if isinstance(c, FunctionValue) and self._is_uncalled(c, scope)
        ]:
            for path in dict.fromkeys([*sorted(scope), *(function.scope.path for function in waiting)]):
                self._index_references(path)
            ordered = components({name: sorted(self._references[name]) for name in sorted(self._references)})
            rank = {name: -position for position, names in enumerate(ordered) for name in names}
            for function in sorted(waiting, key=lambda function: rank.get(short_name(function.node.name), 1)):
                if self._is_uncalled(function, scope):
                    self._entered.add(function)
                    entry = Activation(function.scope.path, (), set(), line=function.node.line)
                    self._entries[entry] = function
                    self.heap.start(entry)
                    self.heap.run_pending()

    def _is_uncalled(self, function: FunctionValue, scope: set[str]) -> bool:
        if function in self._entered or self.calls.was_called(function.node):
            return False
        is_held = function.owner is not None and bool(self.heap.get(function.owner, INSTANCES))
        return function.scope.path in scope or is_held or function.scope.closure is not None

    def _index_references(self, path: str) -> None:
        if path in self._indexed:
            return
        self._indexed.add(path)
        body, definitions = self.project.whole(path)
        for name, node in definitions.items():
            # A class leads to its constructor; a function, to all that it names.
            names = names_in(*node.body) if isinstance(node, Function) else {"__init__", "constructor"}
            self._references.setdefault(short_name(name), set()).update(names)
        self._spelled.update(node.name for node in walk(*body) if isinstance(node, Attr))

    def _call_from_outside(self, function: FunctionValue) -> None:
        node, owner = function.node, function.owner
        callee: Value = (function,)
        if owner is not None and "staticmethod" not in decorator_names(node):
            if "classmethod" in decorator_names(node):
                callee = (Bound(function, owner),)
            else:
                made = self.heap.memo(("is made", function), lambda: bool(self.heap.get(owner, INSTANCES)))
                if not made:
                    self.objects.construct(owner, Arguments(unplaced=UNKNOWN), "outside")
                callee = tuple(Bound(function, a) for a in self.heap.get(owner, INSTANCES) if isinstance(a, Instance))
        result = self.calls.call(callee, Arguments(unplaced=UNKNOWN), "outside")
        self.heap.now.line = next((part.line for part in reversed(node.body) if isinstance(part, Return)), node.line)
        if self._may_be_called(function):
            self.effects.escape(result, is_sure=owner is None or not _is_getter(node))
        elif not decorator_names(node) & PROPERTIES:  # nothing calls it: a whole mapping goes nowhere
            leaves = (a for a in result if not isinstance(a, (Key, Instance)) or self.containers.is_leaf(a))
            kept = tuple(a for a in leaves if owner is None or not isinstance(a, Key) or a.sure)
            self.effects.escape(kept, is_sure=owner is None or not _is_getter(node))
            for holder in (a for a in result if isinstance(a, Instance) and self.heap.get(a, TAINTED)):
                self._call_methods(holder)

    def _call_methods(self, made: Instance) -> None:
        """As whoever asked for the object would."""
        for name in sorted({name for ancestor in self.objects.mro(made.type) for name in ancestor.names}):
            methods = () if name.startswith("_") else self.objects.member(made, name) or ()
            if bound := tuple(atom for atom in methods if isinstance(atom, Bound)):
                self.effects.doubt(self.calls.call(bound, Arguments(unplaced=UNKNOWN), "outside"))

    def _may_be_called(self, function: FunctionValue) -> bool:
        """Whether a function that no call was seen for may still be run, by a framework or by its name in a string."""
        name, node = short_name(function.node.name), function.node
        if _is_registered(node) or name in self._spelled:
            return True
        if function.owner is not None:
            return self.objects.extends_library(function.owner)
        return (
            not is_python(function.scope.path) or function.scope.closure is not None or self.project.is_in_strings(name)
        )

    def events(self) -> list[KeyEvent]:
        """Only those of reachable activations: a superseded one ran on arguments that were still incomplete."""
        pending = [*self._top_levels, *self._entries]
        live = dict.fromkeys(pending)
        while pending:
            fresh = [callee for callee in pending.pop().callees if callee not in live]
            live |= dict.fromkeys(fresh)
            pending += fresh
        return list(dict.fromkeys(event for activation in live for event in activation.events))


def _is_registered(node: Function) -> bool:
    return bool(decorator_names(node) - PROPERTIES - {"classmethod", "staticmethod", "lru_cache", "cache"})


def _is_getter(node: Function) -> bool:
    """Whether it has no parameter but its receiver, and only returns a value."""
    is_plain = all(
        isinstance(part, Return) or (isinstance(part, Assign) and type(part.target) is Name) for part in node.body
    )
    calls = {last_name(call) for call in walk(*node.body) if isinstance(call, Call)}
    return len(node.parameters) <= 1 and is_plain and calls <= {"get", "int", "float", "str", "bool"}
