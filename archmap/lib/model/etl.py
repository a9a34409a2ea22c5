"""ETL rules, the registry that amends them, and the configuration contract."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from archmap.lib.model.index import Step
from archmap.lib.model.problems import N_, Problem
from archmap.lib.model.secrets import masked_value

LAYERS = {
    "PREP": N_("Pre-processing and cleaning"),
    "CHUNK": N_("Chunking"),
    "VEC": N_("Vectorising"),
    "CHECK": N_("Consistency checks"),
    "STORE": N_("Isolated storage"),
    "RETRY": N_("Retry on error"),
    "ORCH": N_("Orchestration"),
}
Level = Literal["high", "medium", "low"]
Status = Literal["aligned", "unused", "stale", "missing_from_yaml", "unknown"]
PRIORITIES: dict[Level, str] = {"high": "P0", "medium": "P1", "low": "P2"}
DEPTHS = {"P0": "deep", "P1": "standard", "P2": "light"}


class SourceLine(NamedTuple):
    file: str
    line: int


class Sentence(Struct, frozen=True):
    text: str  # English, marked with N_
    values: dict[str, str] = {}


class ContractItem(Struct, frozen=True):
    """A leaf key, a key that the code lacks, or a stale parameter."""

    file: str
    key: str
    status: Status
    suggestion: Sentence
    code: SourceLine | None = None  # where it takes effect, is read, or is lost
    key_line: int = 0  # in `file`; 0 when it is not there
    value: Any = None
    uses: tuple[SourceLine, ...] = ()
    reads: tuple[SourceLine, ...] = ()

    @property
    def shown_value(self) -> Any:
        return masked_value(self.key, self.value)


class Source(Struct, frozen=True):
    file: str
    symbol: str | None
    line: int | None
    last_line: int | None = None
    signature: str = ""
    is_found: bool = True


class Statement(Struct, frozen=True):
    """A line of a rule's outline."""

    kind: Literal["do", "if", "else", "for", "while", "try", "except"]
    text: str
    line: int
    depth: int


class Input(Struct, frozen=True):
    name: str
    type: str
    default: str


class Impact(Struct, frozen=True):
    code: str
    level: Level
    why: Sentence
    only_shares: bool = False  # a parameter; it is not downstream


class Rule(Struct, frozen=True):
    code: str
    id: str  # what the code is attached to: a function, or `registry:CODE`
    name: str
    layer: str
    src: tuple[Source, ...] = ()
    summary: str = ""
    keywords: tuple[str, ...] = ()
    params: tuple[ContractItem, ...] = ()
    missing: tuple[ContractItem, ...] = ()  # the keys that it asks for, and their file lacks
    config: tuple[str, ...] = ()
    depends: tuple[str, ...] = ()
    feeds: tuple[str, ...] = ()  # the rules that take its output, or that the orchestrator runs right after it
    task: str = ""  # its framework and its kind there
    tests: tuple[str, ...] = ()
    outline: tuple[Statement, ...] = ()
    inputs: tuple[Input, ...] = ()
    returns: str = ""
    helpers: tuple[str, ...] = ()  # the functions that are a part of it
    effects: tuple[Step, ...] = ()  # stores, requests and error exits; `via` is the function that holds each
    stale: tuple[ContractItem, ...] = ()
    consumers: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_discovered: bool = True
    is_registered: bool = False
    risk_level: Level = "low"
    risk_desc: str = ""
    risk_reasons: tuple[Sentence, ...] = ()
    priority: str = "P2"
    impacts: tuple[Impact, ...] = ()


class Claim(Struct, frozen=True, order=True):
    """What one side of a merge gave a code to."""

    code: str
    id: str
    registered: bool = False  # whether that side's registry had an entry for it


class CodeRecord(Struct, frozen=True):
    """Every code that was ever given out, with what it was given to."""

    ids: dict[str, str] = {}  # by code; empty where that is no longer known
    disputed: tuple[Claim, ...] = ()  # for the codes that a merge left with several ids


class RuleSet(Struct, frozen=True):
    is_etl: bool = False
    record: CodeRecord = CodeRecord()
    rules: tuple[Rule, ...] = ()
    contract: tuple[ContractItem, ...] = ()
    problems: tuple[Problem, ...] = ()
    folders: tuple[str, ...] = ()
    registry: str = ""  # its file name
