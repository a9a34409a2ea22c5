"""The snapshot is amended rather than made again, and must come out the same."""

import json

import pytest

from archmap.lib.store import snapshot

SHOP = """
    == a.py
    import m
    == m.py
    rate = lambda: 1
    == "quoted" é.py
    x = 1
    == z.py
    import m
"""
EDITS = {
    "first": lambda shop: shop.write("a.py", "import m\ny = 1\n"),
    "last": lambda shop: shop.write("z.py", "import m\ny = 1\n"),
    "odd name": lambda shop: shop.write('"quoted" é.py', ""),
    "import": lambda shop: shop.write("m.py", "import z\n"),
    "added": lambda shop: [shop.write(name, "x = 1\n") for name in ("!.py", "n.yaml", "zz.py")],
    "deleted": lambda shop: (shop.root / "m.py").unlink(),
    "all deleted": lambda shop: [path.unlink() for path in shop.root.glob("*.py")],
    "role": lambda shop: shop.write("archmap.yaml", "tests: [m.py]\n"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_amended_snapshot_equals_a_fresh_one(project, edit):
    shop = project(SHOP)
    shop.run("full")
    for change in (EDITS[edit], lambda shop: shop.write("z.py", "y = 2\n")):  # the second starts from an amended one
        change(shop)
        shop.run("lite")
        fresh, text = shop.copy("archmap"), shop.text("file_line_hashes.json")
        fresh.run("full")
        assert text == fresh.text("file_line_hashes.json")
        assert text == json.dumps(json.loads(text), indent=1, ensure_ascii=False) + "\n"


def test_an_edit_lays_out_its_own_entry_alone(project, monkeypatch):
    shop, laid_out, entry = project(SHOP), [], snapshot._entry
    shop.run("full")
    monkeypatch.setattr(snapshot, "_entry", lambda path, state: laid_out.append(path) or entry(path, state))
    shop.edit("m.py", "1", "2")
    shop.run("lite")
    assert laid_out == ["m.py"]


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r\n"), lambda text: json.dumps(json.loads(text))])
def test_a_snapshot_that_was_saved_otherwise_is_read_whole(project, saved):
    shop = project(SHOP)
    shop.run("full")
    shop.write("archmap/file_line_hashes.json", saved(shop.text("file_line_hashes.json")))
    shop.edit("m.py", "1", "2")
    shop.run("lite")
    assert [change["path"] for change in shop.json("diff_impact.json")["changed_files"]] == ["m.py"]
    assert len(shop.json("file_line_hashes.json")["files"]) == 4
