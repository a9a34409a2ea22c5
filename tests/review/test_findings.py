"""Routes, stores and dependencies that came, went or changed, and the edits that are none of these."""

import json

import pytest

APP = """
== auth/checks.py
from fastapi import HTTPException
def staff():
    raise HTTPException(403)
== db/models.py
from sqlalchemy import Column, Integer, String
from sqlalchemy.orm import declarative_base
Base = declarative_base()
class Book(Base):
    __tablename__ = "books"
    id = Column(Integer, primary_key=True)
    pages = Column(Integer)
== fees/rates.py
RATE = 2
def late(days):
    return days * RATE
def lost():
    return 30
== web/main.py
from fastapi import FastAPI
from web import books
app = FastAPI()
app.include_router(books.router, prefix="/api")
app.get("/")(lambda: "Hello")
== web/books.py
from fastapi import APIRouter, Depends
from pydantic import BaseModel
from auth.checks import staff
from fees.rates import late, lost
router = APIRouter()
class Out(BaseModel):
    title: str
@router.delete("/books/{id}", dependencies=[Depends(staff)])
def drop(id: int):
    lost()
@router.get("/books", response_model=Out)
def shelf():
    return late(1)
== page/books.js
fetch("/api/books");
"""
DROP, SHELF = "DELETE /api/books/{id}", "GET /api/books"
UNGUARDED = ("web/books.py", ", dependencies=[Depends(staff)]", "")


def file(name):
    return APP.partition(f"== {name}\n")[2].partition("== ")[0]


def rows(findings):
    return [(finding["kind"], finding["subject"], finding["detail"]) for finding in findings]


@pytest.mark.parametrize(
    "changes, expected",
    [
        ([UNGUARDED], [("guard-removed", DROP, "staff")]),
        (
            [UNGUARDED, ("web/books.py", "/books/{id}", "/book/{id}")],
            [
                ("guard-removed", "DELETE /api/book/{id}", "staff"),
                ("route-removed", DROP, "drop"),
                ("route-added", "DELETE /api/book/{id}", "drop"),
            ],
        ),
        (
            [("web/books.py", "title: str", "name: str")],
            [("route-changed", SHELF, "− returns.title, + returns.name (str, required)")],
        ),
        (
            [("web/main.py", 'app.include_router(books.router, prefix="/api")', "")],
            [
                ("broken-call", SHELF, "page/books.js:1"),
                ("route-removed", DROP, "drop"),
                ("route-removed", SHELF, "shelf"),
            ],
        ),
        (
            [("db/models.py", "pages = Column(Integer)", "pages = Column(String, nullable=False)")],
            [("column-changed", "books.pages", "Integer -> String, not null")],
        ),
        (
            [("db/models.py", '"books"', '"volumes"')],
            [("store-removed", "books", "table"), ("store-added", "volumes", "table (id, pages)")],
        ),
        (
            [("fees/rates.py", "RATE = 2", "import web.main\nRATE = 2")],
            [
                ("cycle-added", "fees -> web -> fees", "fees/rates.py -> web/main.py"),
                ("dependency-added", "fees -> web", "fees/rates.py -> web/main.py"),
            ],
        ),
    ],
    ids=["guard", "guard and path", "answer", "unmounted", "column", "table", "cycle"],
)
def test_findings(reviewed, changes, expected):
    assert rows(reviewed(APP, *changes)) == expected


@pytest.mark.parametrize(
    "changes",
    [
        ["-auth/checks.py", f"== auth/roles.py\n{file('auth/checks.py')}", ("web/books.py", "checks", "roles")],
        ["-fees/rates.py", f"== dues/rates.py\n{file('fees/rates.py')}", ("web/books.py", "fees.", "dues.")],
        [
            ("auth/checks.py", "staff", "is_staff"),
            "== web/books.py\n" + file("web/books.py").replace("staff", "is_staff"),
        ],
        ["== web/books.py\n" + file("web/books.py").replace("Out", "BookOut").replace("shelf", "listing")],
        [("auth/checks.py", "403", "401")],
    ],
    ids=["file", "folder", "guard", "model and handler", "guard's status"],
)
def test_a_new_name_or_place_is_no_finding(reviewed, changes):
    assert reviewed(APP, *changes) == []


