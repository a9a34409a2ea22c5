"""Mappings and lists, whether loaded from YAML or built by the code."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from archmap.lib.etl.flow.part import Part
from archmap.lib.etl.flow.slots import NAMES, ORIGINS, TAINTED
from archmap.lib.etl.flow.values import (
    FRAGMENT,
    GONE,
    NONE,
    UNKNOWN,
    Arguments,
    Atom,
    Bound,
    Container,
    FunctionValue,
    Instance,
    Key,
    Module,
    Partial,
    Type,
    Value,
    join,
    slot_owner,
    texts,
    union,
    unsure,
)
from archmap.lib.etl.flow.yaml_files import names_yaml, pattern_of
from archmap.lib.model.facts import HOLE

if TYPE_CHECKING:
    from archmap.lib.etl.flow.effects import Effects
    from archmap.lib.etl.flow.objects import Objects

_TRACKED = Key | FunctionValue | Bound | Partial | Module
_MAX_PATH = 12
_MAX_UNROLLED = 40


class Containers(Part):
    effects: Effects
    objects: Objects

    def is_mapping(self, atom: Atom) -> bool:
        return isinstance(atom, Key) and atom.path in self.files.document(atom.file).children

    def is_leaf(self, atom: Atom) -> bool:
        return isinstance(atom, Key) and atom.path in self.files.document(atom.file).values

    def children(self, key: Key) -> dict[str, Key]:
        names = self.files.document(key.file).children.get(key.path, ())
        return {name: Key(key.file, (*key.path, name), key.sure) for name in names}

    def container(self, site: Hashable, *, is_list: bool, length: int = 0) -> Container:
        return self.heap.memo((self.heap.now, site, is_list, length), lambda: Container(is_list, length))

    def list_of(self, site: Hashable, items: list[Value], more: Value = ()) -> Container:
        made = self.container(site, is_list=True, length=len(items))
        for position, item in enumerate(items):
            self.store(made, str(position), item)
        self.store(made, HOLE, more)
        return made

    def store(self, owner: Atom, name: str, value: Value) -> None:
        if not value:
            return
        if HOLE in name:
            name, value = HOLE, value if isinstance(owner, Container) and owner.is_list else unsure(value)
        self.heap.put(slot_owner(owner), NAMES, (name,), is_capped=False)
        self.heap.put(slot_owner(owner), name, value)
        for atom in value:
            if isinstance(atom, (Container, Instance, Type)):
                self.heap.holders.setdefault(atom, {})[owner] = None
            is_tracked = isinstance(atom, _TRACKED if isinstance(owner, Container) else Key)
            if is_tracked or (names_yaml(atom) if isinstance(atom, str) else self.heap.peek(atom, TAINTED)):
                self._taint(owner)

    def _taint(self, container: Atom) -> None:
        pending = [container]
        while pending:
            if not self.heap.peek(atom := pending.pop(), TAINTED):
                self.heap.put(atom, TAINTED, UNKNOWN)
                pending += self.heap.holders.get(atom, ())

    def stored(self, owner: Atom, name: str) -> Value:
        return join(self.heap.get(slot_owner(owner), name), self.heap.get(slot_owner(owner), HOLE))

    def entries(self, owner: Atom) -> dict[str, Value]:
        if not isinstance(owner, (Container, Instance, Type)) and not self.is_mapping(owner):
            return {} if owner is NONE else {HOLE: (owner,) if isinstance(owner, Key) else UNKNOWN}
        found: dict[str, Value] = {}
        if isinstance(owner, Key):
            found = {name: (child,) for name, child in self.children(owner).items()}
        for name in map(str, self.heap.get(slot_owner(owner), NAMES)):
            found[name] = join(found.get(name, ()), self.heap.get(slot_owner(owner), name))
        return found

    def merge(self, target: Atom, sources: Value) -> None:
        for source in sources:
            if isinstance(source, Container) and source.is_list:  # of pairs
                for pair in self.elements((source,)):
                    for name in texts(self.lookup((pair,), ("0",))):
                        self.store(target, name, self.lookup((pair,), ("1",)))
            elif source != target:
                for name, value in self.entries(source).items():
                    self.store(target, name, value)
                origins = (source,) if self.is_mapping(source) else self.heap.get(source, ORIGINS)
                self.heap.put(slot_owner(target), ORIGINS, origins)

    def lookup(self, owners: Value, names: Value, *, is_literal: bool = True) -> Value:
        """`owner[name]`. A missing key is reported where its name is spelled: for a getter, at the call."""
        self.effects.use(names)
        found: list[Value] = []
        for name in texts(names):
            value = union(self._item(owner, name) for owner in owners)
            absent = [atom for atom in value if isinstance(atom, Key) and not self._exists(atom)]
            if any(isinstance(atom, Key) and self._exists(atom) for atom in value):
                value = tuple(atom for atom in value if atom not in absent)  # another file has it
            else:
                for key in absent:
                    self.heap.note("missing", key, None if is_literal else self.heap.now.called_at)
            found.append(value)
        return union(found)

    def _exists(self, key: Key) -> bool:
        return self.is_leaf(key) or self.is_mapping(key)

    def _item(self, owner: Atom, name: str) -> Value:
        if isinstance(owner, Instance):
            dunder = self.objects.dunder(owner, "__getitem__", Arguments([(name,)]))
            if dunder is not None:
                return dunder
        if isinstance(owner, Key) and not self.is_mapping(owner):
            is_deeper = not self.is_leaf(owner) and name.isidentifier() and len(owner.path) < _MAX_PATH
            return (Key(owner.file, (*owner.path, name), owner.sure) if is_deeper else owner,)
        if not isinstance(owner, (Key, Container, Instance)):
            return () if owner is NONE else (owner,) if _stands_for_parts(owner) else UNKNOWN
        if isinstance(owner, Container) and owner.is_list:
            is_placed = name.isdigit() and int(name) < owner.length
            return self.stored(owner, name) if is_placed else self.elements((owner,))
        if HOLE in name:
            pattern = pattern_of(name)
            value = union(item for n, item in self.entries(owner).items() if n == HOLE or pattern.fullmatch(n))
            return value if isinstance(owner, Container) and not self.heap.get(owner, ORIGINS) else unsure(value)
        written = self.stored(owner, name)
        sources = join((owner,), self.heap.get(slot_owner(owner), ORIGINS))
        loaded = [self._child(source, name) for source in sources if isinstance(source, Key)]
        return join(written, tuple(key for key in loaded if not written or self._exists(key)))

    def _child(self, mapping: Key, name: str) -> Key:
        """Settings libraries and flattened mappings take a dotted name."""
        plain = Key(mapping.file, (*mapping.path, name), mapping.sure)
        return plain if self._exists(plain) else Key(mapping.file, (*mapping.path, *name.split(".")), mapping.sure)

    def elements(self, value: Value) -> Value:
        return union(item for atom in value for item in self.sequence(atom)[0])

    def sequence(self, atom: Atom) -> tuple[list[Value], bool]:
        """What a loop over it gives, and whether that is exactly these items in this order."""
        if isinstance(atom, Container) and atom.is_list:
            items = [self.heap.get(atom, str(position)) for position in range(atom.length)]
            more = self.heap.get(atom, HOLE)
            return [*items, more] if more else items, not more and 0 < len(items) <= _MAX_UNROLLED
        if isinstance(atom, Container) or self.is_mapping(atom):
            self.effects.depend_on_names(atom)
            names = list(self.entries(atom))
            return [(name,) for name in names], HOLE not in names and 0 < len(names) <= _MAX_UNROLLED
        if isinstance(atom, Key):
            self.effects.use((atom,))
            return [(atom,) if self.is_leaf(atom) else UNKNOWN], False
        if isinstance(atom, Instance):
            self.effects.lose((atom,))
        return [] if atom is NONE else [(FRAGMENT,) if atom == FRAGMENT else UNKNOWN], False

    def splat(self, arguments: Arguments, mappings: Value) -> None:
        arguments.splatted = join(arguments.splatted, mappings)
        for mapping in mappings:
            for name, value in self.entries(mapping).items():
                if name == HOLE:
                    arguments.unplaced = join(arguments.unplaced, value)
                else:
                    arguments.keywords[name] = join(arguments.keywords.get(name, ()), value)

    def view(self, owner: Atom, kind: str, site: Hashable) -> Value:
        if kind == "keys":
            self.effects.depend_on_names(owner)
        items: dict[str, Value] = {}
        for name, value in self.entries(owner).items():
            pair = self.list_of((site, owner, name), [(name,), value]) if kind == "items" else None
            items[name] = (pair,) if pair else value if kind == "values" else (name,)
        more = items.pop(HOLE, ())
        return (self.list_of((site, owner), list(items.values()), more),)

    def mapping(self, arguments: Arguments, site: Hashable) -> Value:
        made = self.container(site, is_list=False)
        self.merge(made, union((*arguments.positional, arguments.splatted)))
        for name, value in {**arguments.keywords, HOLE: arguments.unplaced}.items():
            self.store(made, name, value)
        return (made,)

    def contains(self, owners: Value, names: Value) -> Value:
        """`name in owner`."""
        self.effects.use(join(owners, names))
        for owner in owners:
            if isinstance(owner, Container) and owner.is_list:
                self.effects.use(self.elements((owner,)))
            elif isinstance(owner, Key):
                wanted, children = texts(names), self.children(owner)
                self.effects.doubt(tuple(key for name, key in children.items() if name in wanted or HOLE in wanted))
        return UNKNOWN


def _stands_for_parts(owner: Atom) -> bool:
    return isinstance(owner, Type) or owner in (FRAGMENT, GONE)
