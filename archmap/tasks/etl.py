"""Tasks for the files of etl_rules/."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import PurePath

from archmap.lib.etl.detect import etl_folders, is_foreign_code
from archmap.lib.model.etl import CodeRecord, RuleSet
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folder_of
from archmap.lib.model.problems import N_, InputError
from archmap.lib.model.regexes import lazy
from archmap.lib.model.settings import REGISTRY_STEM
from archmap.lib.render import etl_data
from archmap.lib.source.scan import FileChanged
from archmap.lib.source.text import Text, decode, misread
from archmap.lib.store.cache import Cached
from archmap.lib.store.conflicts import has_markers
from archmap.lib.store.etl_codes import issued, keep_damaged_aside, read_codes, write_mapping
from archmap.lib.store.formats import ETL_CONTRACT, ETL_MAPPING, ETL_SEARCH_INDEX, write_json
from archmap.tasks.declare import Declaration
from archmap.tasks.linking import plugins_of, resolver_of
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, IMPORTS, INDEX, LISTED, MANIFEST

RULES = Cached("etl_rules", RuleSet)
RECORDED = Cached("etl_codes", CodeRecord)  # saved once the mapping is, so that no page shows an unrecorded code
ANALYSIS = "etl_analysis"
_TELLS_OF_KEYS = lazy(r"\.ya?ml\.\w+$|\.git(?:ignore|modules)$|\.(?:py[xid]?|so)$")  # examples, modules out of sight
_DETAILS = "etl_rules/details"


def analysis(run: Run) -> None:
    """Find the ETL rules and follow their configuration. It writes no artifact, so a faulty registry harms none."""
    run.save(RULES, found := _analysed(run, _registries(run)))
    unread = {problem.file for problem in found.problems if problem.slug == "etl-bad-yaml"}
    run.warnings = [problem for problem in run.warnings if problem.file not in unread]  # this warning says more
    run.warn(found.problems)


@lru_cache(maxsize=1)
def current_rules(run: Run) -> RuleSet:
    """A comparison records no code, and goes on without a registry that is faulty."""
    if run.mode in ("full", "sync", "lite"):
        return run.load(RULES)
    try:
        return _analysed(run, _registries(run))
    except InputError as error:
        if isinstance(error, FileChanged):
            raise
        run.notices.append(run.translate("The ETL registry is faulty, so it is left out. sync says what is wrong."))
        return _analysed(run, [])


def _analysed(run: Run, registries: list[str]) -> RuleSet:
    manifest, record = run.load(MANIFEST), read_codes(run.folder)
    folders = etl_folders(manifest, run.settings.etl, has_registry=bool(registries))
    if not folders and (run.settings.etl is False or not run.load(INDEX).lineage.tasks):
        return RuleSet(record=CodeRecord(record.ids))
    from archmap.lib.etl.calls import CallGraph
    from archmap.lib.etl.flow.analysis import Memory
    from archmap.lib.etl.flow.reuse import Record
    from archmap.lib.etl.project import Project
    from archmap.lib.etl.registry import read_registry, repeated_keys
    from archmap.lib.etl.rules import find_rules
    from archmap.lib.plugins.registry import config_rules_of

    texts = {name: _registry_text(run, name) for name in registries}
    registry = read_registry({name: text.content for name, text in texts.items()}, run.root)
    for name, text in texts.items():
        run.warn((*repeated_keys(name, text.content), *(() if text.is_exact else [misread(name)])))
    project = Project(manifest, run.facts, run.load(IMPORTS), cache(run.scan.read), _locator(run), _watched(run))
    frameworks = config_rules_of(plugins_of(run))
    kept = Cached("etl_flow", Record)
    memory = Memory(run.previous(kept), partial(run.save, kept))
    graph = CallGraph(run.load(FLOWS), run.load(INDEX))
    return find_rules(project, graph, folders, registry, record, frameworks, memory)


@lru_cache(maxsize=1)
def _watched(run: Run) -> dict[str, str]:
    """The digests of the watched files that can change a key's status."""
    watched = run.load(LISTED).watched
    telling = run.keeper.value(
        "etl_watched",
        list[str],
        run.load(LISTED).layout,
        lambda: [p for p in watched if is_foreign_code(p) or _TELLS_OF_KEYS.search(p)],
    )
    return {path: watched[path] for path in telling}


