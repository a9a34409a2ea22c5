"""Which rule takes in what another puts out: by the orchestrator's word, through a store, or as a value."""

from collections.abc import Iterator, Mapping
from itertools import product

from archmap.lib.dataflow import Dataflow
from archmap.lib.etl.calls import CallGraph, is_write
from archmap.lib.etl.project import Project
from archmap.lib.model.etl import Rule
from archmap.lib.model.index import UNNAMED


def feeds_of(
    project: Project, graph: CallGraph, rules: Mapping[str, Rule], owners: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """By code. `owners` gives the rule that each function is, or is a method of."""
    codes = {rule.id: code for code, rule in rules.items()}
    tasks = graph.index.lineage.tasks
    wired = ((codes[t.id], codes[other]) for t in tasks for other in t.feeds if t.id in codes and other in codes)
    # What a task hands to the next is the orchestrator's business.
    of_tasks = {task.function for task in tasks}
    steps = {id: code for id, code in owners.items() if id not in of_tasks}
    feeds: dict[str, set[str]] = {code: set() for code in rules}
    for code, other in (*wired, *_through_stores(rules), *_through_values(project, graph, steps)):
        feeds[code].add(other)
    return {code: tuple(sorted(others - {code})) for code, others in feeds.items()}


def _through_stores(rules: Mapping[str, Rule]) -> Iterator[tuple[str, str]]:
    """Where both uses are declared, the orchestrator has said it already, and tells namesakes apart."""
    writers: dict[str, set[tuple[str, bool]]] = {}
    readers: dict[str, set[tuple[str, bool]]] = {}
    for code, rule in rules.items():
        for step in rule.effects:
            if step.kind == "store" and step.detail != "delete" and not step.target.startswith(UNNAMED):
                side = writers if is_write(step) else readers
                side.setdefault(step.target, set()).add((code, step.mode == "dependency"))
    for store, writing in writers.items():
        for (code, is_declared), (other, is_too) in product(writing, readers.get(store, ())):
            is_call = other in rules[code].depends or code in rules[other].depends
            if not is_call and not (is_declared and is_too):
                yield code, other


def _through_values(project: Project, graph: CallGraph, steps: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    dataflow = Dataflow(graph.flows, project.facts, steps)
    for function in sorted(graph.callers_of(steps)):
        for step, origins in dataflow.trace(function).handed.items():
            yield from ((steps[origin.name], steps[step]) for origin in origins if origin.kind == "result")
