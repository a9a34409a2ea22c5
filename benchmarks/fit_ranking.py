"""Fits the weights that rank files for a requirement, and scores each repository with weights fitted on the others.

    .venv/bin/python benchmarks/fit_ranking.py CASES.json [--ablate]

CASES.json lists projects as they were before the changes, each with the requirements and the files that they changed:

    [{"repository": "acme/shop", "folder": "checkouts/shop",
      "cases": [{"set": "tickets", "text": "Totals are off by a cent", "files": ["shop/money.py"]}]}]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).parents[1]))

from archmap.lib.ask.requirement.matching import match
from archmap.lib.ask.requirement.ranking import Evidence, Signals
from archmap.lib.ask.requirement.vectors import Similarity
from archmap.lib.model.index import Index
from archmap.tasks.execute import execute
from archmap.tasks.requirement import evidence_for
from archmap.tasks.run import Request
from archmap.tasks.values import INDEX
from archmap.tasks.vectors import similarity

RIDGE = 0.3
LONGEST_STEP = 1.5


class Case(NamedTuple):
    repository: str
    set: str
    changed: frozenset[str]
    evidence: Evidence
    index: Index
    similarity: Similarity
    signals: NDArray[Any]  # a row for each file


def cases_of(project: dict[str, Any], base: Path) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as output:
        options = {"output": output, "embedder": "hash"}
        run = execute(Request(base / project["folder"], "requirement", "any text", options, quiet=True))
        for case in project["cases"]:
            evidence = evidence_for(run, case["text"])
            near = similarity(run, case["text"], evidence.query.keywords)
            signals = np.array([evidence.signals(path) for path in evidence.search.files])
            changed = frozenset(case["files"])
            yield Case(project["repository"], case["set"], changed, evidence, run.load(INDEX), near, signals)


def fitted(cases: Sequence[Case], without: str = "") -> Signals:
    """The weights under which the changed files have the likeliest shares, by Newton's method."""
    used = np.array([name != without for name in Signals._fields])
    rows = [(case.signals * used, np.isin(case.evidence.search.files, sorted(case.changed))) for case in cases]
    weights, step = np.zeros(len(used)), np.ones(len(used))
    while abs(step).max() > 1e-3:
        slope, curvature = -RIDGE * weights, RIDGE * np.eye(len(used))
        for signals, changed in rows:
            if changed.any():
                odds = np.exp(signals @ weights)
                shares = odds / odds.sum()
                expected = shares @ signals
                slope += signals[changed].mean(axis=0) - expected
                curvature += (signals.T * shares) @ signals - np.outer(expected, expected)
        step = np.linalg.solve(curvature, slope)
        weights += step / max(1, abs(step).max() / LONGEST_STEP)
    return Signals(*weights.round(2).tolist())


def figures(case: Case, weights: Signals) -> dict[str, list[float]]:
    matches, owner = match(case.evidence, case.index, case.similarity, weights), case.index.module_ids()
    ranked, modules = list(matches.files), {owner.get(path) for path in case.changed}
    rank = next((place for place, path in enumerate(ranked, 1) if path in case.changed), float("inf"))
    found: dict[str, list[float]] = {
        "first": [rank == 1],
        "top five": [rank <= 5],
        "recall@10": [len(case.changed.intersection(ranked[:10])) / len(case.changed)],
        "MRR": [1 / rank],
        "has a high module": [bool(matches.confident)],
        "high changed": [name in modules for name in matches.confident],
        "low changed": [name in modules for name in matches.sources.keys() - matches.confident],
    }
    for path, chance in matches.files.items():
        band = next(least for least in (0.5, 0.25, 0.1, 0) if chance >= least)
        found.setdefault(f"changed, relevance from {band}", []).append(path in case.changed)
    return found


def report(label: str, rows: Sequence[dict[str, list[float]]], names: Sequence[str] = ()) -> None:
    names = names or list(dict.fromkeys(name for row in rows for name in row))
    values = {name: [value for row in rows for value in row.get(name, ())] for name in names}
    print(f"{label}: " + ", ".join(f"{name} {fmean(own):.3f} ({len(own)})" for name, own in values.items() if own))


def left_out(cases: Sequence[Case], without: str = "") -> list[dict[str, list[float]]]:
    repositories = {case.repository for case in cases}
    weights = {name: fitted([case for case in cases if case.repository != name], without) for name in repositories}
    return [figures(case, weights[case.repository]) for case in cases]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--ablate", action="store_true", help="also leave each signal out")
    given = parser.parse_args()
    projects = json.loads(given.cases.read_text("utf-8"))
    cases = [case for project in projects for case in cases_of(project, given.cases.parent)]
    print(f"Fitted on all: {fitted(cases)}")
    for without in ("", *(Signals._fields if given.ablate else ())):
        rows = list(zip(cases, left_out(cases, without), strict=True))
        for name in dict.fromkeys(case.set for case in cases):
            own = [(case, row) for case, row in rows if case.set == name]
            if without:
                report(f"{name}, without {without}", [row for _, row in own], ["MRR"])
                continue
            report(name, [row for _, row in own])
            for repository in dict.fromkeys(case.repository for case, _ in own):
                its = [row for case, row in own if case.repository == repository]
                report(f"  {repository}", its, ["first", "top five", "recall@10", "MRR"])


if __name__ == "__main__":
    main()
