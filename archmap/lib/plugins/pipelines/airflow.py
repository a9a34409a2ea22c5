"""Airflow: operators, TaskFlow, task groups and schedules."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

from archmap.lib.etl.flow import api as flow
from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Instance, Made, Rules, Sequence, Value, name_of, package_of, text
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Enters, Groups, Note, Runs, Unresolved
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.pipelines.files import Files, run_by
from archmap.lib.plugins.pipelines.wiring import arguments, follows, key_of, task_term, tasks_in
from archmap.lib.plugins.services.store_uses import spelled

# A project often keeps its DAGs in a folder of the library's name.
rules = Rules("airflow", opaque=(f"airflow.{part}" for part in ("decorators", "sdk", "models", "providers")))
config_rules = flow.ConfigRules("airflow")

_AIRFLOW = "Airflow"
_SCHEDULES = ("schedule", "schedule_interval", "timetable")
_LOADS_DAGS = lazy(r"\bDagBag\b|\bairflow[\"', ]+(?:dags|tasks)\b")
_HOLDS_DAG = lazy(r"(?s)\A(?=.*airflow).*(?:\bDAG\(|@dag\b|Dag\()")
_UNKNOWN_TASK = N_("wires a task that could not be told; what it feeds may be missing")


def declared(files: Files) -> Iterator[Note]:
    dags = [path for path in files.code_with(_HOLDS_DAG) if files.manifest.files[path].role == "business"]
    return run_by(files.code_with(_LOADS_DAGS), dags)


# Operators


@rules.on_keyword("task_id")
def _operator(at: Frame, call: Made) -> None:
    """Any class, since providers and plug-ins have theirs."""
    kind = name_of(call)
    if kind == "partial":
        kind = call.callee.name.split(".")[-2] if type(call.callee) is api.Library else name_of(call.receiver)
    if kind[:1].isupper() and (package_of(call) == "airflow" or kind.endswith(("Operator", "Sensor"))):
        _note_operator(at, call, kind, None)


@rules.on_construction
def _own_operator(at: Frame, operator: Instance) -> None:
    if operator.call and operator.call.keyword("task_id") is not None and api.origin(at, operator) == "airflow":
        _note_operator(at, operator.call, name_of(operator), api.attribute(at, operator, "execute"))


def _note_operator(at: Frame, call: Made, kind: str, execute: Value) -> None:
    name, given = call.keyword("task_id"), call.keyword("python_callable")
    given = given.argument(0) if type(given) is Made and name_of(given) == "partial" else given
    function = next((value.id for value in (given, execute) if type(value) is Function), "")
    is_generic = type(given) is not Function or "<function>" in function
    at.note(Runs(key_of(call, name), text(name), _AIRFLOW, kind, function, is_generic=is_generic))
    follows(at, [key_of(call, name)], tasks_in(*arguments(call)))


# TaskFlow


def _mark(at: Frame, function: Value) -> tuple[str, Made] | None:
    """Which of Airflow's decorators a function has: `@task`, `@task.branch(...)`, `@task_group` or `@dag`."""
    for value in api.decorators(at, function) if type(function) is Function else ():
        call = value if type(value) is Made else Made(value)
        names = call.callee.name.split(".")[-2:] if type(call.callee) is api.Library else [name_of(call)]
        is_airflow = package_of(value) == "airflow"
        if is_airflow and (kind := next((n for n in names[::-1] if n in ("task", "task_group", "dag")), "")):
            return kind, call
    return None


@rules.on_function
def _decorated(at: Frame, function: Function) -> None:
    match _mark(at, function):
        case "task", mark:
            _note_task(at, function, mark, None)
        case "task_group", _:
            at.note(Groups(function.id), function=function.id)
        case "dag", mark:
            _scheduled(at, mark, mark.argument(0, "dag_id") or name_of(function), function.id)


def _note_task(at: Frame, function: Function, mark: Made, name: Value) -> str:
    key = function.id if name is None else f"{function.id}:\n{text(name)}"
    own = api.known_text(mark.keyword("task_id")) or name_of(function)
    at.note(Runs(key, own if name is None else text(name), _AIRFLOW, "task", function.id))
    return key


@rules.on_decorated_call
def _called(at: Frame, call: Made) -> Value:
    return _invoked(at, call.callee, None, arguments(call))


