"""Tasks from facts to the index and its JSON files."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from archmap.lib.model.configs import Configs
from archmap.lib.model.findings import Note
from archmap.lib.model.keeper import differing
from archmap.lib.render.summary import MapFigures
from archmap.lib.store.cache import Cached
from archmap.lib.store.formats import FILE_IMPORTS, FILE_ROUTES, FULL_INDEX, MODULE_HASHES, write_json
from archmap.tasks.declare import Declaration
from archmap.tasks.findings import FINDINGS, FINDINGS_FILES, evaluate, plugins_in
from archmap.tasks.reading import code_of
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, IMPORTS, INDEX, LISTED, MANIFEST, OTHER_SOURCES

if TYPE_CHECKING:
    from archmap.lib.languages.resolver import Resolver
    from archmap.lib.plugins.registry import Plugin

# The digest of the cached imports, and those of the files that they were resolved from.
_RESOLVED = Cached("resolved", tuple[str | None, dict[str, str]])
_EXPANSIONS = Cached("expansions", dict[str, bytes])
FIGURES = Cached("figures", MapFigures)
# The index's other problems are only listed in report 09.
_WARNED_OF = ("not-evaluated", "evaluation-limit", "sql-unparsed", "empty-setting", "template-not-expanded")


@lru_cache(maxsize=1)
def resolver_of(run: Run) -> "Resolver":
    from archmap.lib.languages.resolver import Resolver
    from archmap.lib.plugins.idioms import IDIOMS

    read = run.scan.read
    return Resolver(run.load(MANIFEST), run.facts, run.settings, read, partial(code_of, read), IDIOMS, run.keeper)


@lru_cache(maxsize=1)
def plugins_of(run: Run) -> "list[Plugin]":
    return plugins_in(run, resolver_of(run))


def imports(run: Run) -> None:
    """Resolve every import to a file of the project."""
    resolver, before, digests = resolver_of(run), run.previous(IMPORTS), run.load(MANIFEST).digests()
    described, known = run.previous(_RESOLVED) or (None, {})
    if before and described == run.folder.digest(IMPORTS.file):
        graph = resolver.graph_after(before, differing(known, digests))
    else:
        graph = resolver.graph()
    run.save(IMPORTS, graph)
    run.save(_RESOLVED, (run.folder.digest(IMPORTS.file), digests))
    run.warn(problem for problem in graph.unresolved if problem.slug == "bad-config")


def findings(run: Run) -> None:
    """Evaluate the business files that an edit could have affected."""
    evaluate(run, resolver_of(run), plugins_of(run))


def index(run: Run) -> None:
    """Link modules, routes, calls and stores."""
    from archmap.lib.plugins.idioms import IDIOMS
    from archmap.lib.symbols.assemble.index import Assembly
    from archmap.lib.symbols.assemble.notes import Notes

    manifest, notes = run.load(MANIFEST), Notes(run.load(FINDINGS), _declared_in_files(run), run.keeper)
    configs = Configs(manifest.inputs, run.scan.read)
    assembly = Assembly(notes, manifest, run.facts, run.load(IMPORTS), configs, run.settings, IDIOMS, run.keeper)
    run.save(INDEX, linked := assembly.assembled(run.load(OTHER_SOURCES)))
    run.warn(problem for problem in linked.unresolved if problem.slug in _WARNED_OF)


def figures(run: Run) -> None:
    """Count what the map holds."""
    manifest, linked = run.load(MANIFEST), run.load(INDEX)
    counted = MapFigures(
        files=len(manifest.with_role("business")),
        test_files=len(manifest.tests()),
        modules=len(linked.modules),
        routes=len(linked.apis),
        stores=len(linked.storages),
        unmatched_calls=len(linked.unmatched_calls),
        unresolved=len(linked.unresolved) + len(run.load(IMPORTS).unresolved),
        unverified_calls=len(linked.unverified_calls),
        not_read=linked.not_read,
    )
    run.save(FIGURES, counted)


def file_imports(run: Run) -> None:
    """Write file_imports.json: what each file imports."""
    graph = run.load(IMPORTS)
    write_json(run.folder, FILE_IMPORTS, {"files": graph.files, "alternatives": graph.alternatives})


def file_routes(run: Run) -> None:
    """Write file_routes.json: the routes that each file defines and calls."""
    write_json(run.folder, FILE_ROUTES, {"files": run.load(INDEX).routes_by_file()})


def full_index(run: Run) -> None:
    """Write full_index.json: modules, routes and stores."""
    linked = run.load(INDEX)
    keys = ("modules", "apis", "storages", "unmatched_calls", "entry_points", "env_uses")
    gaps = ("unverified_calls", "not_read", "unresolved")
    write_json(run.folder, FULL_INDEX, {key: getattr(linked, key) for key in (*keys, *gaps)})


def module_hashes(run: Run) -> None:
    """Write module_hashes.json: a fingerprint of each module's files."""
    from archmap.lib.symbols.assemble.modules import fingerprints

    modules = fingerprints(run.load(INDEX).modules, run.load(MANIFEST))
    write_json(run.folder, MODULE_HASHES, {"modules": modules}, unmasked=["modules"])


def _declared_in_files(run: Run) -> list[Note]:
    if not (plugins := [plugin for plugin in plugins_of(run) if plugin.pipeline]):
        return []
    from archmap.lib.plugins.pipelines.files import Files
    from archmap.lib.plugins.registry import declared_in

    files = Files(run.load(MANIFEST), _tables(run), run.scan.read, run.previous(_EXPANSIONS) or {})
    notes = declared_in(files, plugins)
    run.save(_EXPANSIONS, files.kept)
    return notes


def _tables(run: Run) -> dict[str, str]:
    """The digests of the watched files that a pipeline may declare as stores."""
    listed = run.load(LISTED)
    tables = (path for path in listed.watched if path.lower().endswith(".csv"))
    return {
        path: listed.watched[path] for path in run.keeper.value("tables", list[str], listed.layout, lambda: [*tables])
    }


def _resolution(run: Run) -> object:
    return run.settings.source_roots, run.settings.aliases


TASKS = (
    Declaration("imports", imports, reads=[MANIFEST, FACTS], writes=[IMPORTS], key=_resolution),
    Declaration("findings", findings, reads=[MANIFEST, FACTS], writes=FINDINGS_FILES, key=_resolution),
    Declaration(
        "index",
        index,
        reads=[MANIFEST, FACTS, IMPORTS, FINDINGS, OTHER_SOURCES],
        writes=[INDEX, FLOWS, FLOWS.table.pack],
        key=lambda run: (run.settings.modules, run.settings.layers, run.settings.entry_points, _tables(run)),
    ),
    Declaration("figures", figures, reads=[MANIFEST, IMPORTS, INDEX], writes=[FIGURES]),
    Declaration("file_imports", file_imports, reads=[IMPORTS], writes=[FILE_IMPORTS]),
    Declaration("file_routes", file_routes, reads=[INDEX], writes=[FILE_ROUTES]),
    Declaration("full_index", full_index, reads=[INDEX], writes=[FULL_INDEX]),
    Declaration("module_hashes", module_hashes, reads=[MANIFEST, INDEX], writes=[MODULE_HASHES]),
)
