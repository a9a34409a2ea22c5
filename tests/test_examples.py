"""The committed example and the recipes do what the manual says."""

import os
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


def test_the_workflow_runs_everything_and_then_only_what_is_affected(project, tmp_path):
    shop = project("""
        == a.py
        x = 1
        == requirements.txt
        == tests/test_a.py
        import a
        def test_a(): ...
        == tests/test_b.py
        def test_b(): ...
    """)
    (shop.root / ".archmap-tool").symlink_to(CHECKOUT)
    steps = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["test"]["steps"]
    script = "\n".join(step["run"] for step in steps if "run" in step and step["name"] != "Install")
    path = os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))

    def job():
        environment = {**os.environ, "PATH": path, "RUNNER_TEMP": str(tmp_path)}
        return subprocess.check_output(["bash", "-e", "-c", script], cwd=shop.root, env=environment, text=True)

    assert "2 passed" in job()
    assert "passed" not in job()
    shop.edit("a.py", "1", "2")
    assert "1 passed" in job()
    shop.write("requirements.txt", "requests\n")
    assert "2 passed" in job()
