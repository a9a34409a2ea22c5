"""Project-relative paths, which always use `/`. The project's root is the empty string."""

import posixpath
from collections.abc import Iterator


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def suffix_of(path: str) -> str:
    _, dot, ending = name_of(path).rpartition(".")
    return f".{ending.lower()}" if dot else ""


def child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def joined(folder: str, relative: str) -> str:
    """A path that may hold `.` and `..`, seen from a folder."""
    path = posixpath.normpath(child(folder, relative))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first, ending with the root."""
    while path:
        path = folder_of(path)
        yield path


def folder_and_above(folder: str) -> tuple[str, ...]:
    return folder, *folders_above(folder)


def is_inside(path: str, folder: str) -> bool:
    """A folder counts as inside itself."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def sorted_below(paths: list[str], folder: str) -> list[str]:
    """Of sorted paths, those inside a folder. "0" is the character after "/"."""
    from bisect import bisect_left  # a run with nothing to do never needs it

    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")] if folder else paths


def nearest(folder: str, paths: list[str]) -> list[str]:
    """Those that share the deepest folder with this one."""
    for above in folder_and_above(folder):
        if inside := [path for path in paths if not above or path.startswith(f"{above}/")]:
            return inside
    return []
