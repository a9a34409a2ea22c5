"""A path as some file spells it, and an index from a file to the spellings that may mean it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from archmap.lib.model.facts import HOLE, OWN_FILE, SOME_ROOT, ReferenceKind
from archmap.lib.model.paths import child, folder_of, folders_above, joined, name_of, suffix_of
from archmap.lib.model.regexes import lazy

_BLANK = lazy(rf"{HOLE}+|%[sd]|%\(\w+\)s|\$?\{{[\w.]*\}}")
_WILDCARD = lazy(rf"[*{{{HOLE}]")
_NO_LITERAL = lazy(rf"\{{[^{{}}]*\}}|[*/{HOLE}]")
_PATTERN_PART = lazy(r"\*\*/?|\{[^{}]*\}|.")
_START = lazy(rf"^(?:(?:\.\.?|[@~]|\$\w+|<rootDir>|{SOME_ROOT}|{HOLE})?/)+")
_SUFFIX = lazy(r"\.[A-Za-z]\w*$|\.\{[\w,]+\}$")
_MOST_WILDCARDS = 5  # each one multiplies the work of a match


@dataclass(eq=False)
class Naming:
    file: str
    line: int
    kind: ReferenceKind
    text: str  # from the project's root if it is anchored, else the end of a path
    is_anchored: bool
    is_vague: bool  # it starts from a folder that may be any, even outside the project

    @cached_property
    def is_pattern(self) -> bool:
        return _WILDCARD.search(self.text) is not None

    @cached_property
    def has_suffix(self) -> bool:
        return _SUFFIX.search(self.text) is not None

    @cached_property
    def fixed_folder(self) -> str:
        """Of a pattern: what comes before the first name that holds a wildcard."""
        return folder_of(_WILDCARD.split(self.text)[0])

    @cached_property
    def is_specific(self) -> bool:
        """Whether a pattern says more than a suffix and the folders around its own file."""
        text = self.text
        if self.is_anchored and f"{self.file}/".startswith(child(self.fixed_folder, "")):
            text = text[len(self.fixed_folder) :]
        return re.search(r"\w\w", _SUFFIX.sub("", text)) is not None

    @property
    def is_empty(self) -> bool:
        """A pattern that says nothing of any file, as most strings that are joined to a variable do."""
        return self.is_pattern and not (self.is_anchored or self.is_specific or self.has_suffix)

    def place_of(self, path: str) -> str | None:
        """The path, or the folder above it, that this spells."""
        places = _places_of(path)
        return next(filter(self._expression.search if self.is_pattern else self.spells, places), None)

    def spells(self, place: str) -> bool:
        if self.is_pattern:
            return self._expression.search(place) is not None
        return place == self.text or (not self.is_anchored and place.endswith(f"/{self.text}"))

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        start = "^" if self.is_anchored else "(?:^|/)"
        return re.compile(start + _PATTERN_PART.sub(_pattern_part, self.text) + "$")


def naming(file: str, line: int, kind: ReferenceKind, spelled: str) -> Naming | None:
    text = _BLANK.sub(HOLE, spelled.replace("\\", "/").partition("?")[0].partition("#")[0])
    if text.startswith(OWN_FILE):
        text = joined(file, text[2:])
        found = Naming(file, line, kind, text, True, False)
    else:
        rest = _START.sub("", text).rstrip("/")
        if text.startswith("/") and not _SUFFIX.search(text):  # a URL
            return None
        found = Naming(file, line, kind, rest, False, text.startswith(f"{HOLE}/") and kind != "template")
    is_usable = found.text and not found.text.startswith("..") and len(_WILDCARD.findall(text)) <= _MOST_WILDCARDS
    return found if is_usable else None


def stems_of(path: str) -> list[str]:
    """What a file may be called where endings go without saying."""
    folder, name = folder_of(path), name_of(path)
    stems = dict.fromkeys(filter(None, (name.rpartition(".")[0], name.partition(".")[0] if "." in name else "")))
    return [child(folder, bare) for stem in stems for bare in dict.fromkeys((stem, stem.removeprefix("_")))]


@lru_cache(maxsize=4)
def _places_of(path: str) -> tuple[str, ...]:
    return tuple(filter(None, (path, *stems_of(path), *folders_above(path))))


class Namings:
    def __init__(self, namings: Iterable[Naming | None]) -> None:
        self._by_key: dict[str, dict[str, list[Naming]]] = {}  # then by a text that the path must hold
        for found in (found for found in namings if found is not None and not found.is_empty):
            literal = max(_NO_LITERAL.split(found.text), key=len) if found.is_pattern else ""
            self._by_key.setdefault(_key(found), {}).setdefault(literal, []).append(found)

    def candidates(self, path: str) -> Iterator[Naming]:
        places = _places_of(path)
        keys = (*(f"/{place}" for place in places), "/", *map(name_of, places), f"*{suffix_of(path)}", "*")
        groups = (self._by_key[key] for key in dict.fromkeys(keys) if key in self._by_key)
        return (found for group in groups for literal in group if literal in path for found in group[literal])


def _key(found: Naming) -> str:
    if found.is_anchored:
        return f"/{found.fixed_folder if found.is_pattern else found.text}"
    fixed = [name for name in found.text.split("/") if not _WILDCARD.search(name)]
    suffix = suffix_of(found.text)
    return fixed[-1] if fixed else "*" if _WILDCARD.search(suffix) else f"*{suffix}"


def _pattern_part(match: re.Match[str]) -> str:
    part = match[0]
    if part[0] == "{" and len(part) > 1:
        return f"(?:{'|'.join(map(re.escape, part[1:-1].split(',')))})"
    return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", HOLE: ".*"}.get(part) or re.escape(part)
