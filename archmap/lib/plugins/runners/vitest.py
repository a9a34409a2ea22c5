"""Vitest: its settings, its projects and workspaces, tests in source files and type tests."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from archmap.lib.model.config_values import absolute, items, lookup, merged, options, project_path, strings
from archmap.lib.model.paths import child, folder_of, name_of
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.patterns import matched, matched_with_contents
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.script_settings import (
    ANY_SCRIPT,
    ENDINGS,
    Options,
    config_name,
    installed_only,
    leading,
    object_values,
    package_home,
)
from archmap.lib.plugins.runners.shell import Command, values

_DEFAULT = (f"**/*.{{test,spec}}.{ANY_SCRIPT}",)
_TYPE_TESTS = (f"**/*.{{test,spec}}-d.{ANY_SCRIPT}",)
_USUAL = tuple(f"{tool}.config.{ending}" for tool in ("vitest", "vite") for ending in ENDINGS)
_WORKSPACES = tuple(f"vitest.{kind}.{ending}" for kind in ("workspace", "projects") for ending in (*ENDINGS, "json"))
_SHARED = ("globalSetup", "reporters")  # the top settings' own count for every project
_LOADED = (
    *_SHARED,
    "setupFiles",
    "environment",
    "runner",
    "snapshotSerializers",
    "snapshotEnvironment",
    "diff",
    "pool",
)
_VALUED = ("-c", "--config", "-r", "--root", "--dir", "--workspace", "--environment")


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    found = [suite for command in commands if command.runner == "vitest" for suite in _commanded(project, command)]
    configs = [path for path in project.matching(config_name("vitest", "vite")) if _has_tests(project, path)]
    configs = leading(project, configs, lambda path: name_of(path) in _USUAL)
    for config in sorted([*project.named(*_WORKSPACES), *configs], key=lambda path: path.count("/")):
        if not any(
            config in suite.settings[:1] or (config in suite.settings and _is_listing(config)) for suite in found
        ):
            home, own = folder_of(config), project.first(folder_of(config), _USUAL) if _is_listing(config) else config
            started = list(_started(project, own, home, config))
            # Vitest starts from the working folder, which is not always that of its settings.
            is_empty = not any(suite.tests or suite.hosts for suite in started)
            is_elsewhere = is_empty and strings(lookup(project.scripts.value(config), "test", "include"))
            found += _started(project, own, package_home(project, config), config) if is_elsewhere else started
    yield from found
    for home in installed_only(project, "vitest", found):
        yield from _started(project, project.first(home, _USUAL), home, "")


def _is_listing(path: str) -> bool:
    return name_of(path) in _WORKSPACES


def _has_tests(project: Project, config: str) -> bool:
    return "vitest" in name_of(config) or re.search(r"\btest\b[\"']?\s*[:,]", project.read(config)) is not None


def _commanded(project: Project, command: Command) -> Iterator[Found]:
    flags = command.parsed(_VALUED)
    root = project_path(command.folder, next(iter(values(flags, "-r", "--root")), "."))
    config = next(project.files(root, values(flags, "-c", "--config")), project.nearest(root, *_USUAL))
    given: dict[str, Any] = {key: v for key in ("dir", "workspace", "environment") for v in values(flags, f"--{key}")}
    if "typecheck" in flags[""] or any(flag.startswith("--typecheck") for flag in flags):
        given["typecheck"] = {"enabled": True}
    for suite in _started(project, config, root, command.source, given):
        # A command that is narrowed to one folder says nothing about the others.
        suite.is_complete &= "dir" not in given
        yield suite


def _started(project: Project, config: str, home: str, declared_in: str, given: Any = None) -> Iterator[Found]:
    value = project.scripts.value(config) if config else {}
    value = merged(value, {"test": given}, deep=True) if given else value
    top = _suite(project, config, value, home, declared_in)
    listed = lookup(value, "test", "projects") or lookup(value, "test", "workspace")
    listing = next(project.files(home, [listed]), "") if isinstance(listed, str) else project.first(home, _WORKSPACES)
    if listing and (listed is None or isinstance(listed, str)):
        listed = project.scripts.value(listing)
        top.settings += project.scripts.sources(listing)
    inner = list(_projects(project, listing or config, value, listed, home))
    shared = list(project.files(home, Options(project, config, lookup(value, "test")).modules(*_SHARED)))
    for suite in inner:
        suite.settings += top.settings
        suite.loads += shared
        if given and "typecheck" in given:
            suite.tests |= matched(project.scripts_below(suite.home), suite.home, _TYPE_TESTS)
    is_all_read = all(isinstance(entry, str | dict) for entry in items(listed)) and None not in options(listed)
    if inner and is_all_read:
        top.tests, top.hosts = set(), set()
    top.is_complete &= not inner
    yield from (top, *inner)


def _projects(project: Project, config: str, top: Any, listed: Any, home: str) -> Iterator[Found]:
    for entry in items(listed):
        if isinstance(entry, dict):
            bases = list(project.files(folder_of(config), strings(entry.get("extends"))))
            base = top if entry.get("extends") is True else project.scripts.value(bases[0]) if bases else {}
            suite = _suite(project, config, merged(base, entry, deep=True), home, config)
            suite.settings += (source for path in bases for source in project.scripts.sources(path))
            yield suite
    if globs := [glob.rstrip("/") for glob in strings(listed)]:
        for path in sorted(matched(project.matching(config_name("vitest", "vite")), home, globs)):
            yield _suite(project, path, project.scripts.value(path), folder_of(path), config)
        for folder in sorted(set(map(folder_of, matched(project.paths, home, [f"{glob}/*" for glob in globs])))):
            own = project.first(folder, _USUAL)
            yield _suite(project, own, project.scripts.value(own) if own else {}, folder, config)


def _suite(project: Project, config: str, value: Any, home: str, declared_in: str) -> Found:
    vite = Options(project, config, value)
    settings = Options(project, config, vite.get("test") if isinstance(options(value)[0], dict) else {})
    found = Found("vitest", home, set(), declared_in, vite.sources())
    for root in settings.folders("root", home) if settings.get("root") else vite.folders("root", home):
        for folder in settings.folders("dir", root):
            _collect(project, settings, folder, found)
        found.loads += project.files(root, settings.modules(*_LOADED))
        found.loads += project.scripts_below(child(root, "__mocks__"))
        for aliases in (vite.get("resolve", "alias"), settings.get("alias")):
            targets = [*object_values(aliases), *(lookup(alias, "replacement") for alias in items(aliases))]
            found.stand_ins += project.files(root, strings(targets))
    found.is_complete = vite.is_complete and settings.is_complete and bool(declared_in)
    return found


def _collect(project: Project, settings: Options, folder: str, found: Found) -> None:
    def kept(paths: set[str], *keys: str) -> set[str]:
        left = matched_with_contents(paths, folder, strings(settings.refused(*keys)))
        found.left |= left
        return paths - left

    include = settings.wanted("include", _DEFAULT)
    is_outward = any(str(glob).startswith(("..", absolute(""))) for glob in include)
    scripts = project.scripts_below("" if is_outward else folder)
    found.tests |= kept(matched(scripts, folder, include), "exclude")
    sources = kept(matched(scripts, folder, settings.wanted("includeSource", ())), "exclude")
    found.hosts |= {path for path in sources if "in-source" in project.noted(path, marks)}
    if settings.get("typecheck", "enabled"):
        types = matched(scripts, folder, settings.wanted("typecheck.include", _TYPE_TESTS))
        found.tests |= kept(types, "typecheck", "exclude")
