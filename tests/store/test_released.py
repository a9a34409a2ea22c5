"""What release 1.0 stored opens whole, also from the middle of a merge."""

import json

import pytest

from archmap.lib.model.prediction import Prediction
from archmap.lib.store.folder import OutputFolder
from archmap.lib.store.prediction import read_prediction

CHANGE = (
    '{"recorded_at":"2025-03-01T10:00:00+00:00","note":"Trim both ends","format":1,"change_id":"5d1c0f6a2b7e9c44",'
    '"changed_files":[{"path":"etl/text.py","change_type":"modified","tier":null,"changed_ranges":[[1,1]],'
    '"symbols":["clean_text"]}],"deleted_files":[],"changed_settings":[],"affected_closure":{"files":["etl/text.py"],'
    '"changed":["etl/text.py"],"propagated":[]},"direct_dependents":{"etl/text.py":[]},"test_selection":{"selected":[],'
    '"skipped":[],"untested_changes":["etl/text.py"],"reasons":{},"run_everything":false},"broken_calls":[],'
    '"stats":{"changed_files":1,"changed_ranges":1,"closure_files":1,"tests_selected":0,"tests_skipped":0}}\n'
)
RECALL = (
    '{"requirement":"clean the text","predicted_modules":["etl"],"changed_modules":["etl"],"hit_rate":1.0,'
    '"precision":1.0,"misses":[],"predicted_at":"2025-03-01T09:00:00.000001+00:00",'
    '"recorded_at":"2025-03-01T10:00:00+00:00"}\n'
)
RULES = [
    {"code": "ETL-PREP-04", "id": "etl/text.py::clean_text", "name": "Clean text"},
    {"code": "ETL-PREP-05", "id": "etl/text.py::clean_dates", "name": "Clean dates"},
]
RETIRED = [{"code": "ETL-PREP-01", "id": "etl/old.py::clean_old"}]
MAPPING = json.dumps({"format": 1, "rules": RULES, "retired": RETIRED}, indent=1) + "\n"
LINE = '   "id": "etl/text.py::clean_dates",\n'
CONFLICT = f"<<<<<<< HEAD\n{LINE.replace('dates', 'tags')}=======\n{LINE}>>>>>>> side\n"


@pytest.mark.parametrize(
    "mapping", [MAPPING, MAPPING.replace(LINE, CONFLICT).replace("\n", "\r\n")], ids=["", "merged"]
)
def test_histories_and_codes_are_kept(project, mapping):
    old = project(
        "== etl/text.py\n" + "".join(f"def clean_{w}(s): return s.strip()\n" for w in ("tags", "text", "dates"))
    )
    old.write("archmap/etl_rules/etl_rule_mapping.json", mapping)
    old.write("archmap/diff_history.jsonl", CHANGE)
    old.write("archmap/recall_history.jsonl", RECALL)
    old.run("sync")
    assert (old.text("diff_history.jsonl"), old.text("recall_history.jsonl")) == (CHANGE, RECALL)
    assert "Trim both ends" in old.text("10_*") and "clean_text" in old.text("10_*")
    found = old.json("etl_rules/etl_rule_mapping.json")
    codes = {rule["src"][0]["symbol"]: rule["code"] for rule in found["rules"]}
    assert codes == {"clean_tags": "ETL-PREP-02", "clean_text": "ETL-PREP-04", "clean_dates": "ETL-PREP-05"}
    assert found["retired"] == RETIRED
    assert not list(old.out.rglob("*.damaged*"))


def test_a_prediction_is_read(tmp_path):
    file = {"file_path": "text.py", "functions": ["clean_text"], "classes": [], "routes": [], "relevance": 0.6}
    module = {"module_id": "etl", "module_path": "etl/", "files": [file], "route_to_files": {}, "keyword_matches": []}
    meta = {"format": 1, "requirement": "clean", "baseline_fingerprint": "ab12", "confidence": {"etl": "high"}}
    (tmp_path / "precise_analysis.json").write_text(json.dumps([module], indent=1))
    (tmp_path / "precise_meta.json").write_text(json.dumps(meta, indent=1))
    found = read_prediction(OutputFolder(tmp_path))
    assert isinstance(found, Prediction)
    assert (found.modules[0].files[0].functions, found.meta.confidence) == (("clean_text",), {"etl": "high"})
