"""Django's URLconfs. A module's `urlpatterns` is a router, and an included list lends its prefix to its items."""

from collections.abc import Iterator

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import (
    MISSING,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    Made,
    Member,
    Module,
    Rules,
    Sequence,
    Value,
    items,
    known_text,
    name_of,
    package_of,
    place_of,
    root,
    text,
)
from archmap.lib.model import code
from archmap.lib.model.findings import Check, Intercepts, Mount, Router, qualified
from archmap.lib.model.index import function_id
from archmap.lib.plugins.web import django_settings, django_views, drf_routers, python_views, url_regex
from archmap.lib.plugins.web.guards import check_of

rules = Rules("django", opaque=("django.urls", "django.conf.urls", "django.views"))

_NAME = "urlpatterns"
_PATTERNS = ("path", "re_path", "url")


@rules.on_module
def _urlconf(at: Frame) -> None:
    patterns = at.lookup(_NAME)
    if patterns is not MISSING and type(patterns) is not Library:
        _Reader(at).read(patterns, "")
        if at.path in django_settings.root_urlconfs(at) and (checks := tuple(_middleware(at))):
            at.note(Intercepts(_router(at, at.path), "", checks, is_ordered=False))


def _middleware(at: Frame) -> Iterator[Check]:
    for name in map(known_text, items(django_settings.setting(at, "MIDDLEWARE"))):
        own = api.object_named(at, name) if name else None
        if isinstance(own, Function | Class):
            yield check_of(at, own, "incidental", ("__call__", "process_request", "process_view"))
        elif name.endswith(".LoginRequiredMiddleware"):
            yield Check("LoginRequiredMiddleware")


@rules.on_call("append", "extend")
def _added_by_function(at: Frame, call: Made) -> Value:
    is_likely = (
        at.statement is None and type(call.receiver) is Sequence and any(map(_is_pattern, items(call.argument(0))))
    )
    if is_likely and call.receiver is at.scope.lookup(_NAME):
        _Reader(at).read(call.args[0], "")
    return None


@rules.on_call("static", "staticfiles_urlpatterns", "debug_toolbar_urls")
def _supplied(at: Frame, call: Made) -> Value:
    is_tag = type(call.callee) is Library and not call.callee.name.startswith(("django.conf.urls", "debug_toolbar"))
    return None if name_of(call) == "static" and (is_tag or not package_of(call)) else Sequence(())


@rules.on_call("format_suffix_patterns", "i18n_patterns")
def _regrouped(at: Frame, call: Made) -> Value:
    if name_of(call) == "format_suffix_patterns":
        return call.argument(0, _NAME)
    return Sequence(call.args if call.keyword("prefix_default_language") is False else (call,))


def _is_pattern(value: Value) -> bool:
    return type(value) is Made and name_of(value) in _PATTERNS and package_of(value) == "django"


def _router(at: Frame, path: str) -> Router:
    is_root = path in django_settings.root_urlconfs(at)
    app_name = None if is_root else api.top_level_value(at, path, "app_name")
    namespace = "".join(python_views.namespaces_of(app_name, ":"))
    return Router(function_id(path, _NAME), "Django", is_root=is_root, namespace=namespace)


class _Reader:
    def __init__(self, at: Frame) -> None:
        self._at = at
        self._router = _router(at, at.path)
        self._site = self._router.key
        self._namespaces: tuple[str, ...] = ("",)  # of the lists around the one being read
        self._lines = dict(_call_lines(at))

    def read(self, patterns: Value, prefix: str) -> None:
        at = self._at
        for item in items(patterns):
            if type(item) is Sequence:
                self.read(item, prefix)
            elif type(item) is Made and _is_pattern(item):
                self._pattern(item, prefix)
            elif type(item) is Made and name_of(item) == "i18n_patterns":
                self.read(Sequence(item.args), f"{prefix}<language_code>/")
            elif type(item) is Module:
                self._mount(_router(at, item.path), prefix)
            elif type(item) is Member and (router := drf_routers.router_of(at, item.owner)):
                self._mount(router, prefix)
            elif type(item) is Member and (router := api.foreign_router(at, item.owner)):
                namespaces = qualified(self._namespaces, (router.namespace,))
                at.note(Mount(self._router, router, prefix, self._site, namespaces=namespaces))
            else:
                self._mount(None, prefix, is_supplied=_is_supplied(at, item))

    def _pattern(self, call: Made, prefix: str) -> None:
        at, view, written = self._at, call.argument(1, "view"), text(call.argument(0, "route", "regex"))
        self._site = place_of(call.site)
        at.line = self._lines.get(self._site, at.line)
        is_group = isinstance(view, Sequence) or name_of(view) in ("include", "urls")
        for path in [written] if name_of(call) == "path" else url_regex.paths_of(written, is_prefix=is_group):
            if is_group:
                outer, included = self._namespaces, _included(at, view)
                self._namespaces = qualified(outer, _namespaces_given(at, view, included))
                self.read(included, prefix + path)
                self._namespaces = outer
            else:
                name = known_text(call.argument(3, "name"))
                with python_views.named(at, *qualified(self._namespaces, (name,) if name else ())):
                    django_views.serve(at, self._router, prefix + path, place_of(call.site), view)

    def _mount(self, child: Router | None, prefix: str, *, is_supplied: bool = False) -> None:
        site = self._site if child else f"{self._site}:{'supplied' if is_supplied else 'unknown'}"
        self._at.note(Mount(self._router, child, prefix, site, namespaces=self._namespaces, is_supplied=is_supplied))


def _included(at: Frame, view: Value) -> Value:
    target = view.argument(0, "arg") if type(view) is Made and name_of(view) == "include" else view
    if type(target) is Sequence and target.items and any(type(item) is str for item in target.items):
        target = target.items[0]  # with the application's name
    return api.imported(at, dotted) if (dotted := known_text(target)) else target


def _namespaces_given(at: Frame, view: Value, included: Value) -> tuple[str, ...]:
    """An included route answers to its instance's namespace and to its application's."""
    is_include = type(view) is Made and name_of(view) == "include"
    given = list(items(view.argument(0, "arg") if is_include and type(view) is Made else view)[1:])
    given.append(view.argument(1, "namespace") if is_include and type(view) is Made else None)
    given.append(api.module_member(at, included, "app_name") if type(included) is Module else None)
    return tuple(f"{name}:" for name in map(known_text, given) if name) or ("",)


def _is_supplied(at: Frame, patterns: Value) -> bool:
    """A library's own URLconf, or an admin site's."""
    owner = root(patterns)
    if type(owner) is Instance:
        return api.library_base(at, owner.cls, "django") is not None
    return bool(package_of(patterns)) and (type(patterns) is Library or package_of(patterns) == "django")


def _call_lines(at: Frame) -> Iterator[tuple[str, int]]:
    for statement in api.statements_of(at, at.path) if at.statement else ():
        if not (type(statement) is code.Assign and isinstance(statement.value, code.Function | code.Class)):
            calls = (node for node in code.walk(statement) if type(node) is code.Call)
            yield from ((f"{at.path}:::{node.site}", node.line) for node in calls)
