"""Routes that the snapshot's tree served and this one does not."""

import re
from collections.abc import Iterator, Mapping

from archmap.lib.ask.ranges import LineDiff
from archmap.lib.ask.review.routes import PARAMETER
from archmap.lib.model.changes import BrokenCall, ServedRoute, Snapshot
from archmap.lib.model.secrets import masked
from archmap.lib.symbols.tree import Tree


def removed_routes(old: Snapshot, tree: Tree) -> list[ServedRoute]:
    served = {(api.method, masked(api.route)) for api in tree.index.apis}  # as a stored snapshot spells them
    return [route for route in old.routes if (route.method, masked(route.route)) not in served]


def broken_calls(
    removed: list[ServedRoute], tree: Tree, diffs: Mapping[str, LineDiff]
) -> Iterator[tuple[BrokenCall, int]]:
    """Each with its line. A call is not broken if another route now serves it, as when a parameter is renamed."""
    served = {(call.file, call.line) for call in tree.index.route_calls}
    for route in removed:
        for file, line in route.calls:
            now = diffs[file].moved(line) if file in diffs else line
            if tree.role(file) and now and (file, now) not in served:
                yield BrokenCall(route.method, route.route, file), now
        pattern = re.compile("[^/]+".join(map(re.escape, PARAMETER.split(route.route.rstrip("/")))) + "/?")
        for call in (*tree.index.unmatched_calls, *tree.index.unverified_calls):
            if route.method in (call.method, "ANY") and pattern.fullmatch(call.url):
                yield BrokenCall(route.method, route.route, call.file), call.line
