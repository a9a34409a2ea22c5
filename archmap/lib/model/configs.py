"""A project's JSON, TOML and INI settings, parsed on demand. One that does not parse reads as empty, with a problem."""

from collections.abc import Callable, Collection
from typing import Any

from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import N_, Problem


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
        raise ValueError(error.message) from error
    if not isinstance(value, dict):
        raise ValueError("it does not hold an object")
    return value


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
