"""file_line_hashes.json: the tree that diff and lite compare with."""

from codecs import BOM_UTF8

from msgspec import DecodeError, json
from msgspec.structs import asdict

from archmap.lib.model.changes import Snapshot
from archmap.lib.model.facts import LINE_HASH_BYTES
from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import SNAPSHOT, write_json


def read_snapshot(folder: OutputFolder) -> tuple[Snapshot | None, list[Problem]]:
    """None when there is nothing to compare with. A damaged file is copied aside, for the caller to replace."""
    content = folder.read(SNAPSHOT)
    if content is None:
        return None, []
    content = content.removeprefix(BOM_UTF8)
    try:
        snapshot = json.decode(content, type=Snapshot)
        if not any(len(state.lines) % LINE_HASH_BYTES for state in snapshot.files.values()):
            return snapshot, []
    except (DecodeError, UnicodeError, RecursionError):
        if _is_format_1(content):
            text = N_("has format 1 and is replaced from the current tree; pending edits go unreported")
            return None, [Problem("old-snapshot", text, SNAPSHOT)]
    text = N_("is damaged and is replaced from the current tree; pending edits go unreported. It is kept as")
    return None, [Problem("damaged-snapshot", text, SNAPSHOT, detail=folder.copy_aside(SNAPSHOT))]


def write_snapshot(folder: OutputFolder, snapshot: Snapshot) -> None:
    write_json(folder, SNAPSHOT, asdict(snapshot))


def _is_format_1(content: bytes) -> bool:
    try:
        json.decode(content, type=dict[str, list[str]])
    except (DecodeError, UnicodeError, RecursionError):
        return False
    return True
