"""What happens once a function is called: its tree of steps, bounded in depth and size."""

from collections import deque
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter

from msgspec.structs import replace

from archmap.lib.model.index import Step, conjunction, file_of, symbol_of
from archmap.lib.render.reports.functions import holder_of, is_anonymous

MAX_DEPTH = 8
MAX_FUNCTIONS = 150
SHOWN_STEPS = 24
_SHOWN_WITH_PLAIN_CALLS = 16  # calls that lead to no store, request or exit only fill a short trace
_SHOWN_HOLDERS = 6  # classes and files
_FARTHEST_SHOWN = 6


@dataclass(slots=True, eq=False)
class Event:
    step: Step
    actor: str  # the function that does it
    file: str  # where step.line is
    parent: "Event | None"
    depth: int
    distance: int  # the depth, but greater inside plumbing
    caught: frozenset[str]  # of a call: the exceptions that do not get from it to the entry point's caller
    children: list["Event"] = field(default_factory=list)
    above: tuple["Event", ...] = ()  # the calls that lead to it, outermost first
    revealed_at: int | None = None  # the depth of the call whose arguments reveal it, if it takes some

    def lineage(self) -> list["Event"]:
        """The calls that lead to it, outermost first, then itself."""
        return [*self.above, self]

    @property
    def likeness(self) -> tuple[str, str, str, str]:
        step = self.step
        return self.actor, step.target, step.detail, step.condition if step.kind == "exit" else ""

    @property
    def rank(self) -> int:
        """Lower for what says more about the entry point."""
        step = self.step
        if step.kind == "exit":
            return self.distance + (1 if step.detail else 2)
        if step.kind == "call":
            return self.distance + (0 if step.mode == "background" else 3)
        return min(self.distance, self.depth + 2) if step.detail == "read" else self.depth - 3

    @property
    def is_near(self) -> bool:
        return self.rank <= _FARTHEST_SHOWN

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(event.step.condition for event in self.lineage() if event.step.condition))

    @property
    def is_injected(self) -> bool:
        """Whether it belongs to a dependency of the entry point, such as its authentication."""
        return self.lineage()[0].step.mode == "dependency"

    def is_revealed_above(self, call: "Event") -> bool:
        """Whether it is only known from arguments that are given at this call, or further up."""
        return self.revealed_at is not None and self.revealed_at <= call.depth

    @property
    def is_background(self) -> bool:
        return any(event.step.mode == "background" for event in self.lineage())


@dataclass
class Trace:
    events: list[Event]  # in the order in which they happen
    shown: list[Event]  # those that fit a diagram
    is_cut: bool  # the bounds stopped the search

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.step.kind == kind]


