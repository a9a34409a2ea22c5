"""The list of a project's inputs."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from archmap.lib.model.paths import suffix_of
from archmap.lib.model.problems import Problem

Role = Literal["business", "test", "support"]
ReadText = Callable[[str], str]  # a project-relative path to its text, or "" when it cannot be read

LANGUAGES = {
    ".py": "Python",
    ".ts": "TypeScript",
    ".tsx": "TypeScript",
    ".mts": "TypeScript",
    ".cts": "TypeScript",
    ".js": "JavaScript",
    ".jsx": "JavaScript",
    ".mjs": "JavaScript",
    ".cjs": "JavaScript",
    ".vue": "Vue",
    ".svelte": "Svelte",
    ".sql": "SQL",
    ".prisma": "Prisma",
    ".yaml": "YAML",
    ".yml": "YAML",
}
RUNNERS = ("pytest", "django", "unittest", "jest", "vitest", "mocha", "node", "playwright", "cypress")


def language_of(path: str) -> str:
    return LANGUAGES.get(suffix_of(path), "")


def is_python(path: str) -> bool:
    return path[-3:].lower() == ".py"


class Source(Struct, frozen=True, array_like=True, gc=False):
    role: Role
    digest: str  # of the decoded text, so a byte-order mark or other line endings do not change it


class Suite(Struct, frozen=True):
    """What one runner collects under one settings file, project or command."""

    runner: str  # empty when the runner is not known
    home: str  # the folder that it is started in
    tests: tuple[str, ...]  # also business files that hold their own tests, and watched files that hold doctests
    settings: tuple[str, ...] = ()  # the files that configure it
    top: str | None = None  # the folder that dotted labels start from, where a command sets it
    # Each is a path, or the dotted name of a Python module that was not found by its path.
    loads: tuple[str, ...] = ()  # what runs for every test: set-up files, Django's settings, reporters...
    plugins: tuple[str, ...] = ()  # pytest's, whose fixtures are asked for by name
    stand_ins: tuple[str, ...] = ()  # the files that its aliases put in place of a module
    other_runner: str = ""  # one that is known, but is none of `RUNNERS`


class Collected(Struct, frozen=True):
    """What the runners say of a project's files."""

    suites: tuple[Suite, ...] = ()
    tests: frozenset[str] = frozenset()  # those that are nothing else
    support: frozenset[str] = frozenset()  # named like tests, but only loaded for them, or left out
    folders: frozenset[str] = frozenset()  # those that a runner is told to search
    doubts: tuple[Problem, ...] = ()


class Manifest(Struct, frozen=True):
    files: dict[str, Source]  # tracked files, sorted
    inputs: dict[str, str]  # digests of the other files that steer a result: tsconfig.json, package.json, READMEs...
    skipped: tuple[Problem, ...]
    suites: tuple[Suite, ...] = ()
    programs: dict[str, str] = {}  # a tracked script without an extension -> the one that its first line implies
    links: dict[str, str] = {}  # a symbolic link -> the file or folder of the project that it leads to
    doubts: tuple[Problem, ...] = ()  # why some tests may be missing from the suites
    layout: str = ""  # a digest of the paths, their roles and the inputs: an edit to code seldom changes it

    def digests(self, role: Role | None = None) -> dict[str, str]:
        """Of all tracked files, or of those with one role."""
        return {path: source.digest for path, source in self.files.items() if role is None or source.role == role}

    def tests(self) -> list[str]:
        """Every file that a runner would collect."""
        return sorted({*self.with_role("test"), *(test for suite in self.suites for test in suite.tests)})

    def with_role(self, role: Role) -> list[str]:
        return [path for path, source in self.files.items() if source.role == role]
