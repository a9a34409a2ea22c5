"""Report 09: modules of an awkward size, and what the map lacks."""

from archmap.lib.languages.registry import DATA, language_at
from archmap.lib.model.index import Module, file_of
from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import Problem
from archmap.lib.render import unread
from archmap.lib.render.language import Translator
from archmap.lib.render.reports.atlas import Atlas

LARGE_LINES = 5_000
LARGE_FILES = 40
SMALL_LINES = 20


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    code = [module for module in atlas.modules.values() if _holds_code(module)]
    connected = _connected(atlas)
    kinds: dict[tuple[str, str], list[Problem]] = {}
    for problem in atlas.problems:
        kinds.setdefault((problem.slug, problem.text), []).append(problem)
    facts = atlas.facts()
    return {
        "limits": {"lines": LARGE_LINES, "files": LARGE_FILES, "small": SMALL_LINES},
        "large": [
            (module, max((facts.outline(file).line_count, file) for file in module.paths))
            for module in too_large(atlas)
        ],
        "small": [module for module in code if module.lines < SMALL_LINES],
        "isolated": [module for module in code if module.module_path not in connected and len(code) > 1],
        "kinds": kinds,
        "not_read": [
            (found, unread.named(found, _), _(unread.KINDS[found.kind]), _(unread.MISSING[found.kind]))
            for found in atlas.index.not_read
        ],
    }


def too_large(atlas: Atlas) -> list[Module]:
    large = (m for m in atlas.modules.values() if m.lines > LARGE_LINES or len(m.files) > LARGE_FILES)
    # Migrations only pile up, and cannot be split.
    large = (module for module in large if name_of(module.module_path[:-1]) not in ("migrations", "versions"))
    return sorted(large, key=lambda module: -module.lines)


def _holds_code(module: Module) -> bool:
    """A folder of data, or one that only marks a package, is meant to be small and alone."""
    files = [file for file in module.files if not language_of(file) or language_at(file) is not DATA]
    return bool(files) and (module.lines >= SMALL_LINES or any(name_of(file) != "__init__.py" for file in files))


def _connected(atlas: Atlas) -> set[str | None]:
    index = atlas.index
    files = [api.file for api in index.apis] + [file_of(entry.function) for entry in index.entry_points]
    files += [call.file for call in index.route_calls]
    found = {atlas.owners.get(file) for file in files}
    found |= {path for path in atlas.modules if atlas.dependencies[path] or atlas.dependents[path]}
    users = (user for store in index.storages if store.shared for user in (*store.read_by, *store.written_by))
    return found | {atlas.paths_by_id[user] for user in users}
