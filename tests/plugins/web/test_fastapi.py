def test_prefixes_apply_across_files_subclasses_and_mounts(project):
    routes = project("""
        == settings.py
        import os
        from pydantic import Field
        from pydantic_settings import BaseSettings
        class Settings(BaseSettings):
            version: str = Field(default="v1")
            root: str = os.getenv("ROOT", "/api")
        settings = Settings()
        == routers.py
        from fastapi import APIRouter
        class Guarded(APIRouter):
            def __init__(self, prefix="", **rest):
                super().__init__(prefix="/safe" + prefix, **rest)
        users = Guarded(prefix="/users")
        @users.get("/{id}")
        def one(id: int): ...
        @users.api_route("", methods=["PUT", "post"])
        def save(): ...
        == main.py
        import fastapi
        from routers import users
        from settings import settings
        app, inner = fastapi.FastAPI(), fastapi.FastAPI()
        inner.include_router(users, prefix=f"/{settings.version}")
        app.mount(settings.root, inner)
        app.add_api_route("/ping", lambda: "pong")
    """).routes()
    assert set(routes) == {
        "GET /ping",
        *(f"{m} /api/v1/safe/users{p}" for m, p in [("GET", "/{id}"), ("PUT", ""), ("POST", "")]),
    }
    assert routes["GET /api/v1/safe/users/{id}"]["declared_in"] == ["main.py", "routers.py"]


def test_parameters_results_and_errors_further_down(project):
    (api,) = project("""
        == main.py
        from typing import Annotated
        from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Query, Request, status
        from fastapi.responses import JSONResponse
        from pydantic import BaseModel, Field
        class Order(BaseModel):
            quantity: int = Field(ge=1)
            note: str | None = None
        class SoldOut(Exception): ...
        class Stock:
            def take(self):
                raise SoldOut()
        def user(x_token: Annotated[str, Header()]):
            raise HTTPException(status.HTTP_401_UNAUTHORIZED)
        def admin():
            raise HTTPException(403)
        def optional():
            raise HTTPException(418)
        router = APIRouter()
        @router.post("/orders", responses={429: {}})
        async def place(shop: str, order: Order, request: Request, who=Depends(user), stock: Stock = Depends(),
                        limit: int = Query(20, le=100)) -> Order:
            try:
                optional()
            except HTTPException:
                pass
            stock.take()
        app = FastAPI()
        app.include_router(router, prefix="/{shop}", dependencies=[Depends(admin)])
        @app.exception_handler(SoldOut)
        def sold_out(request, error):
            return JSONResponse({}, status_code=409)
    """).index()["apis"]
    assert [(p["name"], p["in"], p["constraints"]) for p in api["parameters"]] == [
        ("shop", "path", ["required"]),
        ("order", "body", ["required"]),
        ("x-token", "header", ["required"]),
        ("limit", "query", ["default 20", "le 100"]),
    ]
    assert [(f["name"], f["constraints"]) for f in api["return_fields"]] == [
        ("quantity", ["required", "ge 1"]),
        ("note", []),
    ]
    assert (api["returns"], api["error_codes"]) == ("Order", [401, 403, 409, 422, 429])


def test_a_router_that_nothing_mounts_is_reported_and_not_listed(project):
    index = project("""
        == main.py
        from fastapi import APIRouter, FastAPI
        app, spare = FastAPI(), APIRouter()
        @app.get("/used")
        def used(): ...
        @spare.get("/spare")
        def unused(): ...
    """).index()
    assert [api["route"] for api in index["apis"]] == ["/used"]
    assert [(problem["slug"], problem["line"]) for problem in index["unresolved"]] == [("unmounted-router", 6)]


def test_a_path_that_cannot_be_evaluated_is_not_guessed(project):
    index = project("""
        == main.py
        import vault
        from fastapi import FastAPI
        app = FastAPI()
        @app.get(vault.read("prefix") + "/users")
        def users(): ...
    """).index()
    assert index["apis"] == []
    assert [problem["detail"] for problem in index["unresolved"]] == ["GET {}/users"]


def test_routes_declared_on_the_applications_own_router(project):
    routes = project("""
        == main.py
        from fastapi import APIRouter, FastAPI
        from starlette.applications import Starlette
        app, users, side = FastAPI(), APIRouter(), Starlette()
        @users.get("/me")
        def me(): ...
        @app.router.get("/ping")
        def ping(): ...
        @app.websocket_route("/feed")
        async def feed(socket): ...
        app.add_websocket_route("/live", feed)
        app.router.include_router(users, prefix="/users")
        side.router.add_route("/health", ping)
    """).routes()
    assert set(routes) == {"GET /users/me", "GET /ping", "WEBSOCKET /feed", "WEBSOCKET /live", "GET /health"}
