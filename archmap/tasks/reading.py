"""Tasks from the project's files to their facts."""

from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.model.code import Node
from archmap.lib.model.facts import Facts, PackedFacts
from archmap.lib.model.keeper import Rows, differing, digest_of
from archmap.lib.model.manifest import Manifest, ReadText, Source
from archmap.lib.model.paths import suffix_of
from archmap.lib.model.problems import Problem
from archmap.lib.source.setting_paths import idle_settings
from archmap.lib.store.cache import Cached
from archmap.lib.store.formats import refuse_newer_formats
from archmap.tasks.declare import Declaration
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, LISTED, MANIFEST, OTHER_SOURCES, SURVEY


class _Basis(Struct, frozen=True):
    """What the roles of the files rest on."""

    key: str  # the names of all files, the inputs and the `tests` setting
    roles: str  # tells the manifest that it was made with
    consulted: dict[str, str | None]  # digests
    marks: dict[str, tuple[str, ...]]  # of the files of which nothing else was asked
    problems: tuple[Problem, ...]


_BASIS = Cached("roles_basis", _Basis)
_NOTES = Cached("runner_notes", dict[str, tuple[str, ...]])


def scan(run: Run) -> None:
    """List the project's files and their content hashes."""
    refuse_newer_formats(run.folder)
    run.save(LISTED, run.scan.listed)
    if run.scan.is_worth_storing:
        run.save(SURVEY, run.scan.survey)
    run.warn(problem for problem in run.scan.listed.skipped if problem.slug != "minified")
    run.warn(run.scan.problems)


def conclude(run: Run) -> None:
    """Settings that cannot apply are said first, since they may explain the other warnings."""
    scan, others = run.scan, run.warnings
    run.warnings = []
    run.warn(
        idle_settings(
            run.settings, run.root, cache(scan.names), scan.listed.tracked, lambda: run.load(MANIFEST).tests()
        )
    )
    run.warn(others)


def code_of(read: ReadText, path: str) -> tuple[Node, ...]:
    """A script's statements whatever its role, for `ScriptConfigs`."""
    from archmap.lib.languages.facts import extract

    return Facts({path: extract(path, read(path), "", is_business=True)}).code(path)


def manifest(run: Run) -> None:
    """Give each file its role: business code, test or test support."""
    from archmap.lib.source.other_languages import candidates, other_sources

    listed = run.load(LISTED)
    key = digest_of(listed.layout, listed.inputs, run.settings.tests)
    basis, listing = run.previous(_BASIS), run.previous(MANIFEST)
    is_known = basis and basis.key == key and listing and basis.roles == _roles(listing)
    if not (basis and listing and is_known and (listing := _with_edits(run, listing, basis))):
        listing, basis = _collected(run, key)
    run.save(MANIFEST, listing)
    run.save(_BASIS, basis)
    paths = run.keeper.value("other_paths", list[str], listed.layout, lambda: candidates(listed.watched))
    digests = {path: listed.watched[path] for path in paths}
    run.save(OTHER_SOURCES, other_sources(digests, run.scan.read, run.previous(OTHER_SOURCES) or {}))
    run.warn((*basis.problems, *listing.doubts))


def _collected(run: Run, key: str) -> tuple[Manifest, _Basis]:
    from archmap.lib.plugins.runners.collect import collect
    from archmap.lib.plugins.runners.project import Project
    from archmap.lib.source.roles import manifest_of

    listed, read = run.load(LISTED), run.scan.read
    digests = listed.watched | listed.inputs | listed.tracked
    project = Project(digests, listed.tracked, read, partial(code_of, read), run.previous(_NOTES) or {})
    listing = manifest_of(listed, run.settings, collect(project))
    run.save(_NOTES, project.notes)
    consulted = {path: digests.get(path) for path in sorted(project.consulted)}
    return listing, _Basis(key, _roles(listing), consulted, project.marked, tuple(project.configs.problems))


def _roles(listing: Manifest) -> str:
    return digest_of(replace(listing, files={}))


def _with_edits(run: Run, before: Manifest, basis: _Basis) -> Manifest | None:
    """None if an edit may have changed what a runner collects."""
    from archmap.lib.plugins.runners.marks import marks_in

    listed, files = run.load(LISTED), dict(before.files)
    for path, digest in basis.consulted.items():
        if digest != (listed.tracked.get(path) or listed.inputs.get(path) or listed.watched.get(path)):
            return None
    for path in differing(before.digests(), listed.tracked):
        if path in basis.marks and tuple(marks_in(path, run.scan.read(path))) != basis.marks[path]:
            return None
        files[path] = Source(files[path].role, listed.tracked[path])
    return replace(before, files=files)


def facts(run: Run) -> None:
    """Parse the files whose content changed."""
    from archmap.tasks.parsing import Job, parse, parse_all

    files, programs = run.load(MANIFEST).files, run.load(MANIFEST).programs
    known, tags = run.previous(FACTS), tags_of(run.load(MANIFEST))
    stale, run.former_facts = known.stale(tags) if known else list(tags), Facts(known or {})
    packed = reusable(known, {path: tags[path] for path in stale}) if known else {}
    jobs = [
        Job(path, run.scan.location(path), files[path].role == "business", programs.get(path, ""))
        for path in stale
        if path not in packed
    ]
    with run.progress(run.translate("Reading"), len(jobs)) as advance:
        packed |= parse_all(jobs, advance)
    run.files_parsed += len(jobs)
    try:
        for job in jobs:
            if packed[job.path].digest != files[job.path].digest:  # workers read the disk, not the scan
                packed[job.path] = parse(job, run.scan.text(job.path))
    finally:  # a run that starts again need not parse the other files again
        tags |= {path: _tag(found.digest, found.is_business) for path, found in packed.items()}
        run.save_rows(FACTS, tags, packed, known)
    run.warn(Facts(packed).faults(job.path for job in jobs))


def tags_of(listing: Manifest) -> dict[str, str]:
    return {path: _tag(source.digest, source.role == "business") for path, source in listing.files.items()}


def _tag(digest: str, is_business: bool) -> str:
    return digest if is_business else f"{digest}-"


def reusable(known: Rows[PackedFacts], tags: dict[str, str]) -> dict[str, PackedFacts]:
    """The facts already known for these files' content, under whichever path."""
    wanted = set(tags.values())
    by_content = {(tag, suffix_of(path)): path for path, tag in known.tags.items() if tag in wanted}
    return {path: known[twin] for path, tag in tags.items() if (twin := by_content.get((tag, suffix_of(path))))}


TASKS = (
    Declaration("scan", scan, writes=[LISTED], always=True),
    Declaration(
        "manifest",
        manifest,
        reads=[LISTED],
        writes=[MANIFEST, OTHER_SOURCES],
        key=lambda run: run.settings.tests,
    ),
    Declaration("facts", facts, reads=[MANIFEST], writes=[FACTS, FACTS.pack]),
)
