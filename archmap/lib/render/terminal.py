"""Text for a terminal, where control characters from a project or a user must not act."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from archmap.lib.model.secrets import masked

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Heading(str):
    """A line that is shown in bold."""


def show(lines: Iterable[str], stream: TextIO) -> None:
    is_styled = stream.isatty() and not os.environ.get("NO_COLOR")
    for line in lines:
        text = _CONTROL.sub(" ", masked(line))
        text = text.encode(stream.encoding or "utf-8", "replace").decode(stream.encoding or "utf-8")
        print(f"\x1b[1m{text}\x1b[0m" if is_styled and isinstance(line, Heading) else text, file=stream)


def show_names(names: Iterable[str], ending: str, stream: TextIO) -> None:
    """For another program to open, so in the file system's own bytes, whatever the encoding of the pipe."""
    text = "".join(name + ending for name in names)
    if isinstance(stream, io.TextIOWrapper):
        stream.buffer.write(os.fsencode(text))
    else:
        stream.write(text)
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
