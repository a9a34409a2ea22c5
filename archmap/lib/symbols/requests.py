"""Where a test sends a request, and on which lines its URL is spelled. A URL that is spelled nowhere may be any."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from archmap.lib.model.conventions import Conventions, one_of
from archmap.lib.model.lines import with_lines
from archmap.lib.model.regexes import lazy, offsets_of
from archmap.lib.model.symbols import ANY_ROUTE, BROWSER, FOLLOWS_REDIRECTS
from archmap.lib.symbols.limits import MOST_URL_VARIABLES

_VERBS = "get|post|put|patch|delete|del|head|options|open|request|generic|inject|stream|fetch|w\\w+_connect"
_VERB_CALL = lazy(rf"\.(?:{_VERBS})\(")
_WORD = lazy(r"\w+")
_LITERAL = r"""[rbf]?["'`](?!\$?\{[\w.]+\}[?"'`])"""  # the start of a string that is more than one variable
_VARIABLE = lazy(r"""(?:f?["'`]\$?\{)?(?:(?:self|cls|this)\.)?(\w+)(?:\}[?"'`]| *[,)%;\n]| \+ f?["'`]\?|\.format)""")
_ASSIGNMENT = lazy(r"\b(\w+) *(?::[^=\n]+)?\+?= *(?!=)|\bfor ([\w, ()]+) (?:in|of) |(?:def \w+|function ?\w*)\(([^)]*)")


class Send(Struct, frozen=True, array_like=True, gc=False):
    line: int
    origins: tuple[int | str, ...]  # lines that must spell a route, 0 if unknown; or a name that another file sets
    otherwise: str = ANY_ROUTE  # the node that it leads to when one does not


class _Patterns:
    def __init__(self, conventions: Conventions) -> None:
        # The lookahead spares most words the search for a client's name inside them.
        client = rf"(?=\w++(?:\(|\s*+\.(?:{_VERBS})\())(?i:{one_of(conventions.client_names).pattern})"
        self.send = re.compile(
            rf"""(?:\b{client}(?:\([^\n]*?\))?\s*\.(?:{_VERBS})|\bfetch|\burlopen|getattr\([\w.]*client[^)]*\))\(\s*"""
            r"""(?:["'][A-Z]+["'],\s*|\{[^}]*?\b(?:url|path):\s*|(?:url|path)=)?"""
        )
        self.expects_redirect = re.compile(rf"{one_of(conventions.redirect_assertions).pattern}\(\s*[\w.]*,?\s*")
        calls, drivers = one_of(conventions.browser_calls).pattern, one_of(conventions.browser_drivers).pattern
        self.browses = re.compile(rf"\.{calls}\(|\b{drivers}\b")
        self.unlisted = one_of(conventions.unlisted_requests)
        builder = one_of(conventions.url_builders).pattern
        self.spelled = re.compile(rf"\(?\s*(?:[\w.]*{builder}\w*\(|{_LITERAL})")


_patterns_of = cache(_Patterns)


def sends_in(text: str, conventions: Conventions) -> Iterator[Send]:
    patterns = _patterns_of(conventions)
    for pattern, node in ((patterns.browses, BROWSER), (patterns.unlisted, ANY_ROUTE)):
        yield from (Send(line, (0,), node) for line, _ in with_lines(pattern, text))
    origins: _Origins | None = None
    sent, redirected = with_lines(patterns.send, text, _send_starts(text)), with_lines(patterns.expects_redirect, text)
    for found, node in ((sent, ANY_ROUTE), (redirected, FOLLOWS_REDIRECTS)):
        for line, match in found:
            origins, line = origins or _Origins(text, patterns.spelled), line + match[0].count("\n")
            yield Send(line, tuple(sorted(origins.of(match.end(), line, MOST_URL_VARIABLES), key=str)), node)


def _send_starts(text: str) -> list[int]:
    """Where a request may start, since trying every word is slow. A client is on the line that its verb continues."""
    starts, searched_to = offsets_of(("fetch", "urlopen", "getattr("), text), 0
    for verb in _VERB_CALL.finditer(text):
        end = verb.start()
        while end > searched_to and text[end - 1].isspace():
            end -= 1
        line_start = max(text.rfind("\n", searched_to, end), searched_to)
        starts += (word.start() for word in _WORD.finditer(text, line_start, end))
        searched_to = end
    return sorted(starts)


class _Origins:
    def __init__(self, text: str, spelled: re.Pattern[str]) -> None:
        self._text = text
        self._spelled = spelled
        self._values: dict[str, list[tuple[int, int]]] = {}  # by variable: where each value starts, and its line
        self._known: dict[str, set[int | str]] = {}
        for line, match in with_lines(_ASSIGNMENT, text):
            for name in [match[1]] if match[1] else re.findall(r"\w+", match[2] or match[3]):
                self._values.setdefault(name, []).append((match.end() if match[1] else -1, line))

    def of(self, start: int, line: int, variables_left: int) -> set[int | str]:
        if start < 0 or not variables_left:
            return {0}
        variable = None if self._spelled.match(self._text, start) else _VARIABLE.match(self._text, start)
        if variable is None:
            return {line}
        name = variable[1]
        if name not in self._values:
            return {name}
        if name not in self._known:
            self._known[name] = set()  # `url = url % code` adds nothing
            values = self._values[name]
            self._known[name] = {found for value in values for found in self.of(*value, variables_left - 1)}
        return self._known[name]
