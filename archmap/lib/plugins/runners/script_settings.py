"""What the readers of Jest, Vitest, Mocha, Playwright and Cypress share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from archmap.lib.model.config_values import SPREAD, Regex, Unknown, items, lookup, options, project_path, strings
from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import folder_of, is_inside
from archmap.lib.plugins.runners.patterns import Pattern, compiled, is_negated
from archmap.lib.plugins.runners.project import Found, Project

ENDINGS = ("ts", "mts", "cts", "js", "mjs", "cjs")
ANY_SCRIPT = "?(c|m)[jt]s?(x)"


def config_name(*tools: str) -> Callable[[str], object]:
    """tool.config.js and its variants: tool.e2e.config.js, tool.config.e2e.js, e2e.tool.config.js."""
    return re.compile(rf"(?:[\w-]+\.)?(?:{'|'.join(tools)})(?:[._-][\w.-]+)?[.-]config[\w.-]*\.[cm]?[jt]s").fullmatch


def leading(project: Project, configs: Sequence[str], usual: Callable[[str], object]) -> list[str]:
    """Less the bases, which are only there for other settings files to extend."""
    bases = {base for config in configs for base in project.scripts.sources(config)[1:]}
    return [config for config in configs if config not in bases or usual(config)]


def installed_only(project: Project, package: str, found: Sequence[Found]) -> Iterator[str]:
    """The packages that depend on a runner, and say nothing more of it."""
    for home in project.packages:
        is_said = any(is_inside(suite.home, home) or is_inside(home, suite.home) for suite in found)
        if package in project.dependencies(home) and not is_said:
            yield home


class Options:
    """One runner's settings, and whether all that was asked of them could be read."""

    def __init__(self, project: Project, path: str, value: Any) -> None:
        self._project = project
        self._path = path
        self._value = value
        self.is_complete = lookup(value, SPREAD) is None
        if any(isinstance(option, Unknown) for option in options(value)):
            self._doubt("")

    def get(self, *keys: str) -> Any:
        return lookup(self._value, *keys)

    def folders(self, key: str, start: str) -> list[str]:
        """One for each branch; `start` where the setting is missing or unknown."""
        given = options(self.get(key))
        known = [place for place in given if isinstance(place, str) and HOLE not in place]
        self.is_complete &= all(place is None or place in known for place in given)
        return list(dict.fromkeys(project_path(start, place) if place in known else start for place in given))

    def wanted(self, key: str, default: Iterable[Pattern], *, as_regex: bool = False) -> list[Pattern]:
        """The patterns of every branch, and the default where one has none or is unknown."""
        value = self.get(*key.split("."))
        patterns: list[Pattern] = list(default) if None in options(value) else []
        for item in items(value):
            if is_negated(item) and item not in self.refused(*key.split(".")):
                continue
            if isinstance(item, str):
                item = Regex(item.replace(HOLE, ".*")) if as_regex else _widened(item)
            if isinstance(item, str | Regex) and compiled(item):
                patterns.append(item)
                continue
            patterns += default
            if not (isinstance(item, Unknown) and "default" in item.name.lower()):  # the library's own list
                self._doubt(key)
        return patterns

    def refused(self, *keys: str) -> list[Pattern]:
        """Only the patterns that hold in every branch."""
        branches = [branch if isinstance(branch, list) else [branch] for branch in options(self.get(*keys))]
        known = (
            item for item in branches[0] if isinstance(item, Regex) or (isinstance(item, str) and HOLE not in item)
        )
        return [item for item in known if all(item in branch for branch in branches)]

    def modules(self, *keys: str) -> list[str]:
        """Each may be given as a name, or as `[name, options]`."""
        names = []
        for key in keys:
            for item in items(self.get(key)):
                names += strings(item[:1] if isinstance(item, list) else item)
                is_unread = item == Unknown() or (isinstance(item, str) and HOLE in item)
                if is_unread and "setup" in key.lower():
                    self._doubt(key)
        return names

    def sources(self) -> list[str]:
        return list(self._project.scripts.sources(self._path)) if self._path else []

    def _doubt(self, key: str) -> None:
        self.is_complete = False
        if not (key and isinstance(self._value, Unknown)):
            self._project.doubt(self._path, key)


def object_values(value: Any) -> list[Any]:
    """In every branch."""
    return [inner for option in options(value) if isinstance(option, dict) for inner in option.values()]


def package_home(project: Project, path: str) -> str:
    return folder_of(project.nearest(folder_of(path), "package.json"))


def _widened(glob: str) -> str:
    """An unknown part may be several folders, or a piece of a name."""
    return re.sub(rf"(?<![^/]){HOLE}(?=/)", "**", glob).replace(HOLE, "*")
