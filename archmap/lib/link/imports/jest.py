"""The aliases that only Jest knows: `moduleNameMapper`, `modulePaths` and `moduleDirectories`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from archmap.lib.link.imports.aliases import Alias
from archmap.lib.model.code import Const, Items, Node, Record, walk
from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.facts import Facts
from archmap.lib.model.paths import folder_of, joined, name_of

_SCRIPT_CONFIG = re.compile(r"jest[\w.-]*\.config\.[cm]?[jt]s")
_PREFIX = re.compile(r"\^?((?:[\w@~#/-]|\\\W)+)(\(\.[*+]\))?\$?")
_STAND_IN = re.compile(r"(?i)mock|stub")  # what business code gets in tests is not what it imports


def jest_settings(paths: Iterable[str], configs: Configs, facts: Facts) -> Iterator[tuple[str, Any]]:
    """Each with its folder. Any object of a script may be the settings, and is read as far as it is literal."""
    yield from ((folder_of(path), configs.json(path).get("jest")) for path in configs.named("package.json"))
    yield from ((folder_of(path), configs.json(path)) for path in configs.named("jest.config.json"))
    for path in paths:
        if _SCRIPT_CONFIG.fullmatch(name_of(path)):
            yield from ((folder_of(path), _literal(node)) for node in walk(*facts.code(path)) if type(node) is Record)


def jest_aliases(folder: str, settings: Any) -> Iterator[Alias]:
    given = dig(settings, "rootDir")
    root = joined(folder, given) if isinstance(given, str) else folder
    mapper = dig(settings, "moduleNameMapper")
    for pattern, targets in mapper.items() if isinstance(mapper, dict) else ():
        if found := _PREFIX.fullmatch(pattern):
            name = found[1].replace("\\", "") + ("*" if found[2] else "")
            own = (target for target in _texts(targets) if "<rootDir>" in target and not _STAND_IN.search(target))
            yield from ((name, _below(root, target.replace("$1", "*"))) for target in own)
    for place in (*_texts(dig(settings, "modulePaths")), *_texts(dig(settings, "moduleDirectories"))):
        yield "*", _below(root, f"{place}/*")


def _literal(node: Node) -> Any:
    if type(node) is Record:
        return {str(key.value): _literal(value) for key, value in node.entries if type(key) is Const}
    if type(node) is Items:
        return [_literal(item) for item in node.items]
    return node.value if type(node) is Const else None


def _texts(value: Any) -> list[str]:
    return [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]


def _below(root: str, path: str) -> str:
    return joined(root, path.removeprefix("<rootDir>").lstrip("/"))
