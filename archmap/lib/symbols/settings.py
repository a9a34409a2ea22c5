"""Dependency manifests and test runners' settings: the files whose change can affect any test."""

from archmap.lib.model.changes import Snapshot
from archmap.lib.model.conventions import Conventions, one_of
from archmap.lib.model.manifest import Manifest
from archmap.lib.model.paths import name_of

_TRACKED_SETTINGS = ("setup.py", "noxfile.py", ".yaml", ".yml")


def settings_of(manifest: Manifest, conventions: Conventions) -> dict[str, str]:
    """The digest of each settings file. The only .txt and .in files that a manifest lists are requirements."""
    tracked = {
        path: source.digest
        for path, source in manifest.files.items()
        if (".config." in path or ".workspace." in path or path.endswith(_TRACKED_SETTINGS))
        and not (path.endswith("setup.py") and path.replace("setup.py", "__init__.py") in manifest.files)
    }
    return {
        path: digest
        for path, digest in sorted((manifest.inputs | tracked).items())
        if one_of(conventions.settings_files).fullmatch(name_of(path))
    }


def is_toolchain_setting(path: str, conventions: Conventions) -> bool:
    """A watched file that decides how code is compiled, or by what."""
    return one_of(conventions.toolchain_files).fullmatch(name_of(path)) is not None


def is_snapshot_of(snapshot: Snapshot, manifest: Manifest, watched: dict[str, str]) -> bool:
    """Whether no file has changed since."""
    return snapshot.digests == manifest.digests() and snapshot.watched == watched
