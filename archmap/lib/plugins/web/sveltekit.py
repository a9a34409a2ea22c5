"""SvelteKit: its `+server` files, its `handle` hook, and its helpers for answers."""

import re

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Made, Module, Rules, Value, name_of, package_of
from archmap.lib.model.findings import Exit
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.web import fetch_messages, file_routes
from archmap.lib.plugins.web.file_routes import SCRIPT_ENDING, Application
from archmap.lib.plugins.web.http_errors import status_code

rules = Rules()

_PACKAGE = "@sveltejs/kit"
_EXPORTS = {**{method: method for method in file_routes.METHODS}, "ANY": "fallback"}
_ESCAPE = lazy(r"\[[xu]\+([0-9a-fA-F]{2,5})\]")  # `[x+2e]` is a dot


@rules.on_module
def _routes(at: Frame) -> None:
    found = file_routes.application_of(at, _PACKAGE, "svelte") if "/+server." in at.path else None
    if found is None:
        return
    application, inner = found
    folder = next(filter(None, application.setting(at, "files", "routes")), "src/routes").removeprefix("./")
    if match := re.fullmatch(rf"{re.escape(folder.rstrip('/'))}(/.*)?/\+server{SCRIPT_ENDING}", inner):
        route = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), file_routes.route_of(match[1] or ""))
        whole = (application.base_path(at, "paths", "base") + route).rstrip("/") or "/"
        for method, name in _EXPORTS.items():
            if handler := file_routes.exported(at, at.path, name):
                file_routes.declare(at, "SvelteKit", method, whole, handler, _hooks(at, application))


def _hooks(at: Frame, application: Application) -> list[Value]:
    for path in application.files(at, r"src/hooks\.server(?:/index)?"):
        handle = api.module_member(at, Module(path), "handle")
        if type(handle) is Made and name_of(handle) == "sequence":
            return list(handle.args)
        return file_routes.steps_of(file_routes.exported(at, path, "handle"))
    return []


@rules.on_call("error")
def _error(at: Frame, call: Made) -> Value:
    """Since version 2 it throws by itself."""
    if package_of(call) == _PACKAGE:
        at.note(Exit("error", status_code(call.argument(0))))
    return None


@rules.on_call("json", "text", "redirect")
def _answer(at: Frame, call: Made) -> Value:
    if package_of(call) == _PACKAGE and call.receiver is None:
        kind = "" if name_of(call) == "json" else name_of(call)
        fetch_messages.answer(at, call.argument(0), call.argument(0 if kind == "redirect" else 1), kind)
    return None
