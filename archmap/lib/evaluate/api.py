"""All of the evaluator that a plug-in may use.

A plug-in registers functions on a `Rules`. Each is called with `at`, where evaluation stands, and with values.
It inspects the values, asks about the project through the functions here, and records what it finds with `at.note`.

Every function here that takes `at` records what it read, so a file is evaluated again exactly when an answer changes.
A rule therefore keeps no state of its own (`remembered` is its cache), and enters a function's syntax only through
`body_of`, `walk_function` or `walk_file`.
"""

from __future__ import annotations

from collections import abc
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import TypeVar

from archmap.lib.evaluate.calls import call_function, invoke, note_callbacks
from archmap.lib.evaluate.classes import (
    Declared,
    ancestry,
    bases,
    class_keyword,
    declarations,
    decorators,
    header_frame,
    inherited_declarations,
    inherited_member,
    library_base,
    member_names,
    origin,
    own_member,
)
from archmap.lib.evaluate.expressions import evaluate, evaluate_all
from archmap.lib.evaluate.frame import Frame, frame_for
from archmap.lib.evaluate.functions import decorator_names, own_parameters, run_with, summary
from archmap.lib.evaluate.hints import core_type, item_type, markers, type_named
from archmap.lib.evaluate.members import attribute, base_call, library_object
from archmap.lib.evaluate.merging import truth
from archmap.lib.evaluate.modules import imported, object_named
from archmap.lib.evaluate.modules import member as module_member
from archmap.lib.evaluate.namespaces import listed_namespace, module_namespace
from archmap.lib.evaluate.rules import Rules
from archmap.lib.evaluate.standard import rules as standard_rules
from archmap.lib.evaluate.statements import run_assign
from archmap.lib.evaluate.values import (
    MISSING,
    UNKNOWN,
    Class,
    Either,
    Element,
    Function,
    Instance,
    Keywords,
    Library,
    Made,
    Mapping,
    Member,
    Module,
    Sequence,
    Super,
    Unknown,
    Value,
    calls_in,
    class_of,
    entries_of,
    entry,
    id_of,
    items,
    known_text,
    links,
    name_of,
    package_of,
    place_of,
    root,
    text,
    texts,
)
from archmap.lib.languages.registry import PYTHON, SCRIPT
from archmap.lib.model import code
from archmap.lib.model.findings import Router
from archmap.lib.model.paths import folder_of

__all__ = [  # noqa: RUF022 (grouped by purpose)
    # The hooks, those of the standard libraries, and where evaluation stands
    "Rules", "standard_rules", "Frame",
    # What `at.language` may be, for a plug-in that serves several
    "PYTHON", "SCRIPT",
    # Values: the project's objects, terms built on a library, plain data, and what is not known
    "Value", "Keywords", "Class", "Function", "Instance", "Module", "Super",
    "Library", "Made", "Member", "Element", "Sequence", "Mapping", "Either", "Unknown", "UNKNOWN", "MISSING",
    # Looking into a value
    "name_of", "id_of", "class_of", "package_of", "root", "links", "calls_in", "place_of",
    "text", "texts", "known_text", "items", "entries_of", "entry", "truth",
    "attribute", "origin", "library_object", "made_by", "is_followed", "foreign_router",
    # Classes
    "ancestry", "bases", "library_base", "base_call", "class_keyword", "class_option", "decorators",
    "Declared", "declarations", "inherited_declarations", "own_member", "inherited_member", "member_names",
    # Functions
    "decorator_names", "own_parameters", "summary", "run_with", "invoke", "call_function", "note_callbacks",
    # Annotations
    "core_type", "item_type", "markers", "type_named",
    # Other files
    "files_matching", "files_holding", "homes_declaring", "tool_setting", "auto_imported",
    "python_file", "imported", "object_named", "module_member", "exported_names", "top_level_names", "top_level_value",
    # Syntax, and its evaluation in a frame of one's choice
    "statements_of", "body_of", "walk_file", "walk_function", "evaluate", "evaluate_all", "run_assign",
    "header_frame", "module_frame", "body_frame", "inherited_method_frame",
    # Caching
    "remembered",
]  # fmt: skip

T = TypeVar("T")


def remembered(at: Frame, key: Hashable, compute: Callable[[], T], fallback: T) -> T:
    """`compute()`, once for the whole project: it must depend on `key` alone. A cycle or a limit gives `fallback`."""
    known: T | None = at.world.memo.at_hand(key := (key, at.language))
    return at.world.memo.get(key, compute, fallback) if known is None else known


