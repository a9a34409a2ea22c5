"""Searches along calls, up or down. The steps that they find are kept, since one search can cross most of a project."""

from collections.abc import Callable, Iterable, Sequence, Set

from msgspec import Struct, msgpack

from archmap.lib.symbols.calls import Calls

_NODES = msgpack.Decoder(list[str])


class _Steps(Struct, frozen=True, array_like=True, gc=False):
    onward: bytes
    evaluated: Sequence[str]  # the evaluator's calls at the time
    consulted: bytes  # the other nodes that decided it


KnownSteps = dict[str, _Steps]


class Walk:
    def __init__(
        self,
        calls: Calls,
        onward: Callable[[str], Iterable[str]],
        evaluated: Callable[[str], Sequence[str]],
        known: KnownSteps,
    ) -> None:
        self._calls, self._onward, self._evaluated = calls, onward, evaluated
        self.known, self.has_forgotten, self.learnt = known, False, 0

    def forget(self, nodes: Set[str], files: Set[str]) -> None:
        for node, steps in list(self.known.items()) if nodes or files else ():
            if any(n in nodes or n.partition("::")[0] in files for n in (node, *_NODES.decode(steps.consulted))):
                del self.known[node]
                self.has_forgotten = True

    def closure(self, starts: Iterable[str]) -> set[str]:
        found = fresh = set(starts)
        while fresh:
            fresh = set().union(*map(self._next, fresh)) - found
            found |= fresh
        return found

    def _next(self, node: str) -> list[str]:
        calls, steps = self._calls, self.known.get(node)
        evaluated, is_lasting = list(self._evaluated(node)), node not in calls.graph.passing
        if steps and is_lasting and steps.evaluated == evaluated:
            return _NODES.decode(steps.onward)
        calls.consulted.clear()
        onward = list(set(self._onward(node)))
        if is_lasting:
            self.known[node] = _Steps(msgpack.encode(onward), evaluated, msgpack.encode(calls.consulted - {node}))
            self.learnt += 1
        return onward
