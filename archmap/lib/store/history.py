"""A record of past runs: one JSON object a line, the oldest first."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import accumulate
from typing import Generic, TypeVar

from msgspec import DecodeError, Struct, json

from archmap.lib.model.problems import N_, Problem
from archmap.lib.store.cache import Cached
from archmap.lib.store.conflicts import is_marker
from archmap.lib.store.folder import CACHE, OutputFolder
from archmap.lib.store.formats import masked_json

T = TypeVar("T", bound=Struct)
_TELLING_BYTES = 256


def now() -> str:
    """The time as records give it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class _Contents(Struct, Generic[T]):
    """What is kept of a history that is in order, so that it need not be read again."""

    digest: str | None
    entries: list[T]
    ends: list[int]  # of each line, in bytes


class History(Generic[T]):
    """Opening a history mends it, after damage or a merge.

    `kind` names the keys that a line must have; other keys are kept but not read.
    """

    def __init__(self, folder: OutputFolder, name: str, kind: type[T]) -> None:
        self._folder = folder
        self._name = name
        self._decoder = json.Decoder(kind)
        self._contents: Cached[_Contents[T]] = Cached(name, _Contents[kind])  # type: ignore[valid-type]
        self._appending = f"{CACHE}/{name}.appending"  # how the line that is being appended begins
        self._lines: list[bytes] | None = None  # of a file that had to be read
        self._ends: list[int] = []
        self.entries: list[T] = []
        self.problems: list[Problem] = []
        known = self._contents.read(folder)
        if known and known.digest == folder.digest(name) and known.ends[-1:] == [len(folder.view(name))]:
            self.entries, self._ends = known.entries, known.ends
        elif folder.exists(name):
            self._read()

    def append(self, entry: Mapping[str, object]) -> None:
        line = masked_json(entry)
        added = self._decoder.decode(line)
        if not self._ends or _time(added) < _time(self.entries[-1]):
            self._write([*(bytes(self.line(at)) for at in range(len(self.entries))), line], [*self.entries, added])
            return
        self._folder.write(self._appending, line[:_TELLING_BYTES])
        self._folder.append(self._name, line + b"\n")
        self._folder.remove(self._appending)
        self._lines = None
        self.entries.append(added)
        self._ends.append(self._ends[-1] + len(line) + 1)
        self._remember()

    def line(self, position: int) -> bytes | memoryview:
        """That of one of the `entries`."""
        if self._lines is not None:
            return self._lines[position]
        start = [0, *self._ends[:-1]][position]
        return self._folder.view(self._name)[start : self._ends[position] - 1]

    def _read(self) -> None:
        content = self._folder.read(self._name) or b""
        damaged, is_merged, lines = [], False, {}
        rows = content.removeprefix(BOM_UTF8).splitlines()
        for number, line in enumerate(rows, 1):
            try:
                if line in lines or is_marker(line):
                    is_merged = True
                elif line and not line.isspace():
                    lines[line] = self._decoder.decode(line)
            except (DecodeError, UnicodeError, RecursionError):
                damaged.append(number)
        begun = self._folder.read(self._appending)
        # A killed run has left a part of its line. The snapshot has not moved, so the change is recorded again.
        is_torn = bool(begun and damaged[-1:] == [len(rows)] and begun.startswith(rows[-1][:_TELLING_BYTES]))
        if damaged[: len(damaged) - is_torn]:
            text = N_("has damaged lines, whose entries are lost; the others are kept, and the file as it was is in")
            unmarked = b"".join(line for line in content.splitlines(keepends=True) if not is_marker(line.rstrip()))
            aside = self._folder.copy_aside(self._name, unmarked)
            self.problems.append(Problem("damaged-history", text, self._name, damaged[0], aside))
        self._lines, self.entries = list(lines), list(lines.values())
        if damaged or is_merged or self.entries != sorted(self.entries, key=_time):
            self._write(self._lines, self.entries)
        else:
            self._measure(self._lines)

    def _write(self, lines: list[bytes], entries: list[T]) -> None:
        ordered = sorted(zip(entries, lines, strict=True), key=lambda pair: _time(pair[0]))
        self.entries, self._lines = [entry for entry, _ in ordered], [line for _, line in ordered]
        self._folder.write(self._name, b"\n".join([*self._lines, b""]))
        self._measure(self._lines)

    def _measure(self, lines: list[bytes]) -> None:
        """A file with other line endings or with blank lines is read each time, until an entry is added."""
        content = self._folder.view(self._name)
        ends = list(accumulate(len(line) + 1 for line in lines))
        self._ends = ends if ends[-1:] == [len(content)] and all(content[end - 1] == ord("\n") for end in ends) else []
        if self._ends:
            self._remember()

    def _remember(self) -> None:
        self._contents.write(self._folder, _Contents(self._folder.digest(self._name), self.entries, self._ends))


def _time(entry: Struct) -> str:
    return getattr(entry, "recorded_at", "")
