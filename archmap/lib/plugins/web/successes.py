"""The statuses with which a Python view succeeds."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import Frame, Instance, Made, Rules, Sequence, Value, name_of, package_of
from archmap.lib.model.findings import Exit, Succeeds
from archmap.lib.plugins.web.http_errors import error_status, status_by_name, status_code

rules = Rules()

_SET_STATUS = "status"  # the key, among a frame's tentative notes, of a status that was given to the response
_REDIRECTS = {
    **dict.fromkeys(("redirect", "Redirect", "HttpResponseRedirect"), 302),
    "HttpResponsePermanentRedirect": 301,
    "RedirectResponse": 307,
}
_PAGES = ("render", "render_template", "jsonify")


@rules.on_return
def _returned(at: Frame, value: Value) -> None:
    if type(value) is Sequence:
        status = status_code(value.items[1]) if 2 <= len(value.items) <= 3 else 0  # `return body, 201`
    elif (given := at.tentative.get(_SET_STATUS)) and type(given.finding) is Succeeds and not given.condition:
        status = given.finding.status
    else:
        status = _of_response(at, value) if type(value) is Made or type(value) is Instance else 0
    if 200 <= status < 400:
        at.note(Succeeds(status))


def _of_response(at: Frame, response: Made | Instance) -> int:
    name, call = name_of(response), response.call if isinstance(response, Instance) else response
    is_response = name.lower().endswith("response") or name.startswith(("HttpResponse", "HTTP"))
    if not (is_response or name in _REDIRECTS or name in _PAGES) or call is None or not call.site:
        return 0
    if not api.origin(at, response) or error_status(at, response):
        return 0
    given = call.argument(1, "status_code", "status", "code")
    if call.keyword("permanent") is True:
        return 301
    usual = 0 if package_of(call) == "litestar" else 200  # there, the handler's own status stands
    return status_code(given) or _REDIRECTS.get(name) or status_by_name(response) or usual


@rules.on_raise
def _raised(at: Frame, value: Value) -> None:
    """aiohttp redirects by raising."""
    if 200 <= (status := status_by_name(value)) < 400:
        at.note(Succeeds(status))


@rules.on_assignment("status_code")
def _set(at: Frame, owner: Value, value: Value) -> None:
    if "resp" in name_of(owner).lower() and (status := status_code(value)):
        if status < 400:
            at.note_tentatively(_SET_STATUS, Succeeds(status))
        else:
            at.note(Exit("response", status, is_raised=False))
