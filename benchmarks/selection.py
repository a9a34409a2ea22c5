"""Scores test selection against the tests that really execute each function.

Usage: python benchmarks/selection.py PROJECT TRUTH.json [-v]
The truth comes from benchmarks/executed_functions.py. One line is taken as added to each function in turn, in memory.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from archmap.lib.ask.ranking import ranked
from archmap.lib.ask.selection import Selector, changed_nodes
from archmap.lib.model.answers import Question
from archmap.lib.model.changes import ChangedFile
from archmap.tasks.execute import execute
from archmap.tasks.run import Request
from archmap.tasks.symbols import Symbols
from archmap.tasks.trees import State

MOST_EDITS = 40


def selections(project, edits):
    with tempfile.TemporaryDirectory() as output:
        question = Question("list", ("env",))  # a run that only reads the project
        run = execute(Request(project, "list", options={"output": output}, quiet=True, question=question))
        kept = Symbols(run, State(run)).open(())
        for edit in edits:
            path, lines = edit["file"], ((edit["line"], edit["line"]),)
            ways = Selector(kept, {path: changed_nodes(kept.graph, path, lines)}, by_files=False).ways
            change = ChangedFile(path, "modified", None, lines, (edit["function"],))
            yield ranked(ways, {path: change}, kept.graph.tree.read)


def main(project, truth_file, verbose=False):
    truth = json.loads(Path(truth_file).read_text("utf-8"))
    edits = random.Random(0).sample(truth["edits"], min(MOST_EDITS, len(truth["edits"])))
    needed = found = chosen = first = 0
    for edit, selected in zip(edits, selections(Path(project), edits), strict=True):
        selected, executing = [test for test in selected if test in truth["tests"]], set(edit["executed_by"])
        needed += len(executing)
        found += len(executing.intersection(selected))
        chosen += len(selected)
        first += not executing.isdisjoint(selected[:1])
        if verbose and (missed := sorted(executing.difference(selected))):
            print(f"  {edit['file']}:{edit['line']} {edit['function']} missed {len(missed)}: {missed[:3]}")
    possible = len(edits) * len(truth["tests"])
    print(
        f"{Path(project).name}: {len(edits)} edits, needed {needed / possible:.3f}, safety {found / needed:.3f}, "
        f"selected {chosen / possible:.3f}, first is right {first / len(edits):.3f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
