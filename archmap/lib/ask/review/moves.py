"""Finds the files and modules that were only moved, and describes the earlier design under their new names."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from archmap.lib.model.changes import FileState
from archmap.lib.model.design import Design
from archmap.lib.model.imports import FileImports
from archmap.lib.model.index import file_of, function_id, symbol_of
from archmap.lib.model.paths import name_of

_LEAST_LIKENESS = 0.5
_SAME_NAME = 0.3  # counts towards it
_COMMON_LINE = 20  # a line that more added files hold tells none of them apart


def moved_files(gone: Iterable[str], old: Mapping[str, FileState], new: Mapping[str, FileState]) -> dict[str, str]:
    """Each deleted file that shares most of its lines with an added one, to that one."""
    deleted, added = {p: _lines(old[p]) for p in gone}, {p: _lines(new[p]) for p in new if p not in old}
    holders: dict[int, list[str]] = {}
    for path, lines in added.items():
        for line in lines:
            holders.setdefault(line, []).append(path)
    pairs = []
    for path, lines in deleted.items():
        for other in {p for line in lines if len(holders.get(line, ())) <= _COMMON_LINE for p in holders.get(line, ())}:
            likeness = len(lines & added[other]) / max(len(lines), len(added[other]))
            pairs.append((-likeness - _SAME_NAME * (name_of(path) == name_of(other)), path, other))
    moves: dict[str, str] = {}
    for distance, path, other in sorted(pairs):
        if -distance >= _LEAST_LIKENESS and path not in moves and added.pop(other, None) is not None:
            moves[path] = other
    return moves


def _lines(state: FileState) -> set[int]:
    return set(memoryview(state.lines).cast("q"))


def realigned(before: Design, after: Design, moves: Mapping[str, str]) -> Design:
    """A file that went to another module stays in its own, unless that module as a whole has a new id."""

    def now(path: str) -> str:
        return moves.get(path, path)

    def relinked(lines: dict[str, int]) -> dict[str, int]:
        return {now(path): line for path, line in lines.items()}

    if not moves and all(file.module == after.files.get(path, file).module for path, file in before.files.items()):
        return before
    ids = _new_ids(before, after, moves)
    files = {}
    for path, file in before.files.items():
        module = after.files[path].module if path in after.files else ids.get(file.module, file.module)
        own = file.imports
        imports = FileImports(relinked(own.eager), relinked(own.lazy), relinked(own.types), own.libraries)
        files[now(path)] = replace(file, module=module, imports=imports)
    stores = tuple(
        replace(store, writers={function_id(now(file_of(f)), symbol_of(f)): n for f, n in store.writers.items()})
        for store in before.stores
    )
    return replace(before, files=files, stores=stores, gaps={now(path): slugs for path, slugs in before.gaps.items()})


def _new_ids(before: Design, after: Design, moves: Mapping[str, str]) -> dict[str, str]:
    known, kept = _modules(before.files, before), _modules(after.files, after)
    votes = Counter(
        (file.module, successor.module)
        for path, file in before.files.items()
        if file.module not in kept and (successor := after.files.get(moves.get(path, path)))
    )
    return {old: new for (old, new), _ in reversed(votes.most_common()) if new not in known}


def _modules(paths: Iterable[str], design: Design) -> set[str]:
    return {design.files[path].module for path in paths}
