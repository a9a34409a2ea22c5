"""Reports 01-09."""

from functools import lru_cache
from typing import TYPE_CHECKING

from archmap.lib.render.reports import FILES
from archmap.lib.store.cache import Cached
from archmap.tasks.declare import Declaration, File
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, IMPORTS, INDEX, MANIFEST

if TYPE_CHECKING:
    from archmap.lib.render.reports.atlas import Atlas

_WRITTEN_WITH = Cached("report_settings", str)
_READS: dict[str, list[File]] = {
    "01": [INDEX, MANIFEST, FACTS, IMPORTS],
    "02": [INDEX, IMPORTS],
    "03": [INDEX, FACTS, FLOWS],
    "04": [INDEX, FACTS, FLOWS],
    "05": [INDEX, FACTS],
    "06": [INDEX, FACTS, FLOWS],
    "07": [INDEX, FACTS],
    "08": [INDEX, IMPORTS],
    "09": [INDEX, MANIFEST, FACTS, IMPORTS],
}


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


def _report(number: str) -> Declaration:
    def write(run: Run) -> None:
        from archmap.lib.render.reports.pages import page

        run.folder.write(FILES[number], page(number, atlas_of(run), run.translate, run.to_project))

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


TASKS = (
    *map(_report, FILES),
    Declaration("report_settings", report_settings, [MANIFEST], [_WRITTEN_WITH], key=lambda run: run.appearance),
)
