"""What evaluating one file finds. Findings are cached, so none holds a line of another file.

Text may hold `HOLE` where a part is only known at run time.
"""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from archmap.lib.model.index import Credential, EntryKind, Parameter
from archmap.lib.model.schema import Field, Operation, Relation, SchemaChange, StoreKind


class _Finding(Struct, frozen=True, array_like=True, gc=False):
    pass


class Called(_Finding, frozen=True, tag=0):
    function: str
    mode: Literal["", "awaited", "background", "dependency", "callback"] = ""


class Exit(_Finding, frozen=True, tag=1):
    """An exception, or an answer with an error status."""

    what: str
    status: int = 0
    is_raised: bool = True
    bases: tuple[str, ...] = ()  # the names of the classes above the exception's, nearest first

    @property
    def names(self) -> tuple[str, ...]:
        """Those under which a handler catches it. An answer is not caught."""
        return (self.what, *self.bases, "*") if self.is_raised else ()


class Used(_Finding, frozen=True, tag=2):
    store: str  # the key of a `Defined`, its `technology::model`, or a store's name
    operation: Operation
    kind: StoreKind = "table"
    technology: str = ""
    expiry: str = ""
    if_defined: bool = False  # for a guess from a name alone, which counts only when such a store is defined
    schema: str = ""
    through: tuple[str, ...] = ()  # the relations that lead from `store` to the one that is used


class Requested(_Finding, frozen=True, tag=3):
    method: str  # empty when unknown
    url: str
    site: str  # `place_of` the client's own call, inside any wrappers
    expects_route: bool = True  # False for what might not be HTTP at all, or might go to another service
    base: str = ""
    client: str = ""  # whose `BaseUrl` replaces `base`


class Invokes(_Finding, frozen=True, tag=50):
    """What may be a call of a procedure. It is one if the project serves any of these names."""

    names: tuple[str, ...]  # dotted, the likeliest first
    method: str = ""  # one of `PROCEDURE_METHODS`, if it is known
    is_sure: bool = False  # nothing else is called this way
    is_direct: bool = False  # it runs the handler in the same process


class BaseUrl(_Finding, frozen=True, tag=4):
    client: str
    url: str


class Proxied(_Finding, frozen=True, tag=15):
    """A development server rewrites this prefix before it passes a request on."""

    prefix: str


# A "guard" is one by the framework's word. Assembly judges the others by their code: what is "listed" was put before
# the handler on purpose, and what is "incidental" may be there to give it a value. An "exemption" is a regular
# expression for the guards that do not apply, and an "override" lifts those before it that authenticate.
Standing = Literal["guard", "listed", "incidental", "exemption", "override"]


class Check(Struct, frozen=True, array_like=True, gc=False):
    """A dependency, middleware, hook, decorator or permission."""

    name: str  # a function or class of the project, or a library's name for one
    standing: Standing = "guard"
    arguments: str = ""  # those that tell permissions apart
    functions: tuple[str, ...] = ()  # what runs, where that is not `name`
    parameters: tuple[str, ...] = ()  # the names of those that it takes from the request
    under: str = ""  # on a mount: the only prefix that it covers
    outside: tuple[str, ...] = ()  # regular expressions for the paths that it leaves alone
    credential: Credential | None = None
    authenticates: bool = False  # the framework answers 401 when it fails


Checks = tuple[Check | str, ...]  # a bare name is a guard
OVERRIDE = Check("", "override")


class Router(Struct, frozen=True, array_like=True, gc=False):
    """Anything that holds routes: an application, router, blueprint, URLconf or controller."""

    key: str  # its identity, usually `Made.site`; empty for one that only an annotation promises
    framework: str
    prefix: str = ""
    is_root: bool = False  # an application, which is served unless something mounts it
    guards: Checks = ()
    # How a path joins its prefix: as it is; with one slash between; or with one between and none at the end.
    joins: Literal["verbatim", "slashed", "trimmed"] = "verbatim"
    namespace: str = ""  # goes before the names of its routes, and ends in its separator: "shop:", "auth."


class Mount(_Finding, frozen=True, tag=5):
    parent: Router
    child: Router | None  # None when it could not be evaluated
    prefix: str
    site: str  # `place_of` the declaration, here and in `Endpoint`
    replaces_prefix: bool = False  # instead of going before the child's own
    guards: Checks = ()
    namespaces: tuple[str, ...] = ()  # instead of the child's own; a route can be named through any of them
    is_supplied: bool = False  # the child is a library's, so its routes are neither listed nor missed


class Endpoint(_Finding, frozen=True, tag=6):
    router: Router
    methods: tuple[str, ...]
    path: str
    site: str
    handler: str = ""  # a function or class of the project, or a method that its class inherits from a library
    handler_name: str = ""  # for a library's handler
    parameters: tuple[Parameter, ...] = ()  # those in the path are added from the full route, if missing
    returns: str = ""
    return_fields: tuple[Field, ...] = ()
    error_codes: tuple[int, ...] = ()  # declared, or given by the framework
    guards: Checks = ()
    versions: tuple[str, ...] = ()  # see `Versioned`; "" is for no version
    names: tuple[str, ...] = ()  # less the namespaces of the routers above
    success_codes: tuple[int, ...] = ()  # for an answer that names no status; 200 when there is none


class Intercepts(_Finding, frozen=True, tag=30):
    """Middleware for what a router declares after it, under a prefix."""

    router: Router
    prefix: str
    guards: Checks
    is_ordered: bool = True  # False when it also covers what was declared before
    method: str = ""  # when given, it covers only this method of the path itself


