"""Remembers results, records the inputs that each one read, and holds each file to its budget.

A file must get exactly what it would get from an empty memo, or `sync` would differ from `full`. Three rules see to it:

- A file is charged for a remembered result as if it had computed it: the same steps, at the same nesting. If that would
  pass a limit, the result is computed again, and so is cut at the very place where an empty memo would cut it.
- Once a file has reached a limit, its results are its own: it neither shares nor borrows any more.
- Of a cycle, only the result that was asked for first is kept. Nothing that rests on it is reused while another member
  of that cycle is being computed.

So a cycle is computed anew for each way into it. One that is too large for that is a *tangle*, and is given up. That a
result leads into a tangle is remembered like any other result.

Some results are computed for a call depth. One that never ran out of depth is the same for any that is as large as it
needed, and is then kept once.
"""

from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

from archmap.lib.evaluate import limits

T = TypeVar("T")
_FINISHED = 2**62  # later than any position among the unfinished
_BITS_A_STEP = 800  # of `_Entry.cycles`: about the memory that a step leaves behind
_TANGLED = object()
WHOLE_DEPTH = 1000  # the need of a result that holds for its own depth only


class TangleError(Exception):
    pass


class _Entry:
    __slots__ = ("charged_to", "cycles", "inputs", "lowest", "need", "parts", "steps", "value")

    def __init__(self, value: Any, position: int, file: int) -> None:
        self.value = value
        self.lowest = position  # in `Memo._open`, of the earliest unfinished result that it used (Tarjan's low link)
        self.charged_to = file
        self.steps = 0  # its own, without those of its parts
        self.need = 0  # see `Memo.need`
        self.cycles = 0  # a bit for each member of a cycle that it rests on
        self.inputs: Collection[str] = ()
        self.parts: Collection[_Entry] = ()  # the results that it used, in order


