"""Reports are rendered on all cores, and those that trace calls only when an edit lies on their way."""

import os

import pytest

from archmap.lib.render.reports import pages
from archmap.lib.workers import CAN_FORK

SHOP = """
== api.py
from fastapi import FastAPI
from fees import late_fee

app = FastAPI()


@app.get("/fee")
def show_fee(days: int):
    return late_fee(days)
== fees.py
MOST = 30


def late_fee(days):
    if days > MOST:
        raise ValueError("too late")
    return days


def unused():
    return late_fee(1)
"""


@pytest.fixture
def shop(project):
    shop = project(SHOP)
    shop.run()
    return shop


def assert_equals_full(shop):
    shop.run("sync")
    assert shop.run("full")["written"] == []


def test_an_edit_off_the_way_of_every_entry_point_traces_nothing(shop, monkeypatch):
    shop.edit("fees.py", "def unused():\n", "def unused():\n    days = 2\n")
    with monkeypatch.context() as patched:
        for number in ("03", "04", "06", "07"):
            patched.delitem(pages._VIEWS, number)
        shop.run("sync")
    assert_equals_full(shop)


@pytest.mark.parametrize(
    "edit", [("30", "31"), ("too late", "far too late"), ("(days):", "(days: int):"), ("MOST = ", "\nMOST = ")]
)
def test_an_edit_on_the_way_shows(shop, edit):
    shop.edit("fees.py", *edit)
    assert any(name.startswith(("03", "04")) for name in shop.run("sync")["written"])
    assert_equals_full(shop)


@pytest.mark.skipif(not CAN_FORK, reason="needs fork")
@pytest.mark.parametrize("helper_dies", [False, True])
def test_helpers_render_the_same_pages(shop, monkeypatch, helper_dies):
    run, page = os.getpid(), pages.page
    monkeypatch.setattr("archmap.tasks.reports._FILES_WORTH_A_HELPER", 0)
    monkeypatch.setattr("archmap.lib.workers.core_count", lambda: 3)
    monkeypatch.setattr(pages, "page", lambda *given: page(*given) if os.getpid() == run or not helper_dies else 1 / 0)
    assert shop.run("full")["written"] == []
    shop.edit("fees.py", "30", "31")
    assert_equals_full(shop)
