"""What a user chooses: the mode, and the contents of archmap.yaml."""

from typing import Literal

from msgspec import Struct

from archmap.lib.model.index import EntryKind
from archmap.lib.model.review import Policy

SETTINGS_FILE = "archmap.yaml"
REGISTRY_STEM = "etl_rule_registry"
MODE_WORDS = {
    "full": "full",
    "sync": "sync",
    "synchronisation": "sync",
    "同步": "sync",
    "lite": "lite",
    "diff": "diff",
}


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    output: str = "archmap"
    language: Literal["en", "fr"] = "en"
    embedder: str = "auto"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    source_roots: tuple[str, ...] = ()
    aliases: dict[str, str] = {}
    layers: dict[str, tuple[str, ...]] = {}
    etl: tuple[str, ...] | bool = True  # True detects ETL folders
    entry_points: dict[EntryKind, tuple[str, ...]] = {}
    selection: Literal["symbols", "files"] = "symbols"
    always_run: tuple[str, ...] = ()
    triggers: dict[str, tuple[str, ...]] = {}
    inert: tuple[str, ...] = ()
    policies: tuple[Policy, ...] = ()
