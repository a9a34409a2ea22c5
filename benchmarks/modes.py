"""Times every mode on Django 5.2, beside the yardstick and beside code-review-graph.

    .venv/bin/python benchmarks/modes.py [--copies N] [--no-peer | --peer FOLDER] [--source FOLDER]

The yardstick is one process that only reads and `ast.parse`s every Python file. Needs Linux, git and PyPI.
"""

import argparse
import ast
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from itertools import count
from pathlib import Path

from timing import archmap, timed

PROJECT = "django==5.2"
PEER = "code-review-graph==2.3.9"
EDITED, BEFORE = "django/utils/text.py", "    value = str(value)\n    if allow_unicode:\n"
REQUIREMENTS = ("Throttle login attempts", "Export the admin history as CSV", "Compress cached template fragments")
NAMES = ("django/utils/text.py::slugify", "django/db/models/query.py::QuerySet.filter", "django/core/paginator.py")
_edits = count()


def download(into: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", "django"]
    subprocess.run([*pip, "--dest", into, PROJECT], check=True)
    shutil.unpack_archive(next(into.glob("*.tar.gz")), into / "source", filter="data")
    return next((into / "source").iterdir())


def yardstick(project: Path) -> float:
    started = time.perf_counter()
    for path in project.rglob("*.py"):
        try:
            ast.parse(path.read_bytes())
        except SyntaxError:
            continue
    return time.perf_counter() - started


def after_an_edit(file: Path, run: Callable[[], float], times: int = 3) -> float:
    seconds = []
    for _ in range(times):
        text = file.read_text("utf-8")
        assert BEFORE in text
        file.write_text(text.replace(BEFORE, f"    value = value or {next(_edits)}\n{BEFORE}"), "utf-8")
        seconds.append(run())
    return statistics.median(seconds)


def time_archmap(project: Path, home: Path) -> dict[str, float]:
    cold = archmap(project, "full")
    disk = sum(path.stat().st_size for path in (project / "archmap").rglob("*") if path.is_file())
    print(f"ArchMap: {cold.megabytes:.0f} MB of memory in the largest process, {disk / 1e6:.0f} MB on disk")
    seconds = {"cold": cold.seconds, "no change": statistics.median(archmap(project).seconds for _ in range(5))}
    edited = home / EDITED
    seconds["the first diff"] = after_an_edit(edited, lambda: archmap(project, "diff").seconds, times=1)
    for mode in ("diff", "lite", "sync"):
        seconds[f"{mode} after an edit"] = after_an_edit(edited, lambda mode=mode: archmap(project, mode).seconds)
    seconds["requirement"] = statistics.median(archmap(project, text).seconds for text in REQUIREMENTS)
    names = [(home / name).relative_to(project).as_posix() for name in NAMES]
    return seconds | {"--about": statistics.median(archmap(project, "--about", name).seconds for name in names)}


def time_peer(project: Path, scratch: Path, environment: Path) -> dict[str, float]:
    if not (program := environment / "bin/code-review-graph").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", PEER], check=True)
    git = ["git", "-C", project, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (
        ["init", "-q"],
        ["add", "."],
        ["commit", "-qm", "start"],
        ["commit", "-qm", "next", "--allow-empty"],
    ):
        subprocess.run([*git, *arguments], check=True)

    def peer(command: str) -> float:
        return timed([program, command, "--repo", project], HOME=str(scratch)).seconds

    seconds = {"cold": peer("build"), "no change": statistics.median(peer("update") for _ in range(3))}
    return seconds | {"lite after an edit": after_an_edit(project / EDITED, lambda: peer("update"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=1, help="map this many copies as one project")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--peer", type=Path, help="a virtual environment in which to keep code-review-graph")
    parser.add_argument(
        "--source", type=Path, help="a copy of Django 5.2 to use in place of a download; it is only read"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        source = shutil.copytree(options.source, scratch / "source") if options.source else download(scratch)
        project = scratch / "project"
        homes = [project / f"copy{n}" for n in range(options.copies)] if options.copies > 1 else [project]
        for home in homes:
            shutil.copytree(source, home)
        unit = statistics.median(yardstick(source) for _ in range(3))
        own = time_archmap(project, homes[0])
        peer = {} if options.no_peer else time_peer(source, scratch, options.peer or scratch / "peer")
    print(f"Yardstick: {unit:.2f} s\n\n| Run | Seconds | Yardsticks | {PEER}, seconds |\n|---|---|---|---|")
    for name, seconds in own.items():
        print(f"| {name} | {seconds:.2f} | {seconds / unit:.2f} | {f'{peer[name]:.1f}' if name in peer else ''} |")


if __name__ == "__main__":
    main()
