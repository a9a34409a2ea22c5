"""What libraries do with code that no call in the project shows. Plug-ins fill it in, and the symbol graph reads it."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec import Struct


class Conventions(Struct, frozen=True):
    """Fields hold regular expressions, unless they say "plain". A library's name is dotted from its package."""

    # Decorators
    wrappers: tuple[str, ...] = ()  # hand the definition back, and leave it nowhere else
    properties: tuple[str, ...] = ()
    called_by_name: tuple[str, ...] = ()  # the function is then called under its own name or a label
    fixtures: tuple[str, ...] = ()
    automatic_fixtures: tuple[str, ...] = ()  # plain keywords, with their `=`, that give a fixture to every test
    request_hooks: tuple[str, ...] = ()  # the function runs only during a request
    listeners: tuple[str, ...] = ()  # the function runs when what the decorator names is used
    listened_calls: tuple[str, ...] = ()  # plain names of the methods that may set off a listener
    # Base classes
    plain_bases: tuple[str, ...] = ()  # call no method of a subclass, other than special ones
    data_bases: tuple[str, ...] = ()  # keep no list of their subclasses, so that one which no code names is unused
    models: tuple[str, ...] = ()  # instances come from a database, and the library calls only `model_hooks`
    model_hooks: tuple[str, ...] = ()
    table_attributes: tuple[str, ...] = ()  # plain names: a class that has one is a model, whatever its base
    unlisted_views: tuple[str, ...] = ()  # served by a library, under routes that are not in the map
    proxies: tuple[str, ...] = ()  # their objects may stand for any other
    carriers: tuple[str, ...] = ()  # calls that store, show or pass on an object, and call none of its methods
    annotation_readers: tuple[str, ...] = ()  # packages that make objects of the types that functions declare
    protocols: tuple[str, ...] = ()  # methods that libraries call on any object that they are given
    # Files
    data_modules: tuple[str, ...] = ()  # paths of code whose strings never name a method
    settings_files: tuple[str, ...] = ()  # names of those that list dependencies or configure a test runner
    toolchain_files: tuple[str, ...] = ()  # names of those that decide how code is compiled, or by what
    generated_clients: tuple[str, ...] = ()  # endings of schemas from which the code that queries them is generated
    launched_files: tuple[str, ...] = ()  # plain names of those that a server or a command starts
    # Code that is loaded without an import
    app_lists: tuple[str, ...] = ()  # settings that list packages for a framework to load
    app_files: tuple[str, ...] = ()  # plain names: a dotted name that leads to one stands for its package
    app_parts: tuple[str, ...] = ()  # plain names: the modules that it loads from each
    idle_app_parts: tuple[str, ...] = ()  # those of which loading calls nothing
    helper_folders: tuple[str, ...] = ()  # plain names: their modules are loaded by templates
    global_components: tuple[str, ...] = ()  # plain endings of files that markup can use by their name alone
    command_calls: tuple[str, ...] = ()  # run `commands/NAME.py`, given the name
    command_imports: tuple[str, ...] = ()  # plain names, of which a file that makes such a call imports one
    importing_calls: tuple[str, ...] = ()  # import the module that a string names
    column_calls: tuple[str, ...] = ()  # plain names: their `users.id` is a column, even beside a `users.py`
    plugin_loaders: tuple[str, ...] = ()  # packages that load what packaging declares as an entry point
    process_starters: tuple[str, ...] = ()  # packages
    file_runners: tuple[str, ...] = ()  # text by which a test shows that it runs a file
    # Tests
    fixture_files: tuple[str, ...] = ()  # plain names: loaded for every test at or below their folder
    fixture_runners: tuple[str, ...] = ()  # plain names: the runners that load them, and that run doctests
    snapshot_marks: tuple[str, ...] = ()  # what the name of a test's snapshot adds to that of the test
    patching_calls: tuple[str, ...] = ()  # replace the object that a dotted name leads to
    mocking_calls: tuple[str, ...] = ()  # replace the module that a specifier leads to
    mock_folders: tuple[str, ...] = ()  # plain names: they hold the stand-ins of the modules beside them
    hoisted_mocks: tuple[str, ...] = ()  # calls that do so before the test's imports run
    mock_undoers: tuple[str, ...] = ()  # text by which a test gets the real module after all
    optional_imports: tuple[str, ...] = ()  # import a module by name, or skip the test
    runner_hooks: tuple[str, ...] = ()  # functions that a runner calls unasked
    library_fixtures: tuple[str, ...] = ()  # asked for by libraries' own fixtures
    fixture_requests: tuple[str, ...] = ()  # names of libraries' fixtures, then that of one which they ask for
    # Requests
    client_names: tuple[str, ...] = ()  # of the objects through which a test sends one
    url_builders: tuple[str, ...] = ()  # how the names start of functions that give the URL of a named route
    redirect_assertions: tuple[str, ...] = ()  # request their second argument
    unlisted_requests: tuple[str, ...] = ()  # text by which a test may reach any route
    browser_calls: tuple[str, ...] = ()  # methods that open a page
    browser_drivers: tuple[str, ...] = ()  # packages
    request_settings: tuple[str, ...] = ()  # top-level variables that only a request makes use of
    follows_redirects: tuple[str, ...] = ()  # words by which a test does
    # Plain names of web frameworks, as `Api.framework` has them
    exported_handlers: tuple[str, ...] = ()  # other code, and not only a request, may run their handlers
    member_routes: tuple[str, ...] = ()  # a client spells a route with members; "Name $" if it ends in `$get` or so
    procedure_servers: tuple[str, ...] = ()  # "Name imports": a file with such an import serves them over HTTP
    typed_clients: tuple[str, ...] = ()  # packages through which an imported type stands for a server

    @classmethod
    def merged(cls, parts: Iterable["Conventions"]) -> "Conventions":
        listed = list(parts)
        return cls(*(tuple(item for part in listed for item in getattr(part, name)) for name in cls.__struct_fields__))


def matches(patterns: tuple[str, ...], name: str) -> bool:
    """A pattern may leave out the start of a dotted name."""
    return _ending_in(patterns).fullmatch(name) is not None


@cache
def _ending_in(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"(?:.*\.)?(?:{'|'.join(patterns)})(?:\(\))*")


@cache
def one_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Its `pattern` is a group, to be put inside a longer expression. With no patterns, it matches nothing."""
    return re.compile(f"(?:{'|'.join(patterns) or '(?!)'})")
