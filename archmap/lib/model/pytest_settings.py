"""pytest's settings, from whichever of its seven files holds them."""

import shlex
from itertools import pairwise

from msgspec import Struct

from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.paths import folder_of, name_of

# In pytest's order of precedence. The first four count even when they are empty.
PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class PytestSettings(Struct, frozen=True):
    path: str = ""
    values: dict[str, tuple[str, ...]] = {}  # each split into words; `-o` in `addopts` is applied

    @property
    def folder(self) -> str:
        """pytest's rootdir, which `testpaths` and `pythonpath` start from."""
        return folder_of(self.path)

    def words(self, key: str) -> tuple[str, ...]:
        return self.values.get(key, ())

    def overridden(self, arguments: tuple[str, ...]) -> "PytestSettings":
        """With the `-o key=value` among these arguments applied."""
        given = [value for flag, value in pairwise(arguments) if flag in ("-o", "--override-ini")]
        given += [word.partition("=")[2] for word in arguments if word.startswith("--override-ini=")]
        pairs = (setting.partition("=") for setting in given)
        return PytestSettings(self.path, self.values | {key: _words(value) for key, _, value in pairs})


def pytest_settings(configs: Configs) -> dict[str, PytestSettings]:
    """By the folder that they govern."""
    found: dict[str, PytestSettings] = {}
    for path in sorted(configs.named(*PYTEST_FILES), key=lambda path: PYTEST_FILES.index(name_of(path).lower())):
        if folder_of(path) not in found and (settings := pytest_settings_in(configs, path)):
            found[folder_of(path)] = settings
    return found


def pytest_settings_in(configs: Configs, path: str) -> PytestSettings | None:
    """None if pytest would pass over this file. Any name will do, as with `pytest -c`."""
    name = name_of(path).lower()
    section: object
    if name in PYTEST_FILES[:2]:
        section = dig(configs.toml(path), "pytest")
    elif name.endswith(".toml"):
        section = dig(configs.toml(path), "tool", "pytest") or None
        section = section.get("ini_options", section) if isinstance(section, dict) else None
    else:
        section = configs.ini(path).get("tool:pytest" if name.endswith(".cfg") else "pytest")
    if not isinstance(section, dict):
        return PytestSettings(path) if name in PYTEST_FILES[:4] else None
    settings = PytestSettings(path, {key: _words(value) for key, value in section.items()})
    return settings.overridden(settings.words("addopts"))


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(item for item in value if isinstance(item, str))
    try:
        return tuple(shlex.split(str(value or "")))
    except ValueError:  # an unclosed quote
        return tuple(str(value).split())
