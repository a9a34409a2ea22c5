"""Joins each report's view to its template."""

from archmap.lib.render.language import Translator
from archmap.lib.render.reports import (
    architecture,
    data_flow,
    dependencies,
    granularity,
    modules,
    overview,
    routes,
    sequences,
    stores,
)
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.pen import Pen
from archmap.lib.render.templates import render

_VIEWS = {
    "01": overview.view,
    "02": architecture.view,
    "03": data_flow.view,
    "04": sequences.view,
    "05": modules.view,
    "06": routes.view,
    "07": stores.view,
    "08": dependencies.view,
    "09": granularity.view,
}


def page(number: str, atlas: Atlas, _: Translator, to_project: str) -> str:
    pen = Pen(atlas, _, to_project, number)
    name = _VIEWS[number].__module__.rpartition(".")[2]
    body = render(f"reports/{name}.md.j2", _, to_project, pen=pen, atlas=atlas, **_VIEWS[number](atlas, _))
    return body + pen.references()
