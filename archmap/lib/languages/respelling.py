"""Parses valid code that a grammar rejects, by respelling it so that each byte and line keeps its place.

Only the tree's shape comes from the respelled code. Names and strings are still read from the source.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from tree_sitter import Node as Syntax
from tree_sitter import Parser

from archmap.lib.languages.lowering import first_fault

# A pattern, and what overwrites each of its groups. The last byte of that is repeated to fill the group.
Respellings = Mapping[bytes, bytes]
_Edit = tuple[int, int, bytes]

BLANK = b" "
_RETRIED_BYTES = 300_000


def parsed(parser: Parser, source: bytes, respellings: Respellings, code_of: Callable[[Syntax], bytes]) -> Syntax:
    """The patterns are matched on `code_of(root)`: the source with its prose blanked."""
    root = parser.parse(source).root_node
    if not root.has_error:
        return root
    code = code_of(root)
    groups = [edits for pattern, fill in respellings.items() if (edits := _edits(pattern, fill, code))]
    attempts = [groups] if groups else []
    if len(groups) > 1 and len(source) < _RETRIED_BYTES:  # a pattern may have matched what it was not meant for
        attempts += ([edits for edits in groups if edits is not spared] for spared in groups)
    for attempt in attempts:
        retried = parser.parse(overwritten(source, (edit for edits in attempt for edit in edits))).root_node
        if not retried.has_error:
            return retried
        root = max(root, retried, key=first_fault)
    return root


def overwritten(source: bytes, edits: Iterable[_Edit]) -> bytes:
    result = bytearray(source)
    for start, end, fill in edits:
        filled = fill.ljust(end - start, fill[-1:])
        result[start:end] = (
            old if old == ord("\n") else new for old, new in zip(source[start:end], filled, strict=False)
        )
    return bytes(result)


def _edits(pattern: bytes, fill: bytes, code: bytes) -> list[_Edit]:
    spans = (found.span(n + 1) for found in re.finditer(pattern, code) for n in range(found.re.groups))
    return [(start, end, fill) for start, end in spans if start < end]
