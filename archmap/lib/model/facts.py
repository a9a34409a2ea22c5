"""What is known of a file from its text alone."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, Literal, TypeVar

from msgspec import Struct, msgpack

from archmap.lib.model.code import Node
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.schema import SchemaChange

HOLE = "\ufffc"  # stands for the part of a string that is only known at run time
OWN_FILE = "\ufff9"  # starts a path that is built from the file's own, such as `__file__`
SOME_ROOT = "\ufffa"  # starts one that is built from some folder of the project, such as `BASE_DIR`
LINE_HASH_BYTES = 8
ROUTE_NAME = "="  # the callee of a link that is given as a route's name, as to `reverse`
DESCRIBED = ":"  # the callee of a mention in a type or in an OpenAPI document, which calls nothing
COMPONENT_TAG = "<"  # the callee of a mention that is a tag in a Vue template

T = TypeVar("T")
Fault = Literal["", "syntax", "too-large", "too-deep", "undecodable", "binary", "crashed"]
# A "string" only looks like a path; a "helper" is a name that a template may call; a "command" is what a script runs.
ReferenceKind = Literal["path", "string", "template", "helper", "defines-helper", "command"]
_MOST_KEPT = 4_000  # decoded parts, other than code
_FAULTS = {
    "syntax": N_("has a syntax error; the rest of it was read"),
    "too-large": N_("is over 5 MB; only its beginning was read"),
    "too-deep": N_("is nested too deeply; only a part of it was read"),
    "undecodable": N_("is not in the encoding that it declares (UTF-8 by default); some characters may be misread"),
    "binary": N_("is not text, or is UTF-16 with no byte-order mark; it was not read"),
    "crashed": N_("stopped the parser; it was not read"),
}


class Import(Struct, frozen=True, array_like=True, gc=False):
    specifier: str  # as written: "..core.db", "@/api/users"
    line: int
    names: tuple[tuple[str, str], ...] = ()  # (imported, bound as); the imported name is empty for the module itself
    kind: Literal["static", "type", "dynamic"] = "static"
    # Of a static one that does not run as the file loads: it is in a function, or its names only serve as types.
    deferred: Literal["", "lazy", "type"] = ""


class Symbol(Struct, frozen=True, array_like=True, gc=False):
    """A named function or class."""

    name: str  # as in code.Function
    kind: Literal["function", "class"]
    line: int
    first_line: int  # of its first decorator
    last_line: int
    signature: str = ""  # parameters and return type, or bases
    doc: str = ""  # the first paragraph


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """A string without white space that could name a route, a module or a file."""

    text: str
    line: int
    callee: str = ""  # the function whose first argument it is: "get", "patch", "import_module"


class Reference(Struct, frozen=True, array_like=True, gc=False, order=True):
    """A file or folder that is named other than by an import or a plain string. It may hold holes and wildcards."""

    text: str
    line: int = 0
    kind: ReferenceKind = "path"


class Outline(Struct, frozen=True, array_like=True, gc=False):
    line_count: int = 0
    doc: str = ""
    imports: tuple[Import, ...] = ()
    fault: Fault = ""
    fault_line: int = 0
    frame: str = ""  # a digest of the text outside function bodies


class Code(Struct, frozen=True, array_like=True, gc=False):
    body: tuple[Node, ...] = ()


class PackedFacts(Struct, frozen=True, array_like=True, gc=False):
    """A file's facts, each part encoded apart so that a run decodes only those that it needs."""

    digest: str
    is_business: bool  # only business code gets `code`, `units` and `schema`
    line_hashes: bytes
    parts: dict[str, bytes]


class Facts:
    """The facts of every tracked file."""

    def __init__(self, packed: Mapping[str, PackedFacts], faulty: Callable[[], Container[str]] | None = None) -> None:
        """`faulty` spares decoding every outline to find the few with a fault."""
        self._faulty = faulty
        self.packed = packed
        self._decoded: dict[tuple[str, str], Any] = {}
        self._trees: dict[tuple[str, str], Any] = {}  # a file's code stays the same objects

    def outline(self, path: str) -> Outline:
        return self.part(path, "outline", Outline, Outline())

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        return self.part(path, "symbols", tuple[Symbol, ...], ())

    def mentions(self, path: str) -> tuple[Mention, ...]:
        return self.part(path, "mentions", tuple[Mention, ...], ())

    def links(self, path: str) -> tuple[Mention, ...]:
        """Of Python only: what may be a URL or a route's name, with its pieces joined."""
        return self.part(path, "links", tuple[Mention, ...], ())

    def references(self, path: str) -> tuple[Reference, ...]:
        return self.part(path, "references", tuple[Reference, ...], ())

    def code(self, path: str) -> tuple[Node, ...]:
        return self.part(path, "code", Code, Code()).body

    def units(self, path: str) -> dict[str, str]:
        """A digest for each outermost function, and under "" one for all the rest. Moving a unit changes none."""
        return self.part(path, "units", dict[str, str], {})

    def offers(self, path: str) -> str:
        """See `languages.offers`."""
        return self.part(path, "offers", str, "")

    def directives(self, path: str) -> tuple[str, ...]:
        """Those of a script or of its functions, such as "use server"."""
        return self.part(path, "directives", tuple[str, ...], ())

    def schema(self, path: str) -> tuple[SchemaChange, ...]:
        return self.part(path, "schema", tuple[SchemaChange, ...], ())

    def secrets(self, path: str) -> tuple[str, ...]:
        """The texts that the file assigns as passwords, tokens or keys."""
        return self.part(path, "secrets", tuple[str, ...], ())

    def faults(self, paths: Iterable[str]) -> list[Problem]:
        outlines = (
            (path, self.outline(path)) for path in filter(self._faulty().__contains__ if self._faulty else None, paths)
        )
        return [Problem(o.fault, _FAULTS[o.fault], path, o.fault_line) for path, o in outlines if o.fault]

    def forget(self) -> None:
        self._decoded.clear()
        self._trees.clear()

    def part(self, path: str, name: str, kind: type[T], absent: T) -> T:
        known = self._trees if name == "code" else self._decoded
        found: T | None = known.get((path, name))
        if found is None:
            if len(self._decoded) >= _MOST_KEPT:
                self._decoded.clear()
            encoded = self.packed[path].parts.get(name)
            found = known[path, name] = _decoder(kind).decode(encoded) if encoded else absent
        return found


_DECODERS: dict[object, msgpack.Decoder[Any]] = {}


def _decoder(kind: type[T]) -> msgpack.Decoder[T]:
    if kind not in _DECODERS:
        _DECODERS[kind] = msgpack.Decoder(kind)
    return _DECODERS[kind]
