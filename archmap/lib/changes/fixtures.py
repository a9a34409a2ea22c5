"""pytest's fixtures are asked for by name, from any file and with no import."""

import re
from collections.abc import Set
from functools import cached_property

from archmap.lib.changes.tree import Tree
from archmap.lib.model.changes import Block
from archmap.lib.model.manifest import is_python
from archmap.lib.model.pytest_settings import pytest_settings

PACKAGE_HOOKS = ("setup_module", "teardown_module", "setUpModule", "tearDownModule", "load_tests")
_HOOK = re.compile("|".join(("pytest_", "django_db_", "celery_", "anyio_backend", "event_loop", *PACKAGE_HOOKS)))
# Fixtures that a library's own fixtures ask for, so that a test gets the project's version without naming it.
_OF_LIBRARIES = re.compile(
    r"tmp_?(?:path|dir)\w*|monkeypatch|cache|doctest_namespace|base_url|browser\w*|context|page|vcr\w*|docker_\w+"
    r"|db|transactional_db|settings|django_\w+|admin_user|faker_\w+|\w+_(?:options|config|args|kwargs)|capabilities"
)
_REQUESTED_BY_PLUGINS = {"app": ("client", "live_server", "cli")}
_MAY_ASK = re.compile(r"fixture|def test")


class Fixtures:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._is_unasked: dict[tuple[str, str], bool] = {}

    def offered(self, affected: Set[str]) -> set[str]:
        """The words by which a file can ask for the affected names of a conftest.py or plug-in."""
        names = set(filter(str.isidentifier, affected))
        return {*names, *(other for name in names for other in _REQUESTED_BY_PLUGINS.get(name, ())), ".getfixturevalue"}

    def runs_unasked(self, path: str, block: Block) -> bool:
        """Whether the runner or one of its plug-ins calls a definition, with no test naming it."""
        if any(_HOOK.match(name) or name in self._always_used for name in block.binds):
            return True
        is_fixture = block.is_function and not block.words.isdisjoint(("fixture", ".fixture"))
        return is_fixture and any(self._overrides_library(path, name) for name in block.binds)

    def helpers_asking(self, names: Set[str]) -> list[str]:
        """Test support and plug-ins whose fixtures or inherited tests may ask for one of these, wherever they lie."""
        return [path for path, words in self._helpers.items() if not words.isdisjoint(names)]

    def _overrides_library(self, path: str, name: str) -> bool:
        """Besides the known names, one that nothing in the project asks for can only be meant for a library."""
        if (path, name) not in self._is_unasked:
            word = re.compile(rf"\b{re.escape(name)}\b")
            own = re.sub(rf"(?ms)^(?:async )?def {re.escape(name)}\(.*?(?=^[\w@]|\Z)", "", self._tree.read(path))
            others = (self._tree.read(file) for file in (*self._helpers, *self._tree.tests) if file != path)
            self._is_unasked[path, name] = bool(_OF_LIBRARIES.fullmatch(name)) or not (
                word.search(own) or any(name in text and word.search(text) for text in others)
            )
        return self._is_unasked[path, name]

    @cached_property
    def _helpers(self) -> dict[str, set[str]]:
        manifest = self._tree.manifest
        plugins = (file for suite in manifest.suites for file in suite.plugins if self._tree.role(file) == "business")
        texts = (
            (path, self._tree.read(path)) for path in (*manifest.with_role("support"), *plugins) if is_python(path)
        )
        return {path: set(re.findall(r"\.getfixturevalue|\w+", text)) for path, text in texts if _MAY_ASK.search(text)}

    @cached_property
    def _always_used(self) -> set[str]:
        every = pytest_settings(self._tree.configs).values()
        return {name for settings in every for name in settings.words("usefixtures")}
