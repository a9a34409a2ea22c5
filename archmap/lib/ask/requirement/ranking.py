"""Weighs what speaks for each file, and turns that into its chance of being the one to change.

benchmarks/fit_ranking.py fits the weights; docs/requirements.md says on what.
"""

from collections.abc import Mapping
from math import exp, log1p
from operator import mul
from typing import NamedTuple

from archmap.lib.ask.requirement.links import best_neighbours
from archmap.lib.ask.requirement.pointers import Pointers, strongest
from archmap.lib.ask.requirement.query import Query
from archmap.lib.ask.requirement.scores import Scores
from archmap.lib.ask.requirement.search import Search, WordMatch
from archmap.lib.ask.requirement.tables import named_tables
from archmap.lib.ask.requirement.term_index import FIRST_SCOPE
from archmap.lib.ask.requirement.testing import votes
from archmap.lib.ask.requirement.ticket import Ticket
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.index import Index


class Signals(NamedTuple):
    words: float  # 1 for the best file, or more for one that is named outright
    place: float  # up to 1 for a path, a frame or a route, which say more than a name or a quotation
    tests: float  # counts in a ticket, but not in one line
    neighbour: float  # counts in one line, but not in a ticket
    size: float  # likewise: one line says too little to single out a small file
    seldom_edited: float


WEIGHTS = Signals(words=6.26, place=1.91, tests=2.54, neighbour=1.23, size=0.58, seldom_edited=-1.95)
_SELDOM_EDITED = {"migration": 1.0, "catalogue": 1.0, "aside": 0.5}
_OUTRIGHT = 1.25  # not fitted: against 1 for the file with the best words
_VECTOR = 0.1  # not fitted: a module's vector only settles a tie, or speaks where no word does
_ENOUGH_OF_A_LINE, _ENOUGH_OF_A_PAGE = 0.25, 0.15  # of the most that the words could score
_NAMED_ENOUGH = 0.75


class Evidence:
    def __init__(self, ticket: Ticket, query: Query, search: Search, index: Index, imports: ImportGraph) -> None:
        pointers = Pointers(ticket, search, index.apis, named_tables(ticket, query.title, index.storages))
        self.query, self.search, self.pointers = query, search, pointers
        self.words: WordMatch = search.match(query.concepts)
        self.named = strongest(pointers.all)
        self._length = ticket.length
        self._places = strongest(pointers.places)
        self._votes = votes(self.words.tests, search, imports) if self._length else {}
        self._neighbours = best_neighbours(self.words.files, search.places, imports)

    @property
    def files(self) -> list[str]:
        """Those that hold a word of the requirement, or that it names."""
        return list(self.words.files | self.named)

    def signals(self, path: str) -> Signals:
        file, place = self.search.index[path], self._places.get(path, 0)
        return Signals(
            words=max(self.words.files.get(path, 0), _OUTRIGHT * self.named.get(path, 0)),
            place=place,
            tests=self._length * self._votes.get(path, 0),
            neighbour=(1 - self._length) * self._neighbours.get(path, 0),
            size=(1 - self._length) * log1p(sum(file.lengths[FIRST_SCOPE:])),
            seldom_edited=_SELDOM_EDITED.get(file.kind, 0) * (1 - place),
        )

    def strength(self, path: str) -> float:
        """1 when a file answers enough of the requirement, whatever the other files do."""
        enough = _ENOUGH_OF_A_LINE + self._length * (_ENOUGH_OF_A_PAGE - _ENOUGH_OF_A_LINE)
        found = max(self.search.coverage(self.words, path) / enough, self.named.get(path, 0) / _NAMED_ENOUGH)
        return min(1.0, found) ** 2


def shares(signals: Mapping[str, Signals], nearness: Scores, weights: Signals) -> Scores:
    """They add up to 1."""
    odds = {path: exp(sum(map(mul, weights, own)) + _VECTOR * nearness.get(path, 0)) for path, own in signals.items()}
    total = sum(odds.values())
    return {path: own / total for path, own in odds.items()}
