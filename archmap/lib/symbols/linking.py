"""Turns one file's scopes into edges. A use that cannot be resolved is an edge to a name, never nothing."""

from collections.abc import Iterable

from archmap.lib.model.conventions import matches
from archmap.lib.model.symbols import (
    ANY_ROUTE,
    CALL,
    COMPUTED,
    EVERYTHING,
    FIXTURE,
    FOLLOWS_REDIRECTS,
    ITEM,
    LENT,
    OPERATIONS,
    SPELLED,
    Edge,
    EdgeKind,
    Interface,
    Usage,
    Use,
    by_name,
)
from archmap.lib.symbols.resolving import OBJECTS, Resolver, Value, Values
from archmap.lib.symbols.tree import Tree

_IMPLIED_METHODS = {CALL: ("__call__",), ITEM: ("__getitem__", "__setitem__", "__missing__")}
_NODES = ("function", "class", "variable", "everything")


class FileEdges:
    """The edges of one file, each at the first line that gives it. Every passing counts: one may register a view."""

    def __init__(self, path: str, tree: Tree) -> None:
        self.path = path
        self.is_test = tree.role(path) == "test"
        self._edges: dict[object, Edge] = {}

    def node(self, name: str) -> str:
        """A test is one node, since all of it runs."""
        return f"{self.path}::{EVERYTHING if self.is_test else name}"

    def add(
        self, source: str, target: str, kind: EdgeKind, line: int = 0, *, sure: bool = True, when: str = ""
    ) -> None:
        if source != target and not target.startswith("::"):
            key = source, target, kind, sure, when, line * (kind == "passes")
            self._edges.setdefault(key, Edge(source, target, kind, line, sure, when))

    def all(self) -> list[Edge]:
        return list(self._edges.values())