def made_by(at: Frame, value: Value, makers: abc.Mapping[str, Iterable[str]]) -> Made | None:
    """`library_object`, for the classes and factories of several packages."""
    for package, names in makers.items():
        if made := library_object(at, value, package, *names):
            return made
    return None


def class_option(at: Frame, cls: Value, name: str) -> Value:
    """What a class of options, such as a `Meta`, sets or inherits. None if it does not, or if it is no class."""
    value = inherited_member(at, cls, name) if type(cls) is Class else None
    return None if value is MISSING else value


def is_followed(at: Frame, package: str) -> bool:
    """Whether some plug-in has the objects of a package followed into the project's functions."""
    return package in at.rules.packages


def foreign_router(at: Frame, value: Value) -> Router | None:
    """The router that some plug-in takes a value for."""
    return next(filter(None, (rule(at, value) for rule in at.rules.routers)), None)


def files_matching(at: Frame, pattern: str) -> list[str]:
    """The business files whose path holds a regular expression."""
    return at.world.files_matching(pattern)


def files_holding(at: Frame, word: str) -> list[str]:
    """The business files whose code holds a word, in a name or in a string."""
    return at.world.files_holding(word)


def homes_declaring(at: Frame, package: str) -> list[str]:
    """The folders whose package.json depends on a package."""
    return at.world.homes_declaring(package)


def tool_setting(at: Frame, path: str, owner: str, key: str) -> list[str]:
    """The strings that a bundler's or framework's settings file may give a key, under `owner` or, with "", anywhere."""
    return at.world.tool_setting(path, owner, key)


def auto_imported(at: Frame, name: str) -> Value:
    """What a framework imports under a name for the frame's file, or None. `plugins/idioms.py` says from where."""
    path = at.world.auto_import(folder_of(at.path), name)
    found = (module_member(at, Module(path), export) for export in (name, "default")) if path else ()
    return next((value for value in found if value is not MISSING), None)


def python_file(at: Frame, stem: str) -> str | None:
    """The file of a module such as "shop/apps"; empty for a namespace package, None if there is none."""
    return at.world.python_file(stem)


def top_level_names(at: Frame, path: str) -> Collection[str]:
    """The names that a file binds, none of which is evaluated."""
    return listed_namespace(at.world, path).binders.keys()


def exported_names(at: Frame, path: str) -> list[str]:
    """Those of a script; `*` stands for what it passes on from other files."""
    return at.world.exports(path)


def top_level_value(at: Frame, path: str, name: str) -> Value:
    """The last value that a file itself gives a name, or `MISSING`."""
    return module_namespace(at.world, path).own(name)


def statements_of(at: Frame, path: str) -> tuple[code.Node, ...]:
    """A file's top level."""
    return at.world.code(path)


def body_of(at: Frame, function: Function) -> tuple[code.Node, ...]:
    at.world.read_unit(function.definition.path, function.node.unit)
    return function.node.body


def walk_function(at: Frame, function: Function) -> Iterator[code.Node]:
    """Every node of a function's body, in source order."""
    return code.walk(*body_of(at, function))


def walk_file(at: Frame, path: str) -> Iterator[code.Node]:
    """Every node of a file, those inside its functions too, in source order."""
    for node in code.walk(*at.world.code(path)):
        if type(node) is code.Function:
            at.world.read_unit(path, node.unit)
        yield node


def module_frame(at: Frame, path: str, position: int) -> Frame:
    """A frame that sees what the statement at this position of a file's top level sees."""
    return listed_namespace(at.world, path).frame(position)


def body_frame(at: Frame, function: Function, context: str, variables: dict[str, Value]) -> Frame:
    """A frame inside a function's body, with these variables. Its calls use their callees' summaries."""
    definition = function.definition
    at.world.read_unit(definition.path, function.node.unit)
    frame = frame_for(at.world, definition, function.node.unit, definition.scope)
    frame.depth_left, frame.context, frame.locals = 0, context, variables
    return frame


def inherited_method_frame(at: Frame, cls: Class, name: str) -> Frame:
    """A frame whose notes belong to a method that a class of this file inherits from a library."""
    frame = Frame(at.world, at.path, at.language, at.rules, f"{cls.id}.{name}", at.unit, at.scope)
    frame.line, frame.depth_left = cls.node.line, at.depth_left
    return frame
