"""Report 06: each route's contract, then the calls that no route serves."""

from typing import NamedTuple

from archmap.lib.model.problems import N_
from archmap.lib.model.schema import Field
from archmap.lib.render.constraints import LOCATIONS
from archmap.lib.render.language import Translator
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.entries import Entry
from archmap.lib.render.reports.stores import OPERATIONS

_INLINE_FIELDS = 8
_SCHEMES = {
    "bearer token": N_("bearer token"),
    "basic": N_("HTTP Basic"),
    "token": N_("token"),
    "API key": N_("API key"),
    "session": N_("session"),
    "": N_("credential"),
}


class Structure(NamedTuple):
    key: str
    name: str
    fields: tuple[Field, ...]


class Write(NamedTuple):
    operation: str
    store: str
    columns: list[str]


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    """Long structures are listed once, at the end, since many routes share them."""
    named = []
    for api in atlas.index.apis:
        named += [(parameter.type or parameter.name, parameter.fields) for parameter in api.parameters]
        named.append((api.returns or api.key, api.return_fields))
    structures: dict[tuple[Field, ...], Structure] = {}
    for name, fields in sorted(named, key=lambda pair: (len(pair[0]), pair[0])):
        if len(fields) > _INLINE_FIELDS and fields not in structures:
            structures[fields] = Structure(f"{fields} {name}", name, fields)
    return {
        "chapters": [chapter for chapter in atlas.entry_chapters if not isinstance(chapter.title, str)],
        "locations": LOCATIONS,
        "structures": structures,
        "writes": lambda entry: _writes(atlas, entry),
        "schemes": _SCHEMES,
        "called": lambda chapter: sum(bool(entry.api.referenced_by) for entry in chapter.entries),
        "tested": lambda chapter: sum(bool(entry.api.tested_by) for entry in chapter.entries),
    }


def _writes(atlas: Atlas, entry: Entry) -> list[Write]:
    """Those of the handler, not of its guards."""
    places: dict[tuple[str, str], list[tuple[str, int]]] = {}
    for event in atlas.tracer.trace(entry.function, entry.guards).of_kind("store"):
        if event.step.detail != "read":
            places.setdefault((event.step.detail, event.step.target), []).append((event.file, event.step.line))
    return [
        Write(OPERATIONS[operation], store, [] if operation == "delete" else atlas.columns.of(store, own))
        for (operation, store), own in places.items()
    ]
