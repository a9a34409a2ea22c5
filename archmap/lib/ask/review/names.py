"""Which names a file had, and which it surely has no more."""

import re
from collections.abc import Mapping
from functools import cache

from archmap.lib.graph import closure
from archmap.lib.languages.offers import PRIVATE, Offers, Signature, parsed_offers
from archmap.lib.model.code import EVERY_NAME, WHOLE_MODULE
from archmap.lib.model.design import Design
from archmap.lib.model.paths import folder_of
from archmap.lib.model.regexes import lazy
from archmap.lib.symbols.tree import Tree

# Ways to make a name that no statement shows.
_PYTHON_MAGIC = lazy(
    r"(?m)\b(?:globals|locals|vars)\(\)|^\s*(?:def )?__getattr__\b(?!\(self)|\bsys\.modules\b|\bexec\("
)
_SCRIPT_MAGIC = lazy(r"\(\s*(?:module\.)?exports\s*[,)]|\bexports\[|=\s*(?:module\.)?exports\b|\bdeclare module\b")
_BOUND_UNSEEN = r"\b(?:global|case)\b[^\n#]*\b{0}\b|\b{0}\s*:="
_DECLARED_UNSEEN = r"(?m)^[ \t]*export\s+(?!default\b)(?:\w+[ \t]+){{1,3}}{0}(?![\w$])"


class Names:
    def __init__(self, before: Design, tree: Tree, moves: Mapping[str, str]) -> None:
        """`before` names files as they were."""
        self._before, self._tree = before, tree
        self._origins = {new: old for old, new in moves.items()}
        self.old = cache(lambda path: parsed_offers(before.files[path].offers) if path in before.files else {})
        self.new = cache(lambda path: parsed_offers(tree.facts.offers(path)) if tree.role(path) else {})
        # Every importer asks about the same few files.
        self.is_lost, self._is_open = cache(self._is_lost), cache(self._may_offer_anything)
        self._sources = cache(self._star_sources)
        self._with_sources = cache(lambda path: list(closure(self._sources, [path])))

    def origin(self, path: str) -> str:
        return path if path in self._before.files else self._origins.get(path, path)

    def _is_lost(self, path: str, name: str) -> bool:
        return not self.may_offer(path, name) and self._was_offered(self.origin(path), name, set())

    def _was_offered(self, path: str, name: str, seen: set[str]) -> bool:
        seen.add(path)
        sources = self._before.files[path].imports.files if EVERY_NAME in self.old(path) else ()
        return name in self.old(path) or any(f not in seen and self._was_offered(f, name, seen) for f in sources)

    def may_offer(self, path: str, name: str) -> bool:
        if name in self.new(path) or self._is_open(path):
            return True
        if name == "default" and not self._tree.is_python(path):
            # A CommonJS module is its own default, and a star passes none on.
            is_whole = re.search(r"\bexports\b|\bexport\s+default\b", self._tree.read(path)) is not None
            return is_whole or self._may_hide(path, name)
        files = self._with_sources(path)
        if any(name in self.new(file) or self._is_open(file) or self._sources(file) is None for file in files):
            return True
        return any(self._may_hide(file, name) for file in files)

    def _may_offer_anything(self, path: str) -> bool:
        tree = self._tree
        if WHOLE_MODULE in self.new(path) or tree.role(path) != "business" or tree.facts.outline(path).fault:
            return True
        magic = _PYTHON_MAGIC if tree.is_python(path) else _SCRIPT_MAGIC
        return tree.has_markup(path) or magic.search(tree.read(path)) is not None

    def _may_hide(self, path: str, name: str) -> bool:
        tree, text = self._tree, self._tree.read(path)
        unseen = _BOUND_UNSEEN if tree.is_python(path) else _DECLARED_UNSEEN
        if name in text and re.search(unseen.format(re.escape(name)), text):
            return True
        return path.endswith("__init__.py") and bool(tree.submodule(folder_of(path), name))

    def _star_sources(self, path: str) -> list[str] | None:
        """None if some are not known."""
        tree = self._tree
        statements = tree.facts.outline(path).imports if tree.role(path) else ()
        stars = [found for found in statements if (EVERY_NAME, EVERY_NAME) in found.names]
        sources = [[file for file, _ in tree.modules_named(path, star.specifier)] for star in stars]
        if not all(sources) or (EVERY_NAME in self.new(path) and not stars):
            return None
        return [file for files in sources for file in files]


def signature(offers: Offers, name: str) -> Signature | None:
    return offers.get(name, offers.get(PRIVATE + name))
