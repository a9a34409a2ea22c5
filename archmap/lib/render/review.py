"""A review's findings as words, for the terminal, report 10 and the comment alike."""

from collections import Counter
from collections.abc import Collection, Iterator

from archmap.lib.model.changes import Impact
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.review import ReviewFinding, ReviewKind
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import one_line

_DETAIL_LENGTH = 160
# In English each reads as --fail-on takes it.
KIND_LABELS: dict[ReviewKind, str] = {
    "broken-call": N_("broken-call"),
    "broken-import": N_("broken-import"),
    "broken-signature": N_("broken-signature"),
    "policy-violated": N_("policy-violated"),
    "guard-removed": N_("guard-removed"),
    "route-removed": N_("route-removed"),
    "store-removed": N_("store-removed"),
    "column-removed": N_("column-removed"),
    "cycle-added": N_("cycle-added"),
    "route-changed": N_("route-changed"),
    "column-changed": N_("column-changed"),
    "parameter-changed": N_("parameter-changed"),
    "guard-added": N_("guard-added"),
    "route-added": N_("route-added"),
    "store-added": N_("store-added"),
    "column-added": N_("column-added"),
    "dependency-added": N_("dependency-added"),
    "dependency-removed": N_("dependency-removed"),
    "untested-change": N_("untested-change"),
}


def design_findings(impact: Impact) -> list[ReviewFinding]:
    """Untested changes are shown with the tests."""
    return [finding for finding in impact.review if finding.kind != "untested-change"]


def headline(impact: Impact, _: Translator) -> str:
    stats = impact.stats
    tests = _(
        "test files to run: {selected} of {total}",
        selected=_.number(stats.tests_selected),
        total=_.number(stats.tests_selected + stats.tests_skipped),
    )
    changed = _.count(len(impact.affected_closure.changed), "{n} file changed", "{n} files changed")
    return _("{changed}; {tests}", changed=changed, tests=tests)


def place_of(finding: ReviewFinding) -> str:
    return f"{finding.file}:{finding.line}" if finding.line else finding.file


def detail_of(finding: ReviewFinding) -> str:
    """Less the place that it starts with, which is shown beside it."""
    for place in (place_of(finding), finding.file) if finding.file else ():
        if f"{finding.detail}: ".startswith((f"{place}: ", f"{place} ")):
            return finding.detail.removeprefix(place).lstrip(": ")
    return finding.detail


def finding_line(finding: ReviewFinding, _: Translator) -> str:
    parts = (
        _(KIND_LABELS[finding.kind]),
        finding.subject,
        place_of(finding),
        one_line(detail_of(finding), _DETAIL_LENGTH),
    )
    return "  ".join(filter(None, parts))


def failure_lines(impact: Impact, kinds: Collection[str], _: Translator) -> list[str]:
    """Empty unless there is a finding of one of these kinds."""
    counts = Counter(finding.kind for finding in impact.review if finding.kind in kinds)
    found = ", ".join(f"{kind} ({_.number(count)})" for kind, count in counts.items())
    return [_("archmap: --fail-on found {kinds}", kinds=found)] if counts else []


def review_warnings(impact: Impact) -> Iterator[Problem]:
    if not impact.design_compared:
        text = N_(
            "Another release wrote the snapshot, so the review holds only broken calls and untested changes. "
            "lite or sync renews it, and --since needs none"
        )
        yield Problem("not-reviewed", text)
    text = N_("could not be read in full before or after the change, so findings that rest on it are withheld")
    yield from (Problem("not-reviewed", text, path) for path in impact.unreviewed)
