"""gitignore-style patterns: those of the settings, and those of .gitignore files where git cannot be asked."""

import re
from collections.abc import Iterable

from archmap.lib.model.paths import folder_of
from archmap.lib.model.patterns import Patterns, patterns
from archmap.lib.model.settings import Settings


class Gitignore:
    """One .gitignore file. As in git, a line decides only for the entry that it matches, not for what lies in it."""

    def __init__(self, prefix: str, text: str) -> None:
        self._prefix = prefix
        self._rules = [
            (re.compile(pattern.regex), bool(pattern.include), line.rstrip().endswith("/"))
            for line in reversed(text.splitlines())
            for pattern in patterns([re.sub(r"/\s*$", "", line)]).patterns
            if pattern.include is not None
        ]

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        name = path[len(self._prefix) :]
        for expression, ignores, wants_folder in self._rules:
            found = (is_folder or not wants_folder) and expression.search(name)
            if found and not found.lastgroup:  # the group marks a match of a folder above
                return ignores
        return None


def is_ignored(path: str, gitignores: Iterable[Gitignore], *, is_folder: bool = False) -> bool:
    """`gitignores` are those above the path, the innermost first."""
    verdicts = (gitignore.verdict(path, is_folder=is_folder) for gitignore in gitignores)
    return next((verdict for verdict in verdicts if verdict is not None), False)


class Choices:
    """`exclude` wins over `include`, which wins over git and the defaults."""

    def __init__(self, settings: Settings) -> None:
        self._included = [line.removeprefix("./").lstrip("/") for line in settings.include]
        self.includes = Patterns(settings.include)
        self.excludes = Patterns(settings.exclude)

    def names(self, folder: str) -> bool:
        """Whether `include` means this very folder. Inside an included one the defaults still hold."""
        return self.includes(f"{folder}/") and not self.includes(f"{folder_of(folder)}/")

    def includes_below(self, folder: str) -> bool:
        return any(line.startswith(f"{folder}/") for line in self._included)
