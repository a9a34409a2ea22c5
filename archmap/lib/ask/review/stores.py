"""Stores and columns that came, went or changed."""

from collections.abc import Iterator

from archmap.lib.model.design import Design, StoreDesign
from archmap.lib.model.review import ARROW, ReviewFinding

_DECLARED_KINDS = ("table", "collection")  # one that the project only used is not gone when that use is
_SAME_TYPES = {"int": "integer", "bool": "boolean", "str": "string", "bytes": "largebinary", "decimal": "numeric"}


def store_findings(before: Design, after: Design) -> Iterator[ReviewFinding]:
    old, new = ({(store.name, store.kind): store for store in side.stores} for side in (before, after))
    for key, store in (old | new).items():
        if key not in new:
            if store.file or store.kind not in _DECLARED_KINDS:
                yield ReviewFinding("store-removed", store.name, store.kind, store.file)
        elif key not in old:
            columns = f" ({', '.join(store.columns)})" if store.columns else ""
            yield ReviewFinding("store-added", store.name, store.kind + columns, store.file, store.line)
        elif old[key].file and not store.file:  # code still uses it, though nothing defines it
            yield ReviewFinding("store-removed", store.name, store.kind, old[key].file)
        elif old[key].columns and store.columns:
            yield from _columns(old[key], store)


def _columns(old: StoreDesign, new: StoreDesign) -> Iterator[ReviewFinding]:
    for name, description in (old.columns | new.columns).items():
        subject, was = f"{new.name}.{name}", old.columns.get(name)
        if name not in new.columns:
            yield ReviewFinding("column-removed", subject, description, new.file, new.line)
        elif was is None:
            yield ReviewFinding("column-added", subject, description, new.file, new.line)
        elif _plainly(was) != _plainly(description):
            yield ReviewFinding("column-changed", subject, f"{was}{ARROW}{description}", new.file, new.line)


def _plainly(description: str) -> tuple[str, str]:
    kind, _, constraints = description.partition(", ")
    return _SAME_TYPES.get(kind.lower(), kind.lower()), constraints
