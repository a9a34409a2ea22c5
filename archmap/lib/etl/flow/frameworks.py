"""How a framework plugs into the analysis: one `ConfigRules` a file, under `plugins/pipelines/`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from archmap.lib.etl.documents import KeyPath
from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.values import Arguments, Container, Key, Method, Value, union
from archmap.lib.model.code import Node

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.loading import Loading
    from archmap.lib.etl.flow.modules import Modules
    from archmap.lib.etl.flow.objects import Objects

INJECT = "<inject>"  # a list's method that calls a function with the list's items, and gives the function back
CallRule = Callable[["Frameworks", Arguments, Hashable], Value | None]
ReadRule = Callable[["Frameworks", Node], Value]


class ConfigRules:
    def __init__(self, *packages: str, loads: bool = False) -> None:
        """With `loads`, a file that imports one of the packages may come by a YAML value."""
        self.packages, self.loads = packages, loads
        self.calls: dict[str, CallRule] = {}
        self.reads: list[ReadRule] = []

    def on_call(self, *names: str) -> Callable[[CallRule], CallRule]:
        """A call into the packages, by its last name; "*" is any. None leaves it to be treated like any library's.

        A rule that gives a value must let every argument flow or escape, or a live key would look unused.
        """

        def register(rule: CallRule) -> CallRule:
            self.calls |= dict.fromkeys(names, rule)
            return rule

        return register

    def on_read(self, rule: ReadRule) -> ReadRule:
        """Any attribute, subscript or call. The rule gives what it may be besides, judging by its spelling."""
        self.reads.append(rule)
        return rule


class Frameworks(Part):
    """What a rule is given."""

    calls: Calls
    containers: Containers
    effects: Effects
    loading: Loading
    modules: Modules
    objects: Objects

    def use_rules(self, rules: Sequence[ConfigRules]) -> None:
        self._by_package = {package: each for each in rules for package in each.packages}
        self._reads = [rule for each in rules for rule in each.reads]
        self.packages = self._by_package.keys()
        self.placements: dict[str, set[KeyPath]] = {}

    def call(self, dotted: str, arguments: Arguments, site: Hashable) -> Value | None:
        rules = self._by_package.get(dotted.partition(".")[0])
        rule = rules and (rules.calls.get(dotted.rpartition(".")[2]) or rules.calls.get("*"))
        return rule(self, arguments, site) if rule else None

    def read(self, node: Node) -> Value:
        return union(rule(self, node) for rule in self._reads) if self._reads else ()

    def place(self, file: str, under: KeyPath = ()) -> Key:
        """Loads a file whose `${a.b}` are resolved, in a tree where its own keys lie under that path."""
        self.placements.setdefault(file, set()).add(under)
        self.heap.note("loaded", Key(file, ()))
        return Key(file, ())

    def descend(self, value: Value, names: Iterable[str]) -> Value:
        for name in names:
            value = self.containers.lookup(value, (name,))
        return value

    def injector(self, site: Hashable, *given: Value) -> Value:
        """A decorator that has its function called with these arguments."""
        held: Container = self.containers.list_of(site, list(given))
        return (Method(held, INJECT),)

    def named(self, dotted: str) -> Value:
        """The project's function or class that a string names, or nothing."""
        parts = dotted.split(".")
        for end in range(len(parts) - 1, 0, -1):
            if self.project.locate(self.heap.now.path, module := ".".join(parts[:end])):
                value = self.modules.imported(self.heap.now.path, module)
                for name in parts[end:]:
                    value = self.objects.attribute(value, name)
                return value
        return ()
