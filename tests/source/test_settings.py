from itertools import pairwise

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
        ('exclude: ["src\\tests"]', "backslash"),
        ('exclude: ["src\\old"]', "backslash"),
        ("```yaml\nexclude: a/\n```", "code fence"),
        ("output:\u00a0map\nexclude: a/", "no-break space"),
        ("exclude:\n\t- a/", "a tab"),
        ("exclude: [2024]", "quotes"),
        ("exclude: &a [*a]", "aliases expand"),
        (
            "a: &a {x: 1}\n" + "".join(f"{b}: &{b} {{<<: [{f'*{a},' * 9}]}}\n" for a, b in pairwise("abcdefghijk")),
            "aliases expand",
        ),
        pytest.param("exclude: " + "[" * 50_000, "nested too deeply", id="deep"),
        ("output: C:\\maps", "relative to the project"),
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
    assert shop.run()["warnings"] == [
        "archmap.yaml names a place that holds no tracked file: scr/ (did you mean src?) [empty-setting]"
    ]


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


TREE = (
    "== app.py\n== src/périmé/a.py\n== src/périmé/deep/b.py\n== src/[id]/c.py\n== tests/test_a.py\ndef test_a(): ...\n"
)


@pytest.mark.parametrize(
    "path", ["src\\périmé\\", ".\\src\\périmé", "src/pe\u0301rime\u0301/", "{root}/src/périmé", "/src//périmé/**"]
)
def test_a_path_applies_however_it_is_spelled(project, path):
    shop = project(TREE)
    path = path.format(root=shop.root)
    for key, figure, expected in (("exclude", "files", 2), ("modules", "modules", 3), ("tests", "test_files", 3)):
        shop.write("archmap.yaml", f"{key}:\n  - {path}\n")
        outcome = shop.run("sync")
        assert (outcome[figure], outcome["warnings"]) == (expected, [])


@pytest.mark.parametrize(
    "form",
    [
        *(
            f"{key}: 'P'"
            for key in ("include", "exclude", "tests", "modules", "source_roots", "etl", "always_run", "inert")
        ),
        "aliases: {a: 'P'}",
        "layers: {Engine: 'P'}",
        "triggers: {'P': tests/}",
        "triggers: {src/: 'P'}",
    ],
)
def test_every_setting_names_why_a_path_cannot_apply(project, form):
    shop = project(TREE)
    for path, cause in (
        ("Tests/", "letter case"),
        ("src/, tests/", "as a list"),
        ("D:\\shop\\tests", "relative"),
        ("tsets/", "mean tests?"),
    ):
        shop.write("archmap.yaml", form.replace("P", path))
        (warning,) = shop.run("sync")["warnings"]
        assert warning.startswith("archmap.yaml") and cause in warning


@pytest.mark.parametrize(
    "settings, cause",
    [
        (b"exclude: [a/]\nexclude: [b/]", "archmap.yaml:2 repeats a key"),
        (b"layers: {engine: src/, Engine: src/}", "repeats a key"),
        (b"exclude: ['src/[id]/']", "src/\\[id\\]/"),
        (b"exclude: ['*.{js,py}']", "braces"),
        (b"modules: [src/*]", "not a pattern"),
        (b"# r\xe9glages\n", "archmap.yaml is not UTF-8"),
    ],
)
def test_other_settings_that_do_not_do_what_they_seem_to(project, settings, cause):
    shop = project(TREE)
    shop.write("archmap.yaml", settings)
    (warning,) = shop.run()["warnings"]
    assert cause in warning


def test_an_exclude_may_name_what_this_checkout_lacks(project):
    shop = project(
        TREE + "== src/Old/a.py\n== src/old/a.py\n== archmap.yaml\nexclude: [dumps/, '*.log', Old/]\ninert: [design/]\n"
    )
    assert shop.run()["warnings"] == []


def test_tiers_get_the_same_care(project):
    shop = project(TREE)
    shop.write("coverage-tiers.json", '{"SRC/": "P1",\n"src\\\\**": "P2",\n"src\\\\**": "P0"}')
    shop.run()
    shop.write("src/périmé/a.py", "x = 1\n")
    repeated, idle, *_ = shop.run("diff")["warnings"]
    assert repeated.startswith("coverage-tiers.json:3 repeats a key") and "letter case" in idle
    assert '"P0"' in shop.text("diff_impact.json")


@pytest.mark.parametrize(
    "suffix, text",
    [
        ("yaml", "# é\nrules: []\nrules: []"),
        ("json", '// é\n{"rules": [],\n"rules": []}'),
        ("py", "# é\nRULES = [{'code': 'ETL-PREP-01', 'name': 'a',\n'name': 'b'}]"),
    ],
)
def test_the_registry_gets_the_same_care(project, suffix, text):
    shop = project("== etl/clean.py\ndef clean_rows(rows):\n    return rows[1:]\n")
    shop.write(f"archmap/etl_rule_registry.{suffix}", text.encode("utf-8" if suffix == "py" else "cp1252"))
    said = " ".join(shop.run()["warnings"])
    assert f"registry.{suffix}:3 repeats a key" in said
    assert ("is not UTF-8" in said) == (suffix != "py")
