"""Node's, TypeScript's and the bundlers' module resolution, all at once: every file that can answer an import."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from archmap.lib.languages.script.aliases import ANY_NAME, Alias, Aliases, prefix_alias
from archmap.lib.languages.script.bundlers import TOOL_CONFIG, ToolSettings
from archmap.lib.languages.script.files import ScriptFiles, is_declaration, without_ending
from archmap.lib.languages.script.packages import Packages, package_name
from archmap.lib.languages.script.tsconfig import MAIN_NAMES, TypeScriptProject, typescript_projects
from archmap.lib.model.configs import Configs
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.paths import child, folder_and_above, folder_of, folders_above, joined, name_of, suffix_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.script_config import CodeOf, ScriptConfigs

_BUILT = lazy(r"(?:dist|build|lib|out|esm|cjs|es)(?:/(?:esm|cjs|es|commonjs|module|typescript|types))?(?:/src)?(/.*)?")
_SOURCE_FOLDERS = ("src", "source", "lib")
_BUILT_IN_ALIASES = {"@": "src", "$lib": "src/lib"}  # of Vue CLI and SvelteKit


class Answers(NamedTuple):
    sure: tuple[str, ...]  # the compiler's choice first
    doubtful: tuple[str, ...]  # a test's stand-in, or a package that only has the right name
    bundles: tuple[str, ...]  # the packages whose built file is meant, where its source is not known


def _is_source(path: str) -> bool:
    """Rather than a stub that stands beside a package's built files."""
    return not is_declaration(path) and (
        path.endswith((".ts", ".tsx")) or not {*_SOURCE_FOLDERS}.isdisjoint(path.split("/"))
    )


