"""What diff and lite say when they end, and report 10."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import asdict

from archmap.lib.model.changes import ChangedFile, Impact, Range, Recorded
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import Heading

_LINES_SHOWN = 5
_ITEMS_SHOWN = 4
ENTRIES_IN_FULL = 20
_ENTRIES_LISTED = 200
_ITEMS_IN_REPORT = 100


def spelled_ranges(ranges: Iterable[Range]) -> list[str]:
    return [str(first) if first == last else f"{first}-{last}" for first, last in ranges]


def impact_figures(impact: Impact) -> dict[str, object]:
    return asdict(impact.stats) | {
        "deleted_files": len(impact.deleted_files),
        "broken_calls": len(impact.broken_calls),
        "run_everything": impact.test_selection.run_everything,
    }


def first_run_notice(_: Translator) -> str:
    return _("There was no snapshot to compare with. One is written: comparison starts with the next run.")


def unchanged_diff(revision: str, _: Translator) -> str:
    return _("No change since {revision}", revision=revision) if revision else _("No change since the snapshot")


def unchanged_lite(written: int, _: Translator) -> str:
    if not written:
        return _("No change, no update needed")
    return _.count(written, "No source change; {n} artifact refreshed", "No source change; {n} artifacts refreshed")


def impact_summary(impact: Impact, _: Translator, *, shows_closure: bool) -> Iterator[str]:
    selection, stats = impact.test_selection, impact.stats
    edited = len(impact.affected_closure.changed) + len(impact.changed_settings)
    tests = _(
        "test files to run: {selected} of {total}",
        selected=_.number(stats.tests_selected),
        total=_.number(stats.tests_selected + stats.tests_skipped),
    )
    changed = _.count(edited, "{n} file changed", "{n} files changed")
    tests = _("run every test") if impact.changed_settings else tests
    yield Heading(_("{changed}; {tests}", changed=changed, tests=tests))
    changes = [_change_line(change, _) for change in impact.changed_files]
    changes += [f"{path}  {_('deleted')}" for path in impact.deleted_files]
    changes += [f"{path}  {_('can affect any test')}" for path in impact.changed_settings]
    yield from _listed(changes, _)
    broken = [f"{call.file}  {call.method} {call.route}" for call in impact.broken_calls]
    yield from _section(_("Calls to a route that is no longer served"), broken, _)
    direct = {file for files in impact.direct_dependents.values() for file in files}
    others = set(impact.affected_closure.propagated if shows_closure else direct)
    others -= {*impact.affected_closure.changed, *selection.selected, *selection.skipped}
    title = _("Also affected") if shows_closure else _("Direct dependents")
    yield from _section(title, sorted(others, key=lambda file: (file not in direct, file)), _)
    chains = [_chain_line(selection.reasons[test], _) for test in selection.selected]
    yield from _section(_("Tests, the likeliest first"), chains, _)
    yield from _section(_("No test reaches"), selection.untested_changes, _)


def _change_line(change: ChangedFile, _: Translator) -> str:
    is_added = change.change_type == "added"
    place = f"{change.path}:{_few(spelled_ranges(change.changed_ranges), ',')}".removesuffix(":")
    parts = (change.path, _("added")) if is_added else (place, _few(change.symbols, ", "))
    return "  ".join(filter(None, (*parts, change.tier and f"[{change.tier}]")))


def _chain_line(chain: Sequence[str], _: Translator) -> str:
    return f"{chain[-1]}  {_('via {file}', file=chain[-2])}" if len(chain) > 2 else chain[-1]


def _few(items: Sequence[str], separator: str) -> str:
    return separator.join([*items[:_ITEMS_SHOWN], *["…"][: len(items) > _ITEMS_SHOWN]])


def _section(title: str, lines: Sequence[str], _: Translator) -> Iterator[str]:
    if lines:
        yield Heading(f"{title} ({_.number(len(lines))})")
        yield from _listed(lines, _)


def _listed(lines: Sequence[str], _: Translator) -> Iterator[str]:
    shown = lines if len(lines) <= _LINES_SHOWN + 1 else lines[:_LINES_SHOWN]
    yield from (f"  {line}" for line in shown)
    if hidden := len(lines) - len(shown):
        yield "  " + _("… and {number} more, in diff_impact.json", number=_.number(hidden))


def journal(entries: Sequence[Recorded], latest: Sequence[Impact], _: Translator, to_project: str) -> str:
    """Report 10, the newest entry first. `latest` holds the last of the entries in full."""
    from archmap.lib.render.templates import render

    numbered = list(enumerate(entries, 1))[: -len(latest) - _ENTRIES_LISTED - 1 : -1]
    return render(
        "reports/journal.md.j2",
        _,
        to_project,
        total=len(entries),
        latest=[(*entry, impact) for entry, impact in zip(numbered, reversed(latest), strict=False)],
        earlier=numbered[len(latest) :],
        unlisted=len(entries) - len(numbered),
        most=_ITEMS_IN_REPORT,
        spelled_ranges=spelled_ranges,
    )
