"""Report 07: each store's shape and life cycle."""

from collections import Counter

from archmap.lib.model.index import Storage, StoreUse, file_of
from archmap.lib.model.problems import N_
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.mermaid import Flowchart
from archmap.lib.render.reports.areas import strongest
from archmap.lib.render.reports.atlas import OVERVIEW_NODES, Atlas

OPERATIONS = {
    "create": N_("create"),
    "read": N_("read"),
    "update": N_("update"),
    "write": N_("write"),
    "delete": N_("delete"),
}
_STAGES = {
    "create": N_("Created by"),
    "read": N_("Read by"),
    "update": N_("Updated by"),
    "write": N_("Written by"),
    "delete": N_("Deleted by"),
}
_KINDS = {
    "table": N_("table"),
    "collection": N_("collection"),
    "cache": N_("cache"),
    "queue": N_("queue"),
    "vector": N_("vector store"),
    "object": N_("object store"),
    "file": N_("file"),
}
_RELATIONS = {
    "many-to-one": N_("many to one"),
    "one-to-many": N_("one to many"),
    "one-to-one": N_("one to one"),
    "many-to-many": N_("many to many"),
}
_EDGES = 36


def view(atlas: Atlas, _: Translator) -> dict[str, object]:
    order = list(_KINDS)
    stores = sorted(atlas.index.storages, key=lambda store: (order.index(store.kind), store.name))
    routes: dict[str, list[str]] = {}
    for api in atlas.index.apis:
        for name in api.storages:
            routes.setdefault(name, []).append(api.key)
    return {
        "stores": stores,
        "names": {store.name for store in stores},
        "kinds": _KINDS,
        "relations": _RELATIONS,
        "routes": routes,
        "written": lambda store: _written(atlas, store),
        "life_cycle": _life_cycle,
        "diagram": _diagram(stores, _),
    }


def _life_cycle(store: Storage) -> list[tuple[str, list[StoreUse]]]:
    """For each operation that happens, the first place in each function."""
    uses: dict[str, dict[str, StoreUse]] = {operation: {} for operation in _STAGES}
    for use in sorted(store.uses):
        uses[use.operation].setdefault(use.function, use)
    return [(_STAGES[operation], list(found.values())) for operation, found in uses.items() if found]


def _written(atlas: Atlas, store: Storage) -> list[tuple[str, list[str]]]:
    """The columns that some code names as it creates a row, and as it changes one."""
    stages = ((N_("Columns set on creation"), ("create", "write")), (N_("Columns updated"), ("update", "write")))
    places = (
        (label, [(file_of(u.function), u.line) for u in store.uses if u.operation in kinds]) for label, kinds in stages
    )
    return [(label, columns) for label, own in places if (columns := atlas.columns.of(store.name, own))]


def _diagram(stores: list[Storage], _: Translator) -> Markdown:
    """The most related stores. An arrow leads from the one that holds a reference to the one that it names."""
    links: dict[tuple[str, str], bool] = {}
    for store in stores:
        for relation in store.relations:
            pair = (store.name, relation.target)
            pair = (pair[1], pair[0]) if relation.kind == "one-to-many" else pair
            if pair[0] != pair[1] and pair[::-1] not in links:
                links.setdefault(pair, relation.kind == "many-to-many")
    degrees = Counter(name for pair in links for name in pair)
    drawn = dict(degrees.most_common(OVERVIEW_NODES))
    # A link to a hub, such as the table of users, says the least.
    weights = {pair: -degrees[pair[1]] for pair in links if pair[0] in drawn and pair[1] in drawn}
    chart = Flowchart(_)
    for pair in strongest(weights, _EDGES):
        for name in pair:
            chart.node(name, name, shape="store", colour="green")
        chart.edge(*pair, dashed=links[pair])
    return chart.markdown() if weights else Markdown()
