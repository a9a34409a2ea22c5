"""Keeps the findings that still hold, and has the other business files evaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import msgpack

from archmap.lib.evaluate import limits
from archmap.lib.evaluate.world import Inputs, World, name_question, packed_questions, unit_question
from archmap.lib.languages.registry import Language
from archmap.lib.languages.resolver import Resolver
from archmap.lib.model.code import EVERY_NAME
from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import Note, Unresolved
from archmap.lib.model.index import function_id
from archmap.lib.model.keeper import Rows
from archmap.lib.model.ledger import Answers, Basis
from archmap.lib.model.problems import N_

if TYPE_CHECKING:
    from archmap.lib.evaluate.rules import Rules

_SEARCHES = ("word\n", "exports\n", "stars\n", "files\n")
_FEW_QUESTIONS = 10
_SHALLOW_TEXT = N_("The project is large and uses no known framework, so calls are evaluated only a few levels deep.")
_SHALLOW = Note(Unresolved("evaluation-limit", _SHALLOW_TEXT), function_id("", ""), 0)


class Update:
    def __init__(
        self,
        facts: Facts,
        resolver: Resolver,
        answers: Answers,
        bases: Rows[Basis] | None,
        tags: Mapping[str, str],
        former: Facts,
    ) -> None:
        """`tags` has the files to evaluate. The basis of one that was not edited has the same tag.

        `former` may hold the edited files as they were evaluated, and then spares work.
        """
        self._former = former
        self._inputs, self._before, self._layout = Inputs(facts, resolver), answers, resolver.layout()
        self._bases: Mapping[str, Basis] = bases or {}
        self._searches = dict(answers.searches)
        self._has_new_imports = False
        known = bases.tags if bases else {}
        edited = {path for path, tag in tags.items() if known.get(path) != tag}
        if bases and (outdated := self._outdated(edited | (known.keys() - tags.keys()), tags)):
            edited.update(_resting_on(bases, outdated))
        self._inputs.answers |= self._searches
        self.pending = [path for path in tags if path in edited]

    @cached_property
    def is_worth_a_pool(self) -> bool:
        if len(self.pending) >= limits.FILES_WORTH_A_POOL:
            return True
        steps = sorted(self._bases[path].steps for path in self.pending if path in self._bases)
        return sum(steps[:-1]) >= limits.STEPS_WORTH_A_POOL

    def evaluated(
        self, rules_for: Callable[[Language], Rules], is_library: bool, advance: Callable[[int], None]
    ) -> tuple[dict[str, bytes], dict[str, Basis]]:
        """The notes and the basis of each pending file. Notes about the whole project have the empty path."""
        notes = {"": msgpack.encode([_SHALLOW])} if is_library else {}
        if not self.pending:
            return notes, {}
        from archmap.lib.evaluate.files import evaluate_files

        world = World(self._inputs, rules_for, limits.LIBRARY_DEPTH if is_library else None)
        evaluated, bases = evaluate_files(world, self.pending, advance, in_pool=self.is_worth_a_pool), {}
        for path, (_, questions, steps) in evaluated.items():
            bases[path] = Basis(self._inputs.facts.packed[path].parts.get("units", b""), questions, steps)
        answers = self._inputs.answers
        self._searches |= {question: answers[question] for question in answers if question.startswith(_SEARCHES)}
        if any(path not in self._bases or self._bases[path].questions != bases[path].questions for path in bases):
            new = answers.keys() - self._imports.keys() - self._searches.keys()
            self._imports.update({question: answers[question] for question in new})
            self._has_new_imports |= bool(new)
        return notes | {path: packed for path, (packed, _, _) in evaluated.items()}, bases

    def answers(self) -> Answers:
        imports = msgpack.encode(self._imports) if self._has_new_imports else self._before.imports
        return Answers(self._before.setup, self._layout, self._searches, imports)

    @cached_property
    def _imports(self) -> dict[str, str]:
        return _decoded(self._before.imports)

    def _outdated(self, touched: set[str], present: Mapping[str, str]) -> list[str]:
        """The questions whose answers have changed. Those that are stored are corrected."""
        has_new_outline = is_moved = self._layout != self._before.layout
        edits: list[str] = []
        for path in touched:
            old = _decoded(self._bases[path].units) if path in self._bases else {}
            new = self._inputs.facts.units(path) if path in present else {}
            units = [name for name in {"", *old} if old.get(name) != new.get(name)]
            has_new_outline |= "" in units
            is_comparable = "" in units and old and new and len(touched) <= limits.FILES_COMPARED
            edits += (is_comparable and self._by_name(path, old)) or [unit_question(path, name) for name in units]

        def is_doubtful(question: str) -> bool:
            kind, _, detail = question.split("\n", 2)
            if kind != "word":
                return is_moved if kind == "files" else has_new_outline or kind == "exports"
            holders = self._searches[question].splitlines()
            return any((path in holders) != (path in present and self._inputs.holds(path, detail)) for path in touched)

        searches = self._corrected(self._searches, filter(is_doubtful, self._searches))
        imports = self._corrected(self._imports, self._imports) if is_moved else []
        self._has_new_imports = bool(imports)
        return [*edits, *searches, *imports]

    def _by_name(self, path: str, old_units: dict[str, str]) -> list[str]:
        """The questions that an edit outside functions answers otherwise. Empty if that may be any."""
        from archmap.lib.evaluate.differences import differences

        if path not in self._former.packed or self._former.units(path) != old_units:
            return []
        try:
            names, units = differences(self._former.code(path), self._inputs.facts.code(path))
        except RecursionError:
            return []
        if EVERY_NAME in names:
            return []
        return [*(name_question(path, name) for name in ("", *names)), *(unit_question(path, unit) for unit in units)]

    def _corrected(self, answers: dict[str, str], questions: Iterable[str]) -> list[str]:
        wrong = [question for question in questions if self._inputs.answer(question) != answers[question]]
        answers |= {question: self._inputs.answer(question) for question in wrong}
        return wrong


def _decoded(answers: bytes) -> dict[str, str]:
    return msgpack.decode(answers, type=dict[str, str]) if answers else {}


def _resting_on(bases: Rows[Basis], questions: list[str]) -> list[str]:
    """Hashes may collide, which only costs an evaluation."""
    if len(questions) <= _FEW_QUESTIONS:  # the usual edit, for which a search of the bytes is much quicker
        each = [packed_questions([question]) for question in questions]
        return [path for path, basis in bases.every().items() if any(map(basis.questions.__contains__, each))]
    hashes = set(memoryview(packed_questions(questions)).cast("I"))
    return [
        path for path, basis in bases.every().items() if not hashes.isdisjoint(memoryview(basis.questions).cast("I"))
    ]
