"""The plain data that a settings script gives: JSON's values, and three more for what only running it would tell."""

import posixpath
from dataclasses import dataclass
from typing import Any

from archmap.lib.model.facts import HOLE
from archmap.lib.model.paths import joined

PROJECT = "/<project>"  # starts an absolute path, such as `__dirname`
SPREAD = "..."  # an object's key for an unknown object that was spread into it
_MOST_OPTIONS = 32


@dataclass(frozen=True)
class Regex:
    source: str


@dataclass(frozen=True)
class Unknown:
    """A library's value, or one that could not be worked out. In a string, it is a `HOLE`."""

    name: str = ""  # "vitest/config.configDefaults.exclude", "process.env.CI"
    arguments: tuple[Any, ...] = ()  # when it is the result of a call


@dataclass(frozen=True)
class Either:
    """The values of the branches of a condition."""

    options: tuple[Any, ...]


def either(*values: Any) -> Any:
    found: list[Any] = []
    for option in (option for value in values for option in options(value)):
        if not any(option is known or (type(option) is str and option == known) for known in found):
            found.append(option)
    if len(found) > _MOST_OPTIONS:
        found[_MOST_OPTIONS:] = [Unknown()]
    return Either(tuple(found)) if len(found) > 1 else found[0] if found else None


def options(value: Any) -> tuple[Any, ...]:
    return value.options if isinstance(value, Either) else (value,)


def lookup(value: Any, *keys: str) -> Any:
    """The value under a series of keys, in every branch. None where it is not set."""
    for key in keys:
        value = either(
            *(o.get(key) if isinstance(o, dict) else o if isinstance(o, Unknown) else None for o in options(value))
        )
    return value


def items(value: Any) -> list[Any]:
    """Whatever a setting may hold, be it one value or a list. Inner lists stay whole."""
    listed = (item for option in options(value) for item in (option if isinstance(option, list) else [option]))
    return [option for item in listed for option in options(item) if option is not None and option is not False]


def spliced(value: Any) -> list[Any]:
    """`[...value]`. An item that only one branch gives may be None."""
    return (
        value
        if isinstance(value, list)
        else [either(item, None) if isinstance(value, Either) else item for item in items(value)]
    )


def strings(value: Any) -> list[str]:
    """The items that are strings, and known in full."""
    return [item for item in items(value) if isinstance(item, str) and HOLE not in item]


def merged(base: Any, over: Any, *, deep: bool = False) -> dict[str, Any]:
    """`{...base, ...over}`. A deep merge also joins lists, as Vite's and webpack's do."""
    result: dict[str, Any] = {}
    for layer in (base, over):
        layers = [o if isinstance(o, dict) else {SPREAD: o} if isinstance(o, Unknown) else {} for o in options(layer)]
        for key in dict.fromkeys(key for entries in layers for key in entries):
            old = result.get(key)
            result[key] = either(*(_over(old, e[key], deep) if key in e else old for e in layers))
    return result


def _over(old: Any, new: Any, deep: bool) -> Any:
    if deep and isinstance(old, dict) and isinstance(new, dict | Either | Unknown):
        return merged(old, new, deep=True)
    return [*spliced(old), *spliced(new)] if deep and list in (type(old), type(new)) else new


def absolute(path: str) -> str:
    return posixpath.normpath(f"{PROJECT}/{path}")


def project_path(folder: str, written: str) -> str:
    """The project's path for one that a setting gives, whether absolute or from a folder."""
    return joined("", f".{written.removeprefix(PROJECT)}") if written.startswith(PROJECT) else joined(folder, written)
