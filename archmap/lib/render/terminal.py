"""Text for a terminal, where control characters from a project or a user must not act."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from archmap.lib.model.problems import N_, InputError, system_cause
from archmap.lib.model.regexes import lazy
from archmap.lib.model.secrets import masked

CLOSED_PIPE = 141  # the exit status that a shell gives for SIGPIPE
_CONTROL = lazy(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Heading(str):
    """A line that is shown in bold."""


def show(lines: Iterable[str], stream: TextIO | None) -> None:
    is_styled = stream is not None and stream.isatty() and not os.environ.get("NO_COLOR")
    shown = []
    for line in lines:
        text = _CONTROL.sub(" ", masked(line))
        shown.append(f"\x1b[1m{text}\x1b[0m" if is_styled and isinstance(line, Heading) else text)
    show_names(shown, "\n", stream)


def show_names(names: Iterable[str], ending: str, stream: TextIO | None) -> None:
    """In UTF-8 whatever the encoding of a pipe, so that another program can open the paths.

    Raises BrokenPipeError or InputError when stdout takes no more. What stderr does not take stops nothing.
    """
    if not (text := "".join(name + ending for name in names)):
        return
    try:
        _write(text, stream)
    except OSError as error:
        if stream is not None:  # Python would try again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stderr:
            return
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(N_("The output could not be written: {cause}."), cause=system_cause(error)) from error


def _write(text: str, stream: TextIO | None) -> None:
    if stream is None:  # closed before the run began
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    stream.flush()
    if not isinstance(stream, io.TextIOWrapper):
        stream.write(text)
        return
    pending = (
        text.encode(stream.encoding, "backslashreplace") if stream.isatty() else text.encode(errors="surrogateescape")
    )
    while pending:  # an unbuffered stream may take only a part
        pending = pending[stream.buffer.write(pending) :]
    stream.flush()


@contextmanager
def progress(label: str, total: int, *, is_shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances a bar on stderr."""
    if not is_shown or not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshed by hand, since a thread must not run while workers are forked.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, advance=done, refresh=True)
