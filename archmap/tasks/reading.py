"""Tasks from the project's files to their facts."""

from functools import partial

from archmap.lib.model.code import Node
from archmap.lib.model.facts import Facts
from archmap.lib.model.manifest import ReadText
from archmap.lib.source.setting_paths import idle_settings
from archmap.lib.store.cache import Cached
from archmap.lib.store.formats import refuse_newer_formats
from archmap.tasks.declare import Declaration
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, LISTED, MANIFEST, OTHER_SOURCES, STAMPS

_NOTES = Cached("runner_notes", dict[str, tuple[str, ...]])


def scan(run: Run) -> None:
    """List the project's files and their content hashes."""
    refuse_newer_formats(run.folder)
    run.save(LISTED, run.scan.listed)
    run.save(STAMPS, run.scan.stamps)
    run.warn(problem for problem in run.scan.listed.skipped if problem.slug != "minified")
    run.warn(run.scan.problems)


def conclude(run: Run) -> None:
    """Settings that cannot apply are said first, since they may explain the other warnings."""
    scan, others = run.scan, run.warnings
    run.warnings = []
    run.warn(
        idle_settings(run.settings, run.root, scan.names(), scan.listed.tracked, lambda: run.load(MANIFEST).tests())
    )
    run.warn(others)


def code_of(read: ReadText, path: str) -> tuple[Node, ...]:
    """A script's statements whatever its role, for `ScriptConfigs`."""
    from archmap.lib.languages.facts import extract

    return Facts({path: extract(path, read(path), "", is_business=True)}).code(path)


def manifest(run: Run) -> None:
    """Give each file its role: business code, test or test support."""
    from archmap.lib.plugins.runners.collect import collect
    from archmap.lib.plugins.runners.project import Project
    from archmap.lib.source.other_languages import other_sources
    from archmap.lib.source.roles import manifest_of

    listed, read = run.load(LISTED), run.scan.read
    digests = listed.watched | listed.inputs | listed.tracked
    project = Project(digests, listed.tracked, read, partial(code_of, read), run.previous(_NOTES) or {})
    listing = manifest_of(listed, run.settings, collect(project))
    run.save(MANIFEST, listing)
    run.save(OTHER_SOURCES, other_sources(listed.watched, read, run.previous(OTHER_SOURCES) or {}))
    run.save(_NOTES, project.notes)
    run.warn((*project.configs.problems, *listing.doubts))


def facts(run: Run) -> None:
    """Parse the files whose content changed."""
    from archmap.tasks.parsing import Job, parse, parse_all, reusable

    files, programs = run.load(MANIFEST).files, run.load(MANIFEST).programs
    packed = reusable(files, run.previous(FACTS) or {})
    jobs = [
        Job(path, run.scan.location(path), source.role == "business", programs.get(path, ""))
        for path, source in files.items()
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
        run.save(FACTS, {path: packed[path] for path in files})
    run.warn(Facts(packed).faults(job.path for job in jobs))


TASKS = (
    Declaration("scan", scan, writes=[LISTED], always=True),
    Declaration(
        "manifest",
        manifest,
        reads=[LISTED],
        writes=[MANIFEST, OTHER_SOURCES, _NOTES],
        key=lambda run: run.settings.tests,
    ),
    Declaration("facts", facts, reads=[MANIFEST], writes=[FACTS]),
)
