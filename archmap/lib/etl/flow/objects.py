"""Classes, instances and their attributes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import BASES, INSTANCES, TAINTED
from archmap.lib.etl.flow.values import (
    FRAGMENT,
    GONE,
    NONE,
    UNKNOWN,
    Arguments,
    Atom,
    Bound,
    Constant,
    Container,
    FunctionValue,
    Instance,
    Key,
    Library,
    Method,
    Module,
    Super,
    Type,
    Value,
    join,
    union,
    unsure,
)
from archmap.lib.etl.flow.yaml_files import ROOT, names_yaml
from archmap.lib.model.manifest import is_python
from archmap.lib.model.paths import folders_above
from archmap.lib.model.syntax import PROPERTIES, decorator_names, short_name

if TYPE_CHECKING:
    from archmap.lib.etl.flow.calls import Calls
    from archmap.lib.etl.flow.containers import Containers
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.models import Models
    from archmap.lib.etl.flow.modules import Modules

# Library bases that do nothing with what an instance holds.
_INERT_BASES = {
    "object",
    "ABC",
    "Generic",
    "Protocol",
    "BaseModel",
    "BaseSettings",
    "NamedTuple",
    "TypedDict",
    "Struct",
}
_MAX_INSTANCES = 16  # of a class; further ones are merged


class Objects(Part):
    calls: Calls
    containers: Containers
    effects: Effects
    models: Models
    modules: Modules

    def mro(self, of: Type, below: tuple[Type, ...] = ()) -> list[Type]:
        bases = [base for base in self.heap.get(of, BASES) if isinstance(base, Type) and base not in (*below, of)]
        if not bases:
            return [of]
        line = [of, *(ancestor for base in bases for ancestor in self.mro(base, (*below, of)))]
        return list(dict.fromkeys(reversed(line)))[::-1]

    def extends_library(self, of: Type) -> bool:
        """Whether a library's class, which may read and call anything, is among its bases."""
        bases = (base for ancestor in self.mro(of) for base in self.heap.get(ancestor, BASES))
        return any(not isinstance(base, Type) and not _is_inert(base) for base in bases)

    def member(self, receiver: Instance | Type, name: str, after: Type | None = None) -> Value | None:
        """What the class or an ancestor defines under a name, bound to the receiver."""
        own = receiver.type if isinstance(receiver, Instance) else receiver
        line = self.mro(own)
        found: Value = ()
        for ancestor in line[line.index(after) + 1 :] if after in line else line:
            found = join(found, self.containers.stored(ancestor, name))
            if name in ancestor.names:
                return union(self._bound(atom, receiver, own) for atom in found)
        return found or None

    def _bound(self, atom: Atom, receiver: Instance | Type, own: Type) -> Value:
        if not isinstance(atom, FunctionValue):
            return (atom,)
        decorators = decorator_names(atom.node) if atom.node.decorators else set()
        if "classmethod" in decorators:
            return (Bound(atom, own),)
        if "staticmethod" in decorators or isinstance(receiver, Type):
            return (atom,)
        if decorators & PROPERTIES:
            return self.calls.call((Bound(atom, receiver),), Arguments(), "property")
        return () if decorators & {"setter", "deleter"} else (Bound(atom, receiver),)

    def dunder(self, instance: Instance, name: str, arguments: Arguments) -> Value | None:
        method = self.member(instance, name)
        return None if method is None else self.calls.call(method, arguments, name)

    def attribute(self, owners: Value, name: str, *, is_called: bool = False) -> Value:
        if name == "get" and not any(
            isinstance(atom, Key) and name in self.containers.children(atom) for atom in owners
        ):
            is_called |= any(
                map(self.containers.is_mapping, owners)
            )  # a bound method, as in `max(weights, key=weights.get)`
        keys = tuple(atom for atom in owners if isinstance(atom, Key) and not is_called and name != "__dict__")
        others = (self._attribute(atom, name, is_called) for atom in owners if atom not in keys)
        return union((self.containers.lookup(keys, (name,)) if keys else (), *others))

    def _attribute(self, owner: Atom, name: str, is_called: bool) -> Value:
        match owner:
            case _ if owner is NONE:
                return ()
            case _ if owner == GONE or (owner == FRAGMENT and not is_called):
                return (owner,)
            case Library(dotted):
                return (Library(f"{dotted}.{name}"),) if dotted.count(".") < 5 else UNKNOWN
            case str() if owner.startswith(f"{ROOT}/") and name in ("parent", "parents"):
                above: list[Value] = [(folder,) for folder in folders_above(owner) if folder]
                return above[0] if name == "parent" else (self.containers.list_of(owner, above),)
            case Module():
                return self.modules.exported(owner, name)
            case Super(after, receiver):
                return self.member(receiver, name, after) or (Method(receiver, name),)
            case Instance(of) if name == "__class__":
                return (of,)
            case _ if name == "__dict__":
                return (owner,)
            case Instance() | Type():
                return self._field(owner, name, is_called)
        held = () if isinstance(owner, (str, Constant)) else self.heap.get(owner, name)
        if is_called:
            is_own = bool(held) and not is_python(self.heap.now.path)
            return held if is_own else (Method(owner, name),)
        return (
            self.containers.lookup((owner,), (name,))
            if not isinstance(owner, (str, FunctionValue))
            else held or UNKNOWN
        )

    def _field(self, owner: Instance | Type, name: str, is_called: bool) -> Value:
        defined = self.member(owner, name)
        held = self.containers.stored(owner, name) if isinstance(owner, Instance) else ()
        if defined is not None or (held and not is_called) or self.heap.get(owner, name):
            return join(held, defined or ())
        if isinstance(owner, Instance) and not name.startswith("_"):
            fallback = self.dunder(owner, "__getattr__", Arguments([(name,)]))
            if fallback is not None:
                return fallback
        return (*held, Method(owner, name)) if is_called else ()

    def any_attribute(self, owners: Value) -> Value:
        """`getattr` with a computed name."""
        found = [UNKNOWN]
        for owner in owners:
            if isinstance(owner, (Instance, Type)):
                line = self.mro(owner.type if isinstance(owner, Instance) else owner)
                names = sorted({name for ancestor in line for name in ancestor.names if not name.startswith("__")})
                found += [self.member(owner, name) or () for name in names]
            found += (
                [self.modules.members(owner)] if isinstance(owner, Module) else self.containers.entries(owner).values()
            )
        return unsure(union(found))

    def set_attribute(self, owners: Value, name: str, value: Value) -> None:
        for owner in owners or UNKNOWN:
            if isinstance(owner, Module) and owner.file:
                self.heap.put(self.modules.top_level(owner.file), name, value)
            elif isinstance(owner, (str, Library)) or self.containers.is_leaf(owner):
                self.effects.escape(value)
            elif not isinstance(owner, Constant):
                self.containers.store(owner, name, value)
            if isinstance(owner, Instance):
                if self.extends_library(owner.type):
                    self.effects.doubt(value)
                for setter in union(self.heap.get(ancestor, name) for ancestor in self.mro(owner.type)):
                    if isinstance(setter, FunctionValue) and "setter" in decorator_names(setter.node):
                        self.calls.call((Bound(setter, owner),), Arguments([value]), name)

    def construct(self, of: Type, arguments: Arguments, site: Hashable) -> Value:
        line = self.mro(of)
        is_single = any("__new__" in t.names or "metaclass" in dict(t.node.keywords) for t in line)
        given = frozenset(atom for atom in arguments.everything() if self._is_configuration(atom))
        identities: dict[Hashable, None] = self.heap.memo((of, INSTANCES), dict)
        if len(identities) < _MAX_INSTANCES:
            identities[site, given] = None
        made = self.instance(of, (site, given) if (site, given) in identities and not is_single else None)
        if creator := self.member(of, "__new__"):
            self.calls.call(creator, arguments.following((of,)), site)
        initialiser = self.member(made, "__init__") or self.member(made, "constructor")
        if initialiser:
            self.calls.call(initialiser, arguments, site)
        else:
            self.models.fill(made, arguments)
        return (made,)

    def _is_configuration(self, atom: Atom) -> bool:
        """Instances from one allocation site are merged, unless their arguments differ in such an atom."""
        if isinstance(atom, str):
            return names_yaml(atom)
        return isinstance(atom, Key) or (isinstance(atom, (Container, Instance)) and bool(self.heap.get(atom, TAINTED)))

    def instance(self, of: Type, identity: Hashable) -> Instance:
        made = self.heap.memo((of, identity), lambda: Instance(of))
        self.heap.instances[made] = None
        for ancestor in self.mro(of):
            self.heap.put(ancestor, INSTANCES, (made,))
        return made


def _is_inert(base: Atom) -> bool:
    return isinstance(base, Library) and short_name(base.name) in _INERT_BASES
