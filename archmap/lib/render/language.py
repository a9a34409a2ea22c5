"""Translation. The English text is the key; templates/translations/<language>/*.toml hold the rest."""

from functools import cached_property

from archmap.lib.model.problems import Message, Problem
from archmap.lib.model.resources import TEMPLATES


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language

    @cached_property
    def catalogue(self) -> dict[str, str]:
        if self.language == "en":
            return {}
        import tomllib

        files = sorted((TEMPLATES / "translations" / self.language).glob("*.toml"))
        return {key: text for file in files for key, text in tomllib.loads(file.read_text("utf-8")).items()}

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

    def problem(self, problem: Problem) -> str:
        place = f"{problem.file}:{problem.line}" if problem.line else problem.file
        sentence = f"{place} {self(problem.text)}".strip()
        return f"{sentence}: {problem.detail}" if problem.detail else sentence
