"""Definitions of tables and other stores, whichever language or library declares them."""

from typing import Literal

from msgspec import Struct

StoreKind = Literal["table", "collection", "cache", "queue", "vector", "object", "file"]
Operation = Literal["create", "read", "update", "delete", "write"]  # "write" creates or updates


class Field(Struct, frozen=True):
    """A column, or a field of a request or response."""

    name: str
    type: str = ""
    constraints: tuple[str, ...] = ()  # "primary key", "not null", "max length 40"


class Relation(Struct, frozen=True):
    name: str  # the column or attribute that holds it
    kind: Literal["many-to-one", "one-to-many", "one-to-one", "many-to-many"]
    target: str  # a store's name


class SchemaChange(Struct, frozen=True, omit_defaults=True):
    """One statement of a schema or of a migration."""

    action: Literal["create", "alter", "drop"]
    table: str
    line: int = 0
    fields: tuple[Field, ...] = ()
    constraints: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()
