"""A rule's own code: its steps and branches, its inputs, and the parameters that it ignores."""

import re
from collections.abc import Iterator

from archmap.lib.model.code import (
    Assign,
    Call,
    Class,
    Const,
    Function,
    If,
    Imported,
    Loop,
    Name,
    Node,
    Raise,
    Return,
    Try,
    spelled,
    walk,
)
from archmap.lib.model.etl import ContractItem, Input, Sentence, SourceLine, Statement
from archmap.lib.model.problems import N_
from archmap.lib.model.secrets import masked
from archmap.lib.model.syntax import is_stub, names_in, target_names

_LOGGER = re.compile(r"(?i)print$|(?:\w+\.)*_?(?:log|logger|logging|console)\.\w+$")
_CONTINUED = 8  # lines
_RECEIVERS = ("self", "cls", "this")


def outline(body: tuple[Node, ...], lines: list[str], depth: int = 0) -> Iterator[Statement]:
    """Its statements as they are written, less logging, imports and the setting of constants."""
    for node in body:
        match node:
            case If(_, text, then, otherwise, line):
                yield from _block(Statement("if", text, line, depth), then, lines)
                if len(otherwise) == 1 and isinstance(otherwise[0], If):
                    yield from outline(otherwise, lines, depth)
                else:
                    yield from _block(Statement("else", "", 0, depth), otherwise, lines)
            case Loop(target, _, text, inner, line):
                each = f"{', '.join(target_names(target))} in {text}"
                yield from _block(
                    Statement("for" if target else "while", each if target else text, line, depth), inner, lines
                )
            case Try(inner, handlers):
                yield from _block(Statement("try", "", 0, depth), inner, lines)
                for handler in handlers:
                    yield Statement("except", handler.text, handler.line, depth)
                    yield from outline(handler.body, lines, depth + 1)
            case Assign(_, None | Const() | Imported() | Class()):
                continue
            case Call(callee) if _LOGGER.match(spelled(callee)):
                continue
            case Assign() | Return() | Raise() | Call() if node.line <= len(lines):
                yield Statement("do", _as_written(lines[node.line - 1 : node.line + _CONTINUED]), node.line, depth)


def _block(head: Statement, body: tuple[Node, ...], lines: list[str]) -> list[Statement]:
    inner = list(outline(body, lines, head.depth + 1))
    return [head, *inner] if inner or head.kind not in ("else", "try") else []


def _as_written(lines: list[str]) -> str:
    """The statement that starts on the first of these lines, on one line."""
    text = ""
    for line in lines:
        text += " " + re.sub(r"""(?:^|\s+)(?:#|//)(?: [^'"]*)?$""", "", line).strip()
        if sum(map(text.count, "([{")) <= sum(map(text.count, ")]}")):
            break
    else:
        text += " …"
    return re.sub(r"(?<=[(\[{]) |,? (?=[)\]}])", "", text.strip())


def inputs(node: Function) -> Iterator[Input]:
    for parameter in node.parameters:
        if parameter.name not in _RECEIVERS:
            name = {"rest": "*", "keywords": "**"}.get(parameter.kind, "") + (
                parameter.name or spelled(parameter.pattern)
            )
            default = masked(f"{name} = {spelled(parameter.default)}").partition(" = ")[2]  # judged by its name
            yield Input(name, spelled(parameter.annotation), default)


def stale_parameters(path: str, node: Function, imposed: set[str]) -> Iterator[ContractItem]:
    """`imposed` are those that another method of the same name uses, and so an interface asks for."""
    spelled_names = {part.id for part in walk(*node.body) if isinstance(part, Name)}
    if is_stub(node) or spelled_names & {"locals", "vars", "arguments"}:
        return
    for parameter in node.parameters:
        name = parameter.name
        if not name or name in _RECEIVERS or name.startswith("_") or parameter.kind in ("rest", "keywords"):
            continue
        first = next((part for part in node.body if name in names_in(part) and Name(name) in walk(part)), None)
        if first is None and name not in imposed:
            line, text = node.line, N_("The body never uses `{name}`. Use it, or remove it here and from the callers.")
        elif isinstance(first, Assign) and first.target == Name(name) and isinstance(first.value, Const):
            line, text = (
                first.line,
                N_("The body overwrites `{name}` with a constant. Remove that line, or the parameter."),
            )
        else:
            continue
        yield ContractItem(path, f"{node.name}.{name}", "stale", Sentence(text, {"name": name}), SourceLine(path, line))
