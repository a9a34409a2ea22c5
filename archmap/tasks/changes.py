"""Tasks that compare the project with its snapshot, and record the difference."""

from contextlib import suppress
from functools import cache, lru_cache
from itertools import takewhile
from time import time_ns
from typing import TYPE_CHECKING

from msgspec import ValidationError, json
from msgspec.structs import asdict, replace
from xxhash import xxh3_64_hexdigest

from archmap.lib.ask.tiers import TIERS_FILE, Tiers
from archmap.lib.model.changes import Impact, Recorded, Selection, Snapshot, Stats
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.secrets import masked
from archmap.lib.render.changes import (
    ENTRIES_IN_FULL,
    first_run_notice,
    impact_figures,
    impact_summary,
    journal,
    journal_entry,
    unchanged_diff,
    unchanged_lite,
    widening_warnings,
)
from archmap.lib.render.review import review_warnings
from archmap.lib.source.upgrade import upgraded, within_checkout
from archmap.lib.store.cache import Cached
from archmap.lib.store.conflicts import has_markers
from archmap.lib.store.formats import DIFF_HISTORY, DIFF_IMPACT, FORMATS, SNAPSHOT, write_json
from archmap.lib.store.history import History, now
from archmap.lib.store.snapshot import MERGED
from archmap.lib.symbols.settings import is_snapshot_of
from archmap.tasks.declare import Declaration
from archmap.tasks.etl import steering
from archmap.tasks.etl_changes import parameters_of, with_pipeline
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, IMPORTS, INDEX, LISTED, MANIFEST

if TYPE_CHECKING:
    from archmap.tasks.trees import State

IMPACT = Cached("impact", Impact)
_CAVEATS = Cached("caveats", list[Problem])  # said again by a run that finds the impact up to date
JOURNAL = "10_Journal_Modifications.md"


@lru_cache(maxsize=1)
def _present(run: Run) -> "State":
    from archmap.tasks.trees import State

    return State(run)


def _stored(run: Run) -> tuple[Snapshot | None, bool]:
    """The snapshot that the run found, and whether it was a mixture of two. That matters only to a comparison."""
    snapshot, problems = run.snapshot_file.found
    run.warn(problem for problem in problems if problem != MERGED)
    return snapshot, MERGED in problems


def history_of(run: Run) -> History[Recorded]:
    history = History(run.folder, DIFF_HISTORY, Recorded)
    run.warn(history.problems)
    return history


def compares(run: Run) -> bool:
    """Whether the run reports a change. One that has to make the map first still does."""
    return run.mode in ("diff", "lite", "") or run.request.mode == "lite"


def _note(run: Run) -> str:
    return "" if run.request.mode == "requirement" else masked(run.request.text)


def impact(run: Run) -> None:
    """Compare the project with the snapshot, or with a git revision."""
    if not compares(run) and not _note(run):
        run.save(IMPACT, Impact())
        run.save(_CAVEATS, [])
        return
    tiers, manifest = _tiers(run), run.load(MANIFEST)
    old, caveats = _former(run)
    run.save(_CAVEATS, caveats + policy_warnings(run))
    if old is not None and not is_snapshot_of(old, manifest, run.load(LISTED).watched):
        from archmap.lib.ask.impact import Comparison
        from archmap.tasks.symbols import Symbols

        new = _present(run)
        comparison = Comparison(old, new.snapshot, new.tree, new.links)
        with Symbols(run, new) as symbols:
            found = comparison.impact(run.settings, tiers, symbols.open)
        run.save(IMPACT, with_pipeline(run, found, old))
        return
    tests = tuple(manifest.tests())
    selected, skipped = (tests, ()) if MERGED in caveats else ((), tests)
    selection = Selection(selected, skipped, run_everything=old is None)
    stats = Stats(tests_selected=len(selected), tests_skipped=len(skipped))
    run.save(IMPACT, Impact(test_selection=selection, stats=stats))


def _former(run: Run) -> tuple[Snapshot | None, list[Problem]]:
    """What to compare with, and what that comparison cannot see."""
    if run.request.since:
        from archmap.tasks.trees import snapshot_since

        return snapshot_since(run, _present(run).snapshot)
    old, is_merged = _stored(run)
    if is_merged:
        return None, [MERGED]
    old = within_checkout(old, run.scan) if old and run.scan.absent else old
    if old is None or old.watched is not None:
        return old, []
    text = N_(
        "predates watched files, so a pending edit to a template or to data goes unreported. lite or sync renews it"
    )
    return upgraded(old, _present(run).snapshot, run.scan, run.root), [Problem("old-snapshot", text, SNAPSHOT)]


def policy_warnings(run: Run) -> list[Problem]:
    if not run.settings.policies or not (design := _present(run).snapshot.design):
        return []
    from archmap.lib.ask.policies import idle_policies

    return list(idle_policies(design, run.settings.policies))


def _tiers(run: Run) -> Tiers:
    name = next((path for path in run.load(MANIFEST).inputs if path.lower() == TIERS_FILE), TIERS_FILE)
    return Tiers(name, run.scan.read(name) if name in run.load(LISTED).watched else "", run.root)


