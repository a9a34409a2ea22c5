"""The committed example and the recipes do what the manual says."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from projects import CHECKOUT, Project

EXAMPLES = CHECKOUT / "examples"


@pytest.fixture
def bookshop(tmp_path):
    shutil.copytree(EXAMPLES / "bookshop", tmp_path / "bookshop", ignore=shutil.ignore_patterns(".cache"))
    return Project(tmp_path / "bookshop")


def test_the_example_map_is_fresh(bookshop):
    """After a change of output, run: bin/archmap examples/bookshop sync."""
    assert bookshop.call("--check").stdout == "The map is up to date.\n"


def test_the_hook_stops_a_commit_that_breaks_a_call(bookshop):
    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        environment = {**os.environ, "ARCHMAP": str(CHECKOUT / "bin/archmap")}
        return subprocess.run(command, cwd=bookshop.root, env=environment, capture_output=True, text=True)

    git("init")
    shutil.copy(EXAMPLES / "pre-commit", bookshop.root / ".git/hooks")
    git("add", ".")
    assert git("commit", "-m", "start").returncode == 0
    bookshop.edit("api/loans/fees.py", "= 20", "= 25")
    assert "tests/test_fees.py" in git("commit", "-am", "dearer").stderr
    assert git("status", "--porcelain").stdout == ""
    bookshop.edit("api/main.py", "}/loans", "}/rentals")
    refused = git("commit", "-am", "rename")
    assert refused.returncode == 1 and "web/client.ts" in refused.stderr


SHOP = """
== a.py
x = 1
== pytest.ini
[pytest]
addopts = -m "not slow"
markers = slow
== requirements.txt
== tests/test_a.py
import a
def test_a(): assert a.x
== tests/test_b.py
def test_b(): ...
== tests/test_slow.py
import pytest
@pytest.mark.slow
def test_slow(): ...
"""


def shell(project, script, **variables):
    path = os.pathsep.join((str(CHECKOUT / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]))
    environment = {**os.environ, "PATH": path, **variables}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=project.root, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "name, text, status, said",
    [
        ("a.py", "x = 2\n", 0, "1 passed"),
        ("a.py", "x = 0\n", 123, "1 failed"),
        ("requirements.txt", "requests\n", 0, "2 passed"),
        ("tests/test_slow.py", "import pytest\npytestmark = pytest.mark.slow\ndef test_it(): ...\n", 0, "1 deselected"),
        ("README.md", "Hello\n", 0, ""),
    ],
)
def test_the_workflow_in_a_fresh_clone_with_a_committed_map(project, tmp_path, name, text, status, said):
    shop = project(SHOP).commit()
    shop.git("checkout", "-b", "topic")
    shop.write(name, text)
    shop.run()
    steps = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["test"]["steps"]
    (script,) = (step["run"] for step in steps if "pull_request" in step.get("if", ""))
    done = shell(shop.commit().clone(), script, RUNNER_TEMP=str(tmp_path), GITHUB_BASE_REF="main")
    assert done.returncode == status and said in done.stdout and bool(said) == bool(done.stdout)


@pytest.mark.parametrize("page", ["README.md", "docs/changes.md"])
def test_the_pipe_in_the_manual_runs_the_affected_test(project, page):
    (script,) = re.findall(r"(?m)^archmap .*xargs.*", (CHECKOUT / page).read_text("utf-8"))
    shop = project(SHOP)
    shop.run()
    assert shell(shop, script).stdout == ""
    shop.edit("a.py", "1", "2")
    assert "1 passed" in shell(shop, script, PYTHONPATH=".").stdout


@pytest.mark.parametrize(
    "earlier, request_made", [("", "repos/a/b/issues/7/comments"), ("12", "PATCH repos/a/b/issues/comments/12")]
)
def test_the_workflow_fails_on_a_broken_import_and_posts_one_comment(project, tmp_path, earlier, request_made):
    shop = project(SHOP + "== b.py\nfrom a import x\n").commit()
    shop.git("checkout", "-b", "topic")
    shop.write("a.py", "y = 1\n")
    clone = shop.commit().clone()
    *_, gate, post = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["review"]["steps"]
    variables = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "NUMBER": "7"}
    assert shell(clone, gate["run"], GITHUB_BASE_REF="main", **variables).returncode == 1
    stand_in = f'gh() {{ if [ "$2" = --paginate ]; then echo {earlier}; else echo "$@"; cat; fi; }}\n'
    sent = shell(clone, stand_in + post["run"], GITHUB_REPOSITORY="a/b", **variables).stdout
    assert request_made in sent and "<!-- archmap -->\n## ArchMap review" in sent and "`a.py::x`" in sent
