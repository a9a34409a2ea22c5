"""file_line_hashes.json: the tree that diff and lite compare with."""

from contextlib import suppress

from msgspec import DecodeError, json
from msgspec.structs import asdict

from archmap.lib.model.changes import Snapshot
from archmap.lib.model.facts import LINE_HASH_BYTES
from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.conflicts import is_merged
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import SNAPSHOT, read_json, write_json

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
    """The state of the files holds only paths and digests, and is too large to take through the gate for nothing."""
    write_json(folder, SNAPSHOT, asdict(snapshot), unmasked=("files",))
