"""Masks the literals in a piece of code by what they are assigned to, compared with or passed to.

The text is Python, JS, SQL or prose that quotes them, and may be cut anywhere, so it is scanned and not parsed.
"""

import re
from collections.abc import Callable

from msgspec import Struct

from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets.names import Secrecy, secrecy, within
from archmap.lib.model.secrets.shapes import MASK, is_secret

_TOKEN = lazy(
    r"""(?<![A-Za-z0-9_])[rbfuRBFUNE]{0,2}(?P<quote>"{3}|'{3}|["'`])(?P<text>(?:\\.?|[^\\])*?)(?:(?P=quote)|$)"""
    r"|(?P<number>\d{4,}\b)|(?P<name>\w+)|(?P<sign>[=!]==?|<>|:=|=>|->|&&|\|\||\?\?|[][(){},;:=<>?：])",
    re.DOTALL,
)
_COMPARISONS = frozenset({"==", "===", "!=", "!==", "<>", "in", "is", "like"})
_ASSIGNMENTS = frozenset({"=", ":", ":=", "："})
_ALTERNATIVES = frozenset({"or", "||", "??"})
_ENDS = frozenset({",", ";", "and", "&&", "if", "return", "raise", "throw", "?", "=>", "->", "<", ">", "when", "then"})
# Names that hand on the value that they are given, or that they are a member of.
_TRANSPARENT = lazy(
    r"not|await|new|default|value|data|str|string|bytes|buffer|from|tostring|trim|[lr]?strip|lower|upper|to\w+case"
    r"|(?:en|de)code|b64\w+|secret(?:str|bytes)|get_secret_value|field|query|form|body|set|frozenset|tuple|list|dict"
)
_LOOKUP = lazy(r"get|getenv|env|config|pop|setdefault|getattr|(?:get|set|add|put)_?(?:header|item|env)|header")
_COMPARES = lazy(r"compare_?digest|timingsafeequal|constant_time_compare|safe_?(?:str_cmp|compare|equal)")
_TAKES_SECRET = lazy(
    r"(?:check|verify|set|hash|make|compare|generate)_?(?:password|pw|token|secret)(?:_hash)?|login|authenticate"
    r"|\w*(?:basic|digest)_?auth|\w*credentials?|fernet|createhmac|(?:jwt|jsonwebtoken|hmac|bcrypt)\.\w+"
)
_MAY_TAKE_SECRET = lazy(r"auth|connect|client|sign|crypt|cipher|serializer|session|cookie|equal")
_SEARCHES = frozenset({"includes", "has", "indexof"})
_SQL_PASSWORD = lazy(r"(?:\bPASSWORD|(?i:\b(?:with|encrypted|login) password|\bidentified by)) $")
_HEADERS = frozenset({"headers", "header", "cookies", "meta", "getheader", "get_header"})
_PUBLIC_HEADER = lazy(
    r"(?i)content|accept|agent|origin|host|refer|requested|forwarded|event|version|upgrade|connection|encoding|method"
    r"|type|cache|fetch|^hx|lang|theme|addr|action|state"
)
_KEY_FOLLOWS = lazy(r"\s*:")
_MEMBER_BEFORE = lazy(r"(\w{1,40})\??\.$")


class _Bracket(Struct):
    """An open bracket, and the clause that is being read inside it."""

    sign: str = ""
    callee: str = ""  # in lower case; empty unless the bracket is a call's or a subscript's
    owner: str = ""  # the name before the callee
    outer: Secrecy = Secrecy.UNKNOWN  # of the items that have no name of their own
    position: int = 0
    key: str | None = None  # what is looked up: `headers["X"]`, `getenv("X", "default")`
    subject: str = ""  # the last name
    is_header: bool = False  # whether the subject was looked up in a request's headers
    target: Secrecy | None = None  # of what is being assigned or compared
    compares: bool = False
    literal: re.Match[str] | None = None  # the last token, if it is a literal
    items: list[re.Match[str]] = []  # its own literals
    listed: list[re.Match[str]] = []  # those of the last list: `["a", "b"].includes(token)`
    compared: re.Match[str] | None = None  # a literal that came before its `==`

    @property
    def is_lookup(self) -> bool:
        return bool(self.callee and (self.sign == "[" or _LOOKUP.fullmatch(self.callee)))

    @property
    def secrecy(self) -> Secrecy:
        if self.is_header and not _PUBLIC_HEADER.search(self.subject):
            return Secrecy.CERTAIN
        return secrecy(self.subject)


def masked_literals(text: str, masked: Callable[[str], str]) -> str:
    """`masked` is applied to the literals that are kept, which may quote code in turn."""
    scan = _Scan(text, masked)
    for token in _TOKEN.finditer(text):
        scan.read(token)
    for bracket in scan.brackets:
        scan.end_clause(bracket)
    for (start, end), shown in sorted(scan.edits.items(), reverse=True):
        text = text[:start] + shown + text[end:]
    return text


