"""Looks for cost that grows faster than the project: each shape is generated at one size, and at four times that.

.venv/bin/python benchmarks/shapes.py [--size N] [--limit SECONDS] [SHAPE...]
"""

import argparse
import math
import tempfile
from pathlib import Path

from generated import SHAPES
from timing import archmap

RUNS = ("full", "diff", "lite", "sync", "--about", "--list unused")


def costs(shape: str, size: int, limit: float) -> list[float]:
    """Seconds for each of `RUNS`. The first comparison, which also links the symbol graph, is not among them."""
    with tempfile.TemporaryDirectory() as folder:
        project, files = Path(folder), dict(SHAPES[shape](size))
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        first, text = next(iter(files.items()))
        seconds = [archmap(project, "full", limit=limit).seconds]
        for number, mode in enumerate(("lite", "diff", "lite", "sync")):
            if seconds[-1] == math.inf:
                return [seconds[0], *[math.inf] * (len(RUNS) - 1)]
            (project / first).write_text(f"{text}x = {number}\n")
            seconds.append(archmap(project, mode, limit=limit).seconds)
            if shape == "long_history" and number == 0:
                history = project / "archmap/diff_history.jsonl"
                history.write_bytes(history.read_bytes() * size)
                archmap(project, "sync")  # a history that was written by others is read once
        questions = (archmap(project, *words, limit=limit) for words in (("--about", first), ("--list", "unused")))
        return [seconds[0], *seconds[2:], *(question.seconds for question in questions)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--size", type=int, default=1250, help="the smaller one")
    parser.add_argument(
        "--limit", type=float, default=60, help="seconds after which a run is stopped, and shown as inf"
    )
    options = parser.parse_args()
    if unknown := set(options.shapes) - SHAPES.keys():
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    sizes = (options.size, 4 * options.size)
    print(f"| Shape, {sizes[0]:,} → {sizes[1]:,} | {' | '.join(f'`{run}`' for run in RUNS)} |")
    print("|---" * (len(RUNS) + 1) + "|")
    for shape in options.shapes or SHAPES:
        pairs = zip(*(costs(shape, size, options.limit) for size in sizes), strict=True)
        cells = " | ".join(f"{small:.1f} → {large:.1f} s" for small, large in pairs)
        print(f"| {shape.replace('_', ' ')} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
