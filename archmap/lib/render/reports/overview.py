"""Report 01: the project on one screen."""

from collections import Counter
from collections.abc import Iterable

from archmap.lib.model.facts import Facts
from archmap.lib.model.index import Module
from archmap.lib.model.manifest import LANGUAGES, language_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.unread import IN_WORDS
from archmap.lib.render import unread
from archmap.lib.render.language import Translator
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.granularity import too_large

_CENTRAL_MODULES = 5
_LIBRARIES = 8
_FILES = 3
_FOLDERS = 5
_DOMINANT_SHARE = 0.7


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    index, facts = atlas.index, atlas.facts()
    lines: Counter[str] = Counter()
    for file in atlas.owners:
        lines[language_of(file)] += facts.outline(file).line_count
    unread_lines = Counter(
        {unread.named(found, _): found.lines for found in index.not_read if found.kind == "language"}
    )
    every = lines + unread_lines
    packages = Counter(name for names in atlas.imports().packages.values() for name in names)
    frameworks = _frameworks(atlas, packages, lines)
    named = atlas.frameworks.keys() | {name.lower() for name in frameworks}
    libraries = sorted(packages.keys() - named, key=lambda name: (-packages[name], name))
    central = sorted(atlas.modules, key=lambda path: -len(atlas.dependents[path]))[:_CENTRAL_MODULES]
    return {
        "endings": LANGUAGES,
        "lines": lines.total(),
        "languages": [(name, round(100 * count / every.total())) for name, count in every.most_common()],
        "unread_names": {unread.named(found, _) for found in index.not_read},
        "not_read": unread.listed(index.not_read, _),
        "tests": len(atlas.manifest().tests()),
        "frameworks": frameworks,
        "libraries": libraries[:_LIBRARIES],
        "other_entries": [chapter for chapter in atlas.entry_chapters if isinstance(chapter.title, str)],
        "folders": _top_folders(atlas).most_common(_FOLDERS),
        "central": [atlas.modules[path] for path in central if atlas.dependents[path]],
        "longest": lambda module: _longest_files(module, facts),
        "large": too_large(atlas),
    }


def _frameworks(atlas: Atlas, packages: Iterable[str], languages: Iterable[str]) -> list[str]:
    """A framework that nothing imports may still show in a language, such as Vue, or in `nuxt.config.ts`."""
    index = atlas.index
    configured = (name_of(path).partition(".config.")[0] for path in atlas.owners if ".config." in path)
    signs = (*packages, *configured, *map(str.lower, languages))
    found = [atlas.frameworks[sign] for sign in signs if sign in atlas.frameworks]
    found += [api.framework for api in index.apis] + [s.technology for s in index.storages if s.kind != "file"]
    found += [each.name for each in index.not_read if each.kind != "language" and each.name not in IN_WORDS]
    return sorted({name.lower(): name for name in found if name not in ("", "SQL")}.values(), key=str.lower)


def _longest_files(module: Module, facts: Facts) -> list[str]:
    lengths = {name: facts.outline(path).line_count for name, path in zip(module.files, module.paths, strict=True)}
    return [name for name, _ in Counter(lengths).most_common(_FILES)]


def _top_folders(atlas: Atlas) -> Counter[str]:
    """Lines in the top folders. One that holds most of the project gives way to its own folders."""
    folder, paths = "", list(atlas.modules)
    lines: Counter[str] = Counter()
    while paths:
        for path in paths:
            name = path.removeprefix(folder).partition("/")[0]
            lines[f"{folder}{name}/" if name else folder] += atlas.modules[path].lines
        ((largest, size),) = lines.most_common(1)
        if largest == folder or size <= _DOMINANT_SHARE * lines.total():
            break
        del lines[largest]
        folder, paths = largest, [path for path in paths if path.startswith(largest)]
    return lines
