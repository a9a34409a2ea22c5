"""Keeps the findings that still hold, and has the other business files evaluated."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING

from archmap.lib.evaluate.world import Inputs, World, unit_question
from archmap.lib.languages.registry import Language
from archmap.lib.languages.resolver import Resolver
from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import Analysis, FileNotes

if TYPE_CHECKING:
    from archmap.lib.evaluate.rules import Rules


class Update:
    def __init__(self, facts: Facts, resolver: Resolver, previous: Analysis | None, plugins: tuple[str, ...]) -> None:
        """`plugins` names those that run. Any of them may find something in any file, so a change voids all."""
        self._inputs = Inputs(facts, resolver)
        if previous is None or (previous.plugins, previous.is_large) != (plugins, self._inputs.is_large):
            previous = Analysis("", {}, {}, plugins)
        self._plugins = plugins
        self._layout = resolver.layout()
        self._digests = {path: packed.digest for path, packed in facts.packed.items() if "code" in packed.parts}
        self._answers = dict(previous.answers)  # a question keeps its position, by which files refer to it
        unedited = {path: notes for path, notes in previous.files.items() if notes.digest == self._digests.get(path)}
        outdated = set()
        is_moved = self._layout != previous.layout
        outlines = (unit_question(path, "") for path in self._digests if path not in unedited)
        may_export_otherwise = is_moved or any(self._inputs.answer(q) != previous.answers.get(q) for q in outlines)
        for position, (question, answer) in enumerate(previous.answers.items()):
            kind, subject, _ = question.split("\n", 2)
            is_doubtful = (
                subject not in unedited if kind == "unit" else may_export_otherwise if kind == "stars" else is_moved
            )
            if (is_doubtful or kind in ("word", "exports")) and self._inputs.answer(question) != answer:
                self._answers[question] = self._inputs.answer(question)
                outdated.add(position)
        self._files = {
            path: notes
            for path, notes in unedited.items()
            if outdated.isdisjoint(memoryview(notes.questions).cast("I"))
        }
        self.pending = [path for path in self._digests if path not in self._files]

    def finished(self, rules: Callable[[], dict[Language, Rules]], advance: Callable[[int], None]) -> Analysis:
        if self.pending:
            self._evaluate(rules(), advance)
        files = {path: self._files[path] for path in self._digests}
        return Analysis(self._layout, self._answers, files, self._plugins, self._inputs.is_large)

    def _evaluate(self, rules: dict[Language, Rules], advance: Callable[[int], None]) -> None:
        from archmap.lib.evaluate.files import evaluate_files

        positions = {question: position for position, question in enumerate(self._answers)}
        for path, (notes, questions) in evaluate_files(World(self._inputs, rules), self.pending, advance).items():
            for question in sorted(question for question in questions if question not in positions):
                positions[question], self._answers[question] = len(positions), self._inputs.answer(question)
            packed = array("I", sorted(positions[question] for question in questions)).tobytes()
            self._files[path] = FileNotes(self._digests[path], packed, notes)
