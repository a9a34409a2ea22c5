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
    rb"\n( +)(?=else\b(?!\s*:))": b"\t",  # the same in a conditional expression
    rb"(#+)": BLANK,  # a dedented comment inside brackets is taken for the end of the block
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
    """Strings are blanked but for their first byte, and comments too. One on a line of its own is all `#`."""
    edits = []
    for found in STRING_OR_COMMENT.finditer(source.decode("latin-1")):  # one character a byte
        start, end = found.span()
        is_comment = found[0][0] == "#"
        is_alone = is_comment and not source[source.rfind(b"\n", 0, start) + 1 : start].strip()
        edits.append((start + (not is_comment), end, b"#" if is_alone else BLANK))
    return respelling.overwritten(source, edits)


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_python.language()))
