"""The tasks of data pipelines, and what each store is built from."""

from msgspec import Struct


class Task(Struct, frozen=True):
    """A task, node, asset or model."""

    id: str  # its function's, when it has one to itself; else `path::name`
    name: str
    technology: str
    file: str
    line: int
    function: str = ""  # the project's code that it runs
    kind: str = ""  # what the framework calls it: "BashOperator", "snapshot", "asset_check"
    summary: str = ""
    tests: tuple[str, ...] = ()  # the files that declare checks of it
    reads: tuple[str, ...] = ()  # stores, by name
    writes: tuple[str, ...] = ()
    feeds: tuple[str, ...] = ()  # the tasks that take its output or run right after it


class Derivation(Struct, frozen=True, order=True):
    """A place where a store is built from others."""

    store: str
    sources: tuple[str, ...]
    file: str
    line: int
    query: str = ""  # the statement, where it is SQL


class Dependency(Struct, frozen=True, order=True):
    """Code or a model that takes in what another makes, though neither names the other's file."""

    file: str
    line: int  # 0 when all of the file depends
    upstream: str  # a function, or `path::` for a file
    runs_it: bool = False  # it loads the other, as a test that starts the whole pipeline does


class Lineage(Struct, frozen=True):
    tasks: tuple[Task, ...] = ()
    derivations: tuple[Derivation, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
