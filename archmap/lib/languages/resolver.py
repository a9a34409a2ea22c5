"""One resolver for every language, and the import graph that it gives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import msgpack
from xxhash import xxh3_64_hexdigest

from archmap.lib.graph import closure
from archmap.lib.languages.python.imports import PythonModules
from archmap.lib.languages.python.projects import Root, declared_roots, dependencies
from archmap.lib.languages.registry import PYTHON, SCRIPT, Language, language_at
from archmap.lib.languages.script.auto_imports import AutoImported
from archmap.lib.languages.script.imports import ScriptModules
from archmap.lib.languages.script.packages import package_name
from archmap.lib.model.code import Node
from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts, Import
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.imports import FileImports, ImportGraph
from archmap.lib.model.manifest import Manifest, ReadText
from archmap.lib.model.paths import child, folder_of, joined, name_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.python_names import STANDARD_MODULES
from archmap.lib.model.script_config import CodeOf
from archmap.lib.model.secrets import masked
from archmap.lib.model.settings import Settings

_ASSET = re.compile(
    r"(?i)\.(?:s?css|sass|less|styl|json|svg|png|jpe?g|gif|webp|avif|ico|html|mdx?|txt|wasm|woff2?|ttf|mp[34]|graphql"
    r"|gql|astro|node|csv)(?:$|\?)"
)
# Node's own modules, addresses, and what a framework generates: SvelteKit's, React Router's and Nuxt's.
_NO_FILE = re.compile(
    r"\w+:|//|\$(?:app|env|service-worker)\b|#(?:app|imports|components|build)\b|.*/(?:\$types\b|\+types/)"
)
_STEERING_NAMES = ("setup.py", "pnpm-workspace.yaml")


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
        self, manifest: Manifest, facts: Facts, settings: Settings, read: ReadText, code_of: CodeOf, idioms: Idioms
    ) -> None:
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
        paths = [path for path in self._manifest.files if language_at(path) is PYTHON]
        roots = [Root("", joined("", root)) for root in self._settings.source_roots]
        roots += declared_roots(self._configs, {path: self.code(path) for path in paths if name_of(path) == "setup.py"})
        return PythonModules(paths, self._manifest.links, roots, dependencies(self._configs))

    @cached_property
    def scripts(self) -> ScriptModules:
        return ScriptModules(self._manifest, self._configs, self.code, self._settings.aliases)

    @cached_property
    def auto_imports(self) -> AutoImported:
        return AutoImported(self._idioms.auto_imports, self._facts, self.scripts, self._configs.read, self.code)

    def layout(self) -> str:
        """A digest of all that decides how a name resolves."""
        manifest, settings = self._manifest, self._settings
        read = self.scripts.steering
        steering = [s.digest for path, s in manifest.files.items() if path in read or path.endswith(_STEERING_NAMES)]
        roles = [source.role for source in manifest.files.values()]
        listed = list(manifest.files), manifest.inputs, manifest.links, manifest.programs, self.auto_imports.offered
        return xxh3_64_hexdigest(msgpack.encode((listed, roles, steering, settings.source_roots, settings.aliases)))

    def graph(self) -> ImportGraph:
        files, packages, business, problems = {}, {}, {}, []
        possible: dict[str, set[str]] = {}
        left_out = {problem.file for problem in self._manifest.skipped}  # each has been reported itself
        resolvers = {PYTHON: self._python_answers, SCRIPT: self._script_answers}
        for path, source in self._manifest.files.items():
            if (resolve := resolvers.get(self.language_of(path))) is None:
                continue
            imported: set[str] = set()
            possible[path] = self.auto_imports.used_by(path) if self.language_of(path) is SCRIPT else set()
            outside = set()
            answered = []
            for statement in self._facts.outline(path).imports:
                found, others = resolve(folder_of(path), statement)
                answered.append((statement, found))
                imported.update(filter(None, found))
                possible[path].update(others)
                if found or source.role != "business":
                    continue
                if package := self._package(path, statement.specifier):
                    outside.add(package)
                elif package is None and joined(folder_of(path), statement.specifier) not in left_out:
                    text = N_("imports something that was not found")
                    problems.append(Problem("unresolved-import", text, path, statement.line, statement.specifier))
            files[path] = tuple(sorted(imported - {path}))
            if answered and source.role == "business":
                business[path] = self._by_timing(path, answered)
            if outside:
                packages[path] = tuple(sorted(outside))
        self._add_bundled(possible)
        others = {
            path: (found - {path, *files[path]}) & self._manifest.files.keys() for path, found in possible.items()
        }
        alternatives = {path: tuple(sorted(found)) for path, found in others.items() if found}
        layout = self.layout()  # reads settings, so it comes before their problems are listed
        unresolved = tuple(sorted({*problems, *self._configs.problems}))
        return ImportGraph(files, packages, unresolved, alternatives, layout, business)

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
        eager, lazy, types, libraries = lines.values()
        types = {file: line for file, line in types.items() if file not in eager and file not in lazy}
        return FileImports(eager, {file: line for file, line in lazy.items() if file not in eager}, types, libraries)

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

    def _add_bundled(self, possible: dict[str, set[str]]) -> None:
        """A built file of unknown source may hold any code of its package, for which a few files stand."""
        scripts = [path for path in possible if self.language_of(path) is SCRIPT]
        importers: dict[str, set[str]] = defaultdict(set)
        for path in scripts:
            for statement in self._facts.outline(path).imports:
                for home in self.scripts.answers(folder_of(path), statement.specifier).bundles:
                    importers[home].add(path)
        code: dict[str, set[str]] = defaultdict(set)
        for path in scripts if importers else ():
            if self._manifest.files[path].role == "business":
                code[self.scripts.home_of(path)].add(path)
        tops = {home: _tops({path: possible[path] & code[home] for path in code[home]}) for home in importers}
        for home, paths in importers.items():
            for path in paths:
                possible[path].update(tops[home])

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
        if _NO_FILE.match(specifier) or _ASSET.search(specifier):
            return ""
        return None if self.scripts.is_local(folder_of(path), specifier) else package_name(specifier)
