"""The little that the index takes from every business file's facts, kept so that an edit reads only its own."""

from collections.abc import Mapping

from msgspec import Struct

from archmap.lib.model.facts import Facts
from archmap.lib.model.idioms import Idioms
from archmap.lib.model.imports import ImportGraph
from archmap.lib.model.keeper import Keeper
from archmap.lib.model.manifest import language_of
from archmap.lib.model.schema import SchemaChange
from archmap.lib.symbols.assemble.unread import features_of, unread_imports


class Traits(Struct, frozen=True, array_like=True, gc=False):
    has_frames: bool  # whether it imports a library of data frames
    secrets: tuple[str, ...]
    unread: list[str]
    features: list[str]  # that are not read either
    schema: tuple[SchemaChange, ...]  # of a SQL file


def traits_of(
    digests: dict[str, str], facts: Facts, imports: ImportGraph, idioms: Idioms, keeper: Keeper
) -> Mapping[str, Traits]:
    def read(path: str) -> Traits:
        outline = facts.outline(path)
        unread = unread_imports(idioms.unread, outline.imports, imports.packages.get(path, ()))
        schema = facts.schema(path) if language_of(path) == "SQL" else ()
        has_frames = any(found.specifier.partition(".")[0] in idioms.frame_packages for found in outline.imports)
        features = features_of(idioms.unread_features, path, outline.imports, facts)
        return Traits(has_frames, facts.secrets(path), unread, features, schema)

    tags = {path: digest + " ".join(imports.packages.get(path, ())) for path, digest in digests.items()}
    return keeper.rows("traits", Traits, tags, read).every()
