"""Which files and folders are left out."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from archmap.lib.model.settings import Settings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER_SOURCE = frozenset({"node_modules", "bower_components", "__pycache__", "site-packages", "__pypackages__"})
_GENERATED = frozenset(
    {"dist", "build", "out", "target", "coverage", "htmlcov", "storybook-static", "_build", "vendor"}
)
_MINIFIED_NAME = re.compile(r"(?i)[.-](?:min|bundle|chunk)\.[cm]?js$")
_MINIFIED_BYTES = 5_000
_MINIFIED_LINE_LENGTH = 500

Gitignores = tuple[tuple[str, "GitIgnoreSpec"], ...]  # (folder prefix, patterns), the innermost first


def patterns(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Compile gitignore lines; like git, pass over a malformed one."""
    from pathspec import GitIgnoreSpec

    compiled: list[Any] = []
    for line in lines:
        try:
            compiled += GitIgnoreSpec.from_lines([line]).patterns
        except (ValueError, re.error):
            continue
    return GitIgnoreSpec(compiled)


def is_minified(path: str, text: str) -> bool:
    is_script = path.lower().endswith((".js", ".mjs", ".cjs"))
    return is_script and len(text) > max(_MINIFIED_BYTES, _MINIFIED_LINE_LENGTH * (text.count("\n") + 1))


class IgnoreRules:
    """`exclude` wins over `include`, which wins over .gitignore and the defaults."""

    def __init__(self, settings: Settings) -> None:
        self._include_lines = [line.removeprefix("./") for line in settings.include]
        self._include = patterns(self._include_lines) if settings.include else None
        self._exclude = patterns(line.removeprefix("./") for line in settings.exclude) if settings.exclude else None

    def excludes(self, path: str) -> bool:
        return self._exclude is not None and self._exclude.match_file(path)

    def includes(self, path: str) -> bool:
        return self._include is not None and self._include.match_file(path)

    def includes_below(self, folder: str) -> bool:
        """Whether an `include` pattern names a place inside a folder that is otherwise left out."""
        return any(line.lstrip("/").startswith(folder) for line in self._include_lines)

    def ignores_file(self, path: str, gitignores: Gitignores) -> bool:
        return _MINIFIED_NAME.search(path) is not None or _gitignored(path, gitignores)

    def ignores_folder(self, folder: str, location: str, gitignores: Gitignores) -> bool:
        name = os.path.basename(location)
        if name.startswith(".") or name in _NEVER_SOURCE or name.endswith(".egg-info"):
            return True
        if name in _GENERATED and not os.path.exists(os.path.join(location, "__init__.py")):
            return True
        return _gitignored(folder, gitignores)


def _gitignored(path: str, gitignores: Gitignores) -> bool:
    for prefix, spec in gitignores:
        verdict = spec.check_file(path[len(prefix) :]).include
        if verdict is not None:
            return verdict
    return False
