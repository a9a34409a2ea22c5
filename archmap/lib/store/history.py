"""A record of past runs: one JSON object a line, the oldest first."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Generic, TypeVar

from msgspec import DecodeError, Struct, ValidationError, json

from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.secrets import masked_data
from archmap.lib.store.conflicts import is_marker
from archmap.lib.store.folder import OutputFolder

T = TypeVar("T", bound=Struct)
Whole = TypeVar("Whole", bound=Struct)


def now() -> str:
    """The time as records give it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class History(Generic[T]):
    """Opening a history mends it, after damage or a merge.

    `kind` names the keys that a line must have; other keys are kept but not read.
    """

    def __init__(self, folder: OutputFolder, name: str, kind: type[T]) -> None:
        self._folder = folder
        self._name = name
        self._decoder = json.Decoder(kind)
        self.lines: list[bytes] = []
        self.entries: list[T] = []
        self.problems: list[Problem] = []
        self._read()

    def append(self, entry: Mapping[str, object]) -> None:
        """The file is replaced in one step, so a killed run leaves either all of the line or none of it."""
        self._add(json.encode(masked_data(entry)))
        self._write()

    def latest(self, count: int, kind: type[Whole]) -> list[Whole]:
        """The last entries in full, as far back as they have that shape."""
        found: list[Whole] = []
        with suppress(ValidationError):
            for line in self.lines[: -count - 1 : -1]:
                found.insert(0, json.decode(line, type=kind))
        return found

    def _read(self) -> None:
        content = self._folder.read(self._name) or b""
        damaged, seen, is_merged = [], set(), False
        for number, line in enumerate(content.removeprefix(BOM_UTF8).splitlines(), 1):
            try:
                if line in seen or is_marker(line):
                    is_merged = True
                elif line and not line.isspace():
                    self._add(line)
                    seen.add(line)
            except (DecodeError, UnicodeError, RecursionError):
                damaged.append(number)
        if damaged:
            text = N_("has damaged lines, whose entries are lost; the others are kept, and the file as it was is in")
            unmarked = b"".join(line for line in content.splitlines(keepends=True) if not is_marker(line.rstrip()))
            aside = self._folder.copy_aside(self._name, unmarked)
            self.problems.append(Problem("damaged-history", text, self._name, damaged[0], aside))
        if damaged or is_merged or self.entries != sorted(self.entries, key=_time):
            self._write()

    def _add(self, line: bytes) -> None:
        self.entries.append(self._decoder.decode(line))
        self.lines.append(line)

    def _write(self) -> None:
        ordered = sorted(zip(self.entries, self.lines, strict=True), key=lambda pair: _time(pair[0]))
        self.entries, self.lines = [entry for entry, _ in ordered], [line for _, line in ordered]
        self._folder.write(self._name, b"\n".join([*self.lines, b""]))


def _time(entry: Struct) -> str:
    return getattr(entry, "recorded_at", "")
