"""`Users`, remembered between runs. While the same files exist, an edit changes only the links that start in it."""

from collections.abc import Collection

from msgspec import Struct

from archmap.lib.model.changes import Link
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.users import Users


class KnownUsers(Struct, frozen=True):
    context: str = ""
    digests: dict[str, str] = {}  # of every file's text
    spellings: dict[str, str] = {}  # of what a file names, lines left out
    links: Links = {}  # by the used file, for those that were asked about
    definers: frozenset[str] = frozenset()  # those among them that define helpers for templates


class KeptUsers:
    def __init__(self, users: Users, digests: dict[str, str], known: KnownUsers) -> None:
        self._users, self._digests, self._context = users, digests, users.context()
        self.is_launched = users.is_launched
        self._links, self._spellings, self._definers = dict(known.links), dict(known.spellings), set(known.definers)
        self.edited = {path for path, _ in digests.items() ^ known.digests.items()}
        self.come_or_gone = digests.keys() ^ known.digests.keys()
        spellings = {path: users.spelling_of(path) for path in self.edited}
        if known.context == self._context:
            self._follow_edits(names_more=any(new and new != known.spellings.get(p) for p, new in spellings.items()))
        else:
            self._links = {}
        self._spellings = {path: digest for path, digest in (self._spellings | spellings).items() if digest}
        renewed = (path for path, links in known.links.items() if self.of(path) is not links)
        sources = {link.file for path in renewed for link in {*known.links[path]} ^ {*self._links[path]}}
        # By the file that they start in, the links that may have changed: as they were, and as they are.
        self.former = _starting_in(known.links, sources | self.edited)
        self.present = self.starting_in(sources | self.edited)

    def of(self, path: str) -> list[Link]:
        if path not in self._links:
            self._links[path] = sorted(set(self._users.of(path)))
            if self._users.defines_helpers(path):
                self._definers.add(path)
        return self._links[path]

    def starting_in(self, files: Collection[str]) -> Links:
        return _starting_in(self._links, files)

    def to_keep(self) -> KnownUsers:
        return KnownUsers(self._context, self._digests, self._spellings, self._links, frozenset(self._definers))

    def _follow_edits(self, *, names_more: bool) -> None:
        edited, users = self.edited, self._users.within(self.edited)
        for path in edited:
            if path in self._definers or users.defines_helpers(path):
                self._links.pop(path, None)
        used = {link.file for links in self.starting_in(edited).values() for link in links}
        for path in self._links.keys() if names_more else used:
            if (own := {link for link in users.of(path) if link.file in edited}) or path in used:
                self._links[path] = sorted(own.union(link for link in self._links[path] if link.file not in edited))


def _starting_in(by_used: Links, files: Collection[str]) -> Links:
    """The links of these files, each to the file that it uses."""
    found: Links = {}
    for path, links in by_used.items() if files else ():
        for link in links:
            if link.file in files:
                found.setdefault(link.file, []).append(Link(path, link.kind, link.line))
    return found