class Tracer:
    def __init__(self, steps_of: Callable[[str], tuple[Step, ...] | None], plumbing: Container[str]) -> None:
        self._steps_of, self._plumbing = steps_of, plumbing
        self._steps = cache(lambda function: _as_run(list(self._flattened(function, (function,)))))
        self._traces: dict[tuple[str, tuple[str, ...]], Trace] = {}

    def trace(self, function: str, guards: tuple[str, ...] = ()) -> Trace:
        """Guards are left out, since each is traced apart."""
        if (function, guards) not in self._traces:
            self._traces[function, guards] = self._trace(function, guards)
        return self._traces[function, guards]

    def is_plumbing(self, call: Event) -> bool:
        """Whether its callee is called from everywhere, as a logger is."""
        return call.step.target in self._plumbing

    def _trace(self, function: str, guards: tuple[str, ...]) -> Trace:
        """Breadth first, so that each function is opened once, where it is nearest to the entry."""
        roots = self._events(function, None)
        roots = [event for event in roots if event.step.mode != "dependency" or event.step.target not in guards]
        opened, queue, is_cut = {function: frozenset[str]()}, deque(roots), False
        nearest_first = []
        while queue:
            event = queue.popleft()
            nearest_first.append(event)
            callee = event.step.target
            # A function whose errors were caught where it was first met is opened again where they are not.
            if (
                event.step.kind == "call"
                and self._steps_of(callee)
                and (callee not in opened or event.caught < opened[callee])
            ):
                if event.depth < MAX_DEPTH and len(opened) < MAX_FUNCTIONS:
                    opened[callee] = event.caught
                    event.children[:0] = self._events(callee, event)
                else:
                    is_cut = True
            if event.children and (caught := event.caught):
                event.children[:] = [
                    e for e in event.children if e.step.kind != "exit" or caught.isdisjoint(e.step.catches)
                ]
            queue += event.children
        events, shown = _in_order(roots), _chosen(nearest_first)
        return Trace(events, [event for event in events if event in shown], is_cut)

    def _events(self, function: str, parent: Event | None) -> list[Event]:
        steps = self._steps(function)
        events: dict[object, Event] = {}
        for file, step in steps:
            if not step.via:
                events.setdefault((step.target, step.line, step.detail), self._event(step, function, file, parent))
        calls = {event.step.line: event for event in events.values() if event.step.kind == "call"}
        implied: dict[object, Event] = {}
        ordered: dict[Event, None] = {}
        for file, step in steps:
            if not step.via:
                ordered[events[step.target, step.line, step.detail]] = None
                continue
            key = (step.via, step.line, "")
            call = events.get(key) or implied.get(key)
            if call is None:  # the callee lies further down, behind this line's call
                above = calls.get(step.line)
                way = Step("call", step.line, step.via, condition="" if above else step.condition)
                call = implied[key] = self._event(way, above.step.target if above else function, file, above or parent)
                if above:
                    above.children.append(call)
                else:
                    ordered[call] = None
            inner = replace(step, condition="") if step.condition in call.conditions else step
            call.children.append(self._event(inner, step.via, file, call))
            call.children[-1].revealed_at = parent.depth + 1 if parent else 1
        return list(ordered)

    def _event(self, step: Step, actor: str, file: str, parent: Event | None) -> Event:
        if parent is None:
            return Event(step, actor, file, None, 1, 1, frozenset(step.catches))
        distance = parent.distance + (3 if self.is_plumbing(parent) else 1)
        caught = parent.caught.union(step.catches) if step.catches else parent.caught
        return Event(step, actor, file, parent, parent.depth + 1, distance, caught, [], (*parent.above, parent))

    def _flattened(self, function: str, holders: tuple[str, ...]) -> Iterator[tuple[str, Step]]:
        """A function's steps, with those of its anonymous functions in their place."""
        file = file_of(function)
        for step in self._steps_of(function) or ():
            if step.kind != "call" or not is_anonymous(step.target):
                yield file, step
            elif step.target not in holders and len(holders) < MAX_DEPTH:
                for place, inner in self._flattened(step.target, (*holders, step.target)):
                    condition = conjunction([test for test in (step.condition, inner.condition) if test])
                    mode = step.mode if step.mode == "background" else inner.mode
                    catches = inner.catches + step.catches if inner.kind == "call" else inner.catches
                    yield place, replace(inner, condition=condition, mode=mode, catches=catches)


def _as_run(steps: list[tuple[str, Step]]) -> list[tuple[str, Step]]:
    """Dependencies and decorators come before the body, and building an exception is part of raising it."""
    raised = {(step.line, step.target) for _, step in steps if step.kind == "exit"}
    if raised:
        steps = [(file, step) for file, step in steps if (step.line, _class_called(step)) not in raised]
    return sorted(steps, key=lambda pair: pair[1].mode != "dependency")


def _class_called(step: Step) -> str | None:
    return symbol_of(holder_of(step.target)) if step.kind == "call" else None


def _in_order(roots: list[Event]) -> list[Event]:
    ordered, pending = [], roots[::-1]
    while pending:
        ordered.append(event := pending.pop())
        pending += event.children[::-1]
    return ordered


def _chosen(nearest_first: list[Event]) -> set[Event]:
    """First what has an effect, with the calls that lead to it; then the nearest other calls. Nothing twice."""
    chosen: set[Event] = set()
    holders: set[str] = set()
    seen = set()
    for event in sorted(nearest_first, key=attrgetter("rank")):
        if not event.is_near or len(chosen) >= SHOWN_STEPS:
            break
        room = SHOWN_STEPS if event.step.kind != "call" or event.depth == 1 else _SHOWN_WITH_PLAIN_CALLS
        if len(chosen) >= room or event.likeness in seen:
            continue
        added = [above for above in event.lineage() if above not in chosen]
        joining = {holder_of(above.step.target) for above in added if above.step.kind == "call"}
        if len(chosen) + len(added) <= room and len(holders | joining) <= _SHOWN_HOLDERS:
            seen.add(event.likeness)
            chosen.update(added)
            holders |= joining
    return chosen
