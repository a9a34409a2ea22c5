"""Django Ninja."""

SITE = """
    == settings.py
    ROOT_URLCONF = "urls"
    == urls.py
    from django.urls import path
    from api import api
    urlpatterns = [path("v1/", api.urls)]
    == port/models.py
    from django.db import models
    class Boat(models.Model):
        name = models.CharField(max_length=9)
        flag = models.CharField(max_length=2)
    == api.py
    from ninja import Form, ModelSchema, NinjaAPI, Query, Router, Schema
    from ninja.pagination import PageNumberPagination, paginate
    from ninja.security import APIKeyHeader, HttpBearer, django_auth
    from port.models import Boat
    class Token(HttpBearer):
        def authenticate(self, request, token): ...
    class Key(APIKeyHeader):
        param_name = "X-Port"
        def authenticate(self, request, key): ...
    class Search(Schema):
        flag: str = "fr"
    class BoatIn(ModelSchema):
        class Meta:
            model = Boat
            fields = ["name"]
    api, boats, crew, spare = NinjaAPI(auth=Token()), Router(), Router(auth=Key()), Router()
    @boats.get("", response=list[BoatIn], auth=None, url_name="boat-list")
    @paginate(PageNumberPagination)
    def listing(request, search: Query[Search]): ...
    @boats.put("/{int:key}", response={200: BoatIn, 201: BoatIn, 409: str})
    def put(request, key: int, boat: BoatIn):
        return 201, boat
    @crew.post("/hire")
    def hire(request, name: Form[str]):
        if not name:
            return 400, "no name"
    @spare.get("/unused")
    def unused(request): ...
    api.add_router("boats", boats)
    api.add_router("/crew/", crew)
    api.add_router("/staff/", crew, auth=django_auth, url_name_prefix="staff")
    == links.py
    from django.urls import reverse
    def link(): return reverse("api-1.0.0:boat-list")
"""


def test_paths_and_the_nearest_auth(project):
    routes = project(SITE).routes()
    assert {key: (api["guards"], api["credentials"]) for key, api in routes.items()} == {
        "GET /v1/boats": ([], []),
        "PUT /v1/boats/{int:key}": (
            ["api.py::Token"],
            [{"scheme": "bearer token", "in": "header", "name": "Authorization"}],
        ),
        "POST /v1/crew/hire": (["api.py::Key"], [{"scheme": "API key", "in": "header", "name": "X-Port"}]),
        "POST /v1/staff/hire": (["django_auth"], [{"scheme": "session", "in": "cookie"}]),
    }
    assert routes["GET /v1/boats"]["referenced_by"] == ["links.py"]


def test_inputs_and_answers(project):
    routes = project(SITE).routes()
    listing, put, hire = (routes[key] for key in ("GET /v1/boats", "PUT /v1/boats/{int:key}", "POST /v1/crew/hire"))
    assert [[(given["name"], given["in"]) for given in api["parameters"]] for api in (listing, put, hire)] == [
        [("flag", "query"), ("page", "query"), ("page_size", "query")],
        [("key", "path"), ("boat", "body")],
        [("name", "form")],
    ]
    assert put["parameters"][1]["fields"] == [
        {"name": "name", "type": "CharField", "constraints": ["required", "max length 9"]}
    ]
    assert (put["success_codes"], put["error_codes"], hire["error_codes"]) == ([201], [401, 409, 422], [400, 401, 422])
