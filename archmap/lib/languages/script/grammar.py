"""Parses JS and TS, also where they are newer than tree-sitter's grammars."""

from collections.abc import Iterator
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Parser
from tree_sitter import Node as Syntax

from archmap.lib.languages import respelling
from archmap.lib.languages.respelling import BLANK, Respellings

_NAME = b"_"
_IMPORT_CALL = rb"""import\(\s*["'][^"'\n]*["']\s*(?:,[^()]{0,200})?\)"""
_MODIFIER = rb"(?:public|protected|private|static|abstract|override|readonly|declare|accessor)"
_LIKE_IN = rb"in(?:stanceof)?(?:[\d_$][\w$]*)?"  # the grammar ends these operators at any character but a letter
_TYPESCRIPT: Respellings = {
    # Modules: attributes on a re-export, `export type *`, phases, `export import`, and `export name from`.
    rb"""\bfrom\s*["'][^"'\n]*["'][ \t]*((?:with|assert)\s*\{[^{}]*\})""": BLANK,
    rb"\bexport (type)\s+\*|\bimport (defer(?=\s+\*)|source(?=\s+[\w$]+\s+from\b))": BLANK,
    rb"\bimport(\.(?:defer|source))\(|\b(export)\s+import\s+(type\s+)?[\w$]+\s*=\s*require\b": BLANK,
    rb"""\bexport\s+([\w$]+)\s+from\s*["']""": b"* ",
    # An import type before type arguments or brackets, or as a type argument.
    rb"\b(?:typeof|keyof)\s+(%b)|\b(%b)(?=(?:\.(?!then\b|catch\b)[\w$]+)+[<>\[])" % (_IMPORT_CALL, _IMPORT_CALL): _NAME,
    # Type arguments: variance, those of a template's tag, and a generic function type as the first one.
    rb"[<,]\s*(in out|in|out)\s+(?!(?:extends|in|of|as)\b)[\w$]+\s*(?=[,>=]|extends\b)": BLANK,
    rb"(?<=[\w)])(<(?:[\s\w&|.<>,\"'\[\]]{0,200}+\{[^`]{0,3000}?>|[\s\w&|.<>,\"'\[\]]{1,200}+(?<=>)))(?=`)": BLANK,
    rb"(?<=\w)<(<[^()]{1,200}>)\(": BLANK,
    # With no separator before it, a call or index signature is taken to continue the previous member's type.
    rb"""(?:[\w$\])}"'`]|(?<!=)>)\s*\n[ \t]*([ \t])(?=<[\w$\n]|\[\w+: [^\]\n]+\]\??:|%b\??:)""" % _LIKE_IN: b";",
    # Modifiers in an order that the grammar lacks. It needs `abstract`, and `static` tells how a method is called.
    rb"\b%b\s+(override\s+)(?=[\w$#\[])" % _MODIFIER: BLANK,
    rb"\b(accessor|declare)[ \t]+(?=(?:%b\s+)*[\w$#]+[?!]?\s*[:=;\n])" % _MODIFIER: BLANK,
    rb"\b((?:await\s+)?using)[ \t]+(?=[\w$]+\s*(?:[:=]|of\b))": b"let ",
    # Words that are keywords only elsewhere.
    rb"\b(using|abstract|accessor)(?=\??\s*[:=(.,)])|[\[,]\s*(string|number|boolean|symbol|object|any)\??:": _NAME,
    rb"\n[ \t]*(as|satisfies)(?=[.\[]|\s*=)|\b(?:let|const|var) (as|satisfies)\b": _NAME,
    # Declarations: a nameless default function with no body, and `global` inside a module.
    rb"\bexport\s+(default\s+(?:async\s+)?function\s*)(?=[<(])": b"function _",
    rb"(?:\n[ \t]|[{;])\s*(global)\s*\{": BLANK,
}
# In JSX text, `&` is taken to start an entity. Elsewhere `|` parses just as it does.
_JSX: Respellings = {**_TYPESCRIPT, rb"(&)(?!#?\w+;)": b"|"}
# The commonest of what Flow's types have and TypeScript's lack.
_FLOW: Respellings = {
    **_JSX,
    rb"(?:[:<,=|&(]|=>)\s*(\?)(?=[\w$({\['])|\w(<>)": BLANK,  # a maybe type, and no type arguments
    rb"[{|;,<]\s*(?:static\s+)?([+-])(?=[\w$]+\??\s*[:,>]|\[\w*:)": BLANK,  # variance
    rb"\{(\|)|(\|)\}|(\.\.\.,?)\s*\}|\bimport\s+(typeof)\b|\b(opaque)\s+type\b": BLANK,
    rb"(?:\btype\s[^=;]{1,200}=\s*(?:[\w$]+<)?|Read[oO]nly<)\{\|?\s*((?:\.\.\.[^,;{}]+,\s*)+)": BLANK,  # spread types
    rb"[<,]\s*[A-Z]\w*(:\s*[\w$.]+(?:<[^<>]*>)?)\s*(?=>|,\s*[A-Z]|= )": BLANK,  # a bound
}


def parsed(source: bytes, with_jsx: bool) -> tuple[Syntax, bytes]:
    """The tree and, if the grammar rejected the source as it is, that source without its comments."""
    code = b""

    def code_of(root: Syntax) -> bytes:
        nonlocal code
        code = respelling.overwritten(source, ((c.start_byte, c.end_byte, BLANK) for c in _comments(root)))
        return code

    respellings = _TYPESCRIPT if not with_jsx else _FLOW if b"@flow" in source[:2000] else _JSX
    return respelling.parsed(_parser(with_jsx), source, respellings, code_of), code


def _comments(root: Syntax) -> Iterator[Syntax]:
    pending = [root]
    while pending:
        if (node := pending.pop()).type == "comment":
            yield node
        pending += node.named_children


@cache
def _parser(with_jsx: bool) -> Parser:
    grammars = tree_sitter_typescript
    return Parser(Language(grammars.language_tsx() if with_jsx else grammars.language_typescript()))