def _registry_text(run: Run, name: str) -> Text:
    text = decode(name, run.folder.read(name) or b"")
    if has_markers(text.content.encode(errors="replace")):
        raise InputError(
            N_("{name} holds conflict markers, and ArchMap never writes it. Settle the conflict and run again."),
            name=name,
        )
    return text


def _locator(run: Run) -> Callable[[str, str], str | None]:
    resolver = resolver_of(run)

    def locate(importer: str, specifier: str) -> str | None:
        if not is_python(importer):
            return resolver.scripts.find(folder_of(importer), specifier)
        stem = resolver.python.find(folder_of(importer), specifier)
        return None if stem is None else resolver.python.files.get(stem, "")

    return locate


@lru_cache(maxsize=1)
def _registries(run: Run) -> list[str]:
    names = {f"{REGISTRY_STEM}.{suffix}" for suffix in ("yaml", "yml", "json", "py")}
    return [name for path in run.folder.names_in(".") if (name := PurePath(path).name).lower() in names]


def _inputs(run: Run) -> object:
    # Just after a run, the record is the one that the mapping is about to hold.
    record = run.load(RULES).record if ANALYSIS in run.tasks_run else read_codes(run.folder)
    return steering(run), record


def steering(run: Run) -> object:
    """All that decides the rules, other than the code and the record of codes."""
    return run.settings.etl, [(name, run.folder.digest(name)) for name in _registries(run)], _watched(run)


def mapping(run: Run) -> None:
    """Write etl_rule_mapping.json: every rule, and the codes that are retired."""
    found = run.load(RULES)
    run.warn(keep_damaged_aside(run.folder))
    if found.is_etl or found.record.ids:
        write_mapping(run.folder, etl_data.mapping(found, run.translate))
    run.save(RECORDED, found.record)


def details(run: Run) -> None:
    """Write a page for each rule, and remove those of retired rules."""
    pages = {}
    if (found := run.load(RULES)).rules:
        from archmap.lib.render.etl_pages import details_pages

        rendered = details_pages(found, run.translate, f"../../{run.to_project}")
        pages = {f"{_DETAILS}/{code}.md": page for code, page in rendered}
    for name in sorted({*_details(run)} - pages.keys()):
        run.folder.remove(name)
    for name, page in pages.items():
        run.folder.write(name, page)


def _details(run: Run) -> list[str]:
    return [name for name in run.folder.names_in(_DETAILS) if name.endswith(".md")]


def _appearance(run: Run) -> object:
    return run.appearance


def _file(subtask: str, name: str, write: Callable[[Run, RuleSet], None]) -> Declaration:
    def build(run: Run) -> None:
        if (found := run.load(RULES)).is_etl:
            write(run, found)
        else:
            run.folder.remove(name)

    build.__doc__ = f"Write {name}."
    return Declaration(f"etl_rules:{subtask}", build, [RULES, RECORDED], may_write=lambda run: [name], key=_appearance)


def _page(subtask: str) -> Declaration:
    name = f"etl_rules/{etl_data.PAGES[subtask]}"

    def write(run: Run, found: RuleSet) -> None:
        from archmap.lib.render.etl_pages import overview_page

        run.folder.write(name, overview_page(subtask, found, run.translate, f"../{run.to_project}"))

    return _file(subtask, name, write)


def _search_index(run: Run, found: RuleSet) -> None:
    write_json(run.folder, ETL_SEARCH_INDEX, {**etl_data.search_index(found), "issued": issued(found.record)})


def _contract(run: Run, found: RuleSet) -> None:
    write_json(run.folder, ETL_CONTRACT, etl_data.contract(found, run.translate))


def conclude(run: Run) -> None:
    if (found := run.load(RULES)).is_etl:
        run.figures |= etl_data.figures(found)
        run.summary.append(etl_data.summary(found, run.translate))


TASKS = (
    Declaration(ANALYSIS, analysis, reads=[MANIFEST, FACTS, IMPORTS, INDEX, FLOWS], writes=[RULES], key=_inputs),
    Declaration(
        "etl_rules:mapping",
        mapping,
        reads=[RULES],
        writes=[RECORDED],
        may_write=lambda run: [ETL_MAPPING],
        key=_appearance,
        is_record=True,
    ),
    Declaration("etl_rules:details", details, reads=[RULES, RECORDED], may_write=_details, key=_appearance),
    _file("search_index", ETL_SEARCH_INDEX, _search_index),
    _file("contract_json", ETL_CONTRACT, _contract),
    *map(_page, etl_data.PAGES),
)
