"""What a review finds, and the policies that a project sets itself."""

from typing import Literal, get_args

from msgspec import Struct

# The gravest first.
ReviewKind = Literal[
    "broken-call", "broken-import", "broken-signature", "policy-violated", "guard-removed",
    "route-removed", "store-removed", "column-removed", "cycle-added",
    "route-changed", "column-changed", "parameter-changed",
    "guard-added", "route-added", "store-added", "column-added", "dependency-added", "dependency-removed",
    "untested-change",
]  # fmt: skip
REVIEW_KINDS: tuple[ReviewKind, ...] = get_args(ReviewKind)
ARROW = " -> "


class ReviewFinding(Struct, frozen=True, order=True):
    """`subject` and `detail` hold names and code, never prose, so they need no translation."""

    kind: ReviewKind
    subject: str
    detail: str = ""
    file: str = ""
    line: int = 0  # 0 for all of the file, and for what is no longer there


class Policy(Struct, frozen=True):
    """One rule: `sources` with `forbid`, `acyclic`, `store` with `writers`, or `routes` with `guard`."""

    name: str
    sources: tuple[str, ...] = ()  # `from` in archmap.yaml
    forbid: tuple[str, ...] = ()
    acyclic: tuple[str, ...] = ()
    store: tuple[str, ...] = ()
    writers: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    guard: tuple[str, ...] = ()  # any one of them will do
    exceptions: tuple[str, ...] = ()  # `except`: routes for a rule on routes, else files


class Violation(Struct, frozen=True, order=True):
    policy: str
    file: str
    line: int
    target: str  # the file or library that is imported, the store that is written, or the route
    detail: str
