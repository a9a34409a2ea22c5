"""Notes at a call site what a specialised run found and the callee's summary did not."""

from __future__ import annotations

from operator import attrgetter

from msgspec.structs import replace

from archmap.lib.evaluate import functions
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.values import Function
from archmap.lib.model.findings import Called, Exit, Note

_WHAT = attrgetter("finding", "bypassed")


def lift(at: Frame, function: Function, notes: tuple[Note, ...], position: int) -> None:
    """`position` is that of the call's own note in `at.notes`."""
    usual = functions.summary(at, function).notes
    if notes == usual:
        return
    known = set(map(_WHAT, usual))
    if known.issuperset(map(_WHAT, notes)):
        return
    if bypassed := _bypassed(usual, notes):
        at.notes[position] = replace(at.notes[position], bypassed=bypassed)
        known = {_WHAT(note) for note in usual if not note.is_within(bypassed)}
    for note in notes:
        if (note.finding, note.bypassed) not in known:
            known.add((note.finding, note.bypassed))
            is_local = type(note.finding) is Exit and not set(note.finding.names).isdisjoint(note.caught)
            is_callback = type(note.finding) is Called and note.finding.mode == "callback"
            if not is_local and not is_callback:
                at.note(note.finding, via=note.via or note.function)
                if type(note.finding) is Called:
                    at.notes[-1] = replace(at.notes[-1], caught=at.caught + note.caught, bypassed=note.bypassed)


def _bypassed(usual: tuple[Note, ...], notes: tuple[Note, ...]) -> tuple[str, ...]:
    """The methods that the summary calls, and for which this run calls another of the same name."""
    before, now = (
        {(note.finding.function, note.bypassed) for note in run if type(note.finding) is Called}
        for run in (usual, notes)
    )
    new_names = {function.rpartition(".")[2] for function, _ in now - before}
    return tuple(sorted({function for function, _ in before - now if function.rpartition(".")[2] in new_names}))
