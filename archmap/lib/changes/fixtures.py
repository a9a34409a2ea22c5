"""pytest's fixtures are asked for by name, from any file and with no import."""

import re
from collections.abc import Set
from functools import cached_property

from archmap.lib.changes.tree import Tree
from archmap.lib.model.manifest import is_python

PYTEST_CONFIGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_HOOK = re.compile(r"pytest_|django_db_|celery_|anyio_backend|event_loop")
_REQUESTED_BY_PLUGINS = {"app": ("client", "live_server", "cli")}
_ALWAYS_USED = re.compile(r"(?m)^usefixtures *=(.*(?:\n[ \t]+.*)*)")
_MAY_ASK = re.compile(r"fixture|def test")


class Fixtures:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def offered(self, affected: Set[str]) -> set[str]:
        """The words by which a file can ask for the affected names of a conftest.py or plug-in."""
        names = set(filter(str.isidentifier, affected))
        return {*names, *(other for name in names for other in _REQUESTED_BY_PLUGINS.get(name, ())), ".getfixturevalue"}

    def runs_unasked(self, name: str) -> bool:
        return _HOOK.match(name) is not None or name in self._always_used

    def helpers_asking(self, names: Set[str]) -> list[str]:
        """Test support whose fixtures or inherited tests may ask for one of these, wherever it lies."""
        return [path for path, words in self._helpers.items() if not words.isdisjoint(names)]

    @cached_property
    def _helpers(self) -> dict[str, set[str]]:
        texts = ((path, self._tree.read(path)) for path in self._tree.manifest.with_role("support") if is_python(path))
        return {path: set(re.findall(r"\.getfixturevalue|\w+", text)) for path, text in texts if _MAY_ASK.search(text)}

    @cached_property
    def _always_used(self) -> set[str]:
        texts = map(self._tree.read, self._tree.configs.named(*PYTEST_CONFIGS))
        return {name for text in texts for listed in _ALWAYS_USED.findall(text) for name in re.findall(r"\w+", listed)}
