"""The part of Node and of JavaScript's library that settings scripts use: modules, paths, objects and arrays."""

import posixpath
from collections.abc import Callable, Collection
from functools import cached_property, reduce
from itertools import islice, product
from typing import Any

from archmap.lib.model.config_values import (
    PROJECT,
    Regex,
    Unknown,
    absolute,
    either,
    items,
    merged,
    options,
    project_path,
    spliced,
)
from archmap.lib.model.configs import dig
from archmap.lib.model.facts import HOLE
from archmap.lib.model.manifest import ReadText, language_of
from archmap.lib.model.paths import child, folder_of, joined, name_of

_ENDINGS = ("", ".js", ".ts", ".cjs", ".mjs", ".cts", ".mts", ".jsx", ".tsx", ".json")
_PATH_MODULES = ("path", "path.posix", "path/posix", "pathe", "upath")
_KEEPING_CALLS = ("fileURLToPath", "pathToFileURL", "normalizePath", "normalize", "freeze", "parse", "String", "slash")
_LONGEST_TEXT = 4000
_MOST_ITEMS = 1000


class Files:
    def __init__(self, paths: Collection[str], read: ReadText) -> None:
        self._paths = paths
        self._read = read

    def is_script(self, path: str) -> bool:
        return language_of(path) in ("JavaScript", "TypeScript")

    def data(self, path: str) -> Any:
        """What a JSON or YAML file holds. A name with neither ending, such as `.taprc`, may be either."""
        import pyjson5

        try:
            return pyjson5.decode(self._read(path))
        except (pyjson5.Json5Exception, RecursionError):
            if ".json" in path:
                return Unknown()
        from archmap.lib.model import yaml_text

        try:
            return yaml_text.load(self._read(path))
        except ValueError:
            return Unknown()

    def find(self, folder: str, specifier: str, *, as_file: bool = False) -> str | None:
        """The file that a path or the name of one of the project's packages leads to."""
        if as_file or specifier.startswith((".", PROJECT)):
            stem = project_path(folder, specifier)
            stems = (stem, stem.removesuffix(".js").removesuffix(".mjs"), child(stem, "index"))
            return next((s + ending for s in stems for ending in _ENDINGS if s + ending in self._paths), None)
        name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        if name not in self._packages:
            return None
        (home, package), inner = self._packages[name], f".{specifier.removeprefix(name)}"
        entry = dig(package, "exports", inner) or (inner == "." and (package.get("exports") or package.get("main")))
        while isinstance(entry, dict):
            entry = next((target for condition, target in entry.items() if condition != "types"), None)
        return self.find(home, entry if isinstance(entry, str) and entry else inner, as_file=True)

    @cached_property
    def _packages(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """Those below the root: the root's own name means its built code."""
        found = ((folder_of(path), self.data(path)) for path in self._paths if path.endswith("/package.json"))
        return {str(package["name"]): (home, package) for home, package in found if dig(package, "name")}


def text_of(value: Any) -> str:
    return str(value)[:_LONGEST_TEXT] if type(value) in (str, int) else HOLE


def member(owner: Any, key: Any) -> Any:
    return either(*(_member(one, name) for one in options(owner) for name in options(key)))


def _member(owner: Any, key: Any) -> Any:
    if isinstance(owner, dict) and isinstance(key, str):
        return owner.get(key, owner if key == "default" else None)
    if isinstance(owner, dict) and isinstance(key, Unknown):
        return either(*owner.values())
    if isinstance(owner, list) and type(key) is int:
        return owner[key] if 0 <= key < len(owner) else None
    if isinstance(owner, str) and key in ("pathname", "href"):  # a file's URL is kept as its path
        return owner
    if isinstance(owner, Regex) and key == "source":
        return owner.source
    return Unknown(f"{owner.name}.{text_of(key)}" if isinstance(owner, Unknown) else "")


def library_call(name: str, arguments: list[Any], folder: str) -> Any:
    """A script is taken to be started in its own folder."""
    module, _, function = name.rpartition(".")
    first = arguments[0] if arguments else None
    if module in _PATH_MODULES or function == "URL":
        ways = islice(product(*map(options, arguments)), _MOST_ITEMS)
        return either(*(_path_call(function, list(map(text_of, way)), folder) for way in ways))
    if name == "process.cwd":
        return absolute(folder)
    if function == "RegExp" and isinstance(first, str):
        return Regex(first)
    if name == "Object.assign" and isinstance(first, dict):
        first.update(reduce(merged, arguments))
        return first
    if arguments and name.lower().endswith(("merge", "mergeconfig")):
        return reduce(lambda base, over: merged(base, over, deep=True), arguments)
    if module == "Object" and isinstance(first, dict) and function in ("keys", "values", "entries"):
        return [{"keys": key, "values": value, "entries": [key, value]}[function] for key, value in first.items()]
    if name == "Object.fromEntries" and isinstance(first, list):
        return {text_of(member(pair, 0)): member(pair, 1) for pair in first}
    if function.startswith("define") and len(arguments) > 1:  # Playwright's takes several
        return reduce(merged, arguments)
    if arguments and (function.startswith("define") or function in _KEEPING_CALLS):
        return first
    return Unknown(name, tuple(arguments))


def _path_call(function: str, parts: list[str], folder: str) -> Any:
    if function == "URL" and len(parts) == 2:
        function, parts = "resolve", [posixpath.dirname(parts[1]), parts[0]]
    if function == "resolve":
        return posixpath.normpath(posixpath.join(absolute(folder), *parts))
    if function in ("join", "normalize") and parts:
        head, _, tail = "/".join(parts).partition("/")
        # `..` must not swallow a placeholder such as `<rootDir>`.
        return f"{head}/{joined('', tail)}" if head.startswith(("<", HOLE)) else posixpath.normpath("/".join(parts))
    if function in ("dirname", "basename") and parts:
        return posixpath.dirname(parts[0]) if function == "dirname" else name_of(parts[0])
    return Unknown()


def method_call(owner: Any, name: str, arguments: list[Any], call: Callable[[Any, list[Any]], Any]) -> Any:
    if not isinstance(owner, list) or len(owner) > _MOST_ITEMS:
        return owner if name == "toString" else Unknown()
    if name in ("push", "unshift"):
        owner += arguments
    elif name == "concat":
        return [*owner, *(item for argument in arguments for item in spliced(argument))]
    elif name in ("map", "flatMap", "forEach") and arguments:
        results = [call(arguments[0], [item]) for item in list(owner)]
        return [item for result in results for item in items(result)] if name == "flatMap" else results
    elif name == "flat":
        return [inner for item in owner for inner in items(item)]
    elif name == "join":
        return text_of(text_of(arguments[0] if arguments else ",").join(map(text_of, owner)))
    elif name == "filter":  # each item may be gone
        return owner if arguments == [Unknown("Boolean")] else [either(item, None) for item in owner]
    return owner if name in ("slice", "sort") else Unknown()
