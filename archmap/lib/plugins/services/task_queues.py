"""Python's task queues: Celery with its beat schedules, RQ, Dramatiq and Huey."""

from typing import NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Function,
    Instance,
    Made,
    Rules,
    Value,
    entry,
    known_text,
    name_of,
    origin,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Enters
from archmap.lib.plugins.decorated import marks_named
from archmap.lib.plugins.services.store_uses import declare, maker, owner_name, run_later, spelled, use

rules = Rules()

_DECORATORS = frozenset(
    {"task", "shared_task", "periodic_task", "db_task", "db_periodic_task", "on_commit_task", "job", "actor"}
)
# Each package's technology and default queue.
_LIBRARIES = {
    "celery": ("Celery", "celery"),
    "rq": ("RQ", "default"),
    "django_rq": ("RQ", "default"),
    "dramatiq": ("Dramatiq", "default"),
    "huey": ("Huey", "huey"),
}
_SENDERS = (
    "delay", "delay_on_commit", "apply_async", "apply_async_on_commit", "s", "si", "send", "send_with_options",
    "schedule",
)  # fmt: skip
_SCHEDULES = ("beat_schedule", "CELERY_BEAT_SCHEDULE", "CELERYBEAT_SCHEDULE")
_TASK_FILES = r"(?:^|/|_)(?:tasks?|workers?|celery|jobs)(?:_\w+)?(?:/.*)?\.py$"


class Task(NamedTuple):
    function: Function
    name: str
    technology: str
    queue: Value
    schedule: Value


def _task(at: Frame, value: Value) -> Task | None:
    """A decorated function, or what a decorator gives when it is called by hand, as in `actor(job)`."""
    if type(value) is Made and name_of(value) in _DECORATORS:
        return _marked(at, value.argument(0), value.callee if type(value.callee) is Made else value)
    if type(value) is not Function or _DECORATORS.isdisjoint(api.decorator_names(value)):
        return None
    return next(filter(None, (_marked(at, value, mark) for mark in marks_named(at, value, *_DECORATORS))), None)


def _marked(at: Frame, job: Value, mark: Made) -> Task | None:
    function = api.inherited_member(at, job.cls, "__call__") if type(job) is Instance else job
    if type(function) is not Function:
        return None
    library = _LIBRARIES.get("celery" if "celery" in owner_name(mark) else origin(at, mark))
    if library is None:
        return None
    technology, default_queue = library
    queue = mark.argument(0 if technology == "RQ" else None, "queue", "queue_name")
    if technology == "Huey" and type(mark.receiver) is Made:  # each instance is one queue
        queue = mark.receiver.argument(0, "name")
    name = known_text(mark.keyword("name", "actor_name"))
    if type(job) is Instance:
        name = name or known_text(api.inherited_member(at, job.cls, "__name__")) or name_of(job.cls)
    schedule = mark.argument(0, "run_every") if "periodic" in name_of(mark) else None
    return Task(function, name or name_of(function), technology, _queue_name(queue) or default_queue, schedule)


def _queue_name(queue: Value) -> Value:
    made = maker(queue, "Queue", "get_queue")
    return queue if made is None else made.argument(0, "name") or ("default" if made.site else queue)


def _named(at: Frame, name: Value) -> Function | None:
    """By its dotted path, or by the name that its decorator gives it."""
    dotted = known_text(name)
    found = api.object_named(at, dotted) if "." in dotted.strip(".") else None
    if type(found) is Function or not dotted:
        return found if type(found) is Function else None
    return api.remembered(at, "tasks by name", lambda: _tasks_by_name(at), dict[str, Function]()).get(dotted)


def _tasks_by_name(at: Frame) -> dict[str, Function]:
    found = {}
    for path in api.files_matching(at, _TASK_FILES):
        for node in api.statements_of(at, path):
            match node:
                case code.Assign(code.Name(name), code.Function(decorators=[_, *_])):
                    if task := _task(at, api.top_level_value(at, path, name)):
                        found[task.name] = task.function
    return found


