"""A prediction is scored once, against the next change."""

import json
import shutil
from itertools import count

import pytest

from archmap.cli import main
from archmap.lib.store.folder import OutputFolder

PRICING, DIGEST = "shop/orders/pricing.py", "shop/news/digest.py"


@pytest.fixture
def predicted(shop):
    shop.run("Bigger discount")
    return shop


def history(project):
    return [json.loads(line) for line in project.text("recall_history.jsonl").splitlines()]


@pytest.mark.parametrize("mode", ["sync", "lite", "Send the digest daily"])
def test_a_change_scores_the_prediction(predicted, mode):
    predicted.edit(PRICING, "0.1", "0.2")
    predicted.write("shop/tax/vat.py", "RATE = 20")
    shutil.rmtree(predicted.root / "shop/config")
    assert '"Bigger discount": 1 of 3 changed modules predicted' in predicted.call(mode).stdout
    report = predicted.json("recall_report.json")
    assert report["changed_modules"] == ["shop_config", "shop_orders", "shop_tax"]
    assert (report["hit_rate"], report["precision"]) == (0.3333, 1)
    assert report["misses"] == [{"module_id": name, "reason": "vector_miss"} for name in ("shop_config", "shop_tax")]
    assert [{"format": 1, **line} for line in history(predicted)] == [report]
    assert (predicted.out / "precise_meta.json").exists() == (" " in mode)


def test_a_prediction_waits_through_runs_that_merge_no_business_change(predicted):
    kept = predicted.text("precise_meta.json")
    predicted.write("tests/test_pricing.py", "")
    for mode in ("sync", "lite", "full"):
        predicted.run(mode)
    predicted.edit(PRICING, "0.1", "0.2")
    predicted.run("diff")
    predicted.call("--check", status=1)
    assert predicted.text("precise_meta.json") == kept
    assert not list(predicted.out.glob("recall_*"))


def test_another_baseline_drops_the_prediction(predicted):
    predicted.edit(DIGEST, "To:", "Bcc:")
    predicted.run("full")
    assert "dropped unscored" in predicted.call("sync").stdout
    assert not [*predicted.out.glob("precise_*"), *predicted.out.glob("recall_*")]


def test_an_empty_prediction_misses_everything(shop):
    shop.run("xylophone quokka")
    shop.edit(PRICING, "0.1", "0.2")
    assert shop.run("sync")["recall"] == {"hit_rate": 0, "precision": 0}


def test_the_same_prediction_made_twice_is_scored_twice(predicted):
    for old, new in (("0.1", "0.2"), ("0.2", "0.1"), ("0.1", "0.2")):
        predicted.edit(PRICING, old, new)
        predicted.run("Bigger discount")
    assert len(history(predicted)) == 3


def test_recall_is_idle_without_a_prediction(shop):
    shop.run("sync")
    assert "recall" not in shop.run("sync")["tasks_run"]


@pytest.mark.parametrize("name", ["precise_analysis.json", "precise_meta.json"])
@pytest.mark.parametrize("damage", ["", '[{"module', '{"requirement": 3}'])
def test_a_damaged_prediction_is_kept_aside(predicted, name, damage):
    predicted.write(f"archmap/{name}", damage)
    predicted.edit(PRICING, "0.1", "0.2")
    (warning,) = predicted.run("sync")["warnings"]
    assert warning.startswith(f"{name} is damaged")
    assert predicted.text(f"{name}.damaged-*") == damage
    assert not [*predicted.out.glob("precise_*.json"), *predicted.out.glob("recall_*")]


def test_a_prediction_saved_by_an_editor_is_still_scored(predicted):
    for name in ("precise_analysis.json", "precise_meta.json"):
        predicted.write(f"archmap/{name}", "\ufeff" + predicted.text(name).replace("\n", "\r\n"))
    predicted.edit(PRICING, "0.1", "0.2")
    assert predicted.run("sync")["recall"]["hit_rate"] == 1


@pytest.mark.parametrize("mode", ["sync", "Send the digest daily"])
def test_a_kill_at_any_write_neither_loses_nor_doubles_the_record(predicted, monkeypatch, mode):
    predicted.edit(PRICING, "0.1", "0.2")
    for survived in count():
        copy, writes = predicted.copy(), count()

        def dying(method, survived=survived, writes=writes):
            def call(folder, name, *content):
                # Nothing is written after the kill, not even doit's state.
                if next(writes) >= survived:
                    raise KeyboardInterrupt
                method(folder, name, *content)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(OutputFolder, "write", dying(OutputFolder.write))
            patch.setattr(OutputFolder, "remove", dying(OutputFolder.remove))
            status = main([str(copy.root), mode, "-q"])
        assert copy.run("sync")["warnings"] == []
        assert [line["hit_rate"] for line in history(copy)] == [1]
        assert copy.json("recall_report.json")["requirement"] == "Bigger discount"
        if status == 0:
            break
    assert survived > 10
