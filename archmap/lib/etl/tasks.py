"""The rules that are tasks of a framework: their layer, and what the orchestrator says of them."""

from collections.abc import Mapping

from msgspec.structs import replace

from archmap.lib.etl import vocabulary as words
from archmap.lib.etl.calls import CallGraph, is_write
from archmap.lib.etl.project import Project
from archmap.lib.graph import closure, reverse
from archmap.lib.model.etl import Rule
from archmap.lib.model.index import Step, file_of, function_id
from archmap.lib.model.lineage import Task


def task_layer(task: Task, layers: dict[str, str], graph: CallGraph, project: Project) -> str:
    kind, name = words.words_of(task.kind), words.words_of(task.name)
    if "CHECK" in map(words.VERBS.get, kind):
        return "CHECK"
    steps = _steps_at(task, graph, project)
    if any(is_write(step) for step in steps) or words.MOVERS & {*kind}:
        return "STORE"
    if task.id == task.function and layers.get(task.id, "ORCH") != "ORCH":
        return layers[task.id]
    inner = {layers[id] for id in graph.nearest(task.function, layers)} - {"RETRY", "ORCH"} if task.function else set()
    if len(inner) == 1 and task.id == task.function:
        return inner.pop()
    if task.writes and not task.function:  # it is named for what it holds
        return "PREP"
    if words.PACERS & {*kind} or words.PACERS & {*name[:1], *name[-1:]}:
        return "ORCH"
    is_move = words.MOVERS & {*name[:1]} or (words.WRITERS & {*name[:1]} and words.STORES & {*name})
    named = next((layer for word in name if (layer := words.VERBS.get(word) or words.NOUNS.get(word))), "")
    return "STORE" if is_move else named or "PREP"


def _steps_at(task: Task, graph: CallGraph, project: Project) -> list[Step]:
    """What a task does with the queries and files that are written where it is declared."""
    if task.id == task.function:
        return []
    holder = function_id(task.file, project.function_at(task.file, task.line))
    steps = (step for step in graph.flows.get(holder, ()) if step.kind == "store" and step.line == task.line)
    return [replace(step, via=holder) for step in steps]


class TaskRules:
    def __init__(
        self, project: Project, graph: CallGraph, owners: Mapping[str, str], tests: Mapping[str, list[str]]
    ) -> None:
        """`owners` gives the code of each function that is a rule, and `tests` those that reach it."""
        self._project, self._graph, self._owners, self._tests = project, graph, owners, tests
        started: dict[str, list[str]] = {}
        for found in graph.index.lineage.dependencies:
            if found.runs_it and project.manifest.files[found.file].role == "test":
                started.setdefault(found.file, []).append(file_of(found.upstream))
        # By file, the tests that start a whole pipeline which loads it.
        self._starters = reverse({test: closure(project.imports.files, paths) for test, paths in started.items()})

    def shared_parts(self, task: Task) -> list[str]:
        """The functions that it runs and that are no rules, when it has none to itself."""
        is_shared = task.function not in ("", task.id) and task.function not in self._owners
        return [task.function, *self._graph.parts(task.function, self._owners)] if is_shared else []

    def described(self, rule: Rule, task: Task) -> Rule:
        graph, owners = self._graph, self._owners
        declared = [
            Step("store", task.line, store, operation, mode="dependency", via=function_id(task.file, ""))
            for operation, stores in (("read", task.reads), ("write", task.writes))
            for store in stores
        ]
        shared = task.function if task.function != task.id else ""
        inner = [shared] if shared in owners else graph.nearest(shared, owners)
        parts = self.shared_parts(task)
        steps = (replace(step, via=id) for id in parts for step in graph.flows.get(id, ()) if step.kind == "store")
        tests = {*rule.tests, *task.tests, *self._tests.get(shared, ()), *self._starters.get(task.file, ())}
        return replace(
            rule,
            task=f"{task.technology} {task.kind}",
            summary=rule.summary or task.summary,
            keywords=(*rule.keywords, *words.words_of(task.name)),
            depends=tuple(dict.fromkeys((*rule.depends, *(owners[id] for id in inner)))),
            effects=(*declared, *_steps_at(task, graph, self._project), *steps, *rule.effects),
            tests=tuple(sorted(tests)),
        )
