"""The flow of keys is only followed again after an edit that can alter it."""

import pytest

from archmap.lib.etl.flow import driver

PIPELINE = """
    == etl/etl.yaml
    size: 50
    spare: 1
    other: etl/first.yaml
    == etl/first.yaml
    one: 1
    == etl/second.yaml
    one: 1
    == etl/steps.py
    import yaml
    from etl import helpers
    from etl.later import Later
    SETTINGS = yaml.safe_load(open("etl/etl.yaml"))
    def split_rows(rows):
        print(yaml.safe_load(open(SETTINGS["other"]))["one"])
        Later(SETTINGS["spare"])
        return helpers.cut(rows, SETTINGS)
    == etl/helpers.py
    import lib
    def idle(rows):
        return len(rows)
    def cut(rows, settings):
        return lib.cut(rows, settings["size"])
    == etl/later.py
    class Later:
        def __init__(self, value): ...
    == tools/report.py
    print("done")
    == tests/test_split.py
    from etl.steps import split_rows
    def test_split(): split_rows([])
"""
HARMLESS = {
    "a file that no key can reach": ("tools/report.py", '"done"', "input()"),
    "a test": ("tests/test_split.py", "[]", "[1]"),
    "a function that is never called": ("etl/helpers.py", "return len(rows)", "rows.sort()\n    return rows"),
    "a comment that moves the uses": ("etl/steps.py", "def split", "# Rows.\n\ndef split"),
    "a value": ("etl/etl.yaml", "size: 50", "# Rows.\nsize: 80"),
}
TELLING = {
    "a function that is called": ("etl/helpers.py", '"size"', '"spare"'),
    "a new key": ("etl/etl.yaml", "size: 50", "size: 50\nwidth: 2"),
    "a value that is loaded as a path": ("etl/etl.yaml", "first", "second"),
    "a new loader": ("tools/report.py", 'print("done")', 'from etl.steps import SETTINGS\nexit(SETTINGS["spare"])'),
    "a class that is gone": ("etl/later.py", "Later", "Sooner"),
    "a line that is split": ("etl/helpers.py", ' settings["size"]', '\n        settings["size"]'),
}


@pytest.mark.parametrize("edit", [*HARMLESS, *TELLING])
def test_an_edit_is_followed_only_if_it_matters_and_gives_what_a_full_run_does(project, monkeypatch, edit):
    pipeline, runs, interpret = project(PIPELINE), [], driver.interpret
    pipeline.run("full")
    monkeypatch.setattr(driver, "interpret", lambda *given: runs.append(1) or interpret(*given))
    pipeline.edit(*(HARMLESS | TELLING)[edit])
    pipeline.run("sync")
    assert len(runs) == (edit in TELLING)
    synced = pipeline.artifacts()
    pipeline.run("full")
    assert synced == pipeline.artifacts()
