"""What reads, renders or loads a file by its path: templates, data, snapshots and the code in loaded folders.

This is asked of the few files that a change reaches, a deleted one as well as any other, so no snapshot holds it.
A "guess" passes a change on as a "file" link does, but is too weak to say that the file's use is known.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from archmap.lib.graph import reverse
from archmap.lib.languages.registry import DATA
from archmap.lib.model.changes import Link, LinkKind
from archmap.lib.model.conventions import one_of
from archmap.lib.model.facts import COMPONENT_TAG, OWN_FILE, Reference
from archmap.lib.model.file_kinds import TEMPLATE_FOLDERS, is_among_tests, is_template
from archmap.lib.model.keeper import Rows, digest_of
from archmap.lib.model.paths import child, folder_and_above, folder_of, name_of, nearest, suffix_of
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.naming import Naming, Namings, naming, stems_of
from archmap.lib.symbols.packages import Packages
from archmap.lib.symbols.tree import Tree

_MAY_BE_PATH = lazy(r"[^/]/[^/]|\.[^./]+$")
_MANIFEST_SUFFIXES = (".json", ".toml", ".ini", ".cfg", ".xml", ".yaml", ".yml")
_SOURCE_FOLDERS = ("src", "lib", "app")


class Users:
    def __init__(
        self,
        tree: Tree,
        packages: Packages,
        watched: Rows[list[Reference]],
        paths: Collection[str],
        sources: Collection[str] | None = None,
    ) -> None:
        """`paths` are all that can be named, the deleted ones too. With `sources`, only those files are searched."""
        self._tree = tree
        self._packages = packages
        self._watched = watched
        self._paths = paths
        self._searched = sources
        self._nearest, self._is_imported = cache(self._nearest_places), cache(tree.has_business_importer)

    def within(self, sources: Collection[str]) -> "Users":
        return Users(self._tree, self._packages, self._watched, self._paths, sources)

    def context(self) -> str:
        """A digest of all that a link depends on, besides the texts of its two files."""
        tree = self._tree
        imported = set[str]().union(*(tree.imported.get(path, ()) for path in tree.manifest.with_role("business")))
        return digest_of(
            tree.imports.layout, sorted(self._paths), tree.tests, sorted(self._packages.folders), sorted(imported)
        )

    def spelling_of(self, path: str) -> str:
        """A digest of what a file names, wherever it does. Empty if it names nothing."""
        named = [(found.kind, found.text) for found in self._references(path)]
        spelled = [*named, *(text for _, text in self._strings(path)), *self._specifiers(path)]
        return digest_of(spelled) if spelled else ""

    def defines_helpers(self, path: str) -> bool:
        return any(found.kind == "defines-helper" for found in self._references(path))

    def of(self, path: str) -> Iterator[Link]:
        is_code = self._is_code(path)
        indexes = (
            [self._built] if is_code and path not in self._tree.manifest.programs else [self._built, self._spelled]
        )
        for alias in self._aliases(path):
            for found in (found for index in indexes for found in index.candidates(alias)):
                if found.file != path and (kind := self._link_kind(found, alias, is_code)):
                    yield Link(found.file, kind, found.line)
        if self._tree.role(path) != "business":
            yield from (Link(test, "file") for test in self._owners(path))
        if not self._tree.role(path):
            yield from (link for place in (path, *stems_of(path)) for link in self._importers.get(place, ()))
            return
        defined = (r.text for r in self._tree.facts.references(path) if r.kind == "defines-helper")
        yield from (Link(template, "file") for name in defined for template in self._helper_users.get(name, ()))

    def is_launched(self, path: str) -> bool:
        """Whether a declared command, or the page that a bundler starts from, runs this code."""
        module = path.removesuffix(".py").replace("/", ".")
        commands = (*self._commands.candidates(path), *self._commands.candidates(module))
        return self._is_code(path) and any(c.spells(p) for c in commands for p in (path, module, *stems_of(path)))

    def _is_code(self, path: str) -> bool:
        return bool(self._tree.role(path)) and self._tree.language(path) is not DATA

    def _aliases(self, path: str) -> list[str]:
        links = self._tree.manifest.links.items()
        return [path, *(link + path[len(target) :] for link, target in links if path.startswith(f"{target}/"))]

    def _link_kind(self, found: Naming, path: str, is_code: bool) -> LinkKind | None:
        if is_code and found.kind == "template" and not found.is_pattern:
            return None
        if (place := found.place_of(path)) is None:
            return None
        is_from_business = self._tree.role(found.file) == "business"
        if is_from_business and is_among_tests(path) and not (found.is_anchored or is_template(path)):
            return None
        is_settings_word = found.kind == "string" and not self._tree.role(found.file)
        if is_settings_word and found.is_pattern and not found.is_specific:
            return None
        if found.is_pattern:
            kind = self._by_pattern(found, path, is_code)
            return "guess" if kind and found.kind == "string" and "*" in found.text else kind  # often what to ignore
        if path.startswith(f"{place}/"):
            return self._by_folder(found, path, place, is_code)
        is_bare = not found.is_anchored and "/" not in found.text
        if found.kind == "template":
            return self._by_template_name(found, path, place)
        if is_bare and (place != path or (is_code and self._tree.role(found.file))):
            return None
        return self._by_template_name(found, path, place) if is_template(path) else self._among(found, place)

    def _by_template_name(self, found: Naming, path: str, place: str) -> LinkKind | None:
        """`index.html` is the one at the top of a folder of templates, or the one beside the template that asks."""
        is_from_style = not self._tree.role(found.file) and not is_template(found.file)
        if place != path and (is_from_style or not is_template(path)):  # a style's import has no ending either
            return self._among(found, place) if is_from_style and not is_template(path) else None

        def is_exact(candidate: str) -> bool:
            home = candidate.removesuffix(found.text).rstrip("/")
            return name_of(home) in TEMPLATE_FOLDERS or home in ("", folder_of(found.file))

        if found.is_anchored or is_exact(place):
            return "file" if self._among(found, place) else "guess"
        return None if any(map(is_exact, self._places(found))) and "/" not in found.text else self._among(found, place)

    def _by_folder(self, found: Naming, path: str, folder: str, is_code: bool) -> LinkKind | None:
        """A folder that is only named may be read, served, or handed to a library that loads what it holds."""
        is_search_path = name_of(folder) in TEMPLATE_FOLDERS and is_template(path)
        if found.kind == "template" or is_search_path or found.file.startswith(f"{folder}/"):
            return None
        if is_code and self._is_imported(path):
            return None
        kind = self._among(found, folder)
        is_weak = found.is_vague or (found.kind == "string" and not self._tree.role(found.file))
        # What describes one subfolder, such as a theme or a plug-in, is mostly for a library that finds it unasked.
        is_manifest = folder_of(path) != folder and suffix_of(path) in _MANIFEST_SUFFIXES
        is_weak = is_weak or (is_manifest and self._tree.role(found.file) == "business")
        return "guess" if kind and (is_weak or self._is_source_root(folder)) else kind

    def _by_pattern(self, found: Naming, path: str, is_code: bool) -> LinkKind | None:
        is_listed, home = "*" in found.text, folder_of(found.file)
        if is_code and not is_listed and not found.is_specific:
            return None
        if is_code and not found.is_anchored and (found.is_vague or not is_listed) and self._is_imported(path):
            return None
        if found.is_anchored and found.is_specific:
            return "guess" if self._is_source_root(found.fixed_folder) else "file"
        if found.is_anchored and is_listed:
            is_beside = found.fixed_folder == home and not self._is_source_root(home)
            return "file" if is_beside else "guess"
        if found.is_anchored:
            return "guess" if found.has_suffix or (home and found.fixed_folder == home) else None
        is_near = self._packages.of(path) == self._packages.of(found.file)
        if found.is_specific:
            is_weak = not is_near or self._is_source_root(found.fixed_folder or path)
            return "guess" if is_weak or (found.is_vague and not found.has_suffix) else "file"
        is_rendered = is_template(path) and is_near and self._tree.role(found.file) != "test"
        is_below = path.startswith(child(home, ""))
        return "guess" if found.has_suffix and not is_code and (is_rendered or is_below) else None

    def _among(self, found: Naming, place: str) -> LinkKind | None:
        """Of several places with one name, the nearest are meant, and others of the package may be."""
        if found.is_anchored or place in (self._nearest(found) or [place]):
            return "file"
        return "guess" if self._packages.of(f"{place}/") == self._packages.of(found.file) else None

    def _nearest_places(self, found: Naming) -> set[str]:
        return set(nearest(folder_of(found.file), self._places(found)))

    def _places(self, found: Naming) -> list[str]:
        return [place for place in self._by_name.get(name_of(found.text), ()) if found.spells(place)]

    def _is_source_root(self, folder: str) -> bool:
        """Naming such a folder, or going through it as a linter would, says little about any one file."""
        role = self._tree.role
        is_top_package = role(child(folder, "__init__.py")) and not role(child(folder_of(folder), "__init__.py"))
        return name_of(folder) in _SOURCE_FOLDERS or self._packages.of(f"{folder}/") == folder or bool(is_top_package)

    def _owners(self, path: str) -> Iterable[str]:
        """The tests whose name a snapshot, a cassette or their folder bears."""
        marks = one_of((*self._tree.conventions.snapshot_marks, r"\.py$"))
        names = (marks.sub("", name) for name in path.split("/"))
        tests = (test for name in names for test in self._tests_by_name.get(name, ()))
        return (test for test in tests if test != path and path.startswith(child(folder_of(test), "")))

    @cached_property
    def _sources(self) -> list[str]:
        return (
            [*self._tree.manifest.files, *self._watched.filled()] if self._searched is None else sorted(self._searched)
        )

    @cached_property
    def _tests_by_name(self) -> dict[str, list[str]]:
        tests: dict[str, list[str]] = {}
        for test in self._tree.tests:
            name = name_of(test).removesuffix(".py")
            if re.search(r"(?:test|spec).|.(?:test|spec)", name) and name != "tests":
                tests.setdefault(name, []).append(test)
        return tests

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        places: dict[str, list[str]] = {}
        folders = set(map(folder_of, self._paths))
        for place in (*self._paths, *{above for folder in folders for above in folder_and_above(folder)}):
            places.setdefault(name_of(place), []).append(place)
        for stem in (stem for path in self._paths if is_template(path) for stem in stems_of(path)):
            places.setdefault(name_of(stem), []).append(stem)
        return places

    @cached_property
    def _built(self) -> Namings:
        return self._namings(("path", "string", "template"))

    @cached_property
    def _commands(self) -> Namings:
        return self._namings(("command",))

    def _namings(self, kinds: tuple[str, ...]) -> Namings:
        found = ((path, r) for path in self._sources for r in self._references(path) if r.kind in kinds)
        return Namings(naming(path, r.line, r.kind, r.text) for path, r in found)

    @cached_property
    def _spelled(self) -> Namings:
        """Plain strings. Those that name code are links of the snapshot already."""
        found = ((path, line, text) for path in self._sources for line, text in self._strings(path))
        return Namings(naming(path, line, "string", text) for path, line, text in found)

    @cached_property
    def _helper_users(self) -> dict[str, list[str]]:
        return reverse({p: [r.text for r in self._references(p) if r.kind == "helper"] for p in self._sources})

    @cached_property
    def _importers(self) -> dict[str, list[Link]]:
        """Scripts import JSON, styles and images as they do code."""
        tree = self._tree
        importers: dict[str, list[Link]] = {}
        for path in self._sources:
            for specifier in self._specifiers(path):
                if tree.find_script(folder_of(path), specifier) is None:
                    for place in tree.script_places(folder_of(path), specifier):
                        for meant in (place, child(place, "index")):
                            importers.setdefault(meant, []).append(Link(path, "file"))
        return importers

    def _references(self, path: str) -> Sequence[Reference]:
        return self._tree.facts.references(path) if self._tree.role(path) else self._watched.get(path, ())

    def _strings(self, path: str) -> Iterator[tuple[int, str]]:
        for mention in self._tree.facts.mentions(path) if self._tree.role(path) else ():
            text = mention.text
            if mention.callee != COMPONENT_TAG and _MAY_BE_PATH.search(text):
                yield mention.line, re.sub(r"^\w+://[^/]*", "", text)
            if text.startswith(("./", "../")):
                yield mention.line, f"{OWN_FILE}/../{text}"

    def _specifiers(self, path: str) -> list[str]:
        tree = self._tree
        may_import_assets = path in tree.imports.files and tree.language(path).imports_assets
        return [statement.specifier for statement in tree.facts.outline(path).imports] if may_import_assets else []
