"""What each store is built from, and which files that makes depend on which."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from msgspec.structs import replace

from archmap.lib.model.facts import Facts
from archmap.lib.model.findings import Needs, Note
from archmap.lib.model.index import UNNAMED, FileFlows, Flows, Index, Step, Storage, file_of
from archmap.lib.model.lineage import Dependency, Derivation, Lineage
from archmap.lib.symbols.assemble.stores import Stores
from archmap.lib.symbols.assemble.tasks import task_dependencies, tasks_of

_CALLERS_FOLLOWED = 3  # levels above a function that uses a file, where its data may meet another's


def with_lineage(
    index: Index, through_variables: Iterable[Derivation], notes: Sequence[Note], stores: Stores, facts: Facts
) -> Index:
    tasks = tasks_of(notes, stores, facts)
    derivations = sorted({*stores.derivations(), *through_variables})
    sources: dict[str, set[str]] = {}
    for derivation in derivations:
        sources.setdefault(derivation.store, set()).update(derivation.sources)
    declared = (
        Dependency(file_of(note.function), 0, f"{note.finding.file}::", note.finding.runs_it)
        for note in notes
        if type(note.finding) is Needs
    )
    dependencies = {*declared, *task_dependencies(tasks, facts), *_of_readers(index, derivations)}
    storages = (
        store if stores.is_namesake(store) else replace(store, derived_from=tuple(sorted(sources.get(store.name, ()))))
        for store in index.storages
    )
    lineage = Lineage(tuple(tasks), tuple(derivations), tuple(sorted(dependencies)))
    return replace(index, storages=tuple(storages), lineage=lineage)


def through_variables(
    stores: Sequence[Storage],
    calls: Callable[[], Iterable[tuple[str, str]]],
    flows_in: Callable[[str], FileFlows],
    facts: Facts,
    with_frames: Container[str],
) -> Iterator[Derivation]:
    """Files and data frames. An application that saves one record after reading another builds nothing from it.

    `with_frames` are the files that import a library of data frames.
    """
    named = [store for store in stores if not store.name.startswith(UNNAMED)]
    files = {store.name for store in named if store.kind in ("file", "object")}
    uses = ((store, use) for store in named for use in store.uses)
    functions = {use.function for store, use in uses if store.name in files or file_of(use.function) in with_frames}
    if not functions:
        return
    from archmap.lib.dataflow import Dataflow

    callers: dict[str, list[str]] = {}
    for caller, callee in calls():
        callers.setdefault(callee, []).append(caller)
    near = _with_callers(functions, callers)
    # Reading a function's code is what costs, so only those that lead to both a read and a write are begun with.
    reading = {use.function for store in named for use in store.uses if use.operation == "read"}
    writing = {use.function for store in named for use in store.uses if use.operation != "read"}
    functions = near & _with_callers(reading, callers) & _with_callers(writing, callers)
    flows = _Among(near | reading | writing, flows_in)
    bulk = files | {store.name for store in named if any(file_of(use.function) in with_frames for use in store.uses)}
    lasting = {store.name for store in named if store.kind not in ("cache", "queue")}
    dataflow = Dataflow(flows, facts)
    for function in sorted(functions):
        for (store, line), origins in dataflow.trace(function).written.items():
            read = {origin.name for origin in origins if origin.kind == "store"} & lasting - {store}
            if store in lasting and (sources := read if store in bulk else read & files):
                yield Derivation(store, tuple(sorted(sources)), file_of(function), line)


class _Among(Flows):
    """The flows of some functions. A file's are only asked for when one of them is looked up."""

    def __init__(self, functions: set[str], flows_in: Callable[[str], FileFlows]) -> None:
        self._functions, self._flows_in = functions, flows_in

    def __getitem__(self, function: str) -> tuple[Step, ...]:
        return (self._flows_in(file_of(function)) if function in self._functions else {})[function]

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, self._functions)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _with_callers(functions: set[str], callers: dict[str, list[str]]) -> set[str]:
    for _ in range(_CALLERS_FOLLOWED):
        functions = functions | {caller for function in functions for caller in callers.get(function, ())}
    return functions


def _of_readers(index: Index, derivations: Sequence[Derivation]) -> Iterator[Dependency]:
    """What reads a store that is built from others depends on what writes it.

    An application also writes its tables a record at a time, so there only the code that builds the store counts.
    """
    served = {name for api in index.apis for name in api.storages}
    builders = {(derivation.store, derivation.file) for derivation in derivations}
    built = {store for store, _ in builders}
    for store in (store for store in index.storages if store.name in built):
        writers = {use.function for use in store.uses if use.operation != "read"}
        writers = {w for w in writers if store.name not in served or (store.name, file_of(w)) in builders}
        for reader in (use for use in store.uses if use.operation == "read" and not use.is_declared):
            yield from (Dependency(file_of(reader.function), reader.line, writer) for writer in writers)
