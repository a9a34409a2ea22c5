"""Wall time and peak memory of a command."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

ARCHMAP = Path(__file__).parents[1] / "bin/archmap"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def timed(command: list[str | Path], **variables: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | variables
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def archmap(project: Path, *arguments: str) -> Cost:
    return timed([ARCHMAP, project, *arguments], ARCHMAP_EMBEDDER="hash")
