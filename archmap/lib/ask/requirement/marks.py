"""What a ticket can repeat of a file exactly: a name that it defines, a line of it, or a few words of a message.

Each is a term with a prefix of its own, made in the same way from the file and from the ticket.
"""

from collections.abc import Iterable

from archmap.lib.ask.requirement.terms import HAN
from archmap.lib.model.facts import Symbol
from archmap.lib.model.regexes import lazy

_TOKEN = lazy(rf"[{HAN}]|[^\W\d]\w*")
_STRING = lazy(r""""([^"\n]*)"|'([^'\n]*)'|`([^`\n]*)`""")
_CITED = lazy(
    r""""([^"\n]*)"|(?<!\w)'([^'\n]*)'|`([^`\n]*)`|[“«「]([^“«「”»」\n]*)|(?i:error|exception|warning): (.*)"""
)
_CONSTANT = lazy(r"(?m)^(?:export )?(?:const |let )?(\w+) ?[:=]")
_COMPOUND = lazy(r"[^\W_][_-]+[^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^_")
_SHORTEST_LINE = 4  # words
_MESSAGE_WORDS = 4
_SHORTEST_MESSAGE = 3
_BY_CHANCE = 0.2


def is_compound(name: str) -> bool:
    """Whether it can only be code: `order_total` or `orderTotal`, unlike `order`."""
    return _COMPOUND.search(name) is not None


def definition(name: str) -> str:
    return f"defines:{name}"


def definitions(text: str, symbols: Iterable[Symbol]) -> set[str]:
    """A method goes by its own name, and by that of its class too."""
    names = set(filter(is_compound, _CONSTANT.findall(text)))
    for symbol in symbols:
        parts = symbol.name.split(".")
        names.update((parts[-1], ".".join(parts[-2:])))
    return set(map(definition, names))


def quotable(text: str) -> set[str]:
    """Of a file. A message is cut into runs of words, since values are filled in between them."""
    found = _lines(text)
    for string in {"".join(groups) for groups in _STRING.findall(text)}:
        if " " in string or not string.isascii():
            words = _TOKEN.findall(string.lower())
            found |= _runs(words, max(_SHORTEST_MESSAGE, min(len(words), _MESSAGE_WORDS)))
    return found


def quoted(text: str) -> dict[str, float]:
    """Of a ticket, each with its worth. Words that are not set off as a message may agree with one by chance."""
    cited = (mark for groups in _CITED.findall(text) for mark in _messages("".join(groups)))
    return dict.fromkeys(_messages(text) | _lines(text), _BY_CHANCE) | dict.fromkeys(cited, 1.0)


def _messages(text: str) -> set[str]:
    words = _TOKEN.findall(text.lower())
    return _runs(words, _SHORTEST_MESSAGE) | _runs(words, _MESSAGE_WORDS)


def _lines(text: str) -> set[str]:
    lines = (_TOKEN.findall(line) for line in set(text.split("\n")))
    return {f"line:{' '.join(words)}" for words in lines if len(words) >= _SHORTEST_LINE and "import" not in words}


def _runs(words: list[str], length: int) -> set[str]:
    return {f"says:{' '.join(words[start : start + length])}" for start in range(len(words) - length + 1)}
