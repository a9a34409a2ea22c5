"""Questions and their answers. `--json` prints the answers as they stand here."""

from typing import Literal

from msgspec import Struct

QuestionMode = Literal["about", "why", "list"]
QUESTION_MODES: tuple[QuestionMode, ...] = ("about", "why", "list")
LIST_KINDS = ("routes", "unguarded", "stores", "entry-points", "env", "unused", "violations")
MatchKind = Literal["function", "class", "variable", "file", "route", "store", "column", "env"]


class Question(Struct, frozen=True):
    mode: QuestionMode
    subjects: tuple[str, ...]
    is_brief: bool = False  # the answer must fit a screen


class Item(Struct, frozen=True):
    id: str
    file: str | None
    line: int | None
    detail: str = ""


class Use(Struct, frozen=True):
    """At the line of the use."""

    id: str
    file: str
    line: int
    sure: bool = True


class Match(Struct, frozen=True, omit_defaults=True):
    """A key that does not apply to the kind is None."""

    kind: MatchKind
    id: str
    file: str | None
    line: int | None
    signature: str = ""
    doc: str = ""
    handler: str | None = None
    guards: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    callers: tuple[Use, ...] | None = None
    callees: tuple[Use, ...] | None = None
    used_by: tuple[Use, ...] | None = None
    uses: tuple[Use, ...] | None = None
    readers: tuple[Use, ...] | None = None
    writers: tuple[Use, ...] | None = None
    routes: tuple[str, ...] | None = None
    entry_points: tuple[str, ...] | None = None
    stores: tuple[str, ...] | None = None
    derived_from: tuple[str, ...] | None = None
    feeds: tuple[str, ...] | None = None
    untraced: tuple[str, ...] = ()  # of a column: the stores, its own or downstream, whose columns could not be traced
    tests: tuple[str, ...] | None = None
    unplaced: bool = False  # nothing known uses its file, so `tests` holds all that an edit could affect
    namesakes: int = 0  # of a column: further places that use its name, with no sign of its store


class Listing(Struct, frozen=True):
    items: tuple[Item, ...]
    withheld: dict[str, tuple[Item, ...]] = {}  # by the reason why no verdict is given
