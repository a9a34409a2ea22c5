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


def nearest(folder: str, paths: list[str]) -> list[str]:
    """Those that share the deepest folder with this one."""
    for above in (folder, *folders_above(folder)):
        if inside := [path for path in paths if not above or path.startswith(f"{above}/")]:
            return inside
    return []
