"""Scores test selection against the tests that really execute each function.

Usage: python benchmarks/selection.py PROJECT TRUTH.json [-v]
The truth comes from benchmarks/executed_functions.py. One line is taken as added to each function in turn, in memory.
"""

import json
import random
import sys
import tempfile
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from archmap.lib.ask.impact import Comparison
from archmap.lib.ask.tiers import Tiers
from archmap.lib.model.facts import LINE_HASH_BYTES
from archmap.tasks.execute import execute
from archmap.tasks.run import Request
from archmap.tasks.trees import State

MOST_EDITS = 40


def selections(project, edits):
    with tempfile.TemporaryDirectory() as output:
        state = State(execute(Request(project, "diff", options={"output": output}, quiet=True)))
    blocks_of, new = cache(state.blocks_of), state.snapshot
    for edit in edits:
        file, at = new.files[edit["file"]], (edit["line"] - 1) * LINE_HASH_BYTES
        before = replace(file, digest="", lines=file.lines[:at] + file.lines[at + LINE_HASH_BYTES :])
        old = replace(new, files=new.files | {edit["file"]: before})
        yield Comparison(old, new, state.tree, state.links).impact(Tiers("", ""), blocks_of).test_selection.selected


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
