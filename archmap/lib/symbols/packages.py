"""The packages of a project, and the tests that a change of unknown reach can affect."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from archmap.lib.graph import closure
from archmap.lib.model.configs import dig
from archmap.lib.model.paths import folder_and_above, folder_of, folders_above, is_inside, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.tree import Tree

_MANIFEST = lazy(r"(?i)package\.json|pyproject\.toml|setup\.(?:py|cfg)|requirements.*\.(?:txt|in)|Pipfile")


class Packages:
    """A package is a folder with a manifest and tests. What lies in none belongs to the project's root."""

    def __init__(self, tree: Tree, settings: Iterable[str]) -> None:
        self._tree = tree
        self._manifests = [path for path in settings if _MANIFEST.fullmatch(name_of(path))]
        tested = {above for folder in set(map(folder_of, tree.tests)) for above in folder_and_above(folder)}
        self.folders = tested.intersection(map(folder_of, self._manifests))
        self._known = {"": ""}
        self._dependents: dict[str, set[str]] = {}

    def of(self, path: str) -> str:
        folder = folder_of(path)
        if folder not in self._known:
            self._known[folder] = next((f for f in folders_above(path) if f in self.folders), "")
        return self._known[folder]

    def tests_at_risk(self, path: str, dependencies: Callable[[], Iterable[tuple[str, str]]]) -> list[str]:
        """Those of its package, of the packages inside that one, and of all that depend on any of them."""
        home = self.of(path)
        if not home:
            return self._tree.tests
        if not self._dependents:
            for user, used in (*dependencies(), *self._declared):
                self._dependents.setdefault(self.of(used), set()).add(self.of(user))
        reached = closure(self._dependents, (f for f in self.folders if is_inside(f, home)))
        return [test for test in self._tree.tests if self.of(test) in reached]

    @cached_property
    def _declared(self) -> list[tuple[str, str]]:
        """Each manifest, with those whose name it lists."""
        named: dict[str, list[str]] = {}
        for path in self._manifests:
            if isinstance(name := self._name_in(path), str):
                named.setdefault(_normal(name), []).append(path)
        words = {path: set(re.findall(r"[\w@/.-]+", _normal(self._tree.read(path)))) for path in self._manifests}
        return [(user, used) for user in self._manifests for name in words[user] & named.keys() for used in named[name]]

    def _name_in(self, path: str) -> object:
        configs = self._tree.configs
        if name_of(path) == "package.json":
            return configs.json(path).get("name")
        if name_of(path) == "pyproject.toml":
            return dig(configs.toml(path), "project", "name") or dig(configs.toml(path), "tool", "poetry", "name")
        found = re.search(r"""(?m)\bname *= *["']?([\w.-]+)""", self._tree.read(path))
        return found and found[1]


def _normal(text: str) -> str:
    return text.lower().replace("_", "-")
