"""One resolver for every language, and the import graph that it gives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.graph import closure
from archmap.lib.languages.python.imports import PythonModules, Root, Stems, stems_of
from archmap.lib.languages.registry import PYTHON, SCRIPT, Language, language_at
from archmap.lib.model.code import Node
from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts, Import
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.imports import FileImports, ImportGraph
from archmap.lib.model.keeper import Keeper, digest_of
from archmap.lib.model.manifest import Manifest, ReadText
from archmap.lib.model.paths import child, folder_of, joined, name_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.python_names import STANDARD_MODULES
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked
from archmap.lib.model.settings import Settings

if TYPE_CHECKING:
    from archmap.lib.languages.script.auto_imports import AutoImported
    from archmap.lib.languages.script.imports import ScriptModules
    from archmap.lib.model.script_config import CodeOf

T = TypeVar("T")
_ASSET = lazy(
    r"(?i)\.(?:s?css|sass|less|styl|json|svg|png|jpe?g|gif|webp|avif|ico|html|mdx?|txt|wasm|woff2?|ttf|mp[34]|graphql"
    r"|gql|astro|node|csv)(?:$|\?)"
)
# Node's own modules, addresses, and what a framework generates: SvelteKit's, React Router's and Nuxt's.
_NO_FILE = lazy(r"\w+:|//|\$(?:app|env|service-worker)\b|#(?:app|imports|components|build)\b|.*/(?:\$types\b|\+types/)")
_STEERING_NAMES = ("setup.py", "pnpm-workspace.yaml")


class _Layout(Struct, frozen=True):
    digest: str
    steering: dict[str, str]  # the digests of the code that settings were read from
    has_auto_imports: bool  # then any script may change it


class _Resolved(Struct):
    """The imports of one file."""

    files: tuple[str, ...]
    possible: set[str]
    packages: tuple[str, ...]
    timing: FileImports | None
    problems: list[Problem]
    beyond: tuple[str, ...]


def _patched(known: dict[str, T], changes: Mapping[str, T | None], order: Iterable[str]) -> dict[str, T]:
    """In the order of a fresh result. An empty change removes its file."""
    merged, has_new = {**known, **changes}, any(changes[path] for path in changes.keys() - known.keys())
    return {path: value for path in (order if has_new else merged) if (value := merged.get(path))}


def _tops(edges: dict[str, set[str]]) -> list[str]:
    """Files from which all the others can be reached."""
    imported = set().union(*edges.values())
    tops: list[str] = []
    reached: set[str] = set()
    for path in sorted(edges, key=lambda path: (path in imported, path)):
        if path not in reached:
            tops.append(path)
            reached.update(closure(edges, [path]))
    return tops


class Resolver:
    def __init__(
        self,
        manifest: Manifest,
        facts: Facts,
        settings: Settings,
        read: ReadText,
        code_of: "CodeOf",
        idioms: Idioms,
        keeper: Keeper,
    ) -> None:
        self._keeper = keeper
        self._idioms = idioms
        self._manifest = manifest
        self._facts = facts
        self._settings = settings
        self._configs = Configs(manifest.inputs, read)
        self._parsed = code_of

    def language_of(self, path: str) -> Language:
        """By its first line, where a file has no extension."""
        return language_at(self._manifest.programs.get(path, path))

    @cached_property
    def python(self) -> PythonModules:
        return PythonModules(self._stems[0])

    @cached_property
    def _stems(self) -> tuple[Stems, list[Problem]]:
        """With the problems of the settings that they were read from."""

        def read() -> tuple[Stems, list[Problem]]:
            from archmap.lib.languages.python.projects import declared_roots, dependencies

            configs = Configs(self._manifest.inputs, self._configs.read)
            paths = [path for path in self._manifest.files if language_at(path) is PYTHON]
            roots = [Root("", joined("", root)) for root in self._settings.source_roots]
            roots += declared_roots(configs, {path: self.code(path) for path in paths if name_of(path) == "setup.py"})
            stems = stems_of(paths, self._manifest.links, roots, dependencies(configs))
            return stems, list(configs.problems) if paths else []

        return self._keeper.value("stems", tuple[Stems, list[Problem]], self.layout(), read)

    @cached_property
    def scripts(self) -> "ScriptModules":
        from archmap.lib.languages.script.imports import ScriptModules

        return ScriptModules(self._manifest, self._configs, self.code, self._settings.aliases)

    @cached_property
    def auto_imports(self) -> "AutoImported":
        from archmap.lib.languages.script.auto_imports import AutoImported

        return AutoImported(self._idioms.auto_imports, self._facts, self.scripts, self._configs.read, self.code)

    def layout(self) -> str:
        """A digest of all that decides how a name resolves."""
        return self._layout.digest

    @cached_property
    def _layout(self) -> _Layout:
        files, key = self._manifest.files, (self._manifest.layout, self._settings.source_roots, self._settings.aliases)

        def read() -> _Layout:
            sources = self.scripts.steering
            steering = {
                path: s.digest for path, s in files.items() if path in sources or path.endswith(_STEERING_NAMES)
            }
            has_auto_imports = any(self.scripts.homes_declaring(tool.package) for tool in self._idioms.auto_imports)
            return _Layout(digest_of(key, steering, self.auto_imports.offered), steering, has_auto_imports)

        def holds(known: _Layout) -> bool:
            return not known.has_auto_imports and all(files[p].digest == digest for p, digest in known.steering.items())

        return self._keeper.value("layout", _Layout, key, read, holds)

    def graph(self) -> ImportGraph:
        resolved = self._resolved(self._manifest.files)
        possible = {path: found.possible for path, found in resolved.items()}
        has_bundles = self._add_bundled(possible)
        problems = {problem for found in resolved.values() for problem in found.problems}
        self.scripts  # noqa: B018  # reads settings, and so finds their problems
        return ImportGraph(
            {path: found.files for path, found in resolved.items()},
            {path: found.packages for path, found in resolved.items() if found.packages},
            tuple(sorted({*problems, *self._configs.problems, *self._stems[1]})),
            {path: others for path, found in resolved.items() if (others := self._alternatives(path, found))},
            self.layout(),
            {path: found.timing for path, found in resolved.items() if found.timing},
            has_bundles,
            {path: found.beyond for path, found in resolved.items() if found.beyond},
        )

    def graph_after(self, before: ImportGraph, edited: Sequence[str]) -> ImportGraph:
        """Only the edited files are resolved again, unless their edits can reach further."""
        scripts = [path for path in edited if self.language_of(path) is SCRIPT]
        if before.layout != self.layout() or (scripts and (before.has_bundles or self._bundles_imported_by(scripts))):
            return self.graph()
        resolved, order = self._resolved(edited), self._manifest.files
        kept = (p for p in before.unresolved if p.slug != "unresolved-import" or p.file not in resolved)
        alternatives = {path: self._alternatives(path, found) or None for path, found in resolved.items()}
        return replace(
            before,
            files=before.files | {path: found.files for path, found in resolved.items()},
            packages=_patched(before.packages, {path: found.packages for path, found in resolved.items()}, order),
            unresolved=tuple(sorted({*kept, *(problem for found in resolved.values() for problem in found.problems)})),
            alternatives=_patched(before.alternatives, alternatives, order),
            beyond=_patched(before.beyond, {path: found.beyond for path, found in resolved.items()}, order),
            business=_patched(before.business, {path: found.timing for path, found in resolved.items()}, order),
        )

    def _resolved(self, paths: Iterable[str]) -> dict[str, _Resolved]:
        left_out = {problem.file for problem in self._manifest.skipped}  # each has been reported itself
        return {path: self._of(path, left_out) for path in paths if self.language_of(path) in (PYTHON, SCRIPT)}

    def _of(self, path: str, left_out: set[str]) -> _Resolved:
        is_script, is_business = self.language_of(path) is SCRIPT, self._manifest.files[path].role == "business"
        resolve, folder = self._script_answers if is_script else self._python_answers, folder_of(path)
        imported: set[str] = set()
        unasked = self.auto_imports.used_by(path) if is_script else set()
        possible = set(unasked)
        outside, answered, problems = set(), [], []
        for statement in self._facts.outline(path).imports:
            found, others = resolve(folder, statement)
            answered.append((statement, found))
            imported.update(found)
            possible.update(others)
            if found or not is_business:
                continue
            if package := self._package(path, statement.specifier):
                outside.add(package)
            elif package is None and joined(folder, statement.specifier) not in left_out:
                text = N_("imports something that was not found")
                problems.append(Problem("unresolved-import", text, path, statement.line, statement.specifier))
        timing = self._by_timing(path, answered) if answered and is_business else None
        named = {
            file for statement, _ in answered if unasked for file, _ in self.modules_named(path, statement.specifier)
        }
        files, beyond = tuple(sorted(imported - {path, ""})), tuple(sorted(unasked & named))
        return _Resolved(files, possible, tuple(sorted(outside)), timing, problems, beyond)

    def _alternatives(self, path: str, found: _Resolved) -> tuple[str, ...]:
        return tuple(sorted(file for file in found.possible - {path, *found.files} if file in self._manifest.files))

    def _by_timing(self, path: str, answered: Iterable[tuple[Import, Sequence[str]]]) -> FileImports:
        lines: dict[str, dict[str, int]] = {"": {}, "lazy": {}, "type": {}, "library": {}}
        has_packages = self.language_of(path).has_packages
        for statement, found in answered:
            specifier = statement.specifier
            timing = {"type": "type", "dynamic": "lazy"}.get(statement.kind, statement.deferred)
            if not any(found) and specifier[:1] not in "./":
                # What is taken from a Python library in lower case may be a module, as in `from django import forms`.
                parts = [f"{specifier}.{name}" for name, _ in statement.names if name.islower() and has_packages]
                timing, found = "library", parts or [masked(specifier.removeprefix("node:"))]
            for target in found:
                if target not in ("", path):
                    lines[timing].setdefault(target, statement.line)
        eager, late, types, libraries = lines.values()
        types = {file: line for file, line in types.items() if file not in eager and file not in late}
        return FileImports(eager, {file: line for file, line in late.items() if file not in eager}, types, libraries)

    def modules_named(self, importer: str, specifier: str) -> list[tuple[str, str]]:
        """Every file that can answer an import, with its Python stem. A namespace package has a stem and no file."""
        folder = folder_of(importer)
        if self.language_of(importer) is not PYTHON:
            sure, doubtful, _ = self.scripts.answers(folder, specifier)
            return [(file, "") for file in dict.fromkeys((*sure, *doubtful)) if file in self._manifest.files]
        stem = self.python.find(folder, specifier)
        found = {} if stem is None else {self.python.files.get(stem, ""): stem}
        others = sorted(self.python.others(folder, specifier) - found.keys())
        return [*found.items(), *((file, re.sub(r"(?:/?__init__)?\.py$", "", file)) for file in others)]

    def submodule(self, stem: str, name: str) -> tuple[str, str] | None:
        inner = child(stem, name)
        return (self.python.files.get(inner, ""), inner) if name and self.python.exists(inner) else None

    def _bundles_imported_by(self, scripts: Iterable[str]) -> dict[str, set[str]]:
        importers: dict[str, set[str]] = defaultdict(set)
        for path in scripts:
            for statement in self._facts.outline(path).imports:
                for home in self.scripts.answers(folder_of(path), statement.specifier).bundles:
                    importers[home].add(path)
        return importers

    def _add_bundled(self, possible: dict[str, set[str]]) -> bool:
        """A built file of unknown source may hold any code of its package, for which a few files stand."""
        scripts = [path for path in possible if self.language_of(path) is SCRIPT]
        importers = self._bundles_imported_by(scripts)
        code: dict[str, set[str]] = defaultdict(set)
        for path in scripts if importers else ():
            if self._manifest.files[path].role == "business":
                code[self.scripts.home_of(path)].add(path)
        tops = {home: _tops({path: possible[path] & code[home] for path in code[home]}) for home in importers}
        for home, paths in importers.items():
            for path in paths:
                possible[path].update(tops[home])
        return bool(importers)

    def code(self, path: str) -> tuple[Node, ...]:
        """Only business code keeps its tree among the facts."""
        return self._facts.code(path) if self._facts.packed[path].is_business else tuple(self._parsed(path))

    def _python_answers(self, folder: str, statement: Import) -> tuple[Sequence[str], Iterable[str]]:
        """What the statement imports, and all that it could."""
        module, others = statement.specifier, self.python.others
        possible: set[str] = set()
        for name, _ in statement.names or [("", "")]:
            submodules = (
                others(folder, f"{module}{'.' * (module[-1] != '.')}{name}") if name in self.python.names else None
            )
            possible |= submodules or others(folder, module)
        return list(self._python_files(folder, statement)), possible

    def _script_answers(self, folder: str, statement: Import) -> tuple[Sequence[str], Iterable[str]]:
        sure, doubtful, _ = self.scripts.answers(folder, statement.specifier)
        return sure[:1], (*sure, *doubtful)

    def _python_files(self, folder: str, statement: Import) -> Iterator[str]:
        """An empty string stands for a namespace package, which has no file."""
        modules = self.python
        stem = modules.find(folder, statement.specifier)
        for name, _ in statement.names or [("", "")]:
            if name and stem is not None and modules.exists(child(stem, name)):
                yield modules.files.get(child(stem, name), "")
            elif (
                name and stem not in modules.files and (deeper := modules.find(folder, f"{statement.specifier}.{name}"))
            ):
                yield modules.files.get(deeper, "")  # another portion of a namespace package
            elif stem is not None:
                yield modules.files.get(stem, "")

    def _package(self, path: str, specifier: str) -> str | None:
        """The third-party package of an unresolved import; "" for one of no interest; None for a missing file."""
        if self.language_of(path) is PYTHON:
            top = specifier.partition(".")[0]
            if not top or self.python.find(folder_of(path), top) in self.python.files:
                return None
            return "" if top in STANDARD_MODULES else top
        from archmap.lib.languages.script.packages import package_name

        if _NO_FILE.match(specifier) or _ASSET.search(specifier):
            return ""
        return None if self.scripts.is_local(folder_of(path), specifier) else package_name(specifier)
