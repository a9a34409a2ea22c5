"""Module vectors, a requirement's result and its score. Each is written to its JSON file as it stands here."""

from msgspec import Struct


class ModuleVector(Struct, frozen=True):
    digest: str  # of the module's text and this vector together, so a change to either shows
    vector: str


class VectorCache(Struct, frozen=True):
    embedder: str
    modules: dict[str, ModuleVector]
