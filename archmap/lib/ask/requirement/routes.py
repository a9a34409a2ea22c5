"""How routes tie words and modules together. A prediction and its recall go by the same rules."""

import re
from collections.abc import Collection, Iterator

from archmap.lib.ask.requirement.terms import term_counts
from archmap.lib.model.index import Api, Index

_PARAMETER = re.compile(r"<[^>]*>|\{[^}]*\}|(?<=/):\w+")


def route_terms(route: str) -> Collection[str]:
    return term_counts(_PARAMETER.sub("/", route)).keys()


def named_routes(index: Index, keywords: Collection[str]) -> list[Api]:
    """The routes whose path holds one of the keywords."""
    wanted = set(keywords)
    return [api for api in index.apis if not wanted.isdisjoint(route_terms(api.route))]


def crossings(index: Index, modules: Collection[str]) -> Iterator[tuple[Api, str, str]]:
    """Each route that one of the modules shares with another, with its file at that end and at the other."""
    owner = index.module_ids()
    for api in index.apis:
        for caller in api.referenced_by:
            for near, far in ((api.file, caller), (caller, api.file)):
                if owner.get(near) in modules and far in owner and owner[far] != owner[near]:
                    yield api, near, far