@rules.on_call("override()", "expand", "expand_kwargs")
def _mapped(at: Frame, call: Made) -> Value:
    """`task.override(task_id="b").partial(a=x).expand(b=y)`, and the same of an operator."""
    calls = [link for link in api.links(call) if type(link) is Made]
    given = [value for link in calls for value in arguments(link)]
    name = next((link.keyword("task_id") for link in calls if name_of(link) == "override"), None)
    if type(function := api.root(call)) is Function:
        api.call_function(at, function, call.args, call.keywords, is_wanted=False)
        return _invoked(at, function, name, given)
    follows(at, tasks_in(call), tasks_in(*arguments(call)))
    return None


def _invoked(at: Frame, function: Value, name: Value, given: list[Value]) -> Value:
    mark = _mark(at, function)
    if type(function) is not Function or mark is None or mark[0] == "dag":
        return None
    if mark[0] == "task":
        key = _note_task(at, function, mark[1], name)
        follows(at, [key], tasks_in(*given))
        return task_term("airflow", key)
    returned = api.summary(at, function).value
    return returned if tasks_in(returned) else task_term("airflow", function.id)


# Wiring


@rules.on_call("TaskGroup", "DbtTaskGroup")
def _group(at: Frame, call: Made) -> Value:
    name = call.argument(0, "group_id")
    if name_of(call) == "DbtTaskGroup":  # Cosmos fills it from a dbt project
        at.note(Runs(key_of(call, name), text(name), _AIRFLOW, name_of(call)))
    return Made(call.callee, (), (("group_id", HOLE if name is None else name),), call.site)


@rules.on_block("TaskGroup")
def _grouped(at: Frame, group: Value, lines: int) -> None:
    for key in tasks_in(group):
        at.note(Groups(key, lines))


@rules.on_operator(">>", "<<")
def _shifted(at: Frame, sign: str, left: Value, right: Value) -> Value:
    if name_of(right) == "Label" and tasks_in(left):
        return left
    if not tasks_in(left, right):
        return None
    _wire(at, *((left, right) if sign == ">>" else (right, left)))
    return right


@rules.on_call("set_downstream", "set_upstream")
def _set(at: Frame, call: Made) -> Value:
    pair = (call.receiver, call.argument(0, "task_or_task_list"))
    _wire(at, *(pair if name_of(call) == "set_downstream" else pair[::-1]))
    return None


@rules.on_call("chain", "chain_linear", "cross_downstream")
def _chained(at: Frame, call: Made) -> Value:
    steps = [step for step in arguments(call) if name_of(step) != "Label"] if package_of(call) == "airflow" else []
    for earlier, later in pairwise(steps):
        if name_of(call) == "chain" and type(earlier) is Sequence and type(later) is Sequence:
            for pair in zip(earlier.items, later.items, strict=False):
                _wire(at, *pair)
        else:
            _wire(at, earlier, later)
    return None


def _wire(at: Frame, earlier: Value, later: Value) -> None:
    follows(at, tasks_in(later), tasks_in(earlier))
    # A parameter is known where the function is called.
    untold = [side for side in (earlier, later) if not tasks_in(side) and side not in (None, Sequence(()))]
    if len(untold) == 1 and (at.function.endswith("::") or at.context):
        at.note(Unresolved("unknown-task", _UNKNOWN_TASK, name_of(untold[0])))


# Schedules


@rules.on_call("DAG", "DbtDag")
def _dag(at: Frame, call: Made) -> Value:
    if package_of(call) in ("airflow", "cosmos"):
        _scheduled(at, call, call.argument(0, "dag_id"), at.function)
    return None


def _scheduled(at: Frame, call: Made, name: Value, function: str) -> None:
    given = [value for keyword, value in call.keywords if keyword in _SCHEDULES]
    timing = ", ".join(spelled(part) for value in given for part in api.items(value))
    at.note(
        Enters("task" if given == [None] else "schedule", text(name).replace(HOLE, "") or at.path, function, timing)
    )


# Settings


@config_rules.on_call("*")
def _python_callable(at: flow.Frameworks, passed: flow.Arguments, site: Hashable) -> flow.Value | None:
    """An operator runs `python_callable(*op_args, **op_kwargs)`, and adds the context to the keywords."""
    keywords = dict(passed.keywords)
    function = keywords.pop("python_callable", ())
    if not function or passed.positional:
        return None
    for listed in keywords.pop("op_args", ()) or (None,):
        items, is_exact = ([], True) if listed is None else at.containers.sequence(listed)
        given = flow.Arguments(items if is_exact else [], unplaced=flow.UNKNOWN + flow.union([] if is_exact else items))
        at.containers.splat(given, keywords.get("op_kwargs", ()))
        at.effects.escape(at.calls.call(function, given, site))
    keywords.pop("op_kwargs", None)
    at.effects.escape(flow.union((*keywords.values(), passed.unplaced)))
    return flow.UNKNOWN
