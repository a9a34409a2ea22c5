"""What tsconfig and jsconfig files say about where modules are."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from archmap.lib.languages.script.aliases import Alias, root_alias, star_aliases
from archmap.lib.languages.script.packages import Packages
from archmap.lib.model.config_values import absolute, strings
from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.paths import child, folder_and_above, folder_of, joined, name_of
from archmap.lib.model.regexes import lazy

_NAME = lazy(r"[tj]sconfig.*\.json")
MAIN_NAMES = ("tsconfig.json", "jsconfig.json")
_OWN_FOLDER = "${configDir}"

_Options = dict[str, tuple[str, Any]]  # each with the folder of the file that sets it


class TypeScriptProject(NamedTuple):
    scopes: list[str]  # the folders whose files it compiles
    aliases: list[Alias]  # `baseUrl` is an alias for every name
    root_dirs: list[str]
    suffixes: list[str]
    outputs: list[str]
    sources: list[str]  # the folders that an output folder may mirror


def typescript_projects(configs: Configs, packages: Packages) -> Iterator[TypeScriptProject]:
    """Those with the usual names first, then those that they refer to, then the others."""
    paths = sorted(configs.named(*MAIN_NAMES), key=name_of, reverse=True)
    for path in paths:
        references = configs.json(path).get("references")
        for reference in references if isinstance(references, list) else ():
            found = _config_at(configs, joined(folder_of(path), str(dig(reference, "path"))))
            paths += [found] if found and found not in paths else []
    for path in dict.fromkeys([*paths, *(path for path in configs.paths if _NAME.fullmatch(name_of(path)))]):
        yield _project(folder_of(path), _options(configs, packages, path, set()))


def _project(folder: str, options: _Options) -> TypeScriptProject:
    def written(key: str) -> list[str]:
        return [text.replace("\\", "/") for text in strings(options.get(key, ("", None))[1])]

    def places(key: str) -> list[str]:
        return [
            joined(folder, text.replace(_OWN_FOLDER, ".")) if _OWN_FOLDER in text else joined(options[key][0], text)
            for text in written(key)
        ]

    base = places("baseUrl")
    origin, paths = options.get("paths", ("", None))
    mapping = (
        (name, [target.replace(_OWN_FOLDER, absolute(folder)) for target in strings(targets)])
        for name, targets in (paths.items() if isinstance(paths, dict) else ())
    )
    aliases = star_aliases(mapping, base[0] if base else origin) + [root_alias(root, "") for root in base]
    included = [re.sub(r"(?:^|/)(?:[^/]*[*?].*|[^/]+\.\w+)$", "", place) for place in places("include")]
    outside = [place for place in included if folder not in folder_and_above(place)]
    outputs = places("outDir") + places("declarationDir")
    sources = places("rootDir") or [*included, child(folder, "src"), folder]
    return TypeScriptProject(
        [folder, *outside], aliases, places("rootDirs"), written("moduleSuffixes"), outputs, sources
    )


def _options(configs: Configs, packages: Packages, path: str, seen: set[str]) -> _Options:
    seen.add(path)
    document, folder = configs.json(path), folder_of(path)
    options: _Options = {}
    for parent in strings(document.get("extends")):
        places = [joined(folder, parent)] if parent.startswith(".") else packages.settings_places(folder, parent)
        found = next(filter(None, (_config_at(configs, place) for place in places)), None)
        if found and found not in seen:
            options |= _options(configs, packages, found, set(seen))
    own = document.get("compilerOptions")
    own = (own if isinstance(own, dict) else {}) | {key: document[key] for key in ("include",) if key in document}
    return options | {key: (folder, value) for key, value in own.items()}


def _config_at(configs: Configs, place: str) -> str | None:
    return next((p for p in (place, f"{place}.json", child(place, "tsconfig.json")) if p in configs.paths), None)
