"""A mode is a list of targets, run in the order given."""

from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from archmap.lib.render.summary import map_summary
from archmap.lib.store.formats import FULL_INDEX
from archmap.tasks import changes, etl, linking, merges, reading, reports, requirement, vectors
from archmap.tasks.declare import doit_task
from archmap.tasks.run import Run

DECLARATIONS = (
    *reading.TASKS,
    *linking.TASKS,
    *vectors.TASKS,
    *requirement.TASKS,
    reports.START,
    *reports.TASKS,
    *etl.TASKS,
    *changes.TASKS,
    *merges.TASKS,
)

_GROUPS = {"report": "Write reports 01-10.", "etl_rules": "Write the files of etl_rules/."}
_START = ["file_imports", "file_routes", "merges"]
_BASELINE = ["full_index", "module_hashes", "vector_cache"]
_REPORTS = [task.name for task in reports.TASKS]
_RECORD = ["diff_impact", "diff_history", "report:10"]  # before the snapshot moves on, so that a kill loses no change
# The ETL analysis leads, since a faulty registry must stop a run before it writes anything.
# Reports 01-09 are begun early and written last, so that they are rendered while the rest is done.
_MAP = [etl.ANALYSIS, reports.START.name, *_START]
MODES = {
    "full": [*_MAP, *_BASELINE, "etl_rules", "figures", *_RECORD, "file_line_hashes", *_REPORTS],
    "sync": [*_MAP, "recall", *_BASELINE, "etl_rules", "figures", "report:10", "file_line_hashes", *_REPORTS],
    "lite": [etl.ANALYSIS, *_START, "recall", *_BASELINE, "etl_rules", "figures", *_RECORD, "file_line_hashes"],
    "diff": [*_START, *_RECORD, "file_line_hashes"],
    "requirement": [*_START, "recall", *_BASELINE, "prediction"],
}


def plan(run: Run) -> list[str]:
    """Settles the run's mode, and returns the modes to carry out. A question needs only the index, in the cache."""
    if run.request.question:
        return ["index"]
    has_baseline = run.folder.exists(FULL_INDEX)
    asked = run.request.mode
    if has_baseline or asked in ("full", "diff") or run.request.check:
        run.mode = asked or "lite"
        return [run.mode]
    if asked:
        run.notices.append(run.translate("There is no map yet, so a full one is made first."))
    run.mode = "requirement" if asked == "requirement" else "full"
    return list(dict.fromkeys(("full", run.mode)))


def doit_tasks(run: Run, modes: list[str]) -> Iterator[dict[str, Any]]:
    """The whole graph. Order-only edges differ by mode, so only the given modes have them."""
    targets = list(dict.fromkeys(target for mode in modes for target in MODES.get(mode, ())))
    previous = dict(zip(targets[1:], targets, strict=False))
    for group, doc in _GROUPS.items():
        yield {"basename": group, "name": None, "doc": doc}
    for declaration in DECLARATIONS:
        name = declaration.name
        group, colon, subtask = name.partition(":")
        before = previous.get(name) or previous.get(group)
        task = doit_task(declaration, run, [before] if before else [])
        yield {"basename": group, "name": subtask, **task} if colon else {"basename": name, **task}
    for mode, selection in MODES.items():
        # A mode that has to make the map first runs those targets too.
        yield {
            "basename": mode,
            "actions": None,
            "task_dep": targets if mode == run.request.mode else selection,
            "doc": f"The mode `{mode}`.",
        }


def conclude(run: Run) -> None:
    """Fills in the run's summary and headline figures."""
    if run.mode:
        reading.conclude(run)
    if run.request.question:
        from archmap.tasks.questions import answer

        answer(run, run.request.question)
    if run.mode in ("full", "sync", "lite"):
        figures = run.load(linking.FIGURES)
        run.figures |= to_builtins(figures)
        if run.mode != "lite":
            run.summary += map_summary(figures, run.files_parsed, len(run.folder.written), run.translate)
        etl.conclude(run)
    if run.mode in ("full", "sync"):
        merges.conclude(run)
        run.warn(changes.policy_warnings(run))
    if run.mode in ("diff", "lite") or run.request.mode == "lite":
        changes.conclude(run)
    if run.mode == "lite":
        reports.conclude(run)
