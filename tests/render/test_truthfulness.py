"""Reports say what the code does, and say it once."""

API = """
    == app.py
    from flask import Flask, abort
    app = Flask(__name__)
    class Refused(Exception): ...
    class Full(Refused): ...
    def board(boat):
        if boat.is_full:
            raise Full("no seat left")
    def load(db, key):
        if not key:
            abort(404)
        return db.execute("SELECT * FROM boats")
    @app.errorhandler(Refused)
    def refused(error):
        return "", 409
    @app.get("/careful")
    def careful(boat):
        try:
            board(boat)
            raise KeyError("oops")
        except (Refused, KeyError):
            return "later"
    @app.get("/twice")
    def twice(boat):
        try:
            board(boat)
        except Refused:
            board(boat)
"""


def section(text, heading):
    return text.partition(f"### `{heading}`")[2].partition("\n##")[0]


def test_a_caught_error_is_no_exit(project):
    port = project(API)
    assert {key: api["error_codes"] for key, api in port.routes().items()} == {"GET /careful": [], "GET /twice": [409]}
    careful, twice = (section(port.text("04_*"), name) for name in ("GET /careful", "GET /twice"))
    assert "board()" in careful and "**`Full" not in careful and "KeyError" not in careful
    assert "no seat left" in twice


def test_a_chain_that_three_routes_run_is_told_once(project):
    routes = "".join(f'    @app.get("/r{n}")\n    def r{n}(db): return load(db, {n})\n' for n in range(3))
    port = project(API + routes)
    port.run("full")
    flows, sequences = port.text("03_*"), port.text("04_*")
    assert flows.count("`db, key`") == 1 and sequences.count("`not key`") == 1
    for name in ("GET /r0", "GET /r2"):
        assert "[`load`][03-" in section(flows, name) and "read [`boats`]" in section(flows, name)
        assert "[`load`][04-" in section(sequences, name) and "404" in section(sequences, name)


def test_a_description_of_a_route_does_not_call_it(project):
    port = project(
        API
        + """
    == openapi.yaml
    openapi: 3.0.0
    paths:
      /careful: {}
    == web/types.ts
    export type Careful = { url: "/careful" };
    export interface paths { "/careful": { get: never } }
    == web/links.ts
    export const CAREFUL = "/careful";
    == compose.yaml
    test: curl http://localhost/careful
    """
    )
    assert port.routes()["GET /careful"]["referenced_by"] == ["compose.yaml", "web/links.ts"]


def test_layers_and_frameworks(project):
    port = project("""
        == deploy/compose.yaml
        services: {}
        == web/hooks/clock.ts
        import { useState } from "react";
        export function clock() { return useState(0); }
        == static/menu.js
        function open() { document.body.focus(); }
        == web/nuxt.config.ts
        export default {};
        == web/Page.vue
        <template><p /></template>
        == rules/fare.ts
        export function fare(km) { return km * 2; }
        == api/views.py
        import rest_framework
    """)
    layers = {module["module_path"]: module["layer"] for module in port.index()["modules"]}
    assert [layers[path] for path in ("web/hooks/", "static/", "rules/")] == ["Trigger", "Trigger", "Engine"]
    assert "1 configuration file" in port.text("02_*") and "(configuration)" in port.text("05_*")
    assert "**Frameworks:** Django REST framework, Nuxt, React, Vue\n" in port.text("01_*")
