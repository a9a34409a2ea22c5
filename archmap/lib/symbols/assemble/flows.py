"""Each function's steps, and what can be reached from a function through its calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from archmap.lib.graph import components
from archmap.lib.model.findings import Called, Exit, Handles, Note, Requested, Used
from archmap.lib.model.index import FileFlows, Step, file_of
from archmap.lib.symbols.assemble.callers import Callers
from archmap.lib.symbols.assemble.stores import Stores


def flows_of(notes: Iterable[Note], stores: Stores, callers: Callers) -> FileFlows:
    flows: dict[str, list[Step]] = {}
    for note in notes:
        finding, line, condition = note.finding, note.line, note.condition
        if type(finding) is Called:
            step = Step("call", line, finding.function, "", condition, finding.mode, note.via, note.caught)
        elif type(finding) is Exit and _escaping({finding}, note):
            step = Step("exit", line, finding.what, str(finding.status or ""), condition, "", note.via, finding.names)
        elif type(finding) is Used and (name := stores.name_for(finding)):
            step = Step("store", line, name, finding.operation, condition, "", note.via)
        elif type(finding) is Requested:
            served = next((" ".join(key) for key in callers.routes_for(finding, file_of(note.function))), "")
            step = Step(
                "request", line, f"{finding.method or 'ANY'} {callers.label(finding)}", served, condition, "", note.via
            )
        else:
            continue
        flows.setdefault(note.function, []).append(step)
    return {function: tuple(steps) for function, steps in flows.items()}


class Effects(NamedTuple):
    stores: frozenset[str]
    exits: frozenset[Exit]


class Reach:
    """The stores that each function may touch, and the errors that may leave it."""

    def __init__(
        self,
        notes_of: Callable[[str], Sequence[Note]],
        declared: Iterable[Note],
        stores: Stores,
        handlers: Iterable[str],
        checks: Iterable[str],
    ) -> None:
        """`notes_of` is asked only for the files that are reached."""
        self._stores = stores
        self._notes_of = notes_of
        self._in_file = cache(self._by_function)
        self.notes = cache(self._notes)
        self._handlers = {n.finding.exception: n.finding for n in declared if type(n.finding) is Handles}
        self._effects: dict[str, Effects] = {}
        self._closures = {
            check: [check, *(inner for inner in self._in_file(file_of(check)) if inner.startswith(f"{check}."))]
            for check in checks
        }
        reached = [*handlers, *(function for functions in self._closures.values() for function in functions)]
        reached += (handler.function for handler in self._handlers.values())
        edges: dict[str, list[str]] = {}
        for function in reached:  # it grows
            if function not in edges:
                edges[function] = list(dict.fromkeys(filter(None, map(_callee, self.notes(function)))))
                reached += edges[function]
        for members in components(edges):
            self._effects |= dict.fromkeys(members, self._of(members))

    def _notes(self, node: str) -> list[Note]:
        function, *bypassed = node.split("\n")
        usual = self._in_file(file_of(function)).get(function, [])
        return [note for note in usual if not note.is_within(bypassed)] if bypassed else usual

    def _by_function(self, path: str) -> dict[str, list[Note]]:
        notes: dict[str, list[Note]] = {}
        for note in self._notes_of(path):
            notes.setdefault(note.function, []).append(note)
        return notes

    def stores(self, functions: Iterable[str]) -> set[str]:
        return {name for function in functions for name in self._effects[function].stores}

    def error_codes(self, functions: Iterable[str]) -> set[int]:
        exits = (found for function in functions for found in self._effects[function].exits)
        return {status for found in exits for status in self.statuses(found)}

    def statuses(self, found: Exit) -> set[int]:
        if found.status or not (handler := self._handler_of(found)):
            return {found.status} - {0}
        answers = (handler,) if handler.status else self._effects[handler.function].exits
        return {answer.status for answer in answers if answer.status}

    def _handler_of(self, found: Exit) -> Handles | None:
        return next((self._handlers[name] for name in (found.what, *found.bases) if name in self._handlers), None)

    def with_closures(self, check: str) -> list[str]:
        """A decorator does its work in the functions that it defines."""
        return self._closures[check]

    def own_exits(self, functions: Iterable[str]) -> Iterator[Exit]:
        """Less those of injected dependencies, which are judged by themselves."""
        notes = [note for function in functions for note in self.notes(function)]
        injected = {n.finding.function for n in notes if type(n.finding) is Called and n.finding.mode == "dependency"}
        for note in notes:
            finding = note.finding
            if type(finding) is Exit:
                yield from _escaping({finding}, note)
            elif type(finding) is Called and finding.function not in injected and finding.mode != "background":
                yield from _escaping(self._effects[_callee(note)].exits, note)

    def _of(self, members: list[str]) -> Effects:
        stores: set[str] = set()
        exits: set[Exit] = set()
        for note in (note for function in members for note in self.notes(function)):
            finding = note.finding
            if type(finding) is Used and (name := self._stores.name_for(finding)):
                stores.add(name)
            elif type(finding) is Exit and (finding.status or self._handler_of(finding)):
                exits |= _escaping({finding}, note)
            elif type(finding) is Called and (inner := self._effects.get(_callee(note))):
                stores |= inner.stores
                exits |= set() if finding.mode == "background" else _escaping(inner.exits, note)
        return Effects(frozenset(stores), frozenset(exits))


def _callee(note: Note) -> str:
    """A node of the call graph: a function that runs with overrides is another node than the same without."""
    if type(note.finding) is not Called:
        return ""
    return "\n".join((note.finding.function, *note.bypassed)) if note.bypassed else note.finding.function


def _escaping(exits: Iterable[Exit], note: Note) -> set[Exit]:
    caught = set(note.caught)
    return {found for found in exits if caught.isdisjoint(found.names)} if caught else set(exits)
