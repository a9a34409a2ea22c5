VIEWS = """
    == views.py
    from starlette.authentication import requires
    from starlette.endpoints import HTTPEndpoint
    from starlette.responses import JSONResponse
    @requires("admin")
    async def search(request):
        body = await request.json()
        if not request.query_params["q"] or body.get("deep"):
            return JSONResponse({"error": 1}, status_code=422)
        return JSONResponse({"hits": []})
    class User(HTTPEndpoint):
        async def get(self, request): ...
        async def put(self, request): ...
    async def feed(socket): ...
"""


def test_routes_are_listed_under_their_mounts(project):
    index = project(
        VIEWS
        + """
    == app.py
    from starlette.applications import Starlette
    from starlette.routing import Mount, Route, Router, WebSocketRoute
    from starlette.staticfiles import StaticFiles
    import views
    inner = Router([Route("/{id:int}", views.User)])
    app = Starlette(routes=[
        Mount("/api", routes=[Route("/search", views.search, methods=["POST"]), Mount("/users/", app=inner)]),
        Mount("/static", StaticFiles(directory="static")),
        WebSocketRoute("/feed", views.feed),
    ])
    app.add_route("/find", views.search)
    """
    ).index()
    routes = {f"{api['method']} {api['route']}": api for api in index["apis"]}
    assert {key: api["handler"] for key, api in routes.items()} == {
        "POST /api/search": "search",
        "GET /api/users/{id:int}": "User.get",
        "PUT /api/users/{id:int}": "User.put",
        "WEBSOCKET /feed": "feed",
        "GET /find": "search",
    }
    search = routes["POST /api/search"]
    assert [(p["name"], p["in"]) for p in search["parameters"]] == [("q", "query"), ("deep", "body")]
    assert (search["returns"], search["error_codes"], search["guards"]) == ("{hits}", [403, 422], ["requires"])
    assert index["unresolved"] == []


def test_applications_of_different_frameworks_mount_each_other(project):
    routes = project(
        VIEWS
        + """
    == app.py
    from fastapi import FastAPI
    from fastapi.middleware.wsgi import WSGIMiddleware
    from flask import Flask
    from starlette.applications import Starlette
    from starlette.routing import Route
    import views
    old, api, app = Flask(__name__), FastAPI(routes=[Route("/search", views.search)]), Starlette()
    @old.get("/page")
    def page(): ...
    api.mount("/old", WSGIMiddleware(old))
    app.mount("/api", api)
    """
    ).routes()
    assert set(routes) == {"GET /api/search", "GET /api/old/page"}
