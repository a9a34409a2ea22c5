"""The notes of every file. Few of them concern the whole project; the others are decoded when they are asked for."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from msgspec import Struct, msgpack
from msgspec.structs import replace

from archmap.lib.model.findings import Answers, Called, Exit, Note, Succeeds, Takes
from archmap.lib.model.index import file_of
from archmap.lib.model.keeper import Keeper, Rows, digest_of

_LOCAL = frozenset({Called, Exit, Takes, Answers, Succeeds})  # of interest only to what reaches their function
_MOST_DECODED = 1_500  # files
_DECODER = msgpack.Decoder(list[Note])


class _Summary(Struct, frozen=True, array_like=True, gc=False):
    declared: list[Note]
    callees: str  # a digest of which function calls which


class Notes:
    def __init__(self, packed: Rows[bytes], declared_in_files: Sequence[Note], keeper: Keeper) -> None:
        self._packed = packed
        self._extra: dict[str, list[Note]] = {}
        self._own = lru_cache(_MOST_DECODED)(self._decoded)
        for note in declared_in_files:
            self._extra.setdefault(file_of(note.function), []).append(note)
        own = packed.tags
        self.digests = own | {path: digest_of(own.get(path), notes) for path, notes in self._extra.items()}
        summaries = keeper.rows("note_summaries", _Summary, own, self._summary).every().values()
        self.declared = [note for summary in summaries for note in summary.declared]
        self.declared += (note for note in declared_in_files if type(note.finding) not in _LOCAL)
        self._callees = [summary.callees for summary in summaries], declared_in_files

    def of(self, path: str) -> list[Note]:
        return self._own(path) + self._extra.get(path, [])

    @cached_property
    def call_graph(self) -> str:
        """A digest that changes when a function gains or loses a callee."""
        return digest_of(self._callees)

    def shape(self, path: str) -> str:
        """A digest of a file's notes that stays when its lines only move."""
        notes = self.of(path)
        ranks = {line: rank for rank, line in enumerate(sorted({note.line for note in notes}))}
        return digest_of([replace(n, line=ranks[n.line]) for n in notes])

    def _decoded(self, path: str) -> list[Note]:
        return _DECODER.decode(self._packed[path]) if path in self._packed else []

    def _summary(self, path: str) -> _Summary:
        notes = self._own(path)
        calls = [(note.function, note.finding.function) for note in notes if type(note.finding) is Called]
        return _Summary([note for note in notes if type(note.finding) not in _LOCAL], digest_of(calls))
