import pytest


@pytest.mark.parametrize(
    "settings, cause",
    [
        ("exclued: [db]", "Did you mean 'exclude'"),
        ("language: de", "en or fr"),
        ("exclude: {a: b}", "exclude"),
        ("layers: {Motor: [src/]}", "Motor"),
        ("- exclude", "setting: value"),
        ("exclude: [*.gen.py]", "line 1"),
        ("output: .", "project itself"),
        ("output: ../elsewhere", "--output"),
        ("output: src", "holds source code"),
        ("output: src/app.py/map", "is a file"),
    ],
)
def test_a_faulty_setting_is_named_and_nothing_is_written(project, settings, cause):
    shop = project("== src/app.py\n")
    shop.write("archmap.yaml", settings)
    before = set(shop.root.parent.rglob("*"))
    assert cause in shop.call(status=2).stderr
    assert set(shop.root.parent.rglob("*")) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_people_save_them(project, encoding):
    shop = project("== app.py\n== périmé/old.py\n")
    shop.write("archmap.yaml", "# réglages\r\nlanguage: FR\r\ninclude:\r\nexclude:\r\n  - périmé/\r\n".encode(encoding))
    assert "1 fichier source" in shop.call().stdout


def test_a_setting_that_names_no_file_is_a_warning(project):
    shop = project("== src/app.py\n== archmap.yaml\nsource_roots: [src]\nmodules: [scr/]\n")
    assert shop.run()["warnings"] == ["archmap.yaml names a place that holds no tracked file: scr/ [empty-setting]"]


def test_empty_settings_change_nothing(project):
    assert project("== app.py\n== archmap.yaml\n").run()["files"] == 1


def test_an_option_wins_over_the_environment_which_wins_over_the_file(project, monkeypatch, tmp_path):
    shop = project("== app.py\n== archmap.yaml\noutput: docs/map\n")
    assert shop.run()["output_dir"] == str(shop.root / "docs/map")
    monkeypatch.setenv("ARCHMAP_OUTPUT", str(tmp_path / "variable"))
    assert shop.run()["output_dir"] == str(tmp_path / "variable")
    assert shop.run("--output", str(tmp_path / "option"))["output_dir"] == str(tmp_path / "option")


def test_a_read_only_output_is_refused(project, monkeypatch):
    import os

    shop = project("== app.py\n")
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)  # permissions do not bind root
    assert "read-only" in shop.call(status=2).stderr
    assert not shop.out.exists()
