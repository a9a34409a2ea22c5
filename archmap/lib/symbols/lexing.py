"""The scopes of a Python test. All of a test runs, so it is one scope, and its words say enough without lowering it."""

from archmap.lib.model.code import EVERY_NAME
from archmap.lib.model.facts import Outline
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import (
    COMPUTED,
    DEFINED,
    IMPORTED,
    UNKNOWN,
    Expression,
    Interface,
    Scope,
    Usage,
    Use,
)

_IMPORT = lazy(r"(?m)^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^()]*\)|(?:\\\n|[^\n;])*)")
_COMMENT_OR_PROSE = lazy(r'''(?m)^[ \t]*#.*|  # .*|(?<=:\n)\s*"""(?:[^"\\{>]|"(?!""))*"""''')
_PATCHED = lazy(r"""(?:setattr|patch\.object|spy)\(\s*([\w.]+),\s*["'](\w+)""")
_CHAIN = lazy(r"\.?[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_WORD = lazy(r"""["']([\w.]++)["']|\b(\w++=)(?!False)""")
_COMPUTED = lazy(r"""getattr\(\s*([\w.]*)[^,]*,\s*(?:f?["'](\w*)(?:[{%]|["'] *\+)|[^\s"'])""")


def lexed_scopes(text: str, outline: Outline) -> tuple[Interface, Usage]:
    names: dict[str, list[Expression]] = {}
    stars = []
    for statement in outline.imports:
        for name, bound in statement.names:
            is_package = not name and bound == statement.specifier.partition(".")[0]
            if name == EVERY_NAME:
                stars.append(statement.specifier)
            else:
                names.setdefault(bound, []).append(
                    (f"{IMPORTED}{bound if is_package else statement.specifier}\n{name}",)
                )
    text = _PATCHED.sub(r"(\1.\2", _COMMENT_OR_PROSE.sub("", _IMPORT.sub("", text)))
    chains = {tuple(chain.split(".")) for chain in set(_CHAIN.findall(text))}
    chains.update((*owner.split("."), COMPUTED + start) for owner, start in _COMPUTED.findall(text))
    expressions: set[Expression] = {(f"{IMPORTED}{s.specifier}\n",) for s in outline.imports if s.kind == "dynamic"}
    for root, *steps in chains:
        if root in names or stars:
            expressions.add((root or UNKNOWN, *steps))
        if root not in names:
            expressions.update((UNKNOWN, step) for step in steps)
    if "globals()" in text or "eval(" in text:
        expressions.add((DEFINED + EVERY_NAME,))
    words = {word: 0 for found in set(_WORD.findall(text)) for word in "".join(found).split(".")}
    uses = [Use(expression, 0, "calls", 0) for expression in sorted(expressions)]
    usage = Usage({"": uses}, {"": dict(sorted(words.items()))}, {"": tuple(sorted({c[0] for c in chains}))})
    return Interface({"": Scope("", "module")}, names, tuple(stars)), usage
