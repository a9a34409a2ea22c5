"""Runs the graph inside this process, for the command line.

doit's own front end is passed over: it obeys configuration files in the working directory, swallows `=` in
arguments, and spends start-up time on plug-ins.
"""

from typing import Any

from doit.control import TaskControl
from doit.dependency import Dependency, JsonDB
from doit.loader import generate_tasks
from doit.reporter import ZeroReporter
from doit.runner import Runner

from archmap.lib.source.scan import FileChanged
from archmap.tasks.modes import conclude, doit_tasks, plan
from archmap.tasks.run import Request, Run
from archmap.tasks.state import STATE_FILE, StateCodec, content_checker

_MOST_RESTARTS = 10


def execute(request: Request) -> Run:
    run = Run(request)
    with run.folder.locked():
        modes = plan(run)
        while True:
            try:
                _run_modes(run, modes)
                break
            except FileChanged as error:
                if len(run.changing) == _MOST_RESTARTS:
                    raise
                run = run.again(str(error.values["path"]))
        conclude(run)
    return run


def _run_modes(run: Run, modes: list[str]) -> None:
    class AtomicState(JsonDB):  # type: ignore[misc]
        def __init__(self, name: str, codec: StateCodec, module_name: None = None) -> None:
            self.name, self.codec = name, codec
            self._db = codec.decode(run.folder.read(name) or b"")

        def dump(self) -> None:
            run.folder.write(self.name, self.codec.encode(self._db))

    class RaisingReporter(ZeroReporter):  # type: ignore[misc]
        def add_failure(self, task: Any, failure: Any) -> None:
            raise run.failure or RuntimeError(f"{task.name}: {failure}")

    control = TaskControl(generate_tasks("archmap", doit_tasks(run, modes)))
    control.process(modes)
    state = Dependency(AtomicState, STATE_FILE, content_checker(run.folder), StateCodec)
    try:
        Runner(state, RaisingReporter(None, {})).run_all(control.task_dispatcher())
    finally:
        run.end()
