"""Calls that are not waited for: asyncio's tasks, threads, pools and timers."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import PYTHON, Frame, Instance, Library, Made, Rules, Value, name_of, origin
from archmap.lib.plugins.services.store_uses import first_function, run_later

rules = Rules()

_PYTHON_STARTERS = (
    "Thread", "Process", "Timer", "submit", "apply_async", "map_async", "start_soon", "spawn", "call_soon",
    "call_later", "start_background_task",
)  # fmt: skip
_SCRIPT_TIMERS = ("setTimeout", "setInterval", "setImmediate", "queueMicrotask")


@rules.on_call("create_task", "ensure_future", "run_coroutine_threadsafe")
def _coroutine(at: Frame, call: Made) -> Value:
    if len(call.args) == 1 or origin(at, call) == "asyncio":
        at.send_to_background()
    return None


@rules.on_call(*_PYTHON_STARTERS, *_SCRIPT_TIMERS)
def _function(at: Frame, call: Made) -> Value:
    is_starter = type(call.callee) is Library if name_of(call) in _SCRIPT_TIMERS else at.language is PYTHON
    candidates = (call.keyword("target", "function", "func"), *call.args[:2]) if is_starter else ()
    function = first_function(*candidates)
    run_later(at, function)
    return None if function is None else call


@rules.on_call("start")
def _thread_subclass(at: Frame, call: Made) -> Value:
    if type(call.receiver) is Instance and origin(at, call) in ("threading", "multiprocessing"):
        run_later(at, api.attribute(at, call.receiver, "run"))
    return None
