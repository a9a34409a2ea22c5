"""Turns a function and the files that it reads and writes into a doit task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from archmap.lib.store.cache import Readable, tool_digest
from archmap.tasks.run import Run

File = str | Readable[Any]  # named relative to the output folder


@dataclass(frozen=True)
class Declaration:
    """A task. It runs when a file that it reads, one that it wrote, its `key` or ArchMap itself has changed."""

    name: str
    build: Callable[[Run], None]  # its docstring is what `doit list` shows
    reads: Sequence[File] = ()
    writes: Sequence[File] = ()
    may_write: Callable[[Run], Sequence[str]] = lambda run: ()  # outputs that are not always there
    key: Callable[[Run], object] = lambda run: ()  # whatever else the result depends on, such as a setting
    always: bool = False  # for a task that looks outside the graph, or decides for itself whether to act
    is_record: bool = False  # `doit clean` keeps what cannot be rebuilt


def doit_task(declaration: Declaration, run: Run, after: Sequence[str] = ()) -> dict[str, Any]:
    targets = _names(declaration.writes)

    def outputs() -> list[str]:
        return [*targets, *declaration.may_write(run)]

    def state() -> dict[str, Any]:
        written = {name: run.folder.digest(name) for name in outputs()}
        return {"tool": str(tool_digest()), "key": repr(declaration.key(run)), "outputs": written}

    def action() -> dict[str, Any]:
        run.tasks_run.append(declaration.name)
        try:
            declaration.build(run)
        except Exception as error:
            run.failure = error  # doit keeps only its text
            raise
        run.tidy()
        return state()

    def is_current(task: object, values: dict[str, Any]) -> bool:
        return not declaration.always and not run.ignores_caches and values == state()

    def clean() -> None:
        for name in outputs():
            run.folder.remove(name)

    return {
        "doc": declaration.build.__doc__,
        "actions": [action],
        "file_dep": _names(declaration.reads),
        "targets": targets,
        "task_dep": list(after),
        "uptodate": [is_current],
        "clean": [] if declaration.is_record else [clean],
        "io": {"capture": False},
    }


def _names(files: Sequence[File]) -> list[str]:
    return [file if isinstance(file, str) else file.file for file in files]
