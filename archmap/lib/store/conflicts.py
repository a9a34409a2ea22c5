"""What a git merge leaves in a file: conflict markers, or the lines of both sides one after the other."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator

from archmap.lib.model.regexes import lazy

_MARKER = lazy(rb"(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,}")
_EDGE = lazy(rb"(?m)^(?:<{7,}|>{7,})(?: |\r?$)")  # a line of = alone may underline a heading
_SIDE = rb"((?:(?![<|=>]{7}).*\n)*)"
_INNERMOST = lazy(rb"(?m)^<{7,}.*\n%b(?:\|{7,}.*\n%b)?={7,}\n%b>{7,}.*\n?" % (_SIDE, _SIDE, _SIDE))
_INDENTED_JSON = lazy(rb'[{[]\n(?:(?: +[-"{}[\]\w].*|[{}[\]])\n)*[}\]]\n')


def has_markers(content: bytes) -> bool:
    return (b"<<<<<<<" in content or b">>>>>>>" in content) and _EDGE.search(_plain(content)) is not None


def is_marker(line: bytes) -> bool:
    return _MARKER.fullmatch(line) is not None


def is_merged(content: bytes) -> bool:
    """Whether a JSON file holds two versions. Unlike damage, a union merge keeps every line whole."""
    if has_markers(content):
        return True
    try:
        json.loads(content, object_pairs_hook=_refuse_repeats)
    except (ValueError, RecursionError):
        return _INDENTED_JSON.fullmatch(_plain(content)) is not None
    return False


def sides(content: bytes) -> Iterator[bytes]:
    """The file as each side would have it. Conflicts nest when one was committed and merged again."""
    content = _plain(content)
    if not _INNERMOST.search(content):
        yield content
        return
    for side in (rb"\1", rb"\3"):
        yield from sides(_INNERMOST.sub(side, content))


def _plain(content: bytes) -> bytes:
    return content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
