"""Spells a URL's regular expression as the paths that it accepts."""

import re
from collections.abc import Iterator
from itertools import count

from archmap.lib.model.regexes import lazy

_TOKEN = lazy(r"\(\?P?<\w+>|\(\?<?[:=!]|\(\?\w*\)?|\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|(?:[*+?]|\{[\d,]+\})\??|.", re.S)
_SILENT = ("^", "$", r"\A", r"\Z", r"\z", r"\b")
_ANYTHING = "*"
_MOST_PATHS = 8


def paths_of(pattern: str, *, is_prefix: bool = False) -> list[str]:
    """A group becomes `<name>`. Each choice and optional part gives a path of its own, except a last slash."""
    if not is_prefix:
        pattern = re.sub(r"/\?(?=\$?$|\\Z$)", "", pattern)
    return _choices(iter(_TOKEN.findall(pattern)), count(1))


def _choices(tokens: Iterator[str], unnamed: Iterator[int]) -> list[str]:
    """Up to the bracket that closes the current group."""
    branches: list[list[list[str]]] = [[]]  # for each branch, the spellings of each of its parts
    for token in tokens:
        parts = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token[0] == "(":
            parts.append(_group(token, tokens, unnamed))
        elif parts and (token[0] in "*+?" or (token[0] == "{" and token[1:])):
            if parts[-1] == ["."] and token[0] != "?":
                parts[-1] = [_ANYTHING]
            elif token[0] in "*?" and parts[-1] != ["/"]:
                parts[-1] = ["", *parts[-1]] if parts[-1] != [_ANYTHING] else parts[-1]
        elif token not in _SILENT:
            is_class = token[0] == "[" or re.fullmatch(r"\\[dwsDWS]", token)
            parts.append([_ANYTHING if is_class else token[-1]])
    return list(dict.fromkeys(path for parts in branches for path in _product(parts)))[:_MOST_PATHS]


def _group(opening: str, tokens: Iterator[str], unnamed: Iterator[int]) -> list[str]:
    if opening.endswith(")"):
        return [""]  # flags
    inner = _choices(tokens, unnamed if opening == "(?:" else count(1))
    if opening == "(":
        is_layout = any("<" in path or path.startswith("/") or path.endswith("/") for path in inner)
        return inner if is_layout else [f"<arg{next(unnamed)}>"]
    if opening.endswith(">"):
        return [opening[opening.index("<") :]]
    return [""] if opening[-1] in "=!" else inner


def _product(parts: list[list[str]]) -> list[str]:
    paths = [""]
    for part in parts:
        paths = [start + end for start in paths for end in part][:_MOST_PATHS]
    return paths
