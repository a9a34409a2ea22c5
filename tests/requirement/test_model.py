"""The real sentence-transformers model. .ci/run installs it, and sets ARCHMAP_TEST_MODEL so that nothing is skipped."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from projects import CHECKOUT

from archmap.lib.ask.requirement.embedders import DEFAULT_MODEL

pytestmark = pytest.mark.skipif(
    not os.environ.get("ARCHMAP_TEST_MODEL") and find_spec("sentence_transformers") is None,
    reason="the extra `semantic` is not installed; .ci/run installs it and runs this test",
)

APP = '''
    == kennel/walks.py
    """Dogs and their puppies."""
    def leash(dog): ...
    == ledger/invoices.py
    """Invoices and taxes."""
    def total(invoice): ...
    == sky/forecast.py
    """Rain, wind and storms."""
    def humidity(station): ...
'''


@pytest.fixture
def app(project, monkeypatch):
    monkeypatch.setenv("ARCHMAP_EMBEDDER", "auto")
    mapped = project(APP)
    assert mapped.run()["warnings"] == []
    assert mapped.json("vector_cache.json")["embedder"] == DEFAULT_MODEL
    return mapped


def test_meaning_finds_a_module_that_shares_no_word(app, ranked):
    for requirement in ("Look after canine pets", "S'occuper des chiens", "照顾小狗"):
        assert ranked(app, requirement)[0] == "kennel/walks.py"
        assert app.json("precise_meta.json")["match_sources"]["kennel"] == ["vector"]
    assert ranked(app, "Look after canine pets", "--embedder", "hash") == []


def test_nonsense_matches_nothing(app, ranked):
    app.write("xz/qq.py", "def fgh(): ...\ndef zxc_v(): ...")
    assert ranked(app, "xylophone quokka zeppelin") == ranked(app, "asdf qwer jkhsdf") == []


def test_sync_gives_the_bytes_of_a_fresh_full(app):
    app.edit("sky/forecast.py", "humidity", "pressure")
    app.run("sync")
    fresh = app.copy("archmap")
    fresh.run()
    assert fresh.text("vector_cache.json") == app.text("vector_cache.json")


def test_a_body_edit_does_not_import_the_library(app):
    app.edit("sky/forecast.py", "...", "return 1")
    command = [sys.executable, "-X", "importtime", CHECKOUT / "archmap", app.root, "sync"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "msgspec" in imported and "sentence_transformers" not in imported and "numpy" not in imported


def test_a_model_can_be_a_folder(app, ranked, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = tmp_path / "saved"
    folder.mkdir()
    assert "cannot be loaded" in app.call("sync", "--embedder", str(folder), status=2).stderr
    SentenceTransformer(DEFAULT_MODEL, local_files_only=True).save(str(folder))
    assert ranked(app, "Look after canine pets", "--embedder", str(folder))[0] == "kennel/walks.py"
    assert app.json("vector_cache.json")["embedder"].startswith("saved@")
