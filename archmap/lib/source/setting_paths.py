"""The settings that name files: each path in one spelling, and a warning for one that cannot apply."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from archmap.lib.model.paths import is_inside, joined
from archmap.lib.model.patterns import Patterns
from archmap.lib.model.problems import N_, InputError, Problem
from archmap.lib.model.settings import SETTINGS_FILE, Settings
from archmap.lib.model.written_paths import mistake, respelled

_PATTERNS = ("include", "exclude", "tests", "always_run", "inert")
_FOLDERS = ("modules", "source_roots", "etl")
_MAY_BE_IDLE = ("exclude", "inert")  # they often name what only some checkouts have


def with_plain_paths(settings: Settings, root: Path) -> Settings:
    def pattern(written: str) -> str:
        return respelled(checked(written), root)

    def folder(written: str) -> str:
        return pattern(written).removesuffix("**").lstrip("/")

    lists = {
        key: tuple(map(pattern if key in _PATTERNS else folder, filter(str.strip, values)))
        for key in (*_PATTERNS, *_FOLDERS)
        if isinstance(values := getattr(settings, key), tuple)
    }
    triggers: dict[str, tuple[str, ...]] = {}
    for files, tests in settings.triggers.items():
        triggers[pattern(files)] = (*triggers.get(pattern(files), ()), *map(pattern, tests))
    return replace(
        settings,
        aliases={name: pattern(target) for name, target in settings.aliases.items()},
        layers={layer: tuple(map(pattern, places)) for layer, places in settings.layers.items()},
        triggers=triggers,
        **lists,
    )


def checked(written: str) -> str:
    if any(character < " " or character in "\x85\u2028\u2029" for character in written.strip("\n")):
        text = N_(
            "archmap.yaml: the path {path} holds a line break or a control character. Give several paths as a list, "
            "and write / for a backslash, which starts an escape between double quotes."
        )
        raise InputError(text, path=repr(written))
    return written


def idle_settings(
    settings: Settings,
    root: Path,
    names: Callable[[], Collection[str]],
    tracked: Collection[str],
    tests: Callable[[], Collection[str]],
) -> Iterator[Problem]:
    """`names` are those of all files, and of the folders that `exclude` kept the walk out of."""
    for key, path in _paths(settings):
        if path.startswith("!") or (key in _MAY_BE_IDLE and "[" not in path and os.path.lexists(f"{root}/{path}")):
            continue
        if key in ("always_run", "triggered"):
            among, text = tests(), N_("has a pattern that matches no test")
        elif key in ("include", "triggers", *_MAY_BE_IDLE):
            among, text = names(), N_("has a pattern that matches no file")
        else:
            among, text = tracked, N_("names a place that holds no tracked file")
        matcher = _alias_target if key == "aliases" else _folder if key in _FOLDERS else Patterns.of
        if not any(map(matcher(path), among)):
            cause = mistake(path, matcher, among, takes_patterns=key not in (*_FOLDERS, "aliases"))
            if cause or key not in _MAY_BE_IDLE:
                advice, meant = cause or ("", "")
                yield Problem("empty-setting", text, SETTINGS_FILE, detail=path, advice=advice, meant=meant)


def _paths(settings: Settings) -> Iterator[tuple[str, str]]:
    for key in (*_PATTERNS, *_FOLDERS):
        if isinstance(values := getattr(settings, key), tuple):
            yield from ((key, value) for value in values)
    yield from (("aliases", target) for target in settings.aliases.values())
    yield from (("layers", place) for places in settings.layers.values() for place in places)
    for files, tests in settings.triggers.items():
        yield "triggers", files
        yield from (("triggered", test) for test in tests)


def _folder(written: str) -> Callable[[str], bool]:
    folder = joined("", written)
    return lambda path: is_inside(path, folder)


def _alias_target(written: str) -> Callable[[str], bool]:
    """A folder, or a file with or without its ending."""
    place = joined("", written.strip("/*"))
    return lambda path: not place or f"{path}/".startswith((f"{place}/", f"{place}."))
