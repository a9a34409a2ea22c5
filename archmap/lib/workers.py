"""Worker processes that never outlive their run, and never import from the working directory."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor

CAN_FORK = sys.platform == "linux"  # elsewhere forking is missing or unsafe
_MOST_WORKERS = 16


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
