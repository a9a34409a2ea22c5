"""Reports 01-09."""

from functools import lru_cache
from typing import TYPE_CHECKING

from archmap.lib.render.reports import FILES
from archmap.tasks.declare import Declaration, File
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, IMPORTS, INDEX, MANIFEST

if TYPE_CHECKING:
    from archmap.lib.render.reports.atlas import Atlas

_READS: dict[str, list[File]] = {
    "01": [INDEX, MANIFEST, FACTS, IMPORTS],
    "02": [INDEX, IMPORTS],
    "03": [INDEX, FACTS, FLOWS],
    "04": [INDEX, FACTS, FLOWS],
    "05": [INDEX, FACTS],
    "06": [INDEX, FACTS],
    "07": [INDEX],
    "08": [INDEX, IMPORTS],
    "09": [INDEX, MANIFEST, FACTS, IMPORTS],
}


@lru_cache(maxsize=1)
def atlas_of(run: Run) -> "Atlas":
    """One for the run, so that its reports share what they work out."""
    from archmap.lib.render.reports.atlas import Atlas

    return Atlas(
        run.load(INDEX),
        manifest=lambda: run.load(MANIFEST),
        facts=lambda: run.facts,
        imports=lambda: run.load(IMPORTS),
        flows=lambda: run.load(FLOWS),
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


TASKS = tuple(map(_report, FILES))
