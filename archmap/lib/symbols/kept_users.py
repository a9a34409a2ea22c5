"""`Users`, remembered between runs. While the same files exist, an edit changes only the links that start in it."""

from array import array
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from msgspec import Raw, Struct, msgpack

from archmap.lib.model.changes import Link
from archmap.lib.model.keeper import differing_or_gone
from archmap.lib.symbols.dependencies import Links
from archmap.lib.symbols.users import Users

_LINKS = msgpack.Decoder(list[Link])


class PackedLinks(Struct, frozen=True):
    """Those to the files that were asked about. A run decodes few rows, and most runs change none."""

    rows: dict[str, Raw] = {}  # by the used file
    mentions: dict[str, memoryview] = {}  # for each user, the positions of the rows that hold it or once did

    def updated(self, fresh: Links) -> "PackedLinks":
        rows = self.rows | {path: Raw(msgpack.encode(links)) for path, links in fresh.items()}
        added: dict[str, set[int]] = {}
        for position, path in enumerate(rows):
            for link in fresh.get(path, ()):
                added.setdefault(link.file, set()).add(position)
        mentions = {
            user: memoryview(array("i", sorted(positions.union(self._positions(user)))).tobytes())
            for user, positions in added.items()
        }
        return PackedLinks(rows, self.mentions | mentions)

    def mentioning(self, users: Collection[str]) -> list[str]:
        positions = {position for user in users for position in self._positions(user)}
        paths = list(self.rows) if positions else []
        return [paths[position] for position in sorted(positions)]

    def _positions(self, user: str) -> Iterable[int]:
        return self.mentions[user].cast("i") if user in self.mentions else ()


class KnownUsers(Struct, frozen=True):
    context: str = ""
    digests: dict[str, str] = {}  # of every file's text
    spellings: dict[str, str] = {}  # of what a file names, lines left out
    definers: frozenset[str] = frozenset()  # the files with a row that define helpers for templates


class KeptUsers:
    def __init__(self, users: Users, digests: dict[str, str], known: KnownUsers, packed: PackedLinks) -> None:
        self._users, self._digests, self._context, self._packed = users, digests, users.context(), packed
        self.is_launched = users.is_launched
        self._stored = cache(lambda path: _LINKS.decode(packed.rows[path]))
        self._fresh: Links = {}  # the rows that differ from the stored ones
        self._definers = set(known.definers)
        self.edited = differing_or_gone(known.digests, digests)
        self.come_or_gone = {path for path in self.edited if path not in digests or path not in known.digests}
        spellings = {path: users.spelling_of(path) for path in self.edited}
        if known.context == self._context:
            self._follow_edits(names_more=any(new and new != known.spellings.get(p) for p, new in spellings.items()))
        else:
            for path in packed.rows:
                self._renew(path)
        self._spellings = {path: digest for path, digest in (known.spellings | spellings).items() if digest}
        sources = {link.file for path, links in self._fresh.items() for link in {*self._stored(path)} ^ {*links}}
        # By the file that they start in, the links that may have changed: as they were, and as they are.
        self.former = _starting_in(self._stored_rows(sources | self.edited), sources | self.edited)
        self.present = self.starting_in(sources | self.edited)

    def of(self, path: str) -> list[Link]:
        if path not in self._fresh and path not in self._packed.rows:
            self._renew(path)
        return self._fresh[path] if path in self._fresh else self._stored(path)

    def starting_in(self, files: Collection[str]) -> Links:
        return _starting_in(self._stored_rows(files) | self._fresh, files)

    def to_keep(self) -> tuple[KnownUsers, PackedLinks | None]:
        """None for links that are as they were."""
        known = KnownUsers(self._context, self._digests, self._spellings, frozenset(self._definers))
        return known, self._packed.updated(self._fresh) if self._fresh else None

    def _stored_rows(self, users: Collection[str]) -> Links:
        return {path: self._stored(path) for path in self._packed.mentioning(users)}

    def _renew(self, path: str) -> None:
        self._set(path, self._users.of(path))
        if self._users.defines_helpers(path):
            self._definers.add(path)

    def _set(self, path: str, links: Iterable[Link]) -> None:
        row = sorted(set(links))
        if path not in self._packed.rows or row != self._stored(path):
            self._fresh[path] = row

    def _follow_edits(self, *, names_more: bool) -> None:
        edited, users, rows = self.edited, self._users.within(self.edited), self._packed.rows
        renewed = {path for path in edited if path in rows and (path in self._definers or users.defines_helpers(path))}
        used = {link.file for links in self.starting_in(edited).values() for link in links}
        for path in (rows.keys() if names_more else used) - renewed:
            if (own := [link for link in users.of(path) if link.file in edited]) or path in used:
                self._set(path, (*own, *(link for link in self._stored(path) if link.file not in edited)))
        for path in renewed:
            self._renew(path)


def _starting_in(by_used: Mapping[str, list[Link]], files: Collection[str]) -> Links:
    """The links of these files, each to the file that it uses."""
    found: Links = {}
    for path, links in by_used.items() if files else ():
        for link in links:
            if link.file in files:
                found.setdefault(link.file, []).append(Link(path, link.kind, link.line))
    return found
