"""The one way to load YAML. A small file cannot multiply through its aliases, and no tag runs code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from archmap.lib.model.problems import N_, Malformed, Message

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MOST_COPIES = 100_000  # values that aliases may add
_CHARACTERS_A_VALUE = 100  # a long text counts for several
_DEEPEST = 200  # libyaml's composer recurses with no limit of its own
_NEEDS_QUOTES = N_("a value that starts with *, @, ! or % needs quotes")
_TAB = N_("a tab cannot indent a line; use spaces")
# What an editor or a paste leaves, by its sign in the faulty line or in the one before.
_LEFTOVERS = {
    r"(?m)^ *\t": _TAB,
    r"(?m)^```": N_("a Markdown code fence was pasted with it; remove that line"),
    "[\u00a0\u202f]": N_("a no-break space is not a space in YAML; type it again"),
}
# What people get wrong, by libyaml's and PyYAML's words for it.
_CAUSES = {
    "escape": N_("a backslash between double quotes starts an escape; write / in a path"),
    "hexdecimal": N_("a backslash between double quotes starts an escape; write / in a path"),
    "tab character": _TAB,
    "cannot start any token": _NEEDS_QUOTES,
    "alphabetic or numeric": _NEEDS_QUOTES,
    "undefined alias": _NEEDS_QUOTES,
    "constructor for the tag": _NEEDS_QUOTES,
    "mapping values are not allowed": N_("the indentation is uneven, or a value that holds `: ` needs quotes"),
    "expected key": N_("the indentation is uneven, or text follows a closing quote"),
    "expected '-'": N_("the indentation is uneven, or text follows a closing quote"),
    "expected ':'": N_("a key lacks its colon, or the space after it"),
    "expected ','": N_("a bracket is not closed, or a comma is missing"),
    "nesting depth": N_("it is nested too deeply"),
    "end of stream": N_("a quote is not closed"),
    "another document": N_("`---` starts a second document, and only one is read"),
    "characters are not allowed": N_("it holds control characters, as UTF-16 does; save it as UTF-8"),
}


def load(text: str) -> Any:
    """Raises Malformed, as the others do."""
    with _guarded(text):
        return yaml.load(text, _LOADER)


def compose_all(text: str) -> list[yaml.Node]:
    with _guarded(text):
        return list(yaml.compose_all(text, _LOADER))


def repeated_keys(text: str) -> list[tuple[str, int]]:
    """Each key that its mapping already has, with its line."""
    repeated, pending = set(), compose_all(text)
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                pending.append(value)
                if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                    if key.value in seen:
                        repeated.add((key.value, key.start_mark.line + 1))
                    seen.add(key.value)
    return sorted(repeated)


@contextmanager
def _guarded(text: str) -> Iterator[None]:
    try:
        _measure(text)
        yield
    except Malformed:
        raise
    except (yaml.YAMLError, ValueError, KeyError, AttributeError, RecursionError) as error:  # `!!bool x` is a KeyError
        mark = getattr(error, "problem_mark", None)
        # The error's whole text quotes the line, which may hold a secret.
        words = str(getattr(error, "problem", None) or getattr(error, "reason", None) or error)
        cause = next((cause for sign, cause in _CAUSES.items() if sign in words), words)
        near = "\n".join(text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""
        cause = next((leftover for sign, leftover in _LEFTOVERS.items() if re.search(sign, near)), cause)
        raise Malformed(Message(cause), min(mark.line, text.rstrip().count("\n")) + 1 if mark else 0) from error


def _measure(text: str) -> None:
    """Counts from the parser's events, which costs the same whatever the aliases stand for."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []  # an anchor, and the total when its value began
    total = copies = 0
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, 0)
            total, copies = total + size, copies + size
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = size = 1 + len(event.value) // _CHARACTERS_A_VALUE
            total += size
        elif isinstance(event, yaml.CollectionStartEvent):
            sizes[event.anchor] = _MOST_COPIES + 1  # an alias inside its own anchor never ends
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if copies > _MOST_COPIES or len(opened) > _DEEPEST:
            too_many = N_("its anchors and aliases expand to more than 100,000 values")
            cause = too_many if copies > _MOST_COPIES else N_("it is nested too deeply")
            raise Malformed(Message(cause), event.start_mark.line + 1 if event.start_mark else 0)
