"""One run: what was asked, the values that tasks hand to each other, and what the run has to say."""

import os
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, field

from archmap.lib.model.answers import Question
from archmap.lib.model.changes import Impact
from archmap.lib.model.facts import Facts
from archmap.lib.model.problems import Problem
from archmap.lib.render.language import Translator
from archmap.lib.render.terminal import progress
from archmap.lib.source.scan import Scan
from archmap.lib.source.settings import load_settings, output_folder, project_folder
from archmap.lib.store.cache import Cached, Readable
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.keeper import FolderKeeper
from archmap.lib.store.snapshot import SnapshotFile
from archmap.lib.store.table import StoredRows, Table
from archmap.tasks.values import FACTS, SURVEY

if TYPE_CHECKING:
    from archmap.lib.background import Background

T = TypeVar("T")
_FILES_WORTH_A_BAR = 200


class Request(Struct, frozen=True):
    project: Path
    mode: str = ""  # empty to choose from the state of the output folder
    text: str = ""  # the note or the requirement
    options: Mapping[str, str | None] = field(default_factory=dict)  # output, language, embedder
    working_folder: Path = field(default_factory=Path.cwd)
    check: bool = False
    since: str = ""
    quiet: bool = False
    question: Question | None = None
    verbose: bool = False


class Run:
    def __init__(self, request: Request) -> None:
        """Checks the request, and writes nothing."""
        self.request = request
        self.root = project_folder(request.working_folder / request.project)
        self.settings, problems = load_settings(self.root, request.options, request.working_folder)
        output = output_folder(self.root, self.settings, must_be_writable=not request.check)
        self.folder = OutputFolder(output, rehearsal=request.check)
        self.translate = Translator(self.settings.language)
        self.mode = request.mode  # settled by modes.plan, under the lock
        self.tasks_run: list[str] = []
        self.failure: Exception | None = None
        self.files_parsed = 0
        self.former_facts = Facts({})  # those that this run has replaced
        self.warnings: list[Problem] = problems
        self.notices: list[str] = []  # translated lines that open the summary
        self.figures: dict[str, object] = {}  # the mode's headline figures, for --json
        self.selected_tests: tuple[str, ...] = ()  # for --tests
        self.impact = Impact()  # for --markdown and --fail-on
        self.summary: list[str] = []
        self.unsettled: list[str] = []  # files of the output folder that still hold conflict markers
        self.changing: frozenset[str] = frozenset()  # the files that changed under an earlier attempt
        self.background: Background[Any] | None = None
        self._values: dict[str, Any] = {}

    def again(self, changed: str) -> "Run":
        """A new attempt, which keeps only what this one has written and has to say."""
        run = Run(self.request)
        run.folder, run.mode, run.changing = self.folder, self.mode, self.changing | {changed}
        run.warnings, run.notices, run.figures = self.warnings, self.notices, self.figures
        run.files_parsed = self.files_parsed
        return run

    def tidy(self) -> None:
        """Between two tasks, so that what each has read does not add up."""
        if self.files_parsed >= _FILES_WORTH_A_BAR:
            self.folder.release_views()
            if "facts" in vars(self):
                self.facts.forget()

    def end(self) -> None:
        """Stops the work that was begun for a task that then did not run."""
        if self.background:
            self.background.stop()

    @property
    def ignores_caches(self) -> bool:
        return self.mode == "full"

    @cached_property
    def to_project(self) -> str:
        """The way from the output folder to the project, which links to the source start with."""
        return Path(os.path.relpath(self.root, self.folder.path)).as_posix()

    @property
    def appearance(self) -> tuple[str, str]:
        """What every page depends on, besides its content."""
        return self.settings.language, self.to_project

    @cached_property
    def scan(self) -> Scan:
        return Scan(self.root, self.folder.path, self.settings, self.previous(SURVEY), self.changing)

    @cached_property
    def facts(self) -> Facts:
        @cache
        def faulty() -> Container[str]:
            return self.keeper.rows("faults", bool, rows.tags, lambda path: bool(facts.outline(path).fault)).filled()

        facts = Facts(rows := self.load(FACTS), faulty)
        return facts

    @cached_property
    def keeper(self) -> FolderKeeper:
        return FolderKeeper(self.folder, ignores_caches=self.ignores_caches)

    @cached_property
    def snapshot_file(self) -> SnapshotFile:
        return SnapshotFile(self.folder, ignores_caches=self.ignores_caches)

    def previous(self, cached: Readable[T]) -> T | None:
        """What an earlier run left, for a task that updates its own value."""
        return None if self.ignores_caches else cached.read(self.folder)

    def load(self, cached: Readable[T]) -> T:
        """The value of a task that has run, or was up to date."""
        if cached.file not in self._values:
            self._values[cached.file] = cached.read(self.folder)
        value: T | None = self._values[cached.file]
        assert value is not None, f"{cached.file} is read by a task that does not declare it"
        return value

    def save(self, cached: Cached[T], value: T) -> None:
        self._values[cached.file] = value
        cached.write(self.folder, value)

    def save_rows(
        self, table: Table[T], tags: dict[str, str], fresh: Mapping[str, T], old: StoredRows[T] | None
    ) -> None:
        self._values[table.file] = table.write(self.folder, tags, fresh, old)

    def progress(self, label: str, files: int) -> AbstractContextManager[Callable[[int], None]]:
        return progress(label, files, is_shown=files >= _FILES_WORTH_A_BAR and not self.request.quiet)

    def warn(self, problems: Iterable[Problem]) -> None:
        self.warnings = list(dict.fromkeys((*self.warnings, *problems)))
