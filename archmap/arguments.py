"""The command line's words and options, its help, and the usage that it refuses."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from archmap.lib.model.answers import LIST_KINDS, QUESTION_MODES, Question
from archmap.lib.model.manifest import RUNNERS
from archmap.lib.model.problems import N_, InputError, Message, did_you_mean
from archmap.lib.model.regexes import lazy
from archmap.lib.model.review import REVIEW_KINDS
from archmap.lib.model.settings import MODE_WORDS
from archmap.lib.render.language import Translator

_NEAR_MISS = 0.7
_TO_SYNC = lazy(r"(?i)(?:re)?s[yi]nc(?:h|hro|h?roni[sz]\w*|ing|ed)?\W*")
_COMMANDS = (
    (N_("PATH"), N_("map the project, or record what changed since the last run")),
    (N_("PATH full [NOTE]"), N_("parse everything again, ignoring caches")),
    (N_("PATH sync"), N_("merge changes into the map and refresh the reports")),
    (N_("PATH lite [NOTE]"), N_("record the change and merge it; leave reports 01-09 alone")),
    (N_("PATH diff [NOTE]"), N_("show what the edits since the snapshot affect, and which tests to run")),
    (N_("PATH A REQUIREMENT"), N_("find the modules, files, routes and stores that it will touch")),
    (N_("PATH -"), N_("read the requirement, such as a whole ticket, from standard input")),
)
# argparse has no catalogue of its own, so its refusals are recognised and said again.
_REFUSALS = {
    r"argument (?P<option>\S+): expected (?:one|1) argument": N_("{option} needs a value."),
    r"argument (?P<option>\S+): expected 2 arguments": N_("{option} needs two values."),
    r"argument (?P<option>\S+): not allowed with argument (?P<other>\S+)": N_("{option} does not go with {other}."),
    r"argument (?P<option>\S+): ignored explicit argument .*": N_("{option} takes no value."),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        for pattern, text in _REFUSALS.items():
            if found := re.fullmatch(pattern, message):
                raise _misuse(Message(text, **found.groupdict()))
        raise _misuse(Message(message))


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser(Translator("en"), width=80)  # asking the terminal for it is slow, and only help needs that
    options, unknown = parser.parse_known_intermixed_args(arguments)
    if options.help or options.version:
        return options
    if unknown:
        hint = did_you_mean(unknown[0].partition("=")[0], re.findall(r"--[a-z-]+", parser.format_help()), _NEAR_MISS)
        raise _misuse(Message(N_("{option} is an unrecognized option.{hint}"), option=unknown[0], hint=hint))
    if options.path is None:
        raise _misuse(Message(N_("PATH, the project's folder, is required.")))
    return options


def help_lines(_: Translator) -> list[str]:
    usage = _("usage: archmap PATH [MODE [NOTE] | REQUIREMENT] [options]")
    return [usage, "", *_parser(_).format_help().splitlines()]


def translator_for(arguments: Sequence[str]) -> Translator:
    """For help and errors, so from arguments that may not parse."""
    from archmap.lib.source.settings import language_asked

    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    pairs = list(zip(["", *words], words, strict=False))
    language = next((word for before, word in reversed(pairs) if before == "--language"), None)
    folders = (word for before, word in pairs if before not in ("--output", "--embedder") and os.path.isdir(word))
    return Translator(language_asked(Path(next(folders, ".")), language))


def _misuse(cause: Message) -> InputError:
    return InputError(N_("{cause} For the usage, run archmap --help."), cause=cause)


def _parser(_: Translator, width: int | None = None) -> argparse.ArgumentParser:
    commands = "".join(f"\n  archmap {_(words):<21}{_(does)}" for words, does in _COMMANDS)
    parser = _Parser(
        prog="archmap",
        usage=argparse.SUPPRESS,
        description=f"{_('Maps a Python, JS, TS, Vue or SQL project without running it.')}\n{commands}",
        epilog=_("Exit status: 0 done, 1 --check found stale artifacts or --fail-on a finding, 2 bad usage or input."),
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=width),
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument("path", type=Path, nargs="?", help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    options = parser.add_argument_group(_("options"))
    add, add_one_of = options.add_argument, options.add_mutually_exclusive_group().add_argument
    add_one_of("--json", action="store_true", help=_("print the outcome as one JSON object"))
    add_one_of("--tests", action="store_true", help=_("with diff or lite: print only the selected test files"))
    add_one_of(
        "--markdown", action="store_true", help=_("with diff or lite: print the review as a pull request comment")
    )
    add(
        "--fail-on",
        metavar=_("KINDS"),
        action="extend",
        type=lambda kinds: re.split(r"[\s,]+", kinds.lower().strip(", ")),
        default=[],
        help=_("with diff or lite: exit 1 on a finding of these kinds, such as broken-import,guard-removed"),
    )
    add(
        "--runner",
        metavar=_("NAME"),
        type=str.lower,
        help=_("with --tests: only those of {runners}", runners=", ".join(RUNNERS)),
    )
    add("-z", action="store_true", help=_("with --tests: end each with NUL, for xargs -0"))
    add(
        "--since",
        metavar=_("REV"),
        help=_("with diff: compare with a git revision; REV... is where the branch left it"),
    )
    ask = options.add_mutually_exclusive_group().add_argument
    ask("--about", nargs=1, metavar=_("NAME"), help=_("what uses a function, class, file, route, table or column"))
    ask("--why", nargs=2, metavar=("A", "B"), help=_("a shortest way by which A depends on B"))
    ask("--list", nargs=1, metavar=_("KIND"), help=_("list {kinds}", kinds=", ".join(LIST_KINDS)))
    add("--check", action="store_true", help=_("change nothing; exit 1 if sync would change an artifact"))
    add("--output", metavar=_("DIR"), help=_("where the artifacts go (default: PATH/archmap)"))
    add("--language", metavar="en|fr", help=_("the language of reports, summaries, errors and help"))
    add("--embedder", metavar=_("auto|hash|MODEL"), help=_("what turns modules into vectors"))
    add("-q", "--quiet", action="store_true", help=_("print no summary or progress"))
    add("-v", "--verbose", action="store_true", help=_("print whole answers, and every warning, task and written file"))
    add("--version", action="store_true", help=_("show the version and exit"))
    add("-h", "--help", action="store_true", help=_("show this help and exit"))
    return parser


def _nearest_mode(word: str) -> Message | str:
    if _TO_SYNC.fullmatch(word):
        return did_you_mean("sync", MODE_WORDS)
    return did_you_mean(word, [mode for mode in MODE_WORDS if abs(len(mode) - len(word)) <= 1], _NEAR_MISS)


def mode_and_text(options: argparse.Namespace) -> tuple[str, str]:
    words = [word.encode(errors="replace").decode() for word in options.words]  # bytes that are not UTF-8
    mode = MODE_WORDS.get(words[0], "requirement") if words else ""
    text = " ".join(words if mode == "requirement" else words[1:]).strip()
    if words == ["-"]:
        from archmap.lib.source.text import decode

        text = decode("-", sys.stdin.buffer.read() if sys.stdin else b"").content.strip()
    if mode == "sync" and text:
        raise InputError(
            N_('sync takes no note. If this is a requirement, quote it: "{text}".'), text=f"{words[0]} {text}"
        )
    if mode == "requirement" and not text:
        raise InputError(
            N_("The requirement is empty. Say what you want to build, or name a mode: full, sync, lite, diff.")
        )
    if mode == "requirement" and len(text.split()) == 1 and (hint := _nearest_mode(text)):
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
    is_review = options.markdown or bool(options.fail_on)
    question = question_of(options) if is_review else None
    is_gate = question and question.subjects == ("violations",) and question.mode == "list" and not options.markdown
    if is_review and not is_gate and (mode not in ("", "diff", "lite") or options.check or question):
        raise InputError(N_("--markdown and --fail-on need diff or lite: archmap PATH diff --markdown."))
    for kind in options.fail_on:
        if kind not in REVIEW_KINDS:
            raise InputError(
                N_("'{name}' is not a kind of finding.{hint} The kinds are: {known}."),
                name=kind,
                hint=did_you_mean(kind, REVIEW_KINDS),
                known=", ".join(REVIEW_KINDS),
            )
    return "sync" if options.check else mode or ("lite" if options.tests or is_review else ""), text


def question_of(options: argparse.Namespace) -> Question | None:
    mode = next((mode for mode in QUESTION_MODES if getattr(options, mode) is not None), None)
    if mode is None:
        return None
    subjects = tuple(word.encode(errors="replace").decode().strip() for word in getattr(options, mode))
    if options.words or options.check or options.tests:
        text = N_('--{option} goes with no mode, requirement, --check or --tests. Quote a name with a space: "GET /x".')
        raise InputError(text, option=mode)
    if not all(subjects):
        raise _misuse(Message(N_("{option} needs a value."), option=f"--{mode}"))
    if mode == "list" and (subjects := (subjects[0].lower().replace("_", "-"),))[0] not in LIST_KINDS:
        raise InputError(
            N_("'{name}' cannot be listed.{hint} The kinds are: {known}."),
            name=subjects[0],
            hint=did_you_mean(subjects[0], LIST_KINDS),
            known=", ".join(LIST_KINDS),
        )
    return Question(mode, subjects, is_brief=not (options.verbose or options.json))
