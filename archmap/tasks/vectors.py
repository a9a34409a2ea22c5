"""Tasks from the index to vector_cache.json."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from archmap.lib.ask.requirement.embedders import HASH, HASHING, Choice
from archmap.lib.model.keeper import digest_of
from archmap.lib.store.cache import Cached
from archmap.lib.store.formats import VECTOR_CACHE
from archmap.tasks.declare import Declaration
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, INDEX

if TYPE_CHECKING:
    from archmap.lib.ask.requirement.vectors import Similarity

MODULE_TEXTS = Cached("module_texts", dict[str, str])


@lru_cache(maxsize=1)  # a run loads its model once
def embedder_of(run: Run) -> Choice:
    return Choice(run.settings.embedder, run.root, run.request.working_folder)


def module_texts(run: Run) -> None:
    """Describe each module by its names and docs."""
    from archmap.lib.ask.requirement import vectors

    modules, files = {module.module_id: module for module in run.load(INDEX).modules}, run.load(FACTS).tags
    tags = {id: digest_of(module, [files[path] for path in module.paths]) for id, module in modules.items()}
    texts = run.keeper.rows("module_words", str, tags, lambda id: vectors.module_text(modules[id], run.facts))
    run.save(MODULE_TEXTS, texts.every())


def vector_cache(run: Run) -> None:
    """Write vector_cache.json: a vector for each module."""
    from archmap.lib.ask.requirement.vectors import refreshed
    from archmap.lib.store.prediction import read_vectors, write_vectors

    known, choice = read_vectors(run.folder), embedder_of(run)
    write_vectors(run.folder, refreshed(run.load(MODULE_TEXTS), None if run.ignores_caches else known, choice))
    if choice.fallback and not (known and known.embedder == HASH):
        run.warn([choice.fallback])


def similarity(run: Run, text: str, keywords: Sequence[str]) -> "Similarity":
    """How close a requirement is to each module, by the embedder that made the modules' vectors."""
    from archmap.lib.ask.requirement import vectors
    from archmap.lib.store.prediction import read_vectors

    known, choice, texts = read_vectors(run.folder), embedder_of(run), run.load(MODULE_TEXTS)
    assert known is not None
    embedder = HASHING if known.embedder == HASH else choice.load()
    if embedder.name != known.embedder:  # the default model loaded once, and no longer does
        run.warn(filter(None, [choice.fallback]))
        known = vectors.refreshed(texts, None, choice)
    return vectors.similarity(text, keywords, texts, known, embedder)


TASKS = (
    Declaration("module_texts", module_texts, reads=[FACTS, INDEX], writes=[MODULE_TEXTS]),
    Declaration(
        "vector_cache", vector_cache, reads=[MODULE_TEXTS], writes=[VECTOR_CACHE], key=lambda run: embedder_of(run).name
    ),
)
