"""The map. `Module`, `Api`, `Storage` and `UnmatchedCall` are written to full_index.json as they stand here.

A function is named `path::dotted.name`; `path::` is the file's top level.
"""

import re
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Literal

from msgspec import Struct

from archmap.lib.model.keeper import Rows
from archmap.lib.model.lineage import Lineage
from archmap.lib.model.manifest import language_of
from archmap.lib.model.problems import Problem
from archmap.lib.model.schema import Field, Operation, Relation, StoreKind
from archmap.lib.model.unread import NotRead

UNNAMED = "unnamed ("  # starts the name of what stands for the stores whose names are only known at run time
LAYERS = ("Trigger", "Definition", "Persistence", "Engine", "Validation")
PROCEDURE_METHODS = ("QUERY", "MUTATION", "SUBSCRIPTION")  # of a route that has a dotted name in place of a path


def function_id(path: str, name: str) -> str:
    return f"{path}::{name}"


@lru_cache(maxsize=65_536)
def file_of(function: str) -> str:
    return function.rpartition("::")[0].removesuffix(":")  # a site at the top level is `path:::n`


def symbol_of(function: str) -> str:
    return function.rpartition("::")[2]


def conjunction(tests: Sequence[str]) -> str:
    """Nested tests as one condition."""
    return " and ".join(f"({test})" if len(tests) > 1 and _is_disjunction(test) else test for test in tests)


def _is_disjunction(test: str) -> bool:
    heads = (test[: found.start()] for found in re.finditer(r" or |\|\|", test))
    return any(head.count("(") == head.count(")") for head in heads)


class Evidence(Struct, frozen=True):
    text: str  # an English sentence, marked with N_, that may hold {count}
    count: int = 0


class Module(Struct, frozen=True):
    module_id: str
    module_path: str  # ends in "/"; "./" for the root
    files: tuple[str, ...]  # relative to module_path
    depends_on: tuple[str, ...]  # the modules that it imports
    lines: int = 0
    responsibility: str = ""
    layer: str = ""
    layer_evidence: tuple[Evidence, ...] = ()

    @property
    def paths(self) -> list[str]:
        prefix = self.module_path.removeprefix("./")
        return [prefix + name for name in self.files]


Location = Literal["path", "query", "header", "cookie", "body", "form"]


class Parameter(Struct, frozen=True, omit_defaults=True, rename={"location": "in"}):
    name: str
    location: Location
    type: str = ""
    constraints: tuple[str, ...] = ()  # "required", "default 20", "ge 1"
    fields: tuple[Field, ...] = ()  # of a structured body


class Credential(Struct, frozen=True, order=True, omit_defaults=True, rename={"location": "in"}):
    """What a caller sends to be recognised."""

    scheme: str  # "bearer token", "basic", "API key", "session"; empty when only its place is known
    location: Location
    name: str = ""  # of the header, cookie or parameter
    issuer: str = ""  # the URL that gives it out


class Api(Struct, frozen=True):
    method: str
    route: str
    file: str
    line: int
    handler: str
    module_id: str
    parameters: tuple[Parameter, ...]
    returns: str | None
    error_codes: tuple[int, ...]
    storages: tuple[str, ...]
    referenced_by: tuple[str, ...]  # business files
    shared: bool
    tested_by: tuple[str, ...] = ()  # tests and test support that spell the route
    framework: str = ""
    return_fields: tuple[Field, ...] = ()
    function: str = ""  # the handler's function; empty when the framework supplies the code
    guards: tuple[str, ...] = ()  # what can refuse a caller: a function or class, or a library's name for one
    guard_arguments: dict[str, tuple[str, ...]] = {}  # for a guard that has some, those of each use
    guard_parameters: tuple[str, ...] = ()  # the names of the `parameters` that a guard takes
    guard_codes: tuple[int, ...] = ()  # those of `error_codes` that a guard may give
    runs_first: tuple[str, ...] = ()  # the guards' functions, and other middleware
    declared_in: tuple[str, ...] = ()  # every file that gives a part of the path
    names: tuple[str, ...] = ()  # as `reverse` or `url_for` takes them, with their namespaces
    success_codes: tuple[int, ...] = ()
    credentials: tuple[Credential, ...] = ()  # those that its guards accept
    unknown_prefix: bool = False  # a part of the path could not be evaluated, and `route` lacks it

    def __hash__(self) -> int:
        return hash((self.method, self.route, self.file, self.line))  # `guard_arguments` has no hash

    @property
    def key(self) -> str:
        return f"{self.method} {self.route}"


class StoreUse(Struct, frozen=True, order=True, omit_defaults=True):
    operation: Operation
    function: str
    line: int
    is_declared: bool = False  # as a task's input or output, which the framework reads or writes


