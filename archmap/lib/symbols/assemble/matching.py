"""Finds the routes that a URL names."""

import re
from collections.abc import Collection, Iterable
from itertools import combinations
from typing import NamedTuple

from archmap.lib.model.facts import HOLE
from archmap.lib.model.regexes import lazy

RouteKey = tuple[str, str]  # method and route

_ANY_SEGMENT = "*"
_PARAMETER = lazy(r"[<{*(\[]|^:")
_CATCH_ALL = lazy(r"<path:|:path\}|\{path:(?!str|int)|[:{]\.[*+]\}|^\{?\*|\*$|\(\.\*\)|\[\.\.\.")
_OPTIONAL_GROUP = lazy(r"\{(/[^{}]*)\}")
_MOST_SPELLINGS = 8
_OPTIONAL = lazy(r"\?$|^\[\[|^\[\.\.\.")  # SvelteKit's rest parameter may be empty
_MOST_OPTIONAL = 4  # segments of one route
_PLACEHOLDER = lazy(r"\{[^{}/]*\}|%\(\w+\)[sd]|%[sd](?![0-9a-fA-F])|(?<=/):\w+|__[A-Z][A-Z_]*?__")
_ORIGIN = lazy(r"(?:\w+:|\ufffc)?//([^/]*)")
_OWN_HOST = lazy(rf"(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|.*{HOLE}.*|.*\.local(?:host)?)(?::\d+)?")


class Target(NamedTuple):
    segments: tuple[str, ...]
    is_open: bool  # what comes before the segments is unknown
    is_foreign: bool  # it names a host that is not this machine

    @property
    def literals(self) -> int:
        return sum(HOLE not in segment for segment in self.segments)


def segments_of(path: str) -> tuple[str, ...]:
    return tuple(filter(None, path.split("/")))


def target_of(url: str) -> Target:
    origin = _ORIGIN.match(url)
    path = _PLACEHOLDER.sub(HOLE, re.split(r"[?#]", url[origin.end() :] if origin else url, maxsplit=1)[0])
    is_foreign = origin is not None and _OWN_HOST.fullmatch(origin[1]) is None
    is_open = path.startswith(HOLE) or (origin is not None and origin[1].endswith(HOLE))
    return Target(segments_of(path.lstrip(HOLE)), is_open, is_foreign)


def has_literal(route: str) -> bool:
    return any(not _PARAMETER.search(segment) for segment in segments_of(route))


def fallbacks_among(routes: Collection[str]) -> set[str]:
    """The catch-all routes that have other routes below them."""
    starts = {route: route.rpartition("/")[0] + "/" for route in routes if _CATCH_ALL.search(route.rpartition("/")[2])}
    return {route for route, start in starts.items() if any(r != route and r.startswith(start) for r in routes)}


def is_below(segments: tuple[str, ...], prefix: str) -> bool:
    """Whether a URL may lie under a prefix, whose beginning may be unknown."""
    known = prefix.lstrip(HOLE).partition(HOLE)[0]  # a hole may stand for several segments
    parts = known.split("/")[: -1 if HOLE in prefix.lstrip(HOLE) else None]
    wanted = [part for part in parts if part]

    def starts(expected: list[str], given: tuple[str, ...]) -> bool:
        pairs = zip(expected, given, strict=False)
        return len(expected) <= len(given) and all(a == b or HOLE in b or _PARAMETER.search(a) for a, b in pairs)

    return any(starts(wanted, segments[skipped:]) for skipped in range(len(segments) if prefix[:1] == HOLE else 1))


class _Branch:
    __slots__ = ("before", "nearest", "routes")

    def __init__(self) -> None:
        self.before: dict[str, _Branch] = {}
        self.routes: list[RouteKey] = []
        self.nearest: dict[str, tuple[int, list[RouteKey]]] = {}  # by method: the shortest routes that end this way


