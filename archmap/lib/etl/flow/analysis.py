"""Runs the top level of each file that can receive a YAML value, then each of their functions that nothing called."""

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from archmap.lib.etl.flow.heap import OutOfSteps
from archmap.lib.etl.flow.interpreter import Interpreter
from archmap.lib.etl.flow.slots import FUNCTIONS, GUESSED_FILES, INSTANCES
from archmap.lib.etl.flow.values import (
    ANY_FILE,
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
from archmap.lib.etl.flow.yaml_files import YamlFiles, names_yaml
from archmap.lib.etl.project import Project
from archmap.lib.graph import closure, components, reverse
from archmap.lib.model.code import EVERY_NAME, Assign, Attr, Call, Function, Name, Return, walk
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.syntax import PROPERTIES, decorator_names, last_name, names_in, short_name

_YAML_LIBRARIES = ("yaml", "omegaconf")
_OTHER_READERS = {"hydra", "dynaconf", "confuse", "anyconfig", "kedro", "convict"}  # they find files by themselves
_SETTINGS_MODULE = re.compile(r"(?i)(?:settings(?:/\w+)?|conf(?:ig)?)\.py$")
_RECURSION_LIMIT = 20_000


@dataclass(frozen=True)
class Flow:
    events: list[KeyEvent]
    mentioned: dict[str, SourceLine]  # the YAML files that some code names
    guessed: list[str]  # the files that a load with an unknown path was taken to read
    unparsed: list[SourceLine]  # code that may hold reads which were not seen
    is_complete: bool


def follow(project: Project, files: YamlFiles, likely: Collection[str]) -> Flow:
    """`likely` are the files that a load with an unknown path may read even though no code names them."""
    code = [path for path in project.manifest.files if project.is_code(path)]
    mentioned: dict[str, SourceLine] = {}
    loaders = []
    for path in (*code, *files.paths) if files.paths else ():
        named = {
            file: SourceLine(path, mention.line)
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
        mentioned = dict.fromkeys(likely, SourceLine(readers[0], 1)) | mentioned
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    analysis, is_complete = _Analysis(project, files), True
    try:
        analysis.run(scope, {*mentioned, *likely}, settings_modules)
    except (OutOfSteps, RecursionError):
        is_complete = False
    finally:
        sys.setrecursionlimit(limit)
    reached = sorted({*scope, *closure(imported, scope)})
    outlines = {path: project.facts.outline(path) for path in reached}
    unparsed = [SourceLine(path, o.fault_line) for path, o in outlines.items() if o.fault not in ("", "undecodable")]
    return Flow(analysis.events(), mentioned, analysis.guessed, unparsed, is_complete)


def _imported_by(project: Project, path: str) -> Iterator[str]:
    located = (project.locate(path, statement.specifier) for statement in project.facts.outline(path).imports)
    return (file for file in (*project.imports.files[path], *located) if file and project.is_code(file))


class _Analysis(Interpreter):
    def __init__(self, project: Project, files: YamlFiles) -> None:
        super().__init__(project, files)
        self.guessed: list[str] = []
        self._also_loaded: dict[Key, None] = {}
        self._top_levels: list[Activation] = []
        self._entries: dict[Activation, FunctionValue | Module] = {}  # what is called or read from outside
        self._entered: set[FunctionValue] = set()
        self._references: dict[str, set[str]] = {}
        self._spelled: set[str] = set()
        self._indexed: set[str] = set()

    def run(self, scope: list[str], candidates: set[str], settings_modules: list[str]) -> None:
        self._top_levels += map(self.modules.top_level, scope)
        for path in settings_modules:
            reader = Activation(path, (), set(), line=1)
            self._entries[reader] = Module(path, "", "")
            self.heap.start(reader)
        self._call_uncalled(set(scope))
        loaded = {event.key.file for event in self.events() if event.kind == "loaded"}
        if ANY_FILE.file in loaded:
            self.guessed = sorted(candidates - loaded)
            # The unknown path may also name a file that other code loads by name.
            self._also_loaded = {Key(file, (), sure=False): None for file in sorted(candidates & loaded)}
            self.heap.put(None, GUESSED_FILES, (*(Key(file, ()) for file in self.guessed), *self._also_loaded))
            self._call_uncalled(set(scope))

    def execute(self, activation: Activation) -> None:
        entry = self._entries.get(activation)
        if entry is None:
            self.statements.execute(activation)
        elif isinstance(entry, FunctionValue):
            self._call_from_outside(entry)
        else:
            starred = self.heap.get(self.modules.top_level(entry.file), EVERY_NAME)
            self.effects.lose(
                tuple(a for a in self.modules.members(entry) if isinstance(a, Key | Container | Type) or a in starred)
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
        if function in self._entered or self.calls.profile(function.node).is_called:
            return False
        is_held = function.owner is not None and bool(self.heap.get(function.owner, INSTANCES))
        return function.scope.path in scope or is_held or function.scope.closure is not None

    def _index_references(self, path: str) -> None:
        if path in self._indexed:
            return
        self._indexed.add(path)
        body = self.project.facts.code(path)
        for name, node in self.project.definitions(path).items():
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
        if owner is None:
            self.effects.escape(result)
        elif short_name(node.name) in self._spelled or self.objects.extends_library(owner) or _is_registered(node):
            self.effects.escape(result, is_sure=not _is_getter(node))
        elif not decorator_names(node) & PROPERTIES:  # nothing calls it: a whole mapping goes nowhere
            leaves = tuple(
                a for a in result if not isinstance(a, Key | Instance) or (self.containers.is_leaf(a) and _is_sure(a))
            )
            self.effects.escape(leaves, is_sure=not _is_getter(node))

    def events(self) -> list[KeyEvent]:
        """Only those of reachable activations: a superseded one ran on arguments that were still incomplete."""
        pending = [*self._top_levels, *self._entries]
        live = dict.fromkeys(pending)
        while pending:
            fresh = [callee for callee in pending.pop().callees if callee not in live]
            live |= dict.fromkeys(fresh)
            pending += fresh
        found = dict.fromkeys(event for activation in live for event in activation.events)
        return [event for event in found if event.key.sure or event.key not in self._also_loaded]


def _is_sure(atom: object) -> bool:
    return isinstance(atom, Key) and atom.sure


def _is_registered(node: Function) -> bool:
    return bool(decorator_names(node) - PROPERTIES - {"classmethod", "staticmethod", "lru_cache", "cache"})


def _is_getter(node: Function) -> bool:
    """Whether it has no parameter but its receiver, and only returns a value."""
    is_plain = all(
        isinstance(part, Return) or (isinstance(part, Assign) and type(part.target) is Name) for part in node.body
    )
    calls = {last_name(call) for call in walk(*node.body) if isinstance(call, Call)}
    return len(node.parameters) <= 1 and is_plain and calls <= {"get", "int", "float", "str", "bool"}
