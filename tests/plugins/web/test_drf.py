SITE = """
    == settings.py
    ROOT_URLCONF = "urls"
    REST_FRAMEWORK = {
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
    }
    == shop/models.py
    from django.db import models
    class Book(models.Model):
        title = models.CharField(max_length=80)
        note = models.TextField(blank=True)
        added = models.DateTimeField(auto_now_add=True)
    == shop/serializers.py
    from rest_framework import serializers
    from rest_framework.exceptions import NotAcceptable
    from .models import Book
    class Full(serializers.ModelSerializer):
        pin = serializers.IntegerField(write_only=True, min_value=1)
        class Meta:
            model = Book
            fields = "__all__"
        def validate_title(self, title):
            raise NotAcceptable()
    class Short(serializers.ModelSerializer):
        class Meta:
            model = Book
            fields = ["title"]
    == shop/views.py
    from rest_framework import generics, mixins, permissions, viewsets
    from rest_framework.decorators import action, api_view, permission_classes
    from rest_framework.response import Response
    from .models import Book
    from .serializers import Full, Short
    class Books(viewsets.ModelViewSet):
        queryset = Book.objects.all()
        lookup_field = "slug"
        http_method_names = ["get", "post", "patch", "delete"]
        def get_serializer_class(self):
            if self.action in ("list", "recent"):
                return Short
            return Full
        def get_queryset(self):
            return super().get_queryset().filter(title=self.request.query_params.get("title"))
        @action(detail=False)
        def recent(self, request):
            return Response(self.get_serializer(many=True).data)
        @action(["post"], detail=True, url_path=r"loans/(?P<days>\\d+)", permission_classes=[permissions.IsAdminUser])
        def lend(self, request, slug, days): ...
        @lend.mapping.delete
        def give_back(self, request, slug, days): ...
    class Pages(mixins.ListModelMixin, viewsets.GenericViewSet):
        def retrieve(self, request, pk): ...
    class One(generics.RetrieveDestroyAPIView):
        serializer_class = Short
    @api_view(["GET", "POST"])
    @permission_classes([permissions.AllowAny])
    def ping(request): ...
"""
BOOKS = """
    == urls.py
    from rest_framework.routers import DefaultRouter
    from shop import views
    router = DefaultRouter()
    router.register("books", views.Books)
    urlpatterns = router.urls
"""


def test_a_router_serves_what_the_viewset_has(project):
    assert {key: api["handler"] for key, api in project(SITE + BOOKS).routes().items()} == {
        "GET /books/": "Books.list",
        "POST /books/": "Books.create",
        "GET /books/recent/": "Books.recent",
        "GET /books/<slug>/": "Books.retrieve",
        "PATCH /books/<slug>/": "Books.partial_update",
        "DELETE /books/<slug>/": "Books.destroy",
        "POST /books/<slug>/loans/<days>/": "Books.lend",
        "DELETE /books/<slug>/loans/<days>/": "Books.give_back",
    }


def test_inherited_actions_are_described(project):
    routes = project(SITE + BOOKS).routes()
    listing, creation, change = routes["GET /books/"], routes["POST /books/"], routes["PATCH /books/<slug>/"]
    assert listing["returns"] == routes["GET /books/recent/"]["returns"] == "list[Short]"
    assert ([p["name"] for p in listing["parameters"]], listing["error_codes"]) == (["title"], [])
    (body,) = creation["parameters"]
    assert {field["name"]: field["constraints"] for field in body["fields"]} == {
        "title": ["required", "max length 80"],
        "note": [],
        "pin": ["required", "min value 1"],
    }
    assert [field["name"] for field in creation["return_fields"]] == ["id", "title", "note", "added"]
    assert (creation["error_codes"], creation["guards"]) == ([400, 401, 406], ["IsAuthenticatedOrReadOnly"])
    assert change["error_codes"] == [400, 401, 404, 406]
    assert "required" not in str(change["parameters"])
    assert routes["POST /books/<slug>/loans/<days>/"]["error_codes"] == [401, 403]