def _declare(at: Frame, declared: Value) -> None:
    if task := _task(at, declared):
        if task.schedule is not None:
            at.note(Enters("schedule", task.name, task.function.id, spelled(task.schedule)))
        else:
            at.note(Enters("task", task.name, task.function.id, spelled(task.queue)))
        use(at, task.queue, "read", "queue", task.technology)


rules.on_function(_declare)


@rules.on_call(*_DECORATORS, *(f"{name}()" for name in _DECORATORS))
def _declared_by_call(at: Frame, call: Made) -> Value:
    if not _task(at, call.argument(0)):  # else this call is its decorator
        _declare(at, call)
    return None


@rules.on_call(*_SENDERS)
def _sent(at: Frame, call: Made) -> Value:
    if task := _task(at, call.receiver):
        queue = call.keyword("queue") if name_of(call).startswith("apply_async") else None
        use(at, queue or task.queue, "write", "queue", task.technology)
        run_later(at, task.function)
    elif type(call.receiver) is Function and name_of(call) in ("delay", "apply_async"):  # under the project's decorator
        run_later(at, call.receiver)
    return None


@rules.on_call("send_task", "signature")
def _sent_by_name(at: Frame, call: Made) -> Value:
    if name_of(call) == "send_task" or origin(at, call) == "celery":
        function = _named(at, call.argument(0, "name"))
        task = _task(at, function)
        use(at, call.keyword("queue") or (task.queue if task else "celery"), "write", "queue", "Celery")
        run_later(at, function)
    return None


@rules.on_call("Queue")
def _rq_queue(at: Frame, call: Made) -> Value:
    if origin(at, call) == "rq":
        declare(at, _queue_name(call), "queue", "RQ")
    return None


@rules.on_call("enqueue", "enqueue_call", "enqueue_in", "enqueue_at")
def _enqueued(at: Frame, call: Made) -> Value:
    job = call.argument(int(name_of(call) in ("enqueue_in", "enqueue_at")), "f", "func")
    is_job = type(job) is Function or "." in text(job)
    if not (origin(at, call) in ("rq", "django_rq") or (is_job and "queue" in owner_name(call))):
        return None
    queue = "default" if owner_name(call) == "django_rq" else _queue_name(call.receiver)
    use(at, queue, "write", "queue", "RQ")
    function = job if type(job) is Function else _named(at, job)
    if function is not None:
        run_later(at, function)
        if not _task(at, function):
            at.note(Enters("task", name_of(function), function.id, known_text(queue)))
    return call


@rules.on_call("add_periodic_task")
def _periodic(at: Frame, call: Made) -> Value:
    signature = call.argument(1, "sig")
    function = signature.receiver if type(signature) is Made else signature
    if type(function) is Function:
        name = known_text(call.keyword("name")) or name_of(function)
        at.note(Enters("schedule", name, function.id, _period(call.argument(0, "schedule"))))
    return None


@rules.on_module
def _schedule_setting(at: Frame) -> None:
    for name in _SCHEDULES:
        if name in api.top_level_names(at, at.path):
            _beat(at, None, api.top_level_value(at, at.path, name))


@rules.on_call("update")
def _schedule_option(at: Frame, call: Made) -> Value:
    if call.keywords:
        _beat(at, None, call.keyword(*_SCHEDULES))
    return None


@rules.on_assignment(*_SCHEDULES)
def _beat(at: Frame, owner: Value, schedules: Value) -> None:
    for name, job in api.entries_of(schedules).items():
        function = _named(at, entry(job, "task"))
        at.note(Enters("schedule", name, function.id if function else at.function, _period(entry(job, "schedule"))))


def _period(schedule: Value) -> str:
    return f"{schedule:g} s" if isinstance(schedule, int | float) else spelled(schedule)
