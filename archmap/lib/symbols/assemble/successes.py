"""The statuses with which a route succeeds."""

from collections.abc import Iterator
from functools import cache

from archmap.lib.languages.registry import PYTHON, language_at
from archmap.lib.model import code
from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import Called, Endpoint, Exit, Succeeds
from archmap.lib.model.index import file_of, symbol_of
from archmap.lib.symbols.assemble.flows import Reach

_HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "ANY")
_HELPER_DEPTH = 2
_USUAL = 0  # as `Succeeds` has it


class Successes:
    def __init__(self, facts: Facts, reach: Reach) -> None:
        self._reach = reach
        self._bodies = cache(
            lambda path: {
                node.name: node.body for node in code.definitions(facts.code(path)) if type(node) is code.Function
            }
        )

    def of(self, method: str, endpoint: Endpoint) -> tuple[int, ...]:
        """Nothing where a library's handler decides. Without a sign of another status, the route's own, or else 200."""
        if method not in _HTTP_METHODS or not endpoint.handler:
            return ()
        found = set(self._given(endpoint.handler, _HELPER_DEPTH))
        usual = endpoint.success_codes or (200,)
        if not found or _USUAL in found or (not found.issuperset(usual) and self._returns_data(endpoint.handler)):
            found.update(usual)
        return tuple(sorted(found - {_USUAL}))

    def _given(self, function: str, depth: int) -> Iterator[int]:
        """A helper's count where the function returns what the helper made, or gives no status itself."""
        notes = self._reach.notes(function)
        own = [(note.finding.status, note.line) for note in notes if type(note.finding) is Succeeds]
        yield from (status for status, _ in own)
        lines = {line for _, line in own}
        is_by_return = language_at(file_of(function)) is PYTHON
        for note in notes if depth else ():
            is_call = type(note.finding) is Called and note.finding.mode not in ("dependency", "background")
            if is_call and type(note.finding) is Called and (note.line in lines or not (own or is_by_return)):
                yield from self._given(note.finding.function, depth - 1)

    def _returns_data(self, function: str) -> bool:
        """Whether it also returns something that is no response, which then takes the route's own status."""
        if language_at(file_of(function)) is not PYTHON:
            return False
        told = {note.line for note in self._reach.notes(function) if isinstance(note.finding, Succeeds | Exit)}
        steps = code.statements(self._bodies(file_of(function)).get(symbol_of(function), ()))
        return any(type(step) is code.Return and step.line not in told for step in steps)
