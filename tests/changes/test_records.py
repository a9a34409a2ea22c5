import json
import subprocess

import pytest

from archmap.cli import main
from archmap.lib.store.folder import OutputFolder

SHOP = """
== api.py
from fastapi import FastAPI
app = FastAPI()
@app.get("/users/{id}")
def user(id):
    return 1
== web/users.js
export const user = (id) => fetch(`/users/${id}`)
== tests/test_api.py
import api
== requirements.txt
fastapi
"""


def notes(project):
    return [json.loads(line)["note"] for line in project.text("diff_history.jsonl").splitlines()]


@pytest.fixture
def shop(project):
    made = project(SHOP)
    made.run()
    return made


def test_a_change_is_recorded_again_only_with_a_new_note(shop):
    shop.edit("api.py", "1", "2")
    for arguments in (["diff"], ["diff"], ["diff", "# <b>精度</b>"], ["lite"], ["full", "nothing changed"]):
        shop.run(*arguments)
    shop.edit("api.py", "2", "3")
    shop.run("full", "noted")
    assert notes(shop) == ["", "# <b>精度</b>", "noted"]
    assert r"\# \<b\>精度\</b\>" in shop.text("10_*")


def test_a_failure_at_any_write_loses_and_doubles_nothing(shop, monkeypatch):
    replace, left = OutputFolder._replace, [0]

    def failing(self, name):
        left[0] -= 1
        if left[0] == 0:
            raise KeyboardInterrupt
        replace(self, name)

    monkeypatch.setattr(OutputFolder, "_replace", failing)
    step = 0
    while left[0] <= 0:
        left[0] = step = step + 1
        shop.edit("api.py", f"return {step}", f"return {step + 1}")
        main([str(shop.root), "lite", str(step), "-q"])
        remaining, left[0] = left[0], 0
        shop.run("lite", str(step))
        left[0] = remaining
    monkeypatch.setattr(OutputFolder, "_replace", replace)
    assert step > 8
    assert notes(shop) == [str(number + 1) for number in range(step)]
    fresh = shop.copy("archmap")
    fresh.run()
    assert fresh.text("file_line_hashes.json") == shop.text("file_line_hashes.json")


def test_a_damaged_snapshot_is_kept_aside_and_every_test_is_printed(shop):
    shop.write("archmap/file_line_hashes.json", '{"format": 2, "fil')
    result = shop.call("diff", "--tests")
    assert (result.stdout, "damaged-snapshot" in result.stderr) == ("tests/test_api.py\n", True)
    assert shop.text("file_line_hashes.json.damaged-*") == '{"format": 2, "fil'
    assert shop.call("diff", "--tests").stdout == ""


def test_a_changed_manifest_warns_every_time(shop):
    shop.write("requirements.txt", "fastapi<1\n")
    assert ["run-everything" in shop.call("diff").stderr for _ in range(2)] == [True, True]


def test_faulty_tiers_are_named(shop):
    shop.write("coverage-tiers.json", '{"api": 3}')
    assert "coverage-tiers.json cannot be used: the value of 'api'" in shop.call("diff", status=2).stderr


def test_a_renamed_parameter_breaks_no_call(shop):
    shop.edit("api.py", "{id}", "{key}")
    assert shop.run("diff")["broken_calls"] == 0


def test_since_sees_the_old_routes_and_deleted_files_of_a_subfolder(project):
    shop = project(SHOP + "== old.py\nx = 1\n== tests/test_old.py\nimport old\n== dist/built.js\nx = 1\n")
    git = ["git", "-C", shop.root.parent, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"]):
        subprocess.run([*git, *command], check=True)
    shop.edit("api.py", "/users", "/people")
    (shop.root / "old.py").unlink()
    (shop.root / "dist/built.js").unlink()
    shop.run("diff", "--since", "HEAD")
    impact = shop.json("diff_impact.json")
    assert impact["deleted_files"] == ["old.py"]
    assert impact["broken_calls"] == [{"method": "GET", "route": "/users/{id}", "file": "web/users.js"}]
    assert sorted(impact["test_selection"]["selected"]) == ["tests/test_api.py", "tests/test_old.py"]
    assert "nowhere" in shop.call("diff", "--since", "nowhere", status=2).stderr
