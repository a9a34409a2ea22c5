"""The pieces of Markdown that the reports' templates share: headings, lists and links between reports."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any
from urllib.parse import quote
from zlib import crc32

from archmap.lib.model.index import Api, Module, Parameter, Step, StoreUse, file_of
from archmap.lib.model.paths import name_of
from archmap.lib.model.problems import N_
from archmap.lib.model.schema import Field
from archmap.lib.render.constraints import constraint
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown, code, joined, link, source_link, text
from archmap.lib.render.reports import FILES
from archmap.lib.render.reports.areas import Area
from archmap.lib.render.reports.atlas import Atlas
from archmap.lib.render.reports.entries import Entry
from archmap.lib.render.reports.functions import is_anonymous, is_function, short_name
from archmap.lib.render.reports.sharing import key_of
from archmap.lib.render.reports.stores import OPERATIONS
from archmap.lib.render.unread import named

_TABS = {
    "01": N_("Summary"),
    "02": N_("Architecture"),
    "03": N_("Data flow"),
    "04": N_("Sequences"),
    "05": N_("Modules"),
    "06": N_("API"),
    "07": N_("Stores"),
    "08": N_("Dependencies"),
    "09": N_("Granularity"),
}
_USUAL_READS = 3
NOTHING = Markdown("–")


class Pen:
    def __init__(self, atlas: Atlas, _: Translator, to_project: str, number: str) -> None:
        self._atlas = atlas
        self.translate = _
        self._to_project = to_project
        self._number = number
        self._references: dict[tuple[str, str], str] = {}

    def top(self, title: Markdown) -> Markdown:
        """The page's title, and the way to the other reports."""
        tabs = [Markdown(f"**{self._tab(n)}**") if n == self._number else self.report(n) for n in FILES]
        return Markdown(f"# {title}\n\n{joined(tabs, ' · ')}\n")

    def report(self, number: str) -> Markdown:
        return link(self._tab(number), FILES[number])

    def unread(self, *kinds: str) -> Markdown:
        """A note for the top of a report that lacks what these kinds of unread code hold."""
        names = [named(found, self.translate) for found in self._atlas.index.not_read if found.kind in kinds]
        note = self.translate("This page leaves out what is not read: {names}.", names=", ".join(names))
        return Markdown(f"> {self.to('09', 'not read', note)}\n" if names else "")

    def header(self, titles: Markdown, alignment: str = "") -> Markdown:
        """A table's first two lines. `alignment` has an `r` for each column of numbers."""
        rules = ("--:" if side == "r" else "---" for side in alignment.ljust(titles.count("|") + 1))
        return Markdown(f"| {titles} |\n|{'|'.join(rules)}|")

    def some(self, items: Iterable[Any], form: Callable[[Any], object] = code, limit: int = 8) -> Markdown:
        """A list within a line. Its end is counted when it is too long."""
        every = list(items)
        shown = every if len(every) <= limit + 1 else every[:limit]
        listed = joined(map(form, shown))
        return Markdown(f"{listed} {self.more(len(every) - len(shown))}".strip()) or NOTHING

    def more(self, count: int) -> str:
        return self.translate.count(count, "and {n} other", "and {n} others") if count > 0 else ""

    def anchor(self, key: str) -> Markdown:
        return Markdown(f'<a id="{_fragment(key)}"></a>')

    def to(self, number: str, key: str, label: object) -> Markdown:
        """A link to an anchor of a report. Pages repeat these often, so each address is written once, at the end."""
        if (number, key) not in self._references:
            self._references[number, key] = _fragment(key)
        return Markdown(f"[{text(label)}][{number}-{self._references[number, key][-8:]}]")

    def references(self) -> str:
        pages = {number: "" if number == self._number else quote(name) for number, name in FILES.items()}
        lines = {f"[{n}-{place[-8:]}]: {pages[n]}#{place}\n" for (n, _), place in self._references.items()}
        return "".join(["\n", *sorted(lines)]) if lines else ""

    def title(self, title: Area | str) -> Markdown:
        if isinstance(title, str):
            return text(self.translate(title))
        if title.name == "/…" and not title.is_rest:
            return text(self.translate("Routes"))
        return Markdown(f"{code(title.name)} {self.translate('(the rest)')}") if title.is_rest else code(title.name)

    def chapter(self, title: Area | str) -> Markdown:
        """A chapter's heading."""
        return Markdown(f"## {self.title(title)} {self.anchor(f'chapter {self.title(title)}')}")

    def to_chapter(self, title: Area | str) -> Markdown:
        return self.to(self._number, f"chapter {self.title(title)}", self.title(title))

    def module(self, path: str) -> Markdown:
        return self.to("05", path, code(path))

    def module_by_id(self, module_id: str) -> Markdown:
        return code(self._atlas.paths_by_id[module_id])

    def files(self, module: Module) -> Markdown:
        pairs = zip(module.paths, module.files, strict=True)
        return joined(source_link(self._to_project, path, label=code(name)) for path, name in pairs)

    def sequence(self, entry: Entry) -> Markdown:
        return self.to("04", entry.key, code(entry.name, 60))

    def store(self, name: str) -> Markdown:
        return self.to("07", name, code(name, 80))

    def route(self, key: str) -> Markdown:
        return self.to("06", key, code(key))

    def file(self, path: str) -> Markdown:
        return source_link(self._to_project, path)

    def place(self, place: Any) -> Markdown:
        """Anything with a file and a line."""
        return self.short_file(place.file, place.line)

    def short_file(self, path: str, line: int = 0) -> Markdown:
        name = "/".join(path.split("/")[-2:])
        return source_link(self._to_project, path, line, code(f"{name}:{line}" if line else name))

    def function(self, function: str) -> Markdown:
        return source_link(
            self._to_project, file_of(function), self._atlas.functions.line(function), self.name(function)
        )

    def name(self, function: str) -> Markdown:
        return code(short_name(function))

    def handler(self, api: Api) -> Markdown:
        return text(self.translate("anonymous function")) if is_anonymous(f"::{api.handler}") else code(api.handler)

    def use(self, use: StoreUse) -> Markdown:
        """A function goes with its file's name, since `create` alone says little."""
        file, name = file_of(use.function), short_name(use.function)
        label = name if "." in name else f"{name_of(file).partition('.')[0]}.{name}"
        return source_link(self._to_project, file, use.line, code(label))

    def indent(self, depth: int) -> Markdown:
        return Markdown("&emsp;" * (depth - 1) + "↳&nbsp;" if depth else "")

    def shared(self, function: str) -> Markdown:
        """A link to where this report tells a function that many entry points run."""
        return self.to(self._number, key_of(function), self.name(function))

    def shared_anchor(self, function: str) -> Markdown:
        return self.anchor(key_of(function))

    def effects(self, steps: Iterable[Step], usual: Iterable[Step] = ()) -> Markdown:
        """A line for each operation, with its stores, and one for each request. Only a few `usual` reads are named."""
        stores: dict[str, dict[str, None]] = {}
        requests: dict[str, None] = {}
        for step in steps:
            if step.kind == "store":
                stores.setdefault(step.detail, {})[step.target] = None
            else:
                requests[self.route(step.detail) if step.detail else code(step.target, 80)] = None
        limits = {key: len(names) for key, names in stores.items()}
        for step in usual:
            stores.setdefault(step.detail, {})[step.target] = None
        lines = (
            f"{self.translate(OPERATIONS[key])} {self.some(names, self.store, max(limits.get(key, 0), _USUAL_READS))}"
            for key, names in stores.items()
        )
        return Markdown("<br>".join((*lines, *requests)))

    def fields(self, fields: Iterable[Field]) -> Markdown:
        """A table of them, if there are any."""
        rows = "".join(
            f"\n| {code(f.name)} | {code(f.type, 100)} | {self.constraints(f.constraints)} |" for f in fields
        )
        return Markdown(rows and self.header(Markdown(self.translate("Field | Type | Constraints"))) + rows)

    def constraints(self, constraints: Iterable[str]) -> Markdown:
        return joined(constraint(words, self.translate) for words in constraints)

    def spanning(self, constraints: Iterable[str]) -> Markdown:
        """Those of a whole table."""
        return joined(code(constraint(words, self.translate)) for words in constraints)

    def guard(self, guard: str) -> Markdown:
        """A link to its sequence."""
        return self.to("04", guard, code(short_name(guard))) if is_function(guard) else code(guard, 80)

    def entry(self, entry: Entry) -> Markdown:
        """An entry's heading, and the line that leads to its source and to its other sections."""
        numbers = [number for number in ("03", "04", "06") if number != self._number and (entry.api or number != "06")]
        links = [self.place(entry), *(self.to(number, entry.key, self._tab(number)) for number in numbers)]
        details = [code(entry.detail)] if entry.detail else []
        return Markdown(f"### {code(entry.name)} {self.anchor(entry.key)}\n\n{joined([*details, *links], ' · ')}\n")

    def evidence(self, module: Module) -> Markdown:
        sentences = (self.translate(e.text, count=self.translate.number(e.count)) for e in module.layer_evidence)
        return Markdown(", ".join(sentences))

    def field(self, field: Field | Parameter) -> Markdown:
        return code(f"{field.name}: {field.type}" if field.type else field.name, 60)

    def _tab(self, number: str) -> str:
        return self.translate(_TABS[number])


@cache
def _fragment(key: str) -> str:
    """Readable, and told apart by a checksum where only punctuation differs."""
    words = re.findall(r"[a-z0-9]{1,20}", key.lower())[-2:]
    return "-".join((*words, f"{crc32(key.encode(errors='replace')):08x}"))
