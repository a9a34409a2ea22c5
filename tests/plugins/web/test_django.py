import pytest

from archmap.lib.plugins.web.url_regex import paths_of

SITE = """
    == manage.py
    import os
    def main():
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_.settings.dev")
    == site_/settings/base.py
    ROOT_URLCONF = "site_.urls"
    PREFIX = "v1/"
    == site_/settings/dev.py
    from .base import *
    == shop/views.py
    def home(request): ...
"""


def parameters(route):
    return {(p["name"], p["in"]): p.get("constraints", []) for p in route["parameters"]}


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        (r"^tags/?$", ["tags"]),
        (r"^a/(?P<slug>[-\w)]+)/(?P<n>(\d){2,4})\.json\Z", ["a/<slug>/<n>.json"]),
        (r"^(\d+)/(\w+)/$", ["<arg1>/<arg2>/"]),
        (r"^blog/(?:page-(?P<n>\d+)/)?$", ["blog/", "blog/page-<n>/"]),
        (r"^blog/(page-(\d+)/)?$", ["blog/", "blog/page-<arg1>/"]),
        (r"(?i)^(?:in|out)box$", ["inbox", "outbox"]),
        (r"^(?!api/).*", ["*"]),
        (r"^broken/(?P<id>", ["broken/<id>"]),
    ],
)
def test_regular_expressions_are_spelled_as_paths(pattern, paths):
    assert paths_of(pattern) == paths


def test_every_form_of_include_adds_its_prefix(project):
    index = project(
        SITE
        + """
    == site_/urls.py
    from django.conf import settings
    from django.conf.urls.i18n import i18n_patterns
    from django.conf.urls.static import static
    from django.contrib import admin
    from django.urls import include, path, re_path
    from shop import urls, views
    inner = [path("c", views.home)]
    urlpatterns = [
        path("admin/", admin.site.urls),
        path("auth/", include("django.contrib.auth.urls")),
        path(settings.PREFIX, include("shop.urls")),
        path("module/", include(urls)),
        path("named/", include(("shop.urls", "shop"), namespace="other")),
        re_path(r"^(?P<team>\\w+)/", include(([path("a", views.home), path("b/", include(inner))], "x"))),
    ] + static("/media/")
    urlpatterns += i18n_patterns(path("about", views.home))
    if settings.DEBUG:
        urlpatterns.append(path("debug", views.home))
    def more():
        urlpatterns.append(path("late", views.home))
    == shop/urls.py
    from django.urls import path
    from . import views
    urlpatterns = [path(f"{kind}/<int:id>", views.home) for kind in ["items"]]
    == old/urls.py
    from django.urls import path
    from shop import views
    urlpatterns = [
        path("forgotten", views.home),
    ]
    """
    ).index()
    assert {api["route"] for api in index["apis"]} == {
        *("/v1/items/<int:id>", "/module/items/<int:id>", "/named/items/<int:id>", "/<team>/a", "/<team>/b/c"),
        *("/<language_code>/about", "/debug", "/late"),
    }
    assert {(api["method"], api["handler"], api["file"]) for api in index["apis"]} == {("ANY", "home", "shop/views.py")}
    assert [(p["slug"], p["file"], p["line"]) for p in index["unresolved"]] == [("unmounted-router", "old/urls.py", 4)]


def test_what_cannot_be_evaluated_is_reported(project):
    index = project(
        SITE
        + """
    == site_/urls.py
    import secrets, plugins
    from django.urls import include, path
    from shop import views
    urlpatterns = [
        path(secrets.token_hex(), views.home),
        path("plugins/", include(plugins.discover())),
    ]
    """
    ).index()
    assert index["apis"] == []
    assert {(p["slug"], p["line"]) for p in index["unresolved"]} == {("unresolved-route", 5), ("unresolved-mount", 6)}


def test_a_changed_setting_moves_routes(project):
    site = project(
        SITE
        + """
    == site_/urls.py
    from django.conf import settings
    from django.urls import path
    from shop import views
    urlpatterns = [path(settings.PREFIX, views.home)]
    == site_/settings/other.py
    from .base import *
    PREFIX = "v3/"
    """
    )
    assert list(site.routes()) == ["ANY /v1/"]
    site.edit("site_/settings/base.py", "v1/", "v2/")
    assert list(site.routes()) == ["ANY /v2/"]
    site.edit("manage.py", "settings.dev", "settings.other")
    assert list(site.routes()) == ["ANY /v3/"]


