"""The globs and regular expressions of JS runners, which are matched against absolute paths."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from archmap.lib.model.config_values import PROJECT, Regex, absolute
from archmap.lib.model.regexes import lazy

Pattern = str | Regex

_BARE_GROUP = lazy(r"(?<![?*+@!\\])\((?=[^()]*\|)")
_MOST_BRACES = 6  # each multiplies the patterns, as a long range does
_RANGE = lazy(r"\d{3}\.\.|\.\.-?\d{3}")
_NAMED_GROUP = lazy(r"\(\?<(?![=!])")


def matched(paths: Collection[str], folder: str, patterns: Iterable[Pattern]) -> set[str]:
    """A relative glob starts from the folder, and one that starts with `!` takes out what was found so far."""
    found: set[str] = set()
    for pattern in patterns:
        if expression := compiled(str(pattern)[1:] if is_negated(pattern) else pattern, folder):
            hits = {path for path in paths if expression.search(f"{PROJECT}/{path}")}
            found = found - hits if is_negated(pattern) else found | hits
    return found


def is_negated(pattern: Pattern) -> bool:
    return isinstance(pattern, str) and pattern.startswith("!") and not pattern.startswith("!(")


def matched_with_contents(paths: Collection[str], folder: str, globs: Collection[str]) -> set[str]:
    """A glob that matches a folder stands for all that it holds."""
    return matched(paths, folder, [*globs, *(f"{glob.rstrip('/')}/**" for glob in globs)])


@cache
def compiled(pattern: Pattern, folder: str = "") -> re.Pattern[str] | None:
    """None for a pattern that Python's syntax, which is nearly JavaScript's, does not cover."""
    from wcmatch import glob

    try:
        if isinstance(pattern, Regex):
            return re.compile(_NAMED_GROUP.sub("(?P<", pattern.source))
        if pattern.count("{") > _MOST_BRACES or _RANGE.search(pattern):
            return None
        start = absolute(folder)
        if pattern.startswith(PROJECT):
            # The folder that was put in front of a pattern may hold brackets.
            start = start if pattern.startswith(f"{start}/") else PROJECT
            pattern = pattern.removeprefix(start).lstrip("/")
        while pattern.startswith(("./", "../")):
            step, _, pattern = pattern.partition("/")
            start = start.rpartition("/")[0] if step == ".." else start
        flags = glob.GLOBSTAR | glob.EXTGLOB | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
        whole = f"{glob.escape(start, unix=True)}/{_BARE_GROUP.sub('@(', pattern)}"
        return re.compile("|".join(glob.translate(whole, flags=flags, limit=0)[0]))
    except (re.error, RecursionError, OverflowError):
        return None
