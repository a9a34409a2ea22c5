"""Where a store or a column comes from, and what it feeds."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from archmap.lib.graph import reverse
from archmap.lib.model.answers import Match
from archmap.lib.model.index import Index, Storage, file_of
from archmap.lib.model.lineage import Derivation

if TYPE_CHECKING:
    from archmap.lib.sql.column_lineage import Traced

_MAX_DEPTH = 25  # of views that are opened to learn what a `*` stands for


class Lineages:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._stores = {store.name: store for store in index.storages}
        self._traced: dict[Derivation, Traced] = {}
        self._depth = 0
        self._building: dict[str, list[Derivation]] = {}
        for derivation in index.lineage.derivations:
            self._building.setdefault(derivation.store, []).append(derivation)

    @cached_property
    def _fed(self) -> dict[str, list[str]]:
        return reverse({store.name: store.derived_from for store in self._index.storages})

    def of_store(self, match: Match, store: Storage) -> Match:
        return replace(
            match,
            columns=tuple(self.columns(store)),
            derived_from=store.derived_from,
            feeds=tuple(self._children(store)),
        )

    def columns(self, store: Storage) -> list[str]:
        """Those that are declared, and those of its query."""
        declared = {field.name.lower(): field.name for field in store.fields}
        traced = (name for derivation in self._derivations(store) for name in self._trace(derivation).columns)
        return [*declared.values(), *dict.fromkeys(name for name in traced if name not in declared)]

    def named_columns(self, store: Storage) -> list[str]:
        """Also those that only the queries downstream show."""
        known = self.columns(store)
        later = (self._trace(d) for child in self._children(store) for d in self._building[child])
        sources = (source for traced in later for column in traced.columns.values() for source in column.sources)
        taken = {name for table, name in sources if table == _bare(store.name)}
        return known + sorted(taken - {*map(str.lower, known)})

    def of_column(self, match: Match, store: Storage) -> Match:
        name = match.id.rpartition(".")[2].lower()
        sources, feeds, untraced = set[str](), set[str](), set[str]()
        for derivation in self._derivations(store):
            traced, tables = self._trace(derivation), {_bare(source): source for source in derivation.sources}
            column = traced.columns.get(name)
            passed = [(table, name) for table in traced.passes_on if len(traced.passes_on) == 1]
            sources.update(
                f"{tables.get(table, table)}.{part}" for table, part in (column.sources if column else passed)
            )
            if not (column.is_complete if column else traced.is_complete and len(traced.passes_on) < 2):
                untraced.add(store.name)
        own = (_bare(store.name), name)
        for derivation in (
            d for child in self._children(store) for d in self._building[child] if store.name in d.sources
        ):
            traced = self._trace(derivation)
            fed = [other for other, column in traced.columns.items() if own in column.sources]
            feeds.update(f"{derivation.store}.{other}" for other in (*fed, *[name] * (own[0] in traced.passes_on)))
            if not traced.is_complete or not all(column.is_complete for column in traced.columns.values()):
                untraced.add(derivation.store)
        return replace(match, derived_from=(*sorted(sources),), feeds=(*sorted(feeds),), untraced=(*sorted(untraced),))

    def _derivations(self, store: Storage) -> list[Derivation]:
        return self._building.get(store.name, []) if self._stores[store.name] is store else []

    def _children(self, store: Storage) -> list[str]:
        """Of namesakes, each feeds what depends on its own file."""
        children = self._fed.get(store.name, [])
        if sum(other.name == store.name and other.kind == store.kind for other in self._index.storages) == 1:
            return children
        users = {d.file for d in self._index.lineage.dependencies if file_of(d.upstream) == store.file}
        return [child for child in children if self._stores[child].file in users]

    def _trace(self, derivation: Derivation) -> "Traced":
        from archmap.lib.sql.column_lineage import UNTRACED, trace

        if derivation not in self._traced:
            self._traced[derivation] = UNTRACED  # for a cycle
            tables = {_bare(name): name for name in derivation.sources}
            self._depth += 1
            own = [field.name.lower() for field in self._stores[derivation.store].fields]
            if derivation.query and self._depth < _MAX_DEPTH:
                self._traced[derivation] = trace(
                    derivation.query, lambda name: self._all_columns(tables.get(name)), own
                )
            self._depth -= 1
        return self._traced[derivation]

    def _all_columns(self, name: str | None) -> list[str]:
        """None unless all are known."""
        store = self._stores.get(name or "")
        if store is None:
            return []
        if store.fields and not store.is_only_described:
            return [field.name.lower() for field in store.fields]
        traces = [self._trace(derivation) for derivation in self._derivations(store)]
        is_known = all(traced.is_complete and not traced.passes_on for traced in traces)
        return [column for traced in traces for column in traced.columns] if is_known else []


def _bare(name: str) -> str:
    return name.rpartition(".")[2].lower()
