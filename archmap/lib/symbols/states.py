"""The part of the graph that was asked about, in numbers, with the tests that reach each piece of it.

A node and a way to reach it make a state. Each test is a bit, so that all are followed at once. The bits do not depend
on what is asked, so they are kept, and an edit settles again only the states that it can affect.
"""

from array import array
from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any, TypeVar

from msgspec import Struct, msgpack

from archmap.lib.model.symbols import Edge, path_of
from archmap.lib.symbols.numbered import Numbered, PackedNumbered
from archmap.lib.symbols.steps import IN_FULL, ON_IMPORT, length_of, way_of_condition, ways_before

T = TypeVar("T")
Barred = set[tuple[str, int, str]]  # a file, a way, and a root that replaces the file by a mock
# A state's sources: plain ones, and those that count only while one of two further states is reached.
Before = tuple[list[int], list[tuple[int, int, int]]]
# The same steps from the other end. A guarded one names its target, and is listed under each state that it waits for.
_After = tuple[list[int], list[tuple[int, int, int, int]]]
_Near = dict[int, list[int]]  # a node's users, by the length of their edge


class PackedStates(Struct, frozen=True):
    """Node `n` has the states `2 * n + way`."""

    by_name: bytes = b""  # the nodes' numbers, in the order of their names
    positions: dict[str, int] = {}  # of each root's bit. One that is gone keeps its place, so that no other moves
    roots: dict[int, int] = {}  # the same, by state, for those that are held
    barred: Barred = set()
    names: PackedNumbered = PackedNumbered()
    near: PackedNumbered = PackedNumbered()
    before: PackedNumbered = PackedNumbered()
    after: PackedNumbered = PackedNumbered()
    bits: PackedNumbered = PackedNumbered()
    fed: PackedNumbered = PackedNumbered()


