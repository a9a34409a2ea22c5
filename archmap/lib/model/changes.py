"""The snapshot, what depends on what, and the impact of a change. diff_impact.json holds an `Impact`."""

from collections.abc import Iterator, KeysView, Mapping
from typing import Literal

from msgspec import Raw, Struct, field, json

from archmap.lib.model.design import Design
from archmap.lib.model.keeper import differing_or_gone
from archmap.lib.model.review import ReviewFinding

Range = tuple[int, int]  # 1-based and inclusive
# A "name" is too weak a string to pass a change on: it counts only when the named file itself has changed.
# A "load" imports a file and calls nothing in it.
# A "file" is read, rendered or loaded by its path; a "guess" is a path that may as well mean another file.
# A "lineage" link takes in data that the other file, or its function `name`, makes.
LinkKind = Literal[
    "import", "load", "string", "name", "route", "table", "fixtures", "runner", "package", "former", "file", "guess",
    "lineage",
]  # fmt: skip


class Link(Struct, frozen=True, array_like=True, gc=False, order=True):
    """One file's dependency on another."""

    file: str  # the one at the other end
    kind: LinkKind
    line: int = 0  # in the dependent file; 0 when all of it depends
    name: str = ""  # what a string names in the other file


class FileState(Struct, frozen=True, gc=False):
    digest: str
    encoded_lines: Raw = field(name="lines")  # as JSON, since a comparison reads those of few files
    frame: str = ""  # a digest of the lines outside function bodies
    depends_on: tuple[str, ...] = ()

    @property
    def lines(self) -> bytes:
        """A hash of each line."""
        return json.decode(self.encoded_lines, type=bytes)


class FileStates(Mapping[str, FileState]):
    """Those of one tree, told by how they differ from `others`, which are decoded only when they are asked for."""

    def __init__(
        self, digests: dict[str, str], basis: str, own: dict[str, FileState], others: Mapping[str, FileState]
    ) -> None:
        """Two trees with one `basis` give the same state to a file that has the same digest in both."""
        self.digests, self.basis, self.own, self.others = digests, basis, own, others

    def __getitem__(self, path: str) -> FileState:
        return self.own[path] if path in self.own or path not in self.digests else self.others[path]

    def __contains__(self, path: object) -> bool:
        return path in self.digests

    def __iter__(self) -> Iterator[str]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)

    def keys(self) -> KeysView[str]:
        return self.digests.keys()


class ServedRoute(Struct, frozen=True):
    method: str
    route: str
    files: tuple[str, ...]  # those that give a part of its path
    calls: tuple[tuple[str, int], ...]  # file and line


Parameters = dict[str, tuple[tuple[str, str], ...]]  # by YAML file, each key with its value as masked JSON


class Snapshot(Struct, frozen=True):
    files: Mapping[str, FileState]
    routes: tuple[ServedRoute, ...] = ()
    settings: dict[str, str] | None = None  # digests of dependency manifests and runner settings
    watched: dict[str, str] | None = None  # digests of the files that are not tracked; release 1.0 kept none
    tests: tuple[str, ...] = ()
    design: Design | None = None  # release 1.0 kept none
    parameters: Parameters = {}  # of an ETL project

    @property
    def digests(self) -> dict[str, str]:
        files = self.files
        return files.digests if isinstance(files, FileStates) else {path: files[path].digest for path in files}

    def restated(self, other: "Snapshot") -> set[str]:
        """The files that the two give different states, or that only one has."""
        for one, base in ((self.files, other.files), (other.files, self.files)):
            if isinstance(one, FileStates) and one.others is base:
                return {*one.own, *differing_or_gone(self.digests, other.digests)}
        return differing_or_gone(self.files, other.files)


class ChangedFile(Struct, frozen=True):
    path: str
    change_type: Literal["modified", "added"]
    tier: str | None
    changed_ranges: tuple[Range, ...]
    symbols: tuple[str, ...]


class OtherChange(Struct, frozen=True):
    """Of a watched file."""

    path: str
    change_type: Literal["modified", "added", "deleted"]


class AffectedFiles(Struct, frozen=True):
    files: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    propagated: tuple[str, ...] = ()


class Selection(Struct, frozen=True):
    selected: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    untested_changes: tuple[str, ...] = ()
    unplaced: tuple[str, ...] = ()
    reasons: dict[str, tuple[str, ...]] = {}
    run_everything: bool = False
    calls: dict[str, tuple[str, ...]] = {}  # for the likeliest tests: `reasons` by function


class BrokenCall(Struct, frozen=True, order=True):
    method: str
    route: str
    file: str


class Stats(Struct, frozen=True):
    changed_files: int = 0
    changed_ranges: int = 0
    closure_files: int = 0
    tests_selected: int = 0
    tests_skipped: int = 0


class ParameterChange(Struct, frozen=True):
    file: str
    key: str
    line: int
    old: str | None  # as JSON, secrets masked; None when the key was not there
    new: str | None
    status: str | None  # in the configuration contract now
    rules: tuple[str, ...]  # the codes of those that use it
    downstream: tuple[str, ...]  # and of those that they affect
    tests: tuple[str, ...]


class Downstream(Struct, frozen=True):
    """What has to run again, or be rebuilt; the nearest first."""

    tasks: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()


class Impact(Struct, frozen=True):
    change_id: str = ""  # the same for the same edit of the same files; empty when nothing changed
    changed_files: tuple[ChangedFile, ...] = ()
    deleted_files: tuple[str, ...] = ()
    other_changes: tuple[OtherChange, ...] = ()
    changed_settings: tuple[str, ...] = ()
    affected_closure: AffectedFiles = AffectedFiles()
    direct_dependents: dict[str, tuple[str, ...]] = {}
    test_selection: Selection = Selection()
    broken_calls: tuple[BrokenCall, ...] = ()
    stats: Stats = Stats()
    review: tuple[ReviewFinding, ...] = ()  # the gravest first
    unreviewed: tuple[str, ...] = ()  # files that only one side reads in full, so that findings there are withheld
    design_compared: bool = True  # False when the snapshot holds no design of this release
    affected_routes: tuple[str, ...] = ()
    affected_entry_points: tuple[str, ...] = ()
    changed_parameters: tuple[ParameterChange, ...] = ()
    downstream: Downstream = Downstream()

    @property
    def is_first(self) -> bool:
        """Whether there was nothing to compare with."""
        return self.test_selection.run_everything and not self.change_id


class Recorded(Struct, frozen=True, gc=False):
    """The keys of a history line that are read for every entry; the rest is an `Impact`."""

    recorded_at: str
    note: str | None = None
    change_id: str = ""
    stats: Stats = Stats()