@pytest.mark.parametrize(
    "name, before, after",
    [
        ("a/x.py", "", "def f():\n    import b.y\n"),
        ("a/x.py", "", "import typing\nif typing.TYPE_CHECKING:\n    import b.y\n"),
        ("a/x.ts", "export const x = 1\n", 'import { Y } from "../b/y"\nexport const x: Y = 1\n'),
        ("a/x.ts", "export const x = 1\n", 'import { type Y } from "../b/y"\nexport const x = 1\n'),
        ("a/x.ts", "export const x = 1\n", 'export const x = () => import("../b/y")\n'),
    ],
)
def test_a_cycle_that_no_running_program_has_is_none(reviewed, name, before, after):
    others = '== b/y.py\nimport a.x\n== b/y.ts\nimport { x } from "../a/x"\nexport class Y { v = x }\n'
    assert [f["kind"] for f in reviewed(f"{others}== {name}\n{before}", f"== {name}\n{after}")] == ["dependency-added"]
    reviewed.project.run("sync")
    report = reviewed.project.text("08_*")
    assert "None between modules" in report and "`a/` → `b/` → `a/`" in report
    assert ("a lazy import" if "(" in after else "a type-only import") in report


def test_a_cycle_between_the_files_of_a_folder_is_reported(project):
    shop = project("== a/x.py\nimport a.y\n== a/y.py\nimport a.x\n")
    shop.run()
    assert "`x.py` → `y.py` → `x.py`" in shop.text("08_*")


@pytest.mark.parametrize(
    "change",
    [
        ("web/books.py", "router = APIRouter()", "router = APIRouter("),
        ("web/main.py", '"/api"', "read_prefix()"),
        ("db/models.py", "class Book(Base):", "class Book(Base:"),
        ("auth/checks.py", "def staff():", "df staff():"),
    ],
    ids=["routes", "prefix", "model", "guard"],
)
def test_what_can_no_longer_be_read_is_not_removed(reviewed, change):
    assert [f for f in reviewed(APP, change) if not f["kind"].endswith("added")] == []
    assert change[0] in reviewed.impact["unreviewed"]
    assert any("[not-reviewed]" in warning and change[0] in warning for warning in reviewed.warnings)


@pytest.mark.parametrize("helper, is_broken", [("(id) => { location.href = `/files/${id}` }", False), (None, True)])
def test_a_call_through_a_helper_is_broken_only_while_the_helper_makes_it(reviewed, helper, is_broken):
    fetching = "(id) => fetch(`/api/${id}`)"
    pages = (
        f'== page/get.js\nexport const get = {fetching}\n== page/books.js\nimport {{ get }} from "./get"\nget(SHELF)\n'
    )
    edits = [("web/books.py", '"/books",', '"/shelf",'), ("page/get.js", fetching, helper or f"{fetching} // again")]
    findings = reviewed(APP + pages.replace("get(SHELF)", 'const name = "books"\n\n\n\nget(name)'), *edits)
    assert any(f["kind"] == "broken-call" and f["file"] == "page/books.js" for f in findings) == is_broken


def test_a_path_that_is_only_assigned_is_no_call(reviewed):
    files = APP.replace('fetch("/api/books");', 'const pages = [{ path: "/api/books", view }];')
    assert "broken-call" not in {f["kind"] for f in reviewed(files, ("web/books.py", '"/books",', '"/shelf",'))}


def test_a_table_of_another_project_is_not_removed_with_its_last_use(reviewed):
    query = '== a.py\nimport sqlite3\nsqlite3.connect("x").execute("SELECT id FROM tokens")\n'
    assert reviewed(query, ("a.py", "id FROM tokens", "1")) == []


def test_another_spelling_of_a_columns_type_is_no_change(reviewed):
    mapped = ("db/models.py", "pages = Column(Integer)", "pages: Mapped[int | None] = mapped_column()")
    assert reviewed(APP, mapped, ("db/models.py", "import declarative_base", "import *")) == []


