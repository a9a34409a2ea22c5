"""Django's runner, and the settings module that every test of a Django project runs under."""

import re
from collections.abc import Iterator, Sequence

from archmap.lib.model.paths import child, folder_of, is_inside, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.runners.commands import home_of
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.project import Found, Project, is_in_test_folder
from archmap.lib.plugins.runners.python_files import module_files, top_folder
from archmap.lib.plugins.runners.shell import Command, values
from archmap.lib.plugins.runners.unittest import LAUNCHER, PATTERN, discovered, labelled

_VALUED = ("-p", "--pattern", "-t", "--top-level-directory", "-k", "-v", "--verbosity", "--settings", "--testrunner")
_NAMED = lazy(
    r"""(?:DJANGO_SETTINGS_MODULE["']?\]?\s*(?::-|[?:]?=|:|,(?=\s*["']))\s*(?:\$\{\w+:-)?"""
    r"""|--(?:ds|settings)(?:=| +|["'],\s*(?=["'])))["']?([A-Za-z_][\w.]*)"""
)
_SETTING = lazy(r"(?m)^\s*(?:INSTALLED_APPS|ROOT_URLCONF|MIDDLEWARE) *[+:]?=")
_NAMING_FILES = ("manage.py", "conftest.py", ".env", ".env.test", ".envrc")


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    launchers = [path for path in project.matching(LAUNCHER.fullmatch) if project.noted(path, _uses_django)]
    for path in (*project.named("manage.py"), *launchers):
        if project.noted(path, _uses_django):
            home = top_folder(project, folder_of(path))
            # Files of plain functions are pytest's.
            tests = {test for test in discovered(project, home, PATTERN) - {path} if _may_hold_cases(project, test)}
            loads = [*settings_files(project, home), path]
            yield Found("django", home, tests, loads=loads, top=home)
    for command in commands:
        if command.runner == "django":
            yield _commanded(project, command)


def _commanded(project: Project, command: Command) -> Found:
    home, flags = command.folder, command.parsed(_VALUED)
    pattern = next(iter(values(flags, "-p", "--pattern")), PATTERN)
    tests = labelled(project, home, flags[""], pattern) or discovered(project, home, pattern)
    loads = settings_files(project, home, values(flags, "--settings"))
    loads += (f for name in values(flags, "--testrunner") for f in module_files(project, home, name.rpartition(".")[0]))
    top = project.place(home, next(iter(values(flags, "-t", "--top-level-directory")), "."))
    is_launched_here = child(home, "manage.py") in project.digests or not project.named("manage.py")
    return Found("django", home, tests, command.source, loads=loads, top=top if is_launched_here else None)


def _may_hold_cases(project: Project, path: str) -> bool:
    found = project.noted(path, marks)
    return "subclass" in found or "cases" in found or "tests" not in found


def settings_files(project: Project, home: str, named: Sequence[str] = ()) -> list[str]:
    """`named` are those that the runner's own settings or command give, which prevail over manage.py."""
    files = [file for name in named for file in module_files(project, home, name)]
    packages = [path for path in project.named("__init__.py") if is_in_test_folder(path) and path.count("/") < 3]
    launchers = project.matching(LAUNCHER.fullmatch)
    for path in (*project.named(*_NAMING_FILES), *launchers, *packages, *project.command_files):
        start = folder_of(path) if name_of(path) in _NAMING_FILES else home_of(project, path)
        is_overruled = name_of(path) == "manage.py" and (named or not is_inside(home, start))
        if (is_inside(home, start) or is_inside(start, home)) and not is_overruled:
            for name in project.noted(path, _named_settings):
                files += module_files(project, start if is_inside(start, home) else home, name)
    managers = [
        path for path in project.named("manage.py") if is_inside(home, folder_of(path)) or is_inside(path, home)
    ]
    if managers and not named and not any(project.noted(path, _named_settings) for path in managers):
        # The environment chooses, and may choose any.
        candidates = (path for path in project.python_below(home) if re.search("settings|conf", path))
        files += (path for path in candidates if project.noted(path, _sets_up_django))
    return list(dict.fromkeys(files))


def _sets_up_django(project: Project, path: str) -> list[str]:
    """By itself, or as a variant of other settings."""
    is_variant = "settings" in path and re.search(r"(?m)^from [\w.]+ import \*", project.read(path))
    return [path] if is_variant or _SETTING.search(project.read(path)) else []


def _named_settings(project: Project, path: str) -> list[str]:
    return _NAMED.findall(project.read(path))


def _uses_django(project: Project, path: str) -> list[str]:
    return re.findall(r"(?i)django", project.read(path))[:1]
