import os
import subprocess
import sys
import time

import pytest
from projects import CHECKOUT

from archmap.lib import background
from archmap.lib.background import shared_out, while_importing
from archmap.lib.workers import CAN_FORK

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="helpers are forked")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(background, "core_count", lambda: 2)


@pytest.fixture
def begun(tmp_path, monkeypatch):
    """The module `waiting` takes until this file exists to import, so that the helper surely gets the job."""
    mark = tmp_path / "begun"
    (tmp_path / "waiting.py").write_text(
        f"import os, time\nwhile not os.path.exists({str(mark)!r}): time.sleep(0.01)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield mark
    sys.modules.pop("waiting", None)


def test_a_helper_does_the_job_while_the_run_imports(begun):
    def job():
        begun.touch()
        return os.getpid()

    assert while_importing(job, int, ["waiting"]) != os.getpid()
    assert "waiting" in sys.modules


def test_a_job_that_fails_in_the_helper_fails_again_with_its_cause(begun):
    def job():
        begun.touch()
        raise LookupError("the cause")

    with pytest.raises(LookupError, match="the cause"):
        while_importing(job, int, ["waiting"])


def test_with_nothing_to_import_there_is_no_helper():
    assert while_importing(os.getpid, int, ["os"]) == os.getpid()


def test_the_parts_of_a_helper_that_dies_are_not_lost(begun):
    run = os.getpid()

    def doubled(numbers):
        if os.getpid() != run:
            begun.touch()
            os._exit(1)
        while not begun.exists():
            time.sleep(0.01)
        return [2 * number for number in numbers]

    assert sorted(shared_out(doubled, range(100), int, least=10)) == list(range(0, 200, 2))


def test_an_edit_that_a_helper_evaluates_gives_the_map_of_a_full_run(project):
    shop = project("""
        == names.py
        def prefix():
            return "/a"
        == main.py
        from fastapi import FastAPI
        from names import prefix
        app = FastAPI()
        @app.get(prefix())
        def show(): ...
    """)
    shop.run("full")
    for old, new in (("/a", "/b"), ("/b", "/c")):
        shop.edit("names.py", old, new)
        subprocess.run([sys.executable, CHECKOUT / "archmap", shop.root, "sync"], check=True, capture_output=True)
        assert [api["route"] for api in shop.json("full_index.json")["apis"]] == [new]
    fresh = shop.copy("archmap")
    fresh.run("full")
    assert shop.artifacts() == fresh.artifacts()
