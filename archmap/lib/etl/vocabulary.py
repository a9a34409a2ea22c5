"""The words by which pipelines name their steps, and the layer that each points to."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_INVARIANT = ("ss", "us", "is", "as", "series", "news", "analytics")


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _by_word(**layers: str) -> dict[str, str]:
    return {word: layer for layer, listed in layers.items() for word in listed.split()}


# What a function does, when its name holds one of these; the first one counts.
VERBS = _by_word(
    PREP="clean cleanse sanitize sanitise normalize normalise preprocess standardize standardise transform enrich"
    " extract parse fetch read download scrape crawl dedup dedupe deduplicate filter convert aggregate impute redact"
    " anonymize anonymise mask strip remove drop fill merge join flatten pivot reshape prepare ocr",
    CHUNK="chunk chunkify split segment partition tokenize tokenise",
    VEC="embed vectorize vectorise",
    CHECK="validate verify check reconcile audit assert compare",
    STORE="store save write upsert insert persist export upload publish truncate purge",
    RETRY="retry backoff retrying",
    ORCH="orchestrate schedule",
)
# What a function makes, after a verb such as `generate`; also what a class or a file is about.
NOUNS = _by_word(
    PREP="cleaner cleaning normalizer normalization preprocessor preprocessing transformer transformation enricher"
    " enrichment extractor extraction parser reader scraper crawler",
    CHUNK="chunk chunker chunking splitter splitting segmenter",
    VEC="embedding embedder vector vectorizer vectorization encoder",
    CHECK="validator validation checker quality reconciler reconciliation consistency integrity",
    STORE="loader writer storage sink exporter uploader repository indexer",
    RETRY="retrier",
    ORCH="pipeline orchestrator workflow dag scheduler runner etl job",
)
# Of a task that has no function: words of its kind or name that say only when others run, or that it moves data.
PACERS = _set("empty dummy sensor marker trigger branch circuit start begin end finish done wait email slack notify")
MOVERS = _set("to load copy transfer snapshot stage")
MAKERS = _set("generate create make build compute calculate get encode")
# These say only that the step happens: its class, its file or what it calls tells the layer.
RUNNERS = _set("run main process execute apply handle call start ingest sync do etl pipeline")
WRITERS = _set("create delete drop update clear recreate upsert add index refresh")
SAMPLES = _set("data dataset train test validation")  # split for a model, not into chunks
REMOVERS = _set("clean cleanse remove drop dedup dedupe deduplicate prepare")
STORES = _set("collection table index partition bucket database db warehouse")
SOURCES = _set("from file document doc csv json pdf excel raw source input corpus dataset")
# Plumbing, by a function's first word, by any word of it, and by its file or class.
IDLE_VERBS = _set(
    "is has set to as by log print show display format setup teardown close connect disconnect init initialize"
    " initialise configure register list test search query"
)
IDLE_WORDS = _set(
    "config configuration setting yaml env logger logging health healthcheck arg argument connection credential stat"
    " exist banner environment"
)
IDLE_OBJECTS = _set("sql query statement time date count id name status path url engine client session")
IDLE_HOMES = _set("config configuration setting logger logging log constant exception")
FILLERS = _set("a an and as by for from in into of on or the to with")


def words_of(name: str) -> list[str]:
    return [singular(word.lower()) for word in _WORD.findall(name)]


def spelled_out(name: str) -> str:
    words = " ".join(word if word.isupper() else word.lower() for word in re.findall(rf"\d+|{_WORD.pattern}", name))
    return words[:1].upper() + words[1:]


def singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or (word.endswith(_INVARIANT) and word != "schemas"):
        return word
    if word.endswith("ies") and word not in ("movies", "cookies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("sses", "xes", "tches", "shes", "rches", "nches", "statuses")) else word[:-1]
