"""Tells tests, test support and business code apart, as the project's test runners would."""

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from archmap.lib.model.configs import Configs
from archmap.lib.model.manifest import SCRIPT_RUNNER_CONFIG, Manifest, ReadText, Role, Source, is_python, language_of
from archmap.lib.model.paths import child, folder_of, folders_above, name_of
from archmap.lib.model.patterns import patterns
from archmap.lib.model.problems import Problem
from archmap.lib.model.settings import Settings
from archmap.lib.source.runner_settings import PytestSettings, pytest_settings, script_settings
from archmap.lib.source.scan import Listed

_PYTEST_NAME = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_UNITTEST_NAME = re.compile(r"(?:^|/)test[^/]*\.py$")
_HOLDS_TESTS = re.compile(r"(?m)^\s*(?:async +)?def test|^class \w+\([^)]*Test|^def load_tests\(")
_HOLDS_CASES = re.compile(r"(?m)^(?: {2,4}|\t)(?:async +)?def test(\w*)\(\s*self|^def (load)_tests\(")
_SCRIPT_NAME = re.compile(r"(?:[./](?:test|spec)|\.(?:e2e-spec|cy)|/__tests__/.*(?<!\.d))\.[cm]?[jt]sx?$")
_SCRIPT_SUPPORT = re.compile(r"(?:^|/)(?:setupTests|(?:jest|vitest)[.-]setup|test[.-]setup)\.[cm]?[jt]sx?$")
_NOT_COUNTED = ("__init__.py", "conftest.py")
_SUPPORT_FOLDERS = frozenset({"tests", "__tests__", "__mocks__"})
_POSSIBLE_TEST_FOLDERS = frozenset({"test", "testing", "t", "spec", "specs", "e2e", "cypress", "unittests"})


def manifest_of(listed: Listed, settings: Settings, read: ReadText) -> tuple[Manifest, list[Problem]]:
    roles = _Roles(listed, settings, read)
    files = {path: Source(roles.of(path), digest) for path, digest in listed.tracked.items()}
    return Manifest(files, listed.inputs, listed.skipped, (), listed.programs, listed.links), roles.configs.problems


class _Roles:
    def __init__(self, listed: Listed, settings: Settings, read: ReadText) -> None:
        self._paths = paths = listed.tracked
        self._read = read
        self.configs = Configs(listed.inputs, read)
        self._pytest = pytest_settings(self.configs)
        self._tests = {*filter(self._is_python_test, paths), *self._script_tests([*paths, *listed.inputs])}
        if settings.tests:
            self._tests.update(patterns(settings.tests).match_files(paths))
        self._test_folders = {*self._named_test_folders(), *self._configured_test_folders()}
        self._in_test_folder = {"": False}

    def of(self, path: str) -> Role:
        if path in self._tests:
            return "test"
        is_support = self._is_in_test_folder(folder_of(path)) or name_of(path) == "conftest.py"
        return "support" if is_support or _SCRIPT_SUPPORT.search(path) else "business"

    def _is_in_test_folder(self, folder: str) -> bool:
        if folder not in self._in_test_folder:
            is_one = folder in self._test_folders or name_of(folder) in _SUPPORT_FOLDERS
            self._in_test_folder[folder] = is_one or self._is_in_test_folder(folder_of(folder))
        return self._in_test_folder[folder]

    def _named_test_folders(self) -> Iterator[str]:
        """A `test` or `testing` package that holds no test, or keeps its own in `tests/`, is business code."""
        for home in set(map(folder_of, self._tests)):
            for folder in (home, *folders_above(home)):
                if name_of(folder) in _SUPPORT_FOLDERS:
                    break
                if name_of(folder) in _POSSIBLE_TEST_FOLDERS or folder.endswith(("_tests", "-tests")):
                    yield folder

    def _configured_test_folders(self) -> Iterator[str]:
        """`testpaths` may also name the business code, among which the tests lie."""
        for folder in {place for settings in self._pytest.values() for place in settings.paths}:
            inside = [p for p in self._paths if p.startswith(f"{folder}/") and name_of(p) not in _NOT_COUNTED]
            tests = self._tests.intersection(inside)
            subjects = {re.sub(r"^[a-z]+_|_test(?=\.py)", "", name_of(test)) for test in tests}
            is_beside_code = any(name_of(path) in subjects for path in inside if path not in tests)
            if 2 * len(tests) >= len(inside) and not is_beside_code:
                yield folder

    def _is_python_test(self, path: str) -> bool:
        if not is_python(path) or not (self._pytest or "test" in name_of(path)) or name_of(path) == "conftest.py":
            return False
        above = list(folders_above(path))
        settings = next((self._pytest[folder] for folder in above if folder in self._pytest), None)
        is_named = bool(((settings and settings.files) or _PYTEST_NAME).search(path))
        is_overruled = settings is not None and settings.files is not None and name_of(path) != "tests.py"
        if not is_named and (is_overruled or not _UNITTEST_NAME.search(path)):
            return False
        if settings and not _collects_in(settings, path, above):
            return False
        in_tests = any(name_of(folder) in ("tests", "test") for folder in above)
        if is_named or name_of(path) == "tests.py":
            # Outside a test folder the name is not enough: `ab_test.py` and a command `test_email.py` are business.
            is_plain = in_tests or name_of(path) == "tests.py"
            return name_of(path) != "__init__.py" and (is_plain or self._looks_like_tests(path))
        text = self._read(path)
        # A method that is just called `test` is as often a helper's.
        return "Test" in text and any("tests/" in path or any(found) for found in _HOLDS_CASES.findall(text))

    def _looks_like_tests(self, path: str) -> bool:
        text = self._read(path)
        if _HOLDS_TESTS.search(text) or re.search(r"\b(?:pytest|unittest|assert|doctest)\b|Test", text):
            return "/management/commands/" not in path
        return not re.search(r"(?m)^(?:def|class|async|if __name__) ", text)

    def _script_tests(self, paths: Collection[str]) -> set[str]:
        scripts = [f"/{path}" for path in self._paths if language_of(path) in ("TypeScript", "JavaScript")]
        configs = [path for path in paths if _configures_scripts(name_of(path))] if scripts else []
        collected: set[str] = set()
        ignored: set[str] = set()
        for config in configs:
            settings = script_settings(config, self._read)
            left = {path for pattern in settings.ignored for path in filter(pattern.match, scripts)}
            collected |= {path for pattern in settings.collected for path in filter(pattern.match, scripts)} - left
            ignored |= left
            if settings.collected:
                # With patterns of its own, a runner no longer takes every file of __tests__.
                home = f"/{child(folder_of(config), '')}"
                ignored |= {p for p in scripts if p.startswith(home) and not re.search(r"\.(?:test|spec|cy)\.", p)}
        return {path[1:] for path in collected | (set(filter(_SCRIPT_NAME.search, scripts)) - ignored)}


def _configures_scripts(name: str) -> bool:
    return name in ("package.json", "jest.config.json") or bool(".config." in name and SCRIPT_RUNNER_CONFIG.match(name))


def _collects_in(settings: PytestSettings, path: str, above: list[str]) -> bool:
    if settings.skipped_folders and any(map(settings.skipped_folders.search, filter(None, above))):
        return False
    places = [path, *above]
    return not settings.paths or any(fnmatchcase(place, wanted) for wanted in settings.paths for place in places)
