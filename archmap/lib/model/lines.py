"""Matches in a text, with their line numbers."""

import re
from collections.abc import Iterator


def with_lines(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, counted_to = 1, 0
    for match in pattern.finditer(text):
        line, counted_to = line + text.count("\n", counted_to, match.start()), match.start()
        yield line, match
