"""vector_cache.json: which embedder makes it, and what is embedded again."""

import json

import pytest

from archmap.lib.ask.requirement import embedders

SHOP = '''
    == users/api.py
    def login(email):
        return email
    == orders/pricing.py
    """Prices and discounts."""
    def discount(total):
        return total * 0.1
'''


@pytest.fixture
def model(monkeypatch):
    """Stands in for sentence-transformers, and lists the texts that it is given."""
    given = []

    def load(source):
        given.append("loaded")
        return lambda text: given.append(text) or embedders.HASHING.embed(text[::-1])

    monkeypatch.setenv("ARCHMAP_EMBEDDER", "auto")
    monkeypatch.setattr(embedders, "find_spec", lambda name: object())
    monkeypatch.setattr(embedders, "_load_model", load)
    return given


@pytest.fixture
def broken_model(model, monkeypatch):
    def load(source):
        raise OSError("no connection")

    monkeypatch.setattr(embedders, "_load_model", load)


def test_a_body_edit_leaves_the_vectors_alone(project):
    shop = project(SHOP)
    shop.run()
    shop.edit("orders/pricing.py", "0.1", "0.2")
    assert "vector_cache" not in shop.run("sync")["tasks_run"]


def test_only_a_module_whose_text_changed_is_embedded_again(project, model):
    shop = project(SHOP)
    shop.run()
    assert shop.json("vector_cache.json")["embedder"] == embedders.DEFAULT_MODEL
    model.clear()
    shop.edit("users/api.py", "login", "sign_in")
    shop.run("sync")
    assert model == ["loaded", "users\napi, sign_in"]
    fresh = shop.copy("archmap")
    fresh.run()
    assert fresh.text("vector_cache.json") == shop.text("vector_cache.json")


def test_a_copy_without_caches_or_a_removed_module_loads_no_model(project, model):
    shop = project(SHOP)
    shop.run()
    model.clear()
    copy = shop.copy(".cache", "orders")
    copy.run("sync")
    assert (model, list(copy.json("vector_cache.json")["modules"])) == ([], ["users"])


def test_an_edited_vector_is_made_again(project):
    shop = project(SHOP)
    shop.run()
    right, edited = shop.text("vector_cache.json"), shop.json("vector_cache.json")
    edited["modules"]["users"]["vector"] = edited["modules"]["orders"]["vector"]
    for damage in (json.dumps(edited), "{", ""):
        shop.write("archmap/vector_cache.json", damage)
        shop.run("sync")
        assert shop.text("vector_cache.json") == right


def test_another_embedder_replaces_every_vector(project, model):
    shop = project(SHOP)
    shop.run()
    before = shop.json("vector_cache.json")["modules"]
    shop.run("sync", "--embedder", "hash")
    after = shop.json("vector_cache.json")
    assert after["embedder"] == "hash"
    assert all(after["modules"][name]["vector"] != before[name]["vector"] for name in ("users", "orders"))


def test_without_the_extra_hashing_is_used_in_silence(project, model, monkeypatch):
    monkeypatch.setattr(embedders, "find_spec", lambda name: None)
    shop = project(SHOP)
    assert (shop.run()["warnings"], shop.json("vector_cache.json")["embedder"]) == ([], "hash")


def test_hashing_takes_over_from_a_broken_model_and_says_so_once(project, broken_model):
    shop = project(SHOP)
    (warning,) = shop.run()["warnings"]
    assert "no connection" in warning
    assert shop.json("vector_cache.json")["embedder"] == "hash"
    shop.edit("users/api.py", "login", "sign_in")
    assert shop.run("sync")["warnings"] == []


def test_a_named_model_that_cannot_load_is_an_error(project, broken_model):
    error = project(SHOP).call("--embedder", "acme/tiny", status=2).stderr
    assert "'acme/tiny' cannot be loaded: no connection" in error


def test_a_model_folder_is_named_by_its_content(project, model, tmp_path):
    shop, folder = project(SHOP), tmp_path / "tiny"
    folder.mkdir()
    names = set()
    for weights in ("one", "two"):
        (folder / "model.safetensors").write_text(weights)
        shop.run("sync", "--embedder", str(folder))
        names.add(shop.json("vector_cache.json")["embedder"])
    assert [name.partition("@")[0] for name in names] == ["tiny", "tiny"]


def test_a_model_folder_with_the_projects_code_is_refused(project, model):
    shop = project(SHOP)
    assert "holds Python files" in shop.call("--embedder", "users", status=2).stderr
    assert model == []


def test_names_still_tip_the_balance_beside_a_model(project, model, ranked, monkeypatch):
    monkeypatch.setattr(embedders, "_load_model", lambda source: lambda text: embedders.HASHING.embed("alike"))
    shop = project("""
        == alpha/first.py
        def refund(): ...
        == alpha/other.py
        def ship(): ...
        def pack(): ...
        def weigh(): ...
        == omega/first.py
        def refund(): ...
    """)
    assert ranked(shop, "Allow a refund")[:2] == ["omega/first.py", "alpha/first.py"]
