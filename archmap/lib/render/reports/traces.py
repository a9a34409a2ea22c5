"""What happens once a function is called: its tree of steps, bounded in depth and size."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from archmap.lib.model.index import Flows, Step, file_of
from archmap.lib.render.reports.functions import is_anonymous

MAX_DEPTH = 8
MAX_FUNCTIONS = 150
SHOWN_STEPS = 24
_SHOWN_PLAIN_STEPS = 16  # calls that lead to no store, request or exit only fill a short trace
_SHOWN_PLAIN_DEPTH = 3


@dataclass(slots=True, eq=False)
class Event:
    step: Step
    actor: str  # the function that does it
    file: str  # where step.line is
    parent: "Event | None"
    depth: int
    children: list["Event"] = field(default_factory=list)

    def lineage(self) -> list["Event"]:
        """The calls that lead to it, outermost first, then itself."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(event.step.condition for event in self.lineage() if event.step.condition))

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
    def __init__(self, flows: Flows) -> None:
        self._flows = flows
        self._traces: dict[tuple[str, tuple[str, ...]], Trace] = {}

    def trace(self, function: str, guards: tuple[str, ...] = ()) -> Trace:
        """Guards are left out, since each is traced apart."""
        if (function, guards) not in self._traces:
            self._traces[function, guards] = self._trace(function, guards)
        return self._traces[function, guards]

    def _trace(self, function: str, guards: tuple[str, ...]) -> Trace:
        """Breadth first, so that each function is opened once, where it is nearest to the entry."""
        roots = self._events(function, None)
        roots = [event for event in roots if event.step.mode != "dependency" or event.step.target not in guards]
        opened, queue, is_cut = {function}, deque(roots), False
        nearest_first = []
        while queue:
            event = queue.popleft()
            nearest_first.append(event)
            callee = event.step.target
            if event.step.kind == "call" and callee not in opened and callee in self._flows:
                if event.depth < MAX_DEPTH and len(opened) < MAX_FUNCTIONS:
                    opened.add(callee)
                    event.children[:0] = self._events(callee, event)
                else:
                    is_cut = True
            queue += event.children
        events, shown = list(_in_order(roots)), _chosen(nearest_first)
        return Trace(events, [event for event in events if event in shown], is_cut)

    def _events(self, function: str, parent: Event | None) -> list[Event]:
        depth = parent.depth + 1 if parent else 1
        steps = list(self._flattened(function, (function,)))
        events = {(file, step): Event(step, function, file, parent, depth) for file, step in steps if not step.via}
        calls = {(event.step.target, event.step.line): event for event in events.values() if event.step.kind == "call"}
        ordered: dict[Event, None] = {}
        for file, step in steps:
            if not step.via:
                ordered[events[file, step]] = None
                continue
            implied = Event(Step("call", step.line, step.via, condition=step.condition), function, file, parent, depth)
            call = calls.setdefault((step.via, step.line), implied)
            inner = replace(step, condition="") if step.condition == call.step.condition else step
            call.children.append(Event(inner, step.via, file, call, depth + 1))
            ordered[call] = None
        return list(ordered)

    def _flattened(self, function: str, holders: tuple[str, ...]) -> Iterator[tuple[str, Step]]:
        """A function's steps, with those of its anonymous functions in their place."""
        file = file_of(function)
        for step in self._flows.get(function, ()):
            if step.kind != "call" or not is_anonymous(step.target):
                yield file, step
            elif step.target not in holders and len(holders) < MAX_DEPTH:
                for place, inner in self._flattened(step.target, (*holders, step.target)):
                    condition = " and ".join(filter(None, (step.condition, inner.condition)))
                    mode = step.mode if step.mode == "background" else inner.mode
                    yield place, replace(inner, condition=condition, mode=mode)


def _in_order(events: list[Event]) -> Iterator[Event]:
    for event in events:
        yield event
        yield from _in_order(event.children)


def _chosen(nearest_first: list[Event]) -> set[Event]:
    """First what has an effect, with the calls that lead to it; then the nearest other calls. Nothing twice."""
    chosen: set[Event] = set()
    seen = set()
    effects = [(event, SHOWN_STEPS) for event in nearest_first if _has_effect(event)]
    plain = [(event, SHOWN_STEPS if event.depth == 1 else _SHOWN_PLAIN_STEPS) for event in nearest_first]
    for event, room in (*effects, *(pair for pair in plain if pair[0].depth <= _SHOWN_PLAIN_DEPTH)):
        if len(chosen) >= room:
            continue
        step = event.step
        likeness = (event.actor, step.target, step.detail, step.condition if step.kind == "exit" else "")
        added = [ancestor for ancestor in event.lineage() if ancestor not in chosen]
        if likeness not in seen and len(chosen) + len(added) <= room:
            seen.add(likeness)
            chosen.update(added)
    return chosen


def _has_effect(event: Event) -> bool:
    return event.step.kind != "call" or event.step.mode == "background"
