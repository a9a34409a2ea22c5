"""Routes that came, went or changed, and their guards."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import product

from archmap.lib.languages.offers import parsed_offers
from archmap.lib.model.design import ANSWER, Design, Guard, RouteDesign
from archmap.lib.model.regexes import lazy
from archmap.lib.model.review import ARROW, ReviewFinding, ReviewKind

PARAMETER = lazy(r"<[^>]*>|\{[^}]*\}|\[+[^]]*\]+|(?<=/):\w+\??")
_RESPELLED = 0.95  # the likeness of `requires_membership` and `require_membership`
Pair = tuple[RouteDesign | None, RouteDesign | None]


def shape(key: str) -> str:
    """A route as its callers see it, whatever its parameters are called."""
    return PARAMETER.sub("{}", key)


def paired(before: Design, after: Design) -> list[Pair]:
    """Each route with its successor. Several applications may serve one path, and a handler may get a new one."""
    identities: tuple[Callable[[RouteDesign], Hashable], ...] = (
        lambda route: (route.key, route.file, route.handler),
        lambda route: (route.key, route.file),
        lambda route: (route.key, route.handler),
        lambda route: route.key,
        lambda route: shape(route.key),
        lambda route: (route.key.split()[0], route.file, route.handler) if _is_named(route) else id(route),
    )
    pairs: list[Pair] = []
    old, new = list(before.routes), list(after.routes)
    for identity in identities:
        waiting: dict[Hashable, list[RouteDesign]] = {}
        for route in new:
            waiting.setdefault(identity(route), []).append(route)
        left = []
        for route in old:
            if successors := waiting.get(identity(route)):
                pairs.append((route, successors.pop(0)))
            else:
                left.append(route)
        old, new = left, [route for routes in waiting.values() for route in routes]
    return [*pairs, *((route, None) for route in old), *((None, route) for route in new)]


def _is_named(route: RouteDesign) -> bool:
    return route.handler.rpartition(".")[2].isidentifier()


def route_findings(before: Design, after: Design) -> Iterator[ReviewFinding]:
    if before.routes == after.routes:
        return
    served_before, served_after = ({shape(route.key) for route in side.routes} for side in (before, after))
    renamed = _renamed_guards(before, after)
    for old, new in paired(before, after):
        if old and shape(old.key) not in served_after:
            yield ReviewFinding("route-removed", old.key, old.handler, old.file)
        if new and shape(new.key) not in served_before:
            yield _finding("route-added", new, " · ".join(filter(None, (new.handler, _labels(new.guards)))))
        if old and new:
            had = Counter(_respelled(guard, renamed) for guard in old.guards)
            has = Counter(_respelled(guard, {}) for guard in new.guards)
            yield from [_finding("guard-removed", new, "; ".join(had - has))] * bool(had - has)
            yield from [_finding("guard-added", new, "; ".join(has - had))] * bool(has - had)
            if shape(old.key) == shape(new.key) and (changes := ", ".join(_changes(old, new))):
                yield _finding("route-changed", new, changes)


def _finding(kind: ReviewKind, route: RouteDesign, detail: str) -> ReviewFinding:
    return ReviewFinding(kind, route.key, detail, route.file, route.line)


def _labels(guards: Sequence[Guard]) -> str:
    return "; ".join(guard.label for guard in guards)


def _renamed_guards(before: Design, after: Design) -> dict[str, str]:
    """A guard that no route has any more, to a new one with its body or all but its name; likewise arguments."""
    old, new = ({guard.name: guard.body for route in side.routes for guard in route.guards} for side in (before, after))
    names = {body: name for name, body in new.items() if body and name not in old}
    renamed = {name: names[body] for name, body in old.items() if name not in new and body in names}
    for name, other in product(old.keys() - new.keys(), sorted(new.keys() - old.keys())):
        is_nested = name.endswith(f".{other}") or other.endswith(f".{name}")  # moved into a function, or out of one
        if is_nested or (old[name] and SequenceMatcher(None, name, other).ratio() >= _RESPELLED):
            renamed[name] = other
    for path, file in before.files.items():
        if path in after.files and after.files[path].offers != file.offers:
            was, now = ({*parsed_offers(side.files[path].offers)} for side in (before, after))
            gone, come = ([name for name in one - other if "." not in name] for one, other in ((was, now), (now, was)))
            if len(gone) == len(come) == 1 and not old.get(gone[0]):
                renamed[gone[0]] = come[0]
    return renamed


def _respelled(guard: Guard, renamed: Mapping[str, str]) -> str:
    arguments = sorted(renamed.get(word, word) for word in guard.arguments.split(", "))
    return Guard(renamed.get(guard.name, guard.name), ", ".join(arguments)).label


def _changes(old: RouteDesign, new: RouteDesign) -> Iterator[str]:
    # An answer of which one side is unknown has not been seen to change.
    answers_known = all(any(part.startswith(ANSWER) for part in route.contract) for route in (old, new))
    for part in dict.fromkeys((*old.contract, *new.contract)):
        if part.startswith(ANSWER) and not answers_known:
            continue
        was, now = old.contract.get(part), new.contract.get(part)
        if was == now or part in old.through_guards or part in new.through_guards:
            continue
        if now is None:
            yield f"− {part}"
        elif was is None:
            yield f"+ {part} ({now})" if now else f"+ {part}"
        else:
            yield f"{part} ({was or '?'}{ARROW}{now or '?'})"
