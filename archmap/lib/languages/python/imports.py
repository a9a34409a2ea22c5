"""Python's module search, with the source roots worked out from the tree."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from archmap.lib.model.paths import child, folder_and_above, folder_of, folders_above, name_of
from archmap.lib.model.python_names import LASTING_MODULES

_SOURCE_FOLDERS = ("src", "lib")
_LAUNCHERS = ("manage.py", "main.py", "app.py", "run.py", "server.py", "wsgi.py")


class Root(NamedTuple):
    home: str  # the folder of the settings that declare it
    folder: str
    package: str = ""  # the dotted name that the folder has; empty when it holds top-level modules


class Stems(Struct, frozen=True, array_like=True):
    """A module is named by its stem: `shop/users` stands for `shop/users.py` and for the folder alike."""

    files: dict[str, str]  # stem -> file
    packages: set[str]
    twins: dict[str, list[str]]  # stem -> a module that its package hides, or the file behind a link
    folders: set[str]
    roots: list[Root]
    third_party: set[str]
    names: set[str]  # the last part of every module's name. Most names that are imported are none of them
    top_level: dict[str, list[str]]  # name -> the roots that hold a package of that name


def stems_of(paths: Collection[str], links: Mapping[str, str], roots: list[Root], third_party: set[str]) -> Stems:
    seen = {path: path for path in paths} | dict(_through_linked_folders(paths, links))
    folders = {above for folder in set(map(folder_of, seen)) for above in folder_and_above(folder)}
    stems = Stems({}, set(), {}, folders, roots, third_party, set(), {})
    for path, file in seen.items():
        if name_of(path) == "__init__.py":
            stems.packages.add(stem := folder_of(path))
            stems.files[stem] = file
        else:
            stems.files.setdefault(stem := path[:-3], file)
        if file in links or (f"{stem}.py" in seen and child(stem, "__init__.py") in seen):
            stems.twins.setdefault(stem, []).append(links.get(file, file))
    stems.names.update({*map(name_of, stems.files), *(root.package.rpartition(".")[2] for root in roots)} - {""})
    sources = {root.folder for root in roots if not root.package and name_of(root.folder) == "src"}
    for stem in sorted(folders - {""}):
        is_in_namespace = not sources.isdisjoint(folders_above(folder_of(stem))) and folder_of(stem) not in sources
        if not (is_in_namespace or _is_inside_package(folder_of(stem), stems.packages)):
            stems.top_level.setdefault(name_of(stem), []).append(folder_of(stem))
    return stems


class PythonModules:
    def __init__(self, stems: Stems) -> None:
        self.files, self._packages, self._twins, self._folders = stems.files, stems.packages, stems.twins, stems.folders
        self.names, self._third_party, self._top_level = stems.names, stems.third_party, stems.top_level
        self._declared_roots = [root for root in stems.roots if not root.package]
        self._renamed = sorted((root for root in stems.roots if root.package), key=lambda root: -len(root.package))
        self.find = cache(self._find)
        self.others = cache(self._others)
        self._own_roots = cache(self._roots_of_own_project)
        self._roots_for = cache(self._roots)

    def exists(self, stem: str) -> bool:
        return stem in self.files or stem in self._folders

    def _find(self, folder: str, specifier: str) -> str | None:
        """The stem of the module that a file in this folder imports under this name."""
        dotted = specifier.lstrip(".")
        relative = dotted.replace(".", "/")
        if levels := len(specifier) - len(dotted):
            above = folder_and_above(folder)
            if levels > len(above):
                return None
            stem = child(above[levels - 1], relative) if relative else above[levels - 1]
            return stem if self.exists(stem) else None
        top = dotted.partition(".")[0]
        is_standard = top in LASTING_MODULES
        if (renamed := next(self._find_renamed(folder, dotted), None)) is not None:
            return renamed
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

    def _others(self, folder: str, specifier: str) -> set[str]:
        """Every file that the name could mean under another order of the path, or in another environment."""
        stems = [stem for stem in (self.find(folder, specifier),) if stem is not None]
        relative, top = specifier.replace(".", "/"), specifier.partition(".")[0]
        if top and top not in LASTING_MODULES and name_of(relative) in self.names:
            near = self._own_roots(folder)
            stems += (child(root, relative) for root in near)
            stems += self._find_renamed(folder, specifier)
            if not any(child(root, relative) in self.files for root in near):  # nothing of its own has that name
                is_library, above = top.lower() in self._third_party, folder_and_above(folder)
                foreign = [root.folder for root in self._declared_roots if root.home not in above]  # of other projects
                far = [r for r in self._top_level.get(top, ()) if not is_library or child(r, top) in self._packages]
                stems += (child(root, relative) for root in (*far, *(() if is_library else (*foreign, folder))))
        return {file for stem in stems if stem in self.files for file in (self.files[stem], *self._twins.get(stem, ()))}

    def _find_renamed(self, folder: str, dotted: str) -> Iterator[str]:
        """In the packages whose folder has another name."""
        named = [root for root in self._renamed if f"{dotted}.".startswith(f"{root.package}.")]
        for root in _nearest_first(named, folder) if len(named) > 1 else named:
            stem = (root.folder + dotted.removeprefix(root.package).replace(".", "/")).lstrip("/")
            if self.exists(stem):
                yield stem

    def _roots(self, folder: str) -> list[str]:
        return list(
            dict.fromkeys([*self._own_roots(folder), *(r.folder for r in _nearest_first(self._declared_roots, folder))])
        )

    def _roots_of_own_project(self, folder: str) -> list[str]:
        """What a program or test run from this folder would have on its path, nearest first."""
        homes = folder_and_above(folder)
        above = [f for f in homes if not f or not _is_inside_package(f, self._packages)]
        beside = [child(f, name) for f in above for name in _SOURCE_FOLDERS if child(f, name) in self._folders]
        declared = [root.folder for root in _nearest_first(self._declared_roots, folder) if root.home in homes]
        return [*(f for f in above if f or folder or "" not in self._packages), *beside, *declared]

    def _find_elsewhere(self, folder: str, top: str, relative: str) -> str | None:
        is_library = top.lower() in self._third_party
        # A package that is run as a script has its own folder on the path.
        for root in () if is_library else folder_and_above(folder):
            is_launched = any(child(root, name[:-3]) in self.files for name in _LAUNCHERS)
            # A stray `__init__.py` further up does not stop a package from importing itself by its name.
            is_own = root not in self._packages and f"{folder}/".startswith(f"{child(root, top)}/")
            if (is_launched or is_own) and child(root, relative) in self.files:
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


def _is_inside_package(folder: str, packages: set[str]) -> bool:
    return any(f in packages for f in folder_and_above(folder) if f and name_of(f) != "src")


def _through_linked_folders(paths: Collection[str], links: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each further path under which a file is seen, and that file."""
    leading_to: dict[str, list[str]] = {}
    for link, target in links.items():
        leading_to.setdefault(target, []).append(link)
    for path in paths if links else ():
        for folder in folders_above(path):
            yield from (
                (child(link, path.removeprefix(child(folder, ""))), path) for link in leading_to.get(folder, ())
            )


def _nearest_first(roots: list[Root], folder: str) -> list[Root]:
    above = folder_and_above(folder)
    return sorted(
        roots,
        key=lambda root: (
            root.home not in above,
            -_shared_depth(root.home, folder),
            -_shared_depth(root.folder, folder),
        ),
    )


def _shared_depth(one: str, other: str) -> int:
    depth = 0
    for mine, theirs in zip(one.split("/"), other.split("/"), strict=False):
        if mine != theirs:
            break
        depth += 1
    return depth
