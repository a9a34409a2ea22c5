"""A scan corrects the last one, and finds what a fresh one would."""

import os
import shutil

import pytest

from archmap.lib.model.settings import Settings
from archmap.lib.source import scan, walk
from archmap.lib.source.scan import Scan

SHOP = """
== .gitignore
secret.py
ignored/
== shop/__init__.py
== shop/cart.py
total = 1
== shop/secret.py
== shop/ignored/notes.txt
== web/app.js
let a = 1
== web/dist/helper.js
== web/tsconfig.json
{"extends": "./base.json"}
== web/base.json
{}
== web/other.json
{}
== data/package.json
[]
== data/rows.csv
a
== run
#!/bin/sh
"""
CHANGES = {
    "code": lambda shop: shop.write("shop/cart.py", "total = 2\n"),
    "data": lambda shop: shop.write("data/rows.csv", "b\n"),
    "new file": lambda shop: shop.write("shop/tax.py", ""),
    "new folder": lambda shop: shop.write("shop/tax/rates.py", ""),
    "deleted": lambda shop: (shop.root / "shop/cart.py").unlink(),
    "deleted folder": lambda shop: shutil.rmtree(shop.root / "web"),
    "ignore rule": lambda shop: shop.write(".gitignore", "cart.py\n"),
    "ignored package": lambda shop: shop.write("shop/ignored/__init__.py", ""),
    "minified": lambda shop: shop.write("web/app.js", "a=1;" * 2000),
    "import of what is set aside": lambda shop: shop.write("web/app.js", "import './dist/helper'\n"),
    "linked config": lambda shop: shop.write("web/tsconfig.json", '{"extends": "./other.json"}\n'),
    "no lookalike": lambda shop: shop.write("data/package.json", "{}\n"),
    "program": lambda shop: shop.write("run", "#!/usr/bin/python\n"),
    "encoding": lambda shop: shop.write("web/base.json", b'{"\xff": 1}'),
    "link": lambda shop: [(shop.root / "run").unlink(), (shop.root / "run").symlink_to("shop/cart.py")],
}


@pytest.fixture(params=["folder", "repository"])
def shop(request, project, monkeypatch):
    monkeypatch.setattr("archmap.lib.model.stamps.SETTLING_NS", 0)
    shop = project(SHOP)
    if request.param == "repository":
        shop.commit()
    for path in (shop.root, *shop.root.rglob("*")):
        os.utime(path, (0, 0))  # so that a change in the same clock tick shows
    return shop


def scanned(shop, known=None):
    return Scan(shop.root, shop.out, Settings(), known and known.survey)


@pytest.mark.parametrize("change", CHANGES)
def test_a_corrected_scan_equals_a_fresh_one(shop, change):
    before = scanned(shop)
    CHANGES[change](shop)
    corrected, fresh = scanned(shop, before), scanned(shop)
    assert (corrected.listed, corrected.problems) == (fresh.listed, fresh.problems)
    assert all(corrected.read(path) == fresh.read(path) for path in fresh.listed.tracked)
    assert scanned(shop, corrected).listed == fresh.listed


def test_an_edit_has_one_file_read_and_no_folder_walked(shop, monkeypatch):
    before, read, content_of = scanned(shop), [], scan.content_of
    shop.write("shop/cart.new", "total = 2\n")
    (shop.root / "shop/cart.new").replace(shop.root / "shop/cart.py")
    monkeypatch.setattr(scan, "content_of", lambda path, *rest: read.append(path) or content_of(path, *rest))
    monkeypatch.delattr(walk.Walk, "below")
    after = scanned(shop, before)
    assert read == ["shop/cart.py"] and after.listed != before.listed
    assert after.is_worth_storing and not scanned(shop, after).is_worth_storing


def test_an_edit_that_has_not_settled_is_seen_again_without_a_new_survey(shop, monkeypatch):
    before = scanned(shop)
    monkeypatch.setattr("archmap.lib.model.stamps.SETTLING_NS", 10**12)
    shop.write("shop/cart.py", "total = 22\n")
    assert not scanned(shop, before).is_worth_storing
    assert scanned(shop, before).listed == scanned(shop).listed != before.listed


def test_a_link_follows_its_target(shop):
    (shop.root / "shop/basket.py").symlink_to("cart.py")
    before = scanned(shop)
    shop.write("shop/cart.py", "total = 22\n")
    assert scanned(shop, before).read("shop/basket.py") == "total = 22\n"
