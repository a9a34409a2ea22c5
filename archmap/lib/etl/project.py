"""The project as this stage sees it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

from archmap.lib.model.code import Class, Function
from archmap.lib.model.facts import Facts, Symbol
from archmap.lib.model.file_kinds import is_prose
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import file_of, symbol_of
from archmap.lib.model.manifest import Manifest, ReadText, is_python
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.python_names import LASTING_MODULES
from archmap.lib.model.syntax import definitions

# An importer and a specifier to the imported file: "" for a namespace package, None outside the project.
Locate = Callable[[str, str], str | None]
_OWN_MODULE = re.compile(r"(?i)conf|cfg|setting|util|helper|common|param|const")  # unlike a library's name
_LEAVES_OUT = re.compile(r"\.gitignore|\.gitmodules|archmap\.ya?ml")
_GENERATED = re.compile(r"_pb2|\._|generated|\.gen\b")


@dataclass(frozen=True)
class Project:
    manifest: Manifest
    facts: Facts
    imports: ImportGraph
    read: ReadText
    resolve: Locate
    watched: Collection[str]  # the files that are not tracked
    _defined: dict[str, dict[str, Function | Class]] = field(default_factory=dict)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for path in filter(is_python, self.manifest.files):
            parts = path[:-3].removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                modules.setdefault(".".join(parts[start:]), []).append(path)
        return modules

    def locate(self, importer: str, specifier: str) -> str | None:
        """Scripts often edit `sys.path`. To miss such an import would hide reads, so a lone namesake is accepted."""
        file = self.resolve(importer, specifier)
        top = specifier.partition(".")[0]
        if file is None and is_python(importer) and top not in LASTING_MODULES and "yaml" not in top:
            namesakes = self._by_ending.get(specifier, [])
            is_plausible = len(namesakes) == 1 and ("." in specifier or _OWN_MODULE.search(specifier))
            return namesakes[0] if is_plausible and namesakes != [importer] else None
        return file

    def is_gone(self, importer: str, specifier: str) -> bool:
        """Whether a Python import that was not found is of the project's own, rather than a library's or generated."""
        top, stem = specifier.partition(".")[0], specifier.rpartition(".")[2]
        if not is_python(importer) or "." not in specifier or specifier.lstrip(".") in self._by_ending:
            return False
        package = self.resolve(importer, top) if top else ""
        if top and not package:  # a folder may bear a library's name, or be a namespace that others share
            others = (self.resolve(importer, found.specifier) for found in self.facts.outline(importer).imports)
            if not any(file and name_of(folder_of(file)) == top for file in others):
                return False
        if package and re.search(r"__path__|declare_namespace", self.read(package)):
            return False
        unseen = (*self.watched, *(problem.file for problem in self.manifest.skipped))
        is_there = any(name_of(path).partition(".")[0] == stem and not is_prose(path) for path in unseen)
        return not (is_there or ({*specifier.split(".")} - {top}) & self._left_out or _GENERATED.search(specifier))

    @cached_property
    def _left_out(self) -> set[str]:
        """The words of the files that keep others from being read."""
        paths = (path for path in (*self.watched, *self.manifest.files) if _LEAVES_OUT.fullmatch(name_of(path)))
        return {word for path in paths for word in re.findall(r"\w+", self.read(path))}

    def is_code(self, path: str) -> bool:
        return path in self.imports.files and self.manifest.files[path].role == "business"

    def functions(self, path: str) -> list[Symbol]:
        return [symbol for symbol in self.facts.symbols(path) if symbol.kind == "function"]

    def definitions(self, path: str) -> dict[str, Function | Class]:
        if path not in self._defined:
            self._defined[path] = definitions(self.facts.code(path))
        return self._defined[path]

    def function(self, id: str) -> Function | None:
        node = self.definitions(file_of(id)).get(symbol_of(id)) if file_of(id) in self.manifest.files else None
        return node if isinstance(node, Function) else None

    def lines(self, path: str) -> list[str]:
        return self.read(path).split("\n")

    def matching(self, name: str) -> list[str]:
        """The tracked file of that path, or else those whose path ends so."""
        return [name] if name in self.manifest.files else [p for p in self.manifest.files if p.endswith(f"/{name}")]

    def line_with(self, path: str, text: str) -> int | None:
        content = self.read(path)
        return content.count("\n", 0, content.index(text)) + 1 if text and text in content else None

    def function_at(self, path: str, line: int) -> str:
        """The outermost function around a line, its decorators included; "" at the top level."""
        return next((s.name for s in self.functions(path) if s.first_line <= line <= s.last_line), "")
