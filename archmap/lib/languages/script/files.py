"""The files that a path may mean once endings, index files, platforms and links are tried."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

from archmap.lib.model.paths import child, folder_and_above
from archmap.lib.model.regexes import lazy

# In the compiler's order.
_ENDINGS = (
    ".ts",
    ".tsx",
    ".d.ts",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".mts",
    ".cts",
    ".d.mts",
    ".d.cts",
    ".vue",
    ".svelte",
)
_FAMILIES = ((".ts", ".tsx", ".d.ts", ".js", ".jsx"), (".mts", ".d.mts", ".mjs"), (".cts", ".d.cts", ".cjs"))
_FAMILY_OF: dict[str, tuple[str, ...]] = {ending: family for family in _FAMILIES for ending in family}
_ENDING = lazy(r"(?:\.d(?=\.[cm]?ts$))?\.(?:[cm]?[jt]s|[jt]sx)$")
_PLATFORMS = (".ios", ".android", ".native", ".web", ".windows", ".macos")  # React Native's
_MOST_LINKS = 8  # in one path


def is_declaration(path: str) -> bool:
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))


def without_ending(path: str) -> str:
    return _ENDING.sub("", path)


class ScriptFiles:
    def __init__(self, paths: Collection[str], links: Mapping[str, str], platforms: Iterable[str]) -> None:
        self._paths = paths
        self._links = links
        self._platforms = (*_PLATFORMS, *sorted(platforms))
        scripts = (path for path in paths if path.endswith(_ENDINGS))
        self._stems = {path.removesuffix(ending) for path in scripts for ending in _ENDINGS if path.endswith(ending)}
        self.at = cache(self._at)

    def real(self, place: str) -> str:
        """With each linked folder replaced by the one that it leads to."""
        for _ in range(_MOST_LINKS if self._links else 0):
            link = next((f for f in folder_and_above(place) if f in self._links and f not in self._paths), None)
            if link is None:
                break
            place = child(self._links[link], place[len(link) + 1 :]).rstrip("/")
        return place

    def _at(self, place: str, suffixes: tuple[str, ...] = ()) -> tuple[str, ...]:
        """The compiler's choice first, given its `moduleSuffixes`. A linked file comes before its link."""
        found = (file for file in self._candidates(place, suffixes) if file in self._paths)
        both = (one for file in found for one in (self._links.get(file, file), file))
        return tuple(dict.fromkeys(file for file in both if file in self._paths))

    def _candidates(self, place: str, suffixes: tuple[str, ...]) -> Iterator[str]:
        stem = without_ending(place)
        written = place[len(stem) :]
        if not written.endswith(("js", "jsx")):  # a name that ends in `.js` means its TypeScript source first
            yield place
        stems = [(stem, _FAMILY_OF[written])] if written else []
        stems += [(place, _ENDINGS), (child(place, "index"), _ENDINGS)]
        for group in (suffixes, ("",), self._platforms):
            for start, endings in stems:
                variants = [start + suffix for suffix in group if start + suffix in self._stems]
                yield from (variant + ending for ending in endings for variant in variants)
