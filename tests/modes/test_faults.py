"""Nothing is lost to a kill, a full disk, damage or another run."""

import errno
import json
import os
import subprocess
import sys

import pytest
from projects import CHECKOUT

from archmap.lib.workers import CAN_FORK

SHOP = """
    == orders/pricing.py
    def discount(total):
        return total * 0.1
    == etl/clean.py
    def clean_text(text):
        return " ".join(text.split())
    == tests/test_pricing.py
    from orders.pricing import discount
"""
TIMED = ("diff_history.jsonl", "recall_history.jsonl", "recall_report.json", "10_", "diff_impact.json", "precise_meta")


@pytest.fixture
def edited(project):
    shop = project(SHOP)
    shop.run()
    shop.run("Bigger discount")
    shop.edit("orders/pricing.py", "0.1", "0.2")
    shop.write("etl/chunk.py", "def split_into_chunks(text):\n    return text.split('.')\n")
    return shop


def outcome(project):
    artifacts = project.artifacts()
    histories = {name: len(content.splitlines()) for name, content in artifacts.items() if name.endswith(".jsonl")}
    return {name: None if name.startswith(TIMED) else content for name, content in artifacts.items()} | histories


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "No space left on device"), Killed()], ids=["full-disk", "kill"]
)
@pytest.mark.parametrize(
    "arguments", [["lite", "note"], ["sync"], ["diff", "note"], ["full", "note"], ["Clean text"]], ids=str
)
def test_failing_each_write_in_turn_loses_and_doubles_nothing(edited, monkeypatch, arguments, fault):
    writes_left = [-1]

    def failing(change):
        def guarded(*paths, **options):
            if writes_left[0] == 0:  # from here on nothing more reaches the disk
                raise fault
            writes_left[0] -= 1
            return change(*paths, **options)

        return guarded

    def run_with(writes):
        twin = edited.copy()
        writes_left[0] = writes
        with monkeypatch.context() as patched:
            patched.setattr(os, "replace", failing(os.replace))
            patched.setattr("pathlib.Path.unlink", failing(type(twin.root).unlink))
            if writes < 0:
                twin.run(*arguments)
            elif isinstance(fault, Killed):
                with pytest.raises(Killed):
                    twin.call(*arguments)
            else:
                assert "No space left" in twin.call(*arguments, status=2).stderr
        return twin

    expected = outcome(run_with(-1))
    total = -1 - writes_left[0]
    assert total > 5
    for writes in range(total):
        twin = run_with(writes)
        twin.run(*arguments)
        assert outcome(twin) == expected, f"after {writes} writes"


def test_ctrl_c_says_so_and_the_next_run_works(edited, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("archmap.lib.symbols.assemble.index.Assembly", interrupt)
        assert "interrupted" in edited.call(status=130).stderr
    assert "diff_history.jsonl" in edited.run()["written"]


@pytest.mark.parametrize("damage", [b"", b'{"trunc', b"[1]", b"\xff" * 64])
def test_damaged_derived_state_is_rebuilt(project, damage):
    shop = project(SHOP)
    shop.run()
    before = shop.artifacts()
    for path in [*(shop.out / ".cache").iterdir(), *shop.out.glob("0*.md"), *shop.out.glob("[mv]*.json")]:
        path.write_bytes(damage)
    shop.run("sync")
    assert shop.artifacts() == before


@pytest.mark.parametrize("content", ['{"format": 99}', '{"other": [1], "format": 99}'])
def test_a_newer_format_is_refused_untouched(edited, content):
    edited.write("archmap/module_hashes.json", content)
    before = edited.artifacts()
    assert "format 99" in edited.call("full", status=2).stderr
    assert edited.artifacts() == before


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_nothing_is_written_through_a_link(project, tmp_path):
    shop = project(SHOP)
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    (shop.out / ".cache").mkdir(parents=True)
    for name in ("full_index.json", ".cache/lock", ".cache/pending", ".cache/doit.json"):
        (shop.out / name).symlink_to(outside / "kept")
    (shop.out / "etl_rules").symlink_to(outside)
    assert "is a link" in shop.call("full", status=2).stderr
    (shop.out / "etl_rules").unlink()
    shop.run("full")
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "kept"}


def test_concurrent_runs_take_turns(edited):
    command = [sys.executable, CHECKOUT / "archmap", edited.root, "lite", "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert sorted(json.loads(run.communicate()[0])["files_parsed"] for run in runs) == [0, 0, 2]
    assert len(edited.text("diff_history.jsonl").splitlines()) == 1


@pytest.mark.skipif(not CAN_FORK, reason="a spawned worker would not get the patch")
def test_a_parser_that_dies_costs_one_file(project, monkeypatch):
    from archmap.lib.languages.python import reader as python

    shop, read = project(), python.read
    for number in range(60):
        shop.write(f"m{number}.py", f"import m{(number + 1) % 60}\n")
    shop.write("m17.py", "poison = 1\n")
    monkeypatch.setattr(python, "read", lambda text, *a, **k: os._exit(1) if "poison" in text else read(text, *a, **k))
    assert shop.run()["warnings"] == ["m17.py stopped the parser; it was not read [crashed]"]
    assert sum(map(len, shop.json("file_imports.json")["files"].values())) == 59
