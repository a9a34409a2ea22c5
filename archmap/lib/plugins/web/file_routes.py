"""What Next.js, Nuxt and SvelteKit share: a file's path is its route, and its exports are the handlers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import MISSING, Frame, Function, Made, Module, Value, entry, id_of, items, name_of
from archmap.lib.model import code
from archmap.lib.model.findings import Checks, Endpoint, Router
from archmap.lib.model.paths import child, folder_of
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import fetch_messages, node_routes
from archmap.lib.plugins.web.http_clients import VERBS

METHODS = tuple(verb.upper() for verb in VERBS)
SCRIPT_ENDING = r"(?<!\.d)\.[cm]?[jt]sx?"
_MOST_WRAPPERS = 8


class Application(NamedTuple):
    home: str
    settings: str  # the path of its settings file, if it has one

    def setting(self, at: Frame, owner: str, key: str) -> list[str]:
        return api.tool_setting(at, self.settings, owner, key) if self.settings else []

    def base_path(self, at: Frame, owner: str, key: str) -> str:
        """Its default, where the environment may set another."""
        return min(self.setting(at, owner, key), key=len, default="").rstrip("/")

    def files(self, at: Frame, pattern: str) -> list[str]:
        return api.files_matching(at, f"^{re.escape(child(self.home, ''))}(?:{pattern}){SCRIPT_ENDING}$")


class Handler(NamedTuple):
    value: Value
    wrappers: tuple[Value, ...]  # the outermost first


def application_of(at: Frame, package: str, tool: str) -> tuple[Application, str] | None:
    """The nearest one around the frame's file, with the file's path inside it."""
    settings = {folder_of(path): path for path in api.files_matching(at, rf"(?:^|/){tool}\.config{SCRIPT_ENDING}$")}
    homes = [home for home in (*settings, *api.homes_declaring(at, package)) if at.path.startswith(child(home, ""))]
    home = max(homes, key=len, default=None)
    return None if home is None else (Application(home, settings.get(home, "")), at.path.removeprefix(child(home, "")))


def route_of(inner: str, groups: str = r"\(.*\)") -> str:
    """For a path below the folder of routes, less its ending. `groups` are folders that only arrange files."""
    return "/" + "/".join(part for part in inner.split("/") if part and not re.fullmatch(groups, part))


def exported(at: Frame, path: str, name: str) -> Handler | None:
    """An export, seen through what wraps it: the handler of `withUser(async () => ...)` is the inner function."""
    names = api.exported_names(at, path)
    is_possible = name in names or code.EVERY_NAME in names or (name == "default" and code.WHOLE_MODULE in names)
    value = api.module_member(at, Module(path), name) if is_possible else MISSING
    if value is MISSING:
        return None
    return _bound(at, path, code.EXPORT + name, _MOST_WRAPPERS) or Handler(value, ())


def _bound(at: Frame, path: str, name: str, levels: int) -> Handler | None:
    """By syntax, since the value of a wrapper's call keeps either the wrapper or the handler, but not both."""
    statements = list(enumerate(api.statements_of(at, path)))
    for target in (code.Name(name), code.Name(name.removeprefix(code.EXPORT))) if levels else ():
        for position, node in reversed(statements):
            if type(node) is code.Assign and node.target == target and node.value is not None:
                return _unwrapped(api.module_frame(at, path, position), node.value, levels - 1)
    return None


def _unwrapped(frame: Frame, node: code.Node, levels: int) -> Handler | None:
    if type(node) is code.Name:
        return _bound(frame, frame.path, node.id, levels)
    module = api.imported(frame, node.specifier) if type(node) is code.Imported else None
    if type(node) is code.Imported and type(module) is Module:
        if inner := _bound(frame, module.path, code.EXPORT + node.name, levels):
            return inner
    elif type(node) is code.Call:
        for argument in reversed(node.args):
            if inner := _unwrapped(frame, argument, levels):
                others = api.evaluate_all(frame, (given for given in node.args if given is not argument))
                return Handler(inner.value, (*_wrappers(api.evaluate(frame, node.callee), others), *inner.wrappers))
    value = api.evaluate(frame, node)
    if type(own := entry(value, "handler")) is Function:  # `{onRequest: [...], handler}`
        return Handler(own, items(entry(value, "onRequest", "middleware")))
    return Handler(value, ()) if type(value) is Function else None


def _wrappers(wrapper: Value, options: tuple[Value, ...]) -> Iterable[Value]:
    """With its options, which tell one permission from another, and the middleware among them."""
    if type(wrapper) is Function and wrapper.made_by is None:
        wrapper = Function(wrapper.definition, made_by=Made(wrapper, options))
    yield wrapper
    yield from (option for option in options if type(option) is Function)


def steps_of(handler: Handler | None) -> list[Value]:
    """All that runs as middleware."""
    return [*handler.wrappers, handler.value] if handler else []


def declare(
    at: Frame,
    framework: str,
    method: str,
    route: str,
    handler: Handler,
    before: Iterable[Value],
    *,
    is_data: bool = False,
) -> None:
    """`before` is the application's middleware. With `is_data`, what the handler returns is the answer's body."""
    value = handler.value
    is_own = type(value) is Function and value.definition.path == at.path
    at.line = value.node.line if is_own and type(value) is Function else _line_of(at, method)
    returned = api.summary(at, value).value if is_data and type(value) is Function else None
    returns, fields = shapes.shape_of(at, returned)
    takes_request = method != "ANY" and node_routes.parameter_names(value)[:1] in (["req"], ["request"])
    guards: Checks = node_routes.checks_of(at, (*before, *handler.wrappers))
    endpoint = Endpoint(
        Router(f"{at.path}::", framework, is_root=True),
        (method,),
        route,
        f"{at.path}::{method}:0",
        handler=id_of(value),
        handler_name=name_of(value),
        parameters=fetch_messages.parameters_under(at, value, method)
        if type(value) is Function and takes_request
        else (),
        returns=returns,
        return_fields=fields,
        guards=guards,
    )
    at.note(endpoint)


def _line_of(at: Frame, name: str) -> int:
    targets = (code.Name(name), code.Name(code.EXPORT + name), code.Name(f"{code.EXPORT}default"))
    assignments = (node for node in api.statements_of(at, at.path) if type(node) is code.Assign)
    return next((node.line for node in assignments if any(part in targets for part in code.walk(node.target))), 1)
