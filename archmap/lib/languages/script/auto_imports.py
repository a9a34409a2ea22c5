"""Names that a build tool imports by itself, wherever a package uses them."""

import re
from collections.abc import Iterable, Iterator

from archmap.lib.languages.offers import exports_in
from archmap.lib.languages.registry import SCRIPT, language_at
from archmap.lib.languages.script.imports import ScriptModules
from archmap.lib.model import code
from archmap.lib.model.config_values import PROJECT
from archmap.lib.model.facts import Facts
from archmap.lib.model.idioms import AutoImports
from archmap.lib.model.manifest import ReadText
from archmap.lib.model.paths import child, folder_and_above, folder_of, name_of, nearest
from archmap.lib.model.regexes import lazy
from archmap.lib.model.script_config import CodeOf

_WORD = lazy(r"(?<![\w$])(?<![^.]\.)[A-Za-z_$][\w$]*")  # not a property, but maybe a spread
_BEFORE_FOLDER = lazy(rf"^(?:{PROJECT}|[.~@]*/)+")


class AutoImported:
    def __init__(
        self,
        tools: Iterable[AutoImports],
        facts: Facts,
        scripts: ScriptModules,
        read: ReadText,
        code_of: CodeOf,
    ) -> None:
        self._facts, self._scripts, self._read, self._code_of = facts, scripts, read, code_of
        self.offered: dict[str, dict[str, list[str]]] = {}  # by a package's folder, then by name
        for tool in tools:
            for home in scripts.homes_declaring(tool.package):
                for name, path in self._offers(tool, home):
                    self.offered.setdefault(home, {}).setdefault(name, []).append(path)

    def providers(self, folder: str, name: str) -> list[str]:
        """The files that a name may come from, the nearest first."""
        paths = self._names_in(folder).get(name, [])
        return list(dict.fromkeys((*nearest(folder, paths), *paths)))

    def used_by(self, path: str) -> set[str]:
        """By the words of its text, since a component's markup uses such names too."""
        offered = self._names_in(folder_of(path))
        names = offered.keys() & _WORD.findall(self._read(path)) if offered else set()
        for node in self._code_of(path) if names else ():
            if type(node) is code.Assign and type(node.target) is code.Name and not self._is_generated(node, path):
                names.discard(node.target.id)
        return {file for name in names for file in offered[name]}

    def _is_generated(self, node: code.Assign, path: str) -> bool:
        """Whether a name is taken from a module such as `#imports`, which only the tool writes."""
        specifier = node.value.specifier if type(node.value) is code.Imported else ""
        return specifier.startswith("#") and not self._scripts.find(folder_of(path), specifier)

    def _names_in(self, folder: str) -> dict[str, list[str]]:
        homes = folder_and_above(folder) if self.offered else ()
        return next((self.offered[home] for home in homes if home in self.offered), {})

    def _offers(self, tool: AutoImports, home: str) -> Iterator[tuple[str, str]]:
        start = child(home, "")
        business = (path for path, packed in self._facts.packed.items() if packed.is_business)
        paths = [path for path in business if path.startswith(start) and language_at(path) is SCRIPT]
        settings = [found for path, found in self._scripts.tools.items() if path.startswith(start + tool.settings)]
        listed = (text for found in settings for keys in tool.more_folders for text in found.texts(*keys))
        folders = filter(None, (_BEFORE_FOLDER.sub("", text.partition("*")[0]).rstrip("/") for text in listed))
        # A listed folder starts from the package or from its source folder.
        offering = re.compile("|".join([f"(?:{tool.folders})/", *(rf"(?:.*/)?{re.escape(f)}\b" for f in folders)]))
        for path in paths:
            inner = path.removeprefix(start)
            if offering.match(inner):
                yield from ((name, path) for name in self._exports(path, {path}))
            elif tool.components and (below := f"/{inner}".partition(f"/{tool.components}/")[2]):
                yield from ((prefix + name, path) for name in _component_names(below) for prefix in ("", "Lazy"))

    def _exports(self, path: str, seen: set[str]) -> Iterator[str]:
        for name in exports_in(self._facts.offers(path)):
            own = _capitalised(name_of(_stem(path)))
            yield own[:1].lower() + own[1:] if name == "default" else name
        for node in self._facts.code(path):
            match node:
                case code.Assign(code.Name(code.EVERY_NAME), code.Imported(specifier)):
                    if (source := self._scripts.find(folder_of(path), specifier)) and source not in seen:
                        seen.add(source)
                        yield from self._exports(source, seen)


def _component_names(path: str) -> list[str]:
    """With its folders, less those that its own name repeats, and without them."""
    parts = [_capitalised(part) for part in _stem(path).split("/")]
    return sorted({"".join(parts[:count]) + parts[-1] for count in range(len(parts))})


def _stem(path: str) -> str:
    return child(folder_of(path), name_of(path).partition(".")[0]).removesuffix("/index")


def _capitalised(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_]", name))
