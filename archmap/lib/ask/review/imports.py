"""Imports that a change left behind: of a name that is gone, or of a file."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from archmap.lib.ask.review.names import Names
from archmap.lib.languages.script.packages import package_name
from archmap.lib.model import code
from archmap.lib.model.changes import Snapshot
from archmap.lib.model.code import EVERY_NAME, WHOLE_MODULE
from archmap.lib.model.facts import Import
from archmap.lib.model.index import function_id
from archmap.lib.model.paths import folder_of, joined, name_of
from archmap.lib.model.python_names import STANDARD_MODULES
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.tree import Tree

_UNPACKING = lazy(r"\}\s*=\s*(?:await\s+import|require)\(")
_ENDING = lazy(r"(?:/(?:index|__init__))?(?:\.d)?\.\w+$")


class LostImports:
    def __init__(self, old: Snapshot, new: Snapshot, tree: Tree, names: Names) -> None:
        self._old, self._new, self._tree, self._names = old, new, tree, names

    def of(self, path: str) -> Iterator[tuple[str, int]]:
        """What each names, with its line."""
        tree, origin = self._tree, self._names.origin(path)
        formerly = self._old.files[origin].depends_on if origin in self._old.files else ()
        deleted = [file for file in formerly if file not in self._new.files and not self._may_be_elsewhere(file)]
        mocked = {found.text for found in tree.facts.mentions(path) if found.callee == "mock"}
        for statement in self._statements(path):
            modules = tree.modules_named(path, statement.specifier)
            taken = [name for name, _ in statement.names if name not in ("", EVERY_NAME, WHOLE_MODULE)]
            if not modules:
                for file in self._former_targets(path, statement, deleted, formerly)[:1]:
                    subjects = [function_id(file, name) for name in taken if name != "default"] or [file]
                    yield from ((subject, statement.line) for subject in subjects)
            for name in taken if modules and statement.specifier not in mocked else ():
                if tree.is_python(path) and any(tree.submodule(stem, name) for _, stem in modules):
                    continue
                file, stem = modules[0]
                gone = [f for f in deleted if tree.is_python(path) and _stem(f) == f"{stem}/{name}".lstrip("/")]
                if gone and not any(other and self._names.may_offer(other, name) for other, _ in modules):
                    yield gone[0], statement.line
                elif all(self._names.is_lost(other, name) for other, _ in modules):
                    yield function_id(file, name), statement.line

    def _statements(self, path: str) -> Iterator[Import]:
        """With the names that are unpacked from `require(...)` or `import(...)`."""
        tree, unpacked = self._tree, {}
        statements = tree.facts.outline(path).imports
        may_unpack = tree.language(path).has_exports and not all(statement.names for statement in statements)
        for node in code.walk(*tree.code(path)) if may_unpack and _UNPACKING.search(tree.read(path)) else ():
            if type(node) is code.Assign and type(node.target) is code.Record and type(node.value) is code.Imported:
                keys = (key for key, bound in node.target.entries if type(bound) is code.Name)
                unpacked[node.value.specifier, node.line] = [str(k.value) for k in keys if type(k) is code.Const]
        yield from statements
        for (specifier, line), names in unpacked.items():
            if tree.modules_named(path, specifier):
                yield Import(specifier, line, tuple((name, name) for name in names))

    def _former_targets(self, path: str, statement: Import, deleted: list[str], formerly: Collection[str]) -> list[str]:
        """Of an import that leads nowhere now: the file was deleted, or the importer has moved away from it."""
        tree, specifier = self._tree, statement.specifier
        folder, is_relative = folder_of(self._names.origin(path)), specifier.startswith(".")
        candidates = formerly if is_relative and folder != folder_of(path) else deleted
        if not tree.is_python(path):
            if not is_relative and self._is_package(specifier):
                return []
            if any(self._is_there(place) for place in tree.script_places(folder_of(path), specifier)):
                return []
            places = {_stem(place) for place in tree.script_places(folder, specifier)}
            places |= set(tree.script_places(folder, specifier))
            return [file for file in candidates if _stem(file) in places]
        dotted = specifier.lstrip(".")
        if is_relative:
            stem = joined(folder, "../" * (len(specifier) - len(dotted) - 1) + dotted.replace(".", "/"))
            return [f for f in candidates if stem in (_stem(f), folder_of(f) if statement.names else None)]
        if dotted.partition(".")[0] in STANDARD_MODULES:
            return []
        ends = [dotted, *(f"{dotted}.{name}" for name, _ in statement.names if name)]
        return [
            file for file in candidates if f".{_stem(file).replace('/', '.')}".endswith(tuple(f".{e}" for e in ends))
        ]

    def _is_package(self, specifier: str) -> bool:
        declared = re.compile(rf'"{re.escape(package_name(specifier) or specifier)}"\s*:\s*"(?!workspace:)')
        manifests = (path for path in self._tree.manifest.inputs if name_of(path) == "package.json")
        return any(declared.search(self._tree.read(path)) for path in manifests)

    def _is_there(self, place: str) -> bool:
        return place in (self._new.watched or {})

    def _may_be_elsewhere(self, file: str) -> bool:
        """In another language now, or generated, or installed as a library."""
        parts = set(_stem(file).split("/"))
        kept = {part for path in self._new.files if parts & set(path.split("/")) for part in path.split("/")[:-1]}
        return _stem(file) in self._watched_stems or not self._declared_words.isdisjoint(parts - kept)

    @cached_property
    def _watched_stems(self) -> set[str]:
        return {_stem(path) for path in self._new.watched or () if path.endswith((".json", ".pyx", ".pyi", ".proto"))}

    @cached_property
    def _declared_words(self) -> set[str]:
        """Those of the changed files that say what is installed, ignored or left out."""
        new = (self._new.watched or {}) | self._new.digests
        old = (self._old.watched or {}) | self._old.digests
        texts = (
            self._tree.read(path)
            for path in new
            if new[path] != old.get(path)
            and (name_of(path) in (".gitignore", ".gitmodules", "archmap.yaml") or _is_manifest(path, self._new))
        )
        words = {word for text in texts for word in re.findall(r"[\w-]+", text)}
        return words | {word.lower().replace("-", "_") for word in words}


def _is_manifest(path: str, snapshot: Snapshot) -> bool:
    """Of Python, whose imports do not tell a library from the project."""
    return path in (snapshot.settings or ()) and path.endswith((".txt", ".in", ".toml", ".cfg", ".py", "Pipfile"))


def _stem(path: str) -> str:
    return _ENDING.sub("", path)
