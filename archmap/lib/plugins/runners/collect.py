"""A test is what any runner would collect, under any of its settings files, projects and commands."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from archmap.lib.model.manifest import Collected, Suite
from archmap.lib.model.paths import child, name_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.plugins.runners import (
    conventions,
    cypress,
    django,
    jest,
    mocha,
    node,
    playwright,
    pytest,
    unittest,
    vitest,
)
from archmap.lib.plugins.runners.commands import declared_commands
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.python_files import holds_cases
from archmap.lib.plugins.runners.shell import Command


def collect(project: Project) -> Collected:
    commands = declared_commands(project)
    python = list(_python_suites(project, commands)) if project.python_below("") else []
    scripts = list(_script_suites(project, commands)) if project.scripts_below("") else []
    found = [*python, *scripts]
    tests = {test for suite in found for test in suite.tests}
    loaded = {file for suite in found for file in (*suite.loads, *suite.plugins, *suite.settings)}
    loaded.difference_update(*(suite.tests for suite in found if suite.runner == "playwright"))  # set-up projects
    helpers = {file for file in tests & loaded if "tests" not in project.noted(file, marks)}
    for suite in found:
        suite.tests -= helpers
    tests -= helpers
    unused = {path for path in project.scripts_below("") if ".test." in name_of(path)}
    return Collected(
        tuple(_merged(found)),
        frozenset(tests),
        frozenset({file for file in helpers if "test" in file.lower()} | unused - tests),
        frozenset(folder for suite in found for folder in suite.folders),
        tuple(sorted({*project.doubts, *_idle(python), *_idle(scripts)})),
    )


def _python_suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    found = [suite for runner in (pytest, unittest, django) for suite in runner.suites(project, commands)]
    if not any(suite.tests or suite.hosts for suite in found):
        # No name gives a test away, so whatever starts them has a pattern of its own.
        files = (path for path in project.python_below("") if name_of(path) != "conftest.py")
        found.append(Found("", "", {f for f in files if holds_cases(project, f) and _is_case(project, f)}))
    for suite in found:
        if suite.runner in ("unittest", "") and suite.tests and not suite.loads:
            suite.loads = django.settings_files(project, suite.home)
    claimed = {test for suite in found if suite.runner for test in suite.tests}
    for suite in found:
        if not suite.runner:
            suite.tests -= claimed
        yield suite


def _is_case(project: Project, path: str) -> bool:
    return "subclass" in project.noted(path, marks)


def _script_suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    runners = (jest, vitest, mocha, node, playwright, cypress)
    found = [suite for runner in runners for suite in runner.suites(project, commands)]
    yield from found
    yield from conventions.suites(project, commands, found)


def _merged(found: Sequence[Found]) -> Iterator[Suite]:
    """Commands that differ only in which tests they pick make one suite."""
    merged: dict[Suite, set[str]] = {}
    for suite in found:
        lists = (suite.settings, suite.loads, suite.plugins, suite.stand_ins)
        settings, loads, plugins, stand_ins = (tuple(sorted(set(files))) for files in lists)
        key = Suite(suite.runner, suite.home, (), settings, suite.top, loads, plugins, stand_ins, suite.other_runner)
        merged.setdefault(key, set()).update(suite.tests, suite.hosts)
    for key, tests in merged.items():
        if tests:
            yield replace(key, tests=tuple(sorted(tests)))


def _idle(found: Sequence[Found]) -> Iterator[Problem]:
    """Of one language. A JS runner that is only installed counts when no other has a test either."""
    busy = {suite.runner for suite in found if suite.tests or suite.hosts}
    places: dict[str, str] = {}
    for suite in found:
        if suite.runner not in busy and (
            suite.declared_in or (not busy and suite.runner not in ("", "django", "pytest", "unittest"))
        ):
            places[suite.runner] = places.get(suite.runner) or suite.declared_in or child(suite.home, "package.json")
    text = N_("declares a runner for which no test was found; name its tests under `tests` in archmap.yaml")
    return (Problem("runner-without-tests", text, path, detail=runner) for runner, path in places.items())
