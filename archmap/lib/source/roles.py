"""Tells tests, test support and business code apart, by the test runners' default naming."""

import re
from collections.abc import Collection

from archmap.lib.model.manifest import Manifest, ReadText, Role, Source
from archmap.lib.model.paths import folders_above, name_of
from archmap.lib.model.settings import Settings
from archmap.lib.source.ignore import patterns
from archmap.lib.source.scan import Listed

_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$|[.-](?:test|spec|e2e-spec|cy)\.[cm]?[jt]sx?$|__tests__/.*\.[jt]sx?$"
)
_SUPPORT_FOLDERS = frozenset({"tests", "__tests__", "__mocks__"})
_POSSIBLE_TEST_FOLDERS = frozenset({"test", "testing", "t", "spec", "specs", "e2e", "cypress"})


def manifest_of(listed: Listed, settings: Settings, read: ReadText) -> Manifest:
    roles = _roles(listed.tracked, settings)
    files = {path: Source(roles[path], digest) for path, digest in listed.tracked.items()}
    return Manifest(files, listed.inputs, listed.skipped)


def _roles(paths: Collection[str], settings: Settings) -> dict[str, Role]:
    tests = {path for path in paths if _TEST_FILE.search(path)}
    if settings.tests:
        tests.update(patterns(settings.tests).match_files(paths))
    test_folders = {f for path in tests for f in folders_above(path) if name_of(f) in _POSSIBLE_TEST_FOLDERS}

    def role(path: str) -> Role:
        if path in tests:
            return "test"
        in_test_folder = any(f in test_folders or name_of(f) in _SUPPORT_FOLDERS for f in folders_above(path))
        return "support" if in_test_folder or name_of(path) == "conftest.py" else "business"

    return {path: role(path) for path in paths}
