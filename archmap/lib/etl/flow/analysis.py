"""Finds the code that can come by a YAML value, and has it interpreted unless a former run still holds."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from archmap.lib.etl.documents import KeyPath
from archmap.lib.etl.flow.frameworks import ConfigRules
from archmap.lib.etl.flow.inputs import Answers, CodeInputs, YamlInputs
from archmap.lib.etl.flow.reuse import Outcome, Plan, Record, file_run, reused
from archmap.lib.etl.flow.values import (
    KeyEvent,
)
from archmap.lib.etl.flow.yaml_files import YamlFiles, names_yaml
from archmap.lib.etl.project import Project
from archmap.lib.graph import closure, reverse
from archmap.lib.model.code import Assign, Call, Class, Index, Node
from archmap.lib.model.etl import SourceLine

_OTHER_READERS = {"dynaconf", "confuse", "anyconfig", "convict"}  # they find files by themselves
_SETTINGS_MODULE = re.compile(r"(?i)(?:settings(?:/\w+)?|conf(?:ig)?)\.py$")
_LOADS_BY_NAME = ("import_module", "__import__", "iter_modules", "walk_packages", "entry_points", "spec_from_file")
_BASE_STEPS = 200_000
_STEPS_A_LINE = 20


@dataclass(frozen=True)
class Memory:
    """Where the last run of the interpreter is kept."""

    last: Record | None
    keep: Callable[[Record], None]


@dataclass(frozen=True)
class Flow:
    events: list[KeyEvent]
    mentioned: dict[str, SourceLine]  # the YAML files that some code names
    guessed: list[str]  # the files that a load with an unknown path was taken to read
    holders: list[str]  # the code that can come by a YAML value
    unparsed: list[SourceLine]  # code that may hold reads which were not seen
    placements: dict[str, set[KeyPath]]  # see `Frameworks.place`
    is_complete: bool


def follow(
    project: Project, files: YamlFiles, likely: Collection[str], rules: Sequence[ConfigRules], memory: Memory
) -> Flow:
    """`likely` are the files that a load with an unknown path may read even though no code names them."""
    code = [path for path in project.manifest.files if project.is_code(path)]
    mentioned: dict[str, SourceLine] = {}
    loaders, loading = [], {package for each in rules if each.loads for package in each.packages}
    for path in (*code, *(path for path in files.paths if path in project.manifest.files)) if files.paths else ():
        named = {
            file: SourceLine(path, mention.line)
            for mention in project.facts.mentions(path)
            if names_yaml(mention.text)
            for file in files.named(mention.text, path)
            if file != path
        }
        mentioned = named | mentioned
        specifiers = [found.specifier for found in project.facts.outline(path).imports]
        can_load = any(
            "yaml" in name.lower() or names_yaml(name) or name.partition(".")[0] in loading for name in specifiers
        )
        if project.is_code(path) and (named or can_load):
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
    reached = sorted({*scope, *closure(imported, scope)})
    # A module that is found on disk is imported by nothing, and may register itself with one that is.
    is_dynamic = any(word in project.read(path) for path in reached for word in _LOADS_BY_NAME)
    plugins = [path for path in closure(importers, reached) if path not in reached] if is_dynamic else []
    starts = [*(path for path in plugins if _may_register(project, path)), *scope]
    candidates, frameworks = sorted({*mentioned, *likely}), [each.packages for each in rules]
    plan = Plan(starts, scope, settings_modules, candidates, files.paths, frameworks)
    steps = _BASE_STEPS + _STEPS_A_LINE * sum(project.facts.outline(path).line_count for path in code)
    found = _outcome(plan, steps, project, files, rules, memory)
    outlines = {path: project.facts.outline(path) for path in reached}
    unparsed = [SourceLine(path, o.fault_line) for path, o in outlines.items() if o.fault not in ("", "undecodable")]
    return Flow(found.events, mentioned, found.guessed, scope, unparsed, found.placements, found.is_complete)


def _outcome(
    plan: Plan, steps: int, project: Project, files: YamlFiles, rules: Sequence[ConfigRules], memory: Memory
) -> Outcome:
    def inputs() -> tuple[Answers, CodeInputs, YamlInputs]:
        return (answers := Answers()), CodeInputs(project, answers), YamlInputs(files, answers)

    if memory.last and (found := reused(memory.last, plan, steps, project, inputs()[0])):
        return found
    from archmap.lib.etl.flow.driver import interpret

    answers, code, keys = inputs()
    found, spent = interpret(plan, code, keys, rules, steps)
    runs = {path: file_run(project, path, units) for path, units in code.units.items()}
    memory.keep(Record(found, plan, steps, spent, runs, list(answers.digests.items())))
    return found


def _may_register(project: Project, path: str) -> bool:
    defined = project.definitions(path).values()
    is_marked = any(node.decorators or (isinstance(node, Class) and node.bases) for node in defined)
    return is_marked or any(isinstance(node, Call) or _sets_item(node) for node in project.facts.code(path))


def _sets_item(node: Node) -> bool:
    return isinstance(node, Assign) and isinstance(node.target, Index)


def _imported_by(project: Project, path: str) -> Iterator[str]:
    located = (project.locate(path, statement.specifier) for statement in project.facts.outline(path).imports)
    return (file for file in (*project.imports.files[path], *located) if file and project.is_code(file))
