"""Makes a snapshot comparable with the files that this run sees, so that seeing more or fewer is no change."""

import os
from pathlib import Path

from msgspec.structs import replace

from archmap.lib.model.changes import Snapshot
from archmap.lib.model.paths import suffix_of
from archmap.lib.source.scan import Scan
from archmap.lib.source.set_aside import set_aside_above


def within_checkout(old: Snapshot, scan: Scan) -> Snapshot:
    """What a sparse checkout leaves out was not deleted."""
    files = {path: state for path, state in old.files.items() if path not in scan.absent}
    watched = old.watched and {path: digest for path, digest in old.watched.items() if path not in scan.absent}
    return replace(old, files=files, watched=watched)


def upgraded(old: Snapshot, new: Snapshot, scan: Scan, root: Path) -> Snapshot:
    """A snapshot of release 1.0 knows no watched file but the manifests, and no code that a .gitignore matched."""
    unignored = scan.unignored()

    def was_seen(path: str) -> bool:
        in_packages = all(f"{folder}/__init__.py" in new.files for folder in set_aside_above(path))
        return path in unignored and in_packages and suffix_of(path) not in ("", ".svelte")

    files = {path: s for path, s in old.files.items() if path in new.files or not os.path.lexists(root / path)}
    files |= {path: state for path, state in new.files.items() if path not in old.files and not was_seen(path)}
    watched, before, now = dict(new.watched or {}), old.settings or {}, new.settings or {}
    for path in before.keys() - old.files.keys():
        if before[path] != now.get(path) and (path in now or not os.path.lexists(root / path)):
            watched[path] = before[path]
    for path in now.keys() - before.keys() if old.settings is not None else ():
        if was_seen(path):
            watched.pop(path, None)
    return replace(old, files=files, watched=watched)
