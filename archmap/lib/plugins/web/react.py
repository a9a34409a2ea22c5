"""React's hooks that only remember a function or its result, and so must not hide it."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Made, Rules, Value, name_of, package_of

rules = Rules()


@rules.on_call("useCallback", "useEffectEvent", "cache", "useMemo")
def _remembered(at: Frame, call: Made) -> Value:
    function = call.argument(0)
    if package_of(call) != "react" or type(function) is not Function:
        return None
    if name_of(call) == "useMemo":
        return api.invoke(at, function)
    api.note_callbacks(at, (function,), ())
    return function