class States:
    """With each node it holds all that uses it, however indirectly."""

    def __init__(
        self, packed: PackedStates, users: Callable[[str], Iterable[Edge]], roots: Sequence[str], barred: Barred
    ) -> None:
        self._users, self._barred, self._positions = users, barred, dict(packed.positions)
        self._by_name = array("i", packed.by_name)
        self._count = self._linked = len(self._by_name)
        self._numbers: dict[str, int] = {}
        self._gaining: list[int] = []  # states with a new step
        self._losing: list[int] = []
        self._doubted = 0  # the bits that those may lose
        self.roots = dict(packed.roots)
        self.names = _column(packed.names, str, "")
        self.near: Numbered[_Near] = _column(packed.near, _Near, {})
        self.before: Numbered[Before] = _column(packed.before, Before, ([], []))
        self._after: Numbered[_After] = _column(packed.after, _After, ([], []))
        # The states that got a bit through each. Most steps bring nothing new, and losing one of those costs nothing.
        self._fed: Numbered[set[int]] = _column(packed.fed, set[int], set())
        self.bits: Numbered[int] = Numbered(
            packed.bits, int.from_bytes, lambda n: n.to_bytes((n.bit_length() + 7) // 8), 0
        )
        for root in roots:
            if root not in self._positions:
                self._positions[root] = len(self._positions)
                if (number := self._find(root)) is not None:
                    self._make_root(number)
        self._masks: dict[tuple[str, int], int] = {}
        for path, way, root in barred:
            self._masks[path, way] = self._masks.get((path, way), 0) | 1 << self._positions[root]
        self.is_reseeded = len(self._positions) != len(packed.positions) or barred != packed.barred
        for path, way, root in barred ^ packed.barred:
            self._losing += (2 * number + way for number in self._nodes_of(path))
            self._gaining += (2 * number + way for number in self._nodes_of(path))
            self._doubted |= 1 << self._positions[root]

    def number(self, node: str) -> int:
        """A node that was not held is taken in by the next `settle`."""
        if (number := self._numbers.get(node)) is None:
            if (number := self._find(node)) is None:
                number, self._count = self._count, self._count + 1
                self.names[number] = node
                self.names.changed.add(number)
                if node in self._positions:
                    self._make_root(number)
            self._numbers[node] = number
        return number

    def link_again(self, nodes: Iterable[str], files: Iterable[str]) -> None:
        """For nodes whose users may have changed, and for all the nodes of these files."""
        numbers = {number for node in nodes if (number := self._find(node)) is not None}
        for path in files:
            numbers.update(self._nodes_of(path))
        for number in sorted(numbers):
            self._link(number, self._users(self.names[number]))

    def add(self, node: str, edges: Iterable[Edge]) -> None:
        """Further users of a node that is held."""
        self._link(self.number(node), edges, replaces=False)

    def settle(self) -> None:
        while self._linked < self._count:
            self._link(self._linked, self._users(self.names[self._linked]))
            self._linked += 1
        order = self._sources_first({*self._gaining, *self._withdrawn()})
        self._gaining, self._losing, self._doubted = [], [], 0
        self._spread(order)

    @property
    def has_changed(self) -> bool:
        return self.is_reseeded or bool(self.names.changed or self.near.changed or self.before.changed)

    @property
    def growth(self) -> tuple[int, int]:
        """How many nodes were taken in, and how many there are now."""
        return self._count - len(self._by_name), self._count

    def packed(self) -> PackedStates:
        by_name, name_of = array("i", self._by_name), self.names.__getitem__
        if self._count > 2 * len(by_name):
            by_name = array("i", sorted(range(self._count), key=name_of))
        for number in range(len(by_name), self._count):
            insort(by_name, number, key=name_of)
        for rows in (self.bits, self._fed):
            rows.changed.update(rows)
        by_node = (rows.packed(self._count) for rows in (self.names, self.near))
        by_state = (rows.packed(2 * self._count) for rows in (self.before, self._after, self.bits, self._fed))
        return PackedStates(
            by_name.tobytes(), dict(self._positions), dict(self.roots), self._barred, *by_node, *by_state
        )

    def _find(self, node: str) -> int | None:
        at = bisect_left(self._by_name, node, key=self.names.__getitem__)
        return self._by_name[at] if at < len(self._by_name) and self.names[self._by_name[at]] == node else None

    def _nodes_of(self, path: str) -> list[int]:
        place, numbers = partial(bisect_left, self._by_name, key=self.names.__getitem__), self._by_name
        return [*numbers[place(path) : place(f"{path}\0")], *numbers[place(f"{path}::") : place(f"{path}:;")]]

    def _make_root(self, number: int) -> None:
        state = 2 * number + IN_FULL
        self.roots[state] = self._positions[self.names[number]]
        self.bits[state] |= 1 << self.roots[state]
        self._gaining.append(state)

    def _link(self, number: int, edges: Iterable[Edge], *, replaces: bool = True) -> None:
        """Rows are in the order of names, so that no chain depends on how nodes were numbered, or on lines."""
        uses = sorted((edge for edge in edges if edge.kind != "types"), key=lambda e: (not e.sure, e.source, e.when))
        sources = [self.number(edge.source) for edge in uses]
        near = {} if replaces else {length: list(users) for length, users in self.near[number].items()}
        for source, edge in zip(sources, uses, strict=True):
            near.setdefault(length_of(edge), []).append(source)
        if (near := {length: sorted(set(users)) for length, users in near.items()}) != self.near[number]:
            self.near[number] = near
            self.near.changed.add(number)
        for after in (ON_IMPORT, IN_FULL):
            kept: Before = ([], []) if replaces else self.before[2 * number + after]
            plain, guarded = list(kept[0]), list(kept[1])
            for source, edge in zip(sources, uses, strict=True):
                for way in ways_before(edge, after):
                    if edge.when:
                        condition = 2 * self.number(edge.when)
                        guarded.append((2 * source + way, condition, condition + way_of_condition(edge, way)))
                    else:
                        plain.append(2 * source + way)
            self._set_steps(2 * number + after, (list(dict.fromkeys(plain)), list(dict.fromkeys(guarded))))

    def _set_steps(self, state: int, steps: Before) -> None:
        if (former := self.before[state]) == steps:
            return
        self.before[state] = steps
        self.before.changed.add(state)
        after, old, new = self._after, (set(former[0]), set(former[1])), (set(steps[0]), set(steps[1]))
        for change, stale, fresh in ((list.remove, new, old), (list.append, old, new)):
            for source in fresh[0] - stale[0]:
                change(after[source][0], state)
                after.changed.add(source)
            for source, one, other in fresh[1] - stale[1]:
                for awaited in {source, one, other}:
                    change(after[awaited][1], (source, state, one, other))
                    after.changed.add(awaited)
        self._gaining.append(state)
        for source in (*(old[0] - new[0]), *(step[0] for step in old[1] - new[1])):
            if state in self._fed[source]:
                self._losing.append(state)
                self._doubted |= self.bits[source]

    def _mask_of(self, state: int) -> int:
        return ~self._masks.get((path_of(self.names[state // 2]), state % 2), 0)

    def _withdrawn(self) -> set[int]:
        """Takes the doubted bits from all that may have got them by a lost step, and returns those states."""
        bits, found, fresh = self.bits, set[int](), set(self._losing)
        while fresh := {state for state in fresh - found if bits[state] & self._doubted}:
            found |= fresh
            fresh = set().union(*map(self._fed.__getitem__, fresh))
        for state in found:
            bits[state] = bits[state] & ~self._doubted | (1 << self.roots[state] if state in self.roots else 0)
        return found

    def _sources_first(self, states: Collection[int]) -> list[int]:
        """The states and their sources, ordered so that few passes settle them. A finished one is pushed negated."""
        order, pending, seen, before = list[int](), list(states), set[int](), self.before
        while pending:
            if (state := pending.pop()) < 0:
                order.append(~state)
            elif state not in seen:
                seen.add(state)
                pending.append(~state)
                if state in states:
                    plain, guarded = before[state]
                    pending += plain
                    pending += chain.from_iterable(guarded)
        return order

    def _spread(self, order: list[int]) -> None:
        bits, after, fed, mask = self.bits, self._after, self._fed, cache(self._mask_of) if self._masks else None
        fresh, ordered = {state for state in order if bits[state]}, set(order)
        while fresh:
            for state in (*order, *(fresh - ordered)):
                if state not in fresh:
                    continue
                fresh.remove(state)
                carried, (plain, guarded) = bits[state], after[state]
                for target in plain:
                    if (united := (held := bits[target]) | (carried & mask(target) if mask else carried)) != held:
                        bits[target] = united
                        fresh.add(target)
                        fed[state].add(target)
                for source, target, one, other in guarded:
                    passing = bits[source] & (bits[one] | bits[other])
                    if (united := (held := bits[target]) | (passing & mask(target) if mask else passing)) != held:
                        bits[target] = united
                        fresh.add(target)
                        for awaited in (source, one, other):
                            fed[awaited].add(target)


def _column(packed: PackedNumbered, kind: Any, blank: T) -> Numbered[T]:
    return Numbered(packed, msgpack.Decoder(kind).decode, msgpack.encode, blank)
