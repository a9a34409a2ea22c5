"""Finds the processing steps among a pipeline's functions, from their names, their homes and what they do."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from archmap.lib.etl import vocabulary as words
from archmap.lib.etl.calls import CallGraph
from archmap.lib.etl.deeds import Deeds
from archmap.lib.etl.project import Project
from archmap.lib.etl.tasks import task_layer
from archmap.lib.model.code import Class, Function, Loop, Name, Return, Try, statements, walk
from archmap.lib.model.etl import SourceLine
from archmap.lib.model.facts import Symbol
from archmap.lib.model.index import file_of, function_id
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.syntax import decorator_names, is_stub, last_name, names_in, short_name

_STEP_DECORATORS = {"task", "op", "asset", "activity", "step", "resource", "transformer", "shared_task"}
_FLOW_DECORATORS = {"flow", "dag", "job", "graph", "pipeline"}
_SUBSTANTIAL_LINES = 8


@dataclass(frozen=True)
class Candidate:
    path: str
    symbol: Symbol
    node: Function
    owner: str  # its class

    @property
    def id(self) -> str:
        return function_id(self.path, self.symbol.name)

    @property
    def name(self) -> str:
        return short_name(self.symbol.name)

    @cached_property
    def words(self) -> list[str]:
        return words.words_of(self.name) or [self.name]

    @cached_property
    def spelled(self) -> set[str]:
        return names_in(*self.node.body)

    @cached_property
    def deeds(self) -> Deeds:
        return Deeds(self.node)

    @cached_property
    def homes(self) -> list[list[str]]:
        """The words of its class, its file and its folder."""
        names = (self.owner, name_of(self.path).partition(".")[0], name_of(folder_of(self.path)))
        return [words.words_of(name) for name in names]

    @property
    def is_private(self) -> bool:
        return self.name.startswith(("_", "#")) and not self.name.endswith("__")

    @property
    def is_substantial(self) -> bool:
        return self.symbol.last_line - self.symbol.line + 1 >= _SUBSTANTIAL_LINES


def discover(project: Project, paths: list[str], graph: CallGraph, loads: Collection[SourceLine]) -> dict[str, str]:
    """Each step's layer, by function or task. `loads` are the places that load YAML."""
    loaders = {function_id(file, project.function_at(file, line)) for file, line in loads}
    candidates = {c.id: c for path in paths for c in _candidates(project, path) if not _is_plumbing(c, loaders)}
    tasks = graph.index.lineage.tasks
    called = graph.reached([task.function for task in tasks if task.function])
    for path in sorted({*map(file_of, called)} - {*paths}):
        candidates |= {c.id: c for c in _candidates(project, path) if c.id in called and not _is_plumbing(c, loaders)}
    layers = {
        id: layer for id, candidate in candidates.items() if (layer := _layer(candidate, graph, project, loaders))
    }
    by_file: dict[str, list[Candidate]] = {}
    for candidate in candidates.values():
        by_file.setdefault(candidate.path, []).append(candidate)
    # A script or a DAG beside the folder may be what runs its steps.
    inside = set(paths)
    users = [
        p for p, used in project.imports.files.items() if p not in inside and inside & {*used} and project.is_code(p)
    ]
    outsiders = {c.id: c for path in users for c in _candidates(project, path) if not _is_plumbing(c, loaders)}
    layers |= dict.fromkeys(list(_conductors(candidates | outsiders, layers, graph)), "ORCH")
    for id in [id for id, layer in layers.items() if layer == "ORCH"]:
        for step in graph.nearest(id, candidates):
            candidate = candidates[step]
            is_own_work = candidate.is_substantial and not candidate.is_private and candidate.words[0] != "get"
            if step not in layers and is_own_work and _takes_data(candidate):
                layers[step] = _home_layer(candidate, "ORCH") or "PREP"
    folded = {id for neighbours in by_file.values() for id in _helpers(neighbours, layers)}
    found = {id: layers[id] for id in candidates | outsiders if id in layers and id not in folded}
    return found | {task.id: task_layer(task, layers, graph, project) for task in tasks}


