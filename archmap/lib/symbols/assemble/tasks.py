"""The tasks of pipelines, and which runs after which."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from archmap.lib.graph import closure, reverse
from archmap.lib.model.facts import HOLE, Facts
from archmap.lib.model.findings import Follows, Groups, Note, Runs
from archmap.lib.model.index import file_of, function_id, symbol_of
from archmap.lib.model.lineage import Dependency, Task
from archmap.lib.symbols.assemble.mounting import shown
from archmap.lib.symbols.assemble.stores import Stores


@dataclass
class _Draft:
    runs: Runs
    note: Note
    reads: dict[object, str] = field(default_factory=dict)  # the name of each store; empty for a value in memory
    writes: dict[object, str] = field(default_factory=dict)


def tasks_of(notes: Sequence[Note], stores: Stores, facts: Facts) -> list[Task]:
    declared = [(note.finding, note) for note in notes if type(note.finding) is Runs]
    # A factory is evaluated once for any arguments too, which gives a task whose name is unknown.
    named = {_place(runs.key) for runs, _ in declared if HOLE not in runs.name}
    declared = [(runs, note) for runs, note in declared if HOLE not in runs.name or _place(runs.key) not in named]
    drafts: dict[str, _Draft] = {}
    for runs, note in declared:
        draft = drafts.setdefault(runs.key, _Draft(runs, note))
        for use in runs.uses:
            side = draft.reads if use.operation == "read" else draft.writes
            side[stores.identity(use)] = stores.name_for(use) or ""
    edges = _Wiring(notes, declared).edges()
    readers: dict[object, list[str]] = {}
    for key, draft in drafts.items():
        for store in draft.reads:
            readers.setdefault(store, []).append(key)
    ids = _ids(drafts)
    tasks = []
    for key, draft in drafts.items():
        runs, id = draft.runs, ids[key]
        after = {*edges.get(key, ()), *(reader for store in draft.writes for reader in readers.get(store, ()))}
        own = (s.line for s in facts.symbols(file_of(id)) if id == runs.function and s.name == symbol_of(id))
        reads, writes = (tuple(sorted({*side.values()} - {""})) for side in (draft.reads, draft.writes))
        feeds = tuple(sorted(ids[other] for other in after if other in ids and other != key))
        place = file_of(id), next(own, draft.note.line)
        tasks.append(
            Task(
                id,
                shown(runs.name),
                runs.technology,
                *place,
                runs.function,
                runs.kind,
                runs.summary,
                runs.tests,
                reads,
                writes,
                feeds,
            )
        )
    return sorted(tasks, key=lambda task: (task.file, task.line, task.id))


def task_dependencies(tasks: Sequence[Task], facts: Facts) -> Iterator[Dependency]:
    """Between the functions of tasks. A task that runs no code of the project passes a change on."""
    functions = {task.id: task.function for task in tasks}
    upstream = reverse({task.id: task.feeds for task in tasks})
    through = {id: before for id, before in upstream.items() if not functions[id]}
    for task in (task for task in tasks if task.function):
        path, name = file_of(task.function), symbol_of(task.function)
        line = next((symbol.last_line for symbol in facts.symbols(path) if symbol.name == name), 0)
        for id in closure(through, upstream.get(task.id, ())):
            if functions[id]:
                yield Dependency(path, line, functions[id])


def _place(key: str) -> str:
    return key.partition("\n")[0]


def _ids(drafts: dict[str, _Draft]) -> dict[str, str]:
    runs_of = Counter(draft.runs.function for draft in drafts.values())
    ids, taken = {}, Counter(function for function in runs_of if function)
    for key, draft in drafts.items():
        function = draft.runs.function
        if function and (key == function or runs_of[function] == 1) and not draft.runs.is_generic:
            ids[key] = function
        else:
            id = function_id(file_of(draft.note.function), shown(draft.runs.name))
            taken[id] += 1
            ids[key] = id if taken[id] == 1 else f"{id}#{taken[id]}"
    return ids


class _Wiring:
    """To follow a group is to follow its last tasks, and its first ones follow what it does."""

    def __init__(self, notes: Sequence[Note], declared: list[tuple[Runs, Note]]) -> None:
        self._pairs = sorted({(n.finding.before, n.finding.key) for n in notes if type(n.finding) is Follows})
        self._members: dict[str, set[str]] = {}
        groups = [(note.finding, note) for note in notes if type(note.finding) is Groups]
        parts: dict[str, list[tuple[str, Note]]] = {}
        for key, note in (*((runs.key, n) for runs, n in declared), *((group.key, n) for group, n in groups)):
            for function in {note.function, note.via}:
                parts.setdefault(function, []).append((key, note))
        for group, opening in groups:
            inside = {key for key, note in parts.get(opening.function, ()) if _holds(group, opening, note)}
            for key in (group.key, _place(group.key)):
                self._members.setdefault(key, set()).update(inside - {group.key})

    def edges(self) -> dict[str, set[str]]:
        edges: dict[str, set[str]] = {}
        # Inner wiring first: a group's ends are those that it has when it is itself wired.
        for before, after in sorted(self._pairs, key=lambda pair: sum(len(self._tasks(key)) for key in pair)):
            earlier, later = self._tasks(before), self._tasks(after)
            firsts = later - {other for task in later for other in edges.get(task, ())}
            for last in [task for task in earlier if not edges.get(task, set()) & earlier]:
                edges.setdefault(last, set()).update(firsts)
        return edges

    def _tasks(self, key: str) -> set[str]:
        if key not in self._members:
            return {key}
        inside = closure(self._members, self._members[key] or self._members[_place(key)])
        return {member for member in inside if member not in self._members}


def _holds(group: Groups, opening: Note, note: Note) -> bool:
    if group.lines is None:
        return True
    # All that a call reveals is noted at its line.
    last = opening.line if opening.via else opening.line + group.lines
    return note.function == opening.function and opening.line <= note.line <= last
