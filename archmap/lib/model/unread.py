"""What a project is built with and ArchMap does not read."""

from typing import Literal, NamedTuple

from msgspec import Struct

UnreadKind = Literal["language", "framework", "library"]  # a server framework, a database library


class NotRead(Struct, frozen=True, omit_defaults=True):
    kind: UnreadKind
    name: str
    files: int  # written in the language, or importing the package
    example: str  # one of those files
    lines: int = 0  # of a language
    may_serve: bool = False  # whether it may answer a call that no listed route does


class OtherSource(Struct, frozen=True, array_like=True, gc=False):
    """A source file in a language that is not read."""

    digest: str
    language: str
    lines: int
    serves: bool | None  # whether it names an HTTP server's library; None in a language that servers are not written in


class UnreadPackage(NamedTuple):
    kind: UnreadKind
    name: str
    imports: tuple[str, ...]  # a package, or a module or name inside one
