"""Runs every file that can come by a YAML value, then every function of them that nothing called."""

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from archmap.lib.etl.flow.heap import TooIntricate
from archmap.lib.etl.flow.libraries import ANY_FILE, BLIND
from archmap.lib.etl.flow.objects import INSTANCES, PROPERTIES
from archmap.lib.etl.flow.statements import CLOSURES, Statements
from archmap.lib.etl.flow.values import (
    UNKNOWN,
    Activation,
    Arguments,
    Bound,
    Box,
    Closure,
    Finding,
    Instance,
    Key,
    Module,
    Type,
    Value,
)
from archmap.lib.etl.flow.yaml_files import YamlFiles, names_yaml
from archmap.lib.etl.project import Project
from archmap.lib.etl.syntax import decorator_names, last_name, names_in, short_name
from archmap.lib.graph import closure, components, reverse
from archmap.lib.model.code import EVERY_NAME, Assign, Attr, Call, Function, Name, Return, walk
from archmap.lib.model.etl import Place

_YAML_LIBRARIES = ("yaml", "omegaconf")
_OTHER_READERS = {"hydra", "dynaconf", "confuse", "anyconfig", "kedro", "convict"}  # they find files by themselves
_SETTINGS_MODULE = re.compile(r"(?i)(?:settings(?:/\w+)?|conf(?:ig)?)\.py$")
_RECURSION_LIMIT = 20_000


@dataclass(frozen=True)
class Flow:
    findings: list[Finding]
    mentioned: dict[str, Place]  # the YAML files that some code names
    guessed: list[str]  # the files that a load with an unknown path was taken to read
    unparsed: list[Place]  # code that may hold reads which were not seen
    is_complete: bool


def follow(project: Project, files: YamlFiles, likely: Collection[str]) -> Flow:
    """`likely` are the files that a load with an unknown path may read even though no code names them."""
    code = [path for path in project.manifest.files if project.is_code(path)]
    mentioned: dict[str, Place] = {}
    loaders = []
    for path in (*code, *files.paths) if files.paths else ():
        named = {
            file: Place(path, mention.line)
            for mention in project.facts.mentions(path)
            if names_yaml(mention.text)
            for file in files.named(mention.text, path)
            if file != path
        }
        mentioned = named | mentioned
        libraries = " ".join(project.imports.packages.get(path, ())).lower()
        if project.is_code(path) and (named or any(word in libraries for word in _YAML_LIBRARIES)):
            loaders.append(path)
    imported = {path: list(_imported_by(project, path)) for path in code} if loaders else {}
    importers = reverse(imported)
    scope = sorted(closure(importers, loaders))
    # A framework loads these by name, and may read any of their variables.
    is_django = any("django" in packages for packages in project.imports.packages.values())
    settings_modules = [
        path
        for path in filter(_SETTINGS_MODULE.search, scope)
        if path not in importers or (is_django and "settings" in path)
    ]
    if readers := sorted(path for path in code if _OTHER_READERS & {*project.imports.packages.get(path, ())}):
        mentioned = dict.fromkeys(likely, Place(readers[0], 1)) | mentioned
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    analysis, is_complete = _Analysis(project, files), True
    try:
        analysis.run(scope, {*mentioned, *likely}, settings_modules)
    except (TooIntricate, RecursionError):
        is_complete = False
    finally:
        sys.setrecursionlimit(limit)
    reached = sorted({*scope, *closure(imported, scope)})
    outlines = {path: project.facts.outline(path) for path in reached}
    unparsed = [Place(path, o.fault_line) for path, o in outlines.items() if o.fault not in ("", "undecodable")]
    return Flow(analysis.findings(), mentioned, analysis.guessed, unparsed, is_complete)


def _imported_by(project: Project, path: str) -> Iterator[str]:
    located = (project.locate(path, statement.specifier) for statement in project.facts.outline(path).imports)
    return (file for file in (*project.imports.files[path], *located) if file and project.is_code(file))


class _Analysis(Statements):
    def __init__(self, project: Project, files: YamlFiles) -> None:
        super().__init__(project, files)
        self.guessed: list[str] = []
        self._doubled: dict[Key, None] = {}
        self._top_levels: list[Activation] = []
        self._entries: dict[Activation, Closure | Module] = {}  # what is called or read from outside
        self._entered: set[Closure] = set()
        self._references: dict[str, set[str]] = {}
        self._spelled: set[str] = set()
        self._surveyed: set[str] = set()

    def run(self, scope: list[str], candidates: set[str], settings_modules: list[str]) -> None:
        self._top_levels += map(self.top_level, scope)
        for path in settings_modules:
            reader = Activation(path, (), set(), line=1)
            self._entries[reader] = Module(path, "", "")
            self.start(reader)
        self._enter_the_rest(set(scope))
        loaded = {finding.key.file for finding in self.findings() if finding.event == "loaded"}
        if ANY_FILE.file in loaded:
            self.guessed = sorted(candidates - loaded)
            # It may also be a file that other code loads by name, and read other keys of it.
            self._doubled = {Key(file, (), sure=False): None for file in sorted(candidates & loaded)}
            self.put(None, BLIND, (*(Key(file, ()) for file in self.guessed), *self._doubled))
            self._enter_the_rest(set(scope))

    def execute(self, activation: Activation) -> None:
        entry = self._entries.get(activation)
        if entry is None:
            super().execute(activation)
        elif isinstance(entry, Closure):
            self._call_from_outside(entry)
        else:
            starred = self.get(self.top_level(entry.file), EVERY_NAME)
            self.lose(tuple(a for a in self.members(entry) if isinstance(a, Key | Box | Type) or a in starred))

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

    def findings(self) -> list[Finding]:
        """Of the activations that are still called: an earlier one may have run on incomplete arguments."""
        pending = [*self._top_levels, *self._entries]
        live = dict.fromkeys(pending)
        while pending:
            fresh = [callee for callee in pending.pop().callees if callee not in live]
            live |= dict.fromkeys(fresh)
            pending += fresh
        found = dict.fromkeys(finding for activation in live for finding in activation.findings)
        return [finding for finding in found if finding.key.sure or finding.key not in self._doubled]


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
