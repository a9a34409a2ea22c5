"""file_line_hashes.json: the tree that diff and lite compare with."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, chain, count, groupby, islice, repeat
from operator import sub

from msgspec import DecodeError, Struct, json
from msgspec.structs import asdict, replace

from archmap.lib.model.changes import FileState, FileStates, Snapshot
from archmap.lib.model.facts import LINE_HASH_BYTES
from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.cache import Cached
from archmap.lib.store.conflicts import is_merged
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import SNAPSHOT, json_text, read_json

MERGED = Problem(
    "merged-snapshot",
    N_("holds both sides of a merge, so edits go unreported and every test is selected. lite or sync renews it"),
    SNAPSHOT,
)


class _Layout(Struct, frozen=True):
    """Of the snapshot that this code last wrote."""

    digest: str | None
    size: int  # other line endings change this, and not the digest
    basis: str  # this and the next: see `FileStates`
    digests: dict[str, str]
    starts: list[int]  # of each file's entry, which ends with a comma; then where one more would start


_LAYOUT = Cached("snapshot_layout", _Layout)
_ENTRY = json.Decoder(dict[str, FileState])


class _Entries(Mapping[str, FileState]):
    """The states in the text of a snapshot."""

    def __init__(self, text: memoryview, layout: _Layout) -> None:
        self.text, self.layout, self._positions = text, layout, dict(zip(layout.digests, count()))

    def __getitem__(self, path: str) -> FileState:
        position = self._positions[path]
        return _ENTRY.decode(b"{" + self._between(position, position + 1) + b"}")[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def amended(self, files: FileStates, sizes: list[int]) -> Iterator[bytes | memoryview]:
        """The entries of a later tree, those that were neighbours in one piece. Adds the size of each to `sizes`."""
        paths, starts, end = list(files), self.layout.starts, 0
        shifts = (None if path in files.own else self._positions[path] - now for now, path in enumerate(paths))
        for shift, run in groupby(shifts):
            first, end = end, end + len(list(run))
            if shift is None:
                for path in paths[first:end]:
                    yield (entry := _entry(path, files[path]))
                    sizes.append(len(entry) + 1)
            else:
                yield self._between(first + shift, end + shift)
                sizes += map(sub, starts[first + shift + 1 : end + shift + 1], starts[first + shift : end + shift])

    def _between(self, first: int, end: int) -> memoryview:
        return self.text[self.layout.starts[first] : self.layout.starts[end] - 1]


class SnapshotFile:
    """An edit leaves most entries as they are, so those are neither decoded nor laid out again."""

    def __init__(self, folder: OutputFolder, *, ignores_caches: bool) -> None:
        layout = None if ignores_caches else _LAYOUT.read(folder)
        self._folder, self._entries = folder, _Entries(memoryview(b""), _Layout(None, 0, "", {}, []))
        if layout and layout.digest == folder.digest(SNAPSHOT) and layout.size == len(text := folder.view(SNAPSHOT)):
            self._entries = _Entries(text, layout)

    @cached_property
    def found(self) -> tuple[Snapshot | None, list[Problem]]:
        """None when there is nothing to compare with. A damaged file is copied aside, for the caller to replace."""
        return (self.reusable, []) if self.reusable else _read(self._folder)

    @cached_property
    def reusable(self) -> Snapshot | None:
        """The stored snapshot, if this very code wrote it."""
        if not self._entries:
            return None
        text, layout = self._entries.text, self._entries.layout
        rest = json.decode(b"".join((text[: layout.starts[0]], text[layout.starts[-1] - 1 :])), type=Snapshot)
        return replace(rest, files=FileStates(layout.digests, layout.basis, {}, self._entries))

    def write(self, snapshot: Snapshot) -> None:
        """Of a snapshot that has borrowed from `reusable`, or from none."""
        rest = json_text(SNAPSHOT, asdict(snapshot) | {"files": {}}, unmasked=("tests",))
        gap, files, sizes = rest.index(b"{}") + 1, snapshot.files, list[int]()
        assert isinstance(files, FileStates)
        entries = islice(chain.from_iterable(zip(repeat(b","), self._entries.amended(files, sizes))), 1, None)
        ending = b"\n " if files else b"", memoryview(rest)[gap:]
        self._folder.write_parts(SNAPSHOT, chain([rest[:gap]], entries, ending))
        starts = list(accumulate(sizes, initial=gap))
        size = starts[-1] - len(",") + sum(map(len, ending))
        _LAYOUT.write(self._folder, _Layout(self._folder.digest(SNAPSHOT), size, files.basis, files.digests, starts))


def _entry(path: str, state: FileState) -> bytes:
    """As `json_text` lays it out. It holds only paths and digests, which need no masking."""
    return json.format(json.encode([{path: state}]), indent=1)[len("[\n {") : -len("\n }\n]")]


def _read(folder: OutputFolder) -> tuple[Snapshot | None, list[Problem]]:
    if not folder.exists(SNAPSHOT):
        return None, []
    if folder.is_own(SNAPSHOT):
        with suppress(DecodeError):  # it may be another release's
            return json.decode(folder.view(SNAPSHOT), type=Snapshot), []
    if is_merged(folder.read(SNAPSHOT) or b""):
        return None, [MERGED]
    snapshot = read_json(folder, SNAPSHOT, Snapshot)
    if snapshot and _has_whole_hashes(snapshot):
        return snapshot, []
    if read_json(folder, SNAPSHOT, dict[str, list[str]]) is not None:
        text = N_("has format 1 and is replaced from the current tree; pending edits go unreported")
        return None, [Problem("old-snapshot", text, SNAPSHOT)]
    text = N_("is damaged and is replaced from the current tree; pending edits go unreported. It is kept as")
    return None, [Problem("damaged-snapshot", text, SNAPSHOT, detail=folder.copy_aside(SNAPSHOT))]


def _has_whole_hashes(snapshot: Snapshot) -> bool:
    with suppress(DecodeError):
        return not any(len(state.lines) % LINE_HASH_BYTES for state in snapshot.files.values())
    return False
