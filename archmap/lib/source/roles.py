"""Tells tests, test support and business code apart, from what the project's runners collect."""

import re
from collections.abc import Iterator

from archmap.lib.model.keeper import digest_of
from archmap.lib.model.manifest import Collected, Manifest, Role, Source
from archmap.lib.model.paths import folder_and_above, folder_of, name_of
from archmap.lib.model.patterns import patterns
from archmap.lib.model.regexes import lazy
from archmap.lib.model.settings import Settings
from archmap.lib.source.scan import Listed

_SCRIPT_SUPPORT = lazy(r"(?:^|/)(?:setupTests|(?:jest|vitest)[.-]setup|test[.-]setup)\.[cm]?[jt]sx?$")
_NOT_COUNTED = ("__init__.py", "conftest.py")
_SUPPORT_FOLDERS = frozenset({"tests", "__tests__", "__mocks__"})
_POSSIBLE_TEST_FOLDERS = frozenset({"test", "testing", "t", "spec", "specs", "e2e", "cypress", "unittests"})


def manifest_of(listed: Listed, settings: Settings, collected: Collected) -> Manifest:
    roles = _Roles(listed, settings, collected)
    files = {path: Source(roles.of(path), digest) for path, digest in listed.tracked.items()}
    # Tests that the user has named are the remedy for both kinds of doubt.
    doubts = () if roles.named else collected.doubts
    layout = digest_of([*files], [file.role for file in files.values()], listed.inputs, listed.links, listed.programs)
    return Manifest(
        files, listed.inputs, listed.skipped, collected.suites, listed.programs, listed.links, doubts, layout
    )


class _Roles:
    def __init__(self, listed: Listed, settings: Settings, collected: Collected) -> None:
        self._paths = listed.tracked
        self._collected = collected
        self.named = set(patterns(settings.tests).match_files(self._paths)) if settings.tests else set()
        self._tests = self.named | collected.tests
        self._test_folders = {*self._named_test_folders(), *self._configured_test_folders()}
        self._in_test_folder = {"": False}

    def of(self, path: str) -> Role:
        if path in self._tests:
            return "test"
        is_support = self._is_in_test_folder(folder_of(path)) or name_of(path) == "conftest.py"
        return (
            "support" if is_support or path in self._collected.support or _SCRIPT_SUPPORT.search(path) else "business"
        )

    def _is_in_test_folder(self, folder: str) -> bool:
        if folder not in self._in_test_folder:
            is_one = folder in self._test_folders or name_of(folder) in _SUPPORT_FOLDERS
            self._in_test_folder[folder] = is_one or self._is_in_test_folder(folder_of(folder))
        return self._in_test_folder[folder]

    def _named_test_folders(self) -> Iterator[str]:
        """A `test` or `testing` package that holds no test, or keeps its own in `tests/`, is business code."""
        for home in set(map(folder_of, self._tests)):
            for folder in folder_and_above(home):
                if name_of(folder) in _SUPPORT_FOLDERS:
                    break
                if name_of(folder) in _POSSIBLE_TEST_FOLDERS or folder.endswith(("_tests", "-tests")):
                    yield folder

    def _configured_test_folders(self) -> Iterator[str]:
        """A runner may also be told to search the business code, among which the tests lie."""
        for folder in self._collected.folders:
            inside = [p for p in self._paths if p.startswith(f"{folder}/") and name_of(p) not in _NOT_COUNTED]
            tests = self._tests.intersection(inside)
            subjects = {re.sub(r"^[a-z]+_|_test(?=\.py)", "", name_of(test)) for test in tests}
            is_beside_code = any(name_of(path) in subjects for path in inside if path not in tests)
            has_own_folder = any(not _SUPPORT_FOLDERS.isdisjoint(test[len(folder) :].split("/")) for test in tests)
            if 2 * len(tests) >= len(inside) and not is_beside_code and not has_own_folder:
                yield folder
