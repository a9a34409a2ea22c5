"""A whole ticket: what it names outright, its title, its tests, and how sure the answer is."""

import io
import sys

import pytest

from archmap.lib.ask.requirement.ticket import MOST_CHARACTERS, read_ticket

SHOP = """
    == shop/screens/basket.py
    def show_basket_page(customer, basket, coupon):
        "The basket page: the customer applies a coupon, and sees the total price before checkout."
        return customer, basket, coupon
    == shop/tools/cents.py
    class Purse:
        def split(self):
            return 2

    def carry(value):
        if value < 0:
            raise ValueError(f"cannot hold a debt of {value}")
        return value[0]
    == shop/tools/dates.py
    def split(day):
        return 1
    == shop/web.py
    from flask import Flask
    app = Flask(__name__)

    @app.get("/v2/slips/<int:number>")
    def slip(number): ...
    == web/src/sum.ts
    export function tally(a: number) {
      return a;
    }
    == web/src/caller.ts
    export const go = () => 1;
    == examples/conf.py
    SIZE = 1
"""
STORY = "The basket page fails when a customer applies a coupon, so the total price is not shown before checkout.\n"
CENTS = "shop/tools/cents.py"
TRACEBACK = """Traceback (most recent call last):
  File "/srv/shop/tools/dates.py", line 2, in split
  File "/srv/shop/tools/cents.py", line 8, in carry
  File "/usr/lib/python3/site-packages/other/dates.py", line 1, in split
IndexError"""
STACK = "TypeError: a\n    at Object.tally (/app/web/src/sum.ts:2:3)\n    at go (/app/web/src/caller.ts:1:1)"
POINTERS = {
    "path": ("The fault is in shop/tools/cents.py.", CENTS, "path", None),
    "file name": ("See cents.py", CENTS, "path", None),
    "Windows path": (r"See C:\work\shop\tools\cents.py", CENTS, "path", None),
    "link": ("See https://example.com/acme/shop/blob/main/shop/tools/cents.py#L5", CENTS, "path", None),
    "traceback": (TRACEBACK, CENTS, "frame", "carry"),
    "pytest": ("shop/tools/dates.py:2: in split\nshop/tools/cents.py:8: in carry", CENTS, "frame", "carry"),
    "Node": (STACK, "web/src/sum.ts", "frame", "tally"),
    "Firefox": ("tally@http://localhost:5173/src/sum.ts?t=1:2:3", "web/src/sum.ts", "frame", "tally"),
    "symbol": ("I think that `carry` is at fault.", CENTS, "symbol", "carry"),
    "call": ("I think that carry() is at fault.", CENTS, "symbol", "carry"),
    "method": ("I think that Purse.split is at fault.", CENTS, "symbol", "Purse.split"),
    "message": ('It says "cannot hold a debt of -3".', CENTS, "quote", "carry"),
    "error": ("ValueError: cannot hold a debt of -3", CENTS, "quote", "carry"),
    "route": ("It follows GET /v2/slips/17?full=1", "shop/web.py", "route", "slip"),
}


def best_file(project):
    return project.json("precise_analysis.json")[0]["files"][0]


@pytest.mark.parametrize("kind", POINTERS)
def test_what_is_named_outright_comes_before_what_is_talked_about(project, ranked, kind):
    pointer, path, clue, function = POINTERS[kind]
    shop = project(SHOP)
    files = ranked(shop, STORY + pointer)
    assert files[0] == path and "shop/screens/basket.py" in files[:3]
    assert clue in best_file(shop)["named_by"]
    assert function in (None, *best_file(shop)["functions"][:1])


@pytest.mark.parametrize(
    "aside", ["We carry on.", "My conf.py is empty.", 'File "/lib/site-packages/other/cents.py", line 1', "See /v2/17"]
)
def test_a_likeness_is_no_pointer(project, ranked, aside):
    assert ranked(project(SHOP), STORY + aside)[0] == "shop/screens/basket.py"


def test_the_title_outweighs_a_log(project, ranked):
    app = project("== a.py\ndef render(invoice): ...\n== b.py\ndef poll(worker, queue, broker): ...")
    log = "12:00:01 [worker] queue=3 broker=up\n" * 30
    assert ranked(app, f"The invoice is blank\n\n{log}")[0] == "a.py"
    assert ranked(app, "The invoice is blank, worker queue broker")[0] == "b.py"


