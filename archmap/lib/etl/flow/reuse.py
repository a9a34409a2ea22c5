"""Whether a run of the interpreter still holds after an edit, and where its lines have moved."""

from collections.abc import Collection

from msgspec import Struct, msgpack
from msgspec.structs import replace

from archmap.lib.etl.documents import KeyPath
from archmap.lib.etl.flow.inputs import EVERY_UNIT, Answers, Question
from archmap.lib.etl.flow.values import KeyEvent
from archmap.lib.etl.flow.yaml_files import is_probe
from archmap.lib.etl.project import Project
from archmap.lib.model.code import Assign, Class, Function, Name, Node
from archmap.lib.model.etl import SourceLine

_UNREAD_FIELDS = ("last_line", "lines_held")


class Plan(Struct, frozen=True):
    """What the interpreter is started with."""

    starts: list[str]
    scope: list[str]  # the code that can come by a YAML value
    settings_modules: list[str]
    candidates: list[str]  # the files that a load with an unknown path may read
    yaml_files: list[str]
    frameworks: list[tuple[str, ...]]


class Outcome(Struct, frozen=True):
    events: list[KeyEvent]
    guessed: list[str]  # the files that a load with an unknown path was taken to read
    placements: dict[str, set[KeyPath]]  # see `Frameworks.place`
    is_complete: bool


class FileRun(Struct, frozen=True, array_like=True):
    digest: str
    code: bytes
    units: set[str]  # see `CodeInputs.units`


class Record(Struct, frozen=True):
    """An outcome, and all that it rests on."""

    outcome: Outcome
    plan: Plan
    steps_allowed: int
    steps_spent: int
    files: dict[str, FileRun]
    answers: list[tuple[Question, int]]


def file_run(project: Project, path: str, units: set[str]) -> FileRun:
    return FileRun(_digest(project, path), msgpack.encode(project.facts.code(path)), units)


def reused(record: Record, plan: Plan, steps: int, project: Project, answers: Answers) -> Outcome | None:
    """What a new run would give, if that can be told without one."""
    has_steps = steps == record.steps_allowed or record.steps_spent <= min(steps, record.steps_allowed)
    if plan != record.plan or not has_steps:
        return None
    moves = {}
    for path, run in record.files.items():
        if (digest := _digest(project, path)) != run.digest:
            old = msgpack.decode(run.code, type=tuple[Node, ...])
            lines = digest and _moved_lines(_as_read(old, run.units), _as_read(project.facts.code(path), run.units))
            if not lines:
                return None
            moves[path] = lines
    events = []
    for event in record.outcome.events:
        file, line = event.place
        if moves and is_probe(event.key.file):  # its name holds a line
            return None
        if file in moves and line not in moves[file]:
            return None
        events.append(event._replace(place=SourceLine(file, moves[file][line])) if file in moves else event)
    return replace(record.outcome, events=events) if answers.still_are(record.answers) else None


def _digest(project: Project, path: str) -> str:
    source = project.manifest.files.get(path)
    return f"{source.role} {source.digest}" if source else ""


def _as_read(body: tuple[Node, ...], units: Collection[str]) -> tuple[Node, ...]:
    """Less the bodies of the functions and methods that were never looked into."""
    if EVERY_UNIT in units:
        return body
    kept = []
    for node in body:
        match node:
            case Assign(Name(), Function() as function, _, None) if function.unit not in units:
                node = replace(node, value=replace(function, body=(), sets=(), size=0))
            case Assign(Name(), Class() as made, _, None):
                node = replace(node, value=replace(made, body=_as_read(made.body, units)))
        kept.append(node)
    return tuple(kept)


def _moved_lines(old: tuple[Node, ...], new: tuple[Node, ...]) -> dict[int, int] | None:
    """Each old line to its new one, if nothing else differs and no two lines were joined or split."""
    lines = {0: 0, 1: 1}  # the interpreter itself uses these two
    pending: list[tuple[object, object]] = [(old, new)]
    while pending:
        before, after = pending.pop()
        if type(before) is not type(after):
            return None
        if isinstance(before, tuple) and isinstance(after, tuple) and len(before) == len(after):
            pending += zip(before, after, strict=True)
        elif isinstance(before, Struct):
            for name in before.__struct_fields__:
                was, now = getattr(before, name), getattr(after, name)
                if name == "line":
                    if lines.setdefault(was, now) != now:
                        return None
                elif name not in _UNREAD_FIELDS:
                    pending.append((was, now))
        elif before != after:
            return None
    return lines if len(set(lines.values())) == len(lines) else None