class Memo:
    read: Callable[[str], None]  # records a question as an input of the result being computed

    def __init__(self, *, gives_up: bool) -> None:
        self._gives_up = gives_up
        self.steps_computed = 0  # for all files, which is a measure of the memory held
        self._shared: dict[Hashable, _Entry] = {}
        self._at_any_depth: dict[Hashable, _Entry] = {}
        self._bits: dict[Hashable, int] = {}  # a position in `_Entry.cycles`, counted from 1
        self._file = 0
        self.start_file()

    def start_file(self) -> None:
        self._file += 1
        self.steps = 0  # charged to the file; the evaluator adds to it
        self.is_too_deep = False
        self.need = 0  # the call depth that the result being computed has needed; the evaluator raises it
        self.inputs: set[str] = set()  # behind all that was asked for this file
        self.read = self.inputs.add
        self._private: dict[Hashable, _Entry] = {}
        self._open: dict[Hashable, _Entry] = {}  # unfinished, or finished inside an unfinished cycle
        self._open_bits = 0
        self._depth = 0
        self._steps_assigned = 0  # those of `steps` that belong to finished results
        self._current = _Entry(None, -1, self._file)
        self._current_parts: dict[_Entry, None] = {}

    @property
    def is_over_budget(self) -> bool:
        return self.steps > limits.FILE_STEPS

    @property
    def is_spent(self) -> bool:
        """The reserve too."""
        return self.steps > limits.FILE_STEPS + limits.RESERVE_STEPS

    def at_hand(self, key: Hashable) -> Any:
        """`get` for a result that this file has already used, and that rests on no cycle; otherwise None."""
        entry = self._shared.get(key)
        if entry is None or entry.charged_to != self._file or entry.cycles:
            return None
        self._current_parts[entry] = None
        return entry.value

    def get(self, key: Hashable, compute: Callable[[], T], fallback: T, is_optional: bool = False) -> T:
        """`fallback` is for a cycle and for a limit. An optional result is the first kind to go when steps run out."""
        entry = self._open.get(key) or self._finished(key) or self._new(key, compute, fallback, is_optional)
        return self._used(entry, fallback)

    def get_at(
        self, key: Hashable, depth: int, cost: int, compute: Callable[[], T], fallback: T, is_optional: bool = False
    ) -> T:
        """As `get`, for a result that is computed with `depth` left, which is `cost` less than its asker has."""
        entry = self._at_any_depth.get(key)
        if entry is None or entry.need > depth or not (entry.charged_to == self._file or self._borrow(entry)):
            exact = key, depth
            entry = self._open.get(exact) or self._finished(exact) or self._new(exact, compute, fallback, is_optional)
            if entry is None or entry.lowest != _FINISHED or entry.cycles or entry.need > depth:
                self.need = WHOLE_DEPTH
                return self._used(entry, fallback)
            if self._shared.get(exact) is entry:
                self._at_any_depth[key] = self._shared.pop(exact)
        if entry.need + cost > self.need:
            self.need = entry.need + cost
        return self._used(entry, fallback)

    def _used(self, entry: _Entry | None, fallback: T) -> T:
        if entry is None:
            return fallback
        asker = self._current
        self._current_parts[entry] = None
        if entry.lowest < asker.lowest:
            asker.lowest = entry.lowest
        if entry.cycles:
            asker.cycles = asker.cycles | entry.cycles if asker.cycles else entry.cycles
        value: T = entry.value
        if value is _TANGLED:
            raise TangleError
        return value

    def _finished(self, key: Hashable) -> _Entry | None:
        entry = (self._private and self._private.get(key)) or self._shared.get(key)
        if entry is None or (self._open_bits and entry.cycles & self._open_bits):
            return None
        return entry if entry.charged_to == self._file or self._borrow(entry) else None

    def _borrow(self, entry: _Entry) -> bool:
        """Charges the file for another file's result and its parts, unless computing them would reach a limit."""
        file, steps, levels, most = self._file, self.steps, limits.NESTING - self._depth, limits.FILE_STEPS
        if self.is_too_deep or steps > most:
            return False
        charged, stack = [], [iter((entry,))]
        while stack:
            for part in stack[-1]:
                if part.charged_to != file:
                    part.charged_to = file
                    charged.append(part)
                    steps += part.steps
                    if steps > most or len(stack) > levels:
                        for refunded in charged:
                            refunded.charged_to = 0
                        return False
                    if part.parts:
                        stack.append(iter(part.parts))
                        break
            else:
                stack.pop()
        self._steps_assigned += steps - self.steps
        self.steps = steps
        self.inputs.update(*[part.inputs for part in charged])
        return True

    def _new(self, key: Hashable, compute: Callable[[], T], fallback: T, is_optional: bool) -> _Entry | None:
        if self.steps > limits.FILE_STEPS and (is_optional or self.is_spent):
            return None
        if self._depth >= limits.NESTING:
            self.is_too_deep = True
            return None
        unfinished, open_bits = self._open, self._open_bits
        inputs: set[str] = set()
        position, unassigned = len(unfinished), self.steps - self._steps_assigned
        entry = unfinished[key] = _Entry(fallback, position, self._file)
        if bit := self._bits.get(key):
            self._open_bits |= 1 << bit
        asker = self._current, self.read, self._current_parts, self.need
        self._current, self.read, self._current_parts, self.need = entry, inputs.add, {}, 0
        self._depth += 1
        self.steps += limits.RESULT_STEPS
        try:
            entry.value = compute()
        except TangleError:
            entry.value = _TANGLED
        finally:  # a file that fails still rests on what it read
            self.inputs |= inputs
        self._depth -= 1
        entry.steps = self.steps - self._steps_assigned - unassigned
        self._steps_assigned += entry.steps
        self.steps_computed += entry.steps + entry.cycles.bit_length() // _BITS_A_STEP
        entry.inputs, entry.parts, entry.need = tuple(inputs), tuple(self._current_parts), self.need
        self._current, self.read, self._current_parts, self.need = asker
        if entry.lowest == position:
            while len(unfinished) > position + 1:
                entry.cycles |= 1 << self._bits.setdefault(unfinished.popitem()[0], len(self._bits) + 1)
            unfinished.popitem()
            self._open_bits, entry.lowest = open_bits, _FINISHED
            (self._private if self.is_too_deep or self.steps > limits.FILE_STEPS else self._shared)[key] = entry
        elif self._gives_up and len(unfinished) - entry.lowest > limits.CYCLE_RESULTS:
            entry.value = _TANGLED
        return entry