def _candidates(project: Project, path: str) -> Iterator[Candidate]:
    defined = project.definitions(path)
    for symbol in project.functions(path):
        node, outer = defined.get(symbol.name), symbol.name.rpartition(".")[0]
        if isinstance(node, Function) and (node.unit == node.name or decorator_names(node) & _STEP_DECORATORS):
            yield Candidate(path, symbol, node, outer if isinstance(defined.get(outer), Class) else "")


def _is_plumbing(candidate: Candidate, loaders: set[str]) -> bool:
    decorators = decorator_names(candidate.node)
    if decorators & (_STEP_DECORATORS | _FLOW_DECORATORS):
        return False
    is_special = (candidate.name.endswith("__") and candidate.name != "__call__") or candidate.name == "constructor"
    if (
        is_special
        or is_stub(candidate.node)
        or decorators & {"property", "cached_property", "setter", "contextmanager"}
    ):
        return True
    first, *rest = candidate.words
    if candidate.id in loaders and first in ("load", "read", "get", "parse") and not rest:
        return not candidate.is_substantial
    if first in ("get", "execute", "run") and rest and rest[-1] in words.IDLE_OBJECTS:
        return True
    is_at_home = any(home and home[-1] in words.IDLE_HOMES for home in candidate.homes[:2])
    return is_at_home or first in words.IDLE_VERBS or bool(words.IDLE_WORDS & {*candidate.words})


def _layer(candidate: Candidate, graph: CallGraph, project: Project, loaders: set[str]) -> str:
    first, *rest = spelled = candidate.words
    decorators = decorator_names(candidate.node)
    writes = graph.writes(candidate.id) or candidate.deeds.writes
    home = _home_layer(candidate, "ORCH")
    if decorators & _FLOW_DECORATORS:
        return "ORCH"
    if any(words.VERBS.get(word) == "RETRY" for word in spelled) and first != "get":
        return "RETRY"
    if _is_decorator(candidate.node):
        return "RETRY" if retries(candidate.node) else ""
    is_named_otherwise = words.VERBS.get(first) in ("PREP", "CHUNK", "VEC") and first not in words.REMOVERS
    deletes = graph.deletes(candidate.id) or any(candidate.deeds.deletions())
    removes = any(candidate.deeds.removals()) and first not in words.RUNNERS
    if ((deletes or removes) and not is_named_otherwise) or (writes and first == "merge"):
        return "STORE"
    if first in words.WRITERS and rest and (words.STORES & {*rest} or (writes and first != "drop")):
        return "STORE"
    if first in words.MAKERS and rest and words.NOUNS.get(rest[-1]) in ("CHUNK", "VEC"):
        return words.NOUNS[rest[-1]]
    if first == "get":
        return "PREP" if candidate.is_substantial and graph.fetches(candidate.id) else ""
    if "load" in spelled[:2] and first not in words.VERBS:
        return "STORE" if writes or {"to", "into"} & {*rest} else _loading_layer(candidate, graph, project, loaders)
    if first == "run" and candidate.owner and "ORCH" in map(words.NOUNS.get, candidate.homes[0][-1:]):
        return "ORCH"
    verb = next((word for word in spelled if word in words.VERBS), "")
    if verb == "split" and words.SAMPLES & {*spelled} and home != "CHUNK":
        return "PREP"
    if verb == "transform" and home in ("CHUNK", "VEC"):
        return home
    if verb and (verb in spelled[:2] or first in words.RUNNERS):
        return words.VERBS[verb]
    if first in words.RUNNERS or first == "encode":
        named = next((words.NOUNS[word] for word in spelled if word in words.NOUNS), "")
        if layer := (named if first != "process" or named == "ORCH" else "") or (home if first != "main" else ""):
            return layer
    if candidate.deeds.embeds:
        return "VEC"
    if writes:
        return "STORE"
    if retries(candidate.node):
        return "RETRY"
    is_step = decorators & _STEP_DECORATORS or (first == "process" and candidate.is_substantial)
    return (home or "PREP") if is_step else ""


