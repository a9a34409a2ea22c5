"""The task that evaluates business files, and the plug-ins that it runs."""

from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from archmap.lib.background import while_importing
from archmap.lib.model.keeper import digest_of
from archmap.lib.model.ledger import Answers, Basis, CodeFile
from archmap.lib.store.cache import Cached
from archmap.lib.store.table import Table
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, MANIFEST

if TYPE_CHECKING:
    from archmap.lib.languages.resolver import Resolver
    from archmap.lib.plugins.registry import Plugin

FINDINGS = Table("notes", bytes)  # a file's tag is the digest of its notes
_BASES = Table("bases", Basis)  # a file's tag is that of its facts, then that of its notes
_ANSWERS = Cached("answers", Answers)
FINDINGS_FILES = (FINDINGS.file, FINDINGS.pack, _BASES.file, _BASES.pack, _ANSWERS.file)
_FOR_A_MAP = ("archmap.lib.symbols.assemble.index", "archmap.lib.render.templates")
_FOR_A_COMPARISON = ("archmap.lib.ask.impact", "archmap.lib.symbols.shard_linking", "archmap.tasks.symbols")


class _Evaluated(NamedTuple):
    notes: dict[str, bytes]
    bases: dict[str, Basis]
    answers: Answers


def plugins_in(run: Run, resolver: "Resolver") -> "list[Plugin]":
    from archmap.lib.plugins.registry import plugins_used

    shown = {row for file in _code_files(run, resolver).values() for row in file.plugins}
    return plugins_used(shown.union(_declared(run, resolver)))


def _declared(run: Run, resolver: "Resolver") -> list[int]:
    from archmap.lib.plugins.registry import shown_by_layout

    def find() -> list[int]:
        return shown_by_layout(run.load(MANIFEST).files, resolver.scripts.homes_declaring)

    return run.keeper.value("declared_plugins", list[int], resolver.layout(), find)


@lru_cache(maxsize=1)
def _code_files(run: Run, resolver: "Resolver") -> dict[str, CodeFile]:
    from archmap.lib.plugins.registry import Signs

    signs = Signs()

    def row(path: str) -> Any:
        return signs.in_file(run.facts, path, resolver.language_of(path))  # None is an empty row

    return run.keeper.rows("code_files", CodeFile, run.load(FACTS).tags, row).filled()


def evaluate(run: Run, resolver: "Resolver", plugins: "list[Plugin]") -> None:
    """Each of the three files that it writes names what it was written with, so a run may stop between them."""
    from archmap.lib.evaluate.analysis import Update
    from archmap.lib.plugins.registry import rules_of

    files, contents, is_library = _code_files(run, resolver), run.load(FACTS).tags, _is_library(run, resolver)
    setup = digest_of([plugin.name for plugin in plugins], is_library)
    notes, bases, answers = run.previous(FINDINGS), run.previous(_BASES), run.previous(_ANSWERS)
    if not (notes and bases and answers and answers.setup == setup and bases.head.key == _answered(run)):
        notes, bases, answers = None, None, Answers(setup)
    known = notes.tags if notes else {}
    digests = {path: known.get(path, "") for path in files}
    tags = {path: contents[path] + digests[path] for path in files}
    update = Update(run.facts, resolver, answers, bases, tags, run.former_facts)

    def evaluated() -> _Evaluated:
        with run.progress(run.translate("Linking"), len(update.pending)) as advance:
            found, rests_on = update.evaluated(cache(partial(rules_of, plugins)), is_library, advance)
        return _Evaluated(found, rests_on, update.answers())

    is_edit = update.pending and bases is not None and not update.is_worth_a_pool
    needed_next = (*_FOR_A_MAP, *(_FOR_A_COMPARISON if run.mode in ("diff", "lite") else ()))
    found, rests_on, now = while_importing(evaluated, _Evaluated, needed_next) if is_edit else evaluated()
    digests |= {path: xxh3_64_hexdigest(packed) for path, packed in found.items()}
    run.save_rows(FINDINGS, digests, found, notes)
    if now != answers:
        run.save(_ANSWERS, now)
    _BASES.write(run.folder, {path: contents[path] + digests[path] for path in files}, rests_on, bases, _answered(run))


def _is_library(run: Run, resolver: "Resolver") -> bool:
    """Whether the project is a large library: its calls lead to no framework, and following them all is too dear."""
    from archmap.lib.evaluate.limits import LARGE_PROJECT_BYTES

    files = _code_files(run, resolver).values()
    has_framework = _declared(run, resolver) or any(file.imports_framework for file in files)
    return not has_framework and sum(file.size for file in files) > LARGE_PROJECT_BYTES


def _answered(run: Run) -> str:
    return run.folder.digest(_ANSWERS.file) or ""
