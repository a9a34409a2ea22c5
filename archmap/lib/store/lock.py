"""The lock under which runs take turns."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def acquire(path: Path) -> Callable[[], None]:
    """Waits for the lock, and returns what releases it. filelock is slow to import, so it comes second."""
    if sys.platform != "win32":
        import fcntl

        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)

        def release() -> None:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

        with suppress(OSError):  # some network file systems have no such locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            return release
        os.close(descriptor)
    from filelock import FileLock

    lock = FileLock(path)
    lock.acquire()
    return lock.release
