"""How a framework plugs into the evaluator: one `Rules` a file, listed in `plugins/registry.py`.

A rule takes notes with `at.note(...)`. One that may give a value returns None to leave the value alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.values import Class, Function, Instance, Made, Member, Value
from archmap.lib.model.findings import Router

CallRule = Callable[[Frame, Made], Value]
AttributeRule = Callable[[Frame, Value, str], Value]
AssignmentRule = Callable[[Frame, Value, Value], None]
PartRule = Callable[[Frame, Member, str], None]
OperatorRule = Callable[[Frame, str, Value, Value], Value]
BlockRule = Callable[[Frame, Value, int], None]
ValueRule = Callable[[Frame, Value], Value]
RouterRule = Callable[[Frame, Value], Router | None]
R = TypeVar("R")


class Rules:
    def __init__(
        self,
        *packages: str,
        opaque: Iterable[str] = (),
        models: Iterable[str] = (),
        properties: Iterable[str] = (),
        class_properties: Iterable[str] = (),
        type_wrappers: Iterable[str] = (),
        router_endings: Iterable[str] = (),
    ) -> None:
        # Objects and subclasses from these packages are followed into the functions that they are passed to.
        self.packages = set(packages)
        # Of these, only the classes that extend them or that they decorate are followed: models, but not sessions.
        self.models = set(models)
        # Python modules that count as a library even in a project that holds their source.
        self.opaque = tuple(f"{module}." for module in opaque)
        # Decorators that make a method an attribute: of an instance, or of the class.
        self.class_properties = set(class_properties)
        self.properties = {*properties, *self.class_properties}
        # Generic types that stand for their first argument, as `Optional[User]` does.
        self.type_wrappers = set(type_wrappers)
        # How the names of routers end, in lower case. Each call of a factory, and each subclass, gets its own router.
        self.router_endings = tuple(router_endings)
        self.calls: dict[str, list[CallRule]] = {}
        self.keywords: dict[str, list[Callable[[Frame, Made], None]]] = {}
        self.decorated_calls: list[CallRule] = []
        self.operators: dict[str, list[OperatorRule]] = {}
        self.blocks: dict[str, list[BlockRule]] = {}
        self.assignments: dict[str, list[AssignmentRule]] = {}
        self.changes: list[Callable[[Frame, Instance, str], None]] = []
        self.library_attributes: dict[str, list[AttributeRule]] = {}
        self.members: dict[str, list[AttributeRule]] = {}
        self.elements: dict[str, list[AttributeRule]] = {}
        self.parts: dict[str, list[PartRule]] = {}
        self.any_calls: list[CallRule] = []
        self.any_members: list[AttributeRule] = []
        self.unbound: list[Callable[[Frame, str], Value]] = []
        self.abstract_calls: list[CallRule] = []
        self.project_calls: list[Callable[[Frame, Made], None]] = []
        self.attributes: list[AttributeRule] = []
        self.constructions: list[Callable[[Frame, Instance], None]] = []
        self.classes: list[Callable[[Frame, Class], None]] = []
        self.functions: list[Callable[[Frame, Function], None]] = []
        self.modules: list[Callable[[Frame], None]] = []
        self.injections: list[ValueRule] = []
        self.iterations: list[ValueRule] = []
        self.routers: list[RouterRule] = []
        self.raises: list[Callable[[Frame, Value], None]] = []
        self.returns: list[Callable[[Frame, Value], None]] = []

    @classmethod
    def merged(cls, parts: Iterable[Rules]) -> Rules:
        whole = cls()
        for part in parts:
            for name, rules in vars(part).items():
                if isinstance(rules, set):
                    getattr(whole, name).update(rules)
                elif isinstance(rules, list | tuple):
                    setattr(whole, name, getattr(whole, name) + rules)
                for key, keyed in rules.items() if isinstance(rules, dict) else ():
                    getattr(whole, name).setdefault(key, []).extend(keyed)
        return whole

    def names_router(self, name: str) -> bool:
        return name.lower().endswith(self.router_endings)

    def on_call(self, *names: str) -> Callable[[CallRule], CallRule]:
        """A call of something outside the project, by its last name. "get()" is a call of the result of `get(...)`.

        A decorator is a call with the function or class as its argument. The first value given is the call's, and
        says that the call is dealt with: functions among its arguments are then not noted as callbacks.
        """
        return _under(self.calls, names)

    def on_any_call(self, rule: CallRule) -> CallRule:
        """As `on_call`, for a call that no rule for its name has dealt with. It sees very many, so it must be quick."""
        return _added(self.any_calls, rule)

    def on_any_member(self, rule: AttributeRule) -> AttributeRule:
        """As `on_member`, whatever the name. It must be quick too."""
        return _added(self.any_members, rule)

    def on_unbound(self, rule: Callable[[Frame, str], Value]) -> Callable[[Frame, str], Value]:
        """A name that its file does not bind, or takes from a generated module such as `#imports`."""
        return _added(self.unbound, rule)

    def on_keyword(self, *names: str) -> Callable[[Callable[[Frame, Made], None]], Callable[[Frame, Made], None]]:
        """A call of anything outside the project that is given one of these keywords."""
        return _under(self.keywords, names)

    def on_decorated_call(self, rule: CallRule) -> CallRule:
        """A call of a function of the project that has decorators, after it was followed. It may give the result."""
        return _added(self.decorated_calls, rule)

    def on_operator(self, *signs: str) -> Callable[[OperatorRule], OperatorRule]:
        """`left >> right` and the like; the rule gets the sign and both operands."""
        return _under(self.operators, signs)

    def on_block(self, *names: str) -> Callable[[BlockRule], BlockRule]:
        """`with` on a term, by its last name; the rule gets the term, and how many further lines the block has."""
        return _under(self.blocks, names)

    def on_project_call(self, rule: Callable[[Frame, Made], None]) -> Callable[[Frame, Made], None]:
        """A call of the project's own function with a string or mapping, after it was followed; named as written."""
        return _added(self.project_calls, rule)

    def on_abstract_call(self, rule: CallRule) -> CallRule:
        """A call of a method that an instance's class neither defines nor inherits from a library."""
        return _added(self.abstract_calls, rule)

    def on_assignment(self, *names: str) -> Callable[[AssignmentRule], AssignmentRule]:
        """`owner.name = value`; the rule gets the owner and the value."""
        return _under(self.assignments, names)

    def on_change(self, rule: Callable[[Frame, Instance, str], None]) -> Callable[[Frame, Instance, str], None]:
        """`instance.name = ...`, for any name and an instance of any of the project's classes."""
        return _added(self.changes, rule)

    def on_library_attribute(self, *owners: str) -> Callable[[AttributeRule], AttributeRule]:
        """Any attribute of a library's object, by that object's dotted name."""
        return _under(self.library_attributes, owners)

    def on_member(self, *names: str) -> Callable[[AttributeRule], AttributeRule]:
        """An attribute of one of these names that the project does not define, on anything but a `Library`."""
        return _under(self.members, names)

    def on_element(self, *owners: str) -> Callable[[AttributeRule], AttributeRule]:
        """Python's `owner["key"]` on a term, by the owner's last name."""
        return _under(self.elements, owners)

    def on_part(self, *owners: str) -> Callable[[PartRule], PartRule]:
        """An attribute of a `Member` with one of these names: "query" sees `req.query.page`."""
        return _under(self.parts, owners)

    def on_attribute(self, rule: AttributeRule) -> AttributeRule:
        """An attribute of a class that has a base from `packages`, or of its instance, before it is looked up."""
        return _added(self.attributes, rule)

    def on_construction(self, rule: Callable[[Frame, Instance], None]) -> Callable[[Frame, Instance], None]:
        """A call of a class that has a base from `packages`."""
        return _added(self.constructions, rule)

    def on_class(self, rule: Callable[[Frame, Class], None]) -> Callable[[Frame, Class], None]:
        """A class that has bases or decorators, in the file that defines it."""
        return _added(self.classes, rule)

    def on_function(self, rule: Callable[[Frame, Function], None]) -> Callable[[Frame, Function], None]:
        """A function that has decorators, in the file that defines it."""
        return _added(self.functions, rule)

    def on_module(self, rule: Callable[[Frame], None]) -> Callable[[Frame], None]:
        """Every business file; `at.lookup(name)` gives a top-level name's last value."""
        return _added(self.modules, rule)

    def on_injection(self, rule: ValueRule) -> ValueRule:
        """A library call that marks a parameter or field: its default, `Annotated` metadata or decorator."""
        return _added(self.injections, rule)

    def on_iteration(self, rule: ValueRule) -> ValueRule:
        """A loop over a term; gives an item."""
        return _added(self.iterations, rule)

    def on_router(self, rule: RouterRule) -> RouterRule:
        """A value that another framework mounts; gives the router that it is, if it is one of this plug-in's."""
        return _added(self.routers, rule)

    def on_raise(self, rule: Callable[[Frame, Value], None]) -> Callable[[Frame, Value], None]:
        return _added(self.raises, rule)

    def on_return(self, rule: Callable[[Frame, Value], None]) -> Callable[[Frame, Value], None]:
        return _added(self.returns, rule)


def first_value(rules: Iterable[Callable[..., Value]], *arguments: object) -> Value:
    for rule in rules:
        if (value := rule(*arguments)) is not None:
            return value
    return None


def _added(rules: list[R], rule: R) -> R:
    rules.append(rule)
    return rule


def _under(rules: dict[str, list[R]], names: Iterable[str]) -> Callable[[R], R]:
    def register(rule: R) -> R:
        for name in names:
            rules.setdefault(name, []).append(rule)
        return rule

    return register
