"""Routes that the snapshot's tree served and this one does not."""

import re
from collections.abc import Collection, Iterator, Mapping

from archmap.lib.ask.ranges import LineDiff
from archmap.lib.ask.review.routes import PARAMETER
from archmap.lib.graph import closure
from archmap.lib.model.changes import BrokenCall, ServedRoute, Snapshot
from archmap.lib.model.facts import ROUTE_NAME
from archmap.lib.model.secrets import masked
from archmap.lib.symbols.tree import Tree

_LINES_OF_A_CALL = 2  # after its first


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
            if tree.role(file) and now and (file, now) not in served and _is_unaltered(route, tree, file, now, diffs):
                yield BrokenCall(route.method, route.route, file), now
        pattern = re.compile("[^/]+".join(map(re.escape, PARAMETER.split(route.route.rstrip("/")))) + "/?")
        for call in (*tree.index.unmatched_calls, *tree.index.unverified_calls):
            if route.method in (call.method, "ANY") and pattern.fullmatch(call.url):
                yield BrokenCall(route.method, route.route, call.file), call.line


def _is_unaltered(route: ServedRoute, tree: Tree, file: str, line: int, changed: Collection[str]) -> bool:
    """Whether a line that has not changed still asks for the route. Its URL may come from a helper that has."""
    calls = (*tree.index.unmatched_calls, *tree.index.unverified_calls)
    if any((call.file, call.line) == (file, line) for call in calls):
        return True
    if any(link.line == line and link.callee == ROUTE_NAME for link in tree.facts.links(file)):
        return True
    last = re.findall(r"[\w-]+", PARAMETER.sub("", route.route))[-1:]
    text = " ".join(tree.read(file).split("\n")[line - 1 : line + _LINES_OF_A_CALL])
    is_spelled = set(last) <= set(re.findall(r"[\w-]+", text))
    return is_spelled or not any(p in changed and p not in route.files for p in closure(tree.imported, [file]))
