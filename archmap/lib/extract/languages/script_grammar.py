"""Parses JS and TS. Valid code that the grammar rejects is respelled, each byte keeping its place."""

import re
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Parser
from tree_sitter import Node as Syntax

# An object type on a template's tag, `export type *`, and variance.
_TO_BLANK = re.compile(
    rb"(?<=[\w)])<[\s\w&|.<>,\"]{0,200}+\{[^`]{0,3000}?>(?=`)"
    rb"|(?<=export )type(?= \*)|(?<=[<,])\s*(?:in out|in|out)(?= [A-Z])"
)
# In JSX text, `&` is taken to start an entity. Elsewhere `|` parses just as it does.
_AMPERSAND = re.compile(rb"&(?!#?\w+;)")
# With no separator before it, an index signature is taken to index the previous member's type.
_BEFORE_INDEX_SIGNATURE = re.compile(rb"(?<=[^{;,\s])(\n+[ \t]*)[ \t](?=\[\w+: ?\w+\]\??:)")


def parsed(source: bytes, with_jsx: bool) -> Syntax:
    root = _parser(with_jsx).parse(source).root_node
    if not root.has_error:
        return root
    respelled = _TO_BLANK.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]), source)
    respelled = _BEFORE_INDEX_SIGNATURE.sub(rb"\1;", _AMPERSAND.sub(b"|", respelled) if with_jsx else respelled)
    retried = root if respelled == source else _parser(with_jsx).parse(respelled).root_node
    return root if retried.has_error else retried


@cache
def _parser(with_jsx: bool) -> Parser:
    grammars = tree_sitter_typescript
    return Parser(Language(grammars.language_tsx() if with_jsx else grammars.language_typescript()))
