"""Module vectors, a requirement's result and its score. Each is written to its JSON file as it stands here."""

from typing import Literal

from msgspec import Struct

MatchSource = Literal["vector", "keyword", "route_keyword", "route_closure"]


class ModuleVector(Struct, frozen=True):
    digest: str  # of the module's text and this vector together, so a change to either shows
    vector: str


class VectorCache(Struct, frozen=True):
    embedder: str
    modules: dict[str, ModuleVector]


class FileTerms(Struct, frozen=True, array_like=True, gc=False):
    """How often each term, known by its number, occurs in a file."""

    digest: str
    length: int
    body: dict[int, int]
    symbols: dict[int, int]
    name: dict[int, int]
    folders: dict[int, int]


class FileMatch(Struct, frozen=True):
    file_path: str  # relative to the module
    functions: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    relevance: float = 0.0
    words: tuple[str, ...] = ()  # those of the requirement that it holds, the most telling first


class ModuleMatch(Struct, frozen=True):
    module_id: str
    module_path: str = ""
    files: tuple[FileMatch, ...] = ()
    route_to_files: dict[str, tuple[str, ...]] = {}
    keyword_matches: tuple[str, ...] = ()


class ApiMatch(Struct, frozen=True):
    method: str
    route: str
    file: str
    line: int
    handler: str


class StoreMatch(Struct, frozen=True):
    name: str
    kind: str
    file: str | None
    line: int | None


class Meta(Struct, frozen=True):
    requirement: str
    baseline_fingerprint: str
    predicted_at: str = ""
    keywords: tuple[str, ...] = ()  # the stems of the requirement's words and of their translations
    match_sources: dict[str, tuple[MatchSource, ...]] = {}
    confidence: dict[str, Literal["high", "low"]] = {}
    upstream: tuple[str, ...] = ()  # what the matched modules import, recursively
    downstream: tuple[str, ...] = ()  # what imports them
    apis: tuple[ApiMatch, ...] = ()
    storages: tuple[StoreMatch, ...] = ()


class Prediction(Struct, frozen=True):
    modules: tuple[ModuleMatch, ...]  # precise_analysis.json
    meta: Meta  # precise_meta.json


class Miss(Struct, frozen=True):
    module_id: str
    reason: Literal["route_keyword_miss", "closure_miss", "vector_miss"]


class Recall(Struct, frozen=True):
    requirement: str
    predicted_modules: tuple[str, ...]
    changed_modules: tuple[str, ...]
    hit_rate: float
    precision: float
    misses: tuple[Miss, ...]
    predicted_at: str = ""
    recorded_at: str = ""
