"""Litestar."""

APP = """
    == boats.py
    from typing import Annotated
    from litestar import Controller, Request, delete, get, post
    from litestar.di import Provide
    from litestar.exceptions import PermissionDeniedException
    from litestar.params import Parameter
    class Boat:
        name: str
    class Clock: ...
    def is_captain(connection, handler):
        raise PermissionDeniedException()
    def paging(db: Clock, page: int = 1):
        return db.execute("SELECT * FROM pages")
    class Boats(Controller):
        path = "/boats"
        dependencies = {"window": Provide(paging)}
        @get(exclude_from_auth=True)
        async def listing(self, request: Request, window: int, clock: Clock) -> list[Boat]: ...
        @post()
        async def add(self, data: Boat, trace: Annotated[str, Parameter(header="X-Trace")]) -> Boat: ...
        @delete("/{key:int}", guards=[is_captain])
        async def sink(self, key: int) -> None: ...
    @get("/health/")
    async def health() -> str: ...
    == app.py
    from litestar import Litestar, Router
    from litestar.plugins import InitPluginProtocol
    from litestar.security.jwt import JWTAuth
    from boats import Boats, health
    auth = JWTAuth[str](token_secret="s", exclude=["^/health", "(a+)+$", "("])
    class Core(InitPluginProtocol):
        def on_app_init(self, config):
            config.route_handlers.append(Router("api", route_handlers=[Boats]))
            return auth.on_app_init(config)
    app = Litestar([health], plugins=[Core()])
"""


def test_layers_add_up_and_authentication_has_exceptions(project):
    routes = project(APP).routes()
    assert {key: (api["guards"], api["success_codes"], api["error_codes"]) for key, api in routes.items()} == {
        "GET /health": ([], [200], []),
        "GET /api/boats": ([], [200], [400]),
        "POST /api/boats": (["JWTAuth"], [201], [400, 401]),
        "DELETE /api/boats/{key:int}": (["JWTAuth", "boats.py::is_captain"], [204], [400, 401, 403]),
    }


def test_a_dependency_is_no_input_but_its_own_parameters_are(project):
    routes = project(APP).routes()
    listing, add = routes["GET /api/boats"], routes["POST /api/boats"]
    assert [(given["name"], given["in"]) for given in listing["parameters"]] == [("page", "query")]
    assert [(given["name"], given["in"]) for given in add["parameters"]] == [("data", "body"), ("X-Trace", "header")]
    assert (listing["storages"], add["storages"]) == (["pages"], [])


def test_handlers_that_are_found_at_run_time_are_listed_and_said(project):
    port = project(APP)
    port.write("app.py", "from litestar import Litestar\nfrom boats import health\nLitestar([health, *discover()])\n")
    index = port.index()
    assert {api["route"] for api in index["apis"] if api["unknown_prefix"]} == {"/boats", "/boats/{key:int}"}
    assert "unresolved-mount" in {problem["slug"] for problem in index["unresolved"]}