def test_routers_nest_merge_and_add_up(project):
    routes = project(
        SITE
        + """
    == urls.py
    from django.urls import include, path
    from rest_framework.routers import SimpleRouter
    from rest_framework_nested.routers import NestedSimpleRouter
    from shop import views
    class Lenient(SimpleRouter):
        def __init__(self):
            super().__init__()
            self.trailing_slash = "/?"
    router, extra = Lenient(), SimpleRouter(trailing_slash=False)
    router.register("books", views.Books)
    extra.register("pages", views.Pages)
    router.registry.extend(extra.registry)
    nested = NestedSimpleRouter(router, "books", lookup="book")
    nested.register("pages", views.Pages)
    urlpatterns = [path("api/", include(router.urls + nested.urls))]
    """
    ).routes()
    assert {key for key in routes if "pages" in key} == {
        *("GET /api/pages", "GET /api/pages/<pk>"),
        *("GET /api/books/<book_slug>/pages", "GET /api/books/<book_slug>/pages/<pk>"),
    }


def test_views_outside_a_router(project):
    routes = project(
        SITE
        + """
    == urls.py
    from django.urls import path
    from drf_spectacular.views import SpectacularAPIView
    from rest_framework.urlpatterns import format_suffix_patterns
    from shop import views
    urlpatterns = format_suffix_patterns([
        path("one/<pk>", views.One.as_view()),
        path("books", views.Books.as_view({"get": "recent"})),
        path("ping", views.ping),
        path("schema", SpectacularAPIView.as_view()),
    ])
    """
    ).routes()
    assert {key: (api["handler"], api["error_codes"]) for key, api in routes.items()} == {
        "GET /one/<pk>": ("One.get", [404]),
        "DELETE /one/<pk>": ("One.delete", [401, 404]),
        "GET /books": ("Books.recent", []),
        "GET /ping": ("ping", []),
        "POST /ping": ("ping", []),
    }


def test_a_function_view_may_name_its_methods_by_keyword(project):
    shop = project("""
        == urls.py
        from django.urls import path
        from rest_framework.decorators import api_view
        @api_view(http_method_names=["POST"])
        def flip(request): ...
        urlpatterns = [path("flip", flip)]
    """)
    assert list(shop.routes()) == ["POST /flip"]


def test_inherited_actions_use_the_model(project):
    index = project(SITE + BOOKS).index()
    (store,) = index["storages"]
    assert {(use["function"].rpartition(".")[2], use["operation"]) for use in store["uses"]} >= {
        ("create", "create"),
        ("partial_update", "update"),
        ("destroy", "delete"),
    }
    assert [api["storages"] for api in index["apis"] if api["route"] == "/books/"] == [["shop_book"]] * 2


def test_only_a_viewset_that_stays_unknown_is_reported(project):
    index = project(
        SITE
        + """
    == urls.py
    import plugins
    from rest_framework.routers import SimpleRouter
    from shop import views
    router = SimpleRouter()
    def add(prefix, viewset):
        router.register(prefix, viewset)
    add("pages", views.Pages)
    router.register("extra", plugins.viewset())
    urlpatterns = router.urls
    """
    ).index()
    assert [api["route"] for api in index["apis"]] == ["/pages/", "/pages/<pk>/"]
    assert [(problem["slug"], problem["line"]) for problem in index["unresolved"]] == [("unresolved-route", 8)]


def test_a_router_with_routes_of_its_own_is_reported(project):
    mapped = project("""
        == routers.py
        from rest_framework import routers
        class Bulk(routers.DefaultRouter):
            routes = [routers.Route(url="^{prefix}/bulk$", mapping={"put": "bulk"})]
        class Slashless(routers.DefaultRouter):
            include_root_view = False
        """)
    assert [(found["slug"], found["detail"]) for found in mapped.index()["unresolved"]] == [
        ("unresolved-route", "Bulk")
    ]
