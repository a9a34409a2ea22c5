"""NestJS: which controllers an application serves, under which prefix, version and global guards."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Function,
    Made,
    Mapping,
    Module,
    Rules,
    Unknown,
    Value,
    entry,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    root,
    text,
)
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Intercepts, Mount, Prefixed, Router, Unresolved, Versioned
from archmap.lib.model.problems import N_
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.decorated import options_of, referred
from archmap.lib.plugins.web import nestjs
from archmap.lib.plugins.web.node_routes import flattened

rules = Rules("@nestjs/core")

_WILDCARD = lazy(r"/?\{/?\*\w*\}|\(\.\*\)|\*\w*|:\w+")


class _Part(NamedTuple):
    """A module, or what one of its static methods adds to it."""

    module: Value
    metadata: Value


def _application(value: Value) -> Router | None:
    is_made = type(value) is Made and package_of(value) == "@nestjs/core" and name_of(value) == "create"
    return Router(value.site, "NestJS", is_root=True, joins="trimmed") if is_made and type(value) is Made else None


@rules.on_call("listen", "init")
def _started(at: Frame, call: Made) -> Value:
    """An application that is never started only lends its providers."""
    application, site = _application(call.receiver), place_of(call.site)
    if application is None or type(call.receiver) is not Made:
        return None
    parts = list(_parts(at, call.receiver.argument(0)))
    routed = (found for part in parts if name_of(part.module) == "register" for found in _routed(part.module, ""))
    prefixes = dict(routed)
    for module, metadata in parts:
        if isinstance(root(module), Unknown):
            at.note(Mount(application, None, "", f"{site}/imports"))
        for controller in flattened([entry(metadata, "controllers")]):
            if type(controller) is Class:
                at.note(Mount(application, nestjs.controller_router(controller), prefixes.get(module, ""), site))
            else:
                at.note(Mount(application, None, "", f"{site}/controllers"))
        for provider in flattened([entry(metadata, "providers")]):
            if name_of(entry(provider, "provide")) == "APP_GUARD":
                _guard(at, application, (entry(provider, "useClass", "useExisting"),))
    return None


def _parts(at: Frame, top: Value) -> Iterator[_Part]:
    pending, seen = [top], set[Value]()
    while pending:
        module = referred(at, pending.pop())
        if module in seen:
            continue
        seen.add(module)
        if type(module) is Mapping:
            part = _Part(entry(module, "module"), module)
            pending.append(part.module)
        else:
            declared = nestjs.module_metadata(at, module)
            part = _Part(module, declared and declared.argument(0))
        yield part
        pending += reversed(list(flattened([entry(part.metadata, "imports")])))


def _routed(routes: Value, prefix: str) -> Iterator[tuple[Value, str]]:
    """The path that `RouterModule.register` gives each module."""
    is_call = type(routes) is Made and package_of(routes) == "@nestjs/core"
    for route in items(routes.argument(0) if is_call and type(routes) is Made else routes):
        if type(route) is Class:
            yield route, prefix
        elif type(route) is Mapping:
            path = f"{prefix}/{text(entry(route, 'path') or '').strip('/')}".rstrip("/")
            yield entry(route, "module"), path
            yield from _routed(entry(route, "children"), path)


def _guard(at: Frame, application: Router, guards: tuple[Value, ...]) -> None:
    names = tuple(nestjs.guard_of(at, guard) for guard in guards)
    at.note(Intercepts(application, "", names, is_ordered=False))


@rules.on_call("useGlobalGuards", "enableVersioning", "setGlobalPrefix")
def _configured(at: Frame, call: Made) -> Value:
    application, options = _application(call.receiver), options_of(call)
    if application is None:
        return None
    if name_of(call) == "useGlobalGuards":
        _guard(at, application, call.args)
    elif name_of(call) == "setGlobalPrefix":
        prefix = text(_setting(at, call.argument(0)))
        if HOLE in prefix:
            message = N_("sets a global prefix that could not be evaluated; routes are listed without it")
            at.note(Unresolved("unresolved-prefix", message))
        else:
            at.note(Prefixed(application, prefix, tuple(map(_exclusion, items(options.get("exclude"))))))
    elif name_of(options.get("type")) in ("", "URI"):
        given = options.get("prefix", "v")
        at.note(Versioned(application, text(given or ""), nestjs.versions_of(options.get("defaultVersion"))))
    return call.receiver


@rules.on_call("then")
def _then(at: Frame, call: Made) -> Value:
    is_application = _application(call.receiver) is not None
    return api.invoke(at, call.argument(0), (call.receiver,)) if is_application else None


def _exclusion(route: Value) -> tuple[str, str]:
    method = name_of(entry(route, "method"))
    path = "/" + text(entry(route, "path") if type(route) is Mapping else route).strip("/")
    literals, wildcards = _WILDCARD.split(path.rstrip("/")), _WILDCARD.findall(path)
    patterns = ("[^/]+" if wildcard.startswith(":") else ".*" for wildcard in wildcards)
    pattern = "".join(re.escape(literal) + next(patterns, "") for literal in literals)
    return "ANY" if method in ("", "ALL") else method, pattern


def _setting(at: Frame, value: Value) -> Value:
    """`config.get("app.prefix")` gives what `registerAs("app", ...)` holds, or else its own default."""
    if type(value) is not Made or name_of(value) not in ("get", "getOrThrow"):
        return value
    space, *keys = known_text(value.argument(0)).split(".")
    for path in api.files_matching(at, r"(?i)config[^/]*\.[cm]?[jt]s$") if keys else ():
        exported = api.module_member(at, Module(path), "default")
        if type(exported) is Made and name_of(exported) == "registerAs" and exported.argument(0) == space:
            factory = exported.argument(1)
            found = api.summary(at, factory).value if type(factory) is Function else None
            for key in keys:
                found = entry(found, key)
            return found
    return value.argument(1)