def _loading_layer(candidate: Candidate, graph: CallGraph, project: Project, loaders: set[str]) -> str:
    """`load` means to write to a warehouse, to read a source, or to read settings."""
    reached = {id: project.function(id) for id in graph.reached([candidate.id])}
    deeds = {id: Deeds(node) for id, node in reached.items() if node}
    if any(graph.writes(id) or each.writes for id, each in deeds.items()):
        return "STORE"
    reads_data = any(graph.fetches(id) or each.reads for id, each in deeds.items() if id not in loaders)
    if candidate.deeds.returns and not reads_data and (loaders & deeds.keys() or not _takes_data(candidate)):
        return ""
    is_inward = words.SOURCES & {*candidate.words} or candidate.deeds.reads or (candidate.deeds.returns and reads_data)
    return "PREP" if is_inward else "STORE"


def _home_layer(candidate: Candidate, but: str) -> str:
    for home in candidate.homes:
        found = {words.NOUNS.get(w) or words.VERBS.get(w) or ("STORE" if w == "load" else "") for w in home} - {"", but}
        # `EmbeddingTransformer` vectorises, and `VectorStore` stores.
        if layer := next((name for name in ("STORE", "CHECK", "RETRY", "VEC", "CHUNK", "PREP") if name in found), ""):
            return layer
    return ""


def retries(function: Function) -> bool:
    loops = (node for node in walk(*function.body) if isinstance(node, Loop))
    return any(
        re.search(r"(?i)retr[yi]|attempt|tries", f"{loop.text} {last_name(loop.target)}")
        and any(isinstance(node, Try) for node in statements(loop.body))
        for loop in loops
    )


def _is_decorator(node: Function) -> bool:
    inner = {short_name(part.name) for part in walk(*node.body) if isinstance(part, Function)}
    results = (part.value for part in node.body if isinstance(part, Return))
    return any(isinstance(result, Name) and result.id in inner for result in results)


def _takes_data(candidate: Candidate) -> bool:
    return any(parameter.name not in ("self", "cls") for parameter in candidate.node.parameters)


def _conductors(candidates: dict[str, Candidate], layers: dict[str, str], graph: CallGraph) -> Iterator[str]:
    """A function that runs steps of several layers orchestrates, unless its name says that it is a step itself."""
    for id, candidate in candidates.items():
        steps = graph.nearest(id, layers)
        kinds = {layers[step] for step in steps} - {"RETRY"}
        is_runner = candidate.words[0] in words.RUNNERS
        if id not in layers:
            is_conductor = len(kinds) > 1 or (is_runner and len(steps) > 1)
        elif is_runner:
            is_conductor = len(kinds - {layers[id], "CHECK"}) > 1 or (candidate.words[0] == "run" and len(kinds) > 1)
        else:
            is_conductor = len(kinds - {"CHECK"}) > 2 and layers[id] != "RETRY"
        if is_conductor:
            yield id


def _helpers(neighbours: list[Candidate], layers: dict[str, str]) -> Iterator[str]:
    """A private function is a part of the step that calls it, unless it does another layer's work."""
    callers: dict[str, list[Candidate]] = {}
    for candidate in neighbours:
        for name in candidate.spelled - {candidate.name}:
            callers.setdefault(name, []).append(candidate)
    for candidate in neighbours:
        layer = layers.get(candidate.id)
        if layer and candidate.is_private:
            above = {layers.get(caller.id) for caller in callers.get(candidate.name, ())}
            is_distinct = "ORCH" in above or (layer != "PREP" and candidate.is_substantial and above - {None})
            if layer in above or not is_distinct:
                yield candidate.id
