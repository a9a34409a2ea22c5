"""Each module's text, and the vectors that are kept for them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from archmap.lib.ask.requirement.embedders import HASH, HASHING, Choice, Embedder, cosines
from archmap.lib.ask.requirement.scores import Scores, relative
from archmap.lib.model.facts import Facts
from archmap.lib.model.index import Module
from archmap.lib.model.prediction import ModuleVector, VectorCache

_TEXT_LENGTH = 4_000
_LEAST_COSINE = 0.3
_LEAST_HASHED_COSINE = 0.15
_GIBBERISH = "zorb qwex flim vutz plonk"  # a model finds any nonsense close to a module with cryptic names
_OVER_CHANCE = 0.22
_MODEL_WEIGHT = 0.5  # beside the hashed names, which tell neighbouring modules apart better
_RECIPE = 1  # raise it when a text would get another vector from the same embedder


class Similarity(NamedTuple):
    cosines: Mapping[str, float]  # by module id
    least: float  # the cosine below which a module is not close
    beyond_chance: set[str]  # the modules whose vector can be believed though they share no word
    nearness: Scores  # by module id, for ranking its files


def module_text(module: Module, facts: Facts) -> str:
    """Names and docs, the most telling first. Bodies are left out, so that most edits need no new vector."""
    files = (name.rpartition(".")[0] for name in module.files)
    symbols = (symbol.name for path in module.paths for symbol in facts.symbols(path) if "." not in symbol.name)
    names = dict.fromkeys(name for name in (*files, *symbols) if not name.startswith("_"))
    opening, *other_docs = dict.fromkeys((module.responsibility, *(facts.outline(path).doc for path in module.paths)))
    parts = (module.module_path.strip("./"), opening, ", ".join(names), *other_docs)
    return "\n".join(filter(None, parts))[:_TEXT_LENGTH]


def refreshed(texts: Mapping[str, str], known: VectorCache | None, choice: Choice) -> VectorCache:
    """Embeds the texts that have no vector yet, and loads the embedder only if there is one."""
    name = choice.name
    kept = _still_valid(texts, known, name)
    if len(kept) < len(texts):
        name, embed = choice.load()
        kept = _still_valid(texts, known, name)
        for module_id, text in texts.items():
            if module_id not in kept:
                vector = embed(text)
                kept[module_id] = ModuleVector(_digest(name, text, vector), vector)
    return VectorCache(name, dict(sorted(kept.items())))


def similarity(
    text: str, keywords: Sequence[str], texts: Mapping[str, str], known: VectorCache, embedder: Embedder
) -> Similarity:
    """A model reads the requirement as written; hashing needs its words in English."""
    stored = {name: entry.vector for name, entry in known.modules.items()}
    hashed = stored if embedder.name == HASH else {name: HASHING.embed(texts[name]) for name in stored}
    by_names = _to_modules(HASHING.embed(" ".join(keywords)), hashed)
    nearness = _nearness(by_names)
    if embedder.name == HASH:
        return Similarity(by_names, _LEAST_HASHED_COSINE, set(), nearness)
    found, chance = (_to_modules(embedder.embed(words), stored) for words in (text, _GIBBERISH))
    beyond_chance = {name for name in found if found[name] - chance[name] >= _OVER_CHANCE}
    blended = {name: nearness[name] + _MODEL_WEIGHT * by_meaning for name, by_meaning in _nearness(found).items()}
    return Similarity(found, _LEAST_COSINE, beyond_chance, blended)


def _to_modules(vector: str, modules: Mapping[str, str]) -> Scores:
    return dict(zip(modules, cosines(vector, list(modules.values())), strict=True))


def _nearness(found: Scores) -> Scores:
    return relative({name: max(0, cosine) for name, cosine in found.items()})


def _still_valid(texts: Mapping[str, str], known: VectorCache | None, embedder: str) -> dict[str, ModuleVector]:
    return {
        module_id: entry
        for module_id, entry in (known.modules if known else {}).items()
        if module_id in texts and entry.digest == _digest(embedder, texts[module_id], entry.vector)
    }


def _digest(embedder: str, text: str, vector: str) -> str:
    return xxh3_64_hexdigest(f"{embedder}\0{text}\0{vector}".encode(errors="replace"), _RECIPE)
