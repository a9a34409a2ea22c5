"""unittest's discovery, which Django's runner uses too."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate

from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.python_files import holds_cases, looks_like_test, module_files, top_folder
from archmap.lib.plugins.runners.shell import Command, values

PATTERN = "test*.py"
LAUNCHER = lazy(r"(?:run|all|load|quick)[_-]?(?:all_|unit_?)?tests?\.py|tests?_?(?:runner|suite|all)\.py")
_TEST_NAME = lazy(r"test_|tests\.py|.*_tests?\.py")
_OPTIONS = (("-s", "--start-directory"), ("-p", "--pattern"), ("-t", "--top-level-directory"))
_VALUED = (*(flag for flags in _OPTIONS for flag in flags), "-k", "-o", "--durations")


def suites(project: Project, commands: Sequence[Command]) -> Iterator[Found]:
    for command in commands:
        if command.runner == "unittest":
            yield _commanded(project, command)
    packages = [path for path in project.named("__init__.py") if "test" in name_of(folder_of(path))]
    for path in (*project.matching(LAUNCHER.fullmatch), *packages):
        for call in project.noted(path, _discoveries):
            home, (start, _, pattern) = top_folder(project, folder_of(path)), call.partition("\n")
            places = (project.place(folder, start) for folder in (folder_of(path), home, ""))
            tests = discovered(project, next((p for p in places if p is not None), folder_of(path)), pattern)
            yield Found("unittest", home, tests - {path}, loads=[path])


def _commanded(project: Project, command: Command) -> Found:
    home, flags = command.folder, command.parsed(_VALUED)
    words = [word for word in flags[""] if word != HOLE]
    found = Found("unittest", home, set(), command.source, top=home)
    if words and words[0] != "discover":
        found.tests = labelled(project, home, words, PATTERN)
        return found
    given = [[*values(flags, *names), *words[at : at + 1]] for at, names in enumerate(_OPTIONS, 1)]
    start, pattern, top = (next(iter(listed), "") for listed in given)
    found.tests = labelled(project, home, ["." if HOLE in start else start or "."], pattern or PATTERN)
    found.folders = [place for place in [project.place(home, start)] if place and place != home]
    found.top = project.place(home, top or ".")
    return found


def labelled(project: Project, home: str, labels: Sequence[str], pattern: str) -> set[str]:
    """A label is a path, or the dotted name of a package, a module, a class or a method."""
    tests: set[str] = set()
    for label in labels:
        parts = label.split(".")
        files = (f for size in range(len(parts), 0, -1) for f in module_files(project, home, ".".join(parts[:size])))
        place = project.place(home, label)
        place = next((file for file in files if file in project.digests), None) if place is None else place
        if place is not None and (place not in project.digests or name_of(place) == "__init__.py"):
            tests |= discovered(project, place.removesuffix("__init__.py").rstrip("/"), pattern)
        elif place and is_python(place) and place in project.tracked:
            tests.add(place)
    return tests


def discovered(project: Project, folder: str, pattern: str) -> set[str]:
    """A package's `__init__.py` is loaded whatever the pattern."""
    is_named = re.compile(translate(pattern.replace(HOLE, "*"))).match
    # A pattern that is as loose as `test*.py` or `*.py` also matches helpers and business code.
    is_loose = pattern in (PATTERN, "*.py", "*") or HOLE in pattern
    tests = set()
    for path in project.python_below(folder):
        name = name_of(path)
        if name == "__init__.py":
            is_test = holds_cases(project, path)
        elif is_named(name) and (not is_loose or _TEST_NAME.match(name)):
            is_test = looks_like_test(project, path) or (not is_loose and "subclass" in project.noted(path, marks))
        else:
            is_test = bool(is_named(name)) and holds_cases(project, path)
        if is_test:
            tests.add(path)
    return tests


def _discoveries(project: Project, path: str) -> Iterator[str]:
    """The start and the pattern of each call of a loader's `discover`, on two lines."""
    for node in code.walk(*project.code_of(path)) if "discover(" in project.read(path) else ():
        if isinstance(node, code.Call) and isinstance(node.callee, code.Attr) and node.callee.name == "discover":
            given = dict(zip(("start_dir", "pattern"), node.args, strict=False)) | dict(node.keywords)
            start, pattern = given.get("start_dir"), given.get("pattern", code.Const(PATTERN))
            yield "\n".join(str(part.value) if isinstance(part, code.Const) else HOLE for part in (start, pattern))
