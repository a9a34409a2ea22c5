"""Times `lite` on a project's own last commits, one after another. Real edits cost more than one added line.

.venv/bin/python benchmarks/history.py REPOSITORY [--until REVISION] [--commits N]
"""

import argparse
import statistics
import subprocess
import tempfile
import warnings
from pathlib import Path

from modes import yardstick
from timing import archmap

CODE = ("*.py", "*.js", "*.ts", "*.tsx", "*.vue")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="it is cloned, and so only read")
    parser.add_argument("--until", default="HEAD")
    parser.add_argument("--commits", type=int, default=20)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)

        def git(*arguments: str) -> str:
            return subprocess.run(["git", "-C", project, *arguments], check=True, capture_output=True, text=True).stdout

        def lite_at(commit: str) -> float:
            git("checkout", "--force", commit)
            return archmap(project, "lite").seconds

        subprocess.run(["git", "clone", "--quiet", "--no-checkout", options.repository, project], check=True)
        listed = git("rev-list", "--first-parent", "--reverse", f"-{options.commits + 2}", options.until, "--", *CODE)
        start, linking, *commits = listed.split()
        git("checkout", "--force", start)
        unit, cold = statistics.median(yardstick(project) for _ in range(3)), archmap(project, "full")
        first, seconds = lite_at(linking), [lite_at(commit) for commit in commits]
    times = " | ".join(f"{value:.1f} s" for value in (first, statistics.median(seconds), max(seconds)))
    print("| Last commit | Yardstick | `full` | Memory | First `lite` | Median | Slowest |\n" + "|---" * 7 + "|")
    print(f"| {commits[-1][:7]} | {unit:.1f} s | {cold.seconds:.1f} s | {cold.megabytes:.0f} MB | {times} |")


if __name__ == "__main__":
    main()
