"""The packages of a repository: which of them a name means, and where their manifests lead."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from archmap.lib.languages.script.aliases import Aliases, star_aliases
from archmap.lib.model.config_values import items, lookup, strings
from archmap.lib.model.configs import Configs
from archmap.lib.model.paths import child, folder_and_above, folder_of, joined
from archmap.lib.model.regexes import lazy

_ENTRY_FIELDS = ("source", "types", "typings", "module", "main", "svelte", "browser", "react-native")
_REPLACING_FIELDS = ("browser", "react-native")
_DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
# Neither the compiler nor Node takes these unless it is told to.
_PLATFORM_CONDITIONS = ("browser", "react-native", "worker", "workerd", "edge-light", "deno", "bun", "react-server")
_LINKED = lazy(r"(?:file:|link:|portal:|workspace:(?=\.)|(?=\.\.?/))(.*)")
_RENAMED_WORKSPACE = lazy(r"workspace:(@?[^@]+)@.*")


def package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


class Packages:
    """A package is known by its home: the folder of its package.json."""

    def __init__(self, configs: Configs, data_at: Callable[[str], Any]) -> None:
        self.manifests = {folder_of(path): configs.json(path) for path in configs.named("package.json")}
        self._by_name: dict[str, list[str]] = {}
        for home, manifest in self.manifests.items():
            self._by_name.setdefault(str(manifest.get("name")), []).append(home)
        self._data_at = data_at
        self._members = cache(self._member_patterns)
        self._mapping = cache(self._mapping_aliases)

    def home_of(self, folder: str) -> str:
        return next((f for f in folder_and_above(folder) if f in self.manifests), "")

    def named(self, importer: str, name: str) -> tuple[list[str], bool]:
        """The homes that a name may mean in a folder, and whether the first surely stands in node_modules for it."""
        above = folder_and_above(importer)
        own = self.home_of(importer)
        if own in self._by_name.get(name, ()) and "exports" in self.manifests[own]:
            return [own], True
        declarer, version = next(((f, v) for f in above if (v := self.version(f, name)) is not None), ("", None))
        if linked := _LINKED.fullmatch(version or ""):
            return [joined(declarer, linked[1])], True
        if renamed := _RENAMED_WORKSPACE.fullmatch(version or ""):
            name = renamed[1]
        homes = self._by_name.get(name, [])
        for root in above if homes else ():
            if members := [home for home in homes if self._is_member(root, home)]:
                return members, True
        # The workspace's root may be outside the mapped folder, or be declared for a tool that is not read.
        is_meant = name.startswith("@") if version is None else version == "*" or version.startswith("workspace:")
        nearest = next((found for f in above if (found := [h for h in homes if f in folder_and_above(h)])), [])
        return nearest, is_meant

    def version(self, home: str, name: str) -> str | None:
        declared = (lookup(self.manifests[home], key, name) for key in _DEPENDENCY_FIELDS if home in self.manifests)
        return next((version for version in declared if isinstance(version, str)), None)

    def entries(self, home: str) -> list[str]:
        manifest = self.manifests.get(home, {})
        return [joined(home, entry) for key in _ENTRY_FIELDS for entry in strings(manifest.get(key))]

    def mapped(self, home: str, field: str, key: str) -> list[str]:
        """The targets that `exports` or `imports` give a key, under every condition, as written."""
        found = list(self._mapping(home, field).matching(key))
        return [target for alias, target in found if alias.pattern == found[0][0].pattern]

    def replacements(self) -> Iterator[tuple[str, str, str]]:
        """The home, the file or module and its replacement, from the object form of `browser`."""
        for home, manifest in self.manifests.items():
            for mapping in (manifest.get(key) for key in _REPLACING_FIELDS):
                entries = mapping.items() if isinstance(mapping, dict) else ()
                yield from ((home, old, new) for old, new in entries if isinstance(new, str))

    def settings_places(self, folder: str, specifier: str) -> Iterator[str]:
        """Where a tsconfig may be that is extended by its package's name."""
        name = package_name(specifier)
        inner = f".{specifier.removeprefix(name)}"
        for home in self.named(folder, name)[0]:
            field = strings(lookup(self.manifests.get(home), "tsconfig")) if inner == "." else []
            yield from (joined(home, target) for target in (*self.mapped(home, "exports", inner), *field, inner))

    def _mapping_aliases(self, home: str, field: str) -> Aliases:
        mapping = self.manifests.get(home, {}).get(field)
        if not (isinstance(mapping, dict) and any(key.startswith((".", "#")) for key in mapping)):
            mapping = {".": mapping}
        return Aliases(star_aliases(((key, _leaves(value)) for key, value in mapping.items()), home))

    def _is_member(self, root: str, home: str) -> bool:
        matched = [is_included for pattern, is_included in self._members(root) if pattern.fullmatch(f"{home}/")]
        return bool(matched) and all(matched)

    def _member_patterns(self, root: str) -> list[tuple[re.Pattern[str], bool]]:
        """Each with whether it includes or excludes."""
        workspaces = self.manifests.get(root, {}).get("workspaces")
        globs = strings(workspaces) + strings(lookup(workspaces, "packages"))
        if (pnpm := self._data_at(child(root, "pnpm-workspace.yaml"))) is not None:
            globs += [".", *strings(lookup(pnpm, "packages"))]
        if (lerna := self._data_at(child(root, "lerna.json"))) is not None:
            globs += strings(lookup(lerna, "packages")) or ["packages/*"]
        for project in items(lookup(self._data_at(child(root, "rush.json")), "projects")):
            globs += strings(lookup(project, "projectFolder"))
        return [(_folder_pattern(joined(root, glob.removeprefix("!"))), not glob.startswith("!")) for glob in globs]


def _folder_pattern(glob: str) -> re.Pattern[str]:
    pattern = re.escape(f"{glob}/").replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*")
    return re.compile(re.sub(r"\\\{([^{}]*)\\\}", lambda group: f"(?:{group[1].replace(',', '|')})", pattern))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [value[condition] for condition in sorted(value, key=_PLATFORM_CONDITIONS.__contains__)]
    if isinstance(value, str):
        yield value
    for inner in value if isinstance(value, list) else ():
        yield from _leaves(inner)
