import os
import unicodedata

import pytest


def mapped_files(project):
    modules = project.index()["modules"]
    return {module["module_path"].removeprefix("./") + name for module in modules for name in module["files"]}


def test_generated_hidden_and_ignored_folders_are_left_out(project):
    shop = project("""
        == app.py
        == .gitignore
        scratch/
        *.local.py
        == web/.gitignore
        gen/*
        !gen/kept.ts
        == web/gen/kept.ts
        == web/gen/other.ts
        == web/node_modules/pad/index.js
        == web/dist/app.js
        == web/jquery.min.js
        == scratch/try.py
        == conf.local.py
        == .hidden/x.py
        == env3/pyvenv.cfg
        == env3/lib/x.py
        == shop/build/__init__.py
    """)
    shop.write("web/packed.js", "var a=1;" * 2000)
    assert mapped_files(shop) == {"app.py", "web/gen/kept.ts", "shop/build/__init__.py"}


def test_an_ignored_subpackage_is_pointed_out_until_it_is_included(project):
    shop = project("== .gitignore\nmodels/\n== shop/__init__.py\n== shop/models/__init__.py\n")
    assert [warning.split()[0] for warning in shop.run()["warnings"]] == ["shop/models/"]
    shop.write("archmap.yaml", "include: [models/]")
    assert mapped_files(shop) == {"shop/__init__.py", "shop/models/__init__.py"}


def test_include_and_exclude(project):
    shop = project("""
        == archmap.yaml
        include: [build/scripts/]
        exclude: legacy/
        == build/scripts/release.py
        == build/scripts/node_modules/pad.js
        == build/output.py
        == legacy/old.py
    """)
    assert mapped_files(shop) == {"build/scripts/release.py"}


def test_a_map_in_another_folder_is_not_source(project):
    shop = project("== app.py\n")
    shop.run()
    shop.write("archmap/etl_rule_registry.yaml", "rules: []\n")
    assert shop.run("--output", str(shop.root / "second"))["files"] == 1


def test_decomposed_accents_give_the_same_map(project):
    shop = project("== main.py\nimport café.menu\n")
    shop.write(unicodedata.normalize("NFD", "café/menu.py"), "x = 1\n")
    assert shop.imports()["main.py"] == ["café/menu.py"]


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs and links")
def test_awkward_entries_cost_a_warning(project, tmp_path):
    shop = project("== app.py\n")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.py").write_text("def private(): ...\n")
    (shop.root / "linked").symlink_to(tmp_path / "outside")
    (shop.root / "stolen.py").symlink_to(tmp_path / "outside/private.py")
    (shop.root / "loop").symlink_to(shop.root)
    (shop.root / "itself.py").symlink_to("itself.py")
    (shop.root / "dangling.py").symlink_to("nothing.py")
    os.mkfifo(shop.root / "pipe.py")
    shop.write(os.fsdecode(b"caf\xe9.py"), "x = 1\n")
    shop.write("two\nlines.py", "x = 1\n")
    warnings = shop.run()["warnings"]
    named = ["caf\\udce9.py", "dangling.py", "itself.py", "linked", "pipe.py", "stolen.py", "two\\nlines.py"]
    assert sorted(warning.split()[0] for warning in warnings) == named
    assert mapped_files(shop) == {"app.py"}


def test_an_unreadable_file_is_a_warning_and_a_line_in_report_09(project, monkeypatch):
    shop = project("== app.py\n== locked.py\nx = 1\n")

    def refusing(path, mode):
        if path.endswith("locked.py"):
            raise PermissionError(13, "Permission denied")
        return open(path, mode)

    monkeypatch.setattr("archmap.lib.source.scan.open", refusing, raising=False)
    assert shop.run()["warnings"] == ["locked.py could not be read: Permission denied [unreadable]"]
    assert "locked.py" in shop.text("09_*")


def test_deep_folders_are_walked(project):
    deep = "d/" * 300 + "leaf.py"
    shop = project()
    shop.write(deep, "x = 1\n")
    assert mapped_files(shop) == {deep}
