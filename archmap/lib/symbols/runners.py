"""What test runners load for a test without the test saying so."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from archmap.lib.graph import reverse
from archmap.lib.languages.registry import DATA, SCRIPT, language_at
from archmap.lib.model.changes import Link
from archmap.lib.model.conventions import matches, one_of
from archmap.lib.model.manifest import Suite, is_python
from archmap.lib.model.paths import child, folder_of, name_of, nearest
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.tree import Tree

_DOCTEST_IMPORT = lazy(r"(?m)^\s*(?:>>>|\.\.\.) +(?:from ([\w.]+) )?import \(?([\w., ]*)")


class Runners:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._loaded = [list(self._loaded_by(suite)) for suite in tree.manifest.suites]
        self._above: dict[str, list[Link]] = {}
        self.wide: set[str] = set()  # the files whose links rest on what other files import
        packages = {path: digest for path, digest in tree.digests.items() if path.endswith("__init__.py")}
        self._hooked = tree.keeper.rows("hooks", bool, packages, self._has_hooks).filled()

    def basis(self) -> object:
        """What the links of a file depend on, besides its text and the project's layout."""
        return self._tree.manifest.suites, self._loaded, self._hooked

    @cached_property
    def _suites(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, suite in enumerate(self._tree.manifest.suites):
            for test in suite.tests:
                numbers.setdefault(test, []).append(number)
        return numbers

    def links(self, path: str) -> list[Link]:
        """What is loaded for a test, a file of fixtures, or a helper that drives a browser. Other files get none."""
        tree, suites = self._tree, self._tree.manifest.suites
        numbers, role = self._suites.get(path, []), tree.role(path)
        if role == "test" and not numbers:  # named in the settings: any suite around it may be its own
            numbers = [n for n, s in enumerate(suites) if path.startswith(child(s.home, "")) and _fits(s, path)]
        links = [link for number in numbers for link in self._loaded[number]]
        conventions = tree.conventions
        has_fixtures = any(suites[n].runner in conventions.fixture_runners for n in numbers) or path not in self._suites
        if (is_python(path) and role == "test") or (numbers and has_fixtures) or self._holds_fixtures(path):
            links += (link for link in self._set_up(folder_of(path)) if has_fixtures or self._is_loaded(link, numbers))
        if numbers and has_fixtures and role != "test":
            links += self._doctest_imports(path)
        is_script = role in ("test", "support") and tree.language(path) is SCRIPT
        opens_page = one_of(conventions.browser_calls).fullmatch
        if is_script and any(opens_page(found.callee) for found in tree.facts.mentions(path)):
            self.wide.add(path)
            links += (Link(page, "runner") for page in self._pages(path))
        return [link for link in dict.fromkeys(links) if link.file != path]

    def _holds_fixtures(self, path: str) -> bool:
        return name_of(path) in self._tree.conventions.fixture_files

    def _is_loaded(self, link: Link, numbers: list[int]) -> bool:
        """For a test whose known runners load no file of fixtures. An unknown runner may."""
        return not self._holds_fixtures(link.file) or any(not self._tree.manifest.suites[n].runner for n in numbers)

    def _loaded_by(self, suite: Suite) -> Iterator[Link]:
        tree = self._tree
        yield from (Link(file, "fixtures") for file in self._files(suite.home, suite.plugins))
        yield from (Link(file, "runner") for file in self._files(suite.home, suite.loads))
        # Business code leads to the business files that it imports under an alias, but never to test support.
        yield from (Link(file, "runner") for file in suite.stand_ins if tree.role(file) == "support")
        # Not the settings file itself, whose patterns would pass for the files that it uses.
        imported = (file for config in suite.settings for file in tree.imported.get(config, ()))
        yield from (Link(file, "runner") for file in imported if file not in suite.settings)

    def _files(self, home: str, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if self._tree.role(name) or "/" in name:
                yield name
            elif file := self._tree.find_module(home, name):
                yield file

    def _set_up(self, folder: str) -> list[Link]:
        """Each file of fixtures above a folder, and each package that sets itself up."""
        if folder not in self._above:
            tree, package = self._tree, child(folder, "__init__.py")
            files = [file for name in tree.conventions.fixture_files if tree.role(file := child(folder, name))]
            if package in self._hooked:
                files.append(package)
            above = self._set_up(folder_of(folder)) if folder else []
            self._above[folder] = [*above, *(Link(file, "fixtures") for file in files)]
        return self._above[folder]

    def _has_hooks(self, package: str) -> bool:
        facts = self._tree.facts
        names = {name for statement in facts.outline(package).imports for _, name in statement.names}
        names.update(symbol.name for symbol in facts.symbols(package))
        return any(matches(self._tree.conventions.runner_hooks, name) for name in names)

    def _doctest_imports(self, path: str) -> Iterator[Link]:
        for module, listed in _DOCTEST_IMPORT.findall(self._tree.read(path)):
            names = [part.split()[0] for part in listed.split(",") if part.strip()]
            for dotted in (module, *(f"{module}.{name}" for name in names)) if module else names:
                if file := self._tree.find_module(folder_of(path), dotted):
                    yield Link(file, "runner")

    def _pages(self, path: str) -> list[str]:
        """A browser can reach all of the front end: every script that no other imports is a way in."""
        return nearest(folder_of(path), self._front_ends)

    @cached_property
    def _front_ends(self) -> list[str]:
        tree = self._tree
        scripts = {
            path: imported
            for path, imported in tree.imports.files.items()
            if not tree.language(path).is_server_only and tree.role(path) == "business"
        }
        importers = reverse(scripts)
        return [path for path in scripts if path not in importers and ".config." not in path and ".d.ts" not in path]


def _fits(suite: Suite, path: str) -> bool:
    return any(language_at(path) in (language_at(test), DATA) for test in suite.tests[:1])
