"""Who calls which route: evaluated requests first, then any other string that spells one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from archmap.lib.languages.registry import PYTHON, language_at
from archmap.lib.model.facts import DESCRIBED, HOLE, ROUTE_NAME, Facts, Mention
from archmap.lib.model.findings import BaseUrl, Endpoint, Mount, Note, Proxied, Requested
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import PROCEDURE_METHODS, RouteCall, UnmatchedCall, UnverifiedCall, file_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.assemble.matching import (
    RouteKey,
    RouteTable,
    Target,
    fallbacks_among,
    has_literal,
    is_below,
    segments_of,
    target_of,
)
from archmap.lib.symbols.assemble.mounting import Gap, Served, shown
from archmap.lib.symbols.assemble.naming import RouteNames

_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_FILE_CALLS = ("open", "Path", "join", "startswith", "endswith", "startsWith", "endsWith", "split", "replace")
_HALF_KNOWN = lazy(rf"[._-]{HOLE}|{HOLE}[^{HOLE}]")  # of a segment, as in `/users.${action}`
_NAME_WITH_HOLE = lazy(rf"\w+[:.-][\w:.-]*{HOLE}")
_MOST_AMBIGUOUS = 3  # paths that one URL with an unknown beginning may be taken for
_LITERALS_FOR_TRUST = 2


class Known(NamedTuple):
    """What evaluation has told of a file, and its strings need not."""

    called: set[str]  # routes
    requested: set[int]  # lines
    declared: set[str]  # paths and names


class Callers:
    def __init__(
        self, routes: Mapping[tuple[str, str, str], Served], notes: Sequence[Note], gaps: Iterable[Gap]
    ) -> None:
        self._gaps = sorted(gaps, key=lambda gap: (-len(gap.prefix), gap))
        self._table = RouteTable(dict.fromkeys((method, path) for path, method, _ in routes if path[:1] == "/"))
        self._partial = RouteTable({(key[1], key[0]): None for key, found in routes.items() if found.is_partial})
        self._mounted_at = sorted({base.rstrip("/") for found in routes.values() for base in found.bases})
        self._paths = {path for path, _, _ in routes}
        self._fallbacks = fallbacks_among(self._paths)  # any prefix of the routes below would pass for a call
        self._handlers = {file_of(found.endpoint.handler) for found in routes.values()}
        self._names = RouteNames(routes)
        self._match = cache(self._unambiguous)
        self._spelled = cache(self._spelled_by)
        self._notes = notes
        self._bases = {n.finding.client: n.finding.url for n in notes if type(n.finding) is BaseUrl}
        self._proxied = [n.finding.prefix for n in notes if type(n.finding) is Proxied]
        self.calls: set[RouteCall] = set()
        self.unmatched: set[UnmatchedCall] = set()
        self.unverified: set[UnverifiedCall] = set()
        self.problems: set[Problem] = set()
        self._read_requests()

    def url(self, request: Requested) -> str:
        base = self._bases.get(request.client, request.base) if "://" not in request.url else None
        return f"{base.rstrip('/')}/{request.url.lstrip('/')}" if base else request.url

    def label(self, request: Requested) -> str:
        """The URL as reports show it: without its query string."""
        url = self.url(request).partition("?")[0]
        return shown(url.removeprefix(HOLE) if request.expects_route else url)

    def routes_for(self, request: Requested, path: str) -> list[RouteKey]:
        if request.method in PROCEDURE_METHODS:
            return [(request.method, request.url)]
        url = self.url(request)
        target = target_of(url)
        if target.is_foreign and target.literals < _LITERALS_FOR_TRUST:
            return []
        # A server that calls an unknown base most often calls another service; a page calls its own back end.
        has_unknown_base = target.is_open or (not url.startswith("/") and "//" not in url)
        is_open = has_unknown_base and not language_at(path).is_server_only
        found = self._match(request.method, target._replace(is_open=is_open))
        for prefix in self._proxied:
            if not found and url.startswith(f"{prefix}/"):
                found = self._match(request.method, target_of(HOLE + url.removeprefix(prefix)))
        return found

    def _unambiguous(self, method: str, target: Target) -> list[RouteKey]:
        found = self._candidates(method, target)
        return found if len({route for _, route in found}) <= _MOST_AMBIGUOUS else []

    def _candidates(self, method: str, target: Target) -> list[RouteKey]:
        found = self._table.match(method, target)
        for start in range(1, len(target.segments)):  # what comes before may be the prefix that a route is missing
            if not found:
                ends = self._partial.match(method, target._replace(segments=target.segments[start:], is_open=False))
                found = [key for key in ends if has_literal(key[1])]
        return found

    def _read_requests(self) -> None:
        requests = [(note.finding, note) for note in self._notes if type(note.finding) is Requested]
        wrappers = {(request.site, note.via) for request, note in requests if note.via}
        served = set()  # a call that may take several URLs is served if one of them is
        for request, note in requests:
            path = file_of(note.function)
            for key in self.routes_for(request, path):
                self.calls.add(RouteCall(path, note.line, *key, note.function))
                served.add((note.function, note.line, request.method))
        for request, note in requests:
            path, target = file_of(note.function), target_of(self.url(request))
            is_served = (note.function, note.line, request.method) in served
            is_wrapper = (request.site, note.function) in wrappers and request.url.endswith(HOLE)
            if is_served or is_wrapper or target.is_foreign or not (request.expects_route and target.literals):
                continue
            call = (request.method or "ANY", self.label(request), path, note.line)
            if unread := self._gap_above(self.url(request)):
                self.unverified.add(UnverifiedCall(*call, unread))
            elif self._is_too_little_known(request.method, target):
                text = N_("calls a URL that is too little known to say whether a route serves it")
                self.problems.add(Problem("unresolved-call", text, path, note.line, self.label(request)))
            else:
                self.unmatched.add(UnmatchedCall(*call))

    def _is_too_little_known(self, method: str, target: Target) -> bool:
        """A hole that several routes fill with a word, as in `/reports/${kind}`, chooses among them."""
        choices = {route for _, route in self._table.fitting(method, target)}
        if len(choices) == 1 and target.segments[-1] == HOLE:  # it may also stand for a longer end
            choices = self._table.words_for_last(method, target)
        return len(choices) > 1 or any(map(_HALF_KNOWN.search, target.segments))

    def _gap_above(self, url: str) -> str:
        """The place of the narrowest one. A URL with an unknown base may lead anywhere."""
        target = target_of(url)
        if any(url.startswith(f"{prefix}/") for prefix in self._proxied) or not (url.startswith("/") or "//" in url):
            target = target._replace(is_open=True)
        fitting = [gap for gap in self._gaps if is_below(target.segments, gap.prefix)]
        if not fitting and target.is_open:
            fitting = [
                gap for gap in self._gaps if self._may_be_base(gap) or target.segments[0] in gap.prefix.split("/")
            ]
        return next((gap.place for gap in fitting), "")

    def _may_be_base(self, gap: Gap) -> bool:
        """A library's corner of the site, such as `admin/`, is not what the project's own client is based on."""
        below = f"/{gap.prefix.lstrip('/')}"
        return not (gap.is_supplied and self._paths) or any(path.startswith(below) for path in self._paths)

    def known_by_file(self, facts: Facts, imports: ImportGraph) -> dict[str, Known]:
        known: dict[str, Known] = defaultdict(lambda: Known(set(), set(), set()))
        for call in self.calls:
            known[call.file].called.add(call.route)
        for note in self._notes:
            if type(note.finding) is Requested:
                known[file_of(note.function)].requested.add(note.line)
        for path, text in (*self._declared_texts(), *self._imported_paths(facts, imports)):
            known[path].declared.add(text)
        return known

    def mentions_in(self, path: str, is_business: bool, facts: Facts, known: Known) -> Iterator[RouteCall]:
        has_links = language_at(path) is PYTHON or bool(facts.links(path))
        for mention in facts.links(path) if has_links else facts.mentions(path):
            text, keys = mention.text, []
            if "/" not in text:
                keys = self._named(mention, path, is_business, text in known.declared) if has_links else []
            elif text not in known.declared and mention.line not in known.requested:
                spelled = self._spelled(text, mention.callee, is_business)
                keys = [key for key in spelled if key[1] not in known.called]
            for key in keys:
                yield RouteCall(path, mention.line, *key)

    def _named(self, mention: Mention, path: str, is_business: bool, is_declared: bool) -> list[RouteKey]:
        """Away from a call such as `reverse`, a string must say enough to be taken for a name."""
        if mention.callee == ROUTE_NAME:
            return self._names.fitting(mention.text, path) if mention.text.strip(f"{HOLE}.") or not is_business else []
        if is_declared or (is_business and mention.text.isalnum()):
            return []
        is_pattern = not is_business and _NAME_WITH_HOLE.match(mention.text)
        return self._names.fitting(mention.text, path) if is_pattern else self._names.exact(mention.text)

    def _spelled_by(self, text: str, callee: str, is_business: bool) -> list[RouteKey]:
        if not text.startswith(("/", f"{HOLE}/", "http")) or callee in (*_FILE_CALLS, DESCRIBED):
            return []
        method = callee.upper() if callee.upper() in _VERBS else ""
        target = target_of(text)
        needed = _LITERALS_FOR_TRUST if target.is_foreign or (target.is_open and is_business) else 1
        is_half_known = not (is_business or target.is_foreign) and any(part.strip(HOLE) for part in target.segments)
        if target.literals < needed and not is_half_known and not (method and text == "/"):
            return []
        found = self._match(method, target)
        if not is_business and not target.is_foreign and (method or not target.is_open):
            found = found or self._candidates(method, target) or self._table.fitting(method, target)
            found = list(dict.fromkeys((*found, *self._below_a_base(method, target, is_matched=bool(found)))))
        if not found and method and not is_business and not target.is_foreign:  # a test client may have a base URL
            return self._match(method, target._replace(is_open=True))
        found = [key for key in found if not (is_business and key[1] in self._fallbacks)]
        return [key for key in found if method or has_literal(key[1])]  # `/{slug}` would take any word

    def _below_a_base(self, method: str, target: Target, *, is_matched: bool) -> Iterator[RouteKey]:
        """A test's client may have a base URL, or hold a mounted application. Another route can fit by chance."""
        if is_matched:
            yield from self._table.match(method, target._replace(is_open=True))
        for base in self._mounted_at:
            whole = target._replace(segments=(*segments_of(base), *target.segments), is_open=False)
            found = self._table.match(method, whole) or self._table.fitting(method, whole)
            yield from (key for key in found if key[1].startswith(base))

    def _imported_paths(self, facts: Facts, imports: ImportGraph) -> Iterable[tuple[str, str]]:
        """A Python file that declares a route without spelling its path takes it from a file that it imports."""
        paths: dict[str, set[str]] = {}
        for note in self._notes:
            if type(note.finding) is Endpoint and language_at(file_of(note.function)) is PYTHON:
                paths.setdefault(file_of(note.function), set()).add(note.finding.path)
        for file, own in paths.items():
            for path in own - {link.text for link in facts.links(file)}:
                yield from ((source, path) for source in imports.files.get(file, ()) if source not in self._handlers)

    def _declared_texts(self) -> Iterable[tuple[str, str]]:
        """A route's own declaration does not call it."""
        for note in self._notes:
            finding = note.finding
            if type(finding) is Endpoint or type(finding) is Mount:
                text, router = (
                    (finding.path, finding.router)
                    if isinstance(finding, Endpoint)
                    else (finding.prefix, finding.parent)
                )
                for file in (file_of(note.function), file_of(finding.site)):
                    yield from ((file, text), (file, f"{text}/"))
                yield file_of(router.key), router.prefix
            for name in finding.names if type(finding) is Endpoint else ():
                yield file_of(note.function), name.rpartition(":")[2]
