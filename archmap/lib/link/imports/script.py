"""Node's and TypeScript's module resolution: relative paths, aliases, workspaces, `exports` and `imports`."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from archmap.lib.link.imports.aliases import BUNDLER_CONFIG, Alias, bundler_aliases, prefix_aliases, tsconfig_aliases
from archmap.lib.link.imports.jest import jest_aliases, jest_settings
from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts
from archmap.lib.model.paths import child, folder_of, folders_above, joined, name_of

_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue")
_COMPILED_FROM = {".js": (".ts", ".tsx", ".d.ts"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)(?:/(?:esm|cjs|es|types|src))?(/.*?)?(?:(?:\.d)?\.[cm]?[jt]s)?$")


class ScriptModules:
    def __init__(self, paths: Collection[str], configs: Configs, facts: Facts, aliases: Mapping[str, str]) -> None:
        self._files = paths
        self._configs = configs
        self._settings = [alias for name, path in aliases.items() for alias in prefix_aliases(name, joined("", path))]
        self._manifests = {folder_of(path): configs.json(path) for path in configs.named("package.json")}
        self._workspaces: dict[str, list[str]] = {}
        for folder, manifest in self._manifests.items():
            self._workspaces.setdefault(str(manifest.get("name")), []).append(folder)
        self._aliases: dict[str, list[Alias]] = {}  # by the folder in which they hold
        for path in configs.named("tsconfig.json", "jsconfig.json", "tsconfig.base.json")[::-1]:
            self._aliases.setdefault(folder_of(path), []).extend(tsconfig_aliases(configs, path))
        self._folders = {folder for path in paths for folder in folders_above(path)}
        for path in paths:
            if BUNDLER_CONFIG.fullmatch(name_of(path)):
                found = bundler_aliases(path, facts.code(path), self._folders)
                self._aliases.setdefault(self._package_of(folder_of(path)) or folder_of(path), []).extend(found)
        self._jest_aliases: dict[str, list[Alias]] = {}
        for folder, settings in jest_settings(paths, configs, facts):
            self._jest_aliases.setdefault(self._package_of(folder), []).extend(jest_aliases(folder, settings))
        self.find = cache(self._find)

    def is_local(self, folder: str, specifier: str) -> bool:
        """Whether a specifier is meant to name a file of the project."""
        aliases = (alias for group in self._alias_groups(folder) for alias in group if alias[0] != "*")
        targets = (target for pattern, target in aliases if _starred(pattern, specifier) is not None)
        is_aliased = any(folder_of(target) in self._folders for target in targets)  # not one for another package
        return is_aliased or specifier.startswith((".", "@/", "~", "#"))

    def _find(self, folder: str, specifier: str) -> str | None:
        return next(filter(None, map(self._file_for, self.places(folder, specifier))), None)

    def places(self, folder: str, specifier: str) -> Iterator[str]:
        """The project paths that a specifier may mean, before endings are tried."""
        specifier = specifier.rpartition("!")[2].partition("?")[0]
        if specifier in (".", "..") or specifier.startswith(("./", "../")):
            place = joined(folder, specifier)
            yield child(place, "index") if specifier.endswith(("/", ".")) else place
            if place in self._manifests:
                yield from self._entries(place)
            home = self._package_of(folder_of(place))
            yield from _sources(home, place.removeprefix(child(home, "")))
            return
        for aliases in self._alias_groups(folder):
            yield from (joined("", target) for target in _targets(aliases, specifier))
        package = self._package_of(folder)
        if specifier.startswith("#"):
            yield from self._mapped(package, self._manifests.get(package, {}).get("imports"), specifier)
        elif specifier.startswith("/"):
            yield joined(package, specifier[1:])
        elif specifier.startswith("@/"):  # built into Vue CLI
            yield joined(package, f"src/{specifier[2:]}")
        else:
            yield from self._in_workspace(folder, specifier)
        yield from _targets(self._jest_aliases.get(package, []), specifier)

    def _alias_groups(self, folder: str) -> Iterator[list[Alias]]:
        yield self._settings
        yield from (self._aliases[f] for f in (folder, *folders_above(folder)) if f in self._aliases)

    def _package_of(self, folder: str) -> str:
        return next((f for f in (folder, *folders_above(folder)) if f in self._manifests), "")

    def _in_workspace(self, importer: str, specifier: str) -> Iterator[str]:
        name = package_name(specifier)
        inner = specifier[len(name) + 1 :]
        homes = self._workspaces.get(name, [])
        for above in (importer, *folders_above(importer)) if len(homes) > 1 else ():
            if nearest := [home for home in homes if f"{home}/".startswith(f"{above}/" if above else "")]:
                homes = nearest[:1]
                break
        for home in homes:
            manifest = self._manifests[home]
            exports = manifest.get("exports")
            if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
                exports = {".": exports}
            yield from self._mapped(home, exports, child(".", inner).rstrip("/"))
            if inner:
                yield from (joined(home, inner), joined(home, f"src/{inner}"))
            elif home != self._package_of(importer):
                yield from self._entries(home)

    def _entries(self, home: str) -> Iterator[str]:
        entries = [self._manifests[home].get(key) for key in ("source", "types", "module", "main")]
        return self._mapped(home, {".": [*entries, "index", "src/index"]}, ".")

    def _mapped(self, home: str, mapping: Any, key: str) -> Iterator[str]:
        """Where `exports` or `imports` lead, under any condition."""
        entries = mapping.items() if isinstance(mapping, dict) else ()
        for target in _targets([(pattern, leaf) for pattern, value in entries for leaf in _leaves(value)], key):
            yield joined(home, target)
            yield from _sources(home, target)

    def _file_for(self, place: str) -> str | None:
        stem, dot, ending = place.rpartition(".")
        candidates = (
            *(stem + source for source in _COMPILED_FROM.get(dot + ending, ())[:2]),
            place,
            *(stem + source for source in _COMPILED_FROM.get(dot + ending, ())[2:]),
            *(place + ending for ending in _ENDINGS),
            *(child(place, f"index{ending}") for ending in _ENDINGS),
        )
        return next((candidate for candidate in candidates if candidate in self._files), None)


def package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _sources(home: str, path: str) -> Iterator[str]:
    """A package's built file leads back to its source."""
    if built := _BUILT.match(path):
        yield joined(home, f"src{built[1] or ''}")


def _starred(pattern: str, specifier: str) -> str | None:
    """What the pattern's `*` stands for, if it matches."""
    before, star, after = pattern.partition("*")
    if not star:
        return "" if pattern == specifier else None
    is_match = specifier.startswith(before) and specifier.endswith(after)
    return specifier[len(before) : len(specifier) - len(after)] if is_match else None


def _targets(aliases: list[Alias], specifier: str) -> Iterator[str]:
    """The longest matching prefix first."""
    for pattern, target in sorted(aliases, key=lambda alias: -len(alias[0].partition("*")[0])):
        if (starred := _starred(pattern, specifier)) is not None:
            yield target.replace("*", starred)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
