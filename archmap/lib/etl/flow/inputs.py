"""All that the interpreter may know of the project. Each question is recorded, to tell later if an edit matters."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from xxhash import xxh3_64_intdigest

from archmap.lib.etl.documents import Document
from archmap.lib.etl.flow.yaml_files import YamlFiles
from archmap.lib.etl.project import Project
from archmap.lib.model.code import Class, Function, Node
from archmap.lib.model.manifest import is_python
from archmap.lib.model.regexes import lazy

Question = tuple[str, ...]  # its name, then its arguments
Ask = TypeVar("Ask", bound=Callable[..., Any])
EVERY_UNIT = ""

_MAKES_NAMES = lazy(r"import \*|__getattr__|globals\(|locals\(|sys\.modules|setattr|exec\(|%run|__path__")
_PROSE = lazy(r'(?s:""".*?""")|#.*')


class Answers:
    def __init__(self) -> None:
        self.digests: dict[Question, int] = {}
        self._askers: dict[str, Callable[..., Any]] = {}

    def recorded(self, name: str, answer: Ask) -> Ask:
        """Its arguments are texts, and `repr` shows all of its result."""

        @cache
        def ask(*arguments: str) -> Any:
            found = answer(*arguments)
            self.digests[name, *arguments] = xxh3_64_intdigest(repr(found).encode())
            return found

        self._askers[name] = ask
        return cast(Ask, ask)

    def still_are(self, former: Iterable[tuple[Question, int]]) -> bool:
        """Asked in their first order, since a question may only make sense after the answers before it."""
        for question, digest in former:
            self._askers[question[0]](*question[1:])
            if self.digests[question] != digest:
                return False
        return True


class YamlInputs:
    def __init__(self, files: YamlFiles, answers: Answers) -> None:
        self.paths = files.paths
        self.named = answers.recorded("named", files.named)
        self.text = answers.recorded("text", files.text)
        self.document = answers.recorded("document", self._keys)
        self.value = answers.recorded("value", self._value)
        self._files = files

    def _keys(self, file: str) -> Document:
        """Without values or lines, which seldom matter. `value` gives one."""
        whole = self._files.document(file)
        return Document(whole.children, dict.fromkeys(whole.values))

    def _value(self, file: str, *path: str) -> Any:
        return self._files.document(file).values.get(path)


class CodeInputs:
    def __init__(self, project: Project, answers: Answers) -> None:
        self.units: dict[str, set[str]] = {}  # of each file that was run: the outermost functions that were looked into
        self.locate = answers.recorded("locate", project.locate)
        self.is_gone = answers.recorded("is_gone", project.is_gone)
        self.may_define = answers.recorded("may_define", self._may_define)
        self.may_bind = answers.recorded("may_bind", self._may_bind)
        self.quoting = answers.recorded("quoting", self._quoting)
        self.is_in_strings = answers.recorded("is_in_strings", self._is_in_strings)
        self._project = project

    def top_level(self, path: str) -> tuple[Node, ...]:
        """Call `enter` before looking into the body of a function that it or one of its classes defines."""
        self.units.setdefault(path, set())
        return self._project.facts.code(path)

    def enter(self, path: str, unit: str) -> None:
        self.units.setdefault(path, set()).add(unit)

    def whole(self, path: str) -> tuple[tuple[Node, ...], dict[str, Function | Class]]:
        self.enter(path, EVERY_UNIT)
        return self._project.facts.code(path), self._project.definitions(path)

    def _may_define(self, path: str, name: str) -> bool:
        text = self._project.read(path) if is_python(path) else ""
        return not text or name in text or _MAKES_NAMES.search(text) is not None

    def _may_bind(self, path: str, name: str) -> bool:
        text, bound = self._project.read(path), rf"\b{name}\b(?!\()|(?:class|def) {name}\b"
        return bool(_MAKES_NAMES.search(text) or re.search(bound, _PROSE.sub("", text)))

    def _quoting(self, *names: str) -> list[str]:
        """The files that give one of these classes as a type between quotes."""
        quoted = re.compile(rf"""[:\[] ?["'](?:{"|".join(map(re.escape, names))})["']""")
        code = filter(self._project.is_code, self._project.manifest.files)
        texts = ((path, self._project.read(path)) for path in code)
        return [path for path, text in texts if any(name in text for name in names) and quoted.search(text)]

    def _is_in_strings(self, name: str) -> bool:
        return name in self._in_strings

    @cached_property
    def _in_strings(self) -> set[str]:
        business = self._project.manifest.with_role("business")
        mentions = (mention.text for path in business for mention in self._project.facts.mentions(path))
        return {text.replace(":", ".").rpartition(".")[2] for text in mentions if "." in text or ":" in text}
