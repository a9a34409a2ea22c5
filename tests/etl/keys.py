"""In these tests, a key's name says its status: live, dead, lost or absent."""

STATUS = {"live": "aligned", "dead": "unused", "lost": "unknown", "absent": "missing_from_yaml"}
PRELUDE = """\
import os, yaml, lib
from pathlib import Path

def read():
    with open(Path(__file__).parent / "etl.yaml") as file:
        return yaml.safe_load(file)

"""


def statuses(pipeline):
    pipeline.run("sync")
    items = pipeline.json("etl_rules/config_contract_report.json")["items"]
    return {item["key"]: item["status"] for item in items if item["status"] != "stale"}


def expected(keys):
    return {key: next(STATUS[word] for word in STATUS if key.rpartition(".")[2].startswith(word)) for key in keys}
