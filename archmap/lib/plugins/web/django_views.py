"""The endpoints that a Django or Django REST framework view gives to a path."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    Class,
    Element,
    Frame,
    Function,
    Library,
    Made,
    Rules,
    Sequence,
    Value,
    entries_of,
    entry,
    id_of,
    items,
    known_text,
    name_of,
    package_of,
    root,
)
from archmap.lib.model.findings import Check, Endpoint, Router, Takes
from archmap.lib.model.index import Credential
from archmap.lib.plugins import shapes
from archmap.lib.plugins.decorated import marks_named
from archmap.lib.plugins.web import django_settings, generic_views, python_views
from archmap.lib.plugins.web.credentials import credential_of
from archmap.lib.plugins.web.python_views import Checks

rules = Rules("django", "rest_framework")

_POLICIES = ("permission_classes", "authentication_classes", "throttle_classes")
_USUAL_WAYS = Sequence(tuple(f"rest_framework.authentication.{way}Authentication" for way in ("Session", "Basic")))
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# Static files and generated documentation.
_NOT_LISTED = (
    "django.views.static",
    "django.contrib.staticfiles",
    "django.contrib.admin",
    "rest_framework.schemas",
    "rest_framework.documentation",
    "rest_framework_swagger",
    "drf_spectacular",
    "drf_yasg",
)
Options = dict[str, Value]


def serve(at: Frame, router: Router, path: str, site: str, written: Value) -> None:
    view, wrappers = python_views.unwrapped(written)
    checks = python_views.checks_of(at, wrappers)
    if type(base := root(view)) is Library and base.name.startswith(_NOT_LISTED):
        return
    if type(view) is Made and type(view.receiver) is Class:
        actions = {verb: known_text(name) for verb, name in entries_of(view.argument(0, "actions")).items()}
        serve_class(at, router, path, site, view.receiver, actions, dict(view.keywords), checks)
    elif type(view) is Function:
        _serve_function(at, router, path, site, view, checks.plus(python_views.decorator_checks(at, view)))
    else:
        is_class = type(base) is Library and name_of(base) == "as_view"
        name = base.name.split(".")[-2] if is_class and type(base) is Library else name_of(view)
        methods = tuple(verb.upper() for verb in generic_views.SUPPLIED.get(name, ()) if verb in generic_views.VERBS)
        at.note(
            Endpoint(router, methods or ("ANY",), path, site, "", name, (), "", (), checks.error_codes, checks.guards)
        )


def _serve_function(at: Frame, router: Router, path: str, site: str, view: Function, checks: Checks) -> None:
    decorators = marks_named(at, view, "api_view", *_POLICIES)
    marks = {name_of(mark): mark.argument(0, "http_method_names", name_of(mark)) for mark in decorators}
    is_api = "api_view" in marks
    for method in python_views.listed_methods(marks.get("api_view")) or ("GET" if is_api else "ANY",):
        _note(at, router, method, path, site, view.id, checks, marks if is_api else None)


def serve_class(
    at: Frame,
    router: Router,
    path: str,
    site: str,
    view: Class,
    actions: dict[str, str],
    options: Options,
    checks: Checks,
) -> None:
    """`actions` maps HTTP methods to those of a viewset, and `options` override the class's attributes."""
    lineage = api.ancestry(at, view)
    inherited = {name: api.inherited_member(at, view, name) for name in (*_POLICIES, "http_method_names")}
    options = {name: value for name, value in inherited.items() if value is not MISSING} | options
    dispatch = api.inherited_member(at, view, "dispatch")
    mixins = [base for base in (*lineage.classes[1:], *lineage.library_bases) if name_of(base).endswith("Mixin")]
    for part in (python_views.checks_of(at, mixins), *(python_views.decorator_checks(at, d) for d in (view, dispatch))):
        checks = checks.plus(part)
    offered = generic_views.offered(at, view)
    actions = actions or {verb: verb for verb in python_views.VIEW_METHODS if verb in offered}
    allowed = python_views.listed_methods(options.get("http_method_names"))
    is_api = any("rest_" in package_of(base) for base in lineage.library_bases)
    for verb, action in actions.items():
        if not allowed or verb.upper() in allowed:
            own = checks.plus(python_views.decorator_checks(at, api.inherited_member(at, view, action)))
            handler = generic_views.handler_of(at, view, action)
            _note(at, router, verb.upper(), path, site, handler, own, options if is_api else None)
    if not actions:
        _note(at, router, "ANY", path, site, id_of(dispatch) or view.id, checks, None)


def _note(
    at: Frame, router: Router, method: str, path: str, site: str, handler: str, checks: Checks, policies: Options | None
) -> None:
    guards, codes = checks if policies is None else checks.plus(_policy_checks(at, method, policies))
    at.note(Endpoint(router, (method,), path, site, handler, error_codes=codes, guards=guards))


def _policy_checks(at: Frame, method: str, policies: Options) -> Checks:
    defaults = django_settings.setting(at, "REST_FRAMEWORK")
    permissions, authenticators, throttles = (
        _policy_names(at, policies.get(name, entry(defaults, f"DEFAULT_{name.upper()}"))) for name in _POLICIES
    )
    guards = tuple(
        name
        for name in permissions
        if name != "AllowAny" and not (method in _SAFE_METHODS and name.endswith(("OrReadOnly", "OrAnonReadOnly")))
    )
    # The first authenticator decides how a stranger is refused, and a session has no challenge to send.
    challenges = bool(authenticators) and "Session" not in authenticators[0]
    codes = {401: bool(guards) and challenges, 403: bool(guards), 429: bool(throttles)}
    if challenges and guards in (("IsAuthenticated",), ("IsAuthenticatedOrReadOnly",)):
        codes[403] = False
    ways = policies.get("authentication_classes", entry(defaults, "DEFAULT_AUTHENTICATION_CLASSES")) or _USUAL_WAYS
    accepting = tuple(Check(name, credential=found) for name in guards[:1] for found in _credentials(at, ways))
    return Checks(accepting + guards, tuple(status for status, applies in codes.items() if applies))


def _credentials(at: Frame, authenticators: Value) -> Iterator[Credential]:
    """One of the project's own shows its place by what it reads."""
    for way in items(authenticators):
        way = api.object_named(at, way) if type(way) is str else way
        if found := credential_of(at, way):
            yield found
        elif type(way) is Class and type(method := api.inherited_member(at, way, "authenticate")) is Function:
            taken = (note.finding.parameter for note in api.summary(at, method).notes if type(note.finding) is Takes)
            yield from (Credential("", parameter.location, parameter.name) for parameter in taken)


def _policy_names(at: Frame, policies: Value) -> list[str]:
    names = []
    for policy in items(policies):
        if type(policy) is Element:  # `A | B`
            names += _policy_names(at, policy.key)
        else:
            names.append(shapes.guard_name(api.object_named(at, policy) if type(policy) is str else policy))
    return list(filter(None, names))
