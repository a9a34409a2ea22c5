"""Keeps the findings that still hold, and has the other business files evaluated."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import msgpack

from archmap.lib.evaluate.world import Inputs, World, unit_question
from archmap.lib.languages.registry import Language
from archmap.lib.languages.resolver import Resolver
from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import PackedNotes
from archmap.lib.model.ledger import Basis, Ledger

if TYPE_CHECKING:
    from archmap.lib.evaluate.rules import Rules


class Update:
    def __init__(self, facts: Facts, resolver: Resolver, previous: Ledger | None, plugins: tuple[str, ...]) -> None:
        """`plugins` names those that run. Any of them may find something in any file, so a change voids all."""
        self._inputs = Inputs(facts, resolver)
        if previous is None or (previous.plugins, previous.is_large) != (plugins, self._inputs.is_large):
            previous = Ledger("", {}, {}, plugins)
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

    def notes(
        self, kept: PackedNotes, rules: Callable[[], dict[Language, Rules]], advance: Callable[[int], None]
    ) -> PackedNotes:
        """Every file's. `kept` are those that the previous ledger describes."""
        notes = kept | self._evaluate(rules(), advance) if self.pending else kept
        return {path: notes[path] for path in self._digests}

    def ledger(self, notes: str | None) -> Ledger:
        return Ledger(self._layout, self._answers, self._files, self._plugins, self._inputs.is_large, notes)

    def _evaluate(self, rules: dict[Language, Rules], advance: Callable[[int], None]) -> PackedNotes:
        from archmap.lib.evaluate.files import evaluate_files

        found = {}
        positions = {question: position for position, question in enumerate(self._answers)}
        for path, (notes, questions) in evaluate_files(World(self._inputs, rules), self.pending, advance).items():
            for question in sorted(question for question in questions if question not in positions):
                positions[question], self._answers[question] = len(positions), self._inputs.answer(question)
            packed = array("I", sorted(positions[question] for question in questions)).tobytes()
            self._files[path], found[path] = Basis(self._digests[path], packed), msgpack.encode(notes)
        return found