def test_words_in_one_function_outweigh_words_that_are_scattered(project, ranked):
    scattered = "def one(refund, x, y): ...\ndef two(voucher, z, w): ...\ndef three(expiry, u, v): ..."
    together = "def one(z, x, y): ...\ndef two(refund, voucher, expiry): ...\ndef three(w, u, v): ..."
    app = project(f"== a.py\n{scattered}\n== b.py\n{together}")
    assert ranked(app, "Refund a voucher at expiry") == ["b.py", "a.py"]
    assert best_file(app)["functions"] == ["two"]


def test_a_test_that_matches_votes_for_what_it_imports(project, ranked):
    app = project("== a.py\ndef one(date): ...\n== b.py\ndef two(date): ...")
    ticket = "A date is off in a leap year\nIt comes out a day early, every four years."
    assert ranked(app, ticket) == ["a.py", "b.py"]
    app.write("tests/test_calendar.py", "import b\ndef test_leap_year(): ...")
    assert ranked(app, ticket) == ["b.py", "a.py"]


def test_living_code_in_a_package_of_migrations_is_not_demoted(project, ranked):
    app = project("== db/migrations/planner.py\ninvoice = 1\n== db/zone/planner.py\ninvoice = 1")
    assert ranked(app, "Number each invoice")[0] == "db/migrations/planner.py"


def test_generated_code_comes_after_its_source(project, ranked):
    app = project("== a.py\n# Do not edit\ninvoice = 1\n== b.py\n# Do not fret\ninvoice = 1")
    assert ranked(app, "Number each invoice") == ["b.py", "a.py"]


def test_a_file_that_only_exports_comes_after_the_code(project, ranked):
    app = project('== toast/index.ts\nexport * from "./toast";\n== toast/view.ts\nexport const show = () => toast();')
    assert ranked(app, "Longer toast")[0] == "toast/view.ts"


def test_overloads_are_one_function(project):
    app = project("== a.py\n@overload\ndef refund(x: int): ...\ndef refund(x): ...")
    app.run("Slower refund")
    assert best_file(app)["functions"] == ["refund"]


def test_the_best_of_a_weak_lot_has_low_confidence(shop):
    said = shop.call("Paint the harbour lighthouse yellow during spring tides, at a discount for the keeper").stdout
    assert said.startswith("No strong match")
    assert set(shop.json("precise_meta.json")["confidence"].values()) == {"low"}
    assert best_file(shop)["relevance"] < 0.5


def test_many_equal_matches_have_low_confidence(project):
    app = project("".join(f"== m{n}/code.py\ndef refund(): ...\n" for n in range(8)))
    assert app.run("Allow a refund")["high_confidence"] == 0 and best_file(app)["relevance"] <= 1 / 8
    assert len(app.json("precise_meta.json")["focus"]["files"]) == 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dash_reads_standard_input(shop, monkeypatch, encoding):
    ticket = "Déjà vu in the discount\r\n\r\n--- not an option\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ticket.encode(encoding))))
    shop.run("-")
    assert shop.json("precise_meta.json")["requirement"] == "Déjà vu in the discount\n\n--- not an option"


def test_empty_standard_input_is_refused(shop, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n")))
    assert "The requirement is empty" in shop.call("-", status=2).stderr


def test_the_end_of_a_very_long_text_is_left_out_and_that_is_said(shop):
    said = shop.call("Bigger discount\n" + "x " * MOST_CHARACTERS + "shop/news/digest.py").stdout
    assert "Only the first 50000 characters" in said and "digest.py" not in said


def test_a_ticket_is_cut_into_title_prose_and_what_was_pasted():
    ticket = read_ticket("<!-- Say what -->\nIt fails\nWhen I pay twice.\n```\nplain words\n```\nx = pay(2)\n")
    assert [zone.split() for zone in ticket.zones] == [
        ["It", "fails"],
        ["When", "I", "pay", "twice."],
        ["```", "plain", "words", "```", "x", "=", "pay(2)"],
    ]
