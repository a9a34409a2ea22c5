"""Django REST framework's routers, and those of drf-nested-routers."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    UNKNOWN,
    Class,
    Frame,
    Instance,
    Made,
    Member,
    Rules,
    Sequence,
    Value,
    known_text,
    name_of,
    package_of,
    place_of,
    root,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.facts import HOLE
from archmap.lib.model.findings import Endpoint, Mount, Router, Unresolved
from archmap.lib.model.problems import N_
from archmap.lib.plugins.web import django_settings, django_views, generic_views, python_views, url_regex

_PACKAGES = ("rest_framework", "rest_framework_nested", "rest_framework_extensions")
rules = Rules(*_PACKAGES)

_CLASSES = tuple(f"{kind}{base}Router" for kind in ("", "Nested", "Extended") for base in ("Simple", "Default"))
_MAKERS = dict.fromkeys(_PACKAGES, _CLASSES)
_ROUTE_MAKERS = ("routes", "get_routes", "get_urls", "urls")
_ON_COLLECTION = {"get": "list", "post": "create"}
_ON_ITEM = {"get": "retrieve", "put": "update", "patch": "partial_update", "delete": "destroy"}


def _made(at: Frame, value: Value) -> Made | None:
    return api.made_by(at, value, _MAKERS)


def router_of(at: Frame, value: Value) -> Router | None:
    made = _made(at, value)
    return Router(made.site, "Django") if made else None


@rules.on_class
def _subclass(at: Frame, cls: Class) -> None:
    if any(api.library_base(at, cls, package, *_CLASSES, "BaseRouter") for package in _PACKAGES) and any(
        declared.name in _ROUTE_MAKERS for declared in api.declarations(at, cls)
    ):
        why = N_("defines a router with routes of its own, which could not be evaluated")
        at.note(Unresolved("unresolved-route", why, name_of(cls)))


@rules.on_member("urls")
def _urls(at: Frame, owner: Value, name: str) -> Value:
    """A list, so that it can be added to another."""
    return Sequence((Member(owner, name, 1),)) if _made(at, owner) else None


@rules.on_call("extend")
def _merged(at: Frame, call: Made) -> Value:
    own, other = call.receiver, call.argument(0)
    if type(own) is Member and own.name == "registry" and (parent := router_of(at, own.owner)):
        at.note(Mount(parent, router_of(at, other.owner) if type(other) is Member else None, "", place_of(call.site)))
    return None


@rules.on_call("register")
def _register(at: Frame, call: Made) -> Value:
    made, viewset = _made(at, call.receiver), call.argument(1, "viewset")
    if made is None:
        return None
    router, prefix = Router(made.site, "Django"), _nesting(at, made) + text(call.argument(0, "prefix"))
    if type(viewset) is not Class:
        at.note(Endpoint(router, (HOLE,), prefix, place_of(call.site)))
        return UNKNOWN
    slash = _slash(at, call.receiver)
    basename = known_text(call.argument(2, "basename", "base_name")) or _model_name(at, viewset)
    for is_detail, tail, actions, options in _routes(at, viewset):
        action = next(iter(actions.values())).replace("_", "-") if tail else "detail" if is_detail else "list"
        name = basename and f"{basename}-{known_text(options.get('url_name')) or action}"
        pattern = "/".join(filter(None, (prefix, _lookup(at, viewset, "") if is_detail else "", tail)))
        for path in url_regex.paths_of(pattern + slash if pattern else ""):
            site = place_of(call.site) + (f":{'.'.join(actions.values())}" if tail else "")
            with python_views.named(at, name):
                django_views.serve_class(at, router, path, site, viewset, actions, options, python_views.Checks())
    return UNKNOWN


def _model_name(at: Frame, viewset: Class) -> str:
    """The default basename: the model of the viewset's `queryset`."""
    model = root(api.inherited_member(at, viewset, "queryset"))
    return name_of(model).lower() if type(model) is Class else _written_model(at, viewset)


def _written_model(at: Frame, viewset: Class) -> str:
    """As spelled before `.objects`, for a library's model or a query that a rule has replaced."""
    for declared in api.inherited_declarations(at, viewset):
        for node in code.walk(declared.node) if declared.name == "queryset" else ():
            match node:
                case code.Attr(code.Name(name) | code.Attr(_, name)) if name[:1].isupper():
                    return name.lower()
                case code.Call(code.Name("get_user_model")):
                    user = known_text(django_settings.setting(at, "AUTH_USER_MODEL")) or "auth.User"
                    return user.rpartition(".")[2].lower()
    return ""


def _routes(at: Frame, viewset: Class) -> Iterator[tuple[bool, str, dict[str, str], dict[str, Value]]]:
    """Whether it is about one item, the end of its path, its actions by HTTP method, and its options."""
    offered = generic_views.offered(at, viewset)
    for is_detail, usual in ((False, _ON_COLLECTION), (True, _ON_ITEM)):
        if actions := {verb: action for verb, action in usual.items() if action in offered}:
            yield is_detail, "", actions, {}
    declared = api.inherited_declarations(at, viewset)
    # `@password.mapping.delete` gives an action one more method.
    mapped = [
        (name_of(mark.owner.owner), mark.name, method.name)
        for method in declared
        for mark in method.decorators
        if type(mark) is Member and type(mark.owner) is Member and mark.owner.name == "mapping"
    ]
    for method in declared:
        for mark in method.decorators:
            if type(mark) is Made and name_of(mark) in ("action", "detail_route", "list_route") and package_of(mark):
                verbs = python_views.listed_methods(mark.argument(0, "methods")) or ("GET",)
                actions = {verb.lower(): method.name for verb in verbs}
                actions |= {verb: handler for action, verb, handler in mapped if action == method.name}
                is_detail = mark.argument(1, "detail") is True or name_of(mark) == "detail_route"
                yield is_detail, text(mark.argument(2, "url_path") or method.name), actions, dict(mark.keywords)


def _lookup(at: Frame, viewset: Value, prefix: str) -> str:
    keys = ("lookup_url_kwarg", "lookup_field") if type(viewset) is Class else ()
    given = (api.inherited_member(at, viewset, key) for key in keys if type(viewset) is Class)
    return f"(?P<{prefix}{next(filter(None, map(known_text, given)), 'pk')}>.+)"


def _slash(at: Frame, router: Value) -> str:
    made = _made(at, router)
    own = api.attribute(at, router, "trailing_slash") if type(router) is Instance else MISSING
    if type(own) is str or made is None:
        return known_text(own)
    is_nested = name_of(made).startswith("Nested")
    given = made.argument(None if is_nested else 0, "trailing_slash")
    if given is None and is_nested:
        return _slash(at, made.argument(0, "parent_router"))
    return "" if given in (False, "") else "/"


def _nesting(at: Frame, router: Made | None) -> str:
    """What a nested router puts before each of its prefixes."""
    if router is None or not name_of(router).startswith("Nested"):
        return ""
    given, prefix = router.argument(0, "parent_router"), text(router.argument(1, "parent_prefix"))
    parent = _made(at, given)
    above = _nesting(at, parent)
    lookup = known_text(router.keyword("lookup")) or f"nested_{above.count('(?P<') + 1}"
    registered = python_views.top_level_calls(at, parent, "register", given) if parent else ()
    viewset = next((call.argument(1, "viewset") for call in registered if call.argument(0, "prefix") == prefix), None)
    return f"{above}{prefix}/{_lookup(at, viewset, f'{lookup}_')}/".lstrip("/")
