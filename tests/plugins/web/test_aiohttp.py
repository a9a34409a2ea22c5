"""aiohttp's server."""

from archmap.lib.plugins.web import aiohttp


def test_every_way_to_add_a_route(project):
    routes = project("""
        == views.py
        from aiohttp import web
        table = web.RouteTableDef()
        @table.route("PUT", "/boats/{name:[^/]+}")
        async def rename(request):
            form = await request.post()
            if not form["to"]:
                return web.json_response({}, status=409)
            raise web.HTTPSeeOther("/")
        class Dock(web.View):
            async def get(self): return web.Response(text=self.request.rel_url.query["day"])
            async def delete(self): return web.HTTPNoContent()
        async def ping(request): return web.Response()
        == urls.py
        from views import Dock, ping
        PAGES = [("/one", ping), ("/two", ping)]
        == app.py
        from aiohttp import hdrs, web
        from urls import PAGES
        import views
        @web.middleware
        async def crew_only(request, handler):
            if not request.headers.get("X-Crew-Key"):
                raise web.HTTPUnauthorized()
            return await handler(request)
        admin = web.Application(middlewares=[crew_only])
        admin.add_routes([*[web.view("/dock", views.Dock)], web.static("/files", ".")])
        app = web.Application()
        app.router.add_routes(views.table)
        app.router.add_resource("/echo").add_route(hdrs.METH_POST, views.ping)
        for path, handler in PAGES:
            app.router.add_get(path, handler)
        app.add_subapp("/admin/", admin)
    """).routes()
    assert {key: (api["success_codes"], api["error_codes"]) for key, api in routes.items()} == {
        "PUT /boats/{name}": ([303], [409]),
        "GET /admin/dock": ([200], [401]),
        "DELETE /admin/dock": ([204], [401]),
        "POST /echo": ([200], []),
        "GET /one": ([200], []),
        "GET /two": ([200], []),
    }
    assert [given["name"] for given in routes["PUT /boats/{name}"]["parameters"]] == ["name", "to"]
    assert [given["name"] for given in routes["GET /admin/dock"]["parameters"]] == ["day"]
    assert routes["GET /admin/dock"]["credentials"] == [{"scheme": "", "in": "header", "name": "X-Crew-Key"}]
    assert routes["GET /one"]["referenced_by"] == []


def test_a_client_alone_does_not_run_the_plug_in(project, monkeypatch):
    monkeypatch.delattr(aiohttp, "rules")
    client = project("== a.py\nimport aiohttp\nasync def f(s: aiohttp.ClientSession): await s.get('/boats')\n")
    assert client.index()["unresolved"] == []  # running it would fail
