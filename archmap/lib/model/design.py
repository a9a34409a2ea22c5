"""As much of the map as a review compares and a policy checks. The snapshot keeps it, with its secrets masked."""

from msgspec import Struct

from archmap.lib.model.imports import FileImports

ANSWER = "returns"  # starts the parts of a contract that describe a successful answer


class FileDesign(Struct, frozen=True, omit_defaults=True, gc=False):
    module: str
    imports: FileImports = FileImports()
    offers: str = ""  # see `languages.offers`


class Guard(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str  # without its file, so that moving it changes nothing
    arguments: str = ""
    body: str = ""  # a digest, by which a guard of the project is known under a new name

    @property
    def label(self) -> str:
        return f"{self.name}({self.arguments})" if self.arguments else self.name


class RouteDesign(Struct, frozen=True, omit_defaults=True, gc=False):
    key: str  # `METHOD /route`
    file: str
    line: int
    handler: str = ""
    guards: tuple[Guard, ...] = ()
    contract: dict[str, str] = {}  # each parameter, answer and field of theirs, with its type and constraints
    through_guards: tuple[str, ...] = ()  # the keys of `contract` that a guard accounts for


class StoreDesign(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    kind: str
    file: str = ""
    line: int = 0
    columns: dict[str, str] = {}  # each with its type and constraints
    writers: dict[str, int] = {}  # functions, each with the line of its first write


class Design(Struct, frozen=True):
    release: str  # another release reads other things into the same code, so its design is not compared
    files: dict[str, FileDesign] = {}  # business files
    routes: tuple[RouteDesign, ...] = ()
    stores: tuple[StoreDesign, ...] = ()
    gaps: dict[str, tuple[str, ...]] = {}  # files that are not read or evaluated in full, with the warnings' slugs
    not_read: tuple[str, ...] = ()  # "framework hapi", "library objection"
