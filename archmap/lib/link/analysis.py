"""Evaluates the business files, except those whose earlier findings still hold."""

import sys
from array import array

from archmap.lib.link.evaluate.world import Inputs, World
from archmap.lib.link.findings import Analysis, FileNotes, Note, Unresolved
from archmap.lib.link.imports.resolver import Resolver
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import function_id
from archmap.lib.model.problems import N_

_RECURSION_LIMIT = 12_000
_NO_ANALYSIS = Analysis("", {}, {})


def analyse(facts: Facts, resolver: Resolver, previous: Analysis | None) -> Analysis:
    previous, layout = previous or _NO_ANALYSIS, resolver.layout()
    inputs = Inputs(facts, resolver)
    digests = {path: packed.digest for path, packed in facts.packed.items() if "code" in packed.parts}
    edited = {path for path in digests.keys() | previous.files.keys() if _digest(previous, path) != digests.get(path)}
    answers = dict(previous.answers)  # a question keeps its position, by which files refer to it
    outdated = set()
    for position, (question, answer) in enumerate(previous.answers.items()):
        kind, subject, _ = question.split("\n", 2)
        is_doubtful = subject in edited if kind == "unit" else layout != previous.layout
        if is_doubtful and inputs.answer(question) != answer:
            answers[question] = inputs.answer(question)
            outdated.add(position)
    files = {
        path: notes
        for path, notes in previous.files.items()
        if path not in edited and (not outdated or outdated.isdisjoint(memoryview(notes.questions).cast("I")))
    }
    if pending := [path for path in digests if path not in files]:
        positions = {question: position for position, question in enumerate(answers)}
        for path, (notes, questions) in zip(pending, _evaluated(inputs, pending), strict=True):
            for question in sorted(question for question in questions if question not in positions):
                positions[question], answers[question] = len(positions), inputs.answer(question)
            files[path] = FileNotes(digests[path], array("I", sorted(positions[q] for q in questions)).tobytes(), notes)
    return Analysis(layout, answers, {path: files[path] for path in digests})


def _digest(analysis: Analysis, path: str) -> str | None:
    return analysis.files[path].digest if path in analysis.files else None


def _evaluated(inputs: Inputs, paths: list[str]) -> list[tuple[tuple[Note, ...], set[str]]]:
    """Each file's notes, and the questions that they rest on."""
    from archmap.lib.link.evaluate.exploring import file_notes
    from archmap.lib.link.frameworks import all_rules

    world = World(inputs, all_rules())
    results = []
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    for path in paths:
        try:
            notes = file_notes(world, path)
        except Exception as error:  # one odd file must not cost the whole map
            text = N_("could not be evaluated; its routes, calls and stores are missing")
            notes = (Note(Unresolved("not-evaluated", text, repr(error)[:200]), function_id(path, ""), 0),)
        results.append((notes, world.memo.restart()))
    sys.setrecursionlimit(limit)
    return results
