"""Arguments in; a summary and an exit status out."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from archmap import __version__
from archmap.lib.model.manifest import RUNNERS
from archmap.lib.model.problems import N_, InputError, did_you_mean
from archmap.lib.model.secrets import masked_data
from archmap.lib.model.settings import MODE_WORDS
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import show, show_names

if TYPE_CHECKING:
    from archmap.tasks.run import Run

_NEAR_MISS = 0.7
_USAGE = """\
  archmap PATH                 map the project, or record what changed since the last run
  archmap PATH full [NOTE]     parse everything again, ignoring caches
  archmap PATH sync            merge changes into the map and refresh the reports
  archmap PATH lite [NOTE]     record the change and merge it; leave reports 01-09 alone
  archmap PATH diff [NOTE]     show what the edits since the snapshot affect, and which tests to run
  archmap PATH A REQUIREMENT   find the modules, files, routes and stores that it will touch
"""


def command() -> NoReturn:
    """`main` as a process. A run makes millions of objects, which are not worth collecting or freeing."""
    gc.disable()
    status = main()
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        mode, text = _mode_and_text(options)
        from archmap.tasks.execute import execute
        from archmap.tasks.run import Request

        overrides = {"output": options.output, "language": options.language, "embedder": options.embedder}
        request = Request(
            options.path, mode, text, overrides, check=options.check, since=options.since or "", quiet=options.quiet
        )
        return _report(execute(request), options)
    except InputError as error:
        show([_translator(options)("archmap: {error}", error=error)], sys.stderr)
        return 2
    except KeyboardInterrupt:
        _ = _translator(options)
        show([_("archmap: interrupted. Nothing is lost; run it again to finish.")], sys.stderr)
        return 130
    except BrokenPipeError:  # a reader such as `head` has seen enough
        return 0


def _translator(options: argparse.Namespace) -> Translator:
    from archmap.lib.source.settings import language_asked

    return Translator(language_asked(options.path, options.language))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="archmap",
        usage="archmap PATH [MODE [NOTE] | REQUIREMENT] [options]",
        description=f"Maps a Python, JS, TS, Vue or SQL project without running it.\n\n{_USAGE}",
        epilog="Exit status: 0 done, 1 --check found stale artifacts, 2 bad usage or input.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("path", type=Path, metavar="PATH", help="the project's folder")
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    printed = parser.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="print the outcome as one JSON object")
    printed.add_argument("--tests", action="store_true", help="with diff or lite: print only the selected test files")
    parser.add_argument(
        "--runner", metavar="NAME", type=str.lower, help=f"with --tests: only those of {', '.join(RUNNERS)}"
    )
    parser.add_argument("-z", action="store_true", help="with --tests: end each with NUL, for xargs -0")
    parser.add_argument(
        "--since", metavar="REV", help="with diff: compare with a git revision; REV... is where the branch left it"
    )
    parser.add_argument("--check", action="store_true", help="change nothing; exit 1 if sync would change an artifact")
    parser.add_argument("--output", metavar="DIR", help="where the artifacts go (default: PATH/archmap)")
    parser.add_argument("--language", metavar="en|fr", help="the language of reports and summaries")
    parser.add_argument("--embedder", metavar="auto|hash|MODEL", help="what turns modules into vectors")
    parser.add_argument("-q", "--quiet", action="store_true", help="print no summary or progress")
    parser.add_argument("-v", "--verbose", action="store_true", help="print every warning, task and written file")
    parser.add_argument("--version", action="version", version=f"archmap {__version__}")
    return parser


def _mode_and_text(options: argparse.Namespace) -> tuple[str, str]:
    words = [word.encode(errors="replace").decode() for word in options.words]  # bytes that are not UTF-8
    mode = MODE_WORDS.get(words[0], "requirement") if words else ""
    text = " ".join(words if mode == "requirement" else words[1:]).strip()
    if mode == "sync" and text:
        raise InputError(
            N_('sync takes no note. If this is a requirement, quote it: "{text}".'), text=f"{words[0]} {text}"
        )
    if mode == "requirement" and not text:
        raise InputError(
            N_("The requirement is empty. Say what you want to build, or name a mode: full, sync, lite, diff.")
        )
    if mode == "requirement" and len(text.split()) == 1:
        like_length = [word for word in MODE_WORDS if abs(len(word) - len(text)) <= 1]
        if hint := did_you_mean(text, like_length, _NEAR_MISS):
            raise InputError(
                N_("'{word}' is not a mode.{hint} A requirement needs more than this one word."), word=text, hint=hint
            )
    if options.check and (mode not in ("", "sync") or options.tests):
        raise InputError(
            N_("--check compares the map with what sync would write. Give it without another mode or --tests.")
        )
    if options.since is not None and (mode != "diff" or not options.since):
        raise InputError(N_("--since needs diff and a revision: archmap PATH diff --since REV."))
    if options.tests and mode not in ("", "diff", "lite"):
        raise InputError(N_("--tests needs diff or lite: archmap PATH diff --tests."))
    if (options.runner is not None or options.z) and not options.tests:
        raise InputError(N_("--runner and -z need --tests: archmap PATH diff --tests --runner pytest -z."))
    if options.runner not in (None, *RUNNERS):
        hint = did_you_mean(options.runner, RUNNERS)
        raise InputError(
            N_("'{name}' is not a known runner.{hint} The runners are: {known}."),
            name=options.runner,
            hint=hint,
            known=", ".join(RUNNERS),
        )
    return "sync" if options.check else mode or ("lite" if options.tests else ""), text


def _report(run: "Run", options: argparse.Namespace) -> int:
    from archmap.tasks.outcome import show_warnings, summary_lines, tests_to_run, warning_lines

    stale = run.folder.written if options.check else []
    show_warnings(run, every=options.verbose)
    if options.verbose:
        show(
            [*(f"ran {name}" for name in run.tasks_run), *(f"wrote {name}" for name in run.folder.written)], sys.stderr
        )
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
        print(json.dumps(masked_data(outcome), indent=2))
    elif options.tests:
        tests = tests_to_run(run, options.runner)
        show(run.notices, sys.stderr)
        show_names(tests, "\0" if options.z else "\n", sys.stdout)
    elif options.check:
        _ = run.translate
        verdict = _("These artifacts are stale; run sync:") if stale else _("The map is up to date.")
        show([verdict, *(f"  {name}" for name in stale)] if stale or not options.quiet else [], sys.stdout)
    elif not options.quiet:
        show(summary_lines(run), sys.stdout)
    return 1 if stale else 0
