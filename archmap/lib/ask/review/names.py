"""Which names a file had, and which it surely has no more."""

import re
from collections.abc import Mapping
from functools import cache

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

    def origin(self, path: str) -> str:
        return path if path in self._before.files else self._origins.get(path, path)

    def is_lost(self, path: str, name: str) -> bool:
        return self._was_offered(self.origin(path), name, set()) and not self.may_offer(path, name)

    def _was_offered(self, path: str, name: str, seen: set[str]) -> bool:
        seen.add(path)
        sources = self._before.files[path].imports.files if EVERY_NAME in self.old(path) else ()
        return name in self.old(path) or any(f not in seen and self._was_offered(f, name, seen) for f in sources)

    def may_offer(self, path: str, name: str, seen: set[str] | None = None) -> bool:
        tree, offers, seen = self._tree, self.new(path), seen or set()
        seen.add(path)
        if name in offers or WHOLE_MODULE in offers or tree.role(path) != "business" or tree.facts.outline(path).fault:
            return True
        text, is_python = tree.read(path), tree.is_python(path)
        magic, unseen = (_PYTHON_MAGIC, _BOUND_UNSEEN) if is_python else (_SCRIPT_MAGIC, _DECLARED_UNSEEN)
        if magic.search(text) or re.search(unseen.format(re.escape(name)), text) or tree.has_markup(path):
            return True
        if is_python and path.endswith("__init__.py") and tree.submodule(folder_of(path), name):
            return True
        if not is_python and name == "default":  # a CommonJS module is its own default, and a star passes none on
            return re.search(r"\bexports\b|\bexport\s+default\b", text) is not None
        stars = [found for found in tree.facts.outline(path).imports if (EVERY_NAME, EVERY_NAME) in found.names]
        sources = [[file for file, _ in tree.modules_named(path, star.specifier)] for star in stars]
        if not all(sources) or (EVERY_NAME in offers and not stars):
            return True
        return any(file not in seen and self.may_offer(file, name, seen) for files in sources for file in files)


def signature(offers: Offers, name: str) -> Signature | None:
    return offers.get(name, offers.get(PRIVATE + name))
