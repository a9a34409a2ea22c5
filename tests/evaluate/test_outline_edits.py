"""An edit outside functions evaluates again only the files that used a name which it touched."""

import random

import pytest

from archmap.lib.evaluate import files

SHOP = """
== names.py
import os
BASE = "/a"
OTHER = "/o"
def prefix(end=""):
    return BASE + end
class Paths:
    home = "/h"
== main.py
from fastapi import FastAPI
from names import prefix
app = FastAPI()
@app.get(prefix())
def show(): ...
== pages.py
from main import app
from names import Paths
@app.get(Paths.home)
def home(): ...
"""
# The old and new text, the other files that it concerns, and the routes after it.
EDITS = {
    "import": ("import os", "import os, re", [], "/a /h"),
    "new function": ("class", "def more():\n    return prefix()\nclass", [], "/a /h"),
    "unused constant": ('"/o"', '"/p"', [], "/a /h"),
    "layout and docstrings": ('end=""):\n', '\n    end="",  # none\n):\n    """Where it starts."""\n', [], "/a /h"),
    "constant": ('"/a"', '"/b"', ["main.py"], "/b /h"),
    "constant bound again": ("class", "BASE = OTHER\nclass", ["main.py"], "/h /o"),
    "default": ('end=""', 'end="/z"', ["main.py"], "/a/z /h"),
    "body and a new name": ("BASE + end\n", "OTHER\nNEW = 1\n", ["main.py"], "/h /o"),
    "order": ('BASE = "/a"\nOTHER = "/o"', 'OTHER = "/o"\nBASE = "/a"', ["main.py"], "/a /h"),
    "member": ('"/h"', '"/i"', ["pages.py"], "/a /i"),
    "star": ("import os", "from os import *", ["main.py", "pages.py"], "/a /h"),
}  # fmt: skip


@pytest.mark.parametrize("edit", EDITS)
def test_only_the_users_of_a_name_are_evaluated_again(project, monkeypatch, edit):
    old, new, others, routes = EDITS[edit]
    shop, evaluated, file_notes = project(SHOP), [], files.file_notes
    shop.run()
    monkeypatch.setattr(files, "file_notes", lambda world, path: evaluated.append(path) or file_notes(world, path))
    monkeypatch.setattr("archmap.lib.background.core_count", lambda: 1)
    shop.edit("names.py", old, new)
    assert sorted(api["route"] for api in shop.routes().values()) == routes.split()
    assert sorted(evaluated) == sorted(["names.py", *others])


PYTHON = (
    "hub.py",
    """
    == other.py
    A = "/x"
    B = "/y"
    == one.py
    from fastapi import FastAPI
    from hub import A
    app = FastAPI()
    @app.get(A + "/one")
    def one(): ...
    == two.py
    import hub
    from one import app
    @app.get(hub.path() + "/two")
    def two(): ...
    @app.get("/kinds")
    def kinds(kind):
        getattr(hub, f"on_{kind}")()
    == three.py
    from hub import *
    from one import app
    @app.get(Child.home + "/three")
    def three(): ...
    """,
    [
        'A = "/a"', 'A = "/b"', "A = B", 'B = "/c"', 'B = A + "/d"', 'A += "/e"', "from other import B",
        "from other import *", "def path():\n    return B", "def path(start=A):\n    return start",
        'def path():\n    return str("/s")', 'def str(text):\n    return "/own"', 'if A:\n    B = "/f"',
        "class Base:\n    home = A", 'class Base:\n    home = "/g"', "class Child(Base): ...",
        "def on_gone():\n    import fastapi\n    raise fastapi.HTTPException(410)",
    ],
)  # fmt: skip
SCRIPT = (
    "hub.js",
    """
    == other.js
    export const A = "/x", B = "/y"
    == index.js
    export * from "./hub"
    == one.js
    import express from "express"
    import { A } from "./index"
    export const app = express()
    app.get(A + "/one", () => {})
    app.listen(1)
    == two.js
    import paths, { path } from "./hub"
    import { app } from "./one"
    app.get(path() + "/two", () => {})
    app.get(paths.own() + "/three", () => {})
    """,
    [
        'export var A = "/a"', 'export var A = "/b"', "A = B", 'var B = "/c"', 'var B = A + "/d"',
        'import { B } from "./other"', 'export * from "./other"', "export { B as A }",
        "export function path() { return B }", "export const path = (start = A) => start",
        'export default { home: "/g", own() { return this.home } }', "export default { own: () => A }",
    ],
)  # fmt: skip


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("hub", "users", "statements"), [PYTHON, SCRIPT], ids=["python", "script"])
def test_statements_that_come_go_and_move_leave_what_full_would(project, hub, users, statements, seed):
    chance, shop, seen = random.Random(seed), project(users), set()
    lines = chance.sample(statements, 9)
    for _ in range(20):
        taken = lines.pop(chance.randrange(len(lines)))
        lines.insert(chance.randrange(len(lines) + 1), chance.choice([taken, chance.choice(statements)]))
        shop.write(hub, "\n".join(lines))
        seen.add(tuple(shop.routes()))
        assert shop.run("full")["written"] == []
    assert len(seen) > 1


def test_a_function_that_a_computed_name_may_mean_is_seen_when_it_comes(project):
    shop = project(PYTHON[1])
    shop.write("hub.py", 'A = "/a"\n')
    assert shop.routes()["GET /kinds"]["error_codes"] == [422]
    shop.write("hub.py", f'A = "/a"\n{PYTHON[2][-1]}')
    assert shop.routes()["GET /kinds"]["error_codes"] == [410, 422]
