"""What Python packaging files say about where packages are, and about dependencies."""

import re
from collections.abc import Iterator
from typing import Any

from archmap.lib.languages.python.imports import Root
from archmap.lib.model.code import Assign, Call, Const, Name, Node, Record, spelled, walk
from archmap.lib.model.config_values import items, strings
from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.paths import folder_of, joined, name_of
from archmap.lib.model.pytest_settings import pytest_settings
from archmap.lib.model.regexes import lazy

_REQUIREMENT = lazy(r"(?m)^\s*([A-Za-z][\w.-]*)")
_EDITABLE = lazy(r"(?m)^(?:-e\s+|--editable[\s=]+)?(?:file:)?(\.\.?/[^\s\[#]*)|^-e\s+([\w./-]+)\s*$")
# Keys under `[tool]` that list folders of top-level modules.
_ROOT_KEYS = (
    "setuptools.packages.find.where",
    "pdm.build.package-dir",
    "maturin.python-source",
    "uv.build-backend.module-root",
    "hatch.build.dev-mode-dirs",
)
_HATCH_TABLES = ("hatch.build", "hatch.build.targets.wheel")


def declared_roots(configs: Configs, setup_scripts: dict[str, tuple[Node, ...]]) -> Iterator[Root]:
    found = {path: _in_pyproject(configs.toml(path)) for path in configs.named("pyproject.toml")}
    found |= {path: _in_setup_cfg(configs.ini(path)) for path in configs.named("setup.cfg")}
    found |= {path: _in_setup_script(code) for path, code in setup_scripts.items()}
    for path, pairs in found.items():
        home = folder_of(path)
        for package, folder in pairs:
            if isinstance(package, str) and isinstance(folder, str):
                yield Root(home, joined(home, folder), package.strip("/").replace("/", "."))
    for home, settings in pytest_settings(configs).items():
        yield from (Root(home, joined(home, folder)) for folder in settings.words("pythonpath"))
    for path in configs.paths:
        for local in _EDITABLE.finditer(configs.read(path)) if path.endswith(".txt") else ():
            yield from _installed(folder_of(path), joined(folder_of(path), local[1] or local[2]))
    for path in configs.named("pyproject.toml"):
        tool = dig(configs.toml(path), "tool")
        sources = [*_entries(dig(tool, "uv", "sources")), *_entries(dig(tool, "poetry", "dependencies"))]
        for project in strings([dig(source, "path") for _, source in sources]):
            yield from _installed(folder_of(path), joined(folder_of(path), project))


def _installed(home: str, project: str) -> list[Root]:
    return [Root(home, joined(project, "src")), Root(home, project)]


def _in_pyproject(document: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Pairs of a package, which may be empty, and its folder."""
    tool = dig(document, "tool")
    yield from _entries(dig(tool, "setuptools", "package-dir"))
    yield from (("", folder) for key in _ROOT_KEYS for folder in items(dig(tool, *key.split("."))))
    yield from ((dig(one, "to") or "", dig(one, "from") or ".") for one in items(dig(tool, "poetry", "packages")))
    for table in (dig(tool, *key.split(".")) for key in _HATCH_TABLES):
        yield from (("", folder_of(package.rstrip("/"))) for package in strings(dig(table, "packages")))
        yield from (("", folder) for folder in strings(dig(table, "sources")))
        yield from ((new, old) for key in ("sources", "force-include") for old, new in _entries(dig(table, key)))
    yield from (("", folder_of(package)) for package in strings(dig(tool, "scikit-build", "wheel", "packages")))


def _in_setup_cfg(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "", dig(document, "options.packages.find", "where")
    for line in re.split(r"[\n,]", dig(document, "options", "package_dir") or ""):
        package, equals, folder = line.partition("=")
        if equals:
            yield package.strip(), folder.strip()


def _in_setup_script(code: tuple[Node, ...]) -> Iterator[tuple[Any, Any]]:
    constants = {s.target.id: s.value for s in code if type(s) is Assign and type(s.target) is Name}

    def known(node: Node | None) -> Node | None:
        return constants.get(node.id) if type(node) is Name else node

    def text(node: Node | None) -> Any:
        return found.value if type(found := known(node)) is Const else None

    for node in walk(*code):
        given = dict(node.keywords) if type(node) is Call else {}
        given |= {text(key): value for key, value in node.entries} if type(node) is Record else {}
        if type(mapping := known(given.get("package_dir"))) is Record:
            yield from ((text(package), text(folder)) for package, folder in mapping.entries)
        if type(node) is Call and spelled(node.callee).endswith(("find_packages", "find_namespace_packages")):
            yield "", text(node.args[0] if node.args else given.get("where"))


def dependencies(configs: Configs) -> set[str]:
    """The declared distributions, spelled as their top-level package would be."""
    lines: list[object] = []
    own = set()
    for path in configs.named("pyproject.toml"):
        document = configs.toml(path)
        own.add(str(dig(document, "project", "name") or dig(document, "tool", "poetry", "name")))
        lines += items(dig(document, "project", "dependencies"))
        lines += (name for name, _ in _entries(dig(document, "tool", "poetry", "dependencies")))
    lines += [configs.read(path) for path in configs.paths if name_of(path).endswith(".txt")]
    declared = {name for line in lines for name in _REQUIREMENT.findall(str(line))}
    return {_as_package(name) for name in declared} - {_as_package(name) for name in own}


def _as_package(distribution: str) -> str:
    return distribution.lower().replace("-", "_")


def _entries(value: Any) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else []
