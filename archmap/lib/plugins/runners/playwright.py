"""Playwright. Each of its projects is a suite, which also depends on the tests of those that run before it."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.config_values import Regex, absolute, items, merged, strings
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.plugins.runners.patterns import Pattern, compiled, matched
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.script_settings import ANY_SCRIPT, ENDINGS, Options, config_name, leading
from archmap.lib.plugins.runners.shell import Command, values

_DEFAULT = (f"**/*.@(spec|test).{ANY_SCRIPT}",)
_USUAL = tuple(f"playwright.config.{ending}" for ending in ENDINGS)


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    configs = leading(project, project.matching(config_name("playwright")), lambda path: name_of(path) in _USUAL)
    for command in commands:
        if command.runner == "playwright":
            named = values(command.parsed(("-c", "--config")), "-c", "--config") or ["."]
            place = project.place(command.folder, named[0]) or command.folder
            config = place if place in project.digests else project.first(place, _USUAL)
            if not config and not configs:
                yield Found("playwright", place, matched(project.scripts_below(place), "", _DEFAULT), command.source)
            if config and config not in configs:
                configs.append(config)
    for config in configs:
        yield from _projects(project, config)


def _projects(project: Project, config: str) -> Iterator[Found]:
    home, value = folder_of(config), project.scripts.value(config)
    top = Options(project, config, value)
    loads = list(project.files(home, top.modules("globalSetup", "globalTeardown", "reporter")))
    listed = [entry if isinstance(entry, dict) else {} for entry in items(top.get("projects"))] or [{}]
    found = [Found("playwright", home, set(), config, top.sources(), list(loads)) for _ in listed]
    for entry, suite in zip(listed, found, strict=True):
        settings = Options(project, config, merged(value, entry))
        for folder in settings.folders("testDir", home):
            scripts = project.scripts_below(folder)
            tests = matched(scripts, "", map(_anywhere, settings.wanted("testMatch", _DEFAULT)))
            suite.tests |= tests - matched(scripts, "", map(_anywhere, settings.refused("testIgnore")))
    for entry, suite in zip(listed, found, strict=True):
        names = strings(entry.get("dependencies"))
        names += [name for other in listed if other.get("name") in names for name in strings(other.get("teardown"))]
        for other, earlier in zip(listed, found, strict=True):
            if other.get("name") in names:
                suite.loads += sorted(earlier.tests)
    yield from found


def _anywhere(pattern: Pattern) -> Pattern:
    """A glob is matched against the end of a path, in any letter case."""
    if isinstance(pattern, Regex):
        return pattern
    glob = compiled(pattern if pattern.startswith(absolute("")) else f"**/{pattern.removeprefix('./')}")
    return Regex(f"(?i){glob.pattern}") if glob else pattern
