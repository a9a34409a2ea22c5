"""Cypress, with its end-to-end and component tests."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.config_values import merged, options, strings
from archmap.lib.model.paths import child, folder_of
from archmap.lib.plugins.runners.patterns import matched
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.script_settings import ENDINGS, Options, config_name, installed_only
from archmap.lib.plugins.runners.shell import Command, values

_DEFAULTS = {"e2e": "cypress/e2e/**/*.cy.{js,jsx,ts,tsx}", "component": "**/*.cy.{js,jsx,ts,tsx}"}
_USUAL = tuple(f"cypress.config.{ending}" for ending in ENDINGS)


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    starts: dict[tuple[str, str], str] = {}  # by settings file and folder
    for command in commands:
        if command.runner == "cypress":
            flags = command.parsed(("-C", "--config-file", "-P", "--project"))
            home = project.place(command.folder, next(iter(values(flags, "-P", "--project")), ".")) or command.folder
            config = next(project.files(home, values(flags, "-C", "--config-file")), project.first(home, _USUAL))
            starts[config, home] = command.source
    configs = project.matching(config_name("cypress"))
    starts |= {(config, folder_of(config)): config for config in configs if all(config != c for c, _ in starts)}
    found = [suite for (config, home), source in starts.items() for suite in _suites(project, config, home, source)]
    found += (_before_version_10(project, config) for config in project.named("cypress.json"))
    yield from found
    for home in installed_only(project, "cypress", found):
        yield from _suites(project, "", home, "")


def _suites(project: Project, config: str, home: str, declared_in: str) -> Iterator[Found]:
    value = project.scripts.value(config) if config else {}
    top, scripts = Options(project, config, value), project.scripts_below(home)
    taken: set[str] = set()  # component tests leave out the end-to-end ones
    for kind in [kind for kind in _DEFAULTS if top.get(kind) is not None] or _DEFAULTS:
        settings = Options(project, config, merged(value, top.get(kind)))
        ignored = [glob if "/" in glob else f"**/{glob}" for glob in strings(settings.refused("excludeSpecPattern"))]
        left = matched(scripts, home, ignored)
        tests = matched(scripts, home, settings.wanted("specPattern", [_DEFAULTS[kind]])) - left - taken
        taken |= tests
        support = settings.modules("supportFile")
        support += [f"cypress/support/{kind}"] if None in options(settings.get("supportFile")) else []
        loads = list(project.files(home, [*support, *settings.modules("reporter")]))
        yield Found("cypress", home, tests, declared_in, top.sources(), loads, left=left)


def _before_version_10(project: Project, config: str) -> Found:
    home, settings = folder_of(config), Options(project, config, project.scripts.value(config))
    folder = settings.folders("integrationFolder", home)[0] if settings.get("integrationFolder") else ""
    folder = folder or child(home, "cypress/integration")
    tests = matched(project.scripts_below(folder), folder, settings.wanted("testFiles", ["**/*"]))
    loaded = [*settings.modules("supportFile", "pluginsFile"), "cypress/support", "cypress/plugins"]
    return Found("cypress", home, tests, config, [config], list(project.files(home, loaded)))
