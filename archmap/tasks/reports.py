"""Reports 01-09."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from msgspec import Struct

from archmap.lib.render.reports import FILES
from archmap.lib.render.reports.testimony import Answer
from archmap.lib.store.cache import Cached
from archmap.tasks.declare import Declaration, File
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, IMPORTS, INDEX, MANIFEST

if TYPE_CHECKING:
    from archmap.lib.render.reports.atlas import Atlas
    from archmap.tasks.traced_reports import TracedReports

_WRITTEN_WITH = Cached("report_settings", str)
_TRACED = ("03", "04", "06", "07")
_JOBS = (("03", "04"), ("06", "07"), ("05",), ("01", "09"), ("02", "08"))  # those that share work; the longest first
_FILES_WORTH_A_HELPER = 150
_READS: dict[str, list[File]] = {
    "01": [INDEX, MANIFEST, FACTS, IMPORTS],
    "02": [INDEX, IMPORTS],
    "03": [INDEX, FACTS, FLOWS],
    "04": [INDEX, FACTS, FLOWS],
    "05": [INDEX, FACTS],
    "06": [INDEX, FACTS, FLOWS],
    "07": [INDEX, FACTS, FLOWS],
    "08": [INDEX, IMPORTS],
    "09": [INDEX, MANIFEST, FACTS, IMPORTS],
}


class _Rendered(Struct, frozen=True):
    pages: dict[str, str]
    answers: list[Answer]


@lru_cache(maxsize=1)
def atlas_of(run: Run) -> "Atlas":
    """One for the run, so that its reports share what they work out."""
    from archmap.lib.plugins.registry import headline_frameworks
    from archmap.lib.render.reports.atlas import Atlas

    return Atlas(
        run.load(INDEX),
        manifest=lambda: run.load(MANIFEST),
        facts=lambda: run.facts,
        imports=lambda: run.load(IMPORTS),
        flows=lambda: run.load(FLOWS),
        frameworks=headline_frameworks(),
    )


@lru_cache(maxsize=1)
def _traced(run: Run) -> "TracedReports":
    from archmap.tasks.traced_reports import TracedReports

    return TracedReports(run, atlas_of(run))


def _is_current(run: Run, number: str) -> bool:
    return number in _TRACED and _traced(run).is_current(number)


def _rendered(run: Run, numbers: Sequence[str]) -> _Rendered:
    from archmap.lib.render.reports.pages import page

    atlas = _traced(run).atlas if numbers[0] in _TRACED else atlas_of(run)
    pages = {number: page(number, atlas, run.translate, run.to_project) for number in numbers}
    return _Rendered(pages, atlas.testimony.answers())


def report_start(run: Run) -> None:
    """Begin reports 01-09 on the other cores."""
    from archmap.lib.background import Background
    from archmap.lib.workers import CAN_FORK, core_count

    if CAN_FORK and core_count() > 1 and len(run.load(MANIFEST).with_role("business")) >= _FILES_WORTH_A_HELPER:
        run.facts.faults(())  # a helper must not read a kept value while this process writes it
        jobs = [partial(_rendered, run, job) for job in _JOBS if not all(_is_current(run, number) for number in job)]
        run.background = Background(jobs, _Rendered, min(core_count() - 1, len(jobs)))


@lru_cache(maxsize=1)
def _rendered_ahead(run: Run) -> dict[str, _Rendered]:
    return {number: found for found in (run.background.results() if run.background else ()) for number in found.pages}


def _report(number: str) -> Declaration:
    def write(run: Run) -> None:
        if _is_current(run, number):
            return
        rendered = _rendered_ahead(run).get(number) or _rendered(run, [number])
        run.folder.write(FILES[number], rendered.pages[number])
        if number in _TRACED:
            _traced(run).record(number, rendered.answers)

    write.__doc__ = f"Write {FILES[number]}."
    return Declaration(
        f"report:{number}",
        write,
        reads=_READS[number],
        writes=[FILES[number]],
        key=lambda run: run.appearance,
    )


def report_settings(run: Run) -> None:
    """Remember the settings and inputs that reports 01-09 were written with."""
    run.save(_WRITTEN_WITH, _settings(run))


def _settings(run: Run) -> str:
    """What steers the reports, the source aside."""
    return repr((run.appearance, run.load(MANIFEST).inputs))


def conclude(run: Run) -> None:
    """lite leaves the reports alone, which a user who has just changed a setting would not expect."""
    if run.previous(_WRITTEN_WITH) not in (None, _settings(run)):
        run.summary.append(run.translate("Reports 01-09 predate a change of settings or inputs; sync refreshes them."))


START = Declaration(
    "report_start", report_start, [INDEX, MANIFEST, FACTS, IMPORTS, FLOWS], key=lambda run: run.appearance
)
TASKS = (
    *map(_report, FILES),
    Declaration("report_settings", report_settings, [MANIFEST], [_WRITTEN_WITH], key=lambda run: run.appearance),
)