class RouteTable:
    """A trie over segments from the last to the first, since it is a URL's beginning that may be unknown."""

    def __init__(self, routes: Iterable[RouteKey]) -> None:
        self._end = _Branch()
        self._catch_alls: dict[tuple[str, ...], list[RouteKey]] = {}
        self._routes = list(routes)
        for key, path in ((route, path) for route in self._routes for path in _spellings(route[1])):
            written = segments_of(path)
            segments = tuple(_ANY_SEGMENT if _PARAMETER.search(segment) else segment for segment in written)
            if len(written) == 1 and _CATCH_ALL.search(written[0]) and written[0][0] != "[":
                continue  # a single-page application's fallback answers everything and serves nothing
            optional = [position for position, segment in enumerate(written) if _OPTIONAL.search(segment)]
            for count in range(min(len(optional), _MOST_OPTIONAL) + 1):
                for absent in combinations(optional[-_MOST_OPTIONAL:], count):
                    self._add(key, tuple(part for position, part in enumerate(segments) if position not in absent))
            if written and _CATCH_ALL.search(written[-1]):
                self._catch_alls.setdefault(segments[:-1], []).append(key)
        self._starts = sorted(self._catch_alls, key=lambda start: (-len(start), start.count(_ANY_SEGMENT)))

    def _add(self, key: RouteKey, segments: tuple[str, ...]) -> None:
        branch = self._end
        for left in reversed(range(len(segments))):
            branch = branch.before.setdefault(segments[left], _Branch())
            distance, keys = branch.nearest.get(key[0], (left + 1, []))
            if left < distance:
                branch.nearest[key[0]] = (left, [key])
            elif left == distance:
                keys.append(key)
        branch.routes.append(key)

    def match(self, method: str, target: Target) -> list[RouteKey]:
        """The best matches; with no method, those of every method."""
        segments = target.segments
        found = self._match(method, segments, target.is_open)
        if not found and segments and segments[-1].endswith(HOLE):  # the hole may be a query string
            found = self._match(method, (*segments[:-1], *filter(None, [segments[-1].rstrip(HOLE)])), target.is_open)
        for start in () if found else self._starts:
            pairs = zip(start, segments, strict=False)
            if not found and len(start) < len(segments) and all(own in (given, _ANY_SEGMENT) for own, given in pairs):
                found = [key for key in self._catch_alls[start] if _allows(key[0], method)]
        return found

    def fitting(self, method: str, target: Target) -> list[RouteKey]:
        """Every route that the URL could be if its holes stood for literal segments, or for parts of them."""
        if target.is_open or target.literals == len(target.segments):
            return []
        patterns = [".*".join(map(re.escape, re.split(f"{HOLE}+", segment))) for segment in target.segments]

        def fits(route: str) -> bool:
            written = segments_of(route)
            pairs = zip(patterns, written, strict=True)
            return len(written) == len(patterns) and all(_PARAMETER.search(s) or re.fullmatch(p, s) for p, s in pairs)

        return [key for key in self._routes if _allows(key[0], method) and fits(key[1])]

    def words_for_last(self, method: str, target: Target) -> set[str]:
        """The literal segments that routes have in the place of a URL's last one, however they go on."""
        last = len(target.segments) - 1
        routes = (segments_of(route) for served, route in self._routes if _allows(served, method))
        words = (route[last] for route in routes if len(route) > last and route[:last] == target.segments[:last])
        return {word for word in words if not _PARAMETER.search(word)}

    def _match(self, method: str, segments: tuple[str, ...], is_open: bool) -> list[RouteKey]:
        branches = [(self._end, 0)]  # with how many literal segments agreed
        for segment in reversed(segments):
            following = []
            for branch, agreed in branches:
                if literal := branch.before.get(segment):
                    following.append((literal, agreed + 1))
                if parameter := branch.before.get(_ANY_SEGMENT):
                    following.append((parameter, agreed))
            branches = following
        ranked: dict[tuple[int, int], list[RouteKey]] = {}
        for branch, agreed in branches:
            groups = branch.nearest.values() if is_open else [(0, branch.routes)]
            for distance, keys in groups if agreed or not is_open else ():
                if allowed := [key for key in keys if _allows(key[0], method)]:
                    ranked.setdefault((-agreed, distance), []).extend(allowed)
        return ranked[min(ranked)] if ranked else []


def _spellings(route: str) -> list[str]:
    """Without each optional group, as in Express's `/users{/:id}`, and with it."""
    found = _OPTIONAL_GROUP.search(route)
    if found is None:
        return [route]
    ends = _spellings(route[found.end() :])[:_MOST_SPELLINGS]
    return [route[: found.start()] + middle + end for middle in ("", found[1]) for end in ends]


def _allows(served: str, asked: str) -> bool:
    return not asked or served in (asked, "ANY") or (asked, served) == ("HEAD", "GET")
