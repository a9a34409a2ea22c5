"""The JS tests of other runners, and of projects that declare none. In doubt, a file is a test."""

import re
from collections.abc import Iterator, Sequence

from archmap.lib.model.config_values import lookup, strings
from archmap.lib.model.configs import dig
from archmap.lib.model.paths import folders_above, is_inside
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.runners import node
from archmap.lib.plugins.runners.jest import implicit_loads
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.patterns import matched
from archmap.lib.plugins.runners.project import Found, Project, is_in_test_folder
from archmap.lib.plugins.runners.script_settings import ANY_SCRIPT
from archmap.lib.plugins.runners.shell import OTHER_PROGRAMS, Command, values

TEST_NAME = lazy(r"(?:(?:^|[./])(?:test|spec)|\.(?:e2e-spec|cy|tst|(?:test|spec)-d))\.[cm]?[jt]sx?$")
_IN_TEST_FOLDER = f"?(*/)@(test|tests)/**/*.{ANY_SCRIPT}"
_NAMED = f"**/*[._]@(test|spec).{ANY_SCRIPT}"
# A runner's default patterns, its settings files, and the keys in them that hold patterns.
_OTHERS: dict[str, tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]] = {
    "ava": (
        (_NAMED, _IN_TEST_FOLDER, "?(src/|source/)test.*", "**/test-*", "**/__tests__/**"),
        ("ava.config.js", "ava.config.cjs", "ava.config.mjs"),
        ("files",),
    ),
    "tap": ((_NAMED, _IN_TEST_FOLDER, "**/__tests__/**"), (".taprc",), ("files", "include")),
    "jasmine": (
        ("spec/**/*[sS]pec.*",),
        ("spec/support/jasmine.json", "spec/support/jasmine.mjs", "jasmine.json"),
        ("spec_files",),
    ),
    "karma": ((_NAMED, "**/*Spec.*"), ("karma.conf.js", "karma.conf.cjs", "karma.conf.ts"), ()),
    "bun": ((_NAMED,), ("bunfig.toml",), ()),
    "deno": ((_NAMED,), ("deno.json", "deno.jsonc"), ()),
    "tsd": (("**/*.test-d.ts?(x)", "test-d/**"), (), ()),
    "tstyche": (("**/*.tst.*", "**/?(__)typetests?(__)/*.test.*"), ("tstyche.config.json", "tstyche.json"), ()),
    "wdio": ((_NAMED, "**/*.e2e.*", "test/specs/**"), ("wdio.conf.js", "wdio.conf.ts"), ()),
    "wtr": ((_NAMED,), ("web-test-runner.config.js", "web-test-runner.config.mjs"), ("files",)),
    **dict.fromkeys(("tape", "uvu", "qunit", "lab"), ((_IN_TEST_FOLDER,), (), ())),
}
_WITH_DEFAULTS = ("ava", "tap", "jasmine", "karma", "tsd", "tstyche")  # installing one says where its tests are
_HELPER_PATH = lazy(r"(?:^|/)(?:helpers?|fixtures?|_[^_/][^/]*)(?:/|\.\w+$|$)")
_LOADING = ("-r", "--require", "--preload", "--import", "--before", "--after", "--helper")
_IMPORTED = frozenset({"node", "vitest", "jest", "playwright", "other runner"})


def suites(project: Project, commands: Sequence[Command], known: Sequence[Found]) -> Iterator[Found]:
    # Elsewhere than in package.json, `tap` or `lab` may be any word.
    started = [c for c in commands if c.runner in _OTHERS and (c.runner not in OTHER_PROGRAMS or _is_used(project, c))]
    for home in project.packages:
        silent = (
            project.dependencies(home).intersection(_WITH_DEFAULTS).difference(command.runner for command in started)
        )
        started += (Command(runner, (), home, "") for runner in sorted(silent))
    others = [_other(project, command) for command in started]
    for command in commands:
        if command.runner == "script":  # node test/all.js
            files = project.files(command.folder, command.parsed(node.VALUED)[""][:1])
            tests = {file for file in files if re.search(r"(?:^|/)tests?/[^/]+$|[._-]test\.\w+$", file)}
            others.append(Found("", command.folder, tests.intersection(project.scripts_below(""))))
    yield from others
    yield from _unclaimed(project, known, {test for suite in (*known, *others) for test in suite.tests})


