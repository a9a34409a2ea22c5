"""Mappings and lists, whether loaded or built, and what becomes of a value that is handed away."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator

from archmap.lib.etl.flow.heap import Heap
from archmap.lib.etl.flow.values import (
    UNKNOWN,
    Arguments,
    Atom,
    Bound,
    Box,
    Closure,
    Constant,
    Instance,
    Key,
    Method,
    Module,
    Partial,
    Type,
    Value,
    join,
    texts,
    union,
    vague,
)
from archmap.lib.etl.flow.yaml_files import names_yaml, pattern_of
from archmap.lib.model.facts import HOLE

NAMES = ("names",)  # the slot that lists a container's other slots; HOLE is the slot of what has no known name
ORIGINS = ("origins",)  # the loaded mappings that were copied into it
LADEN = ("laden",)  # set once it holds, at any depth, something worth following; most hold only data
_CARGO = Key | Closure | Bound | Partial | Module
_MAX_PATH = 12
_MAX_UNROLLED = 40


class Containers(Heap):
    @abstractmethod
    def special(self, instance: Instance, name: str, arguments: Arguments) -> Value | None:
        """The result of a method such as `__getitem__`, if the class has it."""

    def is_mapping(self, atom: Atom) -> bool:
        return isinstance(atom, Key) and atom.path in self.files.document(atom.file).children

    def is_leaf(self, atom: Atom) -> bool:
        return isinstance(atom, Key) and atom.path in self.files.document(atom.file).values

    def children(self, key: Key) -> dict[str, Key]:
        names = self.files.document(key.file).children.get(key.path, ())
        return {name: Key(key.file, (*key.path, name), key.sure) for name in names}

    def box(self, site: Hashable, *, is_list: bool, length: int = 0) -> Box:
        return self.once((self.now, site, is_list, length), lambda: Box(is_list, length))

    def list_of(self, site: Hashable, items: list[Value], more: Value = ()) -> Box:
        made = self.box(site, is_list=True, length=len(items))
        for position, item in enumerate(items):
            self.store(made, str(position), item)
        self.store(made, HOLE, more)
        return made

    def store(self, owner: Atom, name: str, value: Value) -> None:
        if not value:
            return
        if HOLE in name:
            name, value = HOLE, value if isinstance(owner, Box) and owner.is_list else vague(value)
        self.put(_holder(owner), NAMES, (name,), is_capped=False)
        self.put(_holder(owner), name, value)
        for atom in value:
            if isinstance(atom, Box | Instance | Type):
                self.holders.setdefault(atom, {})[owner] = None
            is_cargo = isinstance(atom, _CARGO if isinstance(owner, Box) else Key)
            if is_cargo or (names_yaml(atom) if isinstance(atom, str) else self.peek(atom, LADEN)):
                self._mark_laden(owner)

    def _mark_laden(self, container: Atom) -> None:
        pending = [container]
        while pending:
            if not self.peek(atom := pending.pop(), LADEN):
                self.put(atom, LADEN, UNKNOWN)
                pending += self.holders.get(atom, ())

    def stored(self, owner: Atom, name: str) -> Value:
        return join(self.get(_holder(owner), name), self.get(_holder(owner), HOLE))

    def entries(self, owner: Atom) -> dict[str, Value]:
        if not isinstance(owner, Box | Instance | Type) and not self.is_mapping(owner):
            return {} if owner is Constant.NONE else {HOLE: (owner,) if isinstance(owner, Key) else UNKNOWN}
        found: dict[str, Value] = {}
        if isinstance(owner, Key):
            found = {name: (child,) for name, child in self.children(owner).items()}
        for name in map(str, self.get(_holder(owner), NAMES)):
            found[name] = join(found.get(name, ()), self.get(_holder(owner), name))
        return found

    def merge(self, target: Atom, sources: Value) -> None:
        for source in sources:
            if isinstance(source, Box) and source.is_list:  # of pairs
                for pair in self.elements((source,)):
                    for name in texts(self.lookup((pair,), ("0",))):
                        self.store(target, name, self.lookup((pair,), ("1",)))
            elif source != target:
                for name, value in self.entries(source).items():
                    self.store(target, name, value)
                origins = (source,) if self.is_mapping(source) else self.get(source, ORIGINS)
                self.put(_holder(target), ORIGINS, origins)

    def lookup(self, owners: Value, names: Value, *, is_literal: bool = True) -> Value:
        """`owner[name]`. A name that a getter was given is missing at the getter's call, not inside it."""
        self.use(names)
        found: list[Value] = []
        for name in texts(names):
            value = union(self._item(owner, name) for owner in owners)
            absent = [atom for atom in value if isinstance(atom, Key) and not self._exists(atom)]
            if any(isinstance(atom, Key) and self._exists(atom) for atom in value):
                value = tuple(atom for atom in value if atom not in absent)  # another file has it
            else:
                for key in absent:
                    self.note("missing", key, None if is_literal else self.now.called_at)
            found.append(value)
        return union(found)

    def _exists(self, key: Key) -> bool:
        return self.is_leaf(key) or self.is_mapping(key)

    def _item(self, owner: Atom, name: str) -> Value:
        if isinstance(owner, Instance):
            special = self.special(owner, "__getitem__", Arguments([(name,)]))
            if special is not None:
                return special
        if isinstance(owner, Key) and not self.is_mapping(owner):
            is_deeper = not self.is_leaf(owner) and name.isidentifier() and len(owner.path) < _MAX_PATH
            return (Key(owner.file, (*owner.path, name), owner.sure) if is_deeper else owner,)
        if not isinstance(owner, Key | Box | Instance):
            return () if owner is Constant.NONE else (owner,) if isinstance(owner, Type) else UNKNOWN
        if isinstance(owner, Box) and owner.is_list:
            is_placed = name.isdigit() and int(name) < owner.length
            return self.stored(owner, name) if is_placed else self.elements((owner,))
        if HOLE in name:
            pattern = pattern_of(name)
            value = union(item for n, item in self.entries(owner).items() if n == HOLE or pattern.fullmatch(n))
            return value if isinstance(owner, Box) and not self.get(owner, ORIGINS) else vague(value)
        written = self.stored(owner, name)
        sources = join((owner,), self.get(_holder(owner), ORIGINS))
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
        if isinstance(atom, Box) and atom.is_list:
            items = [self.get(atom, str(position)) for position in range(atom.length)]
            more = self.get(atom, HOLE)
            return [*items, more] if more else items, not more and 0 < len(items) <= _MAX_UNROLLED
        if isinstance(atom, Box) or self.is_mapping(atom):
            self.depend_on_names(atom)
            names = list(self.entries(atom))
            return [(name,) for name in names], HOLE not in names and 0 < len(names) <= _MAX_UNROLLED
        if isinstance(atom, Key):
            self.use((atom,))
            return [(atom,) if self.is_leaf(atom) else UNKNOWN], False
        if isinstance(atom, Instance):
            self.lose((atom,))
        return [] if atom is Constant.NONE else [UNKNOWN], False

    def depend_on_names(self, atom: Atom) -> None:
        """Whether a key is there may matter even if its value does not."""
        if isinstance(atom, Key):
            self.doubt(tuple(self.children(atom).values()))

    def use(self, value: Value) -> None:
        """The leaves among these decide something here."""
        for atom in value:
            if isinstance(atom, Key) and not self.is_mapping(atom):
                self.note("used" if atom.sure else "lost", atom)

    def doubt(self, value: Value) -> None:
        self.use(vague(value))

    def lose(self, value: Value) -> None:
        self.hand_over(value, is_sure=False)

    def hand_over(self, value: Value, *, is_sure: bool = True, with_sections: bool = False) -> None:
        """Code outside the project gets this. A leaf is then used; of a whole mapping, any part may be."""
        for atom, is_whole in self._reachable(value):
            if isinstance(atom, Key):
                is_section = with_sections and bool(atom.path) and atom in value
                is_used = is_sure and atom.sure and not is_whole and (is_section or not self.is_mapping(atom))
                self.note("lost" if not is_used else "used" if atom in value else "carried", atom)

    def _reachable(self, value: Value) -> Iterator[tuple[Atom, bool]]:
        """Each atom inside a value, and whether it only goes along with an object or a copy of a whole file."""
        pending: list[tuple[Atom, bool]] = [(atom, False) for atom in value if not isinstance(atom, str | Constant)]
        seen = set(pending)
        while pending:
            atom, is_whole = pending.pop()
            yield atom, is_whole
            inside: Value = ()
            if (isinstance(atom, Box | Instance | Type) and self.get(atom, LADEN)) or self.is_mapping(atom):
                inside = union(self.get(_holder(atom), name) for name in self.get(_holder(atom), NAMES))
                inside = tuple(item for item in inside if not isinstance(item, Closure) or isinstance(atom, Box))
                is_copy = any(isinstance(key, Key) and not key.path for key in self.get(atom, ORIGINS))
                is_whole = is_whole or is_copy or not isinstance(atom, Box)
            elif isinstance(atom, Method):
                inside, is_whole = (atom.receiver,), True
            elif isinstance(atom, Closure | Bound | Partial):
                inside = self.call((atom,), Arguments(loose=UNKNOWN), "callback")
            elif isinstance(atom, Module):
                inside, is_whole = self.members(atom), True
            fresh = [(item, is_whole) for item in inside if (item, is_whole) not in seen]
            seen.update(fresh)
            pending += fresh

    @abstractmethod
    def members(self, module: Module) -> Value: ...


def _holder(atom: Atom) -> Atom:
    return Key(atom.file, atom.path) if isinstance(atom, Key) else atom
