"""Jobs that run by the clock: APScheduler, schedule, node-cron, cron, node-schedule and NestJS."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Made, Rules, Value, known_text, name_of, origin, package_of
from archmap.lib.model.findings import Enters
from archmap.lib.plugins.decorated import marks_named
from archmap.lib.plugins.services.store_uses import first_function, given, maker, run_later, spelled

rules = Rules()

_DECORATORS = frozenset({"scheduled_job", "task", "Cron", "Interval", "Timeout", "repeat_every"})
_PACKAGES = ("apscheduler", "flask_apscheduler", "@nestjs/schedule", "fastapi_utils")
_TIMING = (
    "year", "month", "week", "day", "day_of_week", "hour", "minute", "second", "weeks", "days", "hours", "minutes",
    "seconds", "run_date",
)  # fmt: skip


def _scheduled(at: Frame, function: Value, name: Value, timing: str) -> None:
    if type(function) is Function:
        own_name = name_of(function).replace("<function>", "") or at.path
        at.note(Enters("schedule", known_text(name) or own_name, function.id, timing))


def _timing(call: Made, trigger: Value) -> str:
    parts = (f"{name}={spelled(value)}" for name, value in call.keywords if name in _TIMING)
    return " ".join(parts if trigger is None else (spelled(trigger), *parts))


@rules.on_call("add_job")
def _job(at: Frame, call: Made) -> Value:
    job = call.argument(0, "func")
    function = api.object_named(at, known_text(job)) if known_text(job) else job
    timing = _timing(call, call.argument(1, "trigger"))
    if timing:
        _scheduled(at, function, call.keyword("name", "id"), timing)
    run_later(at, function)
    return call if type(function) is Function else None


@rules.on_call("do")
def _every(at: Frame, call: Made) -> Value:
    if maker(call, "every"):
        _scheduled(at, call.argument(0), None, spelled(call.receiver))
    return None


@rules.on_call("schedule", "scheduleJob", "CronJob", "Cron", "from")
def _cron(at: Frame, call: Made) -> Value:
    if package_of(call) in ("node-cron", "node-schedule", "cron", "croner"):
        function = first_function(*call.args, given(call, None, "onTick"))
        _scheduled(at, function, given(call, None, "name"), spelled(given(call, 0, "cronTime")))
    return None


@rules.on_function
def _decorated(at: Frame, function: Function) -> None:
    if _DECORATORS.isdisjoint(api.decorator_names(function)):
        return
    for mark in marks_named(at, function, *_DECORATORS):
        if origin(at, mark) in _PACKAGES:
            is_named_first = name_of(mark) in ("Interval", "Timeout") and len(mark.args) > 1
            name = mark.args[0] if is_named_first else given(mark, None, "name", "id")
            _scheduled(at, function, name, _timing(mark, mark.argument(int(is_named_first), "trigger")))


@rules.on_call("repeat()")
def _repeated(at: Frame, call: Made) -> Value:
    if type(call.callee) is Made and package_of(call) == "schedule":
        _scheduled(at, call.argument(0), None, spelled(call.callee.argument(0)))
    return None
