"""For report 03: what each store is built from."""

from collections.abc import Iterator

from archmap.lib.graph import components
from archmap.lib.model.index import Index
from archmap.lib.model.lineage import Derivation
from archmap.lib.render.language import Translator
from archmap.lib.render.markdown import Markdown
from archmap.lib.render.mermaid import Flowchart, wrapped

_DIAGRAM_EDGES = 45


def lineage_runs(index: Index, _: Translator) -> Iterator[tuple[Markdown, list[Derivation]]]:
    """Sources first, in runs that are small enough for one diagram each."""
    built: dict[str, list[Derivation]] = {}
    for derivation in (derivation for derivation in index.lineage.derivations if derivation.sources):
        built.setdefault(derivation.store, []).append(derivation)
    sources = {store: sorted({name for found in own for name in found.sources}) for store, own in built.items()}
    ends = sorted(sources.keys() - {name for names in sources.values() for name in names})
    ordered = components({store: sources[store] for store in (*ends, *sources)})
    run: list[str] = []
    for store in (store for members in ordered for store in members if store in built):
        if run and sum(len(sources[name]) for name in (*run, store)) > _DIAGRAM_EDGES:
            yield _chart(run, sources, _), [found for name in run for found in built[name]]
            run = []
        run.append(store)
    if run:
        yield _chart(run, sources, _), [found for name in run for found in built[name]]


def _chart(stores: list[str], sources: dict[str, list[str]], _: Translator) -> Markdown:
    chart = Flowchart(_)
    for store in stores:
        for source in sources[store]:
            for name in (source, store):
                chart.node(name, *wrapped(name, 34), shape="store", colour="green" if name in stores else "grey")
            chart.edge(source, store)
    return chart.markdown()
