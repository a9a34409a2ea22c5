"""Matches in a text, with their line numbers."""

import re
from collections.abc import Iterable, Iterator

from archmap.lib.model.regexes import matches_at


def with_lines(
    pattern: re.Pattern[str], text: str, offsets: Iterable[int] | None = None
) -> Iterator[tuple[int, re.Match[str]]]:
    """See `matches_at` for the offsets."""
    line, counted_to = 1, 0
    for match in pattern.finditer(text) if offsets is None else matches_at(pattern, text, offsets):
        line, counted_to = line + text.count("\n", counted_to, match.start()), match.start()
        yield line, match
