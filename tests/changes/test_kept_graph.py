"""The symbol graph is kept between runs. No answer may show it, and an edit must not cost the whole graph."""

import random

import pytest

from archmap.lib.symbols import calls, kept_graph, relinking, shard_linking
from archmap.lib.symbols.dependents import Dependents
from archmap.lib.symbols.graph import Graph
from archmap.lib.symbols.kept_graph import KeptGraph

# In `<<a|b>>` a file holds one of the choices.
_LIBRARY = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "lib/__init__.py": "<<|from lib.fees import fee|from lib.fees import *>>\n",
    "lib/fees.py": """<<|# fees\n\n>>
def fee(days):
    return <<days|rate() * days|waive(days)>>
def rate():
    return <<2|3|fee(1)>>
def waive(days):
    return <<0|1|open("lib/rates.json")>>
""",
    "lib/loans.py": """<<|\n\n>>from lib import fees
<<|import importlib>>
class Loan:
    def close(self):
        return <<fees.fee(1)|fees.rate()|0>>
    def <<renew|extend>>(self):
        return <<fees.waive(1)|importlib.import_module("lib.late")|"lib.late">>
class Short(<<Loan|object>>):
    def close(self):
        return <<1|super().close()>>
def finish(loan):
    return <<loan.close()|loan.renew()|getattr(loan, "ren" + "ew")()|0>>
""",
    "lib/late.py": "from lib.fees import rate\ndef remind():\n    return <<rate()|0>>\n",
    "lib/web.py": """from flask import Flask, render_template
from lib import loans, fees
app = Flask(__name__)
@app.get("/<<loans|fees>>")
def show():
    return <<render_template("loan.html")|loans.Loan().close()|"">>
<<|\n>>@app.get("/other")
def other():
    return <<render_template("loan.html")|render_template("base.html")|fees.rate()>>
""",
    "lib/templates/loan.html": '<<|\n>><<{% extends "base.html" %}|{{ loan.close() }}|plain>>',
    "lib/templates/base.html": "<<one|two|{{ loan.renew() }}>>",
    "lib/rates.json": "<<1|2>>",
    "tests/conftest.py": """import pytest
from lib.loans import Loan, Short
from lib.web import app
@pytest.fixture
def loan():
    return <<Loan()|Short()|None>>
@pytest.fixture
def client():
    return app.test_client()
""",
    "tests/test_fees.py": "import lib.fees\ndef test_it():\n    assert <<lib.fees.fee(1)|lib.fees.rate()|'late'>>\n",
    "tests/test_loans.py": """from lib.loans import finish
def test_it(<<loan|>>):
    assert <<finish(loan)|loan.renew()|1>>
""",
    "tests/test_web.py": "def test_it(client):\n    assert client.<<get('/loans')|get('/other')|get(url)|name>>\n",
}
_OPTIONAL = ("lib/late.py", "lib/rates.json", "lib/templates/base.html", "tests/test_fees.py")
_NAMES = ("lib/fees.py::rate", "waive", "Loan.close", "lib/templates/loan.html", "lib/fees.py")
_GRAPH_FILES = ("symbols", "recent_symbols", "last_graph", "users", "states", "steps_up", "steps_down", "reached")


class Choices:
    def __init__(self, text, chance):
        self.chance = chance
        self.pieces = [piece.split("|") for piece in text.replace(">>", "<<").split("<<")]
        self.chosen = [chance.choice(options) for options in self.pieces]

    def edited(self):
        if open_ones := [number for number, options in enumerate(self.pieces) if len(options) > 1]:
            number = self.chance.choice(open_ones)
            self.chosen[number] = self.chance.choice(self.pieces[number])
        return "".join(self.chosen)


def _answers(library, name):
    library.run("diff")
    impact = library.json("diff_impact.json")
    keys = ("test_selection", "affected_closure", "direct_dependents", "affected_routes")
    return [impact[key] for key in keys], library.run("--about", name)["matches"]


@pytest.mark.parametrize("seed", range(4))
def test_answers_after_any_edits_are_those_of_a_fresh_graph(project, monkeypatch, seed):
    monkeypatch.setattr(relinking, "_MOST_RECENT", 3)
    if seed % 2:  # as in a large project, where a little new work is not stored
        monkeypatch.setattr(kept_graph, "_ROWS_WRITTEN_FOR_ONE_WORKED_OUT", 3)
    chance, library, selections = random.Random(seed), project(), set()
    files = {path: Choices(text, chance) for path, text in _LIBRARY.items()}
    for path, choices in files.items():
        library.write(path, choices.edited())
    library.run("full")
    for _ in range(12):
        for path in chance.sample(sorted(files), 2):
            library.write(path, files[path].edited())
        if chance.random() < 0.25:
            (library.root / chance.choice(_OPTIONAL)).unlink(missing_ok=True)
        name = chance.choice(_NAMES)
        fresh = library.copy(*(f"{file}.msgpack" for file in _GRAPH_FILES))
        kept = _answers(library, name)
        assert kept == _answers(fresh, name)
        selections.add(tuple(kept[0][0]["selected"]))
        if chance.random() < 0.5:
            library.run("sync")
    assert len(selections) > 2
    assert all((library.out / f".cache/{file}.msgpack").exists() for file in _GRAPH_FILES)


