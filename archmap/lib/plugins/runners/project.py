"""What every runner's reader is given, and what it gives back."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from archmap.lib.model.code import Node
from archmap.lib.model.config_values import project_path
from archmap.lib.model.configs import Configs, dig
from archmap.lib.model.manifest import LANGUAGES, ReadText
from archmap.lib.model.paths import child, folder_and_above, folder_of, name_of, sorted_below
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.regexes import lazy
from archmap.lib.model.script_config import CodeOf, ScriptConfigs
from archmap.lib.plugins.runners.marks import marks

Notes = dict[str, tuple[str, ...]]  # what was found inside files, by the question and the file's digest

SCRIPT_ENDINGS = tuple(ending for ending, language in LANGUAGES.items() if language in ("JavaScript", "TypeScript"))
TEST_FOLDERS = frozenset({"test", "tests", "spec", "specs", "__tests__"})
RECIPES = lazy(r"(?:GNU)?[Mm]akefile|.*\.mk|\.?[Jj]ustfile")
SHELL = lazy(r".*\.(?:sh|bash|bat)|(?:run[-_]?)?tests?")
PYTHON_TASKS = ("noxfile.py", "tasks.py")
_TABLES = ("pyproject.toml", "tox.toml", "hatch.toml", "pixi.toml", "mise.toml", "Pipfile", "tox.ini", "setup.cfg")
_JOBS = lazy(
    r"(?:^|/)(?:\.github/|\.circleci/|\.gitlab|\.travis|\.woodpecker|\.drone|\.?appveyor|azure-pipelines"
    r"|bitbucket-pipelines|[Tt]askfile).*\.ya?ml$"
)


@dataclass
class Found:
    """A `Suite` in the making."""

    runner: str
    home: str
    tests: set[str]
    declared_in: str = ""  # the settings file, or that of the command; empty when the runner is only supposed
    settings: list[str] = field(default_factory=list)
    loads: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)
    stand_ins: list[str] = field(default_factory=list)
    hosts: set[str] = field(default_factory=set)  # other files that hold tests, and keep their role
    folders: list[str] = field(default_factory=list)  # those that it is told to search
    left: set[str] = field(default_factory=set)  # what it is told to leave out
    is_complete: bool = False  # its settings were read in full, and say which files under `home` are no tests
    top: str | None = None
    other_runner: str = ""


class Project:
    def __init__(
        self, digests: Mapping[str, str], tracked: Container[str], read: ReadText, code_of: CodeOf, known: Notes
    ) -> None:
        self.digests = digests
        self.paths = sorted(digests)
        self.tracked = tracked
        self.read_for_marks, self._code_of = read, code_of
        self.marked: Notes = {}  # by path
        self.consulted: set[str] = set()  # the files that more than their marks was asked of
        self.configs = Configs(digests, self.read)
        self.scripts = ScriptConfigs(digests, self.read, self.code_of, unread=("plugins", "define"))
        self.doubts: list[Problem] = []
        self.notes: Notes = {}
        self._known = known

    def read(self, path: str) -> str:
        self.consulted.add(path)
        return self.read_for_marks(path)

    def code_of(self, path: str) -> Sequence[Node]:
        self.consulted.add(path)
        return self._code_of(path)

    def noted(self, path: str, question: Callable[["Project", str], Iterable[str]]) -> tuple[str, ...]:
        """The answer must depend on the file's name and text alone: it is kept until they change."""
        key = f"{question.__name__} {name_of(path)} {self.digests[path]}"
        if key not in self.notes:
            self.notes[key] = self._known[key] if key in self._known else tuple(question(self, path))
        if question is marks and path in self.tracked:
            self.marked[path] = self.notes[key]
        else:
            self.consulted.add(path)
        return self.notes[key]

    def named(self, *names: str) -> list[str]:
        return [path for name in names for path in self.by_name.get(name, ())]

    def matching(self, is_wanted: Callable[[str], object]) -> list[str]:
        """The files whose name is wanted."""
        return sorted(self.named(*filter(is_wanted, self.by_name)))

    def first(self, folder: str, names: Iterable[str]) -> str:
        return next((path for name in names if (path := child(folder, name)) in self.digests), "")

    def nearest(self, folder: str, *names: str) -> str:
        """The first of these files in a folder or above it."""
        return next(filter(None, (self.first(above, names) for above in folder_and_above(folder))), "")

    def below(self, folder: str) -> list[str]:
        return sorted_below(self.paths, folder)

    def scripts_below(self, folder: str) -> list[str]:
        return sorted_below(self._scripts, folder)

    def python_below(self, folder: str) -> list[str]:
        return sorted_below(self._python, folder)

    def package(self, folder: str) -> dict[str, Any]:
        path = child(folder, "package.json")
        return self.configs.json(path) if path in self.digests else {}

    def dependencies(self, folder: str) -> set[str]:
        tables = (dig(self.package(folder), key) for key in ("dependencies", "devDependencies"))
        return {name for table in tables if isinstance(table, dict) for name in table}

    def files(self, folder: str, names: Iterable[str]) -> Iterator[str]:
        """The project's files among modules that a runner is told to load, by path or by package."""
        for name in names:
            if file := self.scripts.files.find(folder, name, as_file=True) or self.scripts.files.find(folder, name):
                yield file

    def place(self, folder: str, written: str) -> str | None:
        """A file or folder that is there."""
        path = project_path(folder, written)
        return path if path in self.digests or self.below(path) else None

    def doubt(self, path: str, setting: str) -> None:
        text = N_("has a setting that only running it would tell; the runner's default is used, so tests may be missed")
        self.doubts.append(Problem("unread-runner-setting", text, path, detail=setting))

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self.paths:
            files.setdefault(name_of(path), []).append(path)
        return files

    @cached_property
    def packages(self) -> list[str]:
        return [folder_of(path) for path in self.named("package.json")]

    @cached_property
    def command_files(self) -> list[str]:
        """The files that may declare commands, other than package.json."""
        named = self.matching(lambda name: RECIPES.fullmatch(name) or SHELL.fullmatch(name))
        jobs = [path for path in self.paths if path.endswith(("yml", "yaml")) and _JOBS.search(path)]
        return [*named, *self.named(*PYTHON_TASKS, *_TABLES), *jobs]

    @cached_property
    def _scripts(self) -> list[str]:
        return [p for p in self.paths if p.endswith(SCRIPT_ENDINGS) and p in self.tracked and not p.endswith(".d.ts")]

    @cached_property
    def _python(self) -> list[str]:
        return [path for path in self.paths if path.endswith(".py") and path in self.tracked]


def is_in_test_folder(path: str) -> bool:
    return not TEST_FOLDERS.isdisjoint(path.split("/")[:-1])
