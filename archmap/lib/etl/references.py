"""Values that refer to other keys, as `${paths.root}` does."""

import re
from collections.abc import Iterator, Mapping

from archmap.lib.etl.documents import KeyPath
from archmap.lib.etl.flow.yaml_files import YamlFiles

Leaf = tuple[str, KeyPath]  # a file, and a path in it

_INTERPOLATION = re.compile(r"\$\{\s*(\.*)([\w-]+(?:\.[\w-]+)*)(?:\[[^{}]*)?\s*\}")
_ANY_SYNTAX = re.compile(r"[{(]\s*\.*([\w.-]+)\s*[})\[|]")
_IN_ANOTHER_FILE = re.compile(r"(?:\$\{|\{\{)\s*([\w.-]+)\s*[}\[|]")
_RESOLVER = re.compile(r"\$\{[\w.]+:([^{}]*)")
_NESTED = re.compile(r"\$\{\.*([\w.-]*)\$\{")


class References:
    def __init__(self, files: YamlFiles, placements: Mapping[str, set[KeyPath]]) -> None:
        """`placements` are the files whose references a library resolves, with where their keys lie in its tree."""
        self._files, self._placements = files, placements
        self._vague: dict[str, set[str]] = {}
        self._from_anywhere: set[str] = set()
        for path in files.paths:
            if path not in placements:
                self._from_anywhere.update(_IN_ANOTHER_FILE.findall(files.text(path)))
                continue
            text = files.text(path)
            self._from_anywhere.update(n for given in _RESOLVER.findall(text) for n in re.findall(r"\w[\w.-]*", given))
            self._from_anywhere.update(start.rstrip(".") for start in _NESTED.findall(text))

    def resolved(self) -> Iterator[tuple[Leaf, Leaf, bool]]:
        """Each holder, a leaf that it takes in, and whether that is the very key named rather than a part of it."""
        for file, unders in self._placements.items():
            for holder, value in self._files.document(file).values.items():
                for dots, dotted in _INTERPOLATION.findall(str(value)):
                    for under in sorted(unders):
                        start = (*under, *holder)[: -len(dots)] if dots else ()
                        for target, is_exact in self._leaves_at((*start, *dotted.split("."))):
                            yield (file, holder), target, is_exact

    def has(self, path: KeyPath) -> bool:
        return any(True for _ in self._leaves_at(path))

    def _leaves_at(self, path: KeyPath) -> Iterator[tuple[Leaf, bool]]:
        for file, unders in self._placements.items():
            document = self._files.document(file)
            for under in sorted(unders):
                if under[: len(path)] == path[: len(under)]:
                    inner = path[len(under) :]
                    # The path may also go on into a list, or through a key that is itself a reference.
                    above = [inner[:end] for end in range(1, len(inner)) if inner[:end] in document.values]
                    yield from (
                        ((file, leaf), leaf == inner or bool(above)) for leaf in above or document.leaves(inner)
                    )

    def may_refer_to(self, file: str, path: KeyPath) -> bool:
        """Whether a reference that no known library resolves names it in full, or names a mapping that holds it."""
        if file not in self._vague:
            values = () if file in self._placements else self._files.document(file).values.values()
            self._vague[file] = {name for value in values for name in _ANY_SYNTAX.findall(str(value))}
        paths = [(*under, *path) for under in self._placements.get(file, [()])]
        names = {".".join(whole[:end]) for whole in paths for end in range(1, len(whole) + 1)}
        return bool(names & self._from_anywhere or {*names, path[-1]} & self._vague[file])
