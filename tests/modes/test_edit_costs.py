"""An edit has only its own part of the work done again, and what it reaches further off."""

import pytest

from archmap.lib.languages.resolver import Resolver
from archmap.lib.plugins.runners import collect
from archmap.lib.symbols.assemble import index
from archmap.lib.symbols.assemble.apis import Describer
from archmap.lib.symbols.assemble.callers import Callers
from archmap.lib.symbols.strings import Strings

SHOP = """
== pytest.ini
[pytest]
== api.py
from fastapi import FastAPI
from fees import late_fee

app = FastAPI()


@app.get("/fee")
def show_fee(days: int):
    return late_fee(days)
== fees.py
from fastapi import HTTPException


def late_fee(days):
    if days > 30:
        raise HTTPException(404)
    return days
== tools/report.py
== test_mail.py
def send():
    pass
== tests/__init__.py
== tests/test_api.py
def test_fee(client):
    assert client.get("/fee") != "tools/report.py"
"""
FURTHER = {
    "role": ("test_mail.py", "def send", "def test_send"),
    "status": ("fees.py", "404", "409"),
    "route": ("api.py", '"/fee"', '"/fine"'),
    "import": ("fees.py", "from fastapi", "import tools.report\nfrom fastapi"),
    "missing import": ("fees.py", "from fastapi", "from . import gone\nfrom fastapi"),
    "hook": ("tests/__init__.py", "", "def load_tests(*given):\n    pass\n"),
    "caller": ("tests/test_api.py", '"/fee"', '"/other"'),
}


@pytest.fixture
def shop(project):
    shop = project(SHOP)
    shop.run()
    return shop


def test_a_line_more_in_a_function_costs_only_its_file(shop, monkeypatch):
    done = {}

    def counted(owner, name):
        work, done[name] = getattr(owner, name), []
        monkeypatch.setattr(owner, name, lambda *given: done[name].append(given[1:2]) or work(*given))

    for place in (collect, "collect"), (Describer, "api"), (index, "_routing"):
        counted(*place)
    for place in (Resolver, "_of"), (Callers, "mentions_in"), (Strings, "links"):
        counted(*place)
    shop.edit("fees.py", "    if days", "    days += 1\n    if days")
    shop.run("sync")
    own = [("fees.py",)]
    assert done == {"collect": [], "api": [], "_routing": [], "_of": own, "mentions_in": own, "links": own}


@pytest.mark.parametrize("effect", FURTHER)
def test_an_edit_that_reaches_further_leaves_what_full_would(shop, effect):
    name, old, new = FURTHER[effect]
    shop.edit(name, old, new)
    shop.run("sync")
    assert shop.run("full")["written"] == []
