"""`Users`, remembered between runs. An edit changes only the links that start in the edited file."""

from collections.abc import Mapping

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
        self._users, self._digests, self.context = users, digests, users.context()
        self.is_launched = users.is_launched
        if known.context != self.context:
            known = KnownUsers(
                self.context, digests, {path: found for path in digests if (found := users.spelling_of(path))}
            )
        self._links, self._spellings, self._definers = dict(known.links), dict(known.spellings), set(known.definers)
        self.edited = {path for path, _ in digests.items() - known.digests.items()}
        self.renewed = {path for path in self.edited if path in self._definers or users.defines_helpers(path)}
        # By edited file, its links before and now.
        self.former: Links = self.starting_in(self.edited)
        self._update()
        self.present: Links = self.starting_in(self.edited)

    def of(self, path: str) -> list[Link]:
        if path not in self._links:
            self._links[path] = sorted(set(self._users.of(path)))
            self._definers.update([path] * self._users.defines_helpers(path))
        return self._links[path]

    def starting_in(self, files: set[str]) -> Links:
        """The known links of these files, each to the file that it uses."""
        found: Links = {}
        for path, links in self._links.items() if files else ():
            for link in links:
                if link.file in files:
                    found.setdefault(link.file, []).append(Link(path, link.kind, link.line))
        return found

    def to_keep(self) -> KnownUsers:
        return KnownUsers(self.context, self._digests, self._spellings, self._links, frozenset(self._definers))

    def _update(self) -> None:
        spellings: Mapping[str, str] = {path: self._users.spelling_of(path) for path in self.edited}
        names_more = any(digest and digest != self._spellings.get(path) for path, digest in spellings.items())
        self._spellings |= spellings
        users = self._users.within(self.edited)
        for path in self.renewed:
            self._links.pop(path, None)
        used = {link.file for links in self.former.values() for link in links}
        for path in self._links.keys() if names_more else used & self._links.keys():
            if (own := {link for link in users.of(path) if link.file in self.edited}) or path in used:
                self._links[path] = sorted(own.union(k for k in self._links[path] if k.file not in self.edited))
