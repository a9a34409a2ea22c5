"""Parses Python, also where it is newer than tree-sitter's grammar."""

import re
from functools import cache

import tree_sitter_python
from tree_sitter import Language, Parser
from tree_sitter import Node as Syntax

from archmap.lib.languages import respelling
from archmap.lib.languages.respelling import BLANK, Respellings
from archmap.lib.model.regexes import lazy

STRING_OR_COMMENT = lazy(
    r'''#.*|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""|\'\'\'(?:[^'\\]++|\\[\s\S]|'(?!''))*+\'\'\''''
    r"""|"((?:[^"\\\n]++|\\.)*+)"|'((?:[^'\\\n]++|\\.)*+)'"""
)
_IN_BRACKETS = rb"(?:[^\[\]]|\[" * 5 + rb"[^\[\]]*+" + rb"\])*+" * 5
_RESPELLINGS: Respellings = {
    rb"\b(?:def|class|type)\s+\w+\s*\[\s*\**\w+(%b)\]" % _IN_BRACKETS: BLANK,  # defaults of type parameters
    rb"(?:[=,\[]|\b(?:return|yield|in))\s*(\*)(?=[\[({\"'])": BLANK,  # a starred literal outside a call
    rb"(?m)^[ \t]*(lazy )(?=import |from )": b"pass;",
    rb"(?:[-+/%|&=]|[a-z)]\.|\s(?:and|or|in|is|not|if|else))[ \t]*\n( +)": b"\t",  # a dedented continuation
}
_IMPORT = lazy(rb"(?m)^[ \t]*((?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^()]*\)|(?:\\\n|[^\n;])*))")


def parsed(source: bytes) -> Syntax:
    return respelling.parsed(_parser(), source, _RESPELLINGS, lambda _: _code_of(source))


def only_imports(source: bytes) -> Syntax:
    """The import statements alone, each in its place, for a file in which an error may have hidden some."""
    code = _code_of(source)
    kept = bytearray(re.sub(rb"[^\n]", BLANK, code))
    for found in _IMPORT.finditer(code):
        kept[found.start() : found.end()] = found[0]
    return _parser().parse(bytes(kept)).root_node


def _code_of(source: bytes) -> bytes:
    """Comments are blanked, and strings but for their first byte."""
    found = STRING_OR_COMMENT.finditer(source.decode("latin-1"))  # one character a byte
    return respelling.overwritten(source, ((f.start() + (f[0][0] != "#"), f.end(), BLANK) for f in found))


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_python.language()))
