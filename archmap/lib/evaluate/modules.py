"""What an import gives, and the members of a module."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from archmap.lib.evaluate import limits, members, namespaces
from archmap.lib.evaluate.bindings import starred_specifiers
from archmap.lib.evaluate.frame import Frame
from archmap.lib.evaluate.rules import first_value
from archmap.lib.evaluate.values import MISSING, UNKNOWN, Library, Module, Unknown, Value
from archmap.lib.languages.registry import PYTHON, SCRIPT
from archmap.lib.model.code import EVERY_NAME, EXPORT, WHOLE_MODULE
from archmap.lib.model.paths import child, folder_of

_IN_CYCLE: Value = MISSING


def imported(at: Frame, specifier: str, name: str = "") -> Value:
    """What the frame's file gets by importing a module, or one name from it."""
    return _IMPORTERS[at.language](at, specifier, name)


def object_named(at: Frame, dotted: str) -> Value:
    """The Python object that a string such as "shop.tasks.send" or "shop.app:create" names."""
    module, _, name = dotted.replace(":", ".").rpartition(".")
    return imported(at, module, name) if module else imported(at, name)


def member(at: Frame, module: Module, name: str, *, is_starred: bool = False) -> Value:
    """What a module offers under a name, or `MISSING`."""
    namespace = namespaces.module_namespace(at.world, module.path) if module.path else None
    if module.stem is not None:
        value = namespace.own(name) if namespace else MISSING
        if value is MISSING and not (is_starred and module.path == f"{module.stem}.py"):
            value = _submodule(at, module.stem, name)
    else:
        assert namespace is not None
        value = namespace.own(EXPORT + name)
        if value is MISSING and (whole := namespace.own(EXPORT + WHOLE_MODULE)) is not MISSING:
            return whole if name == "default" else members.attribute(at, whole, name)
        value = namespace.own(name) if value is MISSING else value
    if value is not MISSING or not namespace or EVERY_NAME not in namespace.binders:
        return value
    return _defined_behind_stars(namespace, name) if is_starred else from_stars(namespace, name)


def from_stars(namespace: namespaces.Namespace, name: str) -> Value:
    """A name that `from x import *` or `export * from` may bring. A library's is a guess, and comes last."""
    value, language = _defined_behind_stars(namespace, name), namespace.world.language_of(namespace.path)
    if value is not MISSING or language.has_exports or name in language.builtins:
        return value
    at, libraries = namespace.frame(0), _starred_libraries(namespace)
    followed = [library for library in libraries if library.package in at.rules.packages]
    return members.attribute(at, followed[-1] if followed else libraries[0], name) if libraries else MISSING


def _defined_behind_stars(namespace: namespaces.Namespace, name: str) -> Value:
    memo, key = namespace.world.memo, (namespace, name)
    known: Value = memo.at_hand(key)
    return memo.get(key, partial(_search_stars, namespace, name), _IN_CYCLE) if known is None else known


def _search_stars(namespace: namespaces.Namespace, name: str) -> Value:
    at = namespace.frame(0)
    sources: Iterable[Value]
    if at.language.has_exports or len(namespace.binders[EVERY_NAME]) > limits.STARS_TRIED:
        sources = (imported(at, star) for star in reversed(at.world.stars_offering(at.path, name)))
    else:
        sources = _starred(namespace)
    found = (member(at, source, name, is_starred=True) for source in sources if type(source) is Module)
    return next((value for value in found if value is not MISSING), MISSING)


def _starred(namespace: namespaces.Namespace) -> list[Value]:
    """What a module takes every name from, the last first."""

    def sources() -> list[Value]:
        stars = starred_specifiers(*(namespace.body[position] for position in namespace.binders.get(EVERY_NAME, ())))
        return [*map(partial(imported, namespace.frame(0)), reversed(stars))]

    return namespace.world.memo.get(namespace, sources, [])


def _starred_libraries(namespace: namespaces.Namespace) -> list[Library]:
    """Also those of the modules that it stars."""

    def libraries() -> list[Library]:
        found: list[Library] = []
        for source in _starred(namespace):
            if type(source) is Library:
                found.append(source)
            elif type(source) is Module and source.path:
                found += _starred_libraries(namespaces.module_namespace(namespace.world, source.path))
        return list(dict.fromkeys(found))

    return namespace.world.memo.get((namespace, Library), libraries, [])


def _from_python(at: Frame, specifier: str, name: str) -> Value:
    world = at.world
    dotted = f"{specifier}.{name}" if name else specifier
    stem = None if f"{dotted}.".startswith(at.rules.opaque) else world.python_stem(folder_of(at.path), specifier)
    if stem is None:
        if specifier.startswith("."):
            return Unknown(name)
        library = Library(specifier, specifier.partition(".")[0])
        return members.attribute(at, library, name) if name else library
    module = Module(world.python_file(stem) or "", stem)
    if not name:
        return module
    value = _submodule(at, stem, name) if module.path == at.path else MISSING
    value = member(at, module, name) if value is MISSING else value
    return Unknown(name) if value is MISSING else value


def _submodule(at: Frame, stem: str, name: str) -> Value:
    path = at.world.python_file(child(stem, name))
    return MISSING if path is None else Module(path, child(stem, name))


def _from_script(at: Frame, specifier: str, name: str) -> Value:
    path = at.world.script_file(folder_of(at.path), specifier)
    is_whole = name in ("", "default", WHOLE_MODULE)
    if path is None:
        if specifier.startswith("#") and (given := first_value(at.rules.unbound, at, name)) is not None:
            return given
        if specifier.startswith((".", "@/", "~")):
            return UNKNOWN if is_whole else Unknown(name)
        from archmap.lib.languages.script.packages import package_name

        specifier = specifier.removeprefix("node:")
        return Library(specifier if is_whole else f"{specifier}.{name}", package_name(specifier))
    module = Module(path)
    if name == WHOLE_MODULE:
        whole = namespaces.module_namespace(at.world, path).own(EXPORT + WHOLE_MODULE)
        return module if whole is MISSING else whole
    value = member(at, module, name) if name else module
    return (module if name == "default" else Unknown(name)) if value is MISSING else value


_IMPORTERS = {PYTHON: _from_python, SCRIPT: _from_script}