def test_views_are_described(project):
    routes = project(
        SITE
        + """
    == site_/urls.py
    from django.contrib.auth.decorators import login_required
    from django.urls import path
    from django.views.generic import TemplateView
    from shop import pages
    urlpatterns = [
        path("search", login_required(pages.search)),
        path("contact", pages.Contact.as_view()),
        path("items/<int:pk>", pages.Edit.as_view()),
        path("terms", TemplateView.as_view(template_name="terms.html")),
    ]
    == shop/pages.py
    import json
    from django import forms
    from django.contrib.auth.mixins import PermissionRequiredMixin
    from django.http import HttpResponseBadRequest, JsonResponse
    from django.views import View, generic
    from django.views.decorators.http import require_POST
    class Message(forms.Form):
        text = forms.CharField(max_length=80)
        copy = forms.BooleanField(required=False)
    @require_POST
    def search(request):
        words, page = request.POST["q"], request.GET.get("page", 1)
        if not request.META.get("HTTP_X_TEAM") or json.loads(request.body).get("dry"):
            return HttpResponseBadRequest()
        return JsonResponse({"hits": [], "page": page})
    class Contact(View):
        def post(self, request):
            Message(request.POST)
    class Edit(PermissionRequiredMixin, generic.UpdateView):
        form_class = Message
    """
    ).routes()
    assert set(routes) == {"ANY /search", "POST /contact", "GET /items/<int:pk>", "POST /items/<int:pk>", "GET /terms"}
    search = routes["ANY /search"]
    assert parameters(search) == {
        ("q", "form"): ["required"],
        ("page", "query"): ["default 1"],
        ("X-Team", "header"): [],
        ("dry", "body"): [],
    }
    assert (search["returns"], search["error_codes"], search["guards"]) == (
        "{hits, page}",
        [400, 405],
        ["login_required"],
    )
    form = {("text", "form"): ["required", "max length 80"], ("copy", "form"): []}
    assert parameters(routes["POST /contact"]) == form
    edit = routes["POST /items/<int:pk>"]
    assert (edit["handler"], edit["error_codes"], parameters(edit)) == (
        "Edit.post",
        [403, 404],
        {("pk", "path"): [], **form},
    )
    assert (routes["GET /terms"]["handler"], routes["GET /terms"]["line"]) == ("TemplateView", 9)


def test_patterns_built_with_itertools_and_environment_defaults(project):
    routes = project("""
        == settings.py
        import environ
        env = environ.Env(FEEDS=(str, "feeds/"))
        ROOT_URLCONF = "urls"
        SHOP, HELP, FEEDS = env.str("SHOP", "shop/"), env("HELP", str, "help/"), env("FEEDS")
        SECRET = env.str("SECRET")
        == urls.py
        import itertools
        from django.conf import settings
        from django.urls import path
        def view(request): ...
        pairs = itertools.product((settings.SHOP, settings.HELP), ("a", "b"))
        urlpatterns = list(itertools.chain(
            [path(start + end, view) for start, end in pairs],
            sum([[path(settings.FEEDS + kind, own)] for kind, own in zip(("rss",), (view,))], []),
            [path(settings.SECRET, view)],
        ))
    """).routes()
    assert sorted(routes) == ["ANY /feeds/rss", "ANY /help/a", "ANY /help/b", "ANY /shop/a", "ANY /shop/b"]


@pytest.mark.parametrize(
    "listed", ['[host("help", "help.urls", name="help")]', 'patterns("help", host("help", "urls", name="help"))']
)
def test_the_urlconf_of_each_host_is_a_root(project, listed):
    site = project(
        SITE
        + """
    == site_/urls.py
    from django.urls import path
    from shop.views import home
    urlpatterns = [path("shop/", home)]
    == help/urls.py
    from django.urls import path
    def faq(request): ...
    urlpatterns = [path("faq/", faq)]
    """
    )
    site.write("site_/settings/dev.py", 'from .base import *\nROOT_HOSTCONF = "site_.hosts"\n')
    site.write("site_/hosts.py", f"from django_hosts import host, patterns\nhost_patterns = {listed}\n")
    assert set(site.routes()) == {"ANY /shop/", "ANY /faq/"}
