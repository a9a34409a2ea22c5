"""What a finished run prints."""

import os
import sys
from collections.abc import Iterator

from archmap.lib.render.terminal import show
from archmap.tasks.run import Run
from archmap.tasks.values import MANIFEST

_WARNINGS_SHOWN = 10


def warning_lines(run: Run) -> list[str]:
    return [f"{run.translate.problem(problem)} [{problem.slug}]" for problem in run.warnings]


def show_warnings(run: Run, *, every: bool = False) -> None:
    _ = run.translate
    lines = warning_lines(run)
    shown = lines if every else lines[:_WARNINGS_SHOWN]
    show((_("warning: {text}", text=line) for line in shown), sys.stderr)
    if hidden := len(lines) - len(shown):
        show([_.count(hidden, "{n} more warning; -v shows it", "{n} more warnings; -v shows them")], sys.stderr)


def tests_to_run(run: Run, runner: str | None) -> list[str]:
    """The selection as it is spelled on disk, or as one runner takes it."""
    tests = list(map(run.scan.name_on_disk, run.selected_tests))
    if runner:
        from archmap.lib.plugins.runners.spelling import spelled_for

        tests = spelled_for(runner, run.selected_tests, run.load(MANIFEST), run.scan.name_on_disk)
        if others := len(run.selected_tests) - len(tests):
            run.notices.append(
                run.translate.count(
                    others,
                    "{n} selected test file belongs to another runner",
                    "{n} selected test files belong to other runners",
                )
            )
    return tests


def summary_lines(run: Run) -> Iterator[str]:
    yield from run.notices
    yield from run.summary
    if run.request.question:
        return
    output, here = run.folder.path, run.request.working_folder
    place = output.relative_to(here) if output.is_relative_to(here) else output
    yield run.translate("Artifacts: {folder}", folder=f"{place}{os.sep}")
