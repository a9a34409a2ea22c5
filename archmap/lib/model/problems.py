"""What stops a run, and what only deserves a warning."""

import errno
from collections.abc import Iterable

from msgspec import Struct


class Message:
    """A fixed English sentence, marked with N_, and its values, which may be messages too. `str` gives the English."""

    def __init__(self, text: str, /, **values: object) -> None:
        self.text, self.values = text, values

    def __str__(self) -> str:
        return self.text.format(**self.values) if self.values else self.text


class InputError(Message, Exception):
    """Bad usage or input. The message names the cause and the remedy; the run exits with status 2."""


class Malformed(Message, ValueError):
    """Why a text does not parse."""

    def __init__(self, cause: Message, line: int = 0) -> None:
        super().__init__(N_("line {line}: {cause}") if line else "{cause}", line=line, cause=cause)
        self.cause, self.line = cause, line


class Problem(Struct, frozen=True, order=True, omit_defaults=True):
    """Something that was skipped, unparsed or unresolved."""

    slug: str  # names the kind in docs/warnings.md
    text: str  # a fixed English sentence, marked with N_ and translated where it is shown
    file: str = ""
    line: int = 0
    detail: str = ""
    advice: str = ""  # another fixed sentence, which may hold {meant}
    meant: str = ""


def N_(text: str) -> str:
    """Marks English text that is translated later."""
    return text


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> Message | str:
    """A sentence that suggests the nearest choice whatever its letter case, or nothing."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), spellings, n=1, cutoff=cutoff)
    return Message(N_(" Did you mean '{choice}'?"), choice=spellings[nearest[0]]) if nearest else ""


def system_cause(error: OSError) -> Message:
    """The system's own words, which are translated where they are common."""
    common = {
        errno.ENOSPC: N_("No space left on device"),
        errno.EACCES: N_("Permission denied"),
        errno.EROFS: N_("Read-only file system"),
        errno.EISDIR: N_("Is a directory"),
    }
    return Message(common.get(error.errno or 0) or error.strerror or str(error))


def repetitions(file: str, keys: Iterable[tuple[str, int]]) -> list[Problem]:
    """`keys` come with their lines."""
    return [
        Problem("repeated-key", N_("repeats a key, and only its last value counts"), file, line, key)
        for key, line in keys
    ]
