"""The project as a git revision has it. Only the files that differ from those on disk are read from git's objects."""

import hashlib
import os
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from archmap.lib.model.manifest import language_of
from archmap.lib.model.paths import child, folder_of, folders_above, joined
from archmap.lib.model.problems import N_, InputError, Message, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.settings import Settings
from archmap.lib.source.content import Content, content_of, stand_in
from archmap.lib.source.git import LINK, SUBMODULE, GitError, git
from archmap.lib.source.listing import Listing
from archmap.lib.source.scan import Scan
from archmap.lib.source.text import decode
from archmap.lib.source.walk import composed

_MOST_LINKS_IN_A_ROW = 8
_LFS_POINTER = lazy(rb"version https://git-lfs\S+\noid sha256:(\w{64})\n")
_FETCH_HISTORY = Message(N_("In a shallow clone, fetch the history first: git fetch --unshallow."))


class _Entry(NamedTuple):
    mode: str
    identity: str
    home: str  # the folder of the repository or submodule that holds the object


class Revision(Listing):
    def __init__(self, root: Path, output: Path, settings: Settings, name: str, present: Scan) -> None:
        super().__init__(root, output, settings)
        self._present = present
        self.problems: list[Problem] = []
        self._trees = {"": self._resolved(name)}
        try:
            entries = dict(self._entries_of(""))
        except GitError as error:
            raise InputError(
                N_("This clone lacks the folders of '{name}'. Run git diff --stat {name} first."), name=name
            ) from error
        self._entries = {path: entry for path, entry in entries.items() if path not in present.absent}
        self._folders = {folder for path in self._entries for folder in folders_above(path)}
        wanted = (path for path, _ in self._candidates(self._entries, self._entries))
        self._differing = {path for path in wanted if not self._is_on_disk(path)}
        self._blobs = dict(self._read_blobs(self._differing))
        self.listed = self._sort(self._entries, self._entries)

    def read(self, path: str) -> str:
        content, path = self.content(path) if path in self._entries else None, self._links.get(path, path)
        if content is None or path not in self._differing:
            return self._present.read(path) if content else ""
        return decode(path + content.program, self._blobs.get(path, b"")).content

    def _examine(self, path: str) -> Content | None:
        mode, identity, _ = self._entries[path]
        blob = self._blobs.get(path)
        if path not in self._differing:
            return self._present.content(path)
        if mode == SUBMODULE:
            return stand_in(identity)
        if blob is None:
            return self._missing(path, identity)
        if mode == LINK:
            return self._linked(path, os.fsdecode(blob))
        if (pointer := _LFS_POINTER.match(blob)) and self._hashed(path, "sha256") == pointer[1].decode():
            return self._present.content(path)
        return content_of(path, BytesIO(blob), len(blob))

    def _missing(self, path: str, identity: str) -> Content:
        """It reads as empty, so all of the file counts as changed."""
        now, digest = self._present.content(path), stand_in(identity).digest
        is_text = bool(now.text_digest if now else language_of(path))
        if is_text:
            text = N_(
                "has an old text that this partial clone lacks, so all of it counts as changed, and a route that it "
                "lost goes unseen. To fetch it, first run git diff --stat with the same revision"
            )
            self.problems.append(Problem("partial-clone", text, path))
        return Content(digest, digest if is_text else "", now.program if now else "")

    def _linked(self, path: str, written: str) -> Content | None:
        if not os.path.islink(self._root / path) and self._present.read(path) == written:
            return self._present.content(path)  # without symbolic links, git writes the target's name in a file
        target = joined(folder_of(path), composed(written))
        for _ in range(_MOST_LINKS_IN_A_ROW):
            if target in self._blobs and self._entries[target].mode == LINK:
                target = joined(folder_of(target), composed(os.fsdecode(self._blobs[target])))
        if target in self._folders:
            self._links[path] = target
        elif target in self._entries and self._entries[target].mode != LINK:
            self._links[path] = target
            if target in self._blobs:
                return content_of(path, BytesIO(self._blobs[target]), len(self._blobs[target]))
            return self.content(target) if target in self._differing else self._copy_of(target, path)
        elif os.path.islink(self._root / path) and os.readlink(self._root / path) == written:
            return self._present.content(path)
        return stand_in(written)

    def _copy_of(self, unchanged: str, path: str) -> Content | None:
        if self._present.listed.links.get(path) == unchanged:
            return self._present.content(path)
        return self._present.content(unchanged)

    def _is_on_disk(self, path: str) -> bool:
        mode, identity, _ = self._entries[path]
        algorithm = "sha1" if len(identity) == 40 else "sha256"
        return mode not in (LINK, SUBMODULE) and self._hashed(path, algorithm, as_blob=True) == identity

    def _hashed(self, path: str, algorithm: str, *, as_blob: bool = False) -> str:
        if not self._present.is_file(path):
            return ""
        try:
            with open(self._present.location(path), "rb") as file:
                header = b"blob %d\0" % os.fstat(file.fileno()).st_size if as_blob else b""
                return hashlib.file_digest(file, lambda: hashlib.new(algorithm, header)).hexdigest()
        except OSError:
            return ""

    def _entries_of(self, home: str) -> Iterator[tuple[str, _Entry]]:
        rows = os.fsdecode(git(self._root / home, "ls-tree", "-rz", self._trees[home])).split("\0")
        for row in filter(None, rows):
            description, _, name = row.partition("\t")
            mode, _, identity = description.split()
            path = child(home, composed(name))
            if mode == SUBMODULE and os.path.exists(self._root / path / ".git"):
                self._trees[path] = identity
                try:
                    yield from self._entries_of(path)
                    continue
                except GitError:  # its files are unknown, so it stands as one that nothing is known to use
                    del self._trees[path]
            yield path, _Entry(mode, identity, home)

    def _read_blobs(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        for home, tree in self._trees.items():
            entries = {p: e.identity for p in paths if (e := self._entries[p]).home == home and e.mode != SUBMODULE}
            if not entries:
                continue
            # cat-file gives up at the first object that a partial clone lacks.
            objects = git(self._root / home, "rev-list", "--objects", "--missing=print", f"{tree}^{{tree}}")
            missing = {row[1:].decode() for row in objects.splitlines() if row.startswith(b"?")}
            entries = {path: identity for path, identity in entries.items() if identity not in missing}
            feed = "".join(f"{identity}\n" for identity in entries.values()).encode()
            stream = BytesIO(git(self._root / home, "cat-file", "--batch", feed=feed))
            for path in entries:
                size = stream.readline().split()[-1]
                if size.isdigit():
                    yield path, stream.read(int(size) + 1)[:-1]

    def _resolved(self, name: str) -> str:
        try:
            git(self._root, "rev-parse", "--git-dir")
        except GitError as error:
            raise InputError(
                N_("--since needs git and a repository ({cause}). Run diff without --since."), cause=error
            ) from error
        start = name.removesuffix("HEAD").removesuffix("...") if name.endswith(("...", "...HEAD")) else name
        found = self._answer("rev-parse", "--verify", "--quiet", "--end-of-options", f"{start}^{{}}")
        if not found or found.startswith("^"):
            raise InputError(
                N_("git does not know the revision '{name}'. Check its name. {remedy}"),
                name=start,
                remedy=_FETCH_HISTORY,
            )
        commit, fork = self._answer("cat-file", "-t", found) == "commit", self._answer("merge-base", found, "HEAD")
        if start != name and not fork:
            raise InputError(
                N_("git finds no commit that '{name}' and HEAD have in common. {remedy}"),
                name=start,
                remedy=_FETCH_HISTORY,
            )
        if start == name and commit and fork != found:
            text = N_(
                "The revision is no ancestor of HEAD, so its own commits count as changes. To leave them out, give"
            )
            self.problems.append(Problem("not-an-ancestor", text, detail=f"--since {name}..."))
        return found if start == name else fork

    def _answer(self, *arguments: str) -> str:
        try:
            return git(self._root, *arguments).decode().strip()
        except GitError:
            return ""
