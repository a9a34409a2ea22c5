"""Remembers results, and which inputs each one read.

A result must not depend on the order in which things were asked for. So inside a cycle, only the result that was
asked for first is kept, and it is not reused while another member of that cycle is being worked out.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from archmap.lib.link.evaluate import limits

T = TypeVar("T")


class _Entry:
    __slots__ = ("cycle", "inputs", "lowest", "parts", "value")

    def __init__(self, value: Any, depth: int) -> None:
        self.value = value
        self.lowest = depth  # the outermost unfinished computation that it leaned on
        self.inputs: set[str] = set()
        self.parts: set[_Entry] = set()
        self.cycle: tuple[Hashable, ...] = ()

    def gathered(self) -> set[str]:
        while self.parts:
            self.inputs |= self.parts.pop().inputs
        return self.inputs


class Memo:
    def __init__(self) -> None:
        self._done: dict[Hashable, _Entry] = {}
        self._open: dict[Hashable, _Entry] = {}  # unfinished, or finished inside an unfinished cycle
        self._stack = [_Entry(None, 0)]

    def read(self, name: str) -> None:
        self._stack[-1].inputs.add(name)

    def get(self, key: Hashable, compute: Callable[[], T], in_cycle: T) -> T:
        asker = self._stack[-1]
        entry = self._done.get(key)
        if entry is None or (entry.cycle and not self._open.keys().isdisjoint(entry.cycle)):
            entry = self._open.get(key)
            if entry is None:
                if len(self._stack) > limits.NESTING:
                    return in_cycle
                entry = self._compute(key, compute, in_cycle)
            if entry.lowest < asker.lowest:
                asker.lowest = entry.lowest
        asker.parts.add(entry)
        value: T = entry.value
        return value

    def restart(self) -> set[str]:
        """Every input behind what was asked for since the last restart."""
        inputs = {name for entry in self._stack for name in entry.gathered()}  # an error leaves more than one
        self._stack, self._open = [_Entry(None, 0)], {}
        return inputs

    def _compute(self, key: Hashable, compute: Callable[[], T], in_cycle: T) -> _Entry:
        depth, opened = len(self._stack), len(self._open)
        entry = self._open[key] = _Entry(in_cycle, depth)
        self._stack.append(entry)
        entry.value = compute()
        self._stack.pop().gathered()
        if entry.lowest == depth:
            if len(self._open) > opened + 1:
                entry.cycle = tuple(self._open.popitem()[0] for _ in range(len(self._open) - opened))
            else:
                self._open.popitem()
            self._done[key] = entry
        return entry
