"""Wall time and peak memory of a command."""

import math
import os
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

ARCHMAP = Path(__file__).parents[1] / "bin/archmap"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(command: list[str | Path], limit: float = 3600, **variables: str) -> Cost:
    """A command that passes the limit is stopped, and takes infinitely long."""
    started = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | variables
    )
    (timer := threading.Timer(limit, process.kill)).start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    finally:
        timer.cancel()
    seconds = time.perf_counter() - started
    if status and seconds < limit:
        raise SystemExit(f"{command} failed")
    return Cost(math.inf if status else seconds, usage.ru_maxrss / 1024)


def archmap(project: Path, *arguments: str, limit: float = 3600) -> Cost:
    return timed([ARCHMAP, project, *arguments], limit, ARCHMAP_EMBEDDER="hash")
