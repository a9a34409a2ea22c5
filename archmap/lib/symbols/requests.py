"""Where a test sends a request, and on which lines its URL is spelled. A URL that is spelled nowhere may be any."""

import re
from collections.abc import Iterator

from msgspec import Struct

from archmap.lib.model.lines import with_lines
from archmap.lib.model.symbols import ANY_ROUTE, BROWSER, FOLLOWS_REDIRECTS
from archmap.lib.symbols.limits import MOST_URL_VARIABLES

_VERBS = "get|post|put|patch|delete|del|head|options|open|request|generic|inject|stream|fetch|w\\w+_connect"
_CLIENT = r"(?i:\w*(?:client|agent|app|api|server|browser|driver)\w*|requests?|httpx?|axios|got|fastify|c)"
_SEND = re.compile(
    rf"""(?:\b{_CLIENT}(?:\([^\n]*?\))?\s*\.(?:{_VERBS})|\bfetch|\burlopen|getattr\([\w.]*client[^)]*\))\(\s*"""
    r"""(?:["'][A-Z]+["'],\s*|\{[^}]*?\b(?:url|path):\s*|(?:url|path)=)?"""
)
_EXPECTS_REDIRECT = re.compile(r"assertRedirects\(\s*[\w.]*,?\s*")
_BROWSES = re.compile(r"\.(?:goto|visit)\(|\b(?:selenium|playwright|puppeteer)\b")
# An administration site's routes are not in the map, and a catch-all route may seem to serve them.
_ROAMS = re.compile(
    r"""\.(?:\w+_(?:dispatch_request|exception)|preprocess_request)\(|live_server|schemathesis|["'`]/?admin[/:]"""
)
_SPELLED = re.compile(r"""\(?\s*(?:[\w.]*(?:reverse|url_for|url_path_for)\w*\(|[rbf]?["'`](?!\$?\{[\w.]+\}[?"'`]))""")
_VARIABLE = re.compile(
    r"""(?:f?["'`]\$?\{)?(?:(?:self|cls|this)\.)?(\w+)(?:\}[?"'`]| *[,)%;\n]| \+ f?["'`]\?|\.format)"""
)
_ASSIGNMENT = re.compile(
    r"\b(\w+) *(?::[^=\n]+)?\+?= *(?!=)|\bfor ([\w, ()]+) (?:in|of) |(?:def \w+|function ?\w*)\(([^)]*)"
)


class Send(Struct, frozen=True, array_like=True, gc=False):
    line: int
    origins: tuple[int | str, ...]  # lines that must spell a route, 0 if unknown; or a name that another file sets
    otherwise: str = ANY_ROUTE  # the node that it leads to when one does not


def sends_in(text: str) -> Iterator[Send]:
    for pattern, node in ((_BROWSES, BROWSER), (_ROAMS, ANY_ROUTE)):
        yield from (Send(line, (0,), node) for line, _ in with_lines(pattern, text))
    origins: _Origins | None = None
    for pattern, node in ((_SEND, ANY_ROUTE), (_EXPECTS_REDIRECT, FOLLOWS_REDIRECTS)):
        for line, match in with_lines(pattern, text):
            origins, line = origins or _Origins(text), line + match[0].count("\n")
            yield Send(line, tuple(sorted(origins.of(match.end(), line, MOST_URL_VARIABLES), key=str)), node)


class _Origins:
    def __init__(self, text: str) -> None:
        self._text = text
        self._values: dict[str, list[tuple[int, int]]] = {}  # by variable: where each value starts, and its line
        self._known: dict[str, set[int | str]] = {}
        for line, match in with_lines(_ASSIGNMENT, text):
            for name in [match[1]] if match[1] else re.findall(r"\w+", match[2] or match[3]):
                self._values.setdefault(name, []).append((match.end() if match[1] else -1, line))

    def of(self, start: int, line: int, variables_left: int) -> set[int | str]:
        if start < 0 or not variables_left:
            return {0}
        variable = None if _SPELLED.match(self._text, start) else _VARIABLE.match(self._text, start)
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
