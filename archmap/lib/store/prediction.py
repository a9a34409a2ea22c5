"""Reads and writes vector_cache.json and a prediction's files."""

from msgspec import DecodeError, json
from msgspec.structs import asdict

from archmap.lib.model.prediction import VectorCache
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.formats import VECTOR_CACHE, write_json


def read_vectors(folder: OutputFolder) -> VectorCache | None:
    try:
        return json.decode(folder.read(VECTOR_CACHE) or b"", type=VectorCache)
    except (DecodeError, UnicodeError, RecursionError):
        return None


def write_vectors(folder: OutputFolder, vectors: VectorCache) -> None:
    write_json(folder, VECTOR_CACHE, asdict(vectors))
