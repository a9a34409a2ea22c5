"""Reports 01-09 of whole projects."""

import re
from urllib.parse import unquote

import pytest
from diagrams import diagrams_in
from markdown_it import MarkdownIt
from msgspec.structs import replace
from projects import Project

from archmap.lib.model.index import EntryPoint
from archmap.lib.render.language import Translator
from archmap.lib.render.reports import FILES
from archmap.lib.render.reports.pages import page
from archmap.tasks import reports
from archmap.tasks.run import Request, Run

to_html = MarkdownIt("commonmark").enable("table").render
SHOP = '''
== shop/main.py
from fastapi import Depends, FastAPI, HTTPException
from shop.orders import api

def signed_in(token: str | None = None):
    if not token:
        raise HTTPException(401, "Sign in first")

app = FastAPI()
app.include_router(api.router, prefix="/api", dependencies=[Depends(signed_in)])
== shop/orders/__init__.py
"""Orders and their <b>prices</b>."""
== shop/orders/api.py
import sqlite3
from fastapi import APIRouter, BackgroundTasks, HTTPException
from pydantic import BaseModel, Field
from shop.money.prices import total

router = APIRouter()
database = sqlite3.connect("shop.db")
MAX_ITEMS = 50

class Cart(BaseModel):
    items: list[int]
    note: str = Field(max_length=40)

async def notify(order): ...

@router.post("/orders")
async def place(cart: Cart, later: BackgroundTasks) -> int | None:
    """Places an order."""
    if len(cart.items) > MAX_ITEMS:
        raise HTTPException(422, detail=f"Too many items for {cart.note}")
    if cart.note == '<img src=x>; [a](b) | "q" #1':
        key = "hunter2secret"
    database.execute("INSERT INTO purchases (cents) VALUES (?)", total(cart.items))
    later.add_task(notify, 1)
== db/schema.sql
CREATE TABLE buyers (id INT PRIMARY KEY);
CREATE TABLE purchases (cents INT NOT NULL, buyer INT REFERENCES buyers (id));
== shop/money/prices.py
from shop.orders import api
FREE_FROM = 100

def total(items: list[int]) -> int:
    """Adds up, with postage."""
    if sum(items) >= FREE_FROM:
        return sum(items)
    return sum(items) + 5
== web/cart.ts
export const order = () => fetch("/api/orders", { method: "POST" });
export const gone = () => fetch("/api/coupons");
== old (1)/un#used.py
def broken(:
'''


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    mapped = Project(tmp_path_factory.mktemp("reports") / "project").add(SHOP)
    mapped.run("full", "--embedder", "hash")
    return mapped


def read(project, number):
    """A report less its link targets and escapes."""
    text = re.sub(r"\]\([^)]*\)|\]\[\d\d-\w+\]|[\[\\`*]", "", project.text(f"{number}_*"))
    return re.sub(r"#(\d+);", lambda found: chr(int(found[1])), text)


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("01", ["FastAPI", "1 route", "1 call that no route serves", "1 dependency cycle"]),
        ("02", ["Trigger | 1 route", "Engine | 1 function", '-.->|"HTTP"|']),
        ("03", ["web/cart.ts:1", "cart: Cart", "total | items: listint] | int |", "create purchases"]),
        ("04", ["signed_in (401)", "len(cart.items) > MAX_ITEMS (MAX_ITEMS = 50) | 422 HTTPException"]),
        ("04", ["Too many items for {cart.note}", "(FREE_FROM = 100) | return sum(…)", "notify() (background)"]),
        ("05", ["> Orders and their <b>prices</b>.", "total(items: listint]) -> int | Adds up, with postage."]),
        ("06", ["note | body | str | required, max length 40", "401, 422", "GET /api/coupons | web/cart.ts:2"]),
        (
            "07",
            [
                "| cents | INT | not null |",
                "buyer → buyers, many to one",
                "Created by: api.place",
                "Routes: POST /api/orders",
            ],
        ),
        ("08", ["money/ → orders/ → money/ | 1 |", "| POST /api/orders | shop/orders/ | web/ |"]),
        ("09", ["un#used.py:1 has a syntax error", "| old (1)/ | 1 |"]),
    ],
)
def test_a_report_tells_what_a_test_designer_needs(shop, number, expected):
    assert [text for text in expected if text not in read(shop, number)] == []


def test_every_link_leads_somewhere(shop):
    pages = {name: to_html(shop.text(name)) for name in FILES.values()}
    assert not [name for name, html in pages.items() if re.search(r"\]\[\d\d-", html)]  # an undefined reference
    links = [(name, target) for name, html in pages.items() for target in re.findall('href="(.*?)"', html)]
    assert len(links) > 100
    for name, target in links:
        path, _, fragment = target.partition("#")
        text = (shop.out / unquote(path or name)).read_text("utf-8")
        if re.fullmatch(r"L\d+", fragment):
            assert int(fragment[1:]) <= len(text.splitlines())
        elif fragment:
            assert f'<a id="{fragment}">' in text, (name, target)


