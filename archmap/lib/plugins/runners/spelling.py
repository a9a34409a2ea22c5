"""Tests as a runner takes them on its command line."""

import re
from collections.abc import Callable, Iterable

from archmap.lib.model.manifest import Manifest, Suite, is_python
from archmap.lib.model.paths import child, folder_of, folders_above
from archmap.lib.model.regexes import lazy

_CASE_RUNNERS = ("django", "unittest")
_PYTHON_RUNNERS = ("pytest", *_CASE_RUNNERS)
_REGEX_SIGNS = lazy(r"[\\^$*+?()\[\]{}|]")  # a dot matches itself well enough
_GLOB_SIGNS = lazy(r"[*?()\[\]]")


def spelled_for(
    runner: str, tests: Iterable[str], manifest: Manifest, on_disk: Callable[[str], str] = str
) -> list[str]:
    """This runner's tests, in the same order. A test that no known runner claims goes to any that fits its language."""
    claims: dict[str, list[Suite]] = {}
    for suite in manifest.suites:
        for test in suite.tests if suite.runner or suite.other_runner else ():
            claims.setdefault(test, []).append(suite)
    if runner in _CASE_RUNNERS and not any(suite.runner in _CASE_RUNNERS for suite in manifest.suites):
        # Nothing tells test cases from pytest's own tests, and whoever asks does use this runner.
        only_tests = set(manifest.with_role("test"))
        claims = {test: suites for test, suites in claims.items() if test not in only_tests}
    kept = (test for test in tests if _takes(runner, test, claims.get(test, [])))
    return list(dict.fromkeys(_spelled(runner, test, on_disk(test), claims.get(test, []), manifest) for test in kept))


def _takes(runner: str, test: str, suites: list[Suite]) -> bool:
    runners = {suite.runner for suite in suites}
    if runner in runners:
        return True
    if runner in _PYTHON_RUNNERS:  # each of the three runs test cases
        return is_python(test) and (runner == "pytest" or runners != {"pytest"})
    return not runners and not is_python(test)


def _spelled(runner: str, path: str, test: str, suites: list[Suite], manifest: Manifest) -> str:
    if runner in _CASE_RUNNERS:
        top = _top_folder(path, sorted(suites, key=lambda suite: suite.runner != runner), manifest)
        return (
            test.split("/", child(top, "").count("/"))[-1]
            .removesuffix(".py")
            .removesuffix("/__init__")
            .replace("/", ".")
        )
    if runner in ("jest", "playwright"):
        return re.sub(r"^-", "[-]", _REGEX_SIGNS.sub(r"\\\g<0>", test))
    # Mocha takes the name of a file that exists as it is, and Vitest looks for the text in each path.
    if runner in ("node", "cypress"):
        test = re.sub("[{}]", "?", _GLOB_SIGNS.sub(r"[\g<0>]", test))  # braces are expanded even inside brackets
    if runner == "pytest" and "[" in test:  # it refuses such a path, but finds the file from a folder above
        test = folder_of(test.partition("[")[0]) or "."
    return f"./{test}" if test.startswith("-") else test


def _top_folder(test: str, suites: list[Suite], manifest: Manifest) -> str:
    """Where the runner starts, unless that is inside a package."""
    for suite in suites:
        if suite.top is not None and test.startswith(child(suite.top, "")):
            return suite.top
    return next((folder for folder in folders_above(test) if child(folder, "manage.py") in manifest.files), "")
