"""Groups business files into modules."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

from archmap.lib.model.configs import Configs
from archmap.lib.model.facts import Facts
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Module
from archmap.lib.model.keeper import Keeper, digest_of
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.paths import child, folder_of, folders_above, joined, name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import shortened
from archmap.lib.model.settings import Settings

_ENTRY_FILES = ("__init__.py", "index.ts", "index.js", "index.tsx")
_PROSE_LINE = lazy(r"[^\W\d_]")
_NO_PROSE = lazy(r"(?s)```.*?```|<!--.*?-->|<h\d\b.*?</h\d>|(?m:^#[^\n]*)")
_HTML_LINK = lazy(r"<a\s.*?</a>")
_MARKUP = lazy(r"</?(?:a|b|br|center|div|em|i|img|p|picture|source|span|strong)\b[^<>]*>|\*\*")
_LEADING_EMPHASIS = lazy(r"^\s*([*_])(\w.*?)\1(?!\w)")
_RESPONSIBILITY_LENGTH = 300


def find_modules(
    manifest: Manifest, facts: Facts, imports: ImportGraph, settings: Settings, configs: Configs, keeper: Keeper
) -> list[Module]:
    """A module is described again when one of its files has changed."""

    def grouped() -> tuple[dict[str, list[str]], dict[str, str]]:
        folded = {joined("", folder) for folder in settings.modules}
        members: dict[str, list[str]] = {}
        for path in manifest.with_role("business"):
            home = next((f for f in folders_above(path) if f in folded), None) if folded else None
            members.setdefault(folder_of(path) if home is None else home, []).append(path)
        return dict(sorted(members.items())), _module_ids(members)

    key = imports.layout, settings.modules
    members, ids = keeper.value("members", tuple[dict[str, list[str]], dict[str, str]], key, grouped)
    owner = {path: ids[folder] for folder, paths in members.items() for path in paths}
    readmes = {folder_of(path): path for path in configs.named("readme", "readme.rst", "readme.md")}

    def described(folder: str) -> Module:
        paths = members[folder]
        imported = {owner[target] for path in paths for target in imports.files.get(path, ()) if target in owner}
        readme = _opening(configs.read(readmes[folder])) if folder in readmes else ""
        return Module(
            module_id=ids[folder],
            module_path=f"{folder or '.'}/",
            files=tuple(path.removeprefix(f"{folder}/") for path in paths),
            depends_on=tuple(sorted(imported - {ids[folder]})),
            lines=sum(facts.outline(path).line_count for path in paths),
            responsibility=_responsibility(folder, paths, facts, readme),
        )

    source = manifest.files.get
    tags = {folder: digest_of([*map(source, (*paths, *_entry_files(folder)))]) for folder, paths in members.items()}
    return list(keeper.rows("modules", Module, tags, described, key).every().values())


def _entry_files(folder: str) -> list[str]:
    return [child(folder, name) for name in _ENTRY_FILES]


def fingerprints(modules: Iterable[Module], manifest: Manifest) -> dict[str, str]:
    return {
        module.module_id: sha256(
            "".join(f"{p}\0{manifest.files[p].digest}\0" for p in module.paths).encode()
        ).hexdigest()
        for module in modules
    }


def _module_ids(folders: Iterable[str]) -> dict[str, str]:
    """Ids that collide each take a suffix from their own path, so none depends on the order of the others."""
    plain = {folder: re.sub(r"\W", "_", folder) or "root" for folder in folders}
    uses = Counter(plain.values())
    return {
        folder: name if uses[name] == 1 or not folder else f"{name}_{sha256(folder.encode()).hexdigest()[:6]}"
        for folder, name in plain.items()
    }


def _responsibility(folder: str, paths: list[str], facts: Facts, readme: str) -> str:
    """What the module says of itself: in its entry file, its README, or its only or namesake file."""
    entry = [path for path in _entry_files(folder) if path in facts.packed]
    others = [path for path in paths if path not in entry]
    speaking = others if len(others) == 1 else [p for p in others if name_of(p).partition(".")[0] == name_of(folder)]
    docs = (*(facts.outline(path).doc for path in entry), readme, *(facts.outline(path).doc for path in speaking))
    return next(filter(None, docs), "")


def _opening(readme: str) -> str:
    """A README's first paragraph of prose, past its title and badges."""
    for paragraph in re.split(r"\n\s*\n", _NO_PROSE.sub("", readme[:5000])):
        text = " ".join(paragraph.split())
        is_prose = _PROSE_LINE.match(_plain(_HTML_LINK.sub("", text)))  # a row of links is not
        if is_prose and not re.search(r"(?m)^[=~-]{3,}$", paragraph):
            return shortened(re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", _plain(text)), _RESPONSIBILITY_LENGTH)
    return ""


def _plain(text: str) -> str:
    return " ".join(_LEADING_EMPHASIS.sub(r"\2", _MARKUP.sub("", text)).split())