_CHAIN = """
== fees.py
def fee():
    return rate()
def rate():
    return 2
def waive():
    return 0
== loans.py
from fees import fee
def close():
    return fee()
== test_loans.py
from loans import close
def test_close():
    assert close()
"""


@pytest.fixture
def asked_before(project):
    library = project(_CHAIN)
    library.run("full")
    library.run("--about", "fees.py")
    return library


def _calls_to(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments[1]) or original(*arguments))
    return calls


def _selected(library):
    library.run("diff")
    return library.json("diff_impact.json")["test_selection"]["selected"]


def test_an_edit_that_uses_nothing_new_follows_no_edge_again(asked_before, monkeypatch):
    followed = _calls_to(monkeypatch, Graph, "_lasting_users")
    asked_before.edit("fees.py", "return 0", "amount = 0\n    return amount")
    assert _selected(asked_before) == []
    assert followed == []


def test_editing_a_function_again_repeats_no_search(asked_before, monkeypatch):
    asked_before.edit("fees.py", "return 2", "return 3")
    assert _selected(asked_before) == ["test_loans.py"]
    searched = _calls_to(monkeypatch, KeptGraph, "_reach"), _calls_to(monkeypatch, Dependents, "_file_set")
    asked_before.edit("fees.py", "return 3", "amount = 4\n    return amount")
    assert _selected(asked_before) == ["test_loans.py"]
    assert searched == ([], [])


@pytest.mark.parametrize("between", [(), ("--list", "unused")])
def test_the_same_functions_are_searched_again_once_an_edge_has_come(asked_before, between):
    asked_before.write("late.py", "import fees\ndef remind():\n    return 0\n")
    asked_before.write("test_late.py", "from late import remind\ndef test_it():\n    remind()\n")
    assert asked_before.run("--about", "waive")["matches"][0]["tests"] == []
    asked_before.edit("late.py", "return 0", "return fees.waive()")
    if between:  # another run is the first to see the edge
        asked_before.run(*between)
    assert asked_before.run("--about", "waive")["matches"][0]["tests"] == ["test_late.py"]


def _about_rates(library):
    (match,) = (match for match in library.run("--about", "data/rates.json")["matches"] if match["kind"] == "file")
    return [use["file"] for use in match["used_by"]], match["tests"] if "unplaced" not in match else None


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_reader_of_a_data_file_comes_and_goes(asked_before, is_damaged):
    asked_before.write("data/rates.json", "1")
    assert _about_rates(asked_before) == ([], None)
    if is_damaged:
        (asked_before.out / ".cache/users.pack").write_bytes(b"damaged")
    asked_before.edit("fees.py", "return 2", 'return open("data/rates.json")')
    assert _about_rates(asked_before) == (["fees.py"], ["test_loans.py"])
    asked_before.edit("fees.py", 'return open("data/rates.json")', "return 2")
    assert _about_rates(asked_before) == ([], None)


def test_a_call_that_comes_or_goes_changes_which_tests_reach_its_callee(asked_before):
    asked_before.edit("fees.py", "return rate()", "return waive()")
    tests = [asked_before.run("--about", name)["matches"][0]["tests"] for name in ("waive", "rate")]
    assert tests == [["test_loans.py"], []]


def test_a_template_that_begins_to_call_a_method_becomes_its_user(project):
    site = project("""
        == pages.py
        from flask import render_template
        from loans import Loan
        def page():
            return render_template("page.html", loan=Loan())
        def end(loan):
            loan.total()
        == templates/page.html
        {{ loan }}
        == loans.py
        class Loan:
            def total(self):
                return rounded(1)
        def rounded(amount): ...
        == test_pages.py
        from pages import page
        def test_page():
            page()
    """)
    assert site.run("--about", "rounded")["matches"][0]["tests"] == []
    site.edit("templates/page.html", "loan", "loan.total()")
    assert site.run("--about", "rounded")["matches"][0]["tests"] == ["test_pages.py"]


