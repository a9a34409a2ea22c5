"""Follows mounts down from each application, to give every endpoint its full path."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import OVERRIDE, Check, Checks, Endpoint, Mount, Note, Router, qualified
from archmap.lib.model.index import PROCEDURE_METHODS, file_of
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.regexes import lazy

_UNKNOWN_SEGMENT = lazy(f"/?[^/]*{HOLE}[^/]*")
_MAY_BACKTRACK = lazy(r"\)[*+{]|(?:[*+{][^*+{]*){4}|(?:[?|][^?|]*){11}")
_PROCEDURES = [(method,) for method in PROCEDURE_METHODS]
_MOST_VISITS = 200_000  # routers that mount each other many times over could give paths without end


class Served(NamedTuple):
    path: str
    endpoint: Endpoint
    note: Note
    guards: Checks
    files: tuple[str, ...]  # those that mount it
    names: tuple[str, ...] = ()
    is_partial: bool = False  # a part of its prefix is unknown, and left out of `path`
    unknown_at: Note | None = None  # the first mount whose prefix is unknown
    bases: tuple[str, ...] = ()  # where the applications that hold it are mounted in others


class Gap(NamedTuple):
    """A part of the URL space whose routes are not known."""

    prefix: str  # may hold holes; one at its start stands for any beginning
    place: str
    is_supplied: bool = False  # by a library


class _Visit(NamedTuple):
    key: str
    prefix: str
    namespaces: tuple[str, ...]
    guards: Checks = ()
    files: tuple[str, ...] = ()
    above: tuple[str, ...] = ()
    unknown_at: Note | None = None
    bases: tuple[str, ...] = ()


class Mounting:
    def __init__(self, notes: Iterable[Note]) -> None:
        self._routers: dict[str, Router] = {}
        self._endpoints: dict[str, list[tuple[Endpoint, Note]]] = {}
        self._mounts: dict[str, list[tuple[Mount, Note]]] = {}
        self._mounted: set[str] = set()
        self._hosts: dict[str, set[str]] = {}  # for each framework, those of the applications that serve its routers
        self._visits = 0
        self.served: list[Served] = []
        self.problems: list[Problem] = []
        self.gaps: set[Gap] = set()
        self._sites: set[str] = set()
        for note in notes:
            finding = note.finding
            if type(finding) is Endpoint:
                self._endpoints.setdefault(self._key(finding.router), []).append((finding, note))
            elif type(finding) is Mount:
                self._mounts.setdefault(self._key(finding.parent), []).append((finding, note))
                if finding.child is not None and finding.child.key:
                    self._mounted.add(self._key(finding.child))
                    if finding.child.is_root:  # what its factory makes for any arguments is no application either
                        self._mounted.add(re.sub(r"@\w+$", "", finding.child.key))
        self._lost = self._lost_mounts()
        self._serve()

    def _key(self, router: Router) -> str:
        key = router.key or f"?{router.framework}{router.is_root}"
        self._routers.setdefault(key, router)
        return key

    def _serve(self) -> None:
        tops = [key for key in self._routers if key not in self._mounted]
        unknown: dict[str, list[Served]] = {}
        # An application that is only known from an annotation counts for what no real one serves.
        for is_real in (True, False):
            roots = [key for key in tops if self._routers[key].is_root and bool(self._routers[key].key) == is_real]
            self._take([found for key in roots for found in self._below(key)], unknown)
        lost = [(mount, note) for mount, note in self._lost.values() if not mount.is_supplied]
        doubted = {mount.parent.framework for mount, _ in lost}
        trusted = {name for name, hosts in self._hosts.items() if hosts and doubted.isdisjoint((name, *hosts))}
        for mount, note in lost:
            text = N_("mounts a router that could not be evaluated")
            self.problems.append(
                Problem("unresolved-mount", text, file_of(note.function), note.line, shown(mount.prefix))
            )
        for key in sorted(tops, key=lambda key: "@" not in key):
            router = self._routers[key]
            left = [found for found in self._below(key) if found.endpoint.site not in self._sites]
            left = [found for found in left if found.endpoint.site not in unknown]
            # A generic helper gets its router and its path from callers, and declares nothing by itself.
            left = [found for found in left if router.key or HOLE not in found.path]
            if left and not router.is_root:
                self._unmounted(left, router.framework in trusted, unknown)
        for site, candidates in unknown.items():
            if site not in self._sites:
                self._take_partial(candidates)

    def _take_partial(self, candidates: list[Served]) -> None:
        """A route is listed if only its prefix is unknown."""
        listed = [found for found in candidates if HOLE not in found.endpoint.path + "".join(found.endpoint.methods)]
        if not listed:
            self._complain("unresolved-route", N_("declares a route whose path could not be evaluated"), candidates[0])
            self.gaps.update(Gap(found.path, place_of(found.note)) for found in candidates)
            return
        for found in listed:
            path = "/" + _UNKNOWN_SEGMENT.sub("", found.path).lstrip("/")
            self.served.append(found._replace(path=path, is_partial=True))
        note = min((found.unknown_at or found.note for found in listed), key=lambda note: bool(note.via))
        text = N_("gives routes a prefix that could not be evaluated; they are listed without it")
        problem = Problem("unresolved-route", text, file_of(note.function), note.line)
        if problem not in self.problems:
            self.problems.append(problem)

    def _unmounted(self, left: list[Served], is_surely_unused: bool, unknown: dict[str, list[Served]]) -> None:
        if is_surely_unused:
            self._complain(
                "unmounted-router", N_("declares routes that no application mounts; they are not listed"), left[0]
            )
            self._sites.update(found.endpoint.site for found in left)
        else:
            text = N_("declares routes whose mount was not found; they are listed without its prefix")
            self._complain("unmounted-router", text, left[0])
            self._take([found._replace(is_partial=True) for found in left], unknown)

    def _take(self, candidates: list[Served], unknown: dict[str, list[Served]]) -> None:
        fresh = [found for found in candidates if found.endpoint.site not in self._sites]
        for found in fresh:
            if HOLE in found.path or any(HOLE in method for method in found.endpoint.methods):
                unknown.setdefault(found.endpoint.site, []).append(found)
            else:
                self.served.append(found)
                self._sites.add(found.endpoint.site)

    def _lost_mounts(self) -> dict[str, tuple[Mount, Note]]:
        mounts = [pair for group in self._mounts.values() for pair in group]
        resolved = {mount.site for mount, _ in mounts if mount.child is not None and mount.child.key}
        return {mount.site: (mount, note) for mount, note in mounts if mount.site not in resolved}

    def _complain(self, slug: str, text: str, found: Served) -> None:
        detail = f"{'|'.join(found.endpoint.methods)} {found.path}"
        self.problems.append(Problem(slug, text, file_of(found.note.function), found.note.line, shown(detail)))

    def _below(self, top: str) -> Iterator[Served]:
        pending = [_Visit(top, self._routers[top].prefix, (self._routers[top].namespace,), self._routers[top].guards)]
        while pending and self._visits < _MOST_VISITS:
            key, prefix, namespaces, guards, files, above, unknown_at, bases = pending.pop()
            self._visits += 1
            router = self._routers[key]
            self._hosts.setdefault(router.framework, set()).update(
                [self._routers[top].framework] * self._routers[top].is_root
            )
            files += (file_of(key),) if "::" in key else ()
            for endpoint, note in self._endpoints.get(key, ()):
                path = _joined(router, prefix, endpoint.path)
                yield Served(
                    path if path.startswith(("/", HOLE)) or endpoint.methods[:1] in _PROCEDURES else f"/{path}",
                    endpoint,
                    note,
                    tuple(guard for guard in guards + endpoint.guards if _covers(guard, path)),
                    files,
                    qualified(namespaces, endpoint.names),
                    unknown_at=unknown_at,
                    bases=bases,
                )
            for mount, note in reversed(self._mounts.get(key, ())):
                child = mount.child
                if mount.site in self._lost:
                    start = "" if self._routers[top].is_root else HOLE
                    self.gaps.add(Gap(start + _joined(router, prefix, mount.prefix), place_of(note), mount.is_supplied))
                elif child is not None and child.key and child.key not in (*above, key):
                    base = _joined(router, prefix, mount.prefix)
                    inner = base if mount.replaces_prefix else _joined(child, base, child.prefix)
                    own = () if OVERRIDE in mount.guards else self._routers[child.key].guards
                    visit = _Visit(
                        child.key,
                        inner,
                        qualified(namespaces, mount.namespaces or (child.namespace,)),
                        guards + tuple(_placed(guard, router, prefix) for guard in mount.guards) + own,
                        (*files, file_of(note.function)),
                        (*above, key),
                        unknown_at or (note if HOLE in inner else None),
                        (*bases, base) if child.is_root and base.strip("/") else bases,
                    )
                    pending.append(visit)


def place_of(note: Note) -> str:
    return f"{file_of(note.function)}:{note.line}" if note.line else file_of(note.function)


def _placed(guard: Check | str, router: Router, prefix: str) -> Check | str:
    return replace(guard, under=_joined(router, prefix, guard.under)) if type(guard) is Check and guard.under else guard


def _covers(guard: Check | str, path: str) -> bool:
    if not isinstance(guard, Check):
        return True
    is_under = f"/{path.strip('/')}/".startswith(f"/{guard.under.strip('/')}/".replace("//", "/"))
    return is_under and not any(_finds(pattern, f"/{path.lstrip('/')}") for pattern in guard.outside)


def _finds(pattern: str, path: str) -> bool:
    """The pattern is the project's, so one that could backtrack for long is not tried."""
    try:
        return not _MAY_BACKTRACK.search(pattern) and re.search(pattern, path) is not None
    except re.error:
        return False


def shown(text: str) -> str:
    return text.replace(HOLE, "{}")


def _joined(router: Router, prefix: str, path: str) -> str:
    if router.joins == "verbatim":
        return prefix + path
    whole = f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix
    return whole.rstrip("/") if router.joins == "trimmed" else whole


def routes_of(served: Iterable[Served]) -> dict[tuple[str, str, str], Served]:
    """One for each method, path and application; of two alike the first is served, unless only the later is known."""
    routes: dict[tuple[str, str, str], Served] = {}
    for found in served:
        for method in found.endpoint.methods:
            own_file = "" if method in PROCEDURE_METHODS else file_of(found.note.function)  # one schema spans files
            key = (found.path, method, found.files[0] if found.files else own_file)
            first = routes.get(key, found)
            kept = found if found.endpoint.handler and not first.endpoint.handler else first
            routes[key] = kept._replace(names=tuple(sorted({*first.names, *found.names})))
    return dict(sorted(routes.items()))
