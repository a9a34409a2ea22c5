"""The ways into a project, in the chapters that reports 03, 04 and 06 share."""

from collections import Counter
from typing import NamedTuple

from archmap.lib.model.index import Api, Index, file_of
from archmap.lib.model.problems import N_
from archmap.lib.render.reports.areas import Area, chapters

_CHAPTER_ROUTES = 20
KINDS = {
    "command": N_("Commands"),
    "task": N_("Background tasks"),
    "schedule": N_("Scheduled jobs"),
    "consumer": N_("Message consumers"),
    "script": N_("Scripts"),
}


class Entry(NamedTuple):
    key: str  # unique among entries
    name: str
    function: str  # empty when a framework supplies the code
    file: str
    line: int
    detail: str = ""
    api: Api | None = None

    @property
    def guards(self) -> tuple[str, ...]:
        return self.api.runs_first if self.api else ()


class Chapter(NamedTuple):
    title: Area | str  # routes under a URL, or one of KINDS
    entries: list[Entry]


def entry_chapters(index: Index) -> list[Chapter]:
    areas = chapters(Counter(api.route for api in index.apis), _CHAPTER_ROUTES)
    routes = [Chapter(area, []) for area in areas]
    homes = {route: chapter for area, chapter in zip(areas, routes, strict=True) for route in area.members}
    for api in sorted(index.apis, key=lambda api: (api.route, api.method)):
        homes[api.route].entries.append(Entry(api.key, api.key, api.function, api.file, api.line, api=api))
    others = {kind: Chapter(title, []) for kind, title in KINDS.items()}
    for point in sorted(index.entry_points):
        key = f"{point.kind} {point.name} {point.function} {point.detail}"
        entry = Entry(key, point.name, point.function, file_of(point.function), point.line, point.detail)
        others[point.kind].entries.append(entry)
    return [*routes, *(chapter for chapter in others.values() if chapter.entries)]
