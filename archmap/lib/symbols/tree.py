"""One state of the project, as the other stages hand it over."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from archmap.lib.graph import reverse
from archmap.lib.languages.registry import COMPONENT_FILE_TYPES, PYTHON, Language, language_at
from archmap.lib.model.code import Node
from archmap.lib.model.configs import Configs
from archmap.lib.model.conventions import Conventions
from archmap.lib.model.facts import Facts
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Index
from archmap.lib.model.keeper import Keeper
from archmap.lib.model.manifest import Manifest, ReadText, language_of
from archmap.lib.model.paths import child, folder_of, name_of

Find = Callable[[str, str], str | None]  # a folder and a specifier that is used in it, to a file


@dataclass(frozen=True)
class Tree:
    manifest: Manifest
    facts: Facts
    imports: ImportGraph
    index: Index
    read: ReadText
    find_module: Find
    find_script: Find
    script_places: Callable[[str, str], Iterable[str]]  # the paths that a specifier may mean, whatever lies there
    modules_named: Callable[[str, str], Sequence[tuple[str, str]]]  # an importer's specifier, to files and Python stems
    submodule: Callable[[str, str], tuple[str, str] | None]  # of a Python stem, by name
    code: Callable[[str], Sequence[Node]]
    conventions: Conventions
    keeper: Keeper

    @cached_property
    def configs(self) -> Configs:
        return Configs(self.manifest.inputs, self.read)

    @cached_property
    def digests(self) -> dict[str, str]:
        return self.manifest.digests()

    @cached_property
    def tests(self) -> list[str]:
        return self.manifest.tests()

    @cached_property
    def imported(self) -> dict[str, tuple[str, ...]]:
        """For each importer, every file that can answer one of its imports."""
        files = self.imports.files
        return files | {path: tuple(sorted({*files[path], *more})) for path, more in self.imports.alternatives.items()}

    @cached_property
    def importers(self) -> dict[str, list[str]]:
        return reverse(self.imported)

    def language(self, path: str) -> Language:
        return language_at(self.manifest.programs.get(path, path))

    def is_python(self, path: str) -> bool:
        """For what only Python has. What languages do in different ways is a trait of `language`."""
        return self.language(path) is PYTHON

    def has_markup(self, path: str) -> bool:
        """Whether a file is a component, whose markup can use any name of its script."""
        return language_of(path) in COMPONENT_FILE_TYPES

    def stand_ins(self, path: str) -> list[str]:
        """The files that a test runner loads in place of a module that is mocked."""
        places = (child(folder_of(path), f"{folder}/{name_of(path)}") for folder in self.conventions.mock_folders)
        return [place for place in places if self.role(place)]

    def has_business_importer(self, path: str) -> bool:
        return any(self.role(importer) == "business" for importer in self.importers.get(path, ()))

    def role(self, path: str) -> str:
        """A file's role: empty for one that is only watched, or no longer there."""
        source = self.manifest.files.get(path)
        return source.role if source else ""
