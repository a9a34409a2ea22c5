"""When in doubt, select: the changes that no edge accounts for, and the tests that settings add."""

from collections.abc import Collection, Iterator

from archmap.lib.graph import chain
from archmap.lib.model.file_kinds import is_editor_setting, is_prose, is_template, is_test_data
from archmap.lib.model.index import file_of
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.settings import Settings
from archmap.lib.symbols.dependents import Dependents
from archmap.lib.symbols.tree import Tree


class Doubts:
    def __init__(self, tree: Tree, dependents: Dependents, settings: Settings) -> None:
        self._tree = tree
        self._dependents = dependents
        self._always_run = Patterns(settings.always_run)
        self._is_inert = Patterns(settings.inert)
        self._triggers = [(Patterns([files]), Patterns(tests)) for files, tests in settings.triggers.items()]
        self._tests = set(tree.tests)
        self._placed = dict.fromkeys(tree.tests, True)
        index = tree.index
        self._entry_points = {*(api.file for api in index.apis), *(file_of(e.function) for e in index.entry_points)}
        self._entry_points.update(task.file for task in index.lineage.tasks)

    def unplaced(self, changed: Collection[str]) -> list[str]:
        """Those from which no chain of known uses leads to a test or an entry point.

        A helper is no better placed than the plug-in that imports it, nor a layout than a page that extends it.
        """
        doubtful = [p for p in changed if not (is_prose(p) or is_editor_setting(p) or self._is_placed_by_settings(p))]
        return [path for path in doubtful if not self._is_placed(path) or self._is_exposed(path)]

    def _is_placed(self, start: str) -> bool:
        """A search ends at the first test, and what it learns on the way serves the next."""
        if start in self._placed:
            return self._placed[start]
        reached: dict[str, str | None] = {start: None}
        queue = [start]
        for path in queue:
            users = self._sure_users(path)
            if any(map(self._placed.get, users)) or self._is_entry_point(path):
                self._placed |= dict.fromkeys(chain(reached, path), True)
                return True
            fresh = dict.fromkeys((file for file in users if file not in reached and file not in self._placed), path)
            reached |= fresh
            queue += fresh
        self._placed |= dict.fromkeys(queue, False)
        return False

    def _is_exposed(self, start: str) -> bool:
        """Whether markup or data leads to a template that nothing is known to render."""
        reached, queue = {start}, [start]
        for path in (path for path in queue if not self._tree.role(path)):
            if is_template(path) and not self._dependents.of(path):
                return True
            fresh = [] if path in self._tests else [file for file in self._sure_users(path) if file not in reached]
            reached.update(fresh)
            queue += dict.fromkeys(fresh)
        return False

    def far_reaching(self, settings_files: Collection[str]) -> list[str]:
        """Those that are no sample in a test's data, and whose reach the user has not set."""
        return [path for path in settings_files if not (self._is_placed_by_settings(path) or self._is_sample(path))]

    def tests_of_settings(self, changed: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each with the change that selects it."""
        for path in changed:
            for files, tests in self._triggers:
                if files(path):
                    yield from ((test, path) for test in filter(tests, self._tree.tests))
        first, code = next(iter(changed)), next(filter(is_python, changed), None)
        yield from ((test, first) for test in filter(self._always_run, self._tree.tests))
        # The doctests of a text file are not read, so they may run any Python code.
        yield from ((test, code) for test in self._tree.tests if code and not self._tree.role(test))

    def _is_placed_by_settings(self, path: str) -> bool:
        return self._is_inert(path) or any(files(path) for files, _ in self._triggers)

    def _is_sample(self, path: str) -> bool:
        if not is_test_data(path) or any(path in suite.settings for suite in self._tree.manifest.suites):
            return False
        return bool(self._sure_users(path)) and not any(t.startswith(f"{folder_of(path)}/") for t in self._tests)

    def _sure_users(self, path: str) -> list[str]:
        inside = self._dependents.inside(path) if name_of(path) == "__init__.py" else ()
        return [link.file for link in (*self._dependents.of(path), *inside) if link.kind not in ("guess", "name")]

    def _is_entry_point(self, path: str) -> bool:
        if self._tree.role(path) != "business":
            return False
        is_program = path in self._tree.manifest.programs or name_of(path) in self._tree.conventions.launched_files
        return is_program or path in self._entry_points or self._dependents.is_launched(path)
