"""Flask: applications, blueprints, URL rules, class-based views and `before_request`."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Library,
    Made,
    Mapping,
    Rules,
    Sequence,
    Unknown,
    Value,
    id_of,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    text,
)
from archmap.lib.model.findings import Endpoint, Intercepts, Mount, Router
from archmap.lib.model.index import symbol_of
from archmap.lib.plugins.web import http_errors, python_requests, python_views
from archmap.lib.plugins.web.guards import check_of
from archmap.lib.plugins.web.python_views import VIEW_METHODS, Checks

rules = Rules("flask", models=("flask_wtf", "wtforms"), opaque=("flask",))

_SHORTCUTS = ("get", "post", "put", "patch", "delete")
_SOME_APPLICATION = Router("", "Flask", is_root=True, joins="slashed")


def router_of(at: Frame, value: Value) -> Router | None:
    made = api.library_object(at, value, "flask", "Flask", "Blueprint")
    if made is None:
        return None
    prefix = text(made.argument(5, "url_prefix") or "") if name_of(made) == "Blueprint" else ""
    is_root = name_of(made) == "Flask"
    namespace = "" if is_root else "".join(python_views.namespaces_of(made.argument(0, "name"), "."))
    return Router(made.site, "Flask", prefix, is_root, joins="slashed", namespace=namespace)


def parent_of(at: Frame, value: Value) -> Router | None:
    """What is handed a blueprint or an API is taken for an application when nothing else is known of it."""
    return router_of(at, value) or (_SOME_APPLICATION if isinstance(value, Unknown | Library) else None)


@rules.on_call("register_blueprint")
def _register(at: Frame, call: Made) -> Value:
    child, prefix = router_of(at, call.argument(0, "blueprint")), call.keyword("url_prefix")
    is_supplied = child is None and type(call.argument(0)) is not Unknown and package_of(call.argument(0))
    if parent := parent_of(at, call.receiver or UNKNOWN):
        renamed = python_views.namespaces_of(call.keyword("name"), ".")
        path, site = text(prefix or ""), place_of(call.site)
        at.note(Mount(parent, child, path, site, prefix is not None, namespaces=renamed, is_supplied=bool(is_supplied)))
    return None


@rules.on_call(*(f"{name}()" for name in ("route", *_SHORTCUTS)))
def _decorated(at: Frame, call: Made) -> Value:
    rule = call.callee
    if type(rule) is not Made or (router := router_of(at, rule.receiver)) is None:
        return None
    methods = (name_of(rule).upper(),) if name_of(rule) in _SHORTCUTS else ()
    _serve(at, router, rule, call.argument(0), methods)
    return call.argument(0) or UNKNOWN


@rules.on_call("add_url_rule")
def _added(at: Frame, call: Made) -> Value:
    router = parent_of(at, call.receiver or UNKNOWN)
    if router is None:
        return None
    _serve(at, router, call, call.argument(2, "view_func"), ())
    return UNKNOWN


@rules.on_call("before_request")
def _before(at: Frame, call: Made) -> Value:
    hook, wrappers = python_views.unwrapped(call.argument(0, "f"))
    if type(hook) is Function and (router := router_of(at, call.receiver)):
        checks = python_views.checks_around(at, hook, wrappers)
        own = check_of(at, hook, "incidental" if router.is_root else "listed")
        at.note(Intercepts(router, "", (*checks.guards, own), is_ordered=False))
    return None


def _serve(at: Frame, router: Router, rule: Made, written: Value, methods: tuple[str, ...]) -> None:
    view, wrappers = python_views.unwrapped(written)
    methods = methods or python_views.listed_methods(rule.keyword("methods"))
    path, site, checks = text(rule.argument(0, "rule")), place_of(rule.site), python_views.checks_of(at, wrappers)
    own_name = known_text(view.argument(0, "name")) if type(view) is Made else name_of(view)
    given = rule.argument(1 if name_of(rule) == "add_url_rule" else None, "endpoint")
    names = tuple(filter(None, [known_text(given) or own_name]))
    if type(view) is Made and type(view.receiver) is Class:
        for method, handler, own in class_handlers(at, view.receiver, methods):
            guards, codes = checks.plus(own)
            at.note(Endpoint(router, (method,), path, site, handler.id, error_codes=codes, guards=guards, names=names))
        return
    guards, codes = checks.plus(python_views.decorator_checks(at, view))
    name = name_of(view) or known_text(rule.argument(1, "endpoint"))
    methods = methods or ("GET",)
    at.note(Endpoint(router, methods, path, site, id_of(view), name, error_codes=codes, guards=guards, names=names))


def class_handlers(at: Frame, view: Class, methods: tuple[str, ...]) -> list[tuple[str, Function | Class, Checks]]:
    """What answers each HTTP method, and behind which checks."""
    defined = python_views.defined_methods(at, view)
    dispatch = api.inherited_member(at, view, "dispatch_request")
    methods = methods or python_views.listed_methods(api.inherited_member(at, view, "methods")) or tuple(defined)
    shared = [api.inherited_member(at, view, name) for name in ("decorators", "method_decorators")]
    found: list[tuple[str, Function | Class, Checks]] = []
    for method in methods or ("GET",):
        handler = defined.get(method) or (dispatch if type(dispatch) is Function else view)
        lists = (given.entries.get(method.lower()) if type(given) is Mapping else given for given in shared)
        checks = python_views.checks_of(
            at, (mark for marks in lists if type(marks) is Sequence for mark in marks.items)
        )
        if method in defined or not defined:
            found.append((method, handler, checks.plus(python_views.decorator_checks(at, handler))))
    return found


@rules.on_return
def _returned(at: Frame, value: Value) -> None:
    """A view may return its body as it is, or with a status."""
    parts = items(value)
    if parts and type(parts[0]) is Mapping and _is_in_view(at):
        status = http_errors.status_code(parts[1]) if parts[1:] else 0
        if status < 400:
            python_requests.answer(at, parts[0] if status else value)


def _is_in_view(at: Frame) -> bool:
    name = symbol_of(at.function).rpartition(".")[2]
    if at.owner is not None:
        return name in VIEW_METHODS and api.ancestry(at, at.owner).is_framework
    function = at.scope.lookup(name)
    return type(function) is Function and not {"route", *_SHORTCUTS}.isdisjoint(api.decorator_names(function))