def diff_impact(run: Run) -> None:
    """Write diff_impact.json: changed lines, what depends on them, and the tests to run."""
    result = run.load(IMPACT)
    if compares(run) and (result.change_id or run.mode in ("diff", "")):
        write_json(run.folder, DIFF_IMPACT, asdict(result) | history_paths(run))


def history_paths(run: Run) -> dict[str, str]:
    return {"history_path": str(run.folder.path / DIFF_HISTORY), "history_doc": str(run.folder.path / JOURNAL)}


def diff_history(run: Run) -> None:
    """Add the change to diff_history.jsonl, unless it is there already."""
    result, history, note = run.load(IMPACT), history_of(run), _note(run)
    if not result.change_id:
        return
    time = now()
    past = [entry for entry in history.entries if entry.recorded_at <= time]  # another machine's clock may be ahead
    repeats = takewhile(lambda entry: entry.change_id == result.change_id, reversed(past))
    if not any(note in ("", entry.note) for entry in repeats):
        history.append({"recorded_at": time, "note": note, "format": FORMATS[DIFF_IMPACT], **asdict(result)})


def report_10(run: Run) -> None:
    """Write report 10: the recorded changes."""
    history = history_of(run)
    if history.entries:
        run.folder.write(JOURNAL, journal(history.entries, _sections(run, history), run.translate, run.to_project))
    elif has_markers(run.folder.read(JOURNAL) or b""):
        run.folder.remove(JOURNAL)


def _sections(run: Run, history: History[Recorded]) -> list[str]:
    """The last entries in full, the newest first, as far back as they have today's shape."""
    lines = {str(at): history.line(at) for at in range(len(history.entries))[-ENTRIES_IN_FULL:]}

    def section(at: str) -> str:
        with suppress(ValidationError):
            found = json.decode(lines[at], type=Impact)
            return journal_entry(int(at) + 1, history.entries[int(at)], found, run.translate, run.to_project)
        return ""

    tags = {at: xxh3_64_hexdigest(line) for at, line in lines.items()}
    return list(
        takewhile(bool, reversed(run.keeper.rows("journal", str, tags, section, run.appearance).every().values()))
    )


def file_line_hashes(run: Run) -> None:
    """Write file_line_hashes.json: the snapshot that diff and lite compare with."""
    if run.request.since:
        return
    is_sound = run.folder.is_own(SNAPSHOT) and not run.request.check  # so it need not be read
    stored, is_merged = (None, False) if is_sound else _stored(run)
    if run.mode != "diff" or not (is_sound or stored or is_merged):  # or a second diff would lose the pending edits
        snapshot = replace(_present(run).snapshot, parameters=parameters_of(run))
        if run.request.check and stored and stored.watched is not None:  # a watched file makes nothing stale
            snapshot = replace(snapshot, watched=stored.watched, settings=stored.settings)
        run.snapshot_file.write(snapshot)


def conclude(run: Run) -> None:
    """Says what changed, even when the tasks were up to date."""
    _, result = run.translate, run.load(IMPACT)
    run.selected_tests = result.test_selection.selected + (result.test_selection.skipped if result.is_first else ())
    run.impact = result
    run.figures |= impact_figures(result)
    run.warn((*run.load(_CAVEATS), *run.load(MANIFEST).doubts))
    run.warn(_tiers(run).problems(cache(run.scan.names)))
    run.warn((*widening_warnings(result), *review_warnings(result)))
    if result.change_id:
        run.summary += impact_summary(result, _, shows_closure=run.mode == "diff", in_full=run.request.verbose)
    elif run.mode == "full" or MERGED in run.load(_CAVEATS):
        return
    elif result.is_first:
        run.notices.append(first_run_notice(_))
    elif run.mode == "diff":
        run.summary.append(unchanged_diff(run.request.since, _))
    else:
        run.summary.append(unchanged_lite(len(run.folder.written), _))


def _compared_with(run: Run) -> object:
    """The snapshot is no file dependency: doit would advance it first. A revision's name may move at any time."""
    target = time_ns() if run.request.since else run.folder.digest(SNAPSHOT)
    return target, compares(run) or bool(_note(run)), run.settings, steering(run)


_TREE = (LISTED, MANIFEST, FACTS, IMPORTS, INDEX)
TASKS = (
    Declaration("impact", impact, reads=[*_TREE, FLOWS], writes=[IMPACT, _CAVEATS], key=_compared_with),
    Declaration(
        "diff_impact",
        diff_impact,
        reads=[IMPACT],
        may_write=lambda run: [DIFF_IMPACT],
        key=lambda run: (run.mode, run.folder.path),
    ),
    Declaration(
        "diff_history", diff_history, reads=[IMPACT], may_write=lambda run: [DIFF_HISTORY], key=_note, is_record=True
    ),
    Declaration(
        "report:10",
        report_10,
        may_write=lambda run: [JOURNAL],
        key=lambda run: (run.folder.digest(DIFF_HISTORY), run.appearance),
    ),
    Declaration(
        "file_line_hashes",
        file_line_hashes,
        reads=_TREE,
        may_write=lambda run: [SNAPSHOT],
        # A diff that left the snapshot alone must not count as having advanced it.
        key=lambda run: (
            run.mode == "diff",
            bool(run.request.since),
            run.settings.source_roots,
            run.settings.aliases,
            steering(run),
        ),
        is_record=True,
    ),
)
