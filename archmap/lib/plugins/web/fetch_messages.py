"""The standard `Request` and `Response`, which Next.js, SvelteKit, Nuxt and Hono hand to their handlers."""

from typing import get_args

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Member,
    Rules,
    Value,
    entry,
    known_text,
    links,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Answers, Exit, Succeeds, Takes
from archmap.lib.model.index import Location, Parameter
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web import node_messages, node_validators
from archmap.lib.plugins.web.http_errors import status_code

_KNOWN_REQUEST = Library("fetch.Request", "known request")  # its argument is its method
rules = Rules(_KNOWN_REQUEST.package)

_PARTS: dict[Value, Location] = {Library(f"<request {place}>"): place for place in get_args(Location)}
_REQUESTS = ("req", "request", "Request", "NextRequest")
_BODIES: dict[str, Location] = {"json": "body", "formData": "form", "parseBody": "form"}
_HOLDERS: dict[str, Location] = {"searchParams": "query", "headers": "header", "cookies": "cookie"}
_RESPONSES = ("Response", "NextResponse")
_NO_FIELDS = frozenset({"then", "catch", "get", "getAll", "has", "entries", "length", "map", "forEach"})
_PARSERS = ("parse", "safeParse", "parseAsync", "safeParseAsync", "validate", "validateAsync")


def part(at: Frame, call: Made, location: Location) -> Value:
    """Stands for the body, the query or the like, whose attributes are then parameters."""
    if location == "body":
        at.note_tentatively(call.site, Takes(Parameter("body", "body")))
    return Made(Library(f"<request {location}>"), site=call.site, depth=1)


def take(at: Frame, name: Value, location: Location) -> None:
    if spelled := known_text(name):
        at.note(Takes(Parameter(spelled.lower() if location == "header" else spelled, location)))


def answer(at: Frame, body: Value, status: Value, kind: str = "") -> None:
    """`status` is a number, options that may hold one, or None. `kind` describes a body that is not JSON."""
    given = entry(status, "status") if type(status) is Mapping else status
    if status_code(given) >= 400:
        at.note(Exit("response", status_code(given), is_raised=False))
    elif (given is None or status_code(given)) and not any(test.startswith("catch") for test in at.conditions):
        if given is not None or not node_messages.has_status(at):
            at.note(Succeeds(status_code(given) or (302 if kind == "redirect" else 0)))
        returns, fields = (kind, ()) if kind else shapes.shape_of(at, body)
        if returns:
            at.note(Answers(returns, fields))


def parameters_under(at: Frame, handler: Function, method: str) -> tuple[Parameter, ...]:
    """What the schemas say that a handler passes to a helper with its request, given the method."""
    notes = api.run_with(at, handler, (Made(_KNOWN_REQUEST, (method,)),), ()).notes
    taken = (note.finding.parameter for note in notes if type(note.finding) is Takes and note.via)
    return tuple(parameter for parameter in taken if parameter.type)


def _location(value: Value) -> Location | None:
    return _PARTS.get(value.callee) if type(value) is Made and type(value.callee) is Library else None


def _is_request(value: Value) -> bool:
    return name_of(value.receiver if type(value) is Made and name_of(value) == "clone" else value) in _REQUESTS


@rules.on_call(*_BODIES)
def _body(at: Frame, call: Made) -> Value:
    is_read = _is_request(call.receiver) and (not call.args or name_of(call) == "parseBody")
    return part(at, call, _BODIES[name_of(call)]) if is_read else None


@rules.on_call("json", "redirect")
def _response(at: Frame, call: Made) -> Value:
    if type(call.callee) is Library and call.callee.name.rpartition(".")[0].endswith(_RESPONSES):
        is_redirect = name_of(call) == "redirect"
        usual = 307 if is_redirect and package_of(call) == "next" else None
        answer(at, call.argument(0), call.argument(1) or usual, "redirect" * is_redirect)
    return None


@rules.on_call(*_RESPONSES)
def _made(at: Frame, call: Made) -> Value:
    """An error status counts once the response is returned or thrown."""
    status = entry(call.argument(1), "status")
    if 0 < status_code(status) < 400 or (status is None and isinstance(call.argument(1), Mapping | None)):
        at.note(Succeeds(status_code(status)))
    return None


@rules.on_call("get", "getAll", "has")
def _named(at: Frame, call: Made) -> Value:
    owner = call.receiver
    location = _location(owner) or _HOLDERS.get(name_of(owner))
    is_of_response = location == "header" and not (type(owner) is Member and _is_request(owner.owner))
    if location and not (is_of_response and package_of(owner) != "next"):
        take(at, call.argument(0), location)
    return None


@rules.on_call("fromEntries")
def _whole(at: Frame, call: Made) -> Value:
    places = (_location(link) or _HOLDERS.get(name_of(link)) for link in links(call.argument(0)))
    return part(at, call, location) if (location := next(filter(None, places), None)) else None


@rules.on_any_member
def _field(at: Frame, owner: Value, name: str) -> Value:
    if type(owner) is Made and name == "method" and owner.callee == _KNOWN_REQUEST:
        return owner.args[0]
    if type(owner) is Made and (location := _location(owner)) and name not in _NO_FIELDS:
        at.withdraw(owner.site)
        take(at, name, location)
    return None


@rules.on_call(*_PARSERS)
def _parsed(at: Frame, call: Made) -> Value:
    validated(at, call.argument(0), call.receiver)
    return None


def validated(at: Frame, value: Value, schema: Value) -> None:
    """A helper that is given its schema may choose the query or the body by the method, which must then be known."""
    location = _location(value)
    knows_method = any(type(local) is Made and local.callee == _KNOWN_REQUEST for local in at.locals.values())
    if type(value) is Made and location and (knows_method or not at.context or location != "query"):
        for parameter in node_validators.parameters_of(schema, location):
            at.withdraw(value.site)
            at.note(Takes(parameter))
