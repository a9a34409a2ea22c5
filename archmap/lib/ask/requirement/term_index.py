"""The terms of every business file."""

from collections.abc import Iterable, Mapping
from functools import cache

from xxhash import xxh32_intdigest

from archmap.lib.ask.requirement.terms import term_counts
from archmap.lib.model.facts import Facts
from archmap.lib.model.manifest import Manifest, ReadText
from archmap.lib.model.paths import folder_of, name_of
from archmap.lib.model.prediction import FileTerms

_INDEXED_CHARACTERS = 500_000


@cache
def term_id(term: str) -> int:
    """Terms are stored as numbers, so that a password in the source is not copied."""
    return xxh32_intdigest(term.encode())


def refreshed(manifest: Manifest, known: Mapping[str, FileTerms], facts: Facts, read: ReadText) -> dict[str, FileTerms]:
    """Reads only the files whose content changed."""
    index = {}
    for path in manifest.with_role("business"):
        digest = manifest.files[path].digest
        if path in known and known[path].digest == digest:
            index[path] = known[path]
            continue
        body = _counts(read(path)[:_INDEXED_CHARACTERS])
        index[path] = FileTerms(
            digest,
            length=sum(body.values()),
            body=body,
            symbols=_counts(" ".join(symbol.name.rpartition(".")[2] for symbol in facts.symbols(path))),
            name=_counts(_telling_name(path)),
            folders=_counts(folder_of(path)),
        )
    return index


def _telling_name(path: str) -> str:
    """A folder's entry file goes by the folder's name."""
    name = name_of(path).rpartition(".")[0]
    return name_of(folder_of(path)) if name in ("index", "__init__") else name


def _counts(text: str) -> dict[int, int]:
    return {term_id(term): count for term, count in term_counts(text).items()}


class Vocabulary:
    """The terms that a project uses."""

    def __init__(self, files: Iterable[FileTerms]) -> None:
        self._ids: set[int] = set()
        for file in files:
            self._ids.update(file.body, file.name, file.folders)

    def __contains__(self, term: str) -> bool:
        return term_id(term) in self._ids
