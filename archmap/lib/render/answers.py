"""Answers in the terminal. A brief one fits a screen, and says how much it leaves out."""

from collections.abc import Iterator, Sequence

from archmap.lib.model.answers import Item, Listing, Match, Use
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import Heading

SCREEN = 38
MATCHES_IN_FULL = 3
_WIDTH = 116
_KINDS = {
    "function": N_("function"),
    "class": N_("class"),
    "variable": N_("variable"),
    "file": N_("file"),
    "route": N_("route"),
    "store": N_("store"),
    "column": N_("column"),
    "env": N_("environment variable"),
}
# Each with whether it is worth saying that there is none.
_USES = (
    ("callers", N_("Callers"), True),
    ("used_by", N_("Used by"), True),
    ("writers", N_("Writers"), True),
    ("readers", N_("Readers"), True),
)
_NAMES = (
    ("guards", N_("Guards"), True),
    ("columns", N_("Columns"), False),
    ("callees", N_("Callees"), False),
    ("uses", N_("Uses"), False),
    ("routes", N_("Routes"), False),
    ("entry_points", N_("Entry points"), False),
    ("stores", N_("Stores"), False),
    ("derived_from", N_("Derived from"), False),
    ("feeds", N_("Feeds"), False),
    ("tests", N_("Tests"), True),
)
_WITHHELD = {
    "computed": N_("{count} that a computed name may call"),
    "exported": N_("{count} that a package offers to other projects"),
    "library": N_("{count} that a library may call"),
    "not-imported": N_("{count} in files that no business code imports, which a tool may load"),
    "whole-file": N_("{count} in files that are used as a whole, as a value or by their path"),
}


