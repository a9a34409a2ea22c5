"""Dependency manifests and test runners' settings: the files whose change can affect any test."""

import re

from archmap.lib.model.changes import Snapshot
from archmap.lib.model.manifest import SCRIPT_RUNNER_CONFIG, Manifest
from archmap.lib.model.paths import name_of

_SETTING = re.compile(
    r"(?i)package(?:-lock)?\.json|jest\.config\.json|[tj]sconfig.*\.json|pyproject\.toml|setup\.(?:cfg|py)|tox\.ini"
    r"|noxfile\.py|\.?pytest\.(?:ini|toml)|.*\.(?:txt|in)|Pipfile|.*\.lock"
    r"|pnpm-(?:lock|workspace)\.yaml|environment\.ya?ml|babel\.config\.[cm]?js"
)
_TOOLCHAIN = re.compile(
    r"\.(?:babelrc|swcrc|npmrc|yarnrc|nvmrc|(?:node|python)-version|tool-versions)(?:\.\w+)?"
    r"|babel\.config\.json|bun\.lockb|npm-shrinkwrap\.json|pylock\.toml|uv\.toml"
)
_TRACKED_SETTINGS = ("setup.py", "noxfile.py", ".yaml", ".yml")


def settings_of(manifest: Manifest) -> dict[str, str]:
    """Their digests. The only .txt and .in files that a manifest lists are requirements."""
    tracked = {
        path: source.digest
        for path, source in manifest.files.items()
        if (".config." in path or ".workspace." in path or path.endswith(_TRACKED_SETTINGS))
        and not (path.endswith("setup.py") and path.replace("setup.py", "__init__.py") in manifest.files)
    }
    return {
        path: digest
        for path, digest in sorted((manifest.inputs | tracked).items())
        if _SETTING.fullmatch(name_of(path)) or SCRIPT_RUNNER_CONFIG.fullmatch(name_of(path))
    }


def is_toolchain_setting(path: str) -> bool:
    """A watched file that decides how code is compiled, or by what."""
    return _TOOLCHAIN.fullmatch(name_of(path)) is not None


def is_snapshot_of(snapshot: Snapshot, manifest: Manifest, watched: dict[str, str]) -> bool:
    """Whether no file has changed since."""
    before = {path: state.digest for path, state in snapshot.files.items()}
    is_same = before == {path: source.digest for path, source in manifest.files.items()}
    return is_same and snapshot.watched == watched
