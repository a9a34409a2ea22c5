import pytest

SERVER = """
    == api/main.py
    from fastapi import FastAPI
    app = FastAPI()
    @app.get("/api/users")
    def every(): ...
    @app.post("/api/users")
    def create(): ...
    @app.get("/api/users/me")
    def me(): ...
    @app.get("/api/users/{id}")
    def one(id): ...
    @app.put("/api/users/{id}")
    def save(id): ...
    @app.get("/{rest:path}")
    def page(rest): ...
"""
AXIOS = 'import axios from "axios";\n'
RTK = 'import { createApi, fetchBaseQuery } from "@reduxjs/toolkit/query/react";\n'


def called(project, name, code):
    shop = project(SERVER)
    shop.write(name, code)
    index = shop.index()
    routes = [f"{api['method']} {api['route']}" for api in index["apis"] if api["referenced_by"] + api["tested_by"]]
    return routes, [f"{call['method']} {call['url']}" for call in index["unmatched_calls"]]


@pytest.mark.parametrize(
    "code, routes",
    [
        ('fetch("/api/users?page=1")', ["GET /api/users"]),
        ('const f = (q) => fetch(`/api/users${q}`, {method: "post"})', ["POST /api/users"]),
        ('const f = (id) => fetch("/api/users/" + id)', ["GET /api/users/{id}"]),
        ("fetch(`${import.meta.env.API}/users/me`)", ["GET /api/users/me"]),
        ('fetch("http://localhost:8000/api/users")', ["GET /api/users"]),
        ('fetch("https://example.com/users/7")', []),
        (AXIOS + 'axios.create({baseURL: "/api/"}).put("users/7")', ["PUT /api/users/{id}"]),
        (AXIOS + 'axios.defaults.baseURL = "/api"; axios({url: "/users", method: "POST"})', ["POST /api/users"]),
        (
            'const f = (id) => fetch(id ? `/api/users/${id}` : "/api/users", {method: id ? "PUT" : "POST"})',
            ["POST /api/users", "PUT /api/users/{id}"],
        ),
        (
            AXIOS + "const send = (method, path) => new Promise(() => axios({method, url: `/api${path}`}));\n"
            'export const add = () => send("post", "/users")',
            ["POST /api/users"],
        ),
        (
            "class Crud { all() { return this.http.get(this.base) } }\n"
            'class Users extends Crud { base = "/api/users" }\n'
            "new Users().all()",
            ["GET /api/users"],
        ),
        (
            'import { request } from "./gone"; request(cfg, {method: "PUT", url: "/api/users/{id}"})',
            ["PUT /api/users/{id}"],
        ),
        ('export default {methods: {load() { this.$http.get("/users/me") }}}', ["GET /api/users/me"]),
        (
            AXIOS + 'const api = axios.create({baseURL: "/v1"});\n'
            'api.interceptors.request.use((config) => { config.url = tenant + config.url });\napi.get("/users/me")',
            ["GET /api/users/me"],
        ),
        ('const f = (far) => fetch(far ? "/users/me" : "/api/users/me")', ["GET /api/users/me"]),
        (
            'const api = {root: "/api", send(method, path) { return fetch(this.root + path, {method}) },\n'
            '  put(path) { return this.send("PUT", path) }};\nexport const save = (id) => api.put(`/users/${id}`)',
            ["PUT /api/users/{id}"],
        ),
        (
            'const make = () => ({me() { return fetch(`${this.root}/7`) }, root: "/api/users"})',
            ["GET /api/users/{id}"],
        ),
        (
            RTK + 'createApi({baseQuery: fetchBaseQuery({baseUrl: "/api/"}), endpoints: (build) => ({\n'
            '  me: build.query({query: () => "users/me"}),\n'
            '  save: build.mutation({query: ({id}) => ({url: `users/${id}`, method: "PUT"})})})})',
            ["GET /api/users/me", "PUT /api/users/{id}"],
        ),
        (
            RTK + "const api = createApi({baseQuery: withLogin, endpoints: () => ({})});\n"
            "api.enhanceEndpoints({}).injectEndpoints({endpoints(build) {\n"
            '  return {add: build.mutation({query: () => ({url: "users", method: "POST"})})} }})',
            ["POST /api/users"],
        ),
        ('export const folder = "/tmp"', []),
        ('export const link = "/api/users/me"', ["GET /api/users/me"]),
    ],
)
def test_calls_from_a_page(project, code, routes):
    assert called(project, "web/page.ts", code) == (routes, [])


