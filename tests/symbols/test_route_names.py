import pytest

DJANGO = """
== site/settings.py
ROOT_URLCONF = "urls"
== urls.py
from django.urls import include, path
from rest_framework.routers import SimpleRouter
import views
router = SimpleRouter()
router.register("books", views.Books)
urlpatterns = [
    path("", views.page, name="home"),
    path("eu/", include("shop.urls", namespace="europe")),
    path("add_mail/", views.page, name="add-mail"),
    path("add_sms/", views.page, name="add-sms"),
    path("checks/", views.page),
    path("checks/<uuid:code>/log/", views.page),
    path("api/", include((router.urls, "api"))),
]
== shop/urls.py
from django.urls import path
import views
app_name = "shop"
urlpatterns = [path("cart/", views.page, name="cart")]
== views.py
from django.db import models
from rest_framework import decorators, viewsets
class Book(models.Model): ...
def page(request): ...
class Books(viewsets.GenericViewSet):
    queryset = Book.objects.filter(shown=True)
    def list(self, request): ...
    @decorators.action(detail=True)
    def lend_out(self, request, pk): ...
"""


def reached(project):
    return sorted(api["route"] for api in project.routes().values() if api["tested_by"])


def test_django_names_take_every_namespace_above_them(project):
    routes = project(DJANGO).routes()
    assert {api["route"]: api["names"] for api in routes.values() if api["names"]} == {
        "/": ["home"],
        "/eu/cart/": ["europe:cart", "shop:cart"],
        "/add_mail/": ["add-mail"],
        "/add_sms/": ["add-sms"],
        "/api/books/": ["api:book-list"],
        "/api/books/<pk>/lend_out/": ["api:book-lend-out"],
    }
    assert not any(api["referenced_by"] for api in routes.values())


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('reverse("home")', ["/"]),
        ('print("home")', []),
        ('[reverse(name) for name in ("home", "cart")]', ["/"]),
        ('full_reverse(\n    viewname="shop:cart")', ["/eu/cart/"]),
        ('RedirectView.as_view(permanent=True, pattern_name="home")', ["/"]),
        ('reverse(f"add-{kind}")', ["/add_mail/", "/add_sms/"]),
        ('reverse("add-%s" % kind)', ["/add_mail/", "/add_sms/"]),
        ('reverse(site + ":cart")', ["/eu/cart/"]),
        ('client.get("/checks/" + str(check.code) + "/log/")', ["/checks/<uuid:code>/log/"]),
        ('client.get("/checks/{0.code}/log".format(check) + "?q=a b")', ["/checks/<uuid:code>/log/"]),
        ('URL = "/checks/"; get(f"{URL}{code}/log/")', ["/checks/", "/checks/<uuid:code>/log/"]),
        ('client.get(f"/add_{kind}/")', ["/add_mail/", "/add_sms/"]),
    ],
)
def test_a_test_reaches_the_routes_that_it_names_or_spells(project, statement, expected):
    site = project(DJANGO)
    site.write("tests/test_it.py", f"def test_it():\n    {statement}\n")
    assert reached(site) == expected


def test_flask_names_follow_blueprints_and_a_dot_means_the_files_own(project):
    routes = project("""
    == app.py
    from flask import Flask
    import auth, blog
    app = Flask(__name__)
    app.register_blueprint(auth.bp, url_prefix="/auth")
    app.register_blueprint(blog.bp, name="news")
    == auth.py
    from flask import Blueprint, url_for
    from flask.views import MethodView
    bp = Blueprint("auth", __name__)
    @bp.get("/home")
    def index(): return url_for(".index")
    class Login(MethodView):
        def get(self): ...
    bp.add_url_rule("/in", view_func=Login.as_view("login"))
    == blog.py
    from flask import Blueprint
    bp = Blueprint("blog", __name__)
    @bp.get("/posts", endpoint="index")
    def posts(): ...
    """).routes()
    assert {key: (api["names"], api["referenced_by"]) for key, api in routes.items()} == {
        "GET /auth/home": (["auth.index"], ["auth.py"]),
        "GET /auth/in": (["auth.login"], []),
        "GET /posts": (["news.index"], []),
    }


def test_starlette_names_follow_named_mounts(project):
    routes = project("""
    == app.py
    from fastapi import FastAPI
    from starlette.routing import Mount, Route
    def one(request): ...
    app = FastAPI(routes=[Mount("/u", name="users", routes=[Route("/one", one)])])
    inner = FastAPI()
    @inner.get("/two", name="second")
    def two(): ...
    app.mount("/v2", inner, name="next")
    """).routes()
    assert {key: api["names"] for key, api in routes.items()} == {
        "GET /u/one": ["users:one"],
        "GET /v2/two": ["next:second"],
    }


FLASK = """
== shop/__init__.py
from flask import Flask
from shop import defaults, views
def create_app(chosen=defaults.Base):
    app = Flask(__name__)
    LOAD
    views.install(app)
== shop/defaults.py
CART_PREFIX = "/cart"
class Base:
    CART_PREFIX = "/cart"
class Live(Base): ...
BY_NAME = {"live": Live}
== shop/views.py
from flask import Blueprint
cart = Blueprint("cart", __name__)
@cart.get("/items")
def items(): ...
def install(app):
    app.register_blueprint(cart, url_prefix=app.config["CART_PREFIX"])
== tests/test_cart.py
def test_items(client): client.get("/cart/items")
"""


@pytest.mark.parametrize(
    "load",
    [
        'app.config.from_object("shop.defaults.Live")',
        "app.config.from_object(chosen)",
        "app.config.from_object(defaults.BY_NAME[stage()])",
        'app.config.from_pyfile("defaults.py")',
        'app.config.from_mapping(CART_PREFIX="/cart")',
        'app.config["CART_PREFIX"] = "/cart"',
    ],
)
def test_a_prefix_comes_from_flasks_config(project, load):
    assert list(project(FLASK.replace("LOAD", load)).routes()) == ["GET /cart/items"]


def test_a_route_under_an_unknown_prefix_is_listed_and_the_mount_is_named(project):
    site = project(FLASK.replace("LOAD", "app.config.from_prefixed_env()"))
    assert reached(site) == ["/items"]
    (problem,) = site.index()["unresolved"]
    assert (problem["slug"], problem["line"]) == ("unresolved-route", 6)
