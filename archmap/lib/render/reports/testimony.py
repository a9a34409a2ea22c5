"""What the reports that trace calls have asked about the code. While the answers stay, so do their pages."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from archmap.lib.model.keeper import digest_of

P = ParamSpec("P")
T = TypeVar("T")
Answer = tuple[str, tuple[str | int, ...], str]  # a question's name, its arguments, and a digest of the answer


class Testimony:
    def __init__(self) -> None:
        self._askers: dict[str, Callable[..., object]] = {}
        self._answers: dict[tuple[str, tuple[Any, ...]], Any] = {}

    def recorded(self, name: str, ask: Callable[P, T]) -> Callable[P, T]:
        """The first argument names a file, or a function of it; the answer depends on that file alone."""
        self._askers[name], answers = ask, self._answers

        def asked(*arguments: P.args, **named: P.kwargs) -> T:
            if (name, arguments) not in answers:
                answers[name, arguments] = ask(*arguments, **named)
            found: T = answers[name, arguments]
            return found

        return asked

    def answers(self) -> list[Answer]:
        return [(name, arguments, digest_of(answer)) for (name, arguments), answer in self._answers.items()]

    def upholds(self, answers: list[Answer], edited: list[str]) -> bool:
        starts = tuple(edited)
        doubted = (answer for answer in answers if str(answer[1][0]).startswith(starts))
        return all(digest_of(self._askers[name](*arguments)) == digest for name, arguments, digest in doubted)
