"""A project's JSON, TOML and INI settings, parsed on demand. One that does not parse reads as empty, with a problem."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import N_, Malformed, Message, Problem

_JSON_TOKEN = r"""(?s)//[^\n]*|/\*.*?\*/|[{}]|(?P<word>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+)(?P<colon>\s*:)?"""


def dig(value: Any, *keys: str) -> Any:
    """The value under a series of keys, or None where the document has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def json_object(text: str) -> dict[str, Any]:
    """A JSON object that may hold comments and trailing commas. Raises ValueError with the cause."""
    import pyjson5

    try:
        value = pyjson5.decode(text) if text.strip() else {}
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", error.message or "")
        line = text.count("\n", 0, int(near[1]) - 1) + 1 if near else 0
        raise Malformed(Message(N_("it is not valid JSON ({cause})"), cause=error.message), line) from error
    if not isinstance(value, dict):
        raise Malformed(Message(N_("it does not hold an object")))
    return value


def repeated_json_keys(text: str) -> Iterator[tuple[str, int]]:
    """Each key that its object already has, with its line. The parser keeps the last and says nothing."""
    objects: list[set[str]] = []
    for token in re.finditer(_JSON_TOKEN, text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            del objects[-1:]
        elif token["colon"] and objects:
            if (key := token["word"].strip("\"'")) in objects[-1]:
                yield key, text.count("\n", 0, token.start()) + 1
            objects[-1].add(key)


def _ini_sections(text: str) -> dict[str, Any]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:  # the latter for lines that continue a key with no value
        raise ValueError(" ".join(str(error).split())) from error
    return {name: dict(parser[name]) for name in parser.sections()}


class Configs:
    def __init__(self, paths: Collection[str], read: ReadText) -> None:
        self.paths = paths
        self.read = read
        self.problems: list[Problem] = []
        self._parsed: dict[str, dict[str, Any]] = {}

    def named(self, *names: str) -> list[str]:
        return [path for path in self.paths if name_of(path).lower() in names]

    def json(self, path: str) -> dict[str, Any]:
        return self._document(path, json_object)

    def toml(self, path: str) -> dict[str, Any]:
        import tomllib

        return self._document(path, tomllib.loads)

    def ini(self, path: str) -> dict[str, Any]:
        """By section, then by key in lower case."""
        return self._document(path, _ini_sections)

    def report(self, path: str, cause: str) -> None:
        text = N_("does not parse; its settings were not applied")
        self.problems.append(Problem("bad-config", text, path, detail=cause))

    def _document(self, path: str, parse: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
        if path not in self._parsed:
            self._parsed[path] = {}
            try:
                self._parsed[path] = parse(self.read(path))
            except (ValueError, RecursionError) as error:
                self.report(path, str(error))
        return self._parsed[path]
