"""Runs every file that can come by a YAML value, then every function of them that nothing called."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from archmap.lib.etl.flow.libraries import BLIND
from archmap.lib.etl.flow.objects import INSTANCES, PROPERTIES
from archmap.lib.etl.flow.statements import CLOSURES, Statements
from archmap.lib.etl.flow.values import UNKNOWN, Activation, Arguments, Bound, Closure, Finding, Instance, Key, Value
from archmap.lib.etl.flow.yaml_files import YamlFiles, names_yaml
from archmap.lib.etl.project import Project
from archmap.lib.etl.syntax import decorator_names, last_name, names_in, short_name
from archmap.lib.graph import closure, components, reverse
from archmap.lib.model.code import Assign, Attr, Call, Function, Name, Return, walk
from archmap.lib.model.etl import Place

_YAML_LIBRARIES = ("yaml", "omegaconf")
_RECURSION_LIMIT = 20_000


@dataclass(frozen=True)
class Flow:
    findings: list[Finding]
    mentioned: dict[str, Place]  # the YAML files that some code names
    guessed: list[str]  # the files that a load with an unknown path was taken to read
    unparsed: list[Place]  # code that may hold reads which were not seen


def follow(project: Project, files: YamlFiles, likely: Collection[str]) -> Flow:
    """`likely` are the files that a load with an unknown path may read even though no code names them."""
    code = [path for path in project.manifest.files if project.is_code(path)]
    mentioned: dict[str, Place] = {}
    loaders = []
    for path in code if files.paths else ():
        named = {
            file: Place(path, mention.line)
            for mention in project.facts.mentions(path)
            if names_yaml(mention.text)
            for file in files.named(mention.text, path)
        }
        mentioned = named | mentioned
        libraries = " ".join(project.imports.packages.get(path, ())).lower()
        if named or any(word in libraries for word in _YAML_LIBRARIES):
            loaders.append(path)
    imported = {path: list(_imported_by(project, path)) for path in code} if loaders else {}
    scope = sorted(closure(reverse(imported), loaders))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        findings, guessed = _Analysis(project, files).run(scope, mentioned, likely)
    finally:
        sys.setrecursionlimit(limit)
    reached = sorted({*scope, *closure(imported, scope)})
    outlines = {path: project.facts.outline(path) for path in reached}
    unparsed = [Place(path, o.fault_line) for path, o in outlines.items() if o.fault not in ("", "undecodable")]
    return Flow(findings, mentioned, guessed, unparsed)


def _imported_by(project: Project, path: str) -> Iterator[str]:
    located = (project.locate(path, statement.specifier) for statement in project.facts.outline(path).imports)
    return (file for file in (*project.imports.files[path], *located) if file and project.is_code(file))


class _Analysis(Statements):
    def run(
        self, scope: list[str], mentioned: Collection[str], likely: Collection[str]
    ) -> tuple[list[Finding], list[str]]:
        self._entries: dict[Activation, Closure] = {}
        self._entered: set[Closure] = set()
        self._references: dict[str, set[str]] = {}
        self._spelled: set[str] = set()
        self._surveyed: set[str] = set()
        self._top_levels = [self.top_level(path) for path in scope]
        self._enter_the_rest(set(scope))
        findings = self._findings()
        loaded = {finding.key.file for finding in findings if finding.event == "loaded"}
        if "" not in loaded:
            return findings, []
        guessed = sorted({*mentioned, *likely} - loaded)
        self.put(None, BLIND, tuple(Key(file, ()) for file in guessed))
        self._enter_the_rest(set(scope))
        return self._findings(), guessed

    def execute(self, activation: Activation) -> None:
        if activation in self._entries:
            self._call_from_outside(self._entries[activation])
        else:
            super().execute(activation)

    def _enter_the_rest(self, scope: set[str]) -> None:
        """Callers first, so that a helper is only run with unknown arguments if nothing calls it."""
        self.settle()
        while waiting := [c for c in self.get(None, CLOSURES) if isinstance(c, Closure) and self._waits(c, scope)]:
            for path in dict.fromkeys([*sorted(scope), *(function.scope.path for function in waiting)]):
                self._survey(path)
            ordered = components({name: sorted(self._references[name]) for name in sorted(self._references)})
            rank = {name: -position for position, names in enumerate(ordered) for name in names}
            for function in sorted(waiting, key=lambda function: rank.get(short_name(function.node.name), 1)):
                if self._waits(function, scope):
                    self._entered.add(function)
                    entry = Activation(function.scope.path, (), set(), line=function.node.line)
                    self._entries[entry] = function
                    self.start(entry)
                    self.settle()

    def _waits(self, function: Closure, scope: set[str]) -> bool:
        if function in self._entered or self.profile(function.node).is_called:
            return False
        is_held = function.owner is not None and bool(self.get(function.owner, INSTANCES))
        return function.scope.path in scope or is_held or function.scope.closure is not None

    def _survey(self, path: str) -> None:
        if path in self._surveyed:
            return
        self._surveyed.add(path)
        body = self.project.facts.code(path)
        for name, node in self.project.definitions(path).items():
            # A class leads to its constructor; a function, to all that it names.
            names = names_in(*node.body) if isinstance(node, Function) else {"__init__", "constructor"}
            self._references.setdefault(short_name(name), set()).update(names)
        self._spelled.update(node.name for node in walk(*body) if isinstance(node, Attr))

    def _call_from_outside(self, function: Closure) -> None:
        node, owner = function.node, function.owner
        callee: Value = (function,)
        if owner is not None and "staticmethod" not in decorator_names(node):
            if "classmethod" in decorator_names(node):
                callee = (Bound(function, owner),)
            else:
                made = self.once(("is made", function), lambda: bool(self.get(owner, INSTANCES)))
                if not made:
                    self.construct(owner, Arguments(loose=UNKNOWN), "outside")
                callee = tuple(Bound(function, a) for a in self.get(owner, INSTANCES) if isinstance(a, Instance))
        result = self.call(callee, Arguments(loose=UNKNOWN), "outside")
        self.now.line = next((part.line for part in reversed(node.body) if isinstance(part, Return)), node.line)
        if owner is None:
            self.hand_over(result)
        elif short_name(node.name) in self._spelled or self.is_foreign(owner) or _is_registered(node):
            self.hand_over(result, is_sure=not _is_getter(node))
        elif not decorator_names(node) & PROPERTIES:  # nothing calls it: a whole mapping goes nowhere
            leaves = tuple(a for a in result if not isinstance(a, Key | Instance) or (self.is_leaf(a) and _is_sure(a)))
            self.hand_over(leaves, is_sure=not _is_getter(node))

    def _findings(self) -> list[Finding]:
        """Of the activations that are still called: an earlier one may have run on incomplete arguments."""
        pending = [*self._top_levels, *self._entries]
        live = dict.fromkeys(pending)
        while pending:
            fresh = [callee for callee in pending.pop().callees if callee not in live]
            live |= dict.fromkeys(fresh)
            pending += fresh
        return list(dict.fromkeys(finding for activation in live for finding in activation.findings))


def _is_sure(atom: object) -> bool:
    return isinstance(atom, Key) and atom.sure


def _is_registered(node: Function) -> bool:
    return bool(decorator_names(node) - PROPERTIES - {"classmethod", "staticmethod", "lru_cache", "cache"})


def _is_getter(node: Function) -> bool:
    """It takes nothing and only hands a value back."""
    is_plain = all(
        isinstance(part, Return) or (isinstance(part, Assign) and type(part.target) is Name) for part in node.body
    )
    calls = {last_name(call) for call in walk(*node.body) if isinstance(call, Call)}
    return len(node.parameters) <= 1 and is_plain and calls <= {"get", "int", "float", "str", "bool"}
