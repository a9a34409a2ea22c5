"""Worker processes that never outlive their run, and never import from the working directory."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

CAN_FORK = sys.platform == "linux"  # elsewhere forking is missing or unsafe
_MOST_WORKERS = 16
_FILES_WORTH_A_POOL = 100
_LARGEST_BATCH = 50
_FEWEST_BATCHES = 12
_jobs: list[Callable[[str], Any]] = []
T = TypeVar("T")


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_WORKERS)


@contextmanager
def worker_pool(size: int) -> Iterator["Executor"]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    is_safe = "PYTHONSAFEPATH" in os.environ  # without it, a spawned Python looks first in the working directory
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    pool = ProcessPoolExecutor(size, get_context("fork" if CAN_FORK else "spawn"), _start_worker)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        if not is_safe:
            del os.environ["PYTHONSAFEPATH"]


def each_of(job: Callable[[str], T], paths: Sequence[str]) -> dict[str, T]:
    """On all cores when there are many. Forked workers inherit `job`, which may so hold what cannot be pickled."""
    done: dict[str, T] = {}
    if CAN_FORK and len(paths) >= _FILES_WORTH_A_POOL and core_count() > 1:
        _jobs[:], batch = [job], min(_LARGEST_BATCH, ceil(len(paths) / _FEWEST_BATCHES))
        with suppress(Exception), worker_pool(core_count()) as pool:  # a fault comes again below, with its cause
            done |= zip(paths, pool.map(_inherited_job, paths, chunksize=batch), strict=True)
        _jobs.clear()
    return {path: done[path] if path in done else job(path) for path in paths}


def _inherited_job(path: str) -> Any:
    return _jobs[0](path)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A forked worker shares the run's lock, so one that outlived a killed run would block the next."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
