"""The violations that a change brings. One that only moves is not new."""

from collections.abc import Iterator, Sequence

from archmap.lib.ask.policies import check
from archmap.lib.ask.review.routes import paired
from archmap.lib.model.design import Design
from archmap.lib.model.review import Policy, ReviewFinding, Violation


def policy_findings(before: Design, after: Design, policies: Sequence[Policy]) -> Iterator[ReviewFinding]:
    for policy in policies:
        old, new = check(before, [policy]), check(after, [policy])
        if policy.routes:
            brought = _on_other_routes(old, new, before, after)
        else:
            brought = _in_other_places(old, new, before, after)
        if policy.acyclic:  # the rest of a new cycle was there before, and is not the place to mend
            brought = [violation for violation in brought if not _was_imported(violation, before)] or brought[:1]
        yield from (ReviewFinding("policy-violated", v.policy, v.detail, v.file, v.line) for v in brought)


def _was_imported(violation: Violation, before: Design) -> bool:
    return violation.file in before.files and violation.target in before.files[violation.file].imports.eager


def _on_other_routes(old: list[Violation], new: list[Violation], before: Design, after: Design) -> list[Violation]:
    known = {(violation.file, violation.target) for violation in old}
    kept = {(b.file, b.key) for a, b in paired(before, after) if a and b and (a.file, a.key) in known}
    return [violation for violation in new if (violation.file, violation.target) not in kept]


def _in_other_places(old: list[Violation], new: list[Violation], before: Design, after: Design) -> list[Violation]:
    """Each one that left a file excuses one that came to the same module, for the same store, library or module."""

    def place(violation: Violation) -> tuple[str, str]:
        return violation.file, violation.target

    def area(violation: Violation) -> tuple[str, ...]:
        files = (after.files.get(name) or before.files.get(name) for name in place(violation))
        return tuple(file.module if file else name for file, name in zip(files, place(violation), strict=True))

    had, has = {place(violation): violation for violation in old}, {place(v): v for v in reversed(new)}
    left = [area(violation) for key, violation in had.items() if key not in has]
    brought = []
    for violation in sorted(violation for key, violation in has.items() if key not in had):
        if area(violation) in left:
            left.remove(area(violation))
        else:
            brought.append(violation)
    return brought
