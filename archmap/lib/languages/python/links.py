"""The URLs and route names in Python text, put together as its `+`, `%`, `.format` and f-strings would."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from archmap.lib.model.facts import HOLE, ROUTE_NAME, Mention
from archmap.lib.model.regexes import lazy, matches_at, offsets_of
from archmap.lib.model.secrets import masked

_NAMING = r"reverse|reverse_lazy|redirect|redirect_to|resolve_url|url_for|url_path_for"
_NAMING_CALL = lazy(rf"(?:\w*_)?(?:{_NAMING})")  # with wrappers such as `absolute_reverse`
_NAMING_KEYWORD = lazy(r"(?i)\w*(?:pattern|view|url|route)_?name|login_view|\w*(?:login|redirect)_url")
_NAMING_STARTS = ("reverse", "redirect", "resolve_url", "url_")
_COMPUTED_NAME = lazy(rf"(?:{_NAMING})\(\s*[\w.]+\s*[,)\[]")
_BRACKETS = r"(?:\((?:[^()]|\([^()]*\))*+\)|\[[^\[\]]*+\])"
_OPERAND = rf"(?:\w[\w.]*+|{_BRACKETS})(?:\.\w+|{_BRACKETS})*+"
_FILLED = lazy(rf"\s*%\s*{_OPERAND}|\.format{_BRACKETS}")
_LISTED = lazy(r"""(?:[,:] |.[\[{])(?:"[^"\\]*+"|'[^'\\]*+')[,:)\]}]""")  # joined to nothing, and after no name
_MAY_GO_ON = lazy(r"""\s*+[%+\\]|\.format|[ \t]*+[rfRF]{0,2}["']""")
_NEXT_STRING = lazy(r"""[ \t]*(?:\s*\+\s*|\\\n\s*)?[rfRF]{0,2}(?=["'])""")
_NEXT_OPERAND = lazy(rf"\s*\+\s*{_OPERAND}")
# Matched on reversed text: the string's prefix, what it is added to, the keyword or variable, the function.
_BEFORE = lazy(r"([rbfuRBFU]{0,2})(?:\s*\+\s*([\w.]*))?(?:\s*=\s*([\w.]+))?(?:\s*\((\w+))?")
_FIELD = lazy(r"\{([^{}]*)\}")
_PERCENT_FIELD = lazy(r"%(?:\(\w+\))?[sdir]")
_LINK_KEYWORDS = ("", "url", "path", "name", "to", "endpoint", "viewname")
_NAME = lazy(rf"[\w.:{HOLE}-]+")
_PUNCTUATED = lazy(r"[/.:{-]")
_LONGEST = 300
_LOOKED_BACK = 120


def links(text: str, strings: Sequence[re.Match[str]]) -> Iterator[Mention]:
    """A route's name has the callee `ROUTE_NAME` where a call shows it to be one. `strings` come from the lexer."""
    has_names = any(word in text for word in ("reverse", "redirect", "url_", "_url", "_URL", "_name", "login_view"))
    has_computed = has_names and any(matches_at(_COMPUTED_NAME, text, offsets_of(_NAMING_STARTS, text)))
    variables: dict[str, tuple[str, int]] = {}
    line, counted_to, read_to = 1, 0, 0
    backwards, size = text[::-1], len(text)
    for position, match in enumerate(strings):
        content, start = match[1] or match[2], match.start()
        if not content or start < read_to:
            continue
        is_punctuated = not content.isidentifier() and _PUNCTUATED.search(content)
        if not is_punctuated and not has_computed and (not has_names or (start > 1 and _LISTED.match(text, start - 2))):
            continue
        before = _BEFORE.match(backwards, size - start, size - start + _LOOKED_BACK)
        assert before is not None
        is_formatted, added_to, keyword, callee, is_named = _surroundings(before.groups())
        whole = content
        if is_formatted or added_to is not None or _MAY_GO_ON.match(text, match.end()):
            whole, read_to = _joined(text, strings, position)
            if added_to is not None:
                whole = _value_of(added_to, variables, text, start) + whole
            elif is_formatted and (first := _FIELD.match(content)):
                whole = _value_of(first[1], variables, text, start) + whole[1:]
        elif not (is_punctuated or is_named or has_computed):
            continue
        if keyword and not callee and "/" in whole:
            variables[keyword] = (whole, start)
        whole = whole.partition("?")[0] if "/" in whole else whole
        if len(whole) > _LONGEST or len(whole.split(None, 1)) != 1:
            continue
        callee = callee if keyword in _LINK_KEYWORDS else ""
        if "/" not in whole:
            if not _NAME.fullmatch(whole) or not (is_named or has_computed or _PUNCTUATED.search(whole)):
                continue
            callee = ROUTE_NAME if is_named else ""
        line, counted_to = line + text.count("\n", counted_to, start), start
        yield Mention(masked(whole), line, callee)


@lru_cache(maxsize=16_384)
def _surroundings(before: tuple[str | None, ...]) -> tuple[bool, str | None, str, str, bool]:
    """From the groups of `_BEFORE`. The first tells an f-string, and the last the place of a route's name."""
    prefix, added_to, keyword, callee = (part and part[::-1] for part in before)
    keyword, callee = keyword or "", callee or ""
    is_named = (callee and keyword in _LINK_KEYWORDS and _NAMING_CALL.fullmatch(callee)) or (
        keyword and _NAMING_KEYWORD.fullmatch(keyword)
    )
    return "f" in (prefix or "").lower(), added_to, keyword, callee, bool(is_named)


def _joined(text: str, strings: Sequence[re.Match[str]], position: int) -> tuple[str, int]:
    """A string with all that is added after it, and where its last piece ends."""
    whole = ""
    while True:
        match = strings[position]
        piece, end = match[1] or match[2] or "", match.end()
        filled = _FILLED.match(text, end)
        if "{" in piece and (filled or text[max(0, match.start() - 2) : match.start()].lower().rstrip("r")[-1:] == "f"):
            piece = _FIELD.sub(HOLE, piece)
        whole += _PERCENT_FIELD.sub(HOLE, piece) if filled else piece
        end = filled.end() if filled else end
        while not (following := _NEXT_STRING.match(text, end)) and (operand := _NEXT_OPERAND.match(text, end)):
            whole, end = whole + HOLE, operand.end()
        while position < len(strings) and strings[position].start() < end:
            position += 1
        if not following or position == len(strings) or strings[position].start() != following.end():
            return whole, match.end()


def _value_of(name: str, variables: dict[str, tuple[str, int]], text: str, position: int) -> str:
    """The URL last given to a variable, if it surely still holds it."""
    value, given_at = variables.get(name, (HOLE, position))
    is_local = "." not in name and not name.isupper()
    is_stale = text.find(f"{name} = ", given_at, position - len(name) - 8) >= 0
    return HOLE if is_stale or (is_local and text.find("def ", given_at, position) >= 0) else value
