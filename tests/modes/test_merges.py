"""A committed map goes through git: merges, rebases, cherry-picks and other line endings."""

import json
from codecs import BOM_UTF8

import pytest

MAPPING = "etl_rules/etl_rule_mapping.json"
REGISTRY = "archmap/etl_rule_registry.yaml"


def codes(project):
    return {rule["src"][0]["symbol"]: rule["code"] for rule in project.json(MAPPING)["rules"]}


def priorities(project):
    return {rule["src"][0]["symbol"] for rule in project.json(MAPPING)["rules"] if rule["priority"] == "P0"}


def history(project, name="diff_history.jsonl"):
    return [json.loads(line) for line in project.text(name).splitlines()]


def add_rule(project, word):
    project.write(f"etl/{word}.py", f"def clean_{word}(text): return text.strip()\n")
    project.run("lite", word)
    project.run("sync")


def register(project, code):
    project.write(REGISTRY, f"rules:\n  - {{code: {code}, priority: P0}}\n")
    project.run("sync")


def branches(project, left, right):
    """Leaves `right` checked out."""
    for name, work in (("left", left), ("right", right)):
        project.git("checkout", "-b", name, "main")
        work()
        project.commit()


def conflicts(project):
    return project.git("diff", "--name-only", "--diff-filter=U").splitlines()


def settle(project):
    project.call("--check", status=1)
    warnings = project.run("sync")["warnings"]
    project.call("--check")
    for name, content in project.artifacts().items():
        assert b"<<<<<<<" not in content and ".damaged" not in name
        assert not name.endswith(".json") or json.loads(content) is not None
    return " ".join(warnings)


@pytest.fixture(params=["union", "markers"])
def pipeline(project, request):
    """With "markers", git does as it does for a map that has no .gitattributes."""
    pipeline = project("== tests/test_text.py\nimport etl.text\n== etl/text.py\ndef clean_text(text): return text\n")
    pipeline.run("full")
    pipeline.commit()
    pipeline.has_attributes = request.param == "union"
    if not pipeline.has_attributes:
        pipeline.write(".git/info/attributes", "archmap/** !merge !text !eol\n")
    return pipeline


@pytest.mark.parametrize(
    ("start", "command", "setting"),
    [
        ("right", "merge left", "merge.conflictStyle=merge"),
        ("left", "merge right", "merge.conflictStyle=diff3"),
        ("right", "rebase left", "core.autocrlf=true"),
        ("left", "cherry-pick right", "merge.conflictStyle=diff3"),
    ],
)
def test_sync_keeps_both_histories_and_changes_only_the_code_given_twice(pipeline, start, command, setting):
    branches(pipeline, lambda: add_rule(pipeline, "dates"), lambda: add_rule(pipeline, "tags"))
    pipeline.git("checkout", start)
    pipeline.git("-c", setting, *command.split(), check=False)
    assert bool(conflicts(pipeline)) != pipeline.has_attributes
    assert "clean_tags, ETL-PREP-02 → ETL-PREP-03" in settle(pipeline)
    assert codes(pipeline) == {"clean_text": "ETL-PREP-01", "clean_dates": "ETL-PREP-02", "clean_tags": "ETL-PREP-03"}
    entries = history(pipeline)
    assert sorted(entry["note"] for entry in entries) == ["dates", "tags"]
    assert entries[0]["recorded_at"] <= entries[1]["recorded_at"]
    assert pipeline.json("diff_impact.json")["changed_files"] == entries[1]["changed_files"]
    assert "2 recorded changes" in pipeline.text("10_*")


def test_a_code_stays_with_the_function_that_the_registry_meant(pipeline):
    branches(
        pipeline,
        lambda: add_rule(pipeline, "dates"),
        lambda: (add_rule(pipeline, "tags"), register(pipeline, "ETL-PREP-02")),
    )
    pipeline.git("merge", "left", check=False)
    assert "clean_dates, ETL-PREP-02 → ETL-PREP-03" in settle(pipeline)
    assert priorities(pipeline) == {"clean_tags"}


