"""Jest, and the tools that wrap it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from archmap.lib.model.config_values import Regex, absolute, items, lookup, merged, options, project_path, strings
from archmap.lib.model.configs import json_object
from archmap.lib.model.paths import child, folder_of, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.runners.patterns import Pattern, is_negated, matched
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.script_settings import (
    ANY_SCRIPT,
    ENDINGS,
    Options,
    config_name,
    installed_only,
    leading,
    object_values,
)
from archmap.lib.plugins.runners.shell import Command, values

DEFAULT = (f"**/__tests__/**/*.{ANY_SCRIPT}", f"**/?(*.)+(spec|test).{ANY_SCRIPT}")
_USUAL = tuple(f"jest.config.{ending}" for ending in (*ENDINGS, "json"))
_JSON_NAME = lazy(r"jest(?:[._-](?!result|report|output|stat)[\w.-]+)?\.json")
_SET_UP = ("setupFiles", "setupFilesAfterEnv")
_LOADED = (
    *_SET_UP, "globalSetup", "globalTeardown", "testEnvironment", "reporters", "resolver", "runner", "testRunner",
    "snapshotSerializers", "snapshotResolver", "testSequencer", "testResultsProcessor", "dependencyExtractor", "filter",
)  # fmt: skip
_LISTS = ("roots", "testMatch", "testRegex", "testPathIgnorePatterns", "projects", "reporters", *_SET_UP)
_SINGLES = ("rootDir", "preset", "testEnvironment", "globalSetup", "globalTeardown")
_MOST_NESTING = 3


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    is_named = config_name("jest")
    configs = project.matching(lambda name: is_named(name) or _JSON_NAME.fullmatch(name))
    configs = leading(project, configs, lambda path: name_of(path) in _USUAL)
    configs += [child(home, "package.json") for home in project.packages if "jest" in project.package(home)]
    found = [suite for config in configs for suite in _suites(project, config, _settings(project, config))]
    for command in commands:
        if command.runner == "jest":
            found += _commanded(project, command, configs)
    yield from found
    for home in installed_only(project, "jest", found):
        yield from _suites(project, child(home, "package.json"), {}, is_declared=False)


def _commanded(project: Project, command: Command, known: list[str]) -> Iterator[Found]:
    flags = command.parsed(("-c", "--config", "--env", *(f"--{key}" for key in _SINGLES)), [f"--{k}" for k in _LISTS])
    given: dict[str, Any] = {key: flags[f"--{key}"] for key in _LISTS if flags.get(f"--{key}")}
    given |= {key: flags[f"--{key}"][-1] for key in _SINGLES if flags.get(f"--{key}")}
    given |= {"testEnvironment": flags["--env"]} if flags.get("--env") else {}
    if "rootDir" in given:
        given["rootDir"] = absolute(project_path(command.folder, given["rootDir"]))
    config = project.nearest(command.folder, *_USUAL, "package.json")
    for named in values(flags, "-c", "--config"):
        try:
            given = json_object(named) | given
        except ValueError:
            config = next(project.files(command.folder, [named]), config)
    if given or config not in known:
        settings = merged(_settings(project, config), given) if given else _settings(project, config)
        yield from _suites(project, config or command.source, settings)


def _settings(project: Project, config: str) -> Any:
    value = project.scripts.value(config) if config else {}
    if name_of(config) != "package.json":
        return value
    section = project.package(folder_of(config)).get("jest", {})
    files = list(project.files(folder_of(config), strings(section)))  # the key may name a file
    return project.scripts.value(files[0]) if files else section


def _suites(project: Project, config: str, value: Any, depth: int = 0, is_declared: bool = True) -> Iterator[Found]:
    home = folder_of(config)
    for root in Options(project, config, value).folders("rootDir", home):
        settings, presets = _with_preset(project, root, value)
        own = Options(project, config, settings)
        found = _suite(project, own, root, Found("jest", home, set(), config * is_declared, own.sources() + presets))
        inner = list(_projects(project, config, root, own.get("projects"), depth)) if depth < _MOST_NESTING else []
        for suite in inner:
            suite.settings += found.settings
            suite.loads += project.files(root, _rooted(own.modules("globalSetup", "globalTeardown", "reporters"), root))
        if inner and None not in options(own.get("projects")):
            found.tests.clear()
        found.is_complete &= not items(own.get("projects"))
        yield from (found, *inner)


def _projects(project: Project, config: str, root: str, listed: Any, depth: int) -> Iterator[Found]:
    for entry in items(listed):
        if isinstance(entry, dict):
            place = next(iter(_rooted(strings(entry.get("rootDir")), root)), ".")
            yield from _suites(project, config, entry | {"rootDir": absolute(project_path(root, place))}, depth + 1)
    globs = [glob.rstrip("/") for glob in _rooted(strings(listed), root)]
    holders = project.named(*_USUAL, "package.json")
    folders = {folder_of(path) for path in matched(holders, root, [f"{glob}/*" for glob in globs])}
    files = matched([path for path in project.paths if globs and path.endswith((*ENDINGS, "json"))], root, globs)
    for path in sorted(files | {project.first(folder, (*_USUAL, "package.json")) for folder in folders}):
        value = _settings(project, path)
        yield from _suites(project, path, merged(value, {"projects": None}), depth + 1)


def _with_preset(project: Project, root: str, value: Any) -> tuple[Any, list[str]]:
    names = _rooted(strings(lookup(value, "preset")), root)
    preset = next(project.files(root, (place for name in names for place in (f"{name}/jest-preset", name))), None)
    if preset is None:
        return value, []
    base = project.scripts.value(preset)
    joint: dict[str, Any] = {key: [*items(lookup(base, key)), *items(lookup(value, key))] for key in _SET_UP}
    joint |= {key: merged(lookup(base, key), lookup(value, key)) for key in ("transform", "moduleNameMapper")}
    return merged(merged(base, value), joint), list(project.scripts.sources(preset))


def _suite(project: Project, settings: Options, root: str, found: Found) -> Found:
    roots = [project_path(root, place) for place in _rooted(strings(settings.get("roots")), root)]
    if len(roots) != len(items(settings.get("roots"))) or None in options(settings.get("roots")):
        roots.append(root)
    scripts = {path for folder in roots for path in project.scripts_below(folder)}
    patterns = settings.wanted("testRegex", DEFAULT, as_regex=True) if settings.get("testRegex") else []
    if settings.get("testMatch") or not patterns:
        patterns += settings.wanted("testMatch", DEFAULT)
    if patterns and all(map(is_negated, patterns)):
        patterns.insert(0, "**")
    # Globs are matched against absolute paths, so `**/` also reaches the roots that lie beside rootDir.
    patterns = [f"{absolute('')}/{p}" if isinstance(p, str) and p.startswith("**") else p for p in patterns]
    ignored = [*settings.refused("testPathIgnorePatterns"), *settings.refused("modulePathIgnorePatterns")]
    found.left = matched(scripts, root, [_expression(pattern, root) for pattern in ignored])
    wanted = (_expression(p, root) if isinstance(p, Regex) else _rooted([p], root)[0] for p in patterns)
    found.tests = matched(scripts, root, wanted) - found.left
    transforms = [name for entry in object_values(settings.get("transform")) for name in strings(items(entry)[:1])]
    found.loads += project.files(root, _rooted([*settings.modules(*_LOADED), *transforms], root))
    found.loads += implicit_loads(project, found.home, sorted(scripts))
    for pattern, targets in merged(None, settings.get("moduleNameMapper")).items():
        # An anchored pattern is an alias. Any other, such as `\.css$`, replaces files that no import leads to.
        into = found.stand_ins if re.match(r"\^[\w@~#]", pattern) else found.loads
        into += project.files(root, _rooted(strings(targets), root))
    found.is_complete = settings.is_complete and bool(found.declared_in)
    return found


def implicit_loads(project: Project, home: str, scripts: Sequence[str]) -> Iterator[str]:
    """Create React App's set-up file, and the files of any `__mocks__` folder that replace a package."""
    yield from project.files(home, ["./src/setupTests"])
    for path in scripts:
        beside, mocks, name = f"/{path}".rpartition("/__mocks__/")
        if mocks:
            name = name.rpartition(".")[0]
            if name in project.dependencies(home) or not any(project.files(beside[1:], [f"./{name}"])):
                yield path


def _rooted(names: list[str], root: str) -> list[str]:
    return [re.sub(r"<rootDir>/?", lambda _: f"{absolute(root)}/", name) for name in names]


def _expression(pattern: Pattern, root: str) -> Regex:
    source = pattern.source if isinstance(pattern, Regex) else pattern
    return Regex(source.replace("<rootDir>", re.escape(absolute(root))))
