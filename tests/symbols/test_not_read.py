"""What is not read is said, and withholds the verdict that no route serves a call."""

import pytest

PAGE = """
== web/page.js
fetch("/api/ferries");
"""
FLASK = (
    """
== app.py
from flask import Flask
app = Flask(__name__)
@app.get("/health")
def health(): ...
"""
    + "# more of the back end\n" * 50
)
GO_SERVER = '== cmd/main.go\npackage main\nfunc main() { http.ListenAndServe(":80", nil) }\n'


def calls(index):
    return [call["url"] for call in index["unmatched_calls"]], {
        c["url"]: c["unread"] for c in index["unverified_calls"]
    }


def test_a_language_is_named_everywhere(project):
    port = project(PAGE + GO_SERVER + "== cmd/main_test.go\npackage main\n== vendor/x/y.go\npackage y\n")
    said = port.call("full").stdout
    assert "Not read: Go (language, 2 lines)" in said and "1 call that unread code may serve" in said
    assert "no route serves" not in said + port.text("01_*")
    assert "Go 67% (not read), JavaScript 33%" in port.text("01_*")
    assert all("Go" in port.text(f"{number}_*") for number in ("06", "07", "09"))
    assert port.json("full_index.json")["not_read"] == [
        {"kind": "language", "name": "Go", "files": 1, "example": "cmd/main.go", "lines": 2, "may_serve": True}
    ]
    for question in (("--list", "routes"), ("--about", "web/page.js")):
        assert "Go (language, 2 lines) [not-read]" in port.call(*question).stderr
        assert port.run(*question)["not_read"][0]["name"] == "Go"


def test_a_small_tool_in_another_language_withholds_nothing_until_it_serves(project):
    port = project(PAGE + FLASK + "== cmd/main.go\npackage main\n")
    assert calls(port.index()) == (["/api/ferries"], {})
    port.add(GO_SERVER)
    assert calls(port.index()) == ([], {"/api/ferries": "Go"})
    (port.root / "cmd/main.go").unlink()
    assert port.index()["not_read"] == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("== s.py\nfrom tornado import web", [("framework", "Tornado")]),
        ("== s.py\nimport tornado.web", [("framework", "Tornado")]),
        ("== s.py\nfrom http.server import BaseHTTPRequestHandler", [("framework", "http.server")]),
        ("== s.js\nconst Hapi = require('@hapi/hapi');", [("framework", "Hapi")]),
        ("== s.ts\nimport { Model } from 'objection';", [("library", "Objection")]),
        ("== s.py\nfrom tornado import gen", []),
        ("== s.py\nimport bottle\n== bottle.py\nVOLUME = 75", []),
        ("== tests/test_s.py\nimport sanic", []),
        ("== s.ts\nimport type { Elysia } from 'elysia';", []),
    ],
)
def test_a_package_is_named_when_business_code_imports_it(project, files, expected):
    index = project(PAGE + files).index()
    assert [(found["kind"], found["name"]) for found in index["not_read"]] == expected
    assert bool(index["unverified_calls"]) == any(kind == "framework" for kind, _ in expected)


@pytest.mark.parametrize(
    "server",
    [
        "== s.py\nimport uvicorn\nasync def app(scope, receive, send): ...\ndef main():\n    uvicorn.run(app)\n",
        "== s.py\nfrom wsgiref.simple_server import make_server\nmake_server('', 80, app).serve_forever()\n",
        "== s.js\nconst http = require('http');\nhttp.createServer((req, res) => res.end()).listen(80);\n",
        "== s.ts\nimport { createServer } from 'node:https';\nexport const start = () => createServer(handle);\n",
    ],
)
def test_a_server_is_named_until_routes_or_a_framework_account_for_it(project, server):
    port = project(PAGE + server)
    assert "Not read: a server whose routes were not found" in port.call("full").stdout
    assert calls(port.index()) == ([], {"/api/ferries": "a server whose routes were not found"})
    port.write("app.py", "import sanic\n")
    assert [found["name"] for found in port.index()["not_read"]] == ["Sanic"]
    port.add(FLASK)
    assert port.index()["not_read"] == []


def test_a_client_is_no_server(project):
    assert project("== s.js\nconst http = require('http');\nhttp.request(url);\n").index()["not_read"] == []


