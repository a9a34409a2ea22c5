"""What an expression may stand for, across files. An expression has a set of values."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from archmap.lib.model.code import EVERY_NAME, EXPORT, WHOLE_MODULE
from archmap.lib.model.conventions import matches
from archmap.lib.model.keeper import differing_or_gone
from archmap.lib.model.python_names import LASTING_MODULES
from archmap.lib.model.symbols import (
    CALL,
    COMPUTED,
    DEFINED,
    EVERYTHING,
    IMPORTED,
    INSTANCE,
    ITEM,
    PLAIN,
    RECEIVER,
    SUPER,
    UNKNOWN,
    Expression,
    Interface,
    Scope,
    by_owner,
)
from archmap.lib.symbols.limits import DEEPEST_LOOKUP, LONGEST_LIBRARY_NAME
from archmap.lib.symbols.stars import Stars
from archmap.lib.symbols.tree import Tree


class Value(NamedTuple):
    """`path` and `name` give a definition. A module's `name` is its Python stem; a library's is dotted.

    An "instance" was made from its class, while one that is only "declared" may be of another. A "package" is a part
    of a library that has no method of the project; anything else from a "library" may be an object of the project.
    """

    kind: Literal[
        "function", "class", "variable", "instance", "declared", "receiver", "super", "module", "everything",
        "package", "library", "unknown",
    ]  # fmt: skip
    path: str = ""
    name: str = ""

    @property
    def node(self) -> str:
        return f"{self.path}::{EVERYTHING if self.kind in ('module', 'everything') else self.name}"


Values = tuple[Value, ...]
ANYTHING = Value("unknown")
OBJECTS = ("class", "instance", "declared", "receiver", "super")
_ANYTHING = (ANYTHING,)
_IMPORTS, _HOLDS = "\0i", "\0h"  # join the two halves of a question to the tree
WORD = "\0w"  # starts the last word of a name that was looked up, in whichever file
_MEMBERS = "."  # follows the name of a class whose members were listed
STARS = "\0s"  # ends the question of what a file's star imports offer, which many interfaces decide


class Resolver:
    """Each result records the files, words and imports that it consulted.

    One that a cycle or the limit cut is not kept.
    """

    def __init__(self, tree: Tree, interface: Callable[[str], Interface]) -> None:
        self._tree = tree
        self._interface = interface
        self._stars = Stars(tree, interface)
        self.consulted: set[str] = set()
        self._known: dict[object, tuple[Values, frozenset[str]]] = {}
        self._open: list[object] = []
        self._cuts = 0
        self._owned = cache(lambda path: by_owner(interface(path).names))
        self.answer = cache(self._answer)
        self._cut_results: dict[object, Values] = {}

    def bound(self, path: str, name: str) -> list[Expression] | None:
        """What a file gives a top-level name, or an `Owner.member`."""
        return self._consult(path, name).names.get(name)

    def _consult(self, path: str, name: str) -> Interface:
        self.consulted.add(path)
        self.consulted.add(_word_of(name))
        return self._interface(path)

    def modules_named(self, importer: str, specifier: str) -> Sequence[tuple[str, str]]:
        self.consulted.add(f"{importer}{_IMPORTS}{specifier}")
        return self._tree.modules_named(importer, specifier)

    def submodule(self, stem: str, name: str) -> tuple[str, str] | None:
        self.consulted.add(f"{stem}{_HOLDS}{name}")
        return self._tree.submodule(stem, name)

    def _answer(self, consulted: str) -> object:
        """What the tree says now to an entry of `consulted`: the files that it means, with their roles."""
        if consulted.endswith(STARS):
            return self._stars.digest(consulted.removesuffix(STARS))
        tree, modules = self._tree, list[tuple[str, str] | None]([(consulted, "")])
        if _IMPORTS in consulted:
            modules = [*tree.modules_named(*consulted.split(_IMPORTS, 1))]
        elif _HOLDS in consulted:
            modules = [tree.submodule(*consulted.split(_HOLDS, 1))]
        return [(found, tree.role(found[0]), tree.manifest.programs.get(found[0])) for found in modules if found]

    def scope(self, value: Value) -> Scope:
        return self._consult(value.path, value.name).scopes[value.name]

    def values(self, path: str, expressions: Iterable[Expression]) -> Values:
        found: dict[Value, None] = {}
        for root, *steps in expressions:
            values = self.root(path, root)
            for step in steps:
                values = self.step(values, step)
            found |= dict.fromkeys(values)
        return tuple(found)

    def root(self, path: str, root: str) -> Values:
        if root in (UNKNOWN, PLAIN, ""):  # the parser makes up an empty name to get past a syntax error
            return _ANYTHING if root == UNKNOWN else ()
        if root[0] == DEFINED:
            return (self._defined(path, root[1:]),)
        return self._memoized(
            (path, root), lambda: self._imported(path, root) if root[0] == IMPORTED else self._named(path, root)
        )

    def step(self, values: Values, step: str) -> Values:
        if len(values) == 1:
            return self._step(values[0], step)
        return tuple(dict.fromkeys(found for value in values for found in self._step(value, step)))

    def held(self, values: Values) -> Values:
        """With each variable replaced by what it holds."""
        if all(value.kind != "variable" for value in values):
            return values
        return tuple(dict.fromkeys(f for v in values for f in (self._result(v) if v.kind == "variable" else (v,))))

    def lineage(self, cls: Value) -> Values:
        """A class, then its ancestors in lookup order, those of libraries included."""

        def find() -> Values:
            bases = self.held(self.values(cls.path, self.scope(cls).values))
            above = [a for base in bases for a in (self.lineage(base) if base.kind == "class" else (base,))]
            return (cls, *reversed(dict.fromkeys(a for a in reversed(above) if a != cls)))

        return self._memoized(("lineage", cls), find)

    def lookup_order(self, value: Value) -> Values:
        """The classes in which an object's members are sought. `super` skips its own."""
        lineage = self.lineage(value._replace(kind="class"))
        return lineage[1:] if value.kind == "super" else lineage

    def members(self, value: Value, name: str) -> Values:
        """What the project's classes give an object under a name."""
        for cls in (cls for cls in self.lookup_order(value) if cls.kind == "class"):
            if bound := self.bound(cls.path, f"{cls.name}.{name}"):
                return self.values(cls.path, bound) or _ANYTHING
        return ()

    def member_names(self, cls: Value) -> list[str]:
        """Those that a class itself defines."""
        self._consult(cls.path, cls.name + _MEMBERS)
        return [name.removeprefix(f"{cls.name}.") for name in self._owned(cls.path).get(cls.name, ())]

    def has_base(self, cls: Value, patterns: tuple[str, ...]) -> bool:
        return any(matches(patterns, base.name) for base in self.lineage(cls._replace(kind="class")) if not base.path)

    def is_property(self, value: Value) -> bool:
        decorators = self.scope(value).decorators if value.kind == "function" else ()
        return any(matches(self._tree.conventions.properties, mark.expression[-1]) for mark in decorators)

    def exported(self, module: Value, name: str) -> Values:
        """Empty when neither the module nor what it imports with a star has the name."""
        return self._memoized((module, name), lambda: self._exported(module, name), ())

    def _step(self, value: Value, step: str) -> Values:
        if value.kind == "unknown":
            return _ANYTHING
        if value.kind in ("package", "library"):
            return (self._in_library(value, step),)
        return self._memoized((value, step, None), lambda: self._own_step(value, step) or _ANYTHING)

    def _in_library(self, value: Value, step: str) -> Value:
        name, last = value.name + (CALL if step in (CALL, INSTANCE) else f".{step}"), value.name.rpartition(".")[2]
        if len(name) >= LONGEST_LIBRARY_NAME:
            return ANYTHING
        is_made = step == INSTANCE or (step == CALL and last[:1].isupper() and last[-1] != ")")
        is_standard = value.kind == "package" and step.isidentifier() and name.partition(".")[0] in LASTING_MODULES
        is_own = (is_made and not matches(self._tree.conventions.proxies, value.name)) or (
            is_standard and CALL not in name
        )
        return Value("package" if is_own else "library", "", name)

    def _own_step(self, value: Value, step: str) -> Values:
        if value.kind == "variable":
            member = self.bound(value.path, f"{value.name}.{step}")
            return self.values(value.path, member) if member else self.step(self._result(value), step)
        if value.kind == "function":
            if self.is_property(value):
                return self.step(_declared(self._result(value)), step)
            result = self._result(value) if step == CALL else ()
            return _declared(result) if self.scope(value).owner else result
        if value.kind == "module":
            return self.exported(value, step) or (Value("everything", value.path),)
        if value.kind not in OBJECTS or step == ITEM or step[0] == COMPUTED:
            return (value,) if value.kind == "class" and step == ITEM else ()
        if step in (CALL, INSTANCE):
            is_made = value.kind == "class" and step == CALL
            return (
                (value._replace(kind="instance" if is_made else "declared"),)
                if value.kind in ("class", "receiver")
                else ()
            )
        if step in (RECEIVER, SUPER):
            return (value._replace(kind="receiver" if step == RECEIVER else "super"),)
        return _declared(self.members(value, step))

    def _result(self, value: Value) -> Values:
        """What a function returns, or a variable holds."""
        return self._memoized(("result", value), lambda: self.held(self.values(value.path, self.scope(value).values)))

    def _defined(self, path: str, name: str) -> Value:
        scope = self._consult(path, name).scopes.get(name)
        return Value("everything", path) if scope is None or scope.kind == "module" else Value(scope.kind, path, name)

    def _named(self, path: str, name: str) -> Values:
        has_exports = self._tree.language(path).has_exports
        for spelling in (name, EXPORT + name) if has_exports else (name,):
            if (bound := self.bound(path, spelling)) is not None:
                return self.values(path, bound)
        starred = () if has_exports else self._starred(path, name)
        return starred or (Value("package", "", name),)

    def _imported(self, path: str, root: str) -> Values:
        specifier, _, name = root[1:].partition("\n")
        modules = [Value("module", *found) for found in self.modules_named(path, specifier)]
        if not modules:
            is_whole = name in ("", "default", WHOLE_MODULE)
            return (Value("package", "", specifier) if is_whole else Value("library", "", f"{specifier}.{name}"),)
        found: list[Value] = []
        for module in modules:
            is_own_package = module.path == path and self._tree.language(path).has_packages
            own = (self._submodule(module, name) if is_own_package else ()) or (
                self.exported(module, name) if name else ()
            )
            found += own or [module if name in ("", "default", WHOLE_MODULE) else Value("everything", module.path)]
        return tuple(found)

    def _exported(self, module: Value, name: str) -> Values:
        path = module.path
        bound = self.bound(path, name) if path else None
        has_exports = self._tree.language(path).has_exports
        if self._tree.role(path) == "test" and (has_exports or bound is None):
            return self._submodule(module, name) or (Value("everything", path),)
        if not has_exports:
            own = self.values(path, bound or ())
            return own or self._submodule(module, name) or (self._starred(path, name) if path else ())
        if bound := self.bound(path, EXPORT + name) or bound:
            return self.values(path, bound)
        whole = self.values(path, self.bound(path, EXPORT + WHOLE_MODULE) or ())
        if whole and name not in ("default", WHOLE_MODULE):
            return (*self.step(whole, name), *self._unless_member(whole, name))
        return whole or (self._starred(path, name) if name not in ("default", WHOLE_MODULE) else ())

    def _unless_member(self, owners: Values, name: str) -> Values:
        """Taking from an object what it is not known to have uses the object."""
        return tuple(o for o in owners if o.path and self.bound(o.path, f"{o.name}.{name}") is None)

    def _submodule(self, module: Value, name: str) -> Values:
        may_be_package = not module.path or self._tree.language(module.path).has_packages  # a namespace has no file
        found = self.submodule(module.name, name) if may_be_package else None
        return (Value("module", *found),) if found else ()

    def _starred(self, path: str, name: str) -> Values:
        if not self._consult(path, EVERY_NAME).stars:
            return ()
        self.consulted.add(path + STARS)
        modules = (Value("module", *module) for module in self._stars.offering(path, name))
        return tuple(found for module in modules for found in self.exported(module, name))

    def _memoized(self, key: object, find: Callable[[], Values], when_cut: Values = _ANYTHING) -> Values:
        if known := self._known.get(key):
            self.consulted |= known[1]
            return known[0]
        if key in self._cut_results or key in self._open or len(self._open) >= DEEPEST_LOOKUP:
            self._cuts += 1
            return self._cut_results.get(key, when_cut)
        outer, cuts, self.consulted = self.consulted, self._cuts, set()
        self._open.append(key)
        values = find()
        self._open.pop()
        if cuts == self._cuts:
            self._known[key] = values, frozenset(self.consulted)
        elif self._open:
            self._cut_results[key] = values  # only for the question in hand, so that a cycle is walked once
        else:
            self._cut_results.clear()
        outer |= self.consulted
        self.consulted = outer
        return values


@lru_cache(maxsize=65_536)
def _word_of(name: str) -> str:
    return WORD + (name if name.endswith(_MEMBERS) else name.rpartition(".")[2])


def words_changed(old: Interface, new: Interface) -> set[str]:
    """Whoever looked up none of these in a file gets the same from both of its interfaces."""
    names = differing_or_gone(old.names, new.names) | differing_or_gone(old.unplaced_scopes, new.unplaced_scopes)
    listed = (owner + _MEMBERS for owner in differing_or_gone(by_owner(old.names), by_owner(new.names)))
    return set(map(_word_of, (*names, *listed, *[EVERY_NAME] * (old.stars != new.stars))))


def _declared(values: Values) -> Values:
    """A subclass may give a member another value."""
    return tuple(value._replace(kind="declared") if value.kind == "instance" else value for value in values)
