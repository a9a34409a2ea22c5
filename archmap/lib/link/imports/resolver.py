"""One resolver for every language, and the import graph that it gives."""

import re
import sys
from collections.abc import Iterator
from functools import cached_property

from msgspec import msgpack
from xxhash import xxh3_64_hexdigest

from archmap.lib.link.imports.python import PythonModules
from archmap.lib.link.imports.python_projects import declared_roots, dependencies
from archmap.lib.link.imports.script import ScriptModules, package_name
from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts, Import
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.manifest import Manifest, ReadText, is_python, language_of
from archmap.lib.model.paths import child, folder_of, joined
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.settings import Settings

_ASSET = re.compile(
    r"(?i)\.(?:s?css|sass|less|styl|json|svg|png|jpe?g|gif|webp|avif|ico|html|mdx?|txt|wasm|woff2?|ttf|mp[34]|graphql"
    r"|gql|svelte|astro|node|csv)(?:$|\?)"
)


class Resolver:
    def __init__(self, manifest: Manifest, facts: Facts, settings: Settings, read: ReadText) -> None:
        self._manifest = manifest
        self._facts = facts
        self._settings = settings
        self._configs = Configs(manifest.inputs, read)

    @cached_property
    def python(self) -> PythonModules:
        roots = [*(joined("", root) for root in self._settings.source_roots), *declared_roots(self._configs)]
        return PythonModules(filter(is_python, self._manifest.files), roots, dependencies(self._configs))

    @cached_property
    def scripts(self) -> ScriptModules:
        return ScriptModules(self._manifest.files, self._configs, self._facts, self._settings.aliases)

    def layout(self) -> str:
        """A digest of all that decides how a name resolves."""
        files, settings = self._manifest.files, self._settings
        steering = [source.digest for path, source in files.items() if ".conf" in path]  # a bundler's aliases
        roles = [source.role for source in files.values()]
        return xxh3_64_hexdigest(
            msgpack.encode(
                (list(files), roles, steering, self._manifest.inputs, settings.source_roots, settings.aliases)
            )
        )

    def graph(self) -> ImportGraph:
        files, packages, problems = {}, {}, []
        left_out = {problem.file for problem in self._manifest.skipped}  # each has been reported itself
        for path, source in self._manifest.files.items():
            if language_of(path) not in ("Python", "TypeScript", "JavaScript", "Vue"):
                continue
            imported: set[str] = set()
            outside = set()
            resolve = self._python_files if is_python(path) else self._script_files
            for statement in self._facts.outline(path).imports:
                found = list(resolve(folder_of(path), statement))
                imported.update(filter(None, found))
                if found or source.role != "business":
                    continue
                if package := self._package(path, statement.specifier):
                    outside.add(package)
                elif package is None and joined(folder_of(path), statement.specifier) not in left_out:
                    text = N_("imports something that was not found")
                    problems.append(Problem("unresolved-import", text, path, statement.line, statement.specifier))
            files[path] = tuple(sorted(imported - {path}))
            if outside:
                packages[path] = tuple(sorted(outside))
        return ImportGraph(files, packages, tuple(sorted({*problems, *self._configs.problems})))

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

    def _script_files(self, folder: str, statement: Import) -> Iterator[str]:
        if found := self.scripts.find(folder, statement.specifier):
            yield found

    def _package(self, path: str, specifier: str) -> str | None:
        """The third-party package of an unresolved import; "" for one of no interest; None for a missing file."""
        if is_python(path):
            top = specifier.partition(".")[0]
            if not top or self.python.find(folder_of(path), top) in self.python.files:
                return None
            return "" if top in sys.stdlib_module_names else top
        if specifier.startswith("node:") or _ASSET.search(specifier):
            return ""
        return None if self.scripts.is_local(folder_of(path), specifier) else package_name(specifier)
