"""Arguments in; a summary and an exit status out."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from archmap import __version__
from archmap.arguments import help_lines, mode_and_text, parse, question_of, translator_for
from archmap.deferred import defer_imports
from archmap.lib.model.problems import InputError
from archmap.lib.model.secrets import masked_data
from archmap.lib.render.terminal import CLOSED_PIPE, show, show_names

if TYPE_CHECKING:
    from archmap.tasks.run import Run


def command() -> NoReturn:
    """`main` as a process. A run makes millions of objects, which are not worth collecting or freeing."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:  # the reports' names have accents
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy starts a thread a core, and no matrix here needs them
    defer_imports()
    os._exit(main())


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        options = parse(arguments)
        if options.help or options.version:
            show(help_lines(translator_for(arguments)) if options.help else [f"archmap {__version__}"], sys.stdout)
            return 0
        question = question_of(options)
        mode, text = mode_and_text(options)
        from archmap.tasks.execute import execute
        from archmap.tasks.run import Request

        overrides = {"output": options.output, "language": options.language, "embedder": options.embedder}
        request = Request(
            options.path,
            question.mode if question else mode,
            text,
            overrides,
            check=options.check,
            since=options.since or "",
            quiet=options.quiet,
            question=question,
            verbose=options.verbose,
        )
        return _report(execute(request), options)
    except InputError as error:
        _ = translator_for(arguments)
        show([_("archmap: {error}", error=error)], sys.stderr)
        return 2
    except KeyboardInterrupt:
        _ = translator_for(arguments)
        show([_("archmap: interrupted. Nothing is lost; run it again to finish.")], sys.stderr)
        return 130
    except BrokenPipeError:  # a reader such as `head` has left
        return CLOSED_PIPE


def _report(run: "Run", options: argparse.Namespace) -> int:
    from archmap.lib.render.review import failure_lines
    from archmap.tasks.outcome import show_warnings, summary_lines, tests_to_run, warning_lines

    _ = run.translate
    stale = sorted({*run.folder.written, *run.unsettled}) if options.check else []
    show_warnings(run, every=options.verbose)
    if options.verbose and not run.request.question:
        show((_("ran {task}", task=name) for name in run.tasks_run), sys.stderr)
        show((_("wrote {file}", file=name) for name in run.folder.written), sys.stderr)
    if options.json:
        show(run.notices, sys.stderr)
        outcome = {
            "mode": run.mode,
            "output_dir": str(run.folder.path),
            "tasks_run": run.tasks_run,
            "files_parsed": run.files_parsed,
            "written": [] if options.check else run.folder.written,
            "warnings": warning_lines(run),
            **({"stale": stale} if options.check else {}),
            **run.figures,
        }
        show_names([json.dumps(masked_data(outcome), indent=2)], "\n", sys.stdout)
    elif options.tests:
        tests = tests_to_run(run, options.runner)
        show(run.notices, sys.stderr)
        show_names(tests, "\0" if options.z else "\n", sys.stdout)
    elif options.markdown:
        from archmap.lib.render.comment import comment

        show(run.notices, sys.stderr)
        show_names([comment(run.impact, _)], "", sys.stdout)
    elif options.check:
        verdict = _("These artifacts are stale; run sync:") if stale else _("The map is up to date.")
        show([verdict, *(f"  {name}" for name in stale)] if stale or not options.quiet else [], sys.stdout)
    elif not options.quiet or run.request.question:
        show(summary_lines(run), sys.stdout)
    failures = failure_lines(run.impact, options.fail_on, _)
    show(failures, sys.stderr)
    return 1 if stale or failures else 0