_HUB = {
    "py": """
        == hub.py
        from spare import *
        class Loan:
            def close(self): ...
        def open_loan():
            return Loan()
        == spare.py
        def extra(): ...
        == closer.py
        from hub import open_loan
        def work():
            open_loan().close()
        == renewer.py
        from hub import Loan
        def work():
            Loan().renew()
        == heir.py
        from hub import Loan
        class Renewable:
            def renew(self): ...
        class Short(Renewable, Loan): ...
        == starred.py
        import hub
        def work():
            hub.extra()
    """,
    "ts": """
        == hub.ts
        export const loans = { close() {} }
        == closer.ts
        import { loans } from "./hub"
        export function work() { loans.close() }
        == renewer.ts
        import { loans, late } from "./hub"
        export function work() { loans.renew(); late() }
    """,
}


@pytest.mark.parametrize(
    ("suffix", "old", "new", "users"),
    [
        ("py", "def open_loan", "def idle(): ...\ndef open_loan", []),
        ("py", "def close(self): ...", "def close(self): ...\n    def renew(self): ...", ["heir", "renewer"]),
        ("py", "def close", "def shut", ["closer", "heir"]),
        ("py", "return Loan()", "return 1", ["closer"]),
        ("py", "class Loan:", "class Loan(dict):", ["closer", "heir", "renewer"]),
        ("py", "from spare import *", "", ["starred"]),
        ("py", "def open_loan", "def extra(): ...\ndef open_loan", ["starred"]),
        ("ts", "export const", "export function idle() {}\nexport const", []),
        ("ts", "export const", "export function late() {}\nexport const", ["renewer"]),
        ("ts", "close() {}", "close() {}, renew() {}", ["renewer"]),
    ],
)
def test_a_changed_definition_links_again_only_those_who_looked_it_up(project, monkeypatch, suffix, old, new, users):
    library = project(_HUB[suffix])
    library.run("--about", "work")
    linked = _calls_to(monkeypatch, shard_linking, "linked")
    library.edit(f"hub.{suffix}", old, new)
    kept = library.run("--about", "work")["matches"]
    assert sorted(linked) == sorted(f"{name}.{suffix}" for name in ("hub", *users))
    assert kept == library.copy("archmap").run("--about", "work")["matches"]


def test_a_new_file_links_again_only_those_whose_imports_it_answers(asked_before, monkeypatch):
    asked_before.edit("loans.py", "def close():\n    return fee()", "import late\ndef close():\n    return late.due()")
    asked_before.run("--about", "close")
    asked_before.run("sync")
    linked = _calls_to(monkeypatch, shard_linking, "linked")
    asked_before.write("late.py", "def due():\n    return 1\n")
    assert _selected(asked_before) == ["test_loans.py"]
    assert sorted(linked) == ["late.py", "loans.py"]


@pytest.mark.parametrize(
    ("suffix", "star", "definition", "test"),
    [
        ("py", "from .{} import *\n", "def {}():\n    return 1\n", "from lib import *\ndef test_it():\n    late()\n"),
        (
            "ts",
            'export * from "./{}"\n',
            "export function {}() {{\n  return 1\n}}\n",
            'import { test } from "vitest"\nimport { late } from "./lib"\ntest("it", () => late())\n',
        ),
    ],
)
def test_a_name_that_appears_behind_star_imports_is_linked(project, suffix, star, definition, test):
    shop, index = project(), "__init__" if suffix == "py" else "index"
    shop.write(f"lib/{index}.{suffix}", star.format("outer") + star.format("other"))
    shop.write(f"lib/outer.{suffix}", star.format("inner"))
    shop.write(f"lib/other.{suffix}", definition.format("idle"))
    shop.write(f"lib/inner.{suffix}", "")
    shop.write("test_lib.py" if suffix == "py" else "lib.test.ts", test)
    shop.write(f"use.{suffix}", test.replace('import { test } from "vitest"\n', "").replace("test_it", "work"))
    shop.run("--about", "idle")
    shop.write(f"lib/inner.{suffix}", definition.format("late"))
    (match,) = shop.run("--about", "late")["matches"]
    assert [(caller["file"], caller["sure"]) for caller in match["callers"]] == [(f"use.{suffix}", True)]


def test_many_overrides_share_the_search_for_the_callers_of_their_base(project, monkeypatch):
    shop, size, made, make = project(), 30, [], calls._call
    shop.write("base.py", "class Base:\n    def clean(self): ...\n")
    for n in range(size):
        shop.write(f"m{n}.py", "from base import Base\nclass M(Base):\n    def clean(self):\n        super().clean()\n")
    shop.add("""
        == app.py
        from flask import Flask
        from base import Base
        app = Flask(__name__)
        def tidy(record: Base):
            record.clean()
        @app.get("/tidy")
        def show():
            tidy(app.record)
    """)
    monkeypatch.setattr(calls, "_call", lambda edge: made.append(edge) or make(edge))
    assert shop.run("--about", "m0.py::M.clean")["matches"][0]["routes"] == ["GET /tidy"]
    assert len(made) < 10 * size
