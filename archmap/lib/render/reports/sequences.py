"""Report 04: what each entry point does, in order, and how it can fail."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from textwrap import wrap
from typing import NamedTuple

from archmap.lib.model.index import file_of, symbol_of
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown, one_line
from archmap.lib.render.mermaid import Sequence
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.entries import Entry
from archmap.lib.render.reports.functions import holder_of, is_function, short_name
from archmap.lib.render.reports.stores import OPERATIONS
from archmap.lib.render.reports.traces import Event, Trace

_LABEL_LENGTH = 40
_EXITS = 20
_DECISIONS = 12


class Branch(NamedTuple):
    function: str
    file: str
    line: int
    conditions: list[str]  # outermost first
    limits: list[str]
    outcome: str
    is_error: bool = False
    message: str = ""
    is_background: bool = False


class Fold(NamedTuple):
    """A call of a shared function, whose own branches are told once."""

    function: str
    conditions: list[str]
    outcomes: list[str]


class Story(NamedTuple):
    diagram: Markdown
    undrawn: int
    is_cut: bool
    branches: list[Branch]
    unlisted: int
    same_as: Entry | None = None
    folds: tuple[Fold, ...] = ()


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    entries = [entry for chapter in atlas.entry_chapters for entry in chapter.entries]
    guards = sorted({guard for entry in entries for guard in entry.guards if is_function(guard)})
    guard_entries = [Entry(guard, short_name(guard), guard, file_of(guard), 0) for guard in guards]
    stories = {}
    for entry in (*entries, *guard_entries):
        first = atlas.sharing.same_as.get(entry.key)
        stories[entry.key] = Story(Markdown(), 0, False, [], 0, first) if first else _story(atlas, entry, _)
    shared: dict[str, Story] = {}
    pending = [fold.function for story in stories.values() for fold in story.folds]
    while pending:
        if (function := pending.pop()) not in shared:
            shared[function] = _story(atlas, Entry(function, "", function, "", 0), _, is_drawn=False)
            pending += (fold.function for fold in shared[function].folds)
    return {
        "stories": stories,
        "shared": sorted(shared.items(), key=lambda pair: (short_name(pair[0]), pair[0])),
        "guards": guard_entries,
        "statuses": lambda guard: sorted({e.step.detail for e in atlas.tracer.trace(guard).of_kind("exit")} - {""}),
        "codes": lambda chapter: sorted({code for e in chapter.entries if e.api for code in e.api.error_codes}),
    }


def _story(atlas: Atlas, entry: Entry, _: Translator, *, is_drawn: bool = True) -> Story:
    trace, told_apart = atlas.tracer.trace(entry.function, entry.guards), atlas.sharing.told_apart
    every = list({(event.likeness, event.step.line): event for event in trace.of_kind("exit")}.values())
    exits = [event for event in every if not told_apart(event)]
    telling = [event for event in exits if event.step.detail or event.is_near]
    listed = set(sorted(telling, key=lambda event: (not event.step.detail, event.distance))[:_EXITS])
    branches = [_exit(atlas, event) for event in exits if event in listed]
    calls = [event for event in trace.shown if event.step.kind == "call" and not atlas.tracer.is_plumbing(event)]
    near = [event for event in calls if event.is_near and not atlas.sharing.entrance(event)]
    decisions = _decisions(atlas, entry, [event for event in near if not atlas.sharing.is_shared(event)], exits)
    unlisted = len(exits) - len(listed) + len(decisions[_DECISIONS:])
    folds = tuple(_folds(atlas, filter(atlas.sharing.is_shared, near), every))
    if not is_drawn:
        return Story(Markdown(), 0, False, branches + decisions[:_DECISIONS], unlisted, folds=folds)
    shown = _drawn(atlas, trace)
    diagram = _diagram(atlas, entry, shown, _) if shown else Markdown()
    undrawn = len({event.likeness for event in trace.events} - {event.likeness for event in shown})
    return Story(diagram, undrawn, trace.is_cut, branches + decisions[:_DECISIONS], unlisted, folds=folds)


def _drawn(atlas: Atlas, trace: Trace) -> list[Event]:
    """Inside a shared function, only the ways to a store or a request, and to an error that depends on the call."""
    kept = (e for e in trace.shown if e.step.kind in ("store", "request") or not atlas.sharing.told_apart(e))
    needed = {above for event in kept for above in event.lineage()}
    return [event for event in trace.shown if event in needed]


def _folds(atlas: Atlas, calls: Iterable[Event], exits: list[Event]) -> Iterator[Fold]:
    """The shared functions that can fail, then those among `calls` that only decide something."""
    folds: dict[str, Fold] = {}
    for event in exits:
        if (call := atlas.sharing.told_apart(event)) and (event.step.detail or event.is_near):
            fold = folds.setdefault(call.step.target, Fold(call.step.target, call.conditions, []))
            fold.outcomes.append(event.step.detail or event.step.target)
    for call in calls:
        if atlas.functions.decisions(call.step.target):
            folds.setdefault(call.step.target, Fold(call.step.target, call.conditions, []))
    return (fold._replace(outcomes=sorted(set(fold.outcomes))) for fold in folds.values())


def _exit(atlas: Atlas, event: Event) -> Branch:
    limits = (atlas.functions.limits(above.file, above.step.condition) for above in event.lineage())
    return Branch(
        event.actor,
        event.file,
        event.step.line,
        event.conditions,
        list(dict.fromkeys(limit for some in limits for limit in some)),
        _outcome(event),
        is_error=True,
        message=atlas.functions.message(event.actor, event.step.line),
        is_background=event.is_background,
    )


def _decisions(atlas: Atlas, entry: Entry, calls: list[Event], exits: list[Event]) -> list[Branch]:
    """The tests in the nearest functions drawn, less those that end in an error exit."""
    callees = (event.step.target for event in sorted(calls, key=lambda event: event.distance))
    branches = []
    for function in filter(None, dict.fromkeys((entry.function, *callees))):
        file = file_of(function)
        told = [event.step.condition for event in exits if event.actor == function]
        for line, test, gist in atlas.functions.decisions(function):
            if not any(condition.endswith((test, f"and ({test})")) for condition in told):
                branches.append(Branch(function, file, line, [test], atlas.functions.limits(file, test), gist))
    return branches


def _outcome(event: Event) -> str:
    step = event.step
    return step.target if step.detail in step.target else f"{step.detail} {step.target}".strip()


def _diagram(atlas: Atlas, entry: Entry, shown: list[Event], _: Translator) -> Markdown:
    diagram = Sequence(_)
    diagram.participant("caller", _("Caller"))
    handler = _join(diagram, entry.function)
    for event in shown:
        if event.step.kind == "call":
            _join(diagram, event.step.target)
    name = _method(entry.function)
    diagram.message("caller", handler, one_line(entry.name, 60), name if name != entry.name else "")
    for _key, alike in groupby(shown, key=_run_key):
        _draw(diagram, list(alike), _)
    if returned := (entry.api and entry.api.returns) or atlas.functions.signature(entry.function)[1]:
        diagram.message(handler, "caller", one_line(returned, _LABEL_LENGTH), arrow="answer")
    return diagram.markdown()


def _run_key(event: Event) -> object:
    """One arrow stands for the same operation on several stores in a row."""
    return (event.parent, event.step.detail, event.step.condition) if event.step.kind == "store" else event


def _draw(diagram: Sequence, events: list[Event], _: Translator) -> None:
    event = events[0]
    step, actor = event.step, _join(diagram, event.actor)
    guard = f"[{_last_tests(step.condition)}]" if step.condition else ""
    if step.kind == "exit":
        end = actor if event.is_background else "caller"
        diagram.message(actor, end, guard, one_line(_outcome(event), _LABEL_LENGTH), arrow="error")
        return
    if step.kind == "call":
        end, action = _join(diagram, step.target), _method(step.target)
    elif step.kind == "store":
        end, action = "stores", f"{_(OPERATIONS[step.detail])} {', '.join(e.step.target for e in events)}"
        diagram.participant(end, _("Stores"))
    else:
        end, action = "network", step.target
        diagram.participant(end, "HTTP")
    if step.mode == "awaited":
        action = f"await {action}"
    elif step.mode == "background":
        action = _("{call} (background)", call=action)
    elif step.mode == "dependency":
        action = _("{call} (injected)", call=action)
    lines = _wrapped(action)
    diagram.message(actor, end, guard, *lines, arrow="background" if step.mode == "background" else "call")


@cache
def _wrapped(action: str) -> list[str]:
    return wrap(action, _LABEL_LENGTH, break_long_words=False, break_on_hyphens=False)


def _join(diagram: Sequence, function: str) -> str:
    """Adds the participant that a function belongs to."""
    holder = holder_of(function)
    if holder not in diagram:
        *folders, name = file_of(holder).split("/")
        place = (*(f"{folder}/" for folder in folders[-1:]), name)
        diagram.participant(holder, *((symbol_of(holder),) if symbol_of(holder) else place))
    return holder


def _last_tests(condition: str) -> str:
    """A long condition loses its start, since the innermost test says the most."""
    kept = condition
    for joint in re.finditer(" and ", condition):
        rest = condition[joint.end() :]
        if len(kept) > _LABEL_LENGTH and rest.count("(") == rest.count(")"):
            kept = rest
    return ("" if kept == condition else "… ") + one_line(kept, _LABEL_LENGTH)


def _method(function: str) -> str:
    return f"{short_name(function).rpartition('.')[2]}()" if symbol_of(function).partition("<")[0] else ""
