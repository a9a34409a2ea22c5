"""What can no longer be read has not been removed, and what could not be read before is not new."""

from collections.abc import Iterable

from archmap.lib.model.changes import ServedRoute
from archmap.lib.model.design import Design
from archmap.lib.model.review import ReviewFinding
from archmap.lib.model.secrets import masked

_UNMOUNTED = "unmounted-router"
_ABOUT_ROUTES = {"unresolved-route", "unresolved-mount", "unresolved-prefix", _UNMOUNTED}
_ROUTE_LOSSES = ("broken-call", "route-removed", "guard-removed", "route-changed")
_OTHER_LOSSES = ("store-removed", "column-removed", "column-changed", "dependency-removed")
_MAY_TAKE_OVER = {"framework": ("broken-call", "route-removed"), "library": ("store-removed",)}


class Gaps:
    """The files that only one side reads in full, and the findings that may rest on that alone."""

    def __init__(self, before: Design, after: Design, routes: Iterable[ServedRoute]) -> None:
        """`routes` are the earlier ones."""
        opened, closed = _only_in(after, before), _only_in(before, after)
        # A router that nothing mounts is gone for certain. One whose mount was not found is still listed.
        served = {(route.file, route.handler) for route in after.routes}
        unserved = {route.file for route in before.routes if (route.file, route.handler) not in served}
        opened = {path: slugs for path, slugs in opened.items() if slugs != {_UNMOUNTED} or path not in unserved}
        self._mended = {path for path, slugs in closed.items() if slugs - _ABOUT_ROUTES and path in after.files}
        # What is lost as an unread framework or library arrives may have moved there.
        arrived = [name.partition(" ") for name in after.not_read if name not in before.not_read]
        self._kinds = {kind for arrival, _, _ in arrived for kind in _MAY_TAKE_OVER.get(arrival, ())}
        self.files = (*sorted({*opened, *self._mended}), *(name for kind, _, name in arrived if kind in _MAY_TAKE_OVER))
        unread = {path for path, slugs in opened.items() if slugs - _ABOUT_ROUTES}
        self._unread = unread | {p for p, file in before.files.items() if not unread.isdisjoint(file.imports.files)}
        doubtful = {*self._unread, *opened}
        self._routes = {masked(f"{r.method} {r.route}") for r in routes if not doubtful.isdisjoint(r.files)}
        self._routes |= {route.key for route in before.routes if route.file in doubtful}

    def withholds(self, finding: ReviewFinding) -> bool:
        if finding.kind in self._kinds:
            return True
        if finding.kind in _ROUTE_LOSSES:
            return masked(finding.subject) in self._routes
        if finding.kind in _OTHER_LOSSES:
            return finding.file in self._unread
        if finding.kind == "policy-violated" and finding.detail in self._routes:
            return True
        return finding.file in self._mended and not finding.kind.startswith("broken-")


def _only_in(design: Design, other: Design) -> dict[str, set[str]]:
    gaps = ((path, {*slugs} - {*other.gaps.get(path, ())}) for path, slugs in design.gaps.items())
    return {path: slugs for path, slugs in gaps if slugs}
