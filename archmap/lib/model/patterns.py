"""The gitignore-style patterns in which settings name files."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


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


class Patterns:
    """Tells whether a path matches a setting. An empty setting costs nothing."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._spec = patterns(line.removeprefix("./") for line in lines) if lines else None

    @classmethod
    def of(cls, line: str) -> "Patterns":
        return cls([line])

    def __call__(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(path)
