"""The task that settles what a git merge left in the records. Derived files are simply built again."""

from typing import Any

from msgspec import json

from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.attributes import ATTRIBUTES, write_attributes
from archmap.lib.store.conflicts import has_markers, is_merged
from archmap.lib.store.formats import (
    DIFF_HISTORY,
    DIFF_IMPACT,
    PRECISE_ANALYSIS,
    PRECISE_META,
    RECALL_HISTORY,
    RECALL_REPORT,
    refuse_newer_formats,
    write_json,
)
from archmap.lib.store.history import History
from archmap.lib.store.prediction import drop_merged_prediction, recall_history
from archmap.tasks import changes
from archmap.tasks.declare import Declaration
from archmap.tasks.run import Run

_RECORDS = (ATTRIBUTES, DIFF_HISTORY, DIFF_IMPACT, PRECISE_ANALYSIS, PRECISE_META, RECALL_HISTORY, RECALL_REPORT)


def merges(run: Run) -> None:
    """Write .gitattributes, and settle the histories, the last results and the prediction after a git merge."""
    folder = run.folder
    refuse_newer_formats(folder)
    if not run.request.check or has_markers(folder.read(ATTRIBUTES) or b""):  # a map is not stale for lack of it
        write_attributes(folder)
    recalls = recall_history(folder)
    run.warn((*recalls.problems, *drop_merged_prediction(folder)))
    if latest := _latest_if_merged(run, RECALL_REPORT, recalls):
        write_json(folder, RECALL_REPORT, latest)
    if latest := _latest_if_merged(run, DIFF_IMPACT, changes.history_of(run)):
        result = {key: value for key, value in latest.items() if key not in ("recorded_at", "note")}
        write_json(folder, DIFF_IMPACT, result | changes.history_paths(run))


def _latest_if_merged(run: Run, name: str, history: History[Any]) -> dict[str, object]:
    """A last result repeats an entry of its history, so a mixture of two gives way to the newest."""
    if run.folder.is_own(name) or not is_merged(run.folder.read(name) or b""):
        return {}
    if not history.entries:
        run.folder.remove(name)
        return {}
    return json.decode(history.line(-1), type=dict[str, object])


def conclude(run: Run) -> None:
    """Markers that are left are in a file that ArchMap does not write."""
    foreign = (name for name in run.folder.names() if not run.folder.is_own(name))
    run.unsettled = [name for name in foreign if has_markers(run.folder.read(name) or b"")]
    text = N_("holds conflict markers, and is not ArchMap's to settle. Mend it or remove it")
    run.warn(Problem("conflict-markers", text, name) for name in run.unsettled)


TASKS = (
    Declaration(
        "merges", merges, key=lambda run: (run.request.check, *map(run.folder.digest, _RECORDS)), is_record=True
    ),
)
