"""What test runners load for a test without the test saying so."""

import re
from collections.abc import Iterator
from functools import cached_property

from archmap.lib.changes.fixtures import PYTEST_CONFIGS
from archmap.lib.changes.settings import settings_of
from archmap.lib.changes.tree import Tree
from archmap.lib.graph import reverse
from archmap.lib.model.changes import Link
from archmap.lib.model.manifest import SCRIPT_RUNNER_CONFIG, is_python, language_of
from archmap.lib.model.paths import child, folder_of, folders_above, name_of

_DJANGO_SETTINGS = re.compile(r"""(?:DJANGO_SETTINGS_MODULE["']?\s*[=,\]]\s*=?|--ds[= ])\s*["']?([\w.]+)""")
_PYTEST_PLUGIN = re.compile(r"""(?:\s|["'])-p["',\s]+([\w.]+)|pytest11\W[^\[]*?=\s*["']?([\w.]+)""")
_SETUP_FILES = re.compile(r"""(?:setupFiles\w*|global(?:Setup|Teardown))["']?\s*:\s*(\[[^\]]*\]|.*)""")
_BROWSER_CALLS = ("goto", "visit")


class Runners:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._loaded: dict[tuple[str, bool], list[Link]] = {}

    def links(self, path: str) -> list[Link]:
        """Those of a test, a conftest.py, or a helper that drives a browser."""
        links: list[Link] = []
        if self._tree.role(path) == "test" or name_of(path) == "conftest.py":
            links += self._for_folder(folder_of(path), is_python(path))
        if not is_python(path) and any(found.callee in _BROWSER_CALLS for found in self._tree.facts.mentions(path)):
            links += (Link(page, "runner") for page in self._pages(path))
        return [link for link in links if link.file != path]

    def _for_folder(self, folder: str, for_python: bool) -> list[Link]:
        if (folder, for_python) not in self._loaded:
            above = self._for_folder(folder_of(folder), for_python) if folder else []
            own = self._python_setup(folder) if for_python else self._script_setup(folder)
            self._loaded[folder, for_python] = [*above, *own]
        return self._loaded[folder, for_python]

    def _python_setup(self, folder: str) -> Iterator[Link]:
        tree = self._tree
        conftest, launcher = child(folder, "conftest.py"), child(folder, "manage.py")
        configs = [path for name in PYTEST_CONFIGS if (path := child(folder, name)) in tree.manifest.inputs]
        plugins = ["".join(found) for path in configs for found in _PYTEST_PLUGIN.findall(tree.read(path))]
        if tree.role(conftest):
            yield Link(conftest, "fixtures")
            listed = re.search(r"(?m)^pytest_plugins\b[^=]*=\s*([\[(][^\])]*|.*)", tree.read(conftest))
            plugins += re.findall(r"""["']([\w.]+)["']""", listed[1]) if listed else ()
        yield from (Link(file, "fixtures") for name in plugins if (file := tree.find_module(folder, name)))
        for path in filter(tree.role, [launcher, conftest]):
            configs.append(path)
        names = {name for path in configs for name in _DJANGO_SETTINGS.findall(tree.read(path))}
        yield from (Link(file, "runner") for name in sorted(names) if (file := tree.find_module(folder, name)))

    def _script_setup(self, folder: str) -> Iterator[Link]:
        tree = self._tree
        for config in self._script_configs.get(folder, ()):
            for listed in _SETUP_FILES.findall(tree.read(config)):
                for name in re.findall(r"""["'`]([^"'`]+)["'`]""", listed):
                    found = tree.find_script(folder, "./" + name.removeprefix("<rootDir>/"))
                    yield from (Link(file, "runner") for file in [found] if file)
        # Create React App loads setupTests by name, and Jest replaces packages by their stand-ins in __mocks__.
        if child(folder, "package.json") in tree.manifest.inputs:
            found = tree.find_script(folder, "./src/setupTests")
            stand_ins = (file for file in self._stand_ins if folder_of(file) == child(folder, "__mocks__"))
            yield from (Link(file, "runner") for file in (found, *stand_ins) if file)

    def _pages(self, path: str) -> list[str]:
        """A browser can reach all of the front end: every script that no other imports is a way in."""
        for folder in folders_above(path):
            if inside := [file for file in self._front_ends if not folder or file.startswith(f"{folder}/")]:
                return inside
        return []

    @cached_property
    def _front_ends(self) -> list[str]:
        tree = self._tree
        scripts = {
            path: imported
            for path, imported in tree.imports.files.items()
            if not is_python(path) and tree.role(path) == "business"
        }
        importers = reverse(scripts)
        return [path for path in scripts if path not in importers and ".config." not in path and ".d.ts" not in path]

    @cached_property
    def _stand_ins(self) -> list[str]:
        return [path for path in self._tree.manifest.files if "__mocks__/" in path and language_of(path) != "Python"]

    @cached_property
    def _script_configs(self) -> dict[str, list[str]]:
        configs: dict[str, list[str]] = {}
        for path in settings_of(self._tree.manifest):
            if name_of(path) in ("package.json", "jest.config.json") or SCRIPT_RUNNER_CONFIG.fullmatch(name_of(path)):
                configs.setdefault(folder_of(path), []).append(path)
        return configs