def test_routes_that_leave_for_an_unread_framework_are_not_removed(reviewed):
    assert not [
        finding
        for finding in reviewed(APP, "== web/main.py\nimport falcon\napp = falcon.App()\n", "-web/books.py")
        if finding["kind"] in ("route-removed", "broken-call")
    ]
    assert reviewed.impact["unreviewed"] == ["Falcon"]


def test_a_module_that_joins_a_tangle_is_one_cycle(reviewed):
    tangle = "== a/x.py\nimport b.x\n== b/x.py\nimport c.x\n== c/x.py\nimport a.x\n"
    findings = reviewed(tangle, "== d/x.py\nimport a.x, b.x, c.x\n", ("a/x.py", "b.x", "b.x, d.x"))
    assert [f["subject"] for f in findings if f["kind"] == "cycle-added"] == ["a -> d -> a"]


def test_a_snapshot_without_a_design_gives_only_broken_calls(project):
    shop = project(APP)
    shop.run("diff")
    snapshot = shop.json("file_line_hashes.json")
    del snapshot["design"]
    shop.write("archmap/file_line_hashes.json", json.dumps(snapshot))
    shop.edit("web/books.py", '"/books",', '"/shelf",')
    assert "[not-reviewed]" in shop.call("diff").stderr
    assert {f["kind"] for f in shop.json("diff_impact.json")["review"]} == {"broken-call", "untested-change"}


def test_a_masked_default_is_no_change(reviewed):
    secret = APP.replace("def shelf()", 'def shelf(token: str = "hunter2-Zq81xLp0")')
    assert reviewed(secret, ("fees/rates.py", "30", "40")) == []
    assert "hunter2" not in reviewed.project.text("file_line_hashes.json")


@pytest.mark.parametrize(
    "changes, expected",
    [
        ([("fees/rates.py", "30", "40")], [DROP]),
        ([("fees/rates.py", "RATE = 2", "RATE = 3")], [SHELF]),
        ([("fees/rates.py", "RATE = 2", "import os\nRATE = 2")], []),
        ([("auth/checks.py", "403", "401")], [DROP]),
        (
            [
                "== fees/new.py\ndef late(days): ...\n",
                ("web/books.py", "import late, lost", "import lost\nfrom fees.new import late"),
            ],
            [SHELF],
        ),
        ([("web/main.py", '"/api"', '"/v2"')], ["GET /v2/books", "DELETE /v2/books/{id}"]),
    ],
    ids=["function", "constant", "unused import", "guard", "another source", "prefix"],
)
def test_affected_routes(reviewed, changes, expected):
    reviewed(APP, *changes)
    assert reviewed.impact["affected_routes"] == expected


def test_affected_entry_points(reviewed):
    tasks = "== jobs.py\nfrom celery import shared_task\nfrom fees.rates import *\n"
    tasks += "@shared_task\ndef remind():\n    late(1)\n@shared_task\ndef bill():\n    lost()\n"
    reviewed(APP + tasks, ("fees/rates.py", "30", "40"))
    assert reviewed.impact["affected_entry_points"] == ["jobs.py::bill"]


CLASSES = """
class A:
    @mark
    def f(self):
        one()
        two()

    @mark
    def g(self):
        one()
"""


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("    def g(", "    def h(self):\n        one()\n        two()\n\n    @mark\n    def g(", ["A.h"]),
        ("        two()\n", "", ["A.f"]),
        ("    @mark\n    def g", "    def g", ["A.g"]),
        ("    def f(self):\n        one()\n        two()\n\n    @mark\n", "", ["A"]),
    ],
    ids=["a twin between", "last line", "decorator", "whole method"],
)
def test_a_range_names_only_the_symbols_that_changed(reviewed, old, new, expected):
    reviewed(f"== a.py\n{CLASSES}", ("a.py", old, new))
    assert reviewed.impact["changed_files"][0]["symbols"] == expected
