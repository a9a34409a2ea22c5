"""Import aliases from the settings of bundlers, frameworks, Babel and test runners."""

from collections import ChainMap
from collections.abc import Iterator
from typing import Any

from archmap.lib.languages.script.aliases import REST, Alias, prefix_alias, root_alias
from archmap.lib.model import code
from archmap.lib.model.config_values import PROJECT, Regex, Unknown, absolute, items, lookup, options, strings
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.script_config import Closure, ScriptConfigs

_TOOLS = "vite|vitest|webpack|vue|nuxt|next|astro|svelte|craco|rollup|rolldown|rsbuild|rspack|quasar|metro|babel|jest"
TOOL_CONFIG = lazy(
    rf"(?:[\w.-]+\.)?(?:{_TOOLS})[\w.-]*[.-](?:conf|workspace)[\w.-]*\.(?:[cm]?[jt]s|json)"
    r"|webpack\.[\w.-]+\.[cm]?[jt]s|jest[\w.-]*\.json|\.babelrc(?:\.[cm]?js|\.json)?"
)
_HOOK = lazy(r"(?i).*(?:webpack|rspack|vite).*|extend|config")  # is given the bundler's settings to change
_STAND_IN = lazy(r"(?i)mock|stub")
_PLATFORM_ENDING = lazy(r"\.?(\w+)\.[jt]sx?")
_FOLDERS_TO_SEARCH = ("modules", "modulePaths", "moduleDirectories")
_MOST_OBJECTS = 5000
# webpack-chain's `alias.set(name, target)`.
_SETTER = code.Function(
    "set",
    (code.Parameter("name"), code.Parameter("target")),
    (
        code.Assign(code.Index(code.Name("alias"), code.Name("name")), code.Name("target"), 0),
        code.Return(code.Name("alias"), 0),
    ),
    0,
    "",
)


class ToolSettings:
    """One file's settings. Tools nest them in many ways, so a key counts wherever it stands."""

    def __init__(self, path: str, value: Any, home: str, scripts: ScriptConfigs) -> None:
        self.path = path
        self._name = name_of(path)
        self._folder = folder_of(path)
        self._home = home
        self._value = value
        self._objects = list(_objects_in(value, scripts))

    def aliases(self) -> Iterator[Alias]:
        for alias in (*self._declared(), *self._built_in()):
            # What code is given in a test, or for a kind of file, is not what it imports.
            is_stand_in = _STAND_IN.search(alias.target) and not _STAND_IN.search(alias.pattern + self._folder)
            is_for_ending = alias.pattern.lstrip("^\\").startswith(".")
            alias = alias._replace(is_sure=not (is_stand_in or is_for_ending))
            yield alias
            if self._folder != self._home:  # such a file is usually run from its package's folder
                target = alias.target.replace(f"{absolute(self._folder)}/", f"{absolute(self._home)}/")
                yield alias._replace(target=target, folder=self._home)

    def platforms(self) -> Iterator[str]:
        """The suffixes of `resolve.extensions` and its kind: ".web" for ".web.js"."""
        for _, settings in self._objects:
            endings = strings([*items(settings.get("extensions")), *items(settings.get("moduleFileExtensions"))])
            yield from (
                f".{found[1]}" for found in map(_PLATFORM_ENDING.fullmatch, endings) if found and found[1] != "d"
            )
            yield from (f".{name}" for name in strings(settings.get("platforms")))

    def texts(self, owner: str, key: str) -> list[str]:
        """What a key may hold, in any object that lies under `owner` if one is named. "" stands for unset."""
        held = [settings[key] for name, settings in self._objects if key in settings and owner in ("", name)]
        return [text for value in held for text in (*strings(value), *[""] * (None in options(value)))]

    def _declared(self) -> Iterator[Alias]:
        for owner, settings in self._objects:
            root = next(iter(strings(settings.get("rootDir"))), ".")
            root = root if root.startswith(PROJECT) else absolute(f"{self._folder}/{root}")
            for key in ("alias", "extraNodeModules", *(["entries"] if owner.endswith("alias") else [])):
                for entry in items(settings.get(key)):
                    yield from self._entries(entry) if isinstance(entry, dict) else ()
            for mapper in items(settings.get("moduleNameMapper")):
                for pattern, targets in mapper.items() if isinstance(mapper, dict) else ():
                    own = (t for t in strings(targets) if not t.startswith("$"))
                    yield from (Alias(pattern, _rooted(target, root), self._folder) for target in own)
            for key in (*_FOLDERS_TO_SEARCH, *(["root"] if owner.endswith("module-resolver") else [])):
                for place in strings(settings.get(key)) if key != "modules" or owner == "resolve" else ():
                    yield root_alias(_rooted(place, root).removesuffix("/**"), self._folder)

    def _entries(self, entry: dict[str, Any]) -> Iterator[Alias]:
        pairs = [(entry["find"], entry.get("replacement"))] if "find" in entry else entry.items()
        for name, value in pairs:
            for target in _paths(value):
                if isinstance(name, Regex):
                    yield Alias(name.source, target + REST, self._folder)
                elif isinstance(name, str):
                    is_regex = name.startswith("^")  # Babel's
                    yield Alias(name, target, self._folder) if is_regex else prefix_alias(name, target, self._folder)

    def _built_in(self) -> Iterator[Alias]:
        names: dict[str, list[str]] = {}
        if self._name.startswith("nuxt"):
            sources = _paths(lookup(self._value, "srcDir")) or ["app", "."]
            names = {"~": sources, "@": sources, "~~": ["."], "@@": ["."], "#shared": ["shared"]}
        elif self._name.startswith("svelte"):
            names = {"$lib": _paths(lookup(self._value, "kit", "files", "lib"))}
        return (prefix_alias(name, target, self._folder) for name, targets in names.items() for target in targets)


def _rooted(path: str, root: str) -> str:
    return f"{root}/{path.removeprefix('<rootDir>')}" if path.startswith("<rootDir>") else path


def _paths(value: Any) -> list[str]:
    """A library's helper, such as `resolve("src")`, comes down to its strings."""
    calls = (strings(list(item.arguments)) for item in items(value) if isinstance(item, Unknown))
    return strings(value) + ["/".join(parts) for parts in calls if parts]


def _objects_in(value: Any, scripts: ScriptConfigs) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each with the key that holds it, or the plug-in that it is given to."""
    pending: list[tuple[str, Any]] = [("", value)]
    seen: set[int] = set()
    for owner, held in pending:
        for one in options(held):
            if id(one) in seen or len(seen) > _MOST_OBJECTS or isinstance(one, str):
                continue
            seen.add(id(one))
            if isinstance(one, dict):
                yield owner, one
                pending += ((str(key), inner) for key, inner in one.items())
            elif isinstance(one, list) and one:
                plugin = one[0] if isinstance(one[0], str) else owner  # Babel's `[name, options]`
                pending += ((plugin, inner) for inner in one)
            elif isinstance(one, Unknown):
                pending += ((one.name, inner) for inner in one.arguments)
            elif isinstance(one, Closure) and _HOOK.fullmatch(owner):
                alias: dict[str, Any] = {}
                alias["set"] = Closure(_SETTER, ChainMap({"alias": alias}))
                given = {"resolve": {"alias": alias, "modules": [], "extensions": []}}
                pending += (("", scripts.call(one, given)), ("", given))
