"""How routes tie words and modules together. A prediction and its recall go by the same rules."""

from collections.abc import Collection, Iterator, Sequence

from archmap.lib.ask.requirement.terms import term_counts
from archmap.lib.model.index import Api, Index, file_of
from archmap.lib.model.regexes import lazy

_PARAMETER = lazy(r"<[^>]*>|\{[^}]*\}|\[+[^]]*\]+|(?<=/):\w+")
_URL = lazy(r"(?a)(?:\b(GET|POST|PUT|PATCH|DELETE)\s+`?)?(?<![\w/.<*])(/[\w/{}<>:.%@-]+)")


def route_terms(route: str) -> Collection[str]:
    return term_counts(_PARAMETER.sub("/", route)).keys()


def named_routes(index: Index, keywords: Collection[str]) -> list[Api]:
    """The routes whose path holds one of the keywords."""
    wanted = set(keywords)
    return [api for api in index.apis if not wanted.isdisjoint(route_terms(api.route))]


def spelled_routes(text: str, apis: Sequence[Api]) -> dict[Api, float]:
    """The routes that a text spells, with values or with parameters, each with its share of one mention."""
    found: dict[Api, float] = {}
    for method, url in dict.fromkeys(_URL.findall(text)):
        written = url.rstrip(".:").strip("/").split("/")
        fits = {api: _fit(api.route, written) for api in apis if not method or api.method in (method, "ANY")}
        best = max(fits.values(), default=0)
        meant = [api for api, fit in fits.items() if fit == best > 0]
        files = {file_of(api.function) or api.file for api in meant}
        found |= {api: max(found.get(api, 0), 1 / len(files)) for api in meant}
    return found


def _fit(route: str, written: Sequence[str]) -> int:
    """The number of fixed segments, if the whole of the route fits."""
    segments = route.strip("/").split("/")
    if len(segments) != len(written):
        return 0
    fixed = [pair for pair in zip(segments, written, strict=True) if not _PARAMETER.search(f"/{pair[0]}")]
    return len(fixed) if all(own and own == given for own, given in fixed) else 0


def crossings(index: Index, modules: Collection[str]) -> Iterator[tuple[Api, str, str]]:
    """Each route that one of the modules shares with another, with its file at that end and at the other."""
    owner = index.module_ids()
    for api in index.apis:
        for caller in api.referenced_by:
            for near, far in ((api.file, caller), (caller, api.file)):
                if owner.get(near) in modules and far in owner and owner[far] != owner[near]:
                    yield api, near, far