def test_the_projects_text_stays_text_and_its_literals_stay_out(shop, mermaid):
    pages = "\n".join(shop.text(name) for name in FILES.values())
    html = to_html(pages)
    assert "&lt;img src=x&gt;; [a](b) | &quot;q&quot; #1'</code></td>" in html
    assert not re.search("<img|<b>|hunter2secret", html)
    assert not re.search(r"(?m)^(<p>)?\|", html)  # a row that fell out of its table
    assert mermaid(pages) >= 3


@pytest.mark.parametrize("number", FILES)
def test_a_report_reads_exactly_what_it_declares(shop, monkeypatch, number):
    run, loaded = Run(Request(shop.root)), set()
    load = run.load
    monkeypatch.setattr(run, "load", lambda cached: loaded.add(cached) or load(cached))
    (task,) = (task for task in reports.TASKS if task.name.endswith(number))
    task.build(run)
    assert loaded == set(task.reads)


def test_french_translates_every_report_and_a_copy_gives_the_same_bytes(shop):
    twin = shop.copy("archmap")
    twin.run("full", "--language", "fr")
    assert all(twin.text(name) != shop.text(name) for name in FILES.values())
    assert "crée purchases" in read(twin, "03")
    twin.run("sync")
    assert all(twin.text(name) == shop.text(name) for name in FILES.values())


def test_links_follow_the_output_folder(project):
    mapped = project("== app/a.py\ndef f(): ...\n== archmap.yaml\noutput: docs/map")
    mapped.run()
    assert "(../../app/a.py#L1)" in (mapped.root / "docs/map" / FILES["05"]).read_text("utf-8")


def test_an_empty_project_says_so(project):
    mapped = project()
    mapped.run()
    for name in FILES.values():
        assert re.search(r"Found no source code|No .* was found", mapped.text(name))
        assert not re.search(r"```|\|", mapped.text(name))


def test_a_large_project_keeps_small_diagrams_and_full_tables(project, mermaid):
    mapped = project("== main.py\nfrom fastapi import FastAPI\napp = FastAPI()\n")
    for number in range(120):
        imports = "".join(f"import zone{other % 4}.part{other}.core\n" for other in range(max(0, number - 6), number))
        route = f'from main import app\n@app.get("/zone{number % 4}/{number}")\ndef work(): ...\n'
        mapped.write(f"zone{number % 4}/part{number}/core.py", imports + route)
    mapped.run()
    for diagram in diagrams_in(mapped.text("02_*")):
        assert diagram.count(":::") <= 30
        assert diagram.count("-->") <= 52
    assert mermaid(mapped.text("02_*"))
    for number in ("02", "05", "08"):
        assert all(f"/part{part}/" in mapped.text(f"{number}_*") for part in range(120))
    assert all(mapped.text(f"{number}_*").count("### `GET /zone") == 120 for number in ("03", "04", "06"))


def test_an_anonymous_handler_has_its_parameters_branches_and_message(project):
    mapped = project("""
        == app.js
        const app = require("express")();
        app.get("/items", (req, res) => {
          if (!req.query.page) return res.status(400).json({ error: "Give a page" });
          if (req.query.page > 1) return res.json([]);
        });
    """)
    mapped.run()
    assert "| app.js | req, res |" in read(mapped, "03")
    assert "Give a page" in read(mapped, "04")
    assert "| req.query.page > 1 | return res.json(…) |" in read(mapped, "04")
    assert "| anonymous function | 200 | 400 |" in read(mapped, "06")


def test_what_nearly_all_of_a_folder_imports_is_named_and_not_drawn(project):
    mapped = project("== app/base/a.py\nx = 1\n== tools/a.py\nx = 1")
    for number in range(20):
        mapped.write(f"app/part{number}/a.py", f"import app.base.a, app.part{(number + 1) % 20}.a")
    mapped.run()
    overview, detail = diagrams_in(mapped.text("02_*"))
    assert "base/" in overview and "base/" not in detail
    assert "most of the others import: app/base/" in read(mapped, "02")


def test_commands_and_jobs_have_their_own_chapters(shop, mermaid):
    atlas = reports.atlas_of(Run(Request(shop.root)))
    place = "shop/orders/api.py::place"
    points = (
        EntryPoint("schedule", "nightly", place, 18, "0 3 * * *"),
        EntryPoint("script", "main", "shop/main.py::", 1),
    )
    atlas.index = replace(atlas.index, entry_points=points)
    summary, flow, sequences = (page(number, atlas, Translator("en"), "..") for number in ("01", "03", "04"))
    assert "Scheduled jobs: [`nightly`]" in summary
    assert '"Scheduled jobs"' in diagrams_in(flow)[0]
    assert all(text in sequences for text in ("## Scheduled jobs", "`0 3 * * *`", "## Scripts", "nightly<br>place()"))
    assert mermaid(flow + sequences) >= 5