class Uses:
    def __init__(self, edges: FileEdges, resolver: Resolver, tree: Tree) -> None:
        self._edges = edges
        self._resolver = resolver
        self._tree = tree
        self._follows = frozenset(tree.conventions.follows_redirects)
        self._is_business = tree.role(edges.path) == "business"
        self._is_declared = False  # whether the step in hand was taken from an object of which only the type is known
        imported = (statement.specifier.partition(".")[0] for statement in tree.facts.outline(edges.path).imports)
        self._reads_types = not set(tree.conventions.annotation_readers).isdisjoint(imported)

    def link(self, interface: Interface, usage: Usage, asks_for_fixtures: Iterable[str]) -> None:
        edges = self._edges
        for name, uses in usage.uses.items():
            for use in uses:
                self._link(edges.node(name), use)
        for name, words in () if matches(self._tree.conventions.data_modules, edges.path) else usage.words.items():
            for word, line in words.items():
                if word[-1:] != "=":  # which marks a keyword argument
                    edges.add(edges.node(name), by_name(word), "names", line, sure=False)
                self._note_redirects(edges.node(name), word.removesuffix("="))
        for name in asks_for_fixtures:
            for word in (*usage.parameters.get(name, ()), *usage.words.get(name, ())):
                edges.add(edges.node(name), FIXTURE + word, "calls", interface.scopes[name].line, sure=False)

    def _link(self, source: str, use: Use) -> None:
        root, *steps = use.expression
        resolver, last = self._resolver, len(steps)
        values = resolver.root(self._edges.path, root)
        self._note_redirects(source, root)
        self._is_declared = False
        for position, step in enumerate([*steps, ""]):
            is_written = position + 1 >= use.start  # the step, though perhaps not what it is taken from
            if position >= use.start or (is_written and step == CALL) or position == last:
                self._reach(source, values, step, use, is_written=position >= use.start)
            elif is_written:
                self._reach(source, tuple(v for v in values if v.kind in ("module", "variable")), step, use)
            if use.how == "passes" and steps[position + 1 :] == [CALL]:
                self._pass_maker(source, values, step, use.line)
            if step:
                following = resolver.step(values, step)
                is_called = steps[position + 1 : position + 2] == [CALL] or use.how == "calls"
                if step not in OPERATIONS and (is_written or (is_called and step[0] == COMPUTED)):
                    self._attribute(source, values, step, "calls" if is_called else "references", use.line)
                self._is_declared = step not in OPERATIONS and all(v.kind == "declared" for v in resolver.held(values))
                values = following
        if use.receiver:
            self._lend(source, resolver.held(values), use)

    def _pass_maker(self, source: str, owners: Values, method: str, line: int) -> None:
        """What a library's class method makes, as `Page.as_view()` does, stands for the class."""
        for owner in owners:
            if owner.kind == "class" and not self._resolver.members(owner, method):
                self._edges.add(source, self._node(owner), "passes", line, sure=False)

    def _lend(self, source: str, values: Values, use: Use) -> None:
        objects = [value for value in values if value.kind in OBJECTS]
        takers = self._resolver.values(self._edges.path, [use.receiver]) if objects else ()
        takers = tuple(t for t in takers if not matches(self._tree.conventions.carriers, t.name))
        has_host_globals = self._tree.language(self._edges.path).has_host_globals
        if any(taker.kind in ("library", "package") and (has_host_globals or "." in taker.name) for taker in takers):
            for value in objects:
                self._edges.add(source, self._node(value) + LENT, "exposes", use.line, sure=False)
                if value.kind == "instance":  # making it on import runs only its constructor
                    self._edges.add(source, self._node(value), "passes", use.line, sure=False)

    def _reach(self, source: str, values: Values, step: str, use: Use, *, is_written: bool = True) -> None:
        resolver = self._resolver
        for value in values:
            is_type = (
                use.how == "types"
                and not self._reads_types
                and not (value.kind == "variable" and self._tree.language(value.path).evaluates_annotations)
            )
            how = "references" if use.how == "types" or step else use.how
            kind: EdgeKind = "calls" if step == CALL else "types" if is_type else how
            if value.kind == "variable":
                if resolver.bound(value.path, f"{value.name}.{step}") is not None:
                    continue
                if step in (CALL, ITEM, ""):
                    self._reach(source, resolver.held((value,)), step, use)
            for method in _IMPLIED_METHODS.get(step, ()) if value.kind in ("instance", "declared") else ():
                self._reach(source, resolver.members(value, method), CALL, use)
            if value.kind == "module" and (not step or step in (CALL, ITEM) or step[0] == COMPUTED):
                self._edges.add(source, value.node, "types" if kind == "types" else "loads", use.line, sure=False)
            elif value.kind in _NODES and (is_written or value.kind != "variable" or not step or step == CALL):
                is_property = value.kind == "function" and resolver.is_property(value)
                is_enrolled = (
                    source.endswith("::")
                    and value.kind == "class"
                    and resolver.has_base(value, self._tree.conventions.unlisted_views)
                )
                self._edges.add(
                    source,
                    self._node(value),
                    "calls" if is_property else kind,
                    use.line,
                    sure=value.kind != "everything",
                    when=ANY_ROUTE if is_enrolled else self._condition(value),
                )

    def _condition(self, value: Value) -> str:
        """A method that is called on a merely declared type runs only if its class is used somewhere."""
        owner = self._resolver.scope(value).owner if self._is_declared and value.kind == "function" else ""
        return self._node(value._replace(name=owner)) if owner else ""

    def _attribute(self, source: str, owners: Values, name: str, kind: EdgeKind, line: int) -> None:
        """Where the object's class is not known, or may be another than is declared, any method of the name may run."""
        resolver, edges = self._resolver, self._edges
        self._note_redirects(source, name)
        for owner in (held for value in owners for held in self._objects(value, name)):
            if owner.kind in ("module", "package"):
                continue
            is_object = owner.kind in OBJECTS
            if name[0] == COMPUTED:
                self._computed(source, owner, name, kind, line)
            elif members := resolver.members(owner, name) if is_object and not self._is_promise(owner) else ():
                if owner.kind == "declared" or any(member.kind != "function" for member in members):
                    edges.add(source, by_name(name), "dispatches", line, sure=False)
            elif owner.kind != "instance" or self._may_forward(owner):
                edges.add(source, by_name(name), kind, line, sure=False)

    def _computed(self, source: str, owner: Value, name: str, kind: EdgeKind, line: int) -> None:
        if owner.kind in OBJECTS and name in (COMPUTED, SPELLED):
            for cls in self._resolver.lineage(owner._replace(kind="class")):
                if cls.kind == "class":
                    self._edges.add(
                        source,
                        f"{self._node(cls)}.{COMPUTED}",
                        "dispatches" if kind == "calls" else "names",
                        line,
                        sure=False,
                    )
        elif name != SPELLED and (name != COMPUTED or kind == "calls"):
            self._edges.add(source, by_name(name), "dispatches", line, sure=False)

    def _may_forward(self, owner: Value) -> bool:
        """Whether an attribute that its class does not have can still be a method of the project."""
        resolver = self._resolver
        is_proxy = resolver.members(owner, "__getattr__") or resolver.has_base(owner, self._tree.conventions.proxies)
        return bool(is_proxy) or self._tree.language(owner.path).has_open_objects or resolver.has_base(owner, ("",))

    def _objects(self, value: Value, name: str) -> Values:
        resolver = self._resolver
        if value.kind == "variable" and resolver.bound(value.path, f"{value.name}.{name}") is not None:
            return ()
        if value.kind == "function" and resolver.is_property(value):
            return resolver.held(resolver.values(value.path, resolver.scope(value).values)) or (Value("unknown"),)
        return resolver.held((value,))

    def _is_promise(self, owner: Value) -> bool:
        """A protocol's methods are those of any class that fits it."""
        bases = self._resolver.scope(owner).values
        return any(matches(("Protocol",), base[-1]) for base in bases)

    def _node(self, value: Value) -> str:
        return f"{value.path}::{EVERYTHING}" if self._tree.role(value.path) == "test" else value.node

    def _note_redirects(self, source: str, word: str) -> None:
        if word in self._follows and not self._is_business:
            self._edges.add(source, FOLLOWS_REDIRECTS, "passes", sure=False)
