"""Cached values, tables and what a keeper holds all lie in .cache/ under their names, so two must not share one."""

import re
from collections import Counter

from projects import CHECKOUT

# The calls that take such a name first, and the methods that pass theirs on to one.
NAMING = re.compile(
    r'(?:\bCached|\bTable|keeper\.(?:rows|value)|_store\.read|\._?(?:opened|remembered|grouped|witnessed))\(\s*"(\w+)"'
)
PACKAGE = CHECKOUT / "archmap"
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
NAMES = Counter(name for source in SOURCES.values() for name in NAMING.findall(source))


def test_each_name_is_given_once():
    """The index leaves the flows with the keeper, and later tasks read them as a table."""
    assert {name: count for name, count in NAMES.items() if count > 1} == {"flows": 2}


def test_no_name_escapes_the_search(project):
    shop = project("""
        == app.py
        from flask import Flask
        app = Flask(__name__)
        @app.get("/fees")
        def fees():
            return "fees.html"
        == test_app.py
        from app import fees
        def test_fees():
            assert fees()
    """)
    shop.tests_after("app.py", "fees.html", "fee.html")
    shop.run("--about", "fees")
    shop.run("Waive the fees")
    written = {path.stem for path in shop.out.glob(".cache/*.msgpack") if not path.stem.endswith(".jsonl")}
    assert written - NAMES.keys() == {"stamps"}  # the output folder's own