class Storage(Struct, frozen=True):
    name: str
    kind: StoreKind
    file: str | None
    line: int | None
    fields: tuple[Field, ...]
    read_by: tuple[str, ...]
    written_by: tuple[str, ...]
    shared: bool
    technology: str = ""  # "SQLAlchemy", "Redis"
    model: str = ""  # the class that maps it
    constraints: tuple[str, ...] = ()  # those that span columns
    relations: tuple[Relation, ...] = ()
    expiry: tuple[str, ...] = ()
    uses: tuple[StoreUse, ...] = ()
    derived_from: tuple[str, ...] = ()  # the stores that it is built from directly

    @property
    def is_only_described(self) -> bool:
        """Whether its fields are documentation, which may leave columns out, rather than its definition."""
        is_built = any(use.is_declared and use.operation != "read" for use in self.uses)
        return is_built or language_of(self.file or "") == "YAML"


class UnmatchedCall(Struct, frozen=True):
    method: str
    url: str
    file: str
    line: int


class UnverifiedCall(UnmatchedCall, frozen=True):
    """No listed route serves it, but something that was not read may."""

    unread: str  # a language, a framework, or the `file:line` of a mount


class RouteCall(Struct, frozen=True, order=True):
    """A place that calls or spells a defined route."""

    file: str
    line: int
    method: str  # the route's own
    route: str
    function: str = ""  # empty for a string that only spells the route


class EnvUse(Struct, frozen=True, order=True):
    """A read of an environment variable."""

    name: str  # with `{}` for a part that is computed
    function: str  # for a field of a settings class, the class
    line: int


EntryKind = Literal["command", "task", "schedule", "consumer", "script"]


class EntryPoint(Struct, frozen=True, order=True):
    """A way in other than a route."""

    kind: EntryKind
    name: str
    function: str
    line: int
    detail: str = ""  # a schedule, a topic


class Step(Struct, frozen=True, array_like=True, gc=False):
    """One thing that a function does.

    | kind    | target                  | detail                               |
    | call    | a function              |                                      |
    | store   | a store's name          | the operation                        |
    | request | "METHOD url"            | the key of the route that serves it  |
    | exit    | the exception or answer | the HTTP status, if it has one       |
    """

    kind: Literal["call", "store", "request", "exit"]
    line: int
    target: str
    detail: str = ""
    condition: str = ""  # the source text of the tests around it
    mode: Literal["", "awaited", "background", "dependency", "callback"] = ""
    via: str = ""  # the callee in which it happens, when only this call's arguments reveal it
    catches: tuple[
        str, ...
    ] = ()  # of a call, the exceptions that are caught around it; of an exit, those that catch it


class Index(Struct, frozen=True):
    modules: tuple[Module, ...]
    apis: tuple[Api, ...] = ()
    storages: tuple[Storage, ...] = ()
    unmatched_calls: tuple[UnmatchedCall, ...] = ()
    route_calls: tuple[RouteCall, ...] = ()  # from files of every role
    entry_points: tuple[EntryPoint, ...] = ()
    unresolved: tuple[Problem, ...] = ()
    env_uses: tuple[EnvUse, ...] = ()  # in business code
    unverified_calls: tuple[UnverifiedCall, ...] = ()
    not_read: tuple[NotRead, ...] = ()
    lineage: Lineage = Lineage()

    def module_ids(self) -> dict[str, str]:
        """Each business file's module."""
        return {path: module.module_id for module in self.modules for path in module.paths}

    def routes_by_file(self) -> dict[str, dict[str, list[str]]]:
        pairs = {(api.file, "defines", api.key) for api in self.apis}
        pairs |= {(call.file, "calls", f"{call.method} {call.route}") for call in self.route_calls}
        files: dict[str, dict[str, list[str]]] = {}
        for file, relation, key in sorted(pairs):
            files.setdefault(file, {"defines": [], "calls": []})[relation].append(key)
        return files


Flows = Mapping[str, tuple[Step, ...]]  # each business function that does something, to its steps in order
FileFlows = dict[str, tuple[Step, ...]]


def callees_in(flows: Flows) -> dict[str, list[str]]:
    return {id: [step.target for step in steps if step.kind == "call"] for id, steps in flows.items()}


class FlowsByFile(Flows):
    """Looking a function up decodes only its own file's."""

    def __init__(self, files: Rows[FileFlows]) -> None:
        self.files = files

    def whole(self) -> FileFlows:
        return {function: steps for flows in self.files.filled().values() for function, steps in flows.items()}

    def items(self) -> ItemsView[str, tuple[Step, ...]]:
        return self.whole().items()

    def __getitem__(self, function: str) -> tuple[Step, ...]:
        path = function.partition("::")[0]
        return self.files[path if path in self.files else file_of(function)][function]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.files.values())

    def __len__(self) -> int:
        return sum(map(len, self.files.values()))
