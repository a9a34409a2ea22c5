"""Import aliases from tsconfig and jsconfig, and from the settings of Vite, webpack, Vue CLI and Nuxt."""

import re
from collections.abc import Iterator
from typing import Any

from archmap.lib.model.code import Assign, Attr, Call, Const, Items, Name, Node, Record, walk
from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.paths import child, folder_of, joined, name_of

Alias = tuple[str, str]  # a pattern and a project-relative target, each with one `*` at most

BUNDLER_CONFIG = re.compile(
    r"(?:vite|vitest|webpack|vue|nuxt|craco|rollup|rsbuild|rspack|quasar)[\w.-]*\.conf[\w.]*\.[cm]?[jt]s"
)
_CATCH_ALL = "*"


def prefix_aliases(name: str, target: str) -> list[Alias]:
    name = name.removesuffix("/*").rstrip("/")
    target = target.removesuffix("*").rstrip("/")
    return [(name[:-1], target)] if name.endswith("$") else [(name, target), (f"{name}/*", child(target, "*"))]


def tsconfig_aliases(configs: Configs, path: str) -> list[Alias]:
    """Those of a tsconfig and of the projects that it refers to; `baseUrl` is an alias for every name."""
    aliases: list[Alias] = []
    projects = [path]
    for project in projects:
        options = _compiler_options(configs, project, set())
        base_folder, base_url = options.get("baseUrl", ("", None))
        base = joined(base_folder, base_url) if isinstance(base_url, str) else None
        folder, paths = options.get("paths", ("", None))
        for pattern, targets in paths.items() if isinstance(paths, dict) else ():
            for target in targets if isinstance(targets, list) else [targets]:
                origin = folder_of(project) if "${configDir}" in str(target) else folder if base is None else base
                aliases.append((pattern, joined(origin, str(target).replace("${configDir}", "."))))
        if base is not None:
            aliases.append((_CATCH_ALL, child(base, "*")))
        references = configs.json(project).get("references")
        for reference in references if isinstance(references, list) else ():
            found = _config_at(configs, project, str(dig(reference, "path")))
            if found and found not in projects:
                projects.append(found)
    return aliases


def _compiler_options(configs: Configs, path: str, seen: set[str]) -> dict[str, tuple[str, Any]]:
    """Each option, with the folder of the file that sets it."""
    seen.add(path)
    document = configs.json(path)
    options: dict[str, tuple[str, Any]] = {}
    extends = document.get("extends") or []
    for parent in extends if isinstance(extends, list) else [extends]:
        if (found := _config_at(configs, path, str(parent))) and found not in seen:
            options |= _compiler_options(configs, found, seen)
    own = document.get("compilerOptions")
    return options | {key: (folder_of(path), value) for key, value in (own if isinstance(own, dict) else {}).items()}


def _config_at(configs: Configs, origin: str, relative: str) -> str | None:
    path = joined(folder_of(origin), relative)
    return next((p for p in (path, f"{path}.json", child(path, "tsconfig.json")) if p in configs.paths), None)


def bundler_aliases(path: str, code: tuple[Node, ...], is_folder: set[str]) -> list[Alias]:
    folder = folder_of(path)
    constants = {s.target.id: s.value for s in code if type(s) is Assign and type(s.target) is Name and s.value}

    def spelled_path(node: Node, depth: int = 0) -> str:
        """`resolve(__dirname, "src")` and `new URL("./src", import.meta.url)` both come down to their strings."""
        pieces = []
        for part in walk(node):
            if type(part) is Const and isinstance(part.value, str):
                pieces.append(part.value)
            elif type(part) is Name and type(constants.get(part.id)) in (Call, Const) and depth < 3:
                pieces.append(spelled_path(constants[part.id], depth + 1))
        return "/".join(piece for piece in pieces if piece).lstrip("/")

    aliases = []
    for name, target in _alias_entries(code, constants):
        relative = spelled_path(target)
        # A helper such as `resolve("src")` in build/webpack.conf.js usually starts from the folder above.
        is_above = joined(folder, relative) not in is_folder and joined(folder_of(folder), relative) in is_folder
        aliases += prefix_aliases(name, joined(folder_of(folder) if is_above else folder, relative))
    if name_of(path).startswith("nuxt"):
        source = next((spelled_path(value) for value in _values_under("srcDir", code)), None)
        sources = [joined(folder, source)] if source is not None else [child(folder, "app"), folder]
        aliases += [alias for name in ("~", "@") for target in sources for alias in prefix_aliases(name, target)]
        aliases += [alias for name in ("~~", "@@") for alias in prefix_aliases(name, folder)]
        aliases += prefix_aliases("#shared", child(folder, "shared"))
    return aliases


def _alias_entries(code: tuple[Node, ...], constants: dict[str, Node]) -> Iterator[tuple[str, Node]]:
    for value in _values_under("alias", code):
        match constants.get(value.id) if type(value) is Name else value:
            case Record(entries):
                yield from ((str(key.value), target) for key, target in entries if type(key) is Const)
            case Items(items):
                for item in items:
                    for find, target in zip(
                        _values_under("find", (item,)), _values_under("replacement", (item,)), strict=False
                    ):
                        pattern = find.args[0] if type(find) is Call and find.args else find  # a regular expression
                        if type(pattern) is Const:
                            yield str(pattern.value).lstrip("^").replace("\\", ""), target
    for node in walk(*code):
        match node:
            case Call(Attr(owner, "set"), (Const(str(name)), target)) if "alias" in _attributes(owner):
                yield name, target


def _attributes(node: Node) -> set[str]:
    return {part.name for part in walk(node) if type(part) is Attr}


def _values_under(key: str, code: tuple[Node, ...]) -> Iterator[Node]:
    for node in walk(*code):
        if type(node) is Record:
            yield from (value for name, value in node.entries if name == Const(key))
