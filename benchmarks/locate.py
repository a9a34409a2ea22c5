"""How well a commit's subject finds the files that the commit changed.

    .venv/bin/python benchmarks/locate.py CLONE BASE [--commits 50] [--embedder hash]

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
from archmap.tasks.values import INDEX

CODE = (".py", ".js", ".jsx", ".ts", ".tsx", ".vue")


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], stdout=subprocess.PIPE, check=True).stdout


def cases(clone: Path, base: str, mapped: set[str]) -> Iterator[tuple[str, set[str]]]:
    log = git(clone, "log", "--reverse", "--no-merges", "--no-renames", "--name-only", "--format=%x00%s", f"{base}..")
    for commit in log.decode(errors="replace").split("\0")[1:]:
        subject, *paths = commit.splitlines()
        changed = mapped.intersection(paths)
        if len(subject.split()) >= 3 and 1 <= len(changed) <= 5:
            yield subject, changed


def ranked_files(project: Path, requirement: str, options: dict[str, str]) -> list[str]:
    run = execute(Request(project, "requirement", requirement, options))
    modules = json.loads(run.folder.read("precise_analysis.json") or b"")
    files = [(-file["relevance"], m["module_path"] + file["file_path"]) for m in modules for file in m["files"]]
    return [path.removeprefix("./") for _, path in sorted(files)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("base")
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--embedder", default="hash")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as output:
        project, options = Path(source), {"output": output, "embedder": given.embedder}
        subprocess.run(["tar", "-x", "-C", project], input=git(given.clone, "archive", given.base), check=True)
        index = execute(Request(project, "full", options=options)).load(INDEX)
        mapped = {path for path in index.module_ids() if path.endswith(CODE)}
        rows = []
        for subject, changed in islice(cases(given.clone, given.base, mapped), given.commits):
            ranked = ranked_files(project, subject, options)
            rank = next((place for place, path in enumerate(ranked, 1) if path in changed), float("inf"))
            rows.append((rank <= 5, len(changed.intersection(ranked[:10])) / len(changed), 1 / rank))
    if not rows:
        sys.exit(f"No commit after {given.base} fits. Name an older one.")
    hit, recall, reciprocal = map(fmean, zip(*rows, strict=True))
    print(f"{len(rows)} commits: hit@5 {hit:.2f}, recall@10 {recall:.2f}, MRR {reciprocal:.2f}")


if __name__ == "__main__":
    main()