@pytest.mark.parametrize(
    "code, routes",
    [
        ('import requests\nrequests.request("POST", "http://api:8000/api/users")', ["POST /api/users"]),
        (
            'import httpx\nwith httpx.Client(base_url="http://localhost/api") as c:\n    c.get("/users/me")',
            ["GET /api/users/me"],
        ),
        ('import requests\ndef f(other):\n    requests.get(f"{other}/users")', []),
    ],
)
def test_calls_from_python(project, code, routes):
    assert called(project, "jobs/sync.py", code) == (routes, [])


def test_a_test_client_counts_apart_from_business_callers(project):
    shop = project(SERVER)
    shop.write("tests/test_users.py", 'def test_it(client):\n    client.put(f"{PREFIX}/users/{7}")\n')
    api = shop.routes()["PUT /api/users/{id}"]
    assert (api["tested_by"], api["referenced_by"], api["shared"]) == (["tests/test_users.py"], [], False)
    assert shop.json("file_routes.json")["files"]["tests/test_users.py"]["calls"] == ["PUT /api/users/{id}"]


def test_a_prefix_that_a_development_proxy_rewrites_is_passed_over(project):
    shop = project(SERVER)
    shop.write("web/page.ts", 'fetch("/backend/api/users/me")')
    assert len(shop.index()["unmatched_calls"]) == 1
    shop.write(
        "web/vite.config.ts", 'export default {server: {proxy: {"/backend": {rewrite: (path) => path.slice(8)}}}}'
    )
    assert shop.routes()["GET /api/users/me"]["referenced_by"] == ["web/page.ts"]


def test_a_method_of_an_object_literal_follows_an_edit_of_its_entries(project):
    shop = project(SERVER)
    shop.write("web/paths.ts", 'export const root = "/api/users"')
    shop.write("web/api.ts", 'import {root} from "./paths";\nexport default {root, get(p) { fetch(this.root + p) }}')
    shop.write("web/page.ts", 'import api from "./api";\napi.get("/me")')
    assert "web/page.ts" in shop.routes()["GET /api/users/me"]["referenced_by"]
    shop.edit("web/paths.ts", "users", "people")
    assert [call["url"] for call in shop.index()["unmatched_calls"]] == ["/api/people/me"]


def test_a_decorator_is_no_call(project):
    shop = project("""
        == main.py
        from fastapi import FastAPI
        from .missing import legacy
        app = FastAPI()
        @app.get("/new")
        @legacy.get("/former")
        def page(): ...
    """)
    shop.run()
    assert "/new" in shop.text("04_*") and "/former" not in shop.text("04_*")


def test_a_half_known_segment_is_unresolved_and_not_unmatched(project):
    shop = project(SERVER)
    shop.write("web/page.ts", "const f = (verb) => fetch(`/api/users.${verb}`)")
    index = shop.index()
    assert (index["unmatched_calls"], [problem["slug"] for problem in index["unresolved"]]) == ([], ["unresolved-call"])


@pytest.mark.parametrize(
    ("other", "unmatched"),
    [("weekly", ["DELETE"]), ("yearly/{year}", ["DELETE"]), ("{id}/rows", ["GET", "DELETE"])],
)
def test_a_segment_that_chooses_among_routes_is_unresolved_and_not_unmatched(project, other, unmatched):
    index = project(
        """
        == main.py
        from fastapi import FastAPI
        app = FastAPI()
        @app.get("/reports/daily")
        def daily(): ...
        @app.get("/reports/OTHER")
        def other(): ...
        == web/page.ts
        const show = (kind) => fetch(`/reports/${kind}`)
        const drop = (kind) => fetch(`/reports/${kind}`, { method: "DELETE" })
    """.replace("OTHER", other)
    ).index()
    assert [call["method"] for call in index["unmatched_calls"]] == unmatched
    gaps = [(gap["slug"], gap["line"]) for gap in index["unresolved"]]
    assert gaps == ([] if "GET" in unmatched else [("unresolved-call", 1)])


def test_a_wrong_method_or_path_is_unmatched(project):
    code = AXIOS + 'axios.delete("/api/users");\nconst f = (id) => axios.get(`/api/users/${id}/avatar?token=abc`);\n'
    code += 'new Map().get("/api/nothing")'
    assert called(project, "web/page.ts", code) == ([], ["DELETE /api/users", "GET /api/users/{}/avatar"])


def test_a_build_placeholder_is_no_path_and_a_leading_verb_is_the_method(project):
    index = project("""
        == send.js
        fetch('__API_HOST____ENDPOINT__', { method: 'POST' });
        Blobs.fetch('PUT', '/uploads');
    """).index()
    assert [(call["method"], call["url"]) for call in index["unmatched_calls"]] == [("PUT", "/uploads")]
