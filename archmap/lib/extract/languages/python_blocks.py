"""The top-level statements of a Python file and the names that each one uses, for test selection.

Lexed on demand rather than kept with the facts: a change asks this of few files, and of tests above all.
"""

import re
from collections.abc import Iterator, Sequence

from archmap.lib.extract.languages.python_grammar import STRING_OR_COMMENT
from archmap.lib.model.changes import Block, called_as
from archmap.lib.model.code import EVERY_NAME
from archmap.lib.model.facts import Symbol

_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^()]*\)|(?:\\\n|[^\n;])*)")
_CHAIN = re.compile(r"[\w.]+")
_CALLED = re.compile(r"(?<!def )(?<!class )\b(\w+)\(|(?:@|metaclass *= *)(?:\w+\.)*(\w+)|def (__init_subclass__)")
_BRACKET = re.compile(r"[(\[{]|([)\]}])")
_DECORATOR = re.compile(r"@(?:(\w+)[\w.]*\.)?(\w+)")
_DEFINITION = re.compile(r"(?:async +)?(?:def|class) +(\w+)")
_ASSIGNMENT = re.compile(r"([\w\s,()*]+?(?:=[\w ]+)*?) *(?::[^=\n]+)?[-+|]?=(?!=)(?! *\w+ *=[^=])")
_MAIN_GUARD = re.compile(r"if +__name__ *==")
_INERT = re.compile(r"(?:if|elif|else|try|except|finally|assert|del|pass|raise)\b|\W*$")
_NAMED_FIXTURE = re.compile(r"\bautouse *= *(?!False)|\bname *=")
# These hand the definition back without leaving it anywhere else.
_WRAPPERS = re.compile(
    r"(?:async)?contextmanager|(?:lru_)?cache|(?:cached_)?property|(?:abstract|class|static)method|dataclass|define"
    r"|deprecated|final|fixture|frozen|overload|runtime_checkable|s|singledispatch|total_ordering|unique|wraps"
)
_REFLECTION = ({"globals"}, {"eval"}, {"exec"}, {".modules", "__name__"})


def blocks_of(text: str, symbols: Sequence[Symbol]) -> list[Block]:
    """Imports are left out, since the outline has them."""
    lines = _IMPORT.sub(_line_breaks, STRING_OR_COMMENT.sub(_without_prose, text)).split("\n")
    bodies: dict[int, tuple[str, frozenset[str]]] = {}
    for symbol in sorted(symbols, key=lambda symbol: symbol.line):
        body = slice(symbol.line - 1, symbol.last_line)
        if symbol.kind == "function" and lines[body.start : body.start + 1] != [""]:
            bodies[symbol.line] = f"{called_as(symbol)}!", _words("\n".join(lines[body]).partition("(")[2])
            lines[body] = [line[: line.find("(")] if n == 0 else "" for n, line in enumerate(lines[body])]
    ends = {symbol.line: symbol.last_line for symbol in symbols}
    blocks = []
    for first, last in _statements(lines, ends):
        functions = [bodies[line] for line in range(first, last + 1) if line in bodies]
        blocks.append(_block(first, last, "\n".join(lines[first - 1 : last]).strip(), functions))
    return blocks


def _words(text: str) -> frozenset[str]:
    words = set()
    for chain in set(_CHAIN.findall(text)):
        head, *attributes = chain.split(".")
        words.add(head)
        words.update(f".{attribute}" for attribute in attributes)
        words.add(f"{attributes[-1] if attributes else head}!")
    return frozenset(words)


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _without_prose(match: re.Match[str]) -> str:
    """A string that may be a name stays: a forward reference, a fixture, an attribute. So does one that holds code."""
    found = match[0]
    is_formatted = "f" in match.string[max(0, match.start() - 2) : match.start()].lower()
    if found[0] != "#" and (is_formatted or len(found.split(None, 1)) == 1):
        return " ".join(["", *_CHAIN.findall(found), _line_breaks(match)])
    return _line_breaks(match)


def _statements(lines: Sequence[str], ends: dict[int, int]) -> Iterator[tuple[int, int]]:
    """The first and last line of each. Those inside an `if` or a `try` count apart."""
    first = last = depth = 0
    for number, line in enumerate(lines, 1):
        if number <= last or not (first or line.strip()):
            continue
        first = first or number
        if first == number and _MAIN_GUARD.match(line.lstrip()):
            margin = line.index("if") + 1
            last = next((n for n in range(number, len(lines)) if lines[n][:margin].strip()), len(lines))
        elif number in ends:
            last = ends[number]
        else:
            depth += sum(-1 if closes else 1 for closes in _BRACKET.findall(line))
            if depth > 0 or line.endswith("\\") or lines[first - 1].lstrip().startswith("@"):
                continue
            last = number
        yield first, last
        first = depth = 0
    if first:
        yield first, len(lines)


def _block(first: int, last: int, code: str, functions: list[tuple[str, frozenset[str]]]) -> Block:
    """`code` is what runs on import."""
    binds: list[str] = []
    is_function = False
    changes: list[str] = []
    called = frozenset(f"{''.join(found)}!" for found in _CALLED.findall(code))
    if _MAIN_GUARD.match(code):
        called = frozenset()
    elif definition := _DEFINITION.search(code) if code.startswith("@") else _DEFINITION.match(code):
        binds, decorators = [definition[1]], code[: definition.start()]
        is_function = not definition[0].startswith("class")
        changes = [owner or name for owner, name in _DECORATOR.findall(decorators) if not _WRAPPERS.fullmatch(name)]
        changes += [""] if _NAMED_FIXTURE.search(decorators) and "fixture" in decorators else []
        bases = code[definition.end() :].partition(":")[0]
        functions.append((f"{binds[0]}!", _words(bases)))
    elif _INERT.match(code):
        pass
    elif (assignment := _ASSIGNMENT.match(code)) and not re.match(r"\w+ *\(", code):
        binds = re.findall(r"\w+", assignment[1])
    else:
        changes = re.findall(r"^\w*", code)
    words = _words(code).union(*(words for _, words in functions))
    if binds and any(words >= idiom for idiom in _REFLECTION):
        words |= {EVERY_NAME}
    return Block(first, last, tuple(binds), tuple(changes), words, called, tuple(functions), is_function)
