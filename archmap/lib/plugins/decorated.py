"""Reading decorators and their options."""

from collections.abc import Iterable, Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Class, Frame, Function, Library, Made, Member, Value, name_of, package_of


def marks(values: Iterable[Value], *packages: str) -> Iterator[Made]:
    """The decorators from these packages, those inside NestJS's `applyDecorators` included."""
    for value in values:
        if type(value) is Made and name_of(value) == "applyDecorators":
            yield from marks(value.args, *packages)
        elif package_of(value) in packages and isinstance(value, Made | Library):
            yield value if isinstance(value, Made) else Made(value)


def mark(values: Iterable[Value], package: str, *names: str) -> Made | None:
    return next((found for found in marks(values, package) if name_of(found) in names), None)


def marks_named(at: Frame, defined: Value, *names: str) -> list[Made]:
    """A definition's decorators of these names that the project does not define. `@task` counts as `@task()`."""
    found = api.decorators(at, defined) if isinstance(defined, Function | Class) else ()
    outside = (value for value in found if isinstance(value, Made | Library | Member) and name_of(value) in names)
    return [value if isinstance(value, Made) else Made(value) for value in outside]


def options_of(call: Value) -> dict[str, Value]:
    """The entries of every object among a call's arguments."""
    given = call.args if type(call) is Made else ()
    return {key: value for options in given for key, value in api.entries_of(options).items()}


def referred(at: Frame, value: Value) -> Value:
    """What `() => User` or `forwardRef(() => User)` stands for."""
    if type(value) is Made and name_of(value) == "forwardRef":
        value = value.argument(0)
    return api.summary(at, value).value if type(value) is Function else value
