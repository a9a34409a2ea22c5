"""Two states of a project in; findings out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from archmap.lib.ask.review.broken import broken_uses
from archmap.lib.ask.review.dependencies import dependency_findings
from archmap.lib.ask.review.gaps import Gaps
from archmap.lib.ask.review.moves import moved_files, realigned
from archmap.lib.ask.review.routes import route_findings
from archmap.lib.ask.review.stores import store_findings
from archmap.lib.ask.review.violations import policy_findings
from archmap.lib.model.changes import BrokenCall, Snapshot
from archmap.lib.model.design import Design
from archmap.lib.model.keeper import differing
from archmap.lib.model.regexes import lazy
from archmap.lib.model.review import REVIEW_KINDS, Policy, ReviewFinding
from archmap.lib.symbols.tree import Tree

_ASSIGNED = lazy(r"""[^(]*(?<!href)(?<!href )(?<!action)[=:]\s*["'][^"']*["'][^(]*""")


class Review(NamedTuple):
    findings: list[ReviewFinding]
    unreviewed: tuple[str, ...] = ()
    design_compared: bool = True


def review(
    old: Snapshot, new: Snapshot, tree: Tree, calls: Iterable[tuple[BrokenCall, int]], policies: Sequence[Policy]
) -> Review:
    """`tree` is that of `new`."""
    findings = [
        ReviewFinding("broken-call", f"{c.method} {c.route}", f"{c.file}:{n}", c.file, n)
        for c, n in calls
        if not _is_only_spelled(tree, c.file, n)
    ]
    if old.design is None or new.design is None or old.design.release != new.design.release:
        # Another release may spell a route otherwise, so one is only gone if a file that declares it has changed.
        edited = set(differing(new.digests, old.digests))
        unread = {problem.file for problem in (*tree.facts.faults(edited & new.files.keys()), *tree.index.unresolved)}
        gone = {f"{route.method} {route.route}" for route in old.routes if (edited - unread) & {*route.files}}
        return Review([finding for finding in findings if finding.subject in gone], design_compared=False)
    deleted = old.files.keys() - new.files.keys()
    moves = moved_files(deleted, old.files, new.files) if deleted else {}
    before = realigned(old.design, new.design, moves)
    gaps = Gaps(before, new.design, old.routes)
    findings += (*broken_uses(old, new, old.design, tree, deleted, moves), *compare(before, new.design, policies))
    return Review([finding for finding in findings if not gaps.withholds(finding)], gaps.files)


def _is_only_spelled(tree: Tree, path: str, line: int) -> bool:
    """A path that business code merely assigns may as well be a prefix, or a page of the front end."""
    return tree.role(path) == "business" and _ASSIGNED.fullmatch(tree.read(path).split("\n")[line - 1]) is not None


def compare(before: Design, after: Design, policies: Sequence[Policy]) -> Iterator[ReviewFinding]:
    yield from route_findings(before, after)
    yield from store_findings(before, after)
    yield from dependency_findings(before, after)
    yield from policy_findings(before, after, policies)


def gravest_first(findings: Iterable[ReviewFinding]) -> tuple[ReviewFinding, ...]:
    return tuple(sorted(set(findings), key=lambda f: (REVIEW_KINDS.index(f.kind), f.subject, f.file, f.line, f.detail)))