class Prefixed(_Finding, frozen=True, tag=31):
    """A router is given its prefix after it was made."""

    router: Router
    prefix: str
    excluded: tuple[tuple[str, str], ...] = ()  # a method or "ANY", and a regular expression for the path


class Versioned(_Finding, frozen=True, tag=32):
    """An application puts each endpoint's version before its path."""

    router: Router
    prefix: str
    default: tuple[str, ...]


class Takes(_Finding, frozen=True, tag=7):
    """A function reads a part of the request."""

    parameter: Parameter


class Answers(_Finding, frozen=True, tag=8):
    """A function builds a successful response."""

    returns: str
    fields: tuple[Field, ...] = ()


class Succeeds(_Finding, frozen=True, tag=41):
    """A function answers with a status under 400; 0 stands for the route's own."""

    status: int


class Handles(_Finding, frozen=True, tag=9):
    """An application turns an exception into whatever a function answers."""

    exception: str
    function: str
    status: int = 0  # when the function tells several exceptions apart, its answer to this one


class Defined(_Finding, frozen=True, tag=10):
    """A store. Definitions with the same name and kind are merged."""

    key: str  # what `Used` and relations call it: usually its class's id
    name: str
    kind: StoreKind
    technology: str
    model: str = ""
    fields: tuple[Field, ...] = ()
    constraints: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()  # a target is a key, a model's name or a store's name
    expiry: str = ""
    is_underscored: bool = False  # whether the columns that `Amends` adds take snake case
    attributes: tuple[str, ...] = ()  # what the model calls its columns; `Amends` adds none of these
    namespace: str = ""  # keeps it apart from a namesake of its technology, without showing in its name
    schema: str = ""


class Amends(_Finding, frozen=True, tag=33):
    """Adds to a `Defined` from another place. A column that is already there, however it is cased, is left out."""

    key: str
    fields: tuple[Field, ...] = ()
    relations: tuple[Relation, ...] = ()
    named_after: str = ""  # the key of the store whose primary key replaces the "Id" that ends the first field


class Locates(_Finding, frozen=True, tag=34):
    """Where a model is written, when its `Defined` comes from the place that registers it."""

    key: str


class Migrated(_Finding, frozen=True, tag=11):
    change: SchemaChange
    technology: str


class Revises(_Finding, frozen=True, tag=20):
    """The file is a migration that comes after others."""

    revision: str
    follows: tuple[str, ...]


class Enters(_Finding, frozen=True, tag=12):
    kind: EntryKind
    name: str
    function: str
    detail: str = ""


class ReadsEnv(_Finding, frozen=True, tag=40):
    name: str


class Derives(_Finding, frozen=True, tag=55):
    """A store is built from others. One that is only `if_defined`, and is not, hands its own sources on."""

    store: Used
    sources: tuple[Used, ...]
    query: str = ""

    @staticmethod
    def of(change: SchemaChange) -> "Derives":
        sources = tuple(Used(table, "read", if_defined=True, schema=schema) for schema, table in change.sources)
        return Derives(Used(change.table, "write", if_defined=True, schema=change.schema), sources, change.query)


class Runs(_Finding, frozen=True, tag=51):
    """A task of a pipeline. Those with one key are merged."""

    key: str  # where it is made, and after a line break what tells apart the tasks that one place makes
    name: str
    technology: str
    kind: str = ""
    function: str = ""
    uses: tuple[Used, ...] = ()  # its inputs and outputs
    summary: str = ""
    tests: tuple[str, ...] = ()  # the files that declare checks of it
    is_generic: bool = False  # its function says how such tasks run, not what this one does


class Follows(_Finding, frozen=True, tag=52):
    """A task or group runs right after another."""

    key: str
    before: str


class Groups(_Finding, frozen=True, tag=53):
    """The tasks that are made on this many further lines, or with None in all of the function, are wired as one."""

    key: str
    lines: int | None = None


class Needs(_Finding, frozen=True, tag=54):
    """The file depends on another that it does not name."""

    file: str
    runs_it: bool = False


class Unresolved(_Finding, frozen=True, tag=13):
    slug: str
    text: str
    detail: str = ""


Finding = (
    Called | Exit | Used | Requested | BaseUrl | Proxied | Mount | Endpoint | Takes | Answers | Handles | Defined
    | Migrated | Revises | Enters | Unresolved | Intercepts | Prefixed | Versioned | Amends | Locates | ReadsEnv
    | Succeeds | Invokes
    | Derives | Runs | Follows | Groups | Needs
)  # fmt: skip


class Note(Struct, frozen=True, array_like=True, gc=False):
    """A finding and its place."""

    finding: Finding
    function: str
    line: int
    condition: str = ""
    caught: tuple[str, ...] = ()  # exceptions that do not get past this place; "*" for all
    via: str = ""  # the callee in which it was found, thanks to this call's arguments
    bypassed: tuple[str, ...] = ()  # of a call: methods that the callee usually calls, and that overrides replace here

    def is_within(self, functions: Collection[str]) -> bool:
        """Whether it is a call of one of these functions, or was found inside one."""
        return self.via in functions or (type(self.finding) is Called and self.finding.function in functions)


def qualified(namespaces: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    """Each name of a route under each namespace."""
    return tuple(dict.fromkeys(namespace + name for namespace in namespaces for name in names))