class ScriptModules:
    def __init__(self, manifest: Manifest, configs: Configs, code_of: CodeOf, aliases: Mapping[str, str]) -> None:
        self._known = {**manifest.files, **manifest.inputs}
        self._scripts = ScriptConfigs(self._known, configs.read, code_of)
        self.steering: set[str] = set()  # the files that settings were read from
        self._packages = Packages(configs, lambda path: self._scripts.value(path) if path in self._known else None)
        self._compiled = set(map(folder_of, configs.named(*MAIN_NAMES)))
        self._folders = {up for folder in set(map(folder_of, manifest.files)) for up in folder_and_above(folder)}
        self._settings = Aliases(
            prefix_alias(name, aliases[name], "") for name in sorted(aliases, key=len, reverse=True)
        )
        self._projects: dict[str, list[TypeScriptProject]] = defaultdict(list)  # by the folder in which they hold
        self._outputs: dict[str, list[str]] = defaultdict(list)  # an output folder -> the folders that it mirrors
        declared: dict[str, list[Alias]] = defaultdict(list)
        platforms: set[str] = set()
        for project in typescript_projects(configs, self._packages):
            platforms.update(project.suffixes)
            for scope in project.scopes:
                self._projects[scope].append(project)
                declared[scope] += project.aliases
            for output in project.outputs:
                self._outputs[output] += project.sources
        self.tools: dict[str, ToolSettings] = {}  # by path
        for home, tool in self._tools():
            self.tools[tool.path] = tool
            declared[home] += tool.aliases()
            platforms.update(tool.platforms())
        self._files = ScriptFiles(manifest.files, manifest.links, platforms)
        self._replaced: dict[str, list[str]] = defaultdict(list)
        for home, old, new in self._packages.replacements():
            declared[home].append(Alias(f"^{re.escape(old)}$", new, home, is_sure=False))
            for file in self._files.at(joined(home, old)):
                self._replaced[file] += self._files.at(joined(home, new))
        self._aliases = {folder: Aliases(found) for folder, found in declared.items()}
        self.answers = cache(self._answers)

    def find(self, folder: str, specifier: str) -> str | None:
        """The file that runs: a script rather than its declarations."""
        return min(self.answers(folder, specifier).sure, key=is_declaration, default=None)

    def places(self, folder: str, specifier: str) -> Iterator[str]:
        """The project paths that a specifier may mean, before endings are tried."""
        return (self._files.real(place) for place, is_sure in self._places(folder, specifier) if is_sure)

    def is_local(self, folder: str, specifier: str) -> bool:
        """Whether a specifier is meant to name a file of the project, rather than another package."""
        name = package_name(specifier)
        versions = (self._packages.version(home, name) for home in folder_and_above(folder))
        if any(version and version[0] in "^~<>=0123456789" for version in versions):
            return False  # when an alias leads to no file, the compiler goes on to the installed packages
        return specifier.startswith((".", "@/", "~", "#", "$lib/")) or any(
            alias.is_sure and not alias.pattern.startswith(ANY_NAME) and self._leads_inside(alias, target)
            for aliases in (self._settings, *self._aliases_in(folder_and_above(folder)))
            for alias, target in aliases.matching(specifier)
        )

    def _leads_inside(self, alias: Alias, target: str) -> bool:
        if target.startswith((".", "/")):
            return "node_modules" not in target
        return joined(alias.folder, target.partition("/")[0]) in self._folders

    def _tools(self) -> Iterator[tuple[str, ToolSettings]]:
        """Each with its package. Jest's come last, since only tests know its aliases."""
        paths = [path for path in self._known if TOOL_CONFIG.fullmatch(name_of(path))]
        for path in sorted(paths, key=lambda path: ("jest" in name_of(path), path)):
            home = self._packages.home_of(folder_of(path))
            home = home if home in self._packages.manifests else folder_of(path)
            yield home, ToolSettings(path, self._scripts.value(path), home, self._scripts)
            self.steering.update(self._scripts.sources(path))
        for home, manifest in self._packages.manifests.items():
            inline = {key: manifest.get(key) for key in ("alias", "babel", "jest")}
            yield home, ToolSettings(child(home, "package.json"), inline, home, self._scripts)

    def _answers(self, folder: str, specifier: str) -> Answers:
        suffixes = next((tuple(p.suffixes) for p in self._projects_of(folder) if p.suffixes), ())
        sure: list[str] = []
        doubtful: list[str] = []
        unbuilt = set()
        for place, is_sure in self._places(folder, specifier):
            found = self._files_at(place, suffixes)
            (sure if is_sure else doubtful).extend(found)
            unbuilt.update([] if found or not is_sure else self._builder_of(place))
        doubtful += (new for file in sure for new in self._replaced.get(file, ()))
        return Answers(
            tuple(dict.fromkeys(sure)), tuple(doubtful), () if any(map(_is_source, sure)) else tuple(unbuilt)
        )

    def home_of(self, path: str) -> str:
        return self._packages.home_of(folder_of(path))

    def homes_declaring(self, package: str) -> list[str]:
        return [home for home in self._packages.manifests if self._packages.version(home, package) is not None]

    def _builder_of(self, place: str) -> list[str]:
        """The package whose build would write a script there, if any."""
        home = self.home_of(place)
        top, _, inner = place.removeprefix(child(home, "")).partition("/")
        is_output = bool(_BUILT.fullmatch(top)) or child(home, top) in self._outputs
        is_script = (
            bool(inner) and not is_declaration(place) and (without_ending(place) != place or not suffix_of(place))
        )
        return [home] if is_output and is_script and child(home, top) not in self._folders else []

    def _places(self, folder: str, specifier: str) -> Iterator[tuple[str, bool]]:
        """Each with whether it is sure."""
        specifier = re.sub(r"(?<=.)[?#].*", "", specifier.rpartition("!")[2]) if "/#" not in specifier else specifier
        is_relative = specifier in (".", "..") or specifier.startswith(("./", "../"))
        if is_relative:
            yield from ((place, True) for place in self._relative(folder, specifier))
        # The compiler knows only the nearest tsconfig. Settings further up may serve another tool, so they come last.
        above = folder_and_above(folder)
        near = next((count for count, f in enumerate(above, 1) if f in self._compiled), len(above))
        yield from self._by_aliases(folder, specifier, [self._settings, *self._aliases_in(above[:near])])
        home, (first, slash, rest) = self._packages.home_of(folder), specifier.partition("/")
        if specifier.startswith("#"):
            for target in self._packages.mapped(home, "imports", specifier):
                yield from [(joined(home, target), True)] if target.startswith(".") else self._in_package(home, target)
        elif first in _BUILT_IN_ALIASES or (slash and not first):
            yield joined(home, child(_BUILT_IN_ALIASES.get(first, ""), rest)), True
        elif not is_relative:
            yield from self._in_package(folder, specifier)
        yield from self._by_aliases(folder, specifier, self._aliases_in(above[near:]))

    def _by_aliases(self, folder: str, specifier: str, groups: list[Aliases]) -> Iterator[tuple[str, bool]]:
        for alias, target in (found for aliases in groups for found in aliases.matching(specifier)):
            is_sure = alias.is_sure and not specifier.startswith(".")
            yield from ((place, is_sure) for place in self._with_entries(alias.place(target)))
            if target != specifier and not target.startswith((".", "/")):  # it may name another package
                yield from ((place, is_sure and is_linked) for place, is_linked in self._in_package(folder, target))

    def _relative(self, folder: str, specifier: str) -> Iterator[str]:
        place = joined(folder, specifier)
        *entries, _ = self._with_entries(place)
        yield from entries
        yield child(place, "index") if name_of(specifier) in ("", ".", "..") else place
        roots = next((project.root_dirs for project in self._projects_of(folder) if project.root_dirs), [])
        if (root := next((f for f in folders_above(place) if f in roots), None)) is not None:
            yield from (child(other, place.removeprefix(child(root, ""))) for other in roots if other != root)

    def _aliases_in(self, folders: Iterable[str]) -> list[Aliases]:
        return [self._aliases[folder] for folder in folders if folder in self._aliases]

    def _projects_of(self, folder: str) -> Iterator[TypeScriptProject]:
        return (project for f in folder_and_above(folder) for project in self._projects.get(f, ()))

    def _in_package(self, importer: str, specifier: str) -> Iterator[tuple[str, bool]]:
        name = package_name(specifier)
        inner = specifier[len(name) + 1 :]
        homes, is_sure = self._packages.named(importer, name)
        for home in homes:
            exported = self._packages.mapped(home, "exports", f"./{inner}" if inner else ".")
            places = [joined(home, target) for target in exported] + ([] if inner else self._packages.entries(home))
            if not self._has_script(places):
                places += self._with_entries(joined(home, inner)) if inner else [child(home, "index")]
                places.append(joined(home, f"src/{inner or 'index'}"))
            yield from ((place, is_sure) for place in places)

    def _with_entries(self, place: str) -> list[str]:
        """A package's folder leads to its entry files first."""
        home = self._files.real(place)
        return [*self._packages.entries(home), place] if home in self._packages.manifests else [place]

    def _has_script(self, places: Iterable[str]) -> bool:
        return any(not is_declaration(file) for place in places for file in self._files_at(place, ()))

    def _files_at(self, place: str, suffixes: tuple[str, ...]) -> list[str]:
        """The files at a place, then the sources that they are built from."""
        place = self._files.real(place)
        found = self._files.at(place, suffixes)
        for stem in self._sources_of(place):
            if sources := [file for file in self._files.at(stem, suffixes) if file not in found]:
                return [*found, *sources]
        return list(found)

    def _sources_of(self, place: str) -> Iterator[str]:
        stem = without_ending(place)
        for output in folder_and_above(stem) if self._outputs else ():
            inner = stem.removeprefix(output).lstrip("/") or "index"
            yield from (child(source, inner) for source in self._outputs.get(output, ()))
        home = self.home_of(place)
        if built := _BUILT.fullmatch(stem.removeprefix(child(home, ""))):
            # A `lib` that holds the file is as likely the source itself, so only `src` can stand behind it.
            for source in _SOURCE_FOLDERS[: 1 if self._files.at(place) else None]:
                yield joined(home, f"./{source}{built[1] or '/index'}")
