"""The review as a pull request comment. The project's text stands in code spans, where it mentions nobody."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from archmap.lib.model.changes import Impact
from archmap.lib.model.review import ARROW, REVIEW_KINDS, ReviewFinding
from archmap.lib.render.language import Translator
from archmap.lib.render.mermaid import Flowchart
from archmap.lib.render.review import KIND_LABELS, design_findings, detail_of, headline, place_of
from archmap.lib.render.templates import render

MOST_CHARACTERS = 60_000
_ROWS_IN_VIEW = 10
_LINKS_DRAWN = 15
_MOST_LISTED = 200  # halved until the comment fits
_MARKS = {"broken-call": "🔴", "route-removed": "🟠", "route-changed": "🟡", "guard-added": "🟢"}  # from this kind on


class Row(NamedTuple):
    mark: str
    label: str
    subject: str
    detail: str
    place: str


def comment(impact: Impact, _: Translator) -> str:
    findings = design_findings(impact)
    # The diagram stands for the dependencies, and each kind gets a row in view before any gets a second.
    shown = _fairly([finding for finding in findings if not finding.kind.startswith("dependency-")], _ROWS_IN_VIEW)
    folded = [finding for finding in findings if finding not in shown]
    most = _MOST_LISTED
    while True:
        page = render(
            "review/comment.md.j2",
            _,
            "",
            impact=impact,
            headline=headline(impact, _),
            counts=[(_(KIND_LABELS[kind]), count) for kind, count in Counter(f.kind for f in findings).items()],
            shown=[_row(finding, _) for finding in shown],
            folded=[_row(finding, _) for finding in _fairly(folded, most)],
            folded_count=len(folded),
            diagram=_diagram(findings, _),
            most=most,
        )
        if len(page.encode(errors="replace")) <= MOST_CHARACTERS or not most:
            return page
        most //= 2


def _fairly(findings: Sequence[ReviewFinding], most: int) -> list[ReviewFinding]:
    """That many, in their order, taken from each kind in turn."""
    seen: Counter[str] = Counter()
    turns = []
    for position, finding in enumerate(findings):
        turns.append((seen[finding.kind], position))
        seen[finding.kind] += 1
    return [findings[position] for position in sorted(position for _, position in sorted(turns)[:most])]


def _row(finding: ReviewFinding, _: Translator) -> Row:
    mark = next(_MARKS[kind] for kind in REVIEW_KINDS[REVIEW_KINDS.index(finding.kind) :: -1] if kind in _MARKS)
    return Row(mark, _(KIND_LABELS[finding.kind]), finding.subject, detail_of(finding), place_of(finding))


def _diagram(findings: Sequence[ReviewFinding], _: Translator) -> str:
    """New and lost dependencies, and the rest of each new cycle."""
    links = {tuple(f.subject.split(ARROW)): f.kind for f in findings if f.kind.startswith("dependency-")}
    loops = [link for f in findings if f.kind == "cycle-added" for link in pairwise(f.subject.split(ARROW))]
    drawn, in_loops = list(dict.fromkeys((*loops, *links))), {module for link in loops for module in link}
    chart = Flowchart(_)
    for module in (module for link in drawn[:_LINKS_DRAWN] for module in link):
        chart.node(module, module, colour="red" if module in in_loops else "")
    for position, link in enumerate(drawn):
        is_lost = links.get(link) == "dependency-removed"
        words = _("removed") if is_lost else _("new") if link in links else ""
        start, end = link if position < _LINKS_DRAWN else (None, None)  # which counts it as left out
        chart.edge(start, end, words, dashed=is_lost)
    return chart.markdown() if drawn else ""
