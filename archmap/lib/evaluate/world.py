"""The project as the evaluator sees it. Every question is recorded, so that a change in an answer can be noticed."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING

from xxhash import xxh32_intdigest

from archmap.lib.evaluate import limits
from archmap.lib.evaluate.memo import Memo
from archmap.lib.evaluate.stars import Stars
from archmap.lib.languages.offers import exports_in
from archmap.lib.languages.registry import Language
from archmap.lib.languages.resolver import Resolver
from archmap.lib.model.code import Node
from archmap.lib.model.facts import Facts

if TYPE_CHECKING:
    from archmap.lib.evaluate.namespaces import Namespace
    from archmap.lib.evaluate.rules import Rules

_NONE = "\0"


@cache  # one string for each question, whose hash is then computed once
def unit_question(path: str, unit: str) -> str:
    return f"unit\n{path}\n{unit}"


@cache
def name_question(path: str, name: str = "") -> str:
    """About the top-level statements that bind a name; with no name, about all of them."""
    return f"name\n{path}\n{name}"


def packed_questions(questions: Iterable[str]) -> bytes:
    return array("I", sorted(map(_hash_of, questions))).tobytes()


@cache
def _hash_of(question: str) -> int:
    return xxh32_intdigest(question.encode(errors="replace"))


class Inputs:
    """Answers questions that are spelled as strings, `kind\\nsubject\\ndetail`, so that they can be stored."""

    def __init__(self, facts: Facts, resolver: Resolver) -> None:
        self.facts = facts
        self.answers: dict[str, str] = {}
        self.language_of = cache(resolver.language_of)
        self._resolver = resolver
        self._stars = Stars(facts, resolver)

    def answer(self, question: str) -> str:
        if question not in self.answers:
            found = self._find(*question.split("\n", 2))
            self.answers[question] = _NONE if found is None else found
        return self.answers[question]

    def holds(self, path: str, word: str) -> bool:
        return word.encode() in self.facts.packed[path].parts.get("code", b"")

    def _find(self, kind: str, subject: str, detail: str) -> str | None:
        match kind:
            case "script":
                return self._resolver.scripts.find(subject, detail)
            case "python":
                return self._resolver.python.find(subject, detail)
            case "stars":
                return "\n".join(self._stars.offering(subject, detail))
            case "stem":
                python = self._resolver.python
                return python.files.get(subject, "") if python.exists(subject) else None
            case "word":
                return "\n".join(path for path in self.facts.packed if self.holds(path, detail))
            case "exports":
                return "\n".join(exports_in(self.facts.offers(subject))) if subject in self.facts.packed else None
            case "users":
                return "".join(f"{home}\n" for home in self._resolver.scripts.homes_declaring(detail))
            case "setting":
                tool = self._resolver.scripts.tools.get(subject)
                return "".join(f"{text}\n" for text in tool.texts(*detail.split("\n"))) if tool else None
            case "auto":
                return next(iter(self._resolver.auto_imports.providers(subject, detail)), None)
        pattern = re.compile(detail)
        return "\n".join(
            path for path in filter(pattern.search, self.facts.packed) if self.facts.packed[path].is_business
        )


class World:
    def __init__(self, inputs: Inputs, rules_for: Callable[[Language], Rules], depth: int | None = None) -> None:
        """With a `depth`, it is shallow: that bounds every chain of calls, which then form no cycle."""
        self.inputs = inputs
        self.rules_for = rules_for
        self.depth = depth
        self.language_of = inputs.language_of
        self.stopped_by: dict[int, tuple[str, ...]] = {}  # exceptions, by the identity of their `try`
        self.forget()

    @cached_property
    def shallow(self) -> World:
        return World(self.inputs, self.rules_for, limits.TANGLE_DEPTH)

    def forget(self) -> None:
        """Drops all that was computed, which changes no later result."""
        self.memo = Memo(gives_up=self.depth is None)
        self.namespaces: dict[object, Namespace] = {}  # by path or class

    def code(self, path: str) -> tuple[Node, ...]:
        self.read_unit(path, "")
        self.memo.read(name_question(path))
        return self.inputs.facts.code(path)

    def read_unit(self, path: str, unit: str) -> None:
        self.memo.read(unit_question(path, unit))

    def script_file(self, folder: str, specifier: str) -> str | None:
        return self._ask(f"script\n{folder}\n{specifier}")

    def python_stem(self, folder: str, specifier: str) -> str | None:
        return self._ask(f"python\n{folder}\n{specifier}")

    def python_file(self, stem: str) -> str | None:
        """The file of a Python module: empty for a namespace package, None if there is none."""
        return self._ask(f"stem\n{stem}\n")

    def stars_offering(self, path: str, name: str) -> list[str]:
        """The specifiers of those `export *` or `import *` lines of a file that may give a name."""
        return (self._ask(f"stars\n{path}\n{name}") or "").splitlines()

    def files_matching(self, pattern: str) -> list[str]:
        """The business files whose path holds a regular expression."""
        return (self._ask(f"files\n\n{pattern}") or "").splitlines()

    def files_holding(self, word: str) -> list[str]:
        return (self._ask(f"word\n\n{word}") or "").splitlines()

    def exports(self, path: str) -> list[str]:
        return (self._ask(f"exports\n{path}\n") or "").splitlines()

    def homes_declaring(self, package: str) -> list[str]:
        return (self._ask(f"users\n\n{package}") or "").splitlines()

    def tool_setting(self, path: str, owner: str, key: str) -> list[str]:
        return (self._ask(f"setting\n{path}\n{owner}\n{key}") or "").splitlines()

    def auto_import(self, folder: str, name: str) -> str | None:
        return self._ask(f"auto\n{folder}\n{name}")

    def _ask(self, question: str) -> str | None:
        self.memo.read(question)
        answer = self.inputs.answer(question)
        return None if answer == _NONE else answer
