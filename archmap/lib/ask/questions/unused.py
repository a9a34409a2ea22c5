"""`--list unused`. Naming a definition that is in use is the one error to avoid, so any doubt withholds the verdict.

Two independent signs must agree: no edge of the graph leads to it, and no text that could mean it spells its name.
"""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property

from archmap.lib.model.answers import Item, Listing
from archmap.lib.model.conventions import matches
from archmap.lib.model.facts import Symbol
from archmap.lib.model.file_kinds import is_prose
from archmap.lib.model.paths import name_of
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import EVERYTHING, LENT, Edge, Scope, by_name, path_of, public_id
from archmap.lib.model.syntax import short_name
from archmap.lib.symbols.calls import Calls
from archmap.lib.symbols.resolving import Resolver, Value

_WORD = lazy(r"[\w$]+")


class Unused:
    def __init__(self, calls: Calls, watched: Collection[str]) -> None:
        self._calls, self._graph, self._tree = calls, calls.graph, calls.graph.tree
        self._watched = watched
        self._resolver = Resolver(self._tree, self._graph.interface)
        self._words = cache(lambda path: Counter(_WORD.findall(self._tree.read(path))))
        # Every definition of a file, or method of a class, asks the same.
        self._is_used, self._is_known = cache(self._has_user), cache(self._is_known_to_library)
        self._surely_used, self._is_exported = cache(self._names_surely_used), cache(self._is_offered)

    def listing(self) -> Listing:
        tree, verdicts = self._tree, dict[str, list[Item]]()
        for path in tree.manifest.with_role("business"):
            scopes, listed = self._graph.interface(path).scopes, set[str]()
            for symbol in tree.facts.symbols(path):
                node, scope = f"{path}::{symbol.name}", scopes.get(symbol.name)
                is_inside_listed = symbol.name.partition(".")[0] in listed
                if scope and not is_inside_listed and not self._has_user(node) and not self._is_spelled(path, scope):
                    listed.add(symbol.name)
                    item = Item(public_id(node), path, symbol.line, symbol.kind)
                    verdicts.setdefault(self._doubt(path, scope, symbol), []).append(item)
        unused = tuple(verdicts.pop("", ()))
        return Listing(unused, {reason: tuple(items) for reason, items in sorted(verdicts.items())})

    def _has_user(self, node: str, seen: tuple[str, ...] = ()) -> bool:
        """By an edge that the code gives. Those that the graph adds to be safe are weighed in `_doubt`."""
        own = set(self._calls.members(node) if self._calls.scope(node) else ())
        edges = self._graph.written_users(node)
        return any(
            self._is_use(e, (*seen, node)) for e in edges if e.source not in own and not (own and self._offers(e))
        )

    def _offers(self, edge: Edge) -> bool:
        """A business file offers all its names to whatever takes it as a whole."""
        is_whole = edge.kind == "exposes" and edge.source.endswith(f"::{EVERYTHING}")
        return is_whole and self._tree.role(path_of(edge.source)) == "business"

    def _is_use(self, edge: Edge, seen: tuple[str, ...]) -> bool:
        source = edge.source
        is_helper = not path_of(source) or source.endswith((EVERYTHING, LENT))
        if is_helper and edge.kind != "serves" and self._tree.role(path_of(source)) != "test":
            return edge.kind == "references" or (source not in seen and self._has_user(source, seen))
        is_only_inside = edge.kind == "exposes" and edge.sure and self._is_named_closure(edge.target)
        return not is_only_inside and (edge.kind != "defines" or edge.sure)

    def _is_named_closure(self, node: str) -> bool:
        scope = self._calls.scope(node)
        return bool(scope and scope.parent and not scope.owner and self._tree.is_python(path_of(node)))

    def _is_spelled(self, path: str, scope: Scope) -> bool:
        """A method may be meant anywhere. Another name may be in a string, its own file, an importer, or markup."""
        name = short_name(scope.name)
        if not _WORD.fullmatch(name) or self._words(path)[name] > 1 or name in self._markup_words:
            return True
        if "." in scope.name:
            return self._code_words[name] > self._definitions[name]
        importers = (file for file in self._tree.importers.get(path, ()) if not self._is_barrel(file, path, name))
        spelling = (file for file in importers if name in self._words(file) and name not in self._surely_used(file))
        return bool(self._graph.linked.to(by_name(name))) or any(spelling)

    def _names_surely_used(self, file: str) -> set[str]:
        """Where the file spells one of these, it means that definition and no namesake."""
        targets = (edge.target.rpartition("::") for edge in self._graph.edges_of(file) if edge.sure)
        return {name for _, separator, name in targets if separator}

    def _is_barrel(self, file: str, path: str, name: str) -> bool:
        """It only offers the name again, which `_doubt` weighs."""
        edges = self._graph.linked.to(f"{path}::{name}")
        return self._words(file)[name] == 1 and any(edge.source == f"{file}::{EVERYTHING}" for edge in edges)

    def _doubt(self, path: str, scope: Scope, symbol: Symbol) -> str:
        """Why something outside the project may use it; empty if nothing says so."""
        tree, outermost = self._tree, f"{path}::{scope.name.partition('.')[0]}"
        if not tree.has_business_importer(path):
            return "not-imported"
        if self._is_exported(outermost) and not symbol.name.rpartition(".")[2].startswith("_"):
            return "exported"
        offers = filter(self._offers, self._graph.linked.to(f"{path}::{scope.name}"))
        if any(self._is_used(edge.source) for edge in offers):
            return "whole-file"
        cls = scope if scope.kind == "class" else scope.owner and self._graph.interface(path).scopes[scope.owner]
        is_member = "." in scope.name and (scope.kind == "class" or not (cls or tree.is_python(path)))
        is_registered = any(edge.kind == "registers" for edge in self._graph.users(f"{path}::{scope.name}"))
        if is_member or is_registered or (cls and self._is_known(path, cls.name, cls is scope)):
            return "library"
        return "computed" if scope.owner and self._graph.users(by_name(scope.name.rpartition(".")[2])) else ""

    def _is_offered(self, node: str, seen: tuple[str, ...] = ()) -> bool:
        """By a package's `__init__.py`, or by a file that nothing imports, as a library's entry is."""
        tree = self._tree
        offers = (e.source for e in self._graph.linked.to(node) if e.kind == "exposes" and e.source not in seen)
        for offer in (offer for offer in offers if offer.endswith(f"::{EVERYTHING}")):
            file = path_of(offer)
            is_entry = not tree.has_business_importer(file)
            is_public = name_of(file) == "__init__.py" or (is_entry and not tree.is_python(file))
            if is_public or self._is_offered(offer, (*seen, offer)):
                return True
        return False

    def _is_known_to_library(self, path: str, class_name: str, is_itself: bool) -> bool:
        cls = self._graph.interface(path).scopes[class_name]
        conventions, node = self._tree.conventions, f"{path}::{cls.name}"
        harmless = (*conventions.plain_bases, *(conventions.data_bases if is_itself else ()))
        lineage = self._resolver.lineage(Value("class", path, cls.name))
        if any(base.kind != "class" and not matches(harmless, base.name) for base in lineage):
            return True
        heirs = (edge.source for edge in self._graph.linked.to(node) if edge.kind == "extends")
        is_mixed_in = any((heir := self._calls.scope(name)) and len(heir.values) > 1 for name in heirs)
        has_interface = re.search(rf"\bclass {re.escape(cls.name)}\b[^{{:]*\bimplements\b", self._tree.read(path))
        is_decorated = bool(cls.decorators) and not self._tree.is_python(path)
        return not is_itself and bool(is_mixed_in or has_interface or is_decorated or self._has_user(node + LENT))

    @cached_property
    def _markup_words(self) -> set[str]:
        """Of all that the graph does not read as code, or not in full."""
        tree, shards = self._tree, self._graph.shards
        paths = (p for p in tree.manifest.files if p not in shards or tree.has_markup(p) or tree.facts.outline(p).fault)
        words: set[str] = set()
        for path in (*paths, *(path for path in self._watched if not is_prose(path))):
            own = {symbol.name.rpartition(".")[2] for symbol in tree.facts.symbols(path)} if tree.role(path) else ()
            words.update(word for word in _WORD.findall(tree.read(path)) if word not in own)
        return words

    @cached_property
    def _code_words(self) -> Counter[str]:
        words = Counter[str]()
        for path in self._graph.shards:
            words.update(self._words(path))
        return words

    @cached_property
    def _definitions(self) -> Counter[str]:
        symbols = (symbol for path in self._graph.shards for symbol in self._tree.facts.symbols(path))
        return Counter(short_name(symbol.name) for symbol in symbols)
