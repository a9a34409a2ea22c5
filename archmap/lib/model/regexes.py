"""Regular expressions that cost nothing until they are used, and a quick way through a long text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, AnyStr, cast


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Compiled on first use, since compiling all of a module's takes longer than a small run. Use it by its methods."""
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def offsets_of(words: Iterable[AnyStr], text: AnyStr) -> list[int]:
    """Where any of the words starts, in order. A pattern of several alternatives finds them many times slower."""
    offsets = []
    for word in words:
        at = -1
        while (at := text.find(word, at + 1)) >= 0:
            offsets.append(at)
    return sorted(offsets)


def matches_at(pattern: re.Pattern[AnyStr], text: AnyStr, offsets: Iterable[int]) -> Iterator[re.Match[AnyStr]]:
    """As `finditer`, for a pattern that can only match from these offsets."""
    end = 0
    for offset in offsets:
        if offset >= end and (found := pattern.match(text, offset)):
            end = found.end()
            yield found
