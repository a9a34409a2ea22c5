"""coverage-tiers.json: `{"prefix": "P0"}` or `{"P0": ["prefix"]}`, either possibly under "tiers"."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from archmap.lib.model.configs import json_object, repeated_json_keys
from archmap.lib.model.problems import N_, InputError, Message, Problem, repetitions
from archmap.lib.model.written_paths import mistake, respelled

TIERS_FILE = "coverage-tiers.json"


class Tiers:
    def __init__(self, name: str, text: str, root: Path | None = None) -> None:
        self._name, self._text = name, text
        try:
            document = json_object(text) if text else {}
        except (ValueError, RecursionError) as error:
            raise _faulty(name, error) from error
        if isinstance(document.get("tiers"), dict):
            document = document["tiers"]
        self._by_prefix: dict[str, str] = {}
        for key, value in document.items():
            if isinstance(value, str):
                self._by_prefix[_prefix(key, root)] = value
            elif isinstance(value, list) and all(isinstance(prefix, str) for prefix in value):
                self._by_prefix |= {_prefix(prefix, root): key for prefix in value}
            elif value is not None:
                raise _faulty(
                    name, Message(N_("the value of '{key}' is neither a tier nor a list of prefixes"), key=key)
                )

    def of(self, path: str) -> str | None:
        prefixes = [prefix for prefix in self._by_prefix if path.startswith(prefix)]
        return self._by_prefix[max(prefixes, key=len)] if prefixes else None

    def problems(self, paths: Callable[[], Collection[str]]) -> Iterator[Problem]:
        yield from repetitions(self._name, repeated_json_keys(self._text) if self._text else ())
        for prefix in self._by_prefix:
            if not any(map(_starts_with(prefix), paths())):
                cause = mistake(prefix, _starts_with, paths(), takes_patterns=False) or ()
                text = N_("has a prefix that matches no file")
                yield Problem("empty-setting", text, self._name, 0, prefix, *cause)


def _starts_with(prefix: str) -> Callable[[str], bool]:
    return lambda path: path.startswith(prefix)


def _prefix(written: str, root: Path | None) -> str:
    return respelled(written.replace("\\", "/"), root).removeprefix("./").removeprefix("/").rstrip("*")


def _faulty(name: str, cause: Message | Exception) -> InputError:
    return InputError(
        N_("{name} cannot be used: {cause}. Write it as {one} or {other}."),
        name=name,
        cause=cause,
        one='{"src/billing/": "P0"}',
        other='{"P0": ["src/"]}',
    )
