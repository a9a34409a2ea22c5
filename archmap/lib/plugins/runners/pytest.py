"""pytest: what it collects from each folder that has settings, from each subproject and under each command."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase, translate
from functools import cache

from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import child, folder_and_above, folder_of, folders_above, is_inside, joined, name_of
from archmap.lib.model.pytest_settings import PytestSettings, pytest_settings, pytest_settings_in
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.runners.django import settings_files
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.patterns import matched
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.pytest_plugins import plugins_of
from archmap.lib.plugins.runners.python_files import holds_cases, looks_like_test, module_files
from archmap.lib.plugins.runners.shell import Command, parse, values

_FILES = ("test_*.py", "*_test.py")
# pytest's own default also has `build`, `dist` and hidden folders, which are mapped only where they are source.
_NOT_ENTERED = ("*.egg", "_darcs", "CVS", "node_modules", "venv", "{arch}")
_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py")
_REQUIREMENTS = lazy(r".*requirements.*\.(?:txt|in)|(?:dev|test|local)\w*\.(?:txt|in)|Pipfile")
_VALUED = (
    "-c", "--config-file", "-p", "-o", "--override-ini", "-k", "-m", "-n", "-W", "-r", "--ignore", "--ignore-glob",
    "--deselect", "--rootdir", "--confcutdir", "--basetemp", "--doctest-glob", "--ds", "--dc", "--cov", "--cov-config",
    "--cov-report", "--junitxml", "--junit-xml", "--import-mode", "--tb", "--maxfail", "--durations", "--dist",
)  # fmt: skip


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    configured = pytest_settings(project.configs)
    commands = [command for command in commands if command.runner == "pytest"]
    mentions = [*project.named(*_PACKAGING), *project.matching(_REQUIREMENTS.fullmatch)]
    is_used = configured or commands or project.named("conftest.py") or any(project.noted(p, _asked) for p in mentions)
    homes = sorted({"", *configured, *map(folder_of, project.named(*_PACKAGING))})
    left: set[str] = set()
    for home in homes:
        settings = _governing(configured, home)
        if home in configured or not any(is_inside(home, place) for place in left):
            search = _Search(project, settings, Command("pytest", (), home, settings.path * (home in configured)))
            # Where pytest is only supposed to start, a project inside keeps its own rules.
            search.left |= {inner for inner in homes if home not in configured and inner != home}
            yield from search.suites("pytest" if is_used else "")
            left |= search.left.difference(homes) if home not in configured else search.left
    for command in commands:
        flags = command.parsed(_VALUED)
        places = [p for word in flags[""] if (p := project.place(command.folder, word.partition("::")[0])) is not None]
        settings = _governing(configured, places[0] if places else command.folder)
        for config in project.files(command.folder, values(flags, "-c", "--config-file")):
            settings = pytest_settings_in(project.configs, config) or PytestSettings(config)
        yield from _Search(project, settings.overridden(command.arguments), command).suites("pytest")


def _asked(project: Project, path: str) -> Iterator[str]:
    return iter(re.findall(r"\bpytest\b", project.read(path))[:1])


def _governing(configured: dict[str, PytestSettings], place: str) -> PytestSettings:
    return next((configured[f] for f in folder_and_above(place) if f in configured), PytestSettings())


class _Search:
    def __init__(self, project: Project, settings: PytestSettings, command: Command) -> None:
        self._project, self._settings, self._command = project, settings, command
        self._flags = flags = parse([*settings.words("addopts"), *command.arguments], _VALUED)
        self._home = command.folder
        self._not_entered = _any_of(settings.values.get("norecursedirs", _NOT_ENTERED))
        self._ignored_globs = [joined(self._home, glob) for glob in values(flags, "--ignore-glob")]
        self.left = {joined(self._home, place) for place in values(flags, "--ignore")}  # files and folders
        self._is_open: dict[str, bool] = {}

    def suites(self, runner: str) -> Iterator[Found]:
        project, settings, flags, home = self._project, self._settings, self._flags, self._home
        starts = self._places(flags[""]) or self._places(settings.words("testpaths") if home == settings.folder else ())
        found = Found(runner, home, set(), self._command.source, [settings.path] if settings.path else [])
        found.folders = [start for start in starts if start not in project.digests] if home == settings.folder else []
        others = Found("", home, set())  # cases that pytest passes over, but unittest would find
        is_named = _any_of(settings.values.get("python_files", _FILES)).search
        is_doctest = _any_of(tuple(values(flags, "--doctest-glob")) or ("test*.txt",)).search
        has_doctests = "--doctest-modules" in flags
        for start in starts or [home]:
            self._is_open = {start: True}
            for path in project.below(start) or [start] * (start in project.digests):
                name = name_of(path)
                if not is_python(path) or path not in project.tracked:
                    if path == start or (("--doctest-glob" in flags or name.endswith(".txt")) and is_doctest(path)):
                        self._add_doctests(path, found)
                    continue
                if is_named(path) or path == start:
                    # A named file that shows no test is more likely an option's value, or is there for its doctests.
                    is_likely = is_named(path) or "tests" in project.noted(path, marks)
                    if is_likely and self._reaches(path) and looks_like_test(project, path):
                        found.tests.add(path)
                elif self._may_hold_cases(path, name):
                    others.tests.add(path)
                if has_doctests and name not in ("setup.py", "__main__.py", "conftest.py"):
                    self._add_doctests(path, found)
        named = [name for key in ("DJANGO_SETTINGS_MODULE", "django_settings_module") for name in settings.words(key)]
        found.loads = others.loads = settings_files(project, home, [*named, *values(flags, "--ds")])
        found.plugins = others.plugins = plugins_of(project, found, values(flags, "-p"))
        yield from (found, others)

    def _may_hold_cases(self, path: str, name: str) -> bool:
        if name == "tests.py":
            return self._reaches(path)
        is_named = name.startswith("test") or (name == "__init__.py" and "test" in path)
        is_named &= "python_files" not in self._settings.values
        return is_named and self._reaches(path) and holds_cases(self._project, path)

    def _add_doctests(self, path: str, found: Found) -> None:
        if self._reaches(path) and "doctests" in self._project.noted(path, marks):
            found.hosts.add(path)

    def _places(self, words: Sequence[str]) -> list[str]:
        project, home = self._project, self._home
        places: list[str] = []
        for word in (word.partition("::")[0].replace(HOLE, "*").rstrip("/") for word in words if word.strip(HOLE)):
            if (place := project.place(home, word)) is not None:
                places.append(place)
            elif re.search(r"[*?\[]", word):
                inside = project.below(home)
                places += matched(
                    {*inside, *(folder for path in inside for folder in folders_above(path))}, home, [word]
                )
            elif "--pyargs" in self._flags:
                files = module_files(project, home, word)
                places += [file.removesuffix("/__init__.py") for file in files if file in project.digests]
        return sorted(places)

    def _reaches(self, path: str) -> bool:
        """What pytest starts from is never left out."""
        if path not in self._is_open:
            self._is_open[path] = self._reaches(folder_of(path)) and not self._is_ignored(path)
        return self._is_open[path]

    def _is_ignored(self, path: str) -> bool:
        project, globs = self._project, list(self._ignored_globs)
        places: list[str] = []
        for conftest in (child(folder, "conftest.py") for folder in folders_above(path)):
            for note in project.noted(conftest, _ignored_by) if conftest in project.digests else ():
                key, _, written = note.partition(" ")
                (places if key == "collect_ignore" else globs).append(joined(folder_of(conftest), written))
        is_closed = path not in project.digests and self._not_entered.search(path)
        if is_closed or path in places or any(fnmatchcase(path, glob) for glob in globs):
            self.left.add(path)
        return path in self.left


def _ignored_by(project: Project, conftest: str) -> Iterator[str]:
    """Only what is ignored whatever the platform: a plain list, assigned once at the top level."""
    body = project.code_of(conftest) if "collect_ignore" in project.read(conftest) else ()
    for key in ("collect_ignore", "collect_ignore_glob"):
        given = [n for n in code.statements(body) if isinstance(n, code.Assign) and n.target == code.Name(key)]
        given = [node for node in given if not isinstance(node.value, code.Binary)]  # `+=` only adds
        if len(given) == 1 and given[0] in body and isinstance(given[0].value, code.Items):
            yield from (f"{key} {item.value}" for item in given[0].value.items if isinstance(item, code.Const))


@cache
def _any_of(globs: tuple[str, ...]) -> re.Pattern[str]:
    """As pytest matches them: against the name, or against the path's end if the pattern has a slash."""
    parts = (translate(glob) if "/" in glob else rf"(?=[^/]*\Z){translate(glob)}" for glob in globs)
    return re.compile(f"(?:^|/)(?:{'|'.join(parts) or '(?!)'})")
