"""Definitions of tables and other stores, whichever language or library declares them."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

StoreKind = Literal["table", "collection", "cache", "queue", "vector", "object", "file"]
RelationKind = Literal["many-to-one", "one-to-many", "one-to-one", "many-to-many"]
Operation = Literal["create", "read", "update", "delete", "write"]  # "write" creates or updates
NULLABLE = "nullable"  # in an amendment, takes "not null" away


class Field(Struct, frozen=True):
    """A column, or a field of a request or response."""

    name: str
    type: str = ""
    constraints: tuple[str, ...] = ()  # "primary key", "not null", "max length 40"


class Relation(Struct, frozen=True):
    name: str  # the column or attribute that holds it
    kind: RelationKind
    target: str  # a store's name


class SchemaChange(Struct, frozen=True, omit_defaults=True):
    """One statement of a schema or of a migration, or with "use" and "derive" a query in a SQL file."""

    action: Literal["create", "alter", "drop", "use", "derive"]
    table: str
    line: int = 0
    fields: tuple[Field, ...] = ()
    constraints: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()
    new_name: str = ""
    renamed: tuple[tuple[str, str], ...] = ()  # columns, from and to
    dropped: tuple[str, ...] = ()
    amended: tuple[Field, ...] = ()  # existing columns, with only what changes
    form: Literal["table", "view", "temporary"] = "table"
    operation: Operation = "read"
    is_parsed: bool = True
    sources: tuple[tuple[str, str], ...] = ()  # the tables that "derive" builds it from, each after its schema
    query: str = ""
    schema: str = ""

    def constrained(self, kind: str, columns: list[str]) -> "SchemaChange":
        """With a "primary key" or "unique" that is declared apart from its columns."""
        spanning = (f"{kind} ({', '.join(columns)})",) if len(columns) > 1 else ()
        own = (Field(columns[0], "", (kind,)),) if len(columns) == 1 else ()
        return replace(self, constraints=self.constraints + spanning, amended=self.amended + own)
