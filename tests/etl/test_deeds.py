"""A step's layer and risk follow what it does to data."""

import pytest

STEPS = {
    "a retried graph query": (
        "def refresh(graph):\n    for attempt in range(3):\n        try:\n"
        "            graph.run('MATCH (n) DETACH DELETE n')\n        except OSError:\n            pass",
        ("STORE", "high"),
    ),
    "a cleaning that deletes": ("def clean_up(db):\n    db.execute('DELETE FROM rows')", ("STORE", "high")),
    "a folder": ("def remove_exports(path):\n    shutil.rmtree(path)", ("STORE", "high")),
    "an extraction that empties its target": ("def extract_all(to):\n    shutil.rmtree(to)", ("PREP", "high")),
    "scratch space": ("def extract_all(tmp_dir):\n    shutil.rmtree(tmp_dir)", ("PREP", "low")),
    "a load that reads through a helper": (
        "def _text(p):\n    return open(p).read()\ndef load_labels(p):\n    return _text(p).split()",
        ("PREP", "low"),
    ),
    "a load that writes through a helper": (
        "def _put(db, rows):\n    return db.upsert(rows)\ndef load_files(db, rows):\n    return _put(db, rows)",
        ("STORE", "medium"),
    ),
    "a load of settings": (
        "def _parsed():\n    return yaml.safe_load(open('etl/etl.yaml'))\ndef load_labels():\n    return _parsed()",
        None,
    ),
}


@pytest.mark.parametrize(("code", "verdict"), STEPS.values(), ids=STEPS)
def test_layer_and_risk(project, code, verdict):
    pipeline = project(f"== etl/etl.yaml\na: 1\n== etl/steps.py\nimport shutil, yaml\n{code}\n")
    pipeline.run()
    rules = pipeline.json("etl_rules/etl_rule_mapping.json")["rules"]
    assert [(rule["layer"], rule["risk_level"]) for rule in rules] == ([verdict] if verdict else [])
