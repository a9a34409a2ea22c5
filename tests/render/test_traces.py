"""The tree of steps under an entry point."""

from archmap.lib.model.index import Step
from archmap.lib.render.reports.traces import MAX_DEPTH, SHOWN_STEPS, Tracer


def call(name, line=1, **more):
    return Step("call", line, f"a.py::{name}", **more)


def trace(flows, guards=()):
    return Tracer({f"a.py::{name}": tuple(steps) for name, steps in flows.items()}.get, ()).trace("a.py::main", guards)


def told(events):
    return [f"{event.actor} > {event.step.target}".replace("a.py::", "") for event in events]


def test_recursion_ends_and_order_is_kept():
    flows = {"main": [call("f"), call("g", 2)], "f": [call("main"), call("f", 2), Step("exit", 3, "Oops")]}
    assert told(trace(flows).events) == ["main > f", "f > main", "f > f", "f > Oops", "main > g"]


def test_depth_is_bounded_and_says_so():
    found = trace({"main": [call("0")]} | {str(number): [call(number + 1)] for number in range(5000)})
    assert (len(found.events), found.is_cut) == (MAX_DEPTH, True)


def test_an_anonymous_function_is_flattened_into_its_parent():
    flows = {
        "main": [call("main.<function>#2", mode="callback", condition="a or b")],
        "main.<function>#2": [Step("store", 4, "users", "read", condition="c")],
    }
    (event,) = trace(flows).events
    assert (told([event]), event.conditions) == (["main > users"], ["(a or b) and c"])


def test_a_step_with_via_happens_inside_that_callee():
    saved = Step("store", 1, "users", "create", via="a.py::save")
    assert told(trace({"main": [saved, call("save")]}).events) == ["main > save", "save > users"]
    assert told(trace({"main": [call("add"), saved]}).events) == ["main > add", "add > save", "save > users"]
    assert told(trace({"main": [saved]}).events) == ["main > save", "save > users"]


def test_calls_that_lead_to_a_store_are_drawn_before_others():
    plain = [call(f"log{number}", number) for number in range(100)]
    flows = {"main": [*plain, call("f", 200)], "f": [call("g")], "g": [Step("store", 1, "users", "delete")]}
    shown = told(trace(flows).shown)
    assert (len(shown), shown[-3:]) == (SHOWN_STEPS, ["main > f", "f > g", "g > users"])


def test_a_guard_is_not_told_again_as_a_dependency():
    flows = {"main": [call("auth", mode="dependency"), call("f", 2)]}
    assert told(trace(flows, ("a.py::auth",)).events) == ["main > f"]


def test_dependencies_come_first_and_an_exceptions_constructor_is_not_a_step():
    flows = {"main": [call("Oops.__init__", 3), Step("exit", 3, "Oops"), call("auth", 1, mode="dependency")]}
    assert told(trace(flows).events) == ["main > auth", "main > Oops"]
