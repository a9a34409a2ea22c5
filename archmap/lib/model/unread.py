"""What a project is built with and ArchMap does not read."""

from typing import Literal, NamedTuple

from msgspec import Struct

from archmap.lib.model.problems import N_

UnreadKind = Literal["language", "framework", "library"]  # a server framework, a database library
GRAPHQL_FILES = N_("GraphQL files")
SERVER_ACTIONS = N_("server actions")
LOAD_FUNCTIONS = N_("SvelteKit load functions")
FORM_ACTIONS = N_("SvelteKit form actions")
BARE_SERVER = N_("a server whose routes were not found")
IN_WORDS = (GRAPHQL_FILES, SERVER_ACTIONS, LOAD_FUNCTIONS, FORM_ACTIONS, BARE_SERVER)  # no other name is translated


class NotRead(Struct, frozen=True, omit_defaults=True):
    kind: UnreadKind
    name: str
    files: int  # written in the language, or using the package or the feature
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


class UnreadFeature(NamedTuple):
    """A way to answer requests without a route that ArchMap lists."""

    name: str
    directive: str = ""  # that a script gives
    stems: tuple[str, ...] = ()  # or else the names of the files, less their suffix, that have this export
    export: str = ""
    packages: tuple[str, ...] = ()  # or else a file imports one of these, and makes one of these calls
    calls: tuple[str, ...] = ()
