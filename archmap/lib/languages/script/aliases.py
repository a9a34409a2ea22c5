"""An import alias, in the one form that every tool's aliases are brought to."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archmap.lib.model.config_values import PROJECT, project_path
from archmap.lib.model.regexes import lazy

ANY_NAME = "^(?![./])"
REST = "$'"  # in a target, as in JavaScript: what follows the match
_REFERENCE = lazy(r"[$\\](\d)|\$'")


class Alias(NamedTuple):
    pattern: str  # a regular expression, searched for in the specifier
    target: str  # may refer to its groups
    folder: str  # which a relative target starts from
    is_sure: bool = True  # else it gives only alternatives

    def place(self, target: str) -> str:
        """For Vite, `/src` starts from the project."""
        return project_path(self.folder, target if target.startswith(PROJECT) else target.lstrip("/"))


def prefix_alias(name: str, target: str, folder: str) -> Alias:
    """For a name and all below it; for webpack's `name$`, only the name."""
    name, target = name.removesuffix("/*").rstrip("/"), target.removesuffix("*").rstrip("/") or "."
    return Alias(
        f"^{re.escape(name[:-1])}$" if name.endswith("$") else f"^{re.escape(name)}(?=/|$)", target + REST, folder
    )


def root_alias(root: str, folder: str) -> Alias:
    """For a folder in which every name is looked up."""
    return Alias(ANY_NAME, f"{root or '.'}/{REST}", folder)


def star_aliases(mapping: Iterable[tuple[str, Iterable[str]]], folder: str) -> list[Alias]:
    """For tsconfig's `paths` and a package's `exports`, where an exact name wins, and then the longest prefix."""
    aliases: list[Alias] = []
    for name, targets in sorted(mapping, key=lambda entry: ("*" in entry[0], -entry[0].find("*"), -len(entry[0]))):
        pattern = f"{ANY_NAME}(.*)" if name == "*" else f"^{'(.*)'.join(map(re.escape, name.split('*', 1)))}$"
        aliases += (Alias(pattern, target.replace("*", "$1"), folder) for target in targets)
    return aliases


class Aliases:
    """An ordered list of aliases. One whose pattern only JavaScript can compile is left out."""

    def __init__(self, aliases: Iterable[Alias]) -> None:
        self._compiled = []
        for alias in dict.fromkeys(aliases):
            try:
                self._compiled.append((re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", alias.pattern)), alias))
            except (re.error, OverflowError):
                continue

    def matching(self, specifier: str) -> Iterator[tuple[Alias, str]]:
        """Each alias that matches, with its target filled in."""
        for pattern, alias in self._compiled:
            if found := pattern.search(specifier):
                yield alias, _filled(alias.target, found)


def _filled(target: str, found: re.Match[str]) -> str:
    groups = {str(number): text for number, text in enumerate(found.groups(""), 1)}
    return _REFERENCE.sub(lambda at: groups.get(at[1], "") if at[1] else found.string[found.end() :], target)