def _is_used(project: Project, command: Command) -> bool:
    return command.source.endswith("package.json") or command.runner in project.dependencies(command.folder)


def _other(project: Project, command: Command) -> Found:
    home, (default, names, keys) = command.folder, _OTHERS[command.runner]
    flags, config = command.parsed((*_LOADING, "--config")), project.first(home, names)
    config = next(project.files(home, values(flags, "--config")), config)
    value = project.scripts.value(config) if config and keys else project.package(home).get(command.runner)
    start = next(iter(strings(lookup(value, "spec_dir"))), ".")
    globs = [f"{start}/{glob}" if glob[:1] != "!" else glob for key in keys for glob in strings(lookup(value, key))]
    scripts = project.scripts_below(home)
    named = node.named_tests(project, home, flags[""], ["**"]) - {config} if flags[""] and keys else set()
    named |= matched(scripts, home, [word for word in flags[""] if "*" in word])
    tests = named | matched(scripts, home, globs or (() if named else default))
    tests = {test for test in tests if not _HELPER_PATH.search(test.removeprefix(home)) or TEST_NAME.search(test)}
    loads = list(project.files(home, [*values(flags, *_LOADING), *strings(lookup(value, "require"))]))
    loads += sorted(matched(scripts, home, [f"{start}/{glob}" for glob in strings(lookup(value, "helpers"))]))
    return Found("", home, tests, settings=[config] if config else [], loads=loads, other_runner=command.runner)


def _unclaimed(project: Project, known: Sequence[Found], claimed: set[str]) -> Iterator[Found]:
    """By package. Only a runner's settings, read in full, can say that a file named like a test is none."""
    left = {path for suite in known for path in suite.left}
    packages, by_package = set(project.packages), dict[str, set[str]]()
    by_home: dict[str, list[Found]] = {}
    for suite in known:
        by_home.setdefault(suite.home, []).append(suite)
    for path in project.scripts_below(""):
        if path in claimed or not (TEST_NAME.search(path) or is_in_test_folder(path)):
            continue
        home = next((folder for folder in folders_above(path) if folder in packages), "")
        above = [s for folder in folders_above(path) for s in by_home.get(folder, ()) if _rules(project, s, home)]
        is_ruled_out = path in left or any(suite.is_complete for suite in above)
        if is_ruled_out and not TEST_NAME.search(path):
            continue
        found = project.noted(path, marks)
        if is_ruled_out:  # unless it is written for another runner
            is_test = bool(_IMPORTED.intersection(found).difference(suite.runner for suite in above))
        else:
            is_test = bool(TEST_NAME.search(path)) or "tests" in found or (not above and "/__tests__/" in f"/{path}")
        if is_test:
            by_package.setdefault(home, set()).add(path)
    for home, tests in by_package.items():
        # The runners that are known around them may be what runs them.
        near = [suite for suite in known if suite.home == home and suite.runner not in ("playwright", "cypress")]
        loads = [*implicit_loads(project, home, project.scripts_below(home)), *(f for s in near for f in s.loads)]
        yield Found("", home, tests, settings=[file for suite in near for file in suite.settings], loads=loads)


def _rules(project: Project, suite: Found, package: str) -> bool:
    """A package with a test script of its own is not ruled from above, and a browser's runner rules no folder."""
    has_own = not is_inside(suite.home, package) and dig(project.package(package), "scripts", "test") is not None
    return suite.runner not in ("playwright", "cypress") and not has_own