def test_only_calls_below_an_unread_mount_are_unverified(project):
    port = project("""
        == settings.py
        ROOT_URLCONF = "urls"
        == urls.py
        from django.urls import include, path
        def view(request): ...
        urlpatterns = [
            path("accounts/", include("allauth.urls")),
            path("<lang>/addons/", include(discover())),
            path(f"feeds/{compute()}", view),
        ]
        == page.js
        fetch("/accounts/login/"); fetch("/fr/addons/a"); fetch("/feeds/a/b"); fetch("/gone"); fetch("/fr/gone");
    """)
    unverified = {"/accounts/login/": "urls.py:4", "/fr/addons/a": "urls.py:5", "/feeds/a/b": "urls.py:6"}
    assert calls(port.index()) == (["/fr/gone", "/gone"], unverified)
    assert "[unresolved-mount]" in port.call("--list", "routes").stderr
    assert "[unresolved-mount]" not in port.call("--list", "stores").stderr


def test_a_route_with_an_unknown_prefix_says_so(project):
    port = project("""
        == app.py
        from flask import Blueprint, Flask
        app, boats = Flask(__name__), Blueprint("boats", __name__)
        @boats.get("/boats")
        def listing(): ...
        @app.get("/health")
        def health(): ...
        app.register_blueprint(boats, url_prefix=compute())
    """)
    assert {key: api["unknown_prefix"] for key, api in port.routes().items()} == {
        "GET /boats": True,
        "GET /health": False,
    }
    assert port.text("06_*").count("a prefix could not be evaluated") == 1


def test_a_broken_call_is_not_withheld(project):
    port = project(FLASK + GO_SERVER + "== page.js\nfetch('/health');\n")
    port.run("full")
    port.edit("app.py", "/health", "/alive")
    port.write("other.js", "fetch('/health');\n")
    port.run("diff", "rename")
    assert {call["file"] for call in port.json("diff_impact.json")["broken_calls"]} == {"page.js", "other.js"}


@pytest.mark.parametrize(
    "server",
    [
        """
        == app.js
        const express = require("express"), { createProxyMiddleware } = require("http-proxy-middleware");
        const app = express();
        app.use("/api", createProxyMiddleware({}));
        app.use("/gone", express.static("public"));
        """,
        """
        == app.py
        import socketio
        from starlette.applications import Starlette
        from starlette.routing import Mount
        from starlette.staticfiles import StaticFiles
        app = Starlette(routes=[Mount("/api", app=socketio.ASGIApp()), Mount("/", app=StaticFiles())])
        """,
    ],
    ids=["Express", "Starlette"],
)
def test_a_library_may_serve_what_is_below_its_mount_but_static_files_do_not(project, server):
    index = project(server).add(PAGE + "fetch('/gone');\n").index()
    unmatched, unverified = calls(index)
    assert (unmatched, list(unverified), index["unresolved"]) == (["/gone"], ["/api/ferries"], [])


NO_ROUTES = {
    "a file of server actions": (
        '== app/actions.ts\n"use server";\nexport async function book() {}\n',
        "server actions",
    ),
    "a server action in a page": (
        "== app/page.tsx\nexport default function Page() {\n  async function book() { 'use server' }\n}\n",
        "server actions",
    ),
    "a load function": ("== src/routes/+layout.server.js\nexport function load() {}\n", "SvelteKit load functions"),
    "form actions": ("== src/routes/+page.server.ts\nexport const actions = {};\n", "SvelteKit form actions"),
    "a schema file": ("== api/schema.graphql\ntype Query { ferries: [String] }\n", "GraphQL files"),
}


@pytest.mark.parametrize("case", NO_ROUTES)
def test_what_answers_requests_without_a_listed_route_is_named(project, case):
    files, name = NO_ROUTES[case]
    port = project(PAGE + FLASK + files)
    assert f"Not read: {name} (" in port.call("full").stdout
    assert all(name in port.text(f"{number}_*") for number in ("01", "06", "09"))
    assert "[not-read]" in port.call("--list", "routes").stderr
    assert calls(port.json("full_index.json")) == (["/api/ferries"], {})
    port.write("archmap.yaml", "language: fr\n")
    assert name not in port.call("full").stdout + "".join(port.text(f"{n}_*") for n in ("01", "06", "09"))


def test_their_look_alikes_are_not(project):
    port = project("""
        == app/page.tsx
        "use client";
        export const hint = "use server";
        == src/routes/+page.ts
        export function load() {}
        == src/routes/+page.server.ts
        export const prerender = true;
        == tests/query.graphql
        { ferries }
    """)
    assert not port.index().get("not_read")


def test_a_directive_that_an_edit_adds_is_noticed(project):
    port = project("== app/actions.ts\nexport async function book() {\n  return 1;\n}\n")
    port.run("full")
    port.edit("app/actions.ts", "  return", '  "use server"; return')
    assert [found["name"] for found in port.index()["not_read"]] == ["server actions"]
