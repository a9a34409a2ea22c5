"""What Python packaging files say about source roots and dependencies."""

import re
from collections.abc import Iterator
from typing import Any

from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.paths import folder_of, joined, name_of

_REQUIREMENT = re.compile(r"(?m)^\s*([A-Za-z][\w.-]*)")


def declared_roots(configs: Configs) -> Iterator[str]:
    for path in configs.named("pyproject.toml"):
        tool = dig(configs.toml(path), "tool")
        roots = [
            dig(tool, "setuptools", "package-dir", ""),
            *_listed(dig(tool, "setuptools", "packages", "find", "where")),
            *(dig(package, "from") for package in _listed(dig(tool, "poetry", "packages"))),
            *_listed(dig(tool, "pytest", "ini_options", "pythonpath") or dig(tool, "pytest", "pythonpath")),
        ]
        yield from (joined(folder_of(path), root) for root in roots if isinstance(root, str))
    for path in configs.named("setup.cfg", "pytest.ini", "tox.ini"):
        for found in re.findall(r"(?m)^(?:pythonpath\s*=|package_dir\s*=\s*=)[ \t]*(.+)", configs.read(path)):
            yield from (joined(folder_of(path), root) for root in found.split())


def dependencies(configs: Configs) -> set[str]:
    """The declared distributions, spelled as their top-level package would be."""
    lines: list[object] = []
    own = set()
    for path in configs.named("pyproject.toml"):
        document = configs.toml(path)
        own.add(str(dig(document, "project", "name") or dig(document, "tool", "poetry", "name")))
        lines += _listed(dig(document, "project", "dependencies"))
        lines += _listed(dig(document, "tool", "poetry", "dependencies"))
    lines += [configs.read(path) for path in configs.paths if name_of(path).endswith(".txt")]
    declared = {name for line in lines for name in _REQUIREMENT.findall(str(line))}
    return {_as_package(name) for name in declared} - {_as_package(name) for name in own}


def _as_package(distribution: str) -> str:
    return distribution.lower().replace("-", "_")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | dict) else [value] if value else []
