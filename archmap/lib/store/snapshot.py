"""file_line_hashes.json: the tree that diff and lite compare with."""

from contextlib import suppress
from itertools import chain, repeat

from msgspec import DecodeError, Raw, json
from msgspec.structs import asdict

from archmap.lib.model.changes import FileState, Snapshot
from archmap.lib.model.facts import LINE_HASH_BYTES
from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.conflicts import is_merged
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import SNAPSHOT, json_text, read_json

_KEY, _GAP = b'\n   "lines": ', Raw(b"0")
MERGED = Problem(
    "merged-snapshot",
    N_("holds both sides of a merge, so edits go unreported and every test is selected. lite or sync renews it"),
    SNAPSHOT,
)


def read_snapshot(folder: OutputFolder) -> tuple[Snapshot | None, list[Problem]]:
    """None when there is nothing to compare with. A damaged file is copied aside, for the caller to replace."""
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


def write_snapshot(folder: OutputFolder, snapshot: Snapshot) -> None:
    """The hashes of lines are most of it, and need no laying out: they are put in as the file is written."""
    files = {
        path: FileState(state.digest, _GAP, state.frame, state.depends_on) for path, state in snapshot.files.items()
    }
    text = json_text(SNAPSHOT, asdict(snapshot) | {"files": files}, unmasked=("files", "tests"))  # paths and digests
    first, *others = text.split(_KEY + bytes(_GAP), len(files))
    lines = (memoryview(state.encoded_lines) for state in snapshot.files.values())
    folder.write_parts(SNAPSHOT, chain([first], chain.from_iterable(zip(repeat(_KEY), lines, others))))
