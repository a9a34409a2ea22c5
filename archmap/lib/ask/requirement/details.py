"""Ranks what lies inside the matched files: functions, classes, routes and stores."""

from collections.abc import Collection, Iterable, Sequence

from archmap.lib.ask.requirement.ranking import Evidence
from archmap.lib.ask.requirement.routes import route_terms
from archmap.lib.ask.requirement.scores import Scores, keep_best, leading, relative
from archmap.lib.ask.requirement.terms import term_counts
from archmap.lib.model.facts import Symbol
from archmap.lib.model.index import Api, Index, Storage, file_of, function_id

_IN_A_NAME = 1.5  # against 1 for a word in the body
_NAME_OF_A_SYMBOL = 0.5  # against 1 for its text
_OUTRIGHT = 2.0
_SHARE_OF_THE_BEST = 0.4
_MOST_SYMBOLS = 12
_MOST_STORES = 12


class Details:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._worth: dict[str, dict[int, float]] = {}
        for place, concept in enumerate(evidence.query.concepts):
            for term, weight in concept.terms.items():
                self._worth.setdefault(term, {})[place] = weight * evidence.words.rarity[place]
        self._function_scores: Scores = {}

    def symbols(self, path: str, symbols: Sequence[Symbol]) -> list[Symbol]:
        """Those that the requirement names or that hold its words, the best first."""
        evidence, by_name = self._evidence, {symbol.name: symbol for symbol in symbols}
        texts = relative(evidence.search.scopes(evidence.words, path) | {"": 0})
        names = relative({name: self._weigh_name(term_counts(name.rpartition(".")[2])) for name in by_name})
        pointed: Scores = {}
        for pointer in evidence.pointers.all:
            if pointer.path == path and pointer.symbol:
                meant = [name for name in by_name if f".{name}".endswith(f".{pointer.symbol}")]
                for name in meant:
                    keep_best(pointed, name, pointer.strength / len(meant) ** 0.5)
        scores = {
            name: texts.get(name, 0) + _NAME_OF_A_SYMBOL * names[name] + _OUTRIGHT * pointed.get(name, 0)
            for name in names
        }
        self._function_scores |= {function_id(path, name): score for name, score in relative(scores).items()}
        return [by_name[name] for name in leading(scores, _SHARE_OF_THE_BEST)[:_MOST_SYMBOLS]]

    def routes(self, apis: Collection[Api], files: Scores) -> list[Api]:
        """By their path, their handler and their file. `symbols` has to have seen the files."""
        paths = relative({api.route: self._weigh_name(route_terms(api.route)) for api in apis})
        spelled = self._evidence.pointers.routes

        def score(api: Api) -> float:
            chance = max(files.get(api.file, 0), files.get(file_of(api.function), 0))
            return (paths[api.route] + self._function_scores.get(api.function, 0)) * chance

        return sorted(
            apis, key=lambda api: (api not in spelled, -score(api), api.route, api.method, api.file, api.line)
        )

    def stores(self, index: Index, files: Scores, functions: Collection[str], apis: Iterable[Api]) -> list[Storage]:
        """Those that the requirement names, and those that the matched functions and routes use."""
        files, outright = relative(files), [table.store for table in self._evidence.pointers.tables]
        reached: Scores = {}
        for api in apis:
            reached |= {name: max(reached.get(name, 0), files.get(api.file, 0)) for name in api.storages}
        stores = {f"{store.kind} {store.name}": store for store in index.storages}
        named = relative({key: self._named(store) for key, store in stores.items()})
        scores = {}
        for key, store in stores.items():
            users = (files.get(file_of(use.function), 0) for use in store.uses if use.function in functions)
            nearness = max(reached.get(store.name, 0), *users, files.get(store.file or "", 0) * named[key])
            scores[key] = named[key] + nearness
        others = [stores[key] for key in leading(scores, _SHARE_OF_THE_BEST) if stores[key] not in outright]
        return [*outright, *others[:_MOST_STORES]]

    def _named(self, store: Storage) -> float:
        fields = " ".join(field.name for field in store.fields)
        in_name = max(self._weigh_name(term_counts(name)) for name in (store.name, store.model))
        return _IN_A_NAME * in_name + self._weigh(term_counts(fields))

    def _weigh_name(self, terms: Collection[str]) -> float:
        """A name that says nothing else is the better match: `orders` before `order_item_notes`."""
        share = sum(term in self._worth for term in terms) / max(1, len(terms))
        return (1 + share / 2) * _IN_A_NAME * self._weigh(terms)

    def _weigh(self, terms: Iterable[str]) -> float:
        """Each concept counts once, for the surest of its terms."""
        best: dict[int, float] = {}
        for term in terms:
            for place, worth in self._worth.get(term, {}).items():
                best[place] = max(worth, best.get(place, 0))
        return sum(best.values())
