"""What diff and lite say when they end, and report 10."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from msgspec.structs import asdict

from archmap.lib.model.changes import ChangedFile, Impact, Range, Recorded
from archmap.lib.model.problems import N_, Problem
from archmap.lib.render.language import Translator
from archmap.lib.render.review import KIND_LABELS, design_findings, detail_of, finding_line, headline
from archmap.lib.render.terminal import Heading

_LINES_SHOWN = 5
_FINDINGS_SHOWN = 15
_ITEMS_SHOWN = 4
ENTRIES_IN_FULL = 20
_ENTRIES_LISTED = 200
_ITEMS_IN_REPORT = 100
_KINDS = {"added": N_("added"), "modified": N_("modified"), "deleted": N_("deleted")}


def spelled_ranges(ranges: Iterable[Range]) -> list[str]:
    return [str(first) if first == last else f"{first}-{last}" for first, last in ranges]


def impact_figures(impact: Impact) -> dict[str, object]:
    return asdict(impact.stats) | {
        "deleted_files": len(impact.deleted_files),
        "other_changes": len(impact.other_changes),
        "unplaced": len(impact.test_selection.unplaced),
        "broken_calls": len(impact.broken_calls),
        "findings": dict(Counter(finding.kind for finding in impact.review)),
        "affected_routes": len(impact.affected_routes),
        "affected_entry_points": len(impact.affected_entry_points),
        "run_everything": impact.test_selection.run_everything,
    }


def widening_warnings(impact: Impact) -> Iterator[Problem]:
    text = N_(
        "can affect any test of its package, so all are selected. To narrow that, name it in `triggers` or `inert`"
    )
    yield from (Problem("run-everything", text, path) for path in impact.changed_settings)
    text = N_(
        "may be used in a way that ArchMap cannot see, so all tests of its package are selected. "
        "To narrow that, name it in `triggers`, or in `inert` with its tests in `always_run`"
    )
    yield from (Problem("run-everything", text, path) for path in impact.test_selection.unplaced)
    if impact.change_id and not impact.stats.tests_selected + impact.stats.tests_skipped:
        yield Problem("no-tests", N_("No test was found, so none is selected. If there are some, name them in `tests`"))


def first_run_notice(_: Translator) -> str:
    return _("There was no snapshot to compare with. One is written: comparison starts with the next run.")


def unchanged_diff(revision: str, _: Translator) -> str:
    return _("No change since {revision}", revision=revision) if revision else _("No change since the snapshot")


def unchanged_lite(written: int, _: Translator) -> str:
    if not written:
        return _("No change, no update needed")
    return _.count(written, "No source change; {n} artifact refreshed", "No source change; {n} artifacts refreshed")


def impact_summary(impact: Impact, _: Translator, *, shows_closure: bool, in_full: bool) -> Iterator[str]:
    selection, section = impact.test_selection, partial(_section, _=_, in_full=in_full)
    yield Heading(headline(impact, _))
    findings = [finding_line(finding, _) for finding in design_findings(impact)]
    yield from section(_("Findings, the gravest first"), findings, most=_FINDINGS_SHOWN)
    yield from section(_("Affected routes"), impact.affected_routes)
    yield from section(_("Affected entry points"), impact.affected_entry_points)
    reached = (f"{c.key}  {', '.join(c.downstream)}" for c in impact.changed_parameters if c.downstream)
    yield from section(_("Rules downstream of a changed key"), list(reached))
    yield from section(_("Stores downstream"), impact.downstream.stores)
    if in_full or len(impact.downstream.tasks) != len(impact.downstream.stores):  # a model is both
        yield from section(_("Tasks downstream"), impact.downstream.tasks)
    changes = {change.path: _change_line(change, _) for change in impact.changed_files}
    changes |= {path: f"{path}  {_('deleted')}" for path in impact.deleted_files}
    changes |= {change.path: f"{change.path}  {_(_KINDS[change.change_type])}" for change in impact.other_changes}
    wide = {*impact.changed_settings, *selection.unplaced}
    marked = [f"{line}  ({_('can affect any test')})" for path, line in changes.items() if path in wide]
    yield from section(_("Changed files"), [*marked, *(line for path, line in changes.items() if path not in wide)])
    direct = {file for files in impact.direct_dependents.values() for file in files}
    others = set(impact.affected_closure.propagated if shows_closure else direct)
    others -= {*impact.affected_closure.changed, *selection.selected, *selection.skipped}
    title = _("Also affected") if shows_closure else _("Direct dependents")
    most = 0 if shows_closure and len(others) > _LINES_SHOWN else _LINES_SHOWN  # a few of hundreds tell nothing
    yield from section(title, sorted(others, key=lambda file: (file not in direct, file)), most=most)
    by_function = {test: " -> ".join(reversed(steps)) for test, steps in selection.calls.items() if in_full}
    chains = [by_function.get(test) or _chain_line(selection.reasons[test], _) for test in selection.selected]
    yield from section(_("Tests, the likeliest first"), chains)
    yield from section(_("No test reaches"), selection.untested_changes)


def _change_line(change: ChangedFile, _: Translator) -> str:
    is_added = change.change_type == "added"
    place = f"{change.path}:{_few(spelled_ranges(change.changed_ranges), ',')}".removesuffix(":")
    parts = (change.path, _("added")) if is_added else (place, _few(change.symbols, ", "))
    return "  ".join(filter(None, (*parts, change.tier and f"[{change.tier}]")))


def _chain_line(chain: Sequence[str], _: Translator) -> str:
    return f"{chain[-1]}  {_('via {file}', file=chain[-2])}" if len(chain) > 2 else chain[-1]


def _few(items: Sequence[str], separator: str) -> str:
    return separator.join([*items[:_ITEMS_SHOWN], "…"] if len(items) > _ITEMS_SHOWN else items)


def _section(
    title: str, lines: Sequence[str], *, _: Translator, in_full: bool, most: int = _LINES_SHOWN
) -> Iterator[str]:
    shown = lines if in_full or len(lines) <= most + 1 else lines[:most]
    if shown:
        yield Heading(f"{title} ({_.number(len(lines))})")
        yield from (f"  {line}" for line in shown)
    if hidden := len(lines) - len(shown):
        more = "  " + _("… and {number} more; -v lists them", number=_.number(hidden))
        yield more if shown else Heading(_("{title} ({number}); -v lists them", title=title, number=_.number(hidden)))


def journal(entries: Sequence[Recorded], latest: Sequence[str], _: Translator, to_project: str) -> str:
    """Report 10, the newest entry first. `latest` holds the `journal_entry` of each of the newest."""
    from archmap.lib.render.markdown import Markdown
    from archmap.lib.render.templates import render

    numbered = list(enumerate(entries, 1))[: -len(latest) - _ENTRIES_LISTED - 1 : -1]
    return render(
        "reports/journal.md.j2",
        _,
        to_project,
        total=len(entries),
        latest=map(Markdown, latest),
        earlier=numbered[len(latest) :],
        unlisted=len(entries) - len(numbered),
    )


def journal_entry(number: int, entry: Recorded, impact: Impact, _: Translator, to_project: str) -> str:
    from archmap.lib.render.templates import render

    return render(
        "reports/journal_entry.md.j2",
        _,
        to_project,
        number=number,
        entry=entry,
        impact=impact,
        most=_ITEMS_IN_REPORT,
        spelled_ranges=spelled_ranges,
        design_findings=design_findings,
        detail_of=detail_of,
        labels=KIND_LABELS,
    )
