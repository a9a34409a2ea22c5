"""How well a commit's subject finds the files that the commit changed.

    .venv/bin/python benchmarks/locate.py CLONE BASE [--commits 50] [--embedder hash] [--bodies]

Maps the clone as it was at BASE, and takes the commits that follow: those that are no merge, have a subject of three
words or more, and change one to five of the mapped Python, JS, TS or Vue files.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from archmap.tasks.execute import execute
from archmap.tasks.run import Request
from archmap.tasks.values import INDEX, MANIFEST

CODE = (".py", ".js", ".jsx", ".ts", ".tsx", ".vue")


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], stdout=subprocess.PIPE, check=True).stdout


def cases(clone: Path, base: str, mapped: set[str], *, bodies: bool) -> Iterator[tuple[str, set[str]]]:
    """Each message, with every file that its commit changed."""
    form = f"--format=%x00%{'B' if bodies else 's'}%x01"
    log = git(clone, "log", "--reverse", "--no-merges", "--no-renames", "--name-only", form, f"{base}..")
    for commit in log.decode(errors="replace").split("\0")[1:]:
        message, _, paths = commit.partition("\1")
        changed = mapped.intersection(paths.splitlines())
        if len(message.split()) >= (30 if bodies else 3) and 1 <= len(changed) <= 5:
            yield message, set(paths.splitlines())


def predicted(project: Path, requirement: str, options: dict[str, str]) -> tuple[list[str], list[str], list[str]]:
    """The files, the best first; the modules that have high confidence; and the nearest tests."""
    run = execute(Request(project, "requirement", requirement, options))
    modules, meta = (json.loads(run.folder.read(f"precise_{name}.json") or b"") for name in ("analysis", "meta"))
    files = [(-file["relevance"], m["module_path"] + file["file_path"]) for m in modules for file in m["files"]]
    high = [name for name, confidence in meta["confidence"].items() if confidence == "high"]
    return [path.removeprefix("./") for _, path in sorted(files)], high, meta["focus"]["tests"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("base")
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--embedder", default="hash")
    parser.add_argument("--bodies", action="store_true", help="take whole messages, of 30 words or more")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as output:
        project, options = Path(source), {"output": output, "embedder": given.embedder}
        subprocess.run(["tar", "-x", "-C", project], input=git(given.clone, "archive", given.base), check=True)
        run = execute(Request(project, "full", options=options))
        owner, tests = run.load(INDEX).module_ids(), set(run.load(MANIFEST).tests())
        mapped = {path for path in owner if path.endswith(CODE)}
        rows, high_changed, test_named = [], list[bool](), []
        for message, paths in islice(cases(given.clone, given.base, mapped, bodies=given.bodies), given.commits):
            changed = paths & mapped
            ranked, high, nearest = predicted(project, message, options)
            if paths & tests:
                test_named.append(not paths.isdisjoint(nearest))
            rank = next((place for place, path in enumerate(ranked, 1) if path in changed), float("inf"))
            rows.append((rank == 1, rank <= 5, len(changed.intersection(ranked[:10])) / len(changed), 1 / rank))
            high_changed += (name in map(owner.get, changed) for name in high)
    if not rows:
        sys.exit(f"No commit after {given.base} fits. Name an older one.")
    first, hit, recall, reciprocal = map(fmean, zip(*rows, strict=True))
    print(f"{len(rows)} commits: first {first:.2f}, top five {hit:.2f}, recall@10 {recall:.2f}, MRR {reciprocal:.2f}")
    print(f"{sum(high_changed)} of {len(high_changed)} modules with high confidence changed")
    print(f"{sum(test_named)} of {len(test_named)} commits that edited a test edited one of the nearest tests")


if __name__ == "__main__":
    main()
