"""Secret constants, which evaluation carries away from their names into defaults, URLs and keys."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import convert, msgpack, to_builtins

from archmap.lib.model.code import Binary, Call, Const, Items, Node, Record, spelled
from archmap.lib.model.secrets.gate import IDENTIFIERS
from archmap.lib.model.secrets.names import Secrecy, secrecy, within
from archmap.lib.model.secrets.shapes import MASK, is_secret, is_words

T = TypeVar("T")
_READ_SETTINGS = ("get", "env", "config", "secretstr", "field")
MAY_HOLD_SECRETS = frozenset({Const, Binary, Items, Record, Call})
_SHORTEST = 4
_SHORTEST_ANYWHERE = 8


def secret_constants(name: str, value: Node | None, outer: Secrecy = Secrecy.UNKNOWN) -> Iterator[str]:
    """The secret texts in what is assigned to a name."""
    match value:
        case Const(str() as text) if len(text) >= _SHORTEST and is_secret(text, within(outer, name)):
            yield text
        case Binary("or", _, fallback):
            yield from secret_constants(name, fallback, outer)
        case Items(items) if secrecy(name) is Secrecy.CERTAIN:
            for item in items:
                yield from secret_constants(name, item, outer)
        case Record(entries):
            for key, item in entries:
                if type(key) is Const and type(item) in MAY_HOLD_SECRETS:
                    yield from secret_constants(str(key.value), item, within(outer, name))
        case Call(callee, args, keywords) if (len(args) > 1 or keywords) and _reads_secret_setting(name, callee):
            for fallback in (*args[1:2], *(item for key, item in keywords if key == "default")):
                yield from secret_constants(name, fallback, outer)


def _reads_secret_setting(name: str, callee: Node) -> bool:
    return spelled(callee).lower().endswith(_READ_SETTINGS) and secrecy(name) >= Secrecy.POSSIBLE


def without_constants(value: T, kind: type[T], constants: Collection[str]) -> T:
    """Masks them in a finished map. One made of words may as well name a route, so it goes only as a default."""
    patterns = [f"(?<={start}){re.escape(text)}(?={end})" for start, text, end in _held(value, constants)]
    if not patterns:
        return value
    pattern = re.compile("|".join(patterns))
    return convert(_replaced(to_builtins(value), pattern), kind)


def held_in(value: object, constants: Collection[str]) -> list[str]:
    return [text for _, text, _ in _held(value, constants)]


def _held(value: object, constants: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Each with what must stand before and after it."""
    encoded = msgpack.encode(value) if constants else b""
    return (parts for whole, parts in _spellings(tuple(constants)).items() if whole in encoded)


@lru_cache(maxsize=8)
def _spellings(constants: tuple[str, ...]) -> dict[bytes, tuple[str, str, str]]:
    """The longest first."""
    spellings = {}
    for text in sorted(constants, key=lambda text: (-len(text), text)):
        start, end = ("default '", "'") if is_words(text) or len(text) < _SHORTEST_ANYWHERE else ("", "")
        spellings[f"{start}{text}{end}".encode(errors="replace")] = start, text, end
    return spellings


def _replaced(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return value if "::" in value else pattern.sub(MASK, value)
    if isinstance(value, dict):
        return {key: item if key in IDENTIFIERS else _replaced(item, pattern) for key, item in value.items()}
    return [_replaced(item, pattern) for item in value] if isinstance(value, list | tuple) else value
