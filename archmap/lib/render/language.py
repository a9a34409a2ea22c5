"""Translation. The English text is the key; templates/translations/<language>/*.toml hold the rest."""

from functools import cached_property

from archmap.lib.model.problems import N_, Message, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.resources import TEMPLATES

# Catalogues are typed with plain spaces. Code spans and placeholders are matched only to be passed over.
_SPACED = lazy(r"`[^`]*`|\{[^{}]*\}|(?P<space> (?=[:;?!»%])|(?<=«) |(?<=\d) (?=\d{3}\b))")


def _unbreakable(text: str) -> str:
    return _SPACED.sub(lambda found: "\u00a0" if found["space"] else found[0], text)


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language

    @cached_property
    def catalogue(self) -> dict[str, str]:
        if self.language == "en":
            return {}
        import tomllib

        files = sorted((TEMPLATES / "translations" / self.language).glob("*.toml"))
        return {
            key: _unbreakable(text) for file in files for key, text in tomllib.loads(file.read_text("utf-8")).items()
        }

    def __call__(self, text: str, /, **values: object) -> str:
        told = {name: self.message(value) for name, value in values.items() if isinstance(value, Message)}
        return self.catalogue.get(text, text).format(**values | told)

    def message(self, message: Message) -> str:
        if not message.values:
            return self.catalogue.get(message.text, message.text)
        return self(message.text, **message.values)

    def count(self, number: int, one: str, many: str) -> str:
        """`_.count(3, "{n} file", "{n} files")`."""
        is_singular = number == 1 or (number == 0 and self.language == "fr")
        return self(one if is_singular else many, n=self.number(number))

    def number(self, number: int) -> str:
        return f"{number:,}".replace(",", "\u202f" if self.language == "fr" else ",")

    def decimal(self, number: float) -> str:
        return f"{number:.2f}".replace(".", "," if self.language == "fr" else ".")

    def problem(self, problem: Problem) -> str:
        place = f"{problem.file}:{problem.line}" if problem.line else problem.file
        sentence = f"{place} {self(problem.text)}".strip()
        if problem.detail:
            sentence = self.labelled(
                sentence,
                self.catalogue.get(problem.detail, problem.detail) if problem.slug == "unreadable" else problem.detail,
            )
        advice = Message(problem.advice, meant=problem.meant) if problem.meant else Message(problem.advice)
        return f"{sentence} ({self.message(advice)})" if problem.advice else sentence

    def labelled(self, label: str, text: str) -> str:
        return f"{self(N_('{label}:'), label=label)} {text}"
