"""`--list`: the kinds that the index holds."""

from collections.abc import Callable, Iterator

from archmap.lib.model.answers import Item
from archmap.lib.model.index import Api, Index, file_of
from archmap.lib.model.symbols import public_id


def _route(api: Api) -> Item:
    return Item(api.key, api.file, api.line, api.handler)


def _stores(index: Index) -> Iterator[Item]:
    return (Item(store.name, store.file, store.line, store.kind) for store in index.storages)


def _entry_points(index: Index) -> Iterator[Item]:
    for entry in index.entry_points:
        detail = " ".join(filter(None, (entry.kind, entry.name, entry.detail)))
        yield Item(public_id(entry.function), file_of(entry.function), entry.line, detail)


def _environment(index: Index) -> Iterator[Item]:
    first = {use.name: use for use in reversed(index.env_uses)}
    return (Item(name, file_of(use.function), use.line) for name, use in sorted(first.items()))


FROM_INDEX: dict[str, Callable[[Index], Iterator[Item]]] = {
    "routes": lambda index: map(_route, index.apis),
    "unguarded": lambda index: (_route(api) for api in index.apis if not api.guards),
    "stores": _stores,
    "entry-points": _entry_points,
    "env": _environment,
}
