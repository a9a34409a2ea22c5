"""Nuxt: the files of `server/`, h3's helpers for requests, and the names that need no import."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Function, Made, Member, Rules, Value, links, name_of
from archmap.lib.model.findings import Exit
from archmap.lib.model.index import Location
from archmap.lib.model.regexes import lazy
from archmap.lib.plugins.web import fetch_messages, file_routes
from archmap.lib.plugins.web.file_routes import SCRIPT_ENDING

rules = Rules()

# As in Nitro's scan.ts: a method, then an environment, may end the file's name.
_ROUTE_FILE = lazy(
    r"(?:layers/[^/]+/|src/|app/)?server(?:/routes|(?=/api/))(/.*?)(?:/index)??"
    rf"(?:\.(connect|delete|get|head|options|patch|post|put|trace))?(?:\.(?:dev|prod|prerender))?{SCRIPT_ENDING}"
)
_MIDDLEWARE = r"(?:layers/[^/]+/|src/|app/)?server/middleware/.*"
_WHOLE: dict[str, Location] = {
    **dict.fromkeys(("readBody", "readValidatedBody"), "body"),
    **dict.fromkeys(("getQuery", "getValidatedQuery"), "query"),
    **dict.fromkeys(("getRouterParams", "getValidatedRouterParams"), "path"),
    **dict.fromkeys(("getHeaders", "getRequestHeaders"), "header"),
    "readFormData": "form",
}
_NAMED: dict[str, Location] = {"getHeader": "header", "getRequestHeader": "header", "getCookie": "cookie"}


@rules.on_unbound
def _auto_imported(at: Frame, name: str) -> Value:
    return api.auto_imported(at, name)


@rules.on_module
def _routes(at: Frame) -> None:
    found = file_routes.application_of(at, "nuxt", "nuxt") if "server/" in at.path else None
    match = found and _ROUTE_FILE.fullmatch(found[1])
    if found and match and (handler := file_routes.exported(at, at.path, "default")):
        middleware = (file_routes.exported(at, path, "default") for path in found[0].files(at, _MIDDLEWARE))
        before = [step for one in middleware for step in file_routes.steps_of(one)]
        route = file_routes.route_of(match[1].removesuffix("/index"))
        file_routes.declare(at, "Nuxt", (match[2] or "any").upper(), route, handler, before, is_data=True)


@rules.on_call(*_WHOLE)
def _whole(at: Frame, call: Made) -> Value:
    if call.receiver is not None:
        return None
    part, check = fetch_messages.part(at, call, _WHOLE[name_of(call)]), call.argument(1)
    if type(check) is Function:  # `(body) => schema.parse(body)`
        check = api.summary(at, check).value
    schema = next((link.owner for link in links(check) if type(link) is Member and "arse" in link.name), check)
    fetch_messages.validated(at, part, schema)
    api.note_callbacks(at, call.args, ())
    return part


@rules.on_call(*_NAMED)
def _named(at: Frame, call: Made) -> Value:
    fetch_messages.take(at, call.argument(1), _NAMED[name_of(call)])
    return None


@rules.on_call("setResponseStatus", "sendRedirect")
def _status(at: Frame, call: Made) -> Value:
    is_redirect = name_of(call) == "sendRedirect"
    fetch_messages.answer(at, None, call.argument(2 if is_redirect else 1), "redirect" * is_redirect)
    return None


@rules.on_call("requireUserSession")
def _signed_in(at: Frame, call: Made) -> Value:
    """Of nuxt-auth-utils."""
    at.note(Exit(name_of(call), 401))
    return None
