"""The graph for doit's own command line, as dodo.py exposes it."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from doit import get_initial_workdir, get_var
from doit.reporter import ConsoleReporter

from archmap.lib.model.problems import N_, InputError, Message, did_you_mean
from archmap.lib.model.settings import MODE_WORDS
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import CLOSED_PIPE, show
from archmap.lib.source.settings import OVERRIDABLE, language_asked
from archmap.tasks.modes import MODES, conclude, doit_tasks, plan
from archmap.tasks.outcome import show_warnings, summary_lines
from archmap.tasks.run import Request, Run
from archmap.tasks.state import STATE_FILE, StateCodec, content_checker

_READ_ONLY_COMMANDS = ("list", "info", "help", "tabcompletion")
_COMMANDS = (*_READ_ONLY_COMMANDS, "run", "clean", "forget", "ignore", "reset-dep", "dumpdb", "strace")
_VARIABLES = {  # and the modes that take each
    **dict.fromkeys(("project", *OVERRIDABLE), ("", *MODES)),
    "note": ("", "full", "lite", "diff"),
    "requirement": ("requirement",),
    "since": ("diff",),
}


def load() -> tuple[dict[str, Any], Callable[[], Iterator[dict[str, Any]]]]:
    """doit's configuration, and the creator of its tasks."""
    gc.disable()  # as in cli.command
    words = _words(sys.argv[1:])
    only_looks = bool(words) and words[0] in _READ_ONLY_COMMANDS
    try:
        run = Run(_request(words, only_looks))
        if not only_looks:
            lock = ExitStack()
            lock.enter_context(run.folder.locked())  # before doit reads its state
            atexit.register(lock.close)
    except InputError as error:
        _refuse(error)
    modes = plan(run) if run.request.mode or not set(words) - {"run"} else []
    config = {
        "backend": "json",
        "dep_file": str(run.folder.path / STATE_FILE),
        "codec_cls": StateCodec,
        "check_file_uptodate": content_checker(run.folder),
        "default_tasks": modes,
        "reporter": _reporter(run),
    }

    def graph() -> Iterator[dict[str, Any]]:
        yield from doit_tasks(run, modes)
        for word, mode in MODE_WORDS.items():
            if word != mode:
                yield {"basename": word, "actions": None, "task_dep": [mode], "doc": f"The same as `{mode}`."}

    def create_tasks() -> Iterator[dict[str, Any]]:
        yield from _with_known_targets(list(graph()), words)

    return config, create_tasks


def _with_known_targets(tasks: list[dict[str, Any]], words: list[str]) -> Iterator[dict[str, Any]]:
    """doit would refuse an unknown target too, but only in English and with no suggestion."""
    names = [":".join(filter(None, (task["basename"], task.get("name")))) for task in tasks]
    known = {*names, *(target for task in tasks for target in task.get("targets", ())), *_COMMANDS}
    for before, word in pairwise(sys.argv):
        if word in words and word not in known and "*" not in word and words[0] != "help" and before[:1] != "-":
            text = N_("'{word}' is not a target.{hint} doit list shows them.")
            _refuse(InputError(text, word=word, hint=did_you_mean(word, names)))
    yield from tasks


def _words(arguments: list[str]) -> list[str]:
    """The command and targets: doit gives a dodo file its variables, but not these."""
    after_option = ("-f", "--file", "-d", "--dir", "-v", "--verbosity", "-o", "--output-file", "-r", "--reporter")
    pairs = zip(["", *arguments], arguments, strict=False)
    return [
        word for before, word in pairs if before not in after_option and not word.startswith("-") and "=" not in word
    ]


def _request(words: list[str], only_looks: bool) -> Request:
    project, requirement = get_var("project"), get_var("requirement")
    if not project and not only_looks:
        raise InputError(N_("No project was named. Add project=PATH."))
    modes = [mode for word in words if (mode := MODE_WORDS.get(word, word)) in MODES]
    if len(modes) > 1:
        raise InputError(N_("{one} and {other} are both modes. Run one at a time."), one=modes[0], other=modes[1])
    mode = modes[0] if modes else "requirement" if requirement is not None else ""
    _check_variables(mode)
    if mode == "requirement" and not (requirement or "").strip():
        raise InputError(N_('The requirement is empty. Give it as requirement="TEXT".'))
    return Request(
        project=Path(project or Path(__file__).parent),
        mode=mode,
        text=requirement if mode == "requirement" else get_var("note") or "",
        options={key: get_var(key) for key in OVERRIDABLE},
        working_folder=Path(get_initial_workdir()),
        check=only_looks,
        since=get_var("since") or "",
    )


def _check_variables(mode: str) -> None:
    """doit ignores a variable that nothing asks for, and a mistyped note would be lost."""
    given = [word.partition("=")[0] for word in sys.argv[1:] if "=" in word and not word.startswith("-")]
    for name in given:
        if name not in _VARIABLES:
            raise InputError(
                N_("{name}= is not known.{hint} Known: {known}."),
                name=name,
                hint=did_you_mean(name, _VARIABLES),
                known=", ".join(_VARIABLES),
            )
        if mode not in _VARIABLES[name]:
            raise InputError(
                N_("{name}= does not go with {mode}. Leave it out, or name another mode."),
                name=name,
                mode=mode or Message(N_("this target")),
            )


def _reporter(run: Run) -> type:
    class Reporter(ConsoleReporter):  # type: ignore[misc]
        def write(self, text: str) -> None:
            with suppress(OSError):  # showing the summary tells of it
                super().write(text)

        def add_failure(self, task: Any, failure: Any) -> None:
            if not isinstance(run.failure, InputError):
                super().add_failure(task, failure)

        def complete_run(self) -> None:
            if isinstance(run.failure, InputError):
                _refuse(run.failure)
            super().complete_run()
            is_done = not self.failures and not self.runtime_errors and sys.exception() is None
            if is_done:
                conclude(run)
            show_warnings(run)
            try:
                show(summary_lines(run) if is_done else (), sys.stdout)
            except InputError as error:
                _refuse(error)
            except BrokenPipeError:
                raise SystemExit(CLOSED_PIPE) from None

    return Reporter


def _refuse(error: InputError) -> NoReturn:
    _ = Translator(language_asked(Path(get_initial_workdir(), get_var("project") or ""), get_var("language")))
    show([_("archmap: {error}", error=error)], sys.stderr)
    raise SystemExit(2)