def test_a_registry_entry_that_could_mean_either_function_gets_neither(pipeline):
    branches(pipeline, lambda: add_rule(pipeline, "dates"), lambda: add_rule(pipeline, "tags"))
    pipeline.git("merge", "left", check=False)
    pipeline.write(REGISTRY, "rules:\n  - {code: ETL-PREP-02, priority: P0}\n")
    assert "etl-retired-rule" in settle(pipeline)
    assert (priorities(pipeline), sorted(codes(pipeline).values())[1:]) == (set(), ["ETL-PREP-03", "ETL-PREP-04"])


def test_a_retired_code_stays_retired_and_a_moved_rule_keeps_its_own(pipeline):
    def retire_and_move():
        add_rule(pipeline, "zones")
        (pipeline.root / "etl/zones.py").unlink()
        (pipeline.root / "etl/text.py").rename(pipeline.root / "etl/words.py")
        pipeline.run("sync")

    branches(pipeline, retire_and_move, lambda: add_rule(pipeline, "tags"))
    pipeline.git("merge", "left", check=False)
    settle(pipeline)
    assert codes(pipeline) == {"clean_text": "ETL-PREP-01", "clean_tags": "ETL-PREP-03"}
    assert pipeline.json(MAPPING)["retired"] == [{"code": "ETL-PREP-02", "id": "etl/zones.py::clean_zones"}]


def test_a_merged_snapshot_selects_every_test_until_it_is_renewed(pipeline):
    branches(pipeline, lambda: add_rule(pipeline, "dates"), lambda: add_rule(pipeline, "days"))
    pipeline.git("merge", "left", check=False)
    for mode in ("diff", "diff", "lite"):
        said = pipeline.call(mode, "--tests")
        assert said.stdout == "tests/test_text.py\n" and "merged-snapshot" in said.stderr
    assert pipeline.call("diff", "--tests").stdout == ""


def test_two_predictions_are_named_and_two_recalls_are_kept(pipeline):
    def work(word):
        pipeline.run(f"clean the {word}")
        add_rule(pipeline, word)
        pipeline.run(f"then trim {word}")

    branches(pipeline, lambda: work("dates"), lambda: work("tags"))
    pipeline.git("merge", "left", check=False)
    assert '"then trim dates", "then trim tags"' in settle(pipeline)
    recalls = history(pipeline, "recall_history.jsonl")
    assert {entry["requirement"] for entry in recalls} == {"clean the dates", "clean the tags"}
    assert pipeline.json("recall_report.json") == {"format": 1, **recalls[1]}


def test_markers_in_the_users_files_are_left_there_and_fail_the_check(pipeline):
    conflict = "<<<<<<< HEAD\nrules: []\n=======\n>>>>>>> side\n"
    pipeline.write("archmap/notes/plan.md", conflict)
    assert "notes/plan.md" in pipeline.call("--check", status=1).stdout
    assert "conflict-markers" in pipeline.call("sync").stderr
    pipeline.write(REGISTRY, conflict)
    before = pipeline.artifacts()
    assert "etl_rule_registry.yaml holds conflict markers" in pipeline.call("sync", status=2).stderr
    assert pipeline.artifacts() == before


def test_line_endings_a_byte_order_mark_or_no_attributes_make_nothing_stale(pipeline):
    add_rule(pipeline, "dates")
    (pipeline.out / ".gitattributes").unlink()
    clone = pipeline.commit().clone("-c", "core.autocrlf=true")
    for name, content in clone.artifacts().items():
        assert b"\r\n" in content
        (clone.out / name).write_bytes(BOM_UTF8 + content)
    clone.call("--check")
    clone.write("archmap/.gitattributes", "*.json linguist-generated\r\n")
    assert clone.run("sync")["written"] == [".gitattributes"]
    assert clone.text(".gitattributes").endswith("merge=union\n*.json linguist-generated\n")
