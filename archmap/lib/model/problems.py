"""What stops a run, and what only deserves a warning."""

from collections.abc import Iterable

from msgspec import Struct


class InputError(Exception):
    """Bad usage or input. The message names the cause and the remedy; the run exits with status 2."""


class Problem(Struct, frozen=True, order=True, omit_defaults=True):
    """Something that was skipped, unparsed or unresolved."""

    slug: str  # names the kind in docs/warnings.md
    text: str  # a fixed English sentence, marked with N_ and translated where it is shown
    file: str = ""
    line: int = 0
    detail: str = ""


def N_(text: str) -> str:
    """Marks English text that is translated later."""
    return text


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that suggests the nearest choice whatever its letter case, or nothing."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), spellings, n=1, cutoff=cutoff)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
