"""What a handler of Express or Koa reads from the request, and what it answers."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Frame,
    Instance,
    Library,
    Made,
    Member,
    Rules,
    Unknown,
    Value,
    calls_in,
    entry,
    known_text,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Answers, Exit, Succeeds, Takes
from archmap.lib.model.index import Parameter, conjunction
from archmap.lib.plugins import shapes
from archmap.lib.plugins.web.http_errors import error_status, status_code
from archmap.lib.plugins.web.node_validators import LOCATIONS, SCHEMA_PACKAGES

rules = Rules(*SCHEMA_PACKAGES)  # so that a schema is followed into the project's own `validate`

# What a parameter is usually called, then what its type is.
_REQUEST = ("req", "request"), ("Request", "NextApiRequest", "FastifyRequest")
_RESPONSE = ("res", "response", "resp"), ("Response", "NextApiResponse")
_CONTEXT = ("ctx", "context"), ("Context", "ParameterizedContext", "RouterContext", "IRouterContext")
_PACKAGES = ("express", "express-serve-static-core", "koa", "koa-router", "@koa/router", "next", "fastify")
_METHODS = frozenset({"hasOwnProperty", "toString", "length", "map", "forEach", "get", "set", "has", "pipe", "entries"})
_SENT = {"render": "page", "redirect": "redirect", "sendFile": "file", "download": "file"}
_CHAINED = ("status", "set", "header", "type", "contentType", "cookie", "clearCookie", "location", "attachment")


def _is(at: Frame, value: Value, role: tuple[tuple[str, ...], tuple[str, ...]]) -> bool:
    names, types = role
    if type(value) is Unknown:
        return value.name in names
    if type(value) is Member:  # `ctx.request`
        return value.name in names and _is(at, value.owner, _CONTEXT)
    promised = api.ancestry(at, value.cls).library_bases if type(value) is Instance else (value,)
    return any(package_of(base) in _PACKAGES and name_of(base) in types for base in promised)


def _is_response(at: Frame, value: Value) -> bool:
    while type(value) is Made and name_of(value) in _CHAINED:
        value = value.receiver
    return _is(at, value, _RESPONSE)


@rules.on_part(*LOCATIONS)
def _read(at: Frame, part: Member, name: str) -> None:
    is_given = _is(at, part.owner, _REQUEST) or (part.name != "body" and _is(at, part.owner, _CONTEXT))
    if is_given and name not in _METHODS:
        at.note(Takes(Parameter(name, LOCATIONS[part.name])))


@rules.on_call("get", "header")
def _header(at: Frame, call: Made) -> Value:
    if len(call.args) == 1 and (name := known_text(call.args[0])):
        owner = call.receiver
        if _is(at, owner, _REQUEST) or _is(at, owner, _CONTEXT):
            at.note(Takes(Parameter(name.lower(), "header")))
        elif type(owner) is Member and owner.name == "cookies" and _is(at, owner.owner, _CONTEXT):
            at.note(Takes(Parameter(name, "cookie")))
    return None


@rules.on_call("status", "sendStatus", "writeHead")
def _status(at: Frame, call: Made) -> Value:
    if (status := status_code(call.argument(0))) and _is_response(at, call.receiver):
        note_status(at, status)
    return None


def note_status(at: Frame, status: int) -> None:
    """The status that a handler gives its response."""
    at.note(Exit("response", status, is_raised=False) if status >= 400 else Succeeds(status))


@rules.on_assignment("status", "statusCode")
def _status_set(at: Frame, owner: Value, value: Value) -> None:
    if not (status := status_code(value)):
        return
    if _is(at, owner, _CONTEXT) or _is(at, owner, _RESPONSE):
        note_status(at, status)
    elif status >= 400 and type(owner) is Made and owner.callee == Library("Error"):
        at.note(Exit("Error", status))


@rules.on_call("json", "jsonp", "send", *_SENT)
def _sent(at: Frame, call: Made) -> Value:
    if call.args and (_is_response(at, call.receiver) or _is(at, call.receiver, _CONTEXT)):
        statuses = [link.argument(0) for link in calls_in(call) if name_of(link) == "status"]
        if name_of(call) == "redirect":
            at.note(Succeeds(status_code(call.args[0]) or 302))
        elif not statuses and not has_status(at):
            at.note(Succeeds(0))
        if all(0 < status_code(status) < 400 for status in statuses):
            _answer(at, call.args[0], _SENT.get(name_of(call), ""))
    return None


@rules.on_assignment("body")
def _body_set(at: Frame, owner: Value, value: Value) -> None:
    if _is(at, owner, _CONTEXT) or (type(owner) is Member and _is(at, owner, _RESPONSE)):
        _answer(at, value, "")


def has_status(at: Frame) -> bool:
    """Whether a statement on the way here has set one."""
    here = conjunction(at.conditions)
    earlier = (note for note in at.notes if isinstance(note.finding, Succeeds | Exit) and note.finding.status)
    return any(here.endswith(note.condition) for note in earlier)


def _answer(at: Frame, value: Value, kind: str) -> None:
    returns, fields = (kind, ()) if kind else shapes.shape_of(at, value)
    # After `ctx.status = 404` under the same tests, a body is no success.
    errors = (note.condition for note in at.notes if type(note.finding) is Exit and note.finding.what == "response")
    is_error = bool(at.conditions) and any(condition.endswith(at.conditions[-1]) for condition in errors)
    if returns and not is_error and not any(condition.startswith("catch") for condition in at.conditions):
        at.note(Answers(returns, fields))


@rules.on_call("throw", "assert")
def _thrown(at: Frame, call: Made) -> Value:
    if not _is(at, call.receiver, _CONTEXT):
        return None
    given = call.args[name_of(call) == "assert" :]
    statuses = (status_code(one) or status_code(entry(one, "status")) or error_status(at, one) for one in given)
    at.note(Exit(f"ctx.{name_of(call)}", next(filter(None, statuses), 0)))
    return UNKNOWN


@rules.on_call("next", "NextFunction()", "reject")
def _passed_on(at: Frame, call: Made) -> Value:
    error = call.argument(0)
    if isinstance(error, Made | Instance) and type(call.callee) is not Member:
        at.note(Exit(name_of(error), error_status(at, error), is_raised=False))
    return None
