"""The edges that a definition has by being there: to its members and bases, and from whatever may call it unasked."""

from collections import Counter

from archmap.lib.model.code import EXPORT
from archmap.lib.model.conventions import matches
from archmap.lib.model.regexes import lazy
from archmap.lib.model.symbols import (
    ANY_ROUTE,
    CALL,
    COMPUTED,
    DEFINED,
    EVERYTHING,
    FIXTURE,
    LENT,
    MAIN,
    SOME_REQUEST,
    VALUE,
    Decorator,
    Interface,
    Scope,
    by_name,
)
from archmap.lib.model.syntax import short_name
from archmap.lib.symbols.linking import FileEdges
from archmap.lib.symbols.resolving import Resolver, Value
from archmap.lib.symbols.tree import Tree

# Making an object or declaring with it, as code does on import, does not run these.
_LATER_SPECIAL_METHOD = lazy(
    r"__(?:call|repr|str|a?enter|a?exit|del|(?:get|set|del)(?:item|state)|missing|a?iter|a?next|len|contains|reduce|(?:deep)?copy)__"
)


class Definitions:
    def __init__(self, edges: FileEdges, interface: Interface, resolver: Resolver, tree: Tree) -> None:
        self._edges = edges
        self._interface = interface
        self._resolver = resolver
        self._tree = tree
        self._conventions = tree.conventions
        self._path = edges.path
        self._language = tree.language(edges.path)
        self._load, self._everything = f"{self._path}::", f"{self._path}::{EVERYTHING}"
        self._is_business = tree.role(self._path) == "business"
        self.fixtures: list[str] = []
        self._fields: dict[str, list[str]] = {}
        for dotted in interface.names.keys() - interface.scopes.keys():
            self._fields.setdefault(dotted.rpartition(".")[0], []).append(short_name(dotted))

    def link(self) -> None:
        self._edges.add(self._everything, self._load, "imports")
        self._offer_names()
        bound = {e[0][1:] for name, values in self._interface.names.items() for e in values if e[0][0] == DEFINED}
        for scope in () if self._edges.is_test else self._interface.scopes.values():
            node = self._edges.node(scope.name)
            if scope.kind == "variable":
                self._variable(scope, node)
            elif scope.kind != "module":
                self._definition(scope, node, is_bound=scope.name in bound)

    def _offer_names(self) -> None:
        """`path::*` stands for a file that is used as a whole: as a value, by its path, or as a test."""
        edges, resolver = self._edges, self._resolver
        for name, expressions in self._interface.names.items():
            is_public = not self._language.has_exports or name.startswith(EXPORT) or expressions[0][0][0] == DEFINED
            if "." in name or not (is_public or self._tree.has_markup(self._path)):
                continue
            for value in resolver.values(self._path, expressions):
                if not value.path or (edges.is_test and self._tree.role(value.path) == "business"):
                    continue
                if name in self._conventions.request_settings:
                    edges.add(SOME_REQUEST, value.node, "references", when=self._load)
                elif value.kind != "module" or self._path.endswith("__init__.py") or self._language.has_exports:
                    edges.add(self._everything, value.node, "exposes")
        for specifier in self._interface.stars:
            for path, _ in resolver.modules_named(self._path, specifier):
                if not edges.is_test or self._tree.role(path) != "business":
                    edges.add(self._everything, f"{path}::{EVERYTHING}", "exposes")

    def _variable(self, scope: Scope, node: str) -> None:
        if scope.name == MAIN + VALUE:
            self._edges.add(self._everything, node, "exposes")
        else:
            self._edges.add(self._edges.node(scope.parent), node, "defines")
        self._edges.add(node, self._load, "imports")

    def _definition(self, scope: Scope, node: str, *, is_bound: bool) -> None:
        edges, name = self._edges, short_name(scope.name)
        if not scope.parent:
            edges.add(node, self._load, "imports")
        if scope.parent and not scope.owner and not scope.decorators:
            edges.add(edges.node(scope.parent), node, "exposes")
        if scope.kind == "class":
            self._class(scope, node)
        elif scope.owner:
            self._method(scope, node, name)
        elif not scope.parent and (name == "__getattr__" or matches(self._conventions.runner_hooks, name)):
            # Importing from a module may call its `__getattr__`.
            edges.add(self._load, node, "defines" if name == "__getattr__" else "registers")
        elif self._language.records_are_objects and name.isidentifier() and (not is_bound or "." in scope.name):
            edges.add(by_name(name), node, "dispatches", sure=False, when=node)  # of an object, which leads to it too
        for decorator in scope.decorators:
            self._decorator(scope, node, decorator)

    def _class(self, scope: Scope, node: str) -> None:
        edges, resolver = self._edges, self._resolver
        edges.add(node, node + VALUE, "owns")
        if self._holds_options(scope):
            edges.add(edges.node(scope.owner), node, "exposes", sure=False)
        edges.add(self._everything, node + LENT, "exposes", sure=False)
        lineage = resolver.lineage(Value("class", self._path, scope.name))
        ancestors = [cls for cls in lineage[1:] if cls.kind == "class"]
        for base in ancestors:
            edges.add(node, base.node, "extends", scope.line)
            edges.add(node + LENT, base.node + LENT, "exposes", sure=False)
            edges.add(base.node, node, "exposes", sure=False, when=by_name("__subclasses__"))
            edges.add(f"{base.node}.{COMPUTED}", f"{node}.{COMPUTED}", "dispatches", sure=False, when=node)
        is_listed = any(
            resolver.bound(cls.path, f"{cls.name}.__init_subclass__") is not None or self._has_own_metaclass(cls)
            for cls in ancestors
        )
        if is_listed:
            edges.add(edges.node(scope.parent), node, "registers", scope.line, sure=False)
        elif self._is_model(lineage) or self._names_table(lineage[0]):
            edges.add(edges.node(scope.parent), node, "defines", sure=False)  # a query can give one at any time
            edges.add(by_name(scope.name), node, "exposes", sure=False)  # a relation may name it in a string
        if self._library_bases(lineage) and not self._is_model(lineage):
            for name in sorted(self._fields.get(scope.name, ())):
                edges.add(node, by_name(name), "names", sure=False)  # a form or a serialiser reads it from an object
        if len(scope.values) > 1:  # one base's method may override another's
            self._mixed_in(node, lineage, ancestors)
            holders = Counter(name for cls in (lineage[0], *ancestors) for name in resolver.member_names(cls))
            for name in dict.fromkeys(name for base in ancestors for name in resolver.member_names(base)):
                if holders[name] > 1:
                    self._override(lineage, name)

    def _mixed_in(self, node: str, lineage: tuple[Value, ...], ancestors: list[Value]) -> None:
        """A mixin cannot know that a library will call its methods; the class that joins the two does."""
        resolver = self._resolver
        for base in ancestors if self._library_bases(lineage) else ():
            own = resolver.lineage(base)
            for name in resolver.member_names(base):
                if self._is_hook(lineage, name) and not self._is_hook(own, name):
                    for method in (found for found in resolver.members(base, name) if found.kind == "function"):
                        self._edges.add(node, method.node, "exposes", sure=False)

    def _holds_options(self, cls: Scope) -> bool:
        """A class inside a library's subclass, such as a form's `Meta`, is there for the library."""
        outer = self._resolver.lineage(Value("class", self._path, cls.owner)) if cls.owner else ()
        return bool(self._library_bases(outer))

    def _is_hook(self, lineage: tuple[Value, ...], name: str) -> bool:
        """Whether a library's base may call a method."""
        if self._is_model(lineage):
            return matches(self._conventions.model_hooks, name)
        return bool(self._library_bases(lineage))

    def _has_own_metaclass(self, cls: Value) -> bool:
        marks = (mark.expression for mark in self._resolver.scope(cls).decorators if mark.labels == ("metaclass=",))
        return any(value.kind == "class" for value in self._resolver.values(cls.path, marks))

    def _is_model(self, lineage: tuple[Value, ...]) -> bool:
        outside = self._library_bases(lineage)
        return bool(outside) and all(matches(self._conventions.models, base.name) for base in outside)

    def _names_table(self, cls: Value) -> bool:
        return any(self._resolver.members(cls, name) for name in self._conventions.table_attributes)

    def _library_bases(self, lineage: tuple[Value, ...]) -> list[Value]:
        return [b for b in lineage if b.kind != "class" and not matches(self._conventions.plain_bases, b.name)]

    def _override(self, lineage: tuple[Value, ...], name: str) -> None:
        classes = (cls for cls in lineage if cls.kind == "class")
        own = ((cls, self._resolver.bound(cls.path, f"{cls.name}.{name}")) for cls in classes)
        first, *hidden = [self._resolver.values(cls.path, bound) for cls, bound in own if bound] or [()]
        for method in (value for value in first if value.kind == "function"):
            for base in (value for values in hidden for value in values if value.kind == "function"):
                self._edges.add(base.node, method.node, "overrides", sure=False, when=lineage[0].node)

    def _method(self, scope: Scope, node: str, name: str) -> None:
        edges, conventions, owner = self._edges, self._conventions, self._edges.node(scope.owner)
        lineage = self._resolver.lineage(Value("class", self._path, scope.owner))
        if name == "constructor" or (name.startswith("__") and name.endswith("__")):
            edges.add(owner, node, "exposes" if _LATER_SPECIAL_METHOD.fullmatch(name) else "owns")
            return
        edges.add(by_name(name), node, "dispatches", sure=False, when=owner)
        edges.add(f"{owner}.{COMPUTED}", node, "dispatches", sure=False)
        self._override(lineage, name)
        is_hook = self._is_hook(lineage, name) or self._holds_options(self._interface.scopes[scope.owner])
        is_dynamic = self._resolver.members(lineage[0], "__getattr__") or self._has_own_metaclass(lineage[0])
        if is_hook or is_dynamic or not self._is_business or matches(conventions.protocols, name):
            edges.add(owner, node, "exposes", sure=False)

    def _decorator(self, scope: Scope, node: str, decorator: Decorator) -> None:
        edges, resolver, conventions = self._edges, self._resolver, self._conventions
        holder = edges.node(scope.owner or scope.parent)
        written = decorator.expression[:-1] if decorator.expression[-1] == CALL else decorator.expression
        marks = resolver.values(self._path, [written])
        for mark in (mark for mark in marks if mark.kind in ("function", "class", "variable")):
            edges.add(edges.node(scope.parent), mark.node, "defines", scope.line)  # it runs with the definition
        if decorator.labels == ("metaclass=",):
            return
        names = [short_name(scope.name), *(label for label in decorator.labels if label[-1:] != "=")]
        is_view = scope.kind == "class" and resolver.has_base(
            Value("class", self._path, scope.name), conventions.unlisted_views
        )
        for mark in resolver.held(marks):
            spelled = mark.name if mark.kind in ("library", "package") else written[-1]
            if matches(conventions.fixtures, spelled):
                is_automatic = any(label in conventions.automatic_fixtures for label in decorator.labels)
                self._fixture(scope, node, names, is_automatic=is_automatic)
            elif matches(conventions.called_by_name, spelled) and not scope.owner:
                for name in names:
                    edges.add(by_name(name), node, "registers", sure=False)
            elif matches(conventions.listeners, spelled) and (subjects := self._subjects(decorator)):
                for source in (*subjects, *map(by_name, conventions.listened_calls)):
                    edges.add(source, node, "exposes", sure=False, when=self._load)
            elif not self._only_wraps(mark, spelled):
                keepers = [
                    v.node
                    for v in resolver.values(self._path, [written[:-1] or written])
                    if len(written) > 1 and v.kind in ("variable", "function")
                ]
                for keeper in keepers if keepers and not scope.owner else [holder]:
                    when = SOME_REQUEST if matches(conventions.request_hooks, spelled) else ANY_ROUTE if is_view else ""
                    edges.add(keeper, node, "registers", scope.line, sure=False, when=when)
            elif scope.parent and not scope.owner:
                edges.add(holder, node, "exposes")

    def _only_wraps(self, mark: Value, spelled: str) -> bool:
        if mark.kind == "function":
            return not self._resolver.scope(mark).keeps_argument and self._tree.language(mark.path).decorators_wrap
        return matches((*self._conventions.wrappers, *self._conventions.properties), spelled)

    def _subjects(self, decorator: Decorator) -> list[str]:
        return [value.node for value in self._resolver.values(self._path, decorator.subjects) if value.path]

    def _fixture(self, scope: Scope, node: str, names: list[str], *, is_automatic: bool) -> None:
        self.fixtures.append(scope.name)
        for name in names:
            askers = (
                asker
                for pair in self._conventions.fixture_requests
                if pair.endswith(f" {name}")
                for asker in pair.split()[:-1]
            )
            for asked_as in (name, *askers):
                self._edges.add(FIXTURE + asked_as, node, "registers", sure=False, when=self._load)
        if is_automatic or scope.owner or matches(self._conventions.library_fixtures, names[0]):
            self._edges.add(self._edges.node(scope.owner or scope.parent), node, "registers", sure=False)
