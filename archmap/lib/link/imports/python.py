"""Python's module search, with the source roots worked out from the tree."""

import sys
from collections.abc import Collection, Iterable
from functools import cache

from archmap.lib.model.paths import child, folder_of, folders_above, name_of

_SOURCE_FOLDERS = ("src", "lib")
_LAUNCHERS = ("manage.py", "main.py", "app.py", "run.py", "server.py", "wsgi.py")


class PythonModules:
    """A module is named by its stem: `shop/users` stands for `shop/users.py` and for the folder alike."""

    def __init__(self, paths: Iterable[str], declared_roots: Iterable[str], third_party: Collection[str]) -> None:
        self.files: dict[str, str] = {}  # stem -> file
        self._packages: set[str] = set()
        for path in paths:
            if name_of(path) == "__init__.py":
                self._packages.add(folder_of(path))
                self.files[folder_of(path)] = path
            else:
                self.files.setdefault(path[:-3], path)
        self._folders = {folder for path in self.files.values() for folder in folders_above(path)}
        self._declared_roots = list(declared_roots)
        self._third_party = third_party
        self._top_level: dict[str, list[str]] = {}  # name -> the roots that hold a package of that name
        for stem in sorted(self._folders - {""}):
            if not self._is_inside_package(folder_of(stem)):
                self._top_level.setdefault(name_of(stem), []).append(folder_of(stem))
        self.find = cache(self._find)
        self._roots_for = cache(self._roots)

    def exists(self, stem: str) -> bool:
        return stem in self.files or stem in self._folders

    def _find(self, folder: str, specifier: str) -> str | None:
        """The stem of the module that a file in this folder imports under this name."""
        dotted = specifier.lstrip(".")
        relative = dotted.replace(".", "/")
        if levels := len(specifier) - len(dotted):
            above = [folder, *folders_above(folder)]
            if levels > len(above):
                return None
            stem = child(above[levels - 1], relative) if relative else above[levels - 1]
            return stem if self.exists(stem) else None
        top = dotted.partition(".")[0]
        is_standard = top in sys.stdlib_module_names
        namespace = None
        for root in self._roots_for(folder):
            stem = child(root, relative)
            if stem in self.files and not (is_standard and root != folder):
                return stem
            if namespace is None and stem in self._folders:
                namespace = stem
        if is_standard:
            return None
        if top.lower() in self._third_party and top not in self._top_level:
            return None
        return self._find_elsewhere(folder, top, relative) or (None if top.lower() in self._third_party else namespace)

    def _roots(self, folder: str) -> list[str]:
        """What a program or test run from this folder would have on its path, nearest first."""
        above = [f for f in (folder, *folders_above(folder)) if not f or not self._is_inside_package(f)]
        beside = [child(f, name) for f in above for name in _SOURCE_FOLDERS if child(f, name) in self._folders]
        declared = sorted(self._declared_roots, key=lambda root: -_shared_depth(root, folder))
        roots = [*(f for f in above if f or folder or "" not in self._packages), *beside, *declared]
        return list(dict.fromkeys(roots))

    def _find_elsewhere(self, folder: str, top: str, relative: str) -> str | None:
        is_library = top.lower() in self._third_party
        # A package that is run as a script has its own folder on the path.
        for root in () if is_library else (folder, *folders_above(folder)):
            is_launched = any(child(root, name[:-3]) in self.files for name in _LAUNCHERS)
            if is_launched and child(root, relative) in self.files:
                return child(root, relative)
        # Another project of the same repository, installed beside this one.
        roots = [
            root
            for root in self._top_level.get(top, ())
            if child(root, relative) in self.files and (child(root, top) in self._packages or not is_library)
        ]
        depths = [_shared_depth(root, folder) for root in roots]
        if roots and depths.count(max(depths)) == 1:
            return child(roots[depths.index(max(depths))], relative)
        # The project's folder is itself the package.
        inner = relative.partition("/")[2]
        return inner if "" in self._packages and not is_library and inner and inner in self.files else None

    def _is_inside_package(self, folder: str) -> bool:
        return any(f in self._packages for f in (folder, *folders_above(folder)) if f and name_of(f) != "src")


def _shared_depth(one: str, other: str) -> int:
    depth = 0
    for mine, theirs in zip(one.split("/"), other.split("/"), strict=False):
        if mine != theirs:
            break
        depth += 1
    return depth
