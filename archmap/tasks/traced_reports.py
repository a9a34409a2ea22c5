"""Reports 03, 04, 06 and 07 follow calls from the entry points. They are slow, and most edits lie off their way."""

import dataclasses
from collections import Counter
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from archmap.lib.model.keeper import differing, digest_of
from archmap.lib.render.reports import FILES
from archmap.lib.render.reports.atlas import LINES_IN_A_WEIGHT, Atlas
from archmap.lib.render.reports.testimony import Answer
from archmap.lib.store.cache import Cached
from archmap.tasks.run import Run
from archmap.tasks.values import FACTS, FLOWS, INDEX

_PLUMBING_CALLERS = 12


class _Basis(Struct, frozen=True):
    key: str
    files: dict[str, str]  # a tag for each one's text and flows
    answers: list[Answer]
    pages: dict[str, str | None]  # the digests of the reports that were written from these


_BASIS = Cached("traced_reports", _Basis)


class TracedReports:
    def __init__(self, run: Run, whole: Atlas) -> None:
        self._run, flows, index = run, run.load(FLOWS), run.load(INDEX)
        # Of a module's length, they see only what it weighs in a diagram.
        modules = (
            replace(m, lines=min(len(m.files), m.lines // LINES_IN_A_WEIGHT) * LINES_IN_A_WEIGHT) for m in index.modules
        )
        self.atlas = dataclasses.replace(whole, index=replace(index, modules=tuple(modules)), plumbing=self._plumbing())
        self._key = digest_of(run.appearance, self.atlas.index, sorted(self.atlas.plumbing), flows.files.key)
        digests, tags = run.load(FACTS).tags, flows.files.tags
        self._files = digests | {path: digests.get(path, "") + tag for path, tag in tags.items()}

    def _plumbing(self) -> set[str]:
        """The functions that are called from everywhere, as a logger is."""
        run, files = self._run, self._run.load(FLOWS).files

        def targets(path: str) -> list[str]:
            return [name for steps in files[path].values() for name in sorted({step.target for step in steps})]

        def counted() -> set[str]:
            callers = Counter(name for path in files for name in targets(path))
            return {name for name, count in callers.items() if count >= _PLUMBING_CALLERS}

        digests = run.keeper.rows("callees", str, files.tags, lambda path: digest_of(targets(path)), files.key)
        return run.keeper.value("plumbing", set[str], digests.every(), counted)

    @cached_property
    def _basis(self) -> _Basis:
        known = self._run.previous(_BASIS)
        if known and known.key == self._key and self.atlas.upholds(known.answers, differing(known.files, self._files)):
            return replace(known, files=self._files)
        return _Basis(self._key, self._files, [], {})

    def is_current(self, number: str) -> bool:
        return self._basis.pages.get(number, "") == self._run.folder.digest(FILES[number])

    def record(self, number: str, answers: list[Answer]) -> None:
        """Once the page is written."""
        basis = self._basis
        basis.answers[:] = dict.fromkeys((*basis.answers, *answers))
        basis.pages[number] = self._run.folder.digest(FILES[number])
        self._run.save(_BASIS, basis)
