"""The project's own pytest plug-ins, however they are registered."""

import re
from collections.abc import Iterator

from archmap.lib.model import code
from archmap.lib.model.configs import dig
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_of, is_inside, name_of
from archmap.lib.plugins.runners.marks import marks
from archmap.lib.plugins.runners.project import Found, Project
from archmap.lib.plugins.runners.python_files import module_files

_LIST = code.Name("pytest_plugins")
_GROUPS = (("project", "entry-points"), ("tool", "poetry", "plugins"), ("tool", "flit", "entrypoints"))


def plugins_of(project: Project, suite: Found, named: list[str]) -> list[str]:
    """`named` are those of `-p`. A plug-in that one file asks for serves the whole run."""
    if not suite.tests and not suite.hosts:
        return []
    plugins = [file for name in named if ":" not in name for file in module_files(project, suite.home, name)]
    for path in project.named("pyproject.toml", "setup.cfg", "setup.py"):
        for name in project.noted(path, _entry_points):
            plugins += module_files(project, folder_of(path), name)
    conftests = [
        p for p in project.named("conftest.py") if is_inside(p, suite.home) or is_inside(suite.home, folder_of(p))
    ]
    askers = [*conftests, *sorted(suite.tests), *plugins]
    for path in askers:
        if path in project.digests and "plug-ins" in project.noted(path, marks):
            fresh = [file for file in _asked_by(project, path, suite.home) if file not in plugins]
            plugins += fresh
            askers += fresh
    return plugins


def _asked_by(project: Project, path: str, home: str) -> Iterator[str]:
    for name in project.noted(path, _listed):
        if name != HOLE:
            yield from module_files(project, folder_of(path), name)
            continue
        # A computed list may hold any module that has fixtures or hooks, and no test.
        for file in project.python_below(home):
            found = project.noted(file, marks)
            if "fixtures" in found and "tests" not in found and name_of(file) != "conftest.py":
                yield file


def _listed(project: Project, path: str) -> Iterator[str]:
    for node in code.statements(project.code_of(path)):
        match node:
            case code.Assign(target, value) if target == _LIST and value:
                yield from _names(value)
            case code.Call(code.Attr(owner, _), arguments) if owner == _LIST:
                yield from _names(code.Items(arguments))


def _names(node: code.Node) -> Iterator[str]:
    match node:
        case code.Const(str(names)):
            yield from names.split(",")
        case code.Items(parts):
            yield from (name for part in parts for name in _names(part))
        case code.Binary("+", code.Name() | code.Items() as left, right) | code.Choice(_, left, right):
            yield from _names(code.Items((left, right)))
        case _ if node != _LIST:
            yield HOLE


def _entry_points(project: Project, path: str) -> Iterator[str]:
    text = project.read(path)
    if "pytest11" not in text:
        return
    if path.endswith(".toml"):
        tables = (dig(project.configs.toml(path), *keys, "pytest11") for keys in _GROUPS)
        yield from (str(name) for table in tables if isinstance(table, dict) for name in table.values())
        return
    if path.endswith(".cfg"):
        listed = dig(project.configs.ini(path), "options.entry_points", "pytest11") or ""
    else:
        listed = re.split(r"[\])}]", text.partition("pytest11")[2][1:])[0]
    yield from re.findall(r"[\w-] *= *([\w.]+)", listed)
