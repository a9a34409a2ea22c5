"""The terms of every business file, function by function, and those of the tests' names."""

from array import array
from collections.abc import Iterable, Mapping, Sequence

from xxhash import xxh32_intdigest

from archmap.lib.ask.requirement import marks
from archmap.lib.ask.requirement.catalogues import is_catalogue
from archmap.lib.ask.requirement.terms import term_counts
from archmap.lib.model.facts import Facts, Symbol
from archmap.lib.model.manifest import Manifest, ReadText, is_python
from archmap.lib.model.paths import name_of
from archmap.lib.model.prediction import FileKind, FileTerms
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.idioms import IDIOMS
from archmap.lib.workers import each_of

# A file's parts are its path, the names that it defines, its marks, and then its scopes.
PATH, NAMES, MARKS, FIRST_SCOPE = range(4)
# A posting is one number: a term, the part that holds it, and how many times.
TERM_SHIFT, PART_SHIFT, MOST_TIMES = 32, 8, 255

_INDEXED_CHARACTERS = 500_000
_HEADER_CHARACTERS = 600
_TEST_TITLE = lazy(r"""\b(?:describe|it|test)(?:\.\w+)?\(\s*["'`](.*)""")
_ENTRY_FILE = lazy(r"__init__\.py|index\.[cm]?[jt]s")
_DOES_SOMETHING = lazy(r"\w\(|(?<!__) =|default \{")
_GENERATED = lazy(r"(?im)^\W+.*(?:(?:auto.?|automatically |@)generated|do not (?:edit|modify))")
_ASIDE = lazy(
    r"(?i)(?:^|/)(?:_*generated_*|_?vendor(?:ed)?|third_?party)/|\.(?:gen|generated|d|min)\.\w+$"
    r"|^(?:docs?|examples?|samples?|demos?|tutorials?|galler(?:y|ies)|benchmarks?)/"
)


def term_id(term: str) -> int:
    """Terms are stored as numbers, so that a password in the source is not copied."""
    return xxh32_intdigest(term.encode(errors="replace"))


def refreshed(manifest: Manifest, known: Mapping[str, FileTerms], facts: Facts, read: ReadText) -> dict[str, FileTerms]:
    """Reads only the files whose content or role changed."""
    digests = {path: source.digest + source.role for path, source in manifest.files.items() if source.role != "support"}

    def counted(path: str) -> FileTerms:
        if manifest.files[path].role == "business":
            return _of_code(path, digests[path], read(path)[:_INDEXED_CHARACTERS], facts.symbols(path))
        titles = [] if is_python(path) else _TEST_TITLE.findall(read(path)[:_INDEXED_CHARACTERS])
        names = " ".join((_stem(path), *titles, *(symbol.name for symbol in facts.symbols(path))))
        return FileTerms(digests[path], "test", *_packed([{}, term_counts(names), {}]))

    stale = [path for path, digest in digests.items() if path not in known or known[path].digest != digest]
    fresh = each_of(counted, stale)
    return {path: fresh.get(path) or known[path] for path in digests}


def _of_code(path: str, digest: str, text: str, symbols: Sequence[Symbol]) -> FileTerms:
    scopes = _scopes(text, symbols)
    parts = (
        term_counts(_stem(path)),
        term_counts(" ".join(symbol.name.rpartition(".")[2] for symbol in symbols)),
        dict.fromkeys(marks.definitions(text, symbols) | marks.quotable(text), 1),
        *(term_counts("\n".join((name.rpartition(".")[0], *lines))) for name, lines in scopes.items()),
    )
    return FileTerms(digest, _kind(path, text, symbols), *_packed(parts), tuple(scopes))


def _scopes(text: str, symbols: Sequence[Symbol]) -> dict[str, list[str]]:
    """Each line under the innermost function or class around it, or under "" if there is none."""
    lines = text.split("\n")
    owners = [""] * len(lines)
    for symbol in sorted(symbols, key=lambda symbol: (symbol.first_line, -symbol.last_line)):
        span = slice(symbol.first_line - 1, symbol.last_line)
        owners[span] = [symbol.name] * len(owners[span])
    scopes: dict[str, list[str]] = {"": []}
    for owner, line in zip(owners, lines, strict=True):
        scopes.setdefault(owner, []).append(line)
    return scopes


def _kind(path: str, text: str, symbols: Sequence[Symbol]) -> FileKind:
    names = {symbol.name for symbol in symbols}
    if IDIOMS.migration_path.search(path) or (names >= IDIOMS.migration_functions and "revision" in text):
        return "migration"
    if is_catalogue(path):
        return "catalogue"
    only_exports = not symbols and _ENTRY_FILE.fullmatch(name_of(path)) and not _DOES_SOMETHING.search(text)
    is_aside = _ASIDE.search(path) or _GENERATED.search(text[:_HEADER_CHARACTERS])
    return "aside" if is_aside or only_exports else "code"


def _packed(parts: Iterable[Mapping[str, int]]) -> tuple[bytes, tuple[int, ...]]:
    postings, lengths = array("Q"), []
    for part, counts in enumerate(parts):
        place = part << PART_SHIFT
        postings.extend(sorted(term_id(t) << TERM_SHIFT | place | min(n, MOST_TIMES) for t, n in counts.items()))
        lengths.append(sum(counts.values()))
    return postings.tobytes(), tuple(lengths)


def _stem(path: str) -> str:
    return path.rpartition(".")[0] or path
