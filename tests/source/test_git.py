"""The project's files are git's, and --since works in the clones that CI makes."""

import json
import shutil

import pytest

SHOP = """
== price.py
def price(): return 1
== rates.csv
1
== tests/test_price.py
from price import price
def test_price(): price()
== tests/test_rates.py
def test_rates(): open("rates.csv")
== web/page.js
export const page = 1
"""


def selected(project, since):
    return project.call("diff", "--since", since, "--tests").stdout.split()


@pytest.fixture
def branched(project):
    """On a branch that changed rates.csv, while main changed price.py."""
    shop = project(SHOP).commit()
    shop.git("branch", "topic")
    shop.edit("price.py", "1", "2")
    shop.commit().git("checkout", "topic")
    shop.edit("rates.csv", "1", "2")
    return shop.commit()


def test_three_dots_leave_out_what_the_other_branch_did(branched):
    assert selected(branched, "main...") == ["tests/test_rates.py"]
    assert "--since main..." in branched.call("diff", "--since", "main").stderr


def test_a_shallow_clone_is_told_to_fetch(branched):
    clone = branched.clone("--depth=1", "--no-single-branch")
    assert "--unshallow" in clone.call("diff", "--since", "origin/main...", status=2).stderr


def test_a_clone_without_blobs_says_which_text_it_lacks(branched):
    done = branched.clone("--filter=blob:none").call("diff", "--since", "origin/main", "--tests")
    assert sorted(done.stdout.split()) == ["tests/test_price.py", "tests/test_rates.py"]
    assert "price.py has an old text" in done.stderr


def test_a_clone_without_trees_is_refused(branched):
    assert "lacks" in branched.clone("--filter=tree:0").call("diff", "--since", "HEAD~1", status=2).stderr


def test_other_line_endings_in_the_work_tree_are_no_change(branched):
    assert selected(branched.clone("-c", "core.autocrlf=true"), "HEAD~1") == ["tests/test_rates.py"]


@pytest.mark.parametrize("against", [[], ["--since", "HEAD"]])
def test_files_outside_a_sparse_checkout_are_not_deleted(project, against):
    shop = project(SHOP)
    shop.run()
    clone = shop.commit().clone()
    clone.git("sparse-checkout", "set", "tests", "archmap")
    done = clone.call("diff", *against)
    assert "No change" in done.stdout and "sparse-checkout" in done.stderr


def test_a_file_in_a_hidden_folder_is_watched_only_once_git_tracks_it(project):
    shop = project(SHOP + "== .ci/steps.yml\na: 1\n").commit()
    shop.write(".ci/local.yml", "a: 1\n")
    shop.run()
    assert [path for path in shop.json("file_line_hashes.json")["watched"] if ".ci" in path] == [".ci/steps.yml"]


@pytest.mark.parametrize(
    "files, mapped",
    [
        ('== src/a.ts\nimport "./build/b"\n== src/build/b.ts\n', "src/build/b.ts"),
        ('== src/a.ts\nimport "@/vendor/b"\n== src/vendor/b.ts\n', "src/vendor/b.ts"),
        ('== a.js\nrequire("./out/b")\n== out/b.js\nrequire("../.gen/c")\n== .gen/c.js\n', ".gen/c.js"),
        ("== shop/a.py\nfrom shop.coverage import (\n  plans)\n== shop/coverage/plans.py\n", "shop/coverage/plans.py"),
        ("== app/target/page.tsx\n", "app/target/page.tsx"),
        ("== build/pack.js\n== build/pack.test.js\n", "build/pack.js"),
        ('== src/a.js\nimport "lib/dist/a"\n== src/a.test.js\n== dist/a.js\n== dist/a.test.js\n', None),
    ],
)
def test_a_folder_named_like_output_is_source_when_something_shows_it(project, files, mapped):
    found = project(files).imports()
    assert mapped in found if mapped else sorted(found) == ["src/a.js", "src/a.test.js"]


def test_without_git_a_repository_is_walked_and_that_is_said(project, monkeypatch):
    shop = project(SHOP).commit()
    monkeypatch.setenv("PATH", "")
    outcome = shop.run()
    assert outcome["files"] == 2 and any("no-git" in warning for warning in outcome["warnings"])


def test_a_snapshot_of_the_first_release_gives_no_false_change_and_keeps_pending_edits(project):
    shop = project(SHOP + "== requirements.txt\n== web/A.svelte\n== kept/a.py\n").commit()
    shop.write(".gitignore", "kept/\n")
    shop.run()
    snapshot = shop.json("file_line_hashes.json")
    del snapshot["watched"], snapshot["tests"], snapshot["files"]["web/A.svelte"], snapshot["files"]["kept/a.py"]
    shop.write("archmap/file_line_hashes.json", json.dumps(snapshot))
    shutil.rmtree(shop.out / ".cache")
    for _ in range(2):
        done = shop.call("diff")
        assert "No change" in done.stdout and "predates watched files" in done.stderr
    shop.write("requirements.txt", "flask\n")
    shop.write("added.py", "x = 1\n")
    shop.run("diff")
    assert shop.json("diff_impact.json")["affected_closure"]["changed"] == ["added.py", "requirements.txt"]
