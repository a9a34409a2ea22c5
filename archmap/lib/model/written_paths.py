"""Paths as people type them in settings: their one spelling, and why one may match nothing."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from unicodedata import normalize

from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy

ELSEWHERE = lazy(r"[A-Za-z]:/|~/|//")  # a drive, a home folder, a network share
_NEAR_MISS = 0.8
# The sign of each mistake in the path itself.
_SIGNS = (
    ("\ufffd", N_("the file is not UTF-8, so this name was misread")),
    (r"\{.*,.*\}", N_("braces are not expanded; give each pattern by itself")),
    (r"[,;]|/ |^- ", N_("this is read as one path; give several as a list, as in [a/, b/]")),
    (rf"^(?:{ELSEWHERE.pattern}|\.\./|/?(?:home|Users|mnt)/)", N_("write it relative to the project's folder")),
    (r"[“”‘’«»]", N_("only straight quotes are quotes")),
    (r"\\", N_("write / for a backslash")),
)


def respelled(written: str, root: Path | None = None) -> str:
    """With `/`, composed accents, and from the project's folder. The escapes of a gitignore pattern are kept."""
    path = normalize("NFC", written.strip())
    negation, path = ("!", path[1:]) if path.startswith("!") else ("", path)
    if "/" in path or "\\]" in path:
        path = re.sub(r"\\+(?=\w|$)", "/", path)
    else:
        path = re.sub(r"(?!^\\[#!])\\+(?! )", "/", path)
    path = re.sub(r"(?<=[^/])/(?:\.?/)+", "/", path)
    path = path.removeprefix("./") or path
    # In /app, `/app/old` is rather the pattern for app/old, if there is such a folder.
    if root and path.startswith("/") and not (root / path.split("/")[1]).exists():
        whole = f"{normalize('NFC', str(root))}/"
        path = f"/{path.removeprefix(whole)}" if f"{path}/".startswith(whole) and path != whole[:-1] else path
    return negation + path


def mistake(
    path: str, matcher: Callable[[str], Callable[[str], bool]], among: Collection[str], *, takes_patterns: bool
) -> tuple[str, str] | None:
    """For a path that matches nothing: the likely cause, and what was `{meant}`."""
    for sign, cause in _SIGNS:
        if re.search(sign, path):
            return cause, ""
    if "*" in path and not takes_patterns:
        return N_("this takes a path, not a pattern"), ""
    in_any_case = matcher(path.lower())
    if meant := min((name for name in among if in_any_case(name.lower())), default=""):
        return N_("letter case counts, and the project has {meant}"), meant
    if takes_patterns and "[" in path and any(map(matcher(escaped := re.sub(r"[][]", r"\\\g<0>", path)), among)):
        return N_("brackets need escapes, as in {meant}"), escaped
    if re.search(r"[*?[]", path):
        return None
    places = {name[: found.end()].rstrip("/") for name in among for found in re.finditer("/|$", name)}
    meant = min((place for place in places if _is_slip(path.strip("/"), place)), default="")
    return (N_("did you mean {meant}?"), meant) if meant else None


def _is_slip(written: str, place: str) -> bool:
    """Whether one name in the path has its letters swapped, or nearly all of them right."""
    from difflib import SequenceMatcher

    if written.count("/") != place.count("/"):
        return False
    pairs = [(a, b) for a, b in zip(written.split("/"), place.split("/"), strict=True) if a != b]
    return len(pairs) == 1 and any(
        sorted(a) == sorted(b) or SequenceMatcher(None, a, b).ratio() > _NEAR_MISS for a, b in pairs
    )
