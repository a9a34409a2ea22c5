"""Module vectors, a requirement's result and its score. Each is written to its JSON file as it stands here."""

from typing import Literal

from msgspec import Struct

MatchSource = Literal["vector", "keyword", "route_keyword", "route_closure"]
Clue = Literal["path", "frame", "route", "symbol", "name", "quote", "table"]  # how a requirement names a file outright
FileKind = Literal["code", "test", "migration", "catalogue", "aside"]  # aside: generated, vendored or an example


class ModuleVector(Struct, frozen=True):
    digest: str  # of the module's text and this vector together, so a change to either shows
    vector: str


class VectorCache(Struct, frozen=True):
    embedder: str
    modules: dict[str, ModuleVector]


class FileTerms(Struct, frozen=True, array_like=True, gc=False):
    """How often each term, known by its number, occurs in each part of a file."""

    digest: str
    kind: FileKind
    postings: bytes
    lengths: tuple[int, ...]  # of each part, in terms
    scopes: tuple[str, ...] = ()  # the functions and classes that its last parts are; "" is the top level


class FileMatch(Struct, frozen=True):
    file_path: str  # relative to the module
    functions: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    relevance: float = 0.0
    words: tuple[str, ...] = ()  # those of the requirement that it holds, the most telling first
    named_by: tuple[Clue, ...] = ()
    line: int | None = None  # of its best function, or else class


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


class Migration(Struct, frozen=True):
    """Due if the columns of a table that the requirement names are to change."""

    table: str
    fields: tuple[str, ...]  # those that it names
    file: str
    line: int | None
    folder: str | None  # where the project keeps its migrations


class Focus(Struct, frozen=True):
    """Where to start. Each has its best first."""

    files: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()  # "METHOD /path"
    stores: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    migrations: tuple[Migration, ...] = ()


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
    focus: Focus = Focus()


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