class _Scan:
    def __init__(self, text: str, masked: Callable[[str], str]) -> None:
        self.brackets = [_Bracket()]
        self.edits: dict[tuple[int, int], str] = {}
        self._text = text
        self._masked = masked
        self._previous: re.Match[str] | None = None

    def read(self, token: re.Match[str]) -> None:
        at, word = self.brackets[-1], token[0].lower()
        literal, at.literal = at.literal, None
        if token["quote"] or token["number"]:
            self._literal(at, token)
        elif word in _COMPARISONS:
            at.target, at.compares = at.secrecy, True
            at.compared = literal if word != "in" else None
        elif word in _ASSIGNMENTS:
            self._assignment(at, literal if word == "=" else None)
        elif word in _ALTERNATIVES and not at.compares:
            at.target = max(at.secrecy, at.outer if at.target is None else at.target)
        elif word in _ENDS or word in _ALTERNATIVES:
            self.end_clause(at)
            at.position += word == ","
        elif word in ("(", "[", "{"):
            self._open(at, token)
        elif word in (")", "]", "}"):
            self._close()
        elif not _TRANSPARENT.fullmatch(word) and not _LOOKUP.fullmatch(word):
            at.subject, at.is_header = token[0], at.subject.lower() in _HEADERS
        self._previous = token

    def end_clause(self, at: _Bracket) -> None:
        if at.compared:
            self._judge(at.compared, at.secrecy)
        at.subject, at.target, at.compared = "", None, None
        at.compares = at.is_header = False

    def _assignment(self, at: _Bracket, literal: re.Match[str] | None) -> None:
        at.compared = literal  # SQL compares with `=`
        if at.target is None:
            is_default = at.callee and not at.subject
            at.target = at.outer if is_default else within(Secrecy.UNKNOWN if at.callee else at.outer, at.subject)
        elif not self._is_annotation(at):
            at.target = max(at.target, secrecy(at.subject))

    @staticmethod
    def _is_annotation(at: _Bracket) -> bool:
        return at.subject.istitle() or (at.subject[:1].isupper() and not at.subject.isupper())

    def _literal(self, at: _Bracket, token: re.Match[str]) -> None:
        at.literal, value = token, token["text"] or ""
        at.items.append(token)
        ends_pair = " " not in value and self._text.startswith(")", token.end())
        level = at.outer if at.target is None else at.target
        if token["quote"] != "`" and _SQL_PASSWORD.search(self._text, max(0, token.start() - 20), token.start()):
            level = Secrecy.CERTAIN
        elif at.is_lookup and at.key is None and at.target is None:
            at.key, level = value, Secrecy.UNKNOWN
        elif at.target is None and at.sign == "{" and _KEY_FOLLOWS.match(self._text, token.end()):
            at.subject, level = value, Secrecy.UNKNOWN
        elif at.target is None and at.position == 1 and at.key is not None and (at.is_lookup or ends_pair):
            level = max(level, secrecy(at.key))
        elif at.target is None and at.position == 0 and at.sign != "{" and value.replace("-", "_").isidentifier():
            if secrecy(value) is Secrecy.CERTAIN and at.sign == "(":
                at.key = value  # a pair, as in `option("password", "x")`
            at.subject = value
        self._judge(token, level)

    def _judge(self, token: re.Match[str], level: Secrecy) -> None:
        if token["number"]:
            if level is Secrecy.CERTAIN and not self.brackets[-1].callee.startswith(("jwt", "bcrypt")):
                self.edits[token.span()] = MASK
        elif token["quote"] != "`" or level >= Secrecy.POSSIBLE or not token["text"].isidentifier():
            value = token["text"]
            self.edits[token.span("text")] = MASK if is_secret(value, level) else self._masked(value)

    def _open(self, at: _Bracket, token: re.Match[str]) -> None:
        before, held = self._previous, at.outer if at.target is None else at.target
        is_attached = before and before.end() == token.start() and token[0] != "{"
        if not (before and is_attached and (before["name"] or before[0] in ")]")) or before[0].lower() in _COMPARISONS:
            self.brackets.append(_Bracket(token[0], outer=held))
            return
        member = _MEMBER_BEFORE.search(self._text, max(0, before.start() - 42), before.start())
        callee, owner = before[0].lower(), member[1].lower() if member else ""
        if token[0] == "[":
            held = Secrecy.UNKNOWN
        elif any(map(_TAKES_SECRET.fullmatch, (callee, f"{owner}.{callee}"))) or _COMPARES.fullmatch(callee):
            held = Secrecy.CERTAIN
        elif _MAY_TAKE_SECRET.search(callee):
            held = Secrecy.POSSIBLE
        elif not _TRANSPARENT.fullmatch(callee) and not _LOOKUP.fullmatch(callee):
            held = min(max(held, Secrecy.UNKNOWN), Secrecy.POSSIBLE)
        self.brackets.append(_Bracket(token[0], callee, owner, held))

    def _close(self) -> None:
        inner = self.brackets[-1]
        subject, is_header, level = inner.subject, inner.is_header, inner.secrecy
        self.end_clause(inner)
        if len(self.brackets) == 1:
            return
        self.brackets.pop()
        at = self.brackets[-1]
        for item in at.listed if inner.callee in _SEARCHES and level >= Secrecy.POSSIBLE else ():
            self._judge(item, level)
        at.listed = inner.items
        if inner.is_lookup and inner.key is not None:
            is_express = inner.owner in ("req", "ctx") and inner.callee == "get"
            at.subject, at.is_header = inner.key, is_express or bool(_HEADERS & {inner.callee, inner.owner})
        elif subject and (not inner.callee or _TRANSPARENT.fullmatch(inner.callee) or _LOOKUP.fullmatch(inner.callee)):
            at.subject, at.is_header = subject, is_header
