"""What diff says of an edited key."""

import json

import pytest
from etl.lineage import impact_of

PIPELINE = """
    == etl/etl.yaml
    size: 50
    spare: 1
    password: hunter2
    == compose.yaml
    ports: 1
    == etl/steps.py
    import yaml
    SETTINGS = yaml.safe_load(open("etl/etl.yaml"))
    def split_rows(rows):
        return rows[: SETTINGS.get("size")]
    def store_rows(db, rows):
        db.upsert(rows, SETTINGS["password"])
    def run_pipeline(db):
        store_rows(db, split_rows(input()))
    == tests/test_split.py
    from etl.steps import split_rows
    def test_split(): split_rows([])
"""
EDITS = {
    "a value": ("50", "80", [("size", "50 -> 80; ETL-CHUNK-01")]),
    "a dead key": ("spare: 1", "spare: 2", [("spare", "1 -> 2; unused")]),
    "a removal": ("size: 50\n", "", [("size", "50 -> ∅; ETL-CHUNK-01, missing_from_yaml")]),
    "the line before a secret": ("spare: 1\n", "", [("spare", "1 -> ∅")]),
    "a secret": ("hunter2", "hunter3", [("password", '"***" -> "***"; ETL-STORE-01')]),
    "a comment": ("size: 50", "# rows\nsize:   50", []),
    "a broken file": ("size: 50", "size: [", []),
}


def findings(impact):
    return [(found["subject"], found["detail"]) for found in impact["review"] if found["kind"] == "parameter-changed"]


@pytest.mark.parametrize(("old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_findings(project, old, new, expected):
    pipeline = project(PIPELINE)
    assert findings(impact_of(pipeline, "etl/etl.yaml", old, new)) == expected
    assert not [name for name, content in pipeline.artifacts().items() if b"hunter" in content]


def test_a_change_names_what_is_downstream_and_its_tests(project):
    pipeline = project(PIPELINE)
    (change,) = impact_of(pipeline, "etl/etl.yaml", "50", "80")["changed_parameters"]
    assert (change["downstream"], change["tests"]) == (["ETL-STORE-01", "ETL-ORCH-01"], ["tests/test_split.py"])
    assert "size" in pipeline.call("diff", "--fail-on", "parameter-changed", status=1).stdout


def test_a_revision_needs_no_map_and_other_yaml_is_no_parameter(project):
    pipeline = project(PIPELINE).commit()
    pipeline.edit("etl/etl.yaml", "50", "80")
    pipeline.edit("compose.yaml", "1", "2")
    pipeline.run("diff", "--since", "HEAD")
    assert findings(pipeline.json("diff_impact.json")) == [("size", "50 -> 80; ETL-CHUNK-01")]
    assert not (pipeline.out / "etl_rules").exists()


def test_a_faulty_registry_does_not_stop_a_comparison(project):
    pipeline = project(PIPELINE)
    pipeline.run()
    pipeline.write("archmap/etl_rule_registry.json", json.dumps({"rules": 1}))
    pipeline.edit("etl/etl.yaml", "50", "80")
    said = pipeline.call("diff")
    assert "50 -> 80" in said.stdout and "registry is faulty" in said.stdout + said.stderr
