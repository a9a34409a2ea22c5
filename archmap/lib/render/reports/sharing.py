"""The functions that many entry points run. Reports 03 and 04 tell each of them once, and link to it."""

from collections import Counter
from collections.abc import Iterable

from archmap.lib.render.reports.entries import Entry
from archmap.lib.render.reports.traces import Event, Tracer

SHARED_FROM = 3  # handlers that reach a function


class Sharing:
    def __init__(self, entries: Iterable[Entry], tracer: Tracer) -> None:
        firsts: dict[object, Entry] = {}
        self.same_as = {  # by key: the earlier entry that runs the same code
            entry.key: first
            for entry in entries
            if (first := firsts.setdefault((entry.function or entry.key, entry.guards), entry)) is not entry
        }
        traces = {entry.function: tracer.trace(entry.function, entry.guards) for entry in firsts.values()}
        reached = Counter(name for trace in traces.values() for name in {e.step.target for e in trace.of_kind("call")})
        self._shared = {name for name, count in reached.items() if count >= SHARED_FROM}

    def is_shared(self, call: Event) -> bool:
        return call.step.kind == "call" and call.step.target in self._shared

    def entrance(self, event: Event) -> Event | None:
        """The outermost call of a shared function that an event lies inside."""
        return next(filter(self.is_shared, event.above), None)

    def told_apart(self, event: Event) -> Event | None:
        """The same, unless only the arguments that it is given from outside reveal the event."""
        entrance = self.entrance(event)
        return None if entrance and event.is_revealed_above(entrance) else entrance


def key_of(function: str) -> str:
    return f"shared {function}"
