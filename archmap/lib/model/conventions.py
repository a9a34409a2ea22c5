"""What libraries do with code that no call in the project shows. Plug-ins fill it in, and the symbol graph reads it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Conventions:
    """Each field holds regular expressions. A library's name is dotted from its package: `pytest.fixture`."""

    # Decorators
    wrappers: tuple[str, ...] = ()  # hand the definition back, and leave it nowhere else
    properties: tuple[str, ...] = ()
    called_by_name: tuple[str, ...] = ()  # the function is then called under its own name or a label
    fixtures: tuple[str, ...] = ()
    request_hooks: tuple[str, ...] = ()  # the function runs only during a request
    listeners: tuple[str, ...] = ()  # the function runs when what the decorator names is used
    listened_calls: tuple[str, ...] = ()  # methods that may set off a listener
    # Base classes
    plain_bases: tuple[str, ...] = ()  # call no method of a subclass, other than special ones
    models: tuple[str, ...] = ()  # instances come from a database, and the library calls only `model_hooks`
    model_hooks: tuple[str, ...] = ()
    unlisted_views: tuple[str, ...] = ()  # served by a library, under routes that are not in the map
    proxies: tuple[str, ...] = ()  # their objects may stand for any other
    carriers: tuple[str, ...] = ()  # calls that store, show or pass on an object, and call none of its methods
    annotation_readers: tuple[str, ...] = ()  # packages that make objects of the types that functions declare
    protocols: tuple[str, ...] = ()  # methods that libraries call on any object that they are given
    # Files
    data_modules: tuple[str, ...] = ()  # paths of code whose strings never name a method
    # Tests
    runner_hooks: tuple[str, ...] = ()  # functions that a runner calls unasked
    library_fixtures: tuple[str, ...] = ()  # asked for by libraries' own fixtures
    fixture_requests: tuple[str, ...] = ()  # names of libraries' fixtures, then that of one which they ask for
    request_settings: tuple[str, ...] = ()  # top-level variables that only a request makes use of
    follows_redirects: tuple[str, ...] = ()  # words by which a test does
    typed_clients: tuple[str, ...] = ()  # packages through which an imported type stands for a server

    @classmethod
    def merged(cls, parts: Iterable["Conventions"]) -> "Conventions":
        listed = list(parts)
        return cls(*(tuple(item for part in listed for item in getattr(part, field.name)) for field in fields(cls)))


def matches(patterns: tuple[str, ...], name: str) -> bool:
    """A pattern may leave out the start of a dotted name."""
    return re.fullmatch(rf"(?:.*\.)?(?:{'|'.join(patterns)})(?:\(\))*", name) is not None
