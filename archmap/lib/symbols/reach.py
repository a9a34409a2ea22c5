"""Which tests can run a piece of code, by which chain, and how likely each is to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_

from msgspec import Struct

from archmap.lib.symbols.states import States
from archmap.lib.symbols.steps import IN_FULL, ON_IMPORT, UNIT_LENGTH

_GOALS_MEASURED = 100
_WAYS = (ON_IMPORT, IN_FULL)


class Reached(Struct, frozen=True):
    chains: dict[str, list[str]]
    distances: dict[str, float]
    targets: frozenset[str]  # those that some root reaches


class Reach:
    def __init__(self, states: States, targets: Iterable[str]) -> None:
        """The states must be settled, with the targets among them, before anything is asked."""
        self._states = states
        self._targets = [states.number(node) for node in targets]

    def reached(self) -> Reached:
        chains, bits, names = self.chains(), self._states.bits, self._states.names
        targets = (names[number] for number in self._targets if any(bits[2 * number + way] for way in _WAYS))
        return Reached(chains, self._distances(chains), frozenset(targets))

    def chains(self) -> dict[str, list[str]]:
        """For each root that reaches a target: the nodes of a shortest way, from the target back."""
        states = self._states
        onward, chains = self._searched(), dict[str, list[str]]()
        for state, position in states.roots.items():
            bit, nodes = 1 << position, []
            while (step := next((step for step in onward.get(state, ()) if step[0] & bit), None)) is not None:
                nodes.append(states.names[state // 2])
                state = step[1]
            if nodes:
                chains[nodes[0]] = nodes[::-1]
        return chains

    def _searched(self) -> dict[int, list[tuple[int, int]]]:
        """Breadth first, for all roots at once. Gives each state's next ones, with the roots that go there; -1 ends."""
        bits, before, roots = self._states.bits, self._states.before, self._states.roots
        frontier = {2 * number + way: bits[2 * number + way] for number in self._targets for way in _WAYS}
        onward = {state: [(wanted, -1)] for state, wanted in frontier.items()}
        unseen, root_states = dict.fromkeys(frontier, 0), set(roots)
        missing = reduce(or_, frontier.values(), 0)
        while frontier:
            missing &= ~sum(frontier[state] & 1 << roots[state] for state in root_states.intersection(frontier))
            current, frontier = frontier, {}
            for state, wanted in current.items():  # the roots that are one step away need no wider search
                for root in root_states.intersection(before[state][0]) if wanted & missing else ():
                    if own := wanted & missing & 1 << roots[root]:
                        missing ^= own
                        onward.setdefault(root, []).append((own, state))
            for state, wanted in current.items():
                if not (wanted := wanted & missing):
                    continue
                plain, guarded = before[state]
                steps = [(source, wanted) for source in plain]
                steps += [(source, wanted & (bits[one] | bits[other])) for source, one, other in guarded]
                for source, passing in steps:
                    if new := passing and passing & (left := unseen[source] if source in unseen else bits[source]):
                        unseen[source] = left ^ new
                        frontier[source] = frontier.get(source, 0) | new
                        onward.setdefault(source, []).append((new, state))
        return onward

    def _distances(self, roots: Collection[str]) -> dict[str, float]:
        """Of the nearest of these roots. Dijkstra's method, backwards, and with no regard to conditions."""
        near, names = self._states.near, self._states.names
        goals = {state // 2 for state in self._states.roots if names[state // 2] in roots}
        found: dict[str, float] = {}
        done: set[int] = set()
        pending = defaultdict(set[int], {0: set(self._targets)})  # by distance
        while pending and len(found) < min(len(goals), _GOALS_MEASURED):
            nodes = pending.pop(distance := min(pending)) - done
            done |= nodes
            found |= {names[node]: distance / UNIT_LENGTH for node in nodes & goals}
            for node in nodes:
                for length, users in near[node].items():
                    pending[distance + length].update(users)
        return found
