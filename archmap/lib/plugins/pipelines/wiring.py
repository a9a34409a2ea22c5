"""What orchestrators share: a term that stands for a task, and the tasks that a value comes from."""

from collections.abc import Iterable, Iterator

from archmap.lib.evaluate.api import (
    Frame,
    Instance,
    Library,
    Made,
    Mapping,
    Sequence,
    Value,
    entries_of,
    links,
    place_of,
    text,
)
from archmap.lib.model.findings import Follows

_TASK = "<task>"
_NAMING = ("task_id", "group_id")  # the keywords that make a term a task or a group of them
_LEVELS = 4  # of collections


def task_term(package: str, key: str) -> Made:
    """It belongs to the package, so that it is followed into the functions that it is given to."""
    return Made(Library(_TASK, package), (key,), (), key)


def key_of(call: Made, name: Value) -> str:
    return f"{place_of(call.site)}\n{text(name)}"


def tasks_in(*values: Value, levels: int = _LEVELS) -> list[str]:
    """Their keys. A part of a task's result, such as `task.output["rows"]`, stands for the task."""
    return list(dict.fromkeys(key for value in values for key in _keys(value, levels)))


def _keys(value: Value, levels: int) -> Iterator[str]:
    if isinstance(value, Sequence | Mapping):
        inner = value.items if type(value) is Sequence else entries_of(value).values()
        yield from tasks_in(*inner, levels=levels - 1) if levels else ()
        return
    for link in links(value):
        call = link.call if type(link) is Instance else link
        if type(call) is Made and type(call.callee) is Library and call.callee.name == _TASK:
            yield text(call.args[0])
            return
        if type(call) is Made and call.site and call.keyword(*_NAMING) is not None:
            yield key_of(call, call.keyword(*_NAMING))
            return


def follows(at: Frame, later: Iterable[str], earlier: Iterable[str]) -> None:
    before = list(earlier)
    for key in later:
        for other in before:
            at.note(Follows(key, other))


def arguments(call: Made) -> list[Value]:
    return [*call.args, *(value for _, value in call.keywords)]