class Answers:
    def __init__(self, translate: Translator, *, is_brief: bool) -> None:
        self.translate = translate
        self._is_brief = is_brief

    def about(self, matches: Sequence[Match]) -> Iterator[str]:
        _ = self.translate
        if self._is_brief and len(matches) > MATCHES_IN_FULL:
            yield Heading(_("{count} matches; ask about one of them by its id", count=_.number(len(matches))))
            ordered = sorted(matches, key=lambda match: -_sure_users(match))
            counts = (_.count(_sure_users(match), "{n} user", "{n} users") for match in ordered)
            rows = [f"  {m.id}  ({_place(m)}, {count})" for m, count in zip(ordered, counts, strict=True)]
            yield from self._cut(rows, SCREEN - 1)
            return
        for number, match in enumerate(matches):
            if number:
                yield ""
            yield from self._match(match, SCREEN // len(matches) - 1)

    def no_match(self, name: str, nearest: Sequence[str]) -> Iterator[str]:
        _ = self.translate
        yield _("No function, class, variable, file, route, store or column is called '{name}'.", name=name)
        if nearest:
            yield _.labelled(_("Nearest"), ", ".join(nearest))

    def why(self, user: str, used: str, steps: Sequence[Use]) -> Iterator[str]:
        if not steps:
            yield self.translate("No known way leads from {user} to {used}.", user=user, used=used)
        rows = [f"{'-> ' if number else '   '}{self._row(step).lstrip()}" for number, step in enumerate(steps)]
        yield from (*rows, *self._legend(rows))

    def listing(self, kind: str, found: Listing) -> Iterator[str]:
        _ = self.translate
        yield Heading(_.labelled(kind, _.number(len(found.items))))
        yield from self._cut([_item(item) for item in found.items], SCREEN - 2 - len(found.withheld))
        if found.withheld:
            yield Heading(_("No use was found of these either, but they are not judged:"))
        for reason, items in found.withheld.items():
            yield "  " + _(_WITHHELD[reason], count=_.number(len(items)))
            yield from () if self._is_brief else (f"  {_item(item)}" for item in items)

    def _match(self, match: Match, room: int) -> Iterator[str]:
        _ = self.translate
        gap = "" if match.kind in ("function", "class") and match.signature[:1] in "(<[" else " "
        name = "" if match.kind == "file" else f"{match.id.rpartition('::')[2]}{gap}{match.signature}"
        title = self._short(f"{_(_KINDS[match.kind])} {name}".rstrip())
        head: list[str] = [Heading(f"{title}  {_place(match)}".rstrip())]
        if match.doc:
            head.append(f"  {self._short(match.doc)}")
        if match.handler:
            head.append(_.labelled(_("Handler"), match.handler))
        tail = [
            line
            for key, label, is_always_said in _NAMES
            if (names := getattr(match, key)) or (is_always_said and names is not None)
            for line in self._names(_(label), names)
        ]
        if match.unplaced:
            tail.append(_("Nothing known uses this file, so an edit selects every test that it could affect."))
        if match.untraced:
            tail += self._names(_("Columns could not be traced through"), match.untraced)
        if match.namesakes:
            tail.append(_("Other places that use the name, with no sign of the store: {count}", count=match.namesakes))
        sections = [(_(label), uses) for key, label, _said in _USES if (uses := getattr(match, key)) is not None]
        body: list[str] = []
        room -= len(head) + len(tail) + len(sections) + 1
        for number, (label, uses) in enumerate(sections):
            later = sum(len(others) for _label, others in sections[number + 1 :])
            rows = self._cut([self._row(use) for use in uses], max(2, room - min(later, room // 2)))
            room -= len(rows)
            body += (self._counted(label, len(uses), ""), *rows)
        yield from (*head, *body, *tail, *self._legend([*body, *tail]))

    def _names(self, label: str, found: Sequence[str | Use]) -> list[str]:
        if not self._is_brief:
            rows = (f"  {name if isinstance(name, str) else _located(name)}" for name in found)
            return [self._counted(label, len(found), ""), *rows]
        shown: list[str] = []
        names = [name if isinstance(name, str) else _called(name) for name in found]
        for name, item in zip(names, found, strict=True):
            name = item.id if isinstance(item, Use) and names.count(name) > 1 else name
            if shown and len(", ".join((*shown, name))) > _WIDTH:
                shown.append("…")
                break
            shown.append(name)
        return [self._counted(label, len(found), ", ".join(shown))]

    def _counted(self, label: str, count: int, text: str) -> str:
        _ = self.translate
        return _.labelled(f"{label} ({_.number(count)})", text).rstrip() if count else _.labelled(label, _("none"))

    def _row(self, use: Use) -> str:
        name = use.id.removeprefix(use.file).removeprefix("::")
        return f"  {_place(use)}  {name}".rstrip() + ("" if use.sure else " ?")

    def _legend(self, rows: Sequence[str]) -> list[str]:
        has_guess = any(row.endswith("?") or "?, " in row for row in rows)
        return [self.translate("? marks a guess, such as a method known only by its name.")] if has_guess else []

    def _cut(self, rows: list[str], room: int) -> list[str]:
        if not self._is_brief or len(rows) <= room:
            return rows
        return [*rows[: room - 1], "  " + self.translate("{count} more; -v shows them", count=len(rows) - room + 1)]

    def _short(self, text: str) -> str:
        return f"{text[: _WIDTH - 1]}…" if self._is_brief and len(text) > _WIDTH else text


def _sure_users(match: Match) -> int:
    return sum(use.sure for key, _label, _said in _USES for use in getattr(match, key) or ())


def _place(thing: Match | Item | Use) -> str:
    return f"{thing.file}:{thing.line}" if thing.file and thing.line else thing.file or ""


def _called(use: Use) -> str:
    return use.id.rpartition("::")[2] + ("" if use.sure else "?")


def _located(use: Use) -> str:
    return f"{_place(use)}  {use.id}" + ("" if use.sure else " ?")


def _item(item: Item) -> str:
    name = item.id.rpartition("::")[2] if item.id != item.file else ""
    return "  " + "  ".join(filter(None, (name, _place(item), item.detail)))
