"""Error exits, and the HTTP status that each stands for, in any framework."""

import re
from http import HTTPStatus

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    PYTHON,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Made,
    Member,
    Rules,
    Sequence,
    Value,
    class_of,
    entry,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Exit, Handles
from archmap.lib.model.regexes import lazy

rules = Rules()

_STATUS_KEYS = ("status_code", "status", "statusCode", "http_status", "code")
_BY_WORDS = {
    re.sub("[^a-z]", "", spelling.lower()): int(status)
    for status in HTTPStatus
    for spelling in (status.name, status.phrase)
} | {
    "unprocessableentity": 422,
    "payloadtoolarge": 413,
    "requestentitytoolarge": 413,
    "notallowed": 405,
    "servererror": 500,
}
# Packages whose exceptions and responses are named after their status.
_HTTP_PACKAGES = frozenset(
    {
        "werkzeug",
        "django",
        "rest_framework",
        "aiohttp",
        "litestar",
        "ninja",
        "falcon",
        "sanic",
        "@nestjs/common",
        "http-errors",
        "@hapi/boom",
    }
)
_NAMED_OTHERWISE = {
    "Http404": 404,
    "PermissionDenied": 403,
    "SuspiciousOperation": 400,
    "NotAuthenticated": 401,
    "AuthenticationFailed": 401,
    "ParseError": 400,
    "Throttled": 429,
    "APIException": 500,
    "AuthenticationError": 401,  # Ninja's
    "AuthorizationError": 403,
    "ClientException": 400,  # Litestar's
    "ValidationException": 400,
    "NotAuthorizedException": 401,
    "PermissionDeniedException": 403,
    "InternalServerException": 500,
}
_RESPONSE = lazy(r"Response|^json_response$|^HTTP[A-Z]")
_DECORATION = lazy(r"^(?:HttpResponse|HTTP)|(?:Exception)$")


def status_code(value: Value) -> int:
    """Of `404`, `status.HTTP_404_NOT_FOUND`, `HTTPStatus.NOT_FOUND` and their like; else 0."""
    if type(value) is int:
        return value if 100 <= value < 600 else 0
    if type(value) is not Library:
        return 0
    name = value.name.removesuffix(".value")
    if digits := re.search(r"HTTP_(\d{3})_", name):
        return int(digits[1])
    is_status = re.search(r"(?i)status|codes", name) is not None
    return _BY_WORDS.get(name.rpartition(".")[2].lower().replace("_", ""), 0) if is_status else 0


def error_status(at: Frame, value: Value) -> int:
    """Of an exception or a response, or of its class; 0 unless it is an HTTP error."""
    call = value.call if type(value) is Instance else value
    given: list[Value] = []
    if type(call) is Made:
        given = [call.keyword(*_STATUS_KEYS), *call.args[:2], *(entry(arg, *_STATUS_KEYS) for arg in call.args[:2])]
    named = [value]
    if type(value) is Instance or type(value) is Class:
        instance = value if isinstance(value, Instance) else Instance(value)
        named = list(api.ancestry(at, instance.cls).library_bases)
        given += (api.attribute(at, instance, key) for key in _STATUS_KEYS)
        if any(map(package_of, named)) and (inner := api.base_call(at, instance)) is not None:
            named.insert(0, inner)
            given += (inner.keyword(*_STATUS_KEYS), *inner.args[:2])
    statuses = (*map(status_code, given), *map(status_by_name, named))
    return next((status for status in statuses if status >= 400), 0)


def status_by_name(value: Value) -> int:
    package, name = package_of(value), name_of(value)
    if package not in _HTTP_PACKAGES:
        return 0
    if name == "ValidationError":
        return {"rest_framework": 400, "ninja": 422}.get(package, 0)
    return _NAMED_OTHERWISE.get(name) or _BY_WORDS.get(_DECORATION.sub("", name).lower(), 0)


@rules.on_raise
def _raised(at: Frame, value: Value) -> None:
    is_error = isinstance(value, Instance | Class | Made | Library | Member)
    if is_error and (name := name_of(value)) and not 0 < status_by_name(value) < 400:
        at.note(Exit(name, error_status(at, value), bases=_bases(at, value)))


def _bases(at: Frame, error: Value) -> tuple[str, ...]:
    cls = class_of(error)
    lineage = api.ancestry(at, cls) if type(cls) is Class else None
    names = map(name_of, (*lineage.classes[1:], *lineage.library_bases)) if lineage else ()
    return tuple(name for name in names if name not in ("Exception", "Error"))


@rules.on_return
def _returned(at: Frame, value: Value) -> None:
    if type(value) is Sequence and at.language is PYTHON and 2 <= len(value.items) <= 3:
        status = status_code(value.items[1])  # `return body, 404`
        if status >= 400:
            at.note(Exit("response", status, is_raised=False))
    elif (type(value) is Made or type(value) is Instance) and _RESPONSE.search(name_of(value)):
        status = error_status(at, value) if _is_made_here(at, value) else 0
        if status:
            at.note(Exit(name_of(value), status, is_raised=False))


def _is_made_here(at: Frame, value: Made | Instance) -> bool:
    """One that a callee built is that callee's exit."""
    call = value.call if isinstance(value, Instance) else value
    return call is not None and (not call.site or call.site.startswith(f"{at.path}::{at.unit}:"))


@rules.on_call("abort")
def _abort(at: Frame, call: Made) -> Value:
    if (status := status_code(call.argument(0, "code", "http_status_code"))) >= 400:
        at.note(Exit("abort", status))
    return None


@rules.on_call("get_object_or_404", "get_list_or_404", "aget_object_or_404", "get_or_404", "first_or_404", "one_or_404")
def _or_404(at: Frame, call: Made) -> Value:
    at.note(Exit(name_of(call), 404))
    return None


@rules.on_call(
    "exception_handler()", "add_exception_handler", "errorhandler()", "app_errorhandler()", "register_error_handler"
)
def _error_handler(at: Frame, call: Made) -> Value:
    """Starlette's and Flask's, as a decorator or as a call."""
    exception, handler = (*(call.callee.args if type(call.callee) is Made else ()), *call.args, None, None)[:2]
    if type(handler) is Function and name_of(exception):
        at.note(Handles(name_of(exception), handler.id))
    return None
