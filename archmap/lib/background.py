"""Work that forked processes begin while the run goes on, and that the run finishes when it needs the results."""

import os
import signal
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Generic, TypeVar

from msgspec import DecodeError, msgpack

from archmap.lib.workers import CAN_FORK, core_count

T = TypeVar("T")
Item = TypeVar("Item")
_PARTS = 32


class Background(Generic[T]):
    """Each job goes to whoever is free first. One that fails in a helper is simply missing from the results."""

    def __init__(self, jobs: Sequence[Callable[[], T]], kind: type[T], helpers: int) -> None:
        self._jobs, self._kind = jobs, kind
        self._helpers: dict[int, int] = {}  # each one's process and the pipe that it answers through
        self._queue, feed = os.pipe()
        os.write(feed, bytes(range(len(jobs))))
        os.close(feed)
        self.stop = weakref.finalize(self, _stop, self._helpers, self._queue)
        with suppress(OSError):  # with fewer helpers, the run does more itself
            for _ in range(helpers):
                self._fork()

    def results(self) -> list[T]:
        found = [job() for job in self._taken()]
        for pipe in self._helpers.values():
            with open(pipe, "rb", closefd=False) as answer, suppress(DecodeError):
                found += (msgpack.decode(one, type=self._kind) for one in msgpack.decode(answer.read()))
        self.stop()
        return found

    def _taken(self) -> Iterator[Callable[[], T]]:
        while position := os.read(self._queue, 1):
            yield self._jobs[position[0]]

    def _fork(self) -> None:
        parent, (pipe, answer) = os.getpid(), os.pipe()
        if helper := os.fork():
            self._helpers[helper] = pipe
            os.close(answer)
            return
        try:
            for unused in (pipe, *self._helpers.values()):
                os.close(unused)
            found = []
            for job in self._taken():
                if os.getppid() != parent:  # the run was killed, and this process holds its lock
                    break
                found.append(msgpack.encode(job()))
            with open(answer, "wb") as stream:
                stream.write(msgpack.encode(found))
        finally:
            os._exit(0)


def shared_out(job: Callable[[Sequence[Item]], list[T]], items: Sequence[Item], kind: type[T], least: int) -> list[T]:
    """What `job(items)` gives, in any order. It runs in parts on all cores when there are at `least` so many items."""
    if len(items) < least or not CAN_FORK or core_count() == 1:
        return job(items)

    def part(start: int) -> tuple[int, list[T]]:
        return start, job(items[start::_PARTS])

    jobs = [partial(part, start) for start in range(_PARTS)]
    helpers = min(core_count() - 1, len(items) // least)
    done = dict(Background(jobs, tuple[int, list[kind]], helpers).results())  # type: ignore[valid-type]
    return [found for start in range(_PARTS) for found in (done[start] if start in done else part(start)[1])]


def while_importing(job: Callable[[], T], kind: type[T], modules: Sequence[str]) -> T:
    """What `job()` gives. A helper does it while the run imports what it will need next, which takes about as long."""
    if not CAN_FORK or core_count() == 1 or sys.modules.keys() >= set(modules):
        return job()
    background = Background([job], kind, 1)
    for module in modules:
        import_module(module)
    return (background.results() or [job()])[0]


def _stop(helpers: dict[int, int], queue: int) -> None:
    os.close(queue)
    for helper, pipe in helpers.items():
        os.close(pipe)
        with suppress(OSError):
            os.kill(helper, signal.SIGKILL)
            os.waitpid(helper, 0)
