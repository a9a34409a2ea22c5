import subprocess
import sys

import pytest
from projects import CHECKOUT

PIPELINE = """
    == etl_config/chunking.yaml
    chunk: {size: 500, forgotten: 1}
    == etl/settings.py
    import yaml
    def load_settings():
        return yaml.safe_load(open("etl_config/chunking.yaml"))
    == etl/steps.py
    import logging
    from abc import abstractmethod
    from .settings import load_settings
    def clean_text(text, locale):
        return _squeeze(text)
    def _squeeze(text):
        return " ".join(text.split())
    def split_pages(text, overlap=0):
        '''Cut a text into *windows*.'''
        overlap = 10
        if not text:
            raise ValueError("empty")
        logging.info("splitting")
        return [text[n : n + load_settings()["chunk"]["size"]] for n in range(overlap)]
    def get_name(record):
        return record.name
    def log_progress(count):
        print(count)
    class Sink:
        @abstractmethod
        def write_rows(self, rows): ...
        def save_all(self, batches):
            for rows in batches:
                self.write_rows(rows)
    class TableSink(Sink):
        def write_rows(self, rows):
            self.db.upsert(rows)
    class Embedder:
        def run(self, chunks):
            return self.model.encode(chunks)
    == main.py
    from etl.steps import Embedder, TableSink, clean_text, split_pages
    def nightly(text):
        TableSink().save_all(Embedder().run(split_pages(clean_text(text, "en"))))
    == tests/test_split.py
    from etl.steps import split_pages
    def test_split():
        assert split_pages("a")
"""
MAPPING = "etl_rules/etl_rule_mapping.json"
REGISTRY = "archmap/etl_rule_registry.yaml"


@pytest.fixture
def pipeline(project):
    made = project(PIPELINE)
    made.run()
    return made


def rules(pipeline):
    return {rule["src"][0]["symbol"] if rule["src"] else rule["code"]: rule for rule in pipeline.json(MAPPING)["rules"]}


def codes(pipeline):
    return {symbol: rule["code"] for symbol, rule in rules(pipeline).items()}


def contract(pipeline):
    return {item["key"]: item["status"] for item in pipeline.json("etl_rules/config_contract_report.json")["items"]}


def test_steps_are_rules_and_plumbing_is_not(pipeline):
    assert codes(pipeline) == {
        "clean_text": "ETL-PREP-01",
        "split_pages": "ETL-CHUNK-01",
        "Embedder.run": "ETL-VEC-01",
        "Sink.save_all": "ETL-STORE-01",
        "TableSink.write_rows": "ETL-STORE-02",
        "nightly": "ETL-ORCH-01",
    }


@pytest.mark.parametrize(
    ("name", "layer"),
    [
        ("load_orders", "STORE"),
        ("load_documents", "PREP"),
        ("validate_load", "CHECK"),
        ("generate_embeddings", "VEC"),
        ("create_collection", "STORE"),
        ("fetch_with_backoff", "RETRY"),
        ("create_validation_schema", None),
        ("load_config", None),
        ("execute_sql", None),
        ("health_check", None),
    ],
)
def test_a_name_tells_the_layer(project, name, layer):
    made = project(f"== etl/steps.py\ndef {name}(data):\n    return data.work()\n")
    made.run()
    assert [rule["layer"] for rule in rules(made).values()] == ([layer] if layer else [])


def test_a_rule_knows_its_keys_callees_tests_and_impact(pipeline):
    found = rules(pipeline)
    split = found["split_pages"]
    assert (split["params"], split["config"]) == ({"chunk.size": 500}, ["etl_config/chunking.yaml"])
    assert (split["tests"], found["clean_text"]["tests"]) == (["tests/test_split.py"], [])
    assert found["Sink.save_all"]["depends"] == ["ETL-STORE-02"]
    assert {impact["code"]: impact["impact"] for impact in split["affects"]} == {
        "ETL-ORCH-01": "high",
        "ETL-VEC-01": "high",
        "ETL-STORE-01": "medium",
    }
    assert pipeline.json("etl_rules/etl_rule_search_index.json")["keyword_index"]["page"] == ["ETL-CHUNK-01"]


def test_risk_rises_when_no_test_reaches_a_rule(pipeline):
    assert rules(pipeline)["split_pages"]["priority"] == "P1"
    (pipeline.root / "tests/test_split.py").unlink()
    pipeline.run()
    split = rules(pipeline)["split_pages"]
    assert (split["priority"], split["risk_reasons"][-1]) == ("P0", "No test reaches it.")
    assert "| `chunk.size` | `500` |" in pipeline.text("etl_rules/details/ETL-CHUNK-01.md")


def test_ignored_and_overwritten_parameters_are_stale(pipeline):
    stale = [key for key, status in contract(pipeline).items() if status == "stale"]
    assert stale == ["clean_text.locale", "split_pages.overlap"]


def test_a_details_page_shows_steps_and_branches(pipeline):
    page = pipeline.text("etl_rules/details/ETL-CHUNK-01.md")
    assert page.count("\n## ") == 7
    assert all(text in page for text in (r"\*windows\*", "If `not text`:", '  - `raise ValueError("empty")`'))
    assert "splitting" not in page
    assert "(../../../etl/steps.py#L8)" in page


def test_french_changes_the_pages_and_no_name(pipeline):
    before = set(pipeline.artifacts())
    pipeline.run("sync", "--language", "fr")
    assert set(pipeline.artifacts()) == before
    assert "## 2. Logique" in pipeline.text("etl_rules/details/ETL-CHUNK-01.md")


def test_a_second_run_does_nothing_and_a_lost_page_comes_back(pipeline):
    assert not [task for task in pipeline.run("sync")["tasks_run"] if task.startswith("etl")]
    before = pipeline.artifacts()
    (pipeline.out / "etl_rules/details/ETL-VEC-01.md").unlink()
    (pipeline.out / MAPPING).unlink()
    pipeline.write("archmap/etl_rules/details/ETL-VEC-99.md", "an orphan")
    pipeline.run("sync")
    assert pipeline.artifacts() == before


def test_codes_survive_moves_and_are_never_reused(pipeline):
    before = codes(pipeline)
    (pipeline.root / "etl/steps.py").rename(pipeline.root / "etl/stages.py")
    pipeline.edit("etl/stages.py", "def clean_text", "def normalise_dates")
    pipeline.edit("main.py", "etl.steps", "etl.stages")
    clone = pipeline.copy(".cache")
    clone.run("full")
    del before["clean_text"]
    assert codes(clone) == before | {"normalise_dates": "ETL-PREP-02"}
    assert [rule["code"] for rule in clone.json(MAPPING)["retired"]] == ["ETL-PREP-01"]
    assert not (clone.out / "etl_rules/details/ETL-PREP-01.md").exists()


@pytest.fixture
def renumbered(pipeline):
    """Its codes are not those that a fresh start would give."""
    pipeline.edit("etl/steps.py", "def clean_text", "def clean_markup")
    pipeline.run()
    assert codes(pipeline)["clean_markup"] == "ETL-PREP-02"
    return pipeline


def test_codes_outlast_a_time_without_etl(renumbered):
    before = renumbered.artifacts()[MAPPING]
    renumbered.write("archmap.yaml", "etl: false")
    renumbered.run()
    assert [name for name in renumbered.artifacts() if name.startswith("etl_rules")] == [MAPPING]
    assert renumbered.json(MAPPING)["rules"] == []
    renumbered.write("archmap.yaml", "")
    renumbered.run()
    assert renumbered.artifacts()[MAPPING] == before


def test_doit_clean_keeps_the_codes(renumbered):
    before = codes(renumbered)
    doit = [sys.executable, "-m", "doit", "-f", CHECKOUT / "dodo.py"]
    subprocess.run([*doit, "clean", "--clean-all", f"project={renumbered.root}"], check=True, capture_output=True)
    assert [name for name in renumbered.artifacts() if name.startswith("etl_rules")] == [MAPPING]
    subprocess.run([*doit, f"project={renumbered.root}", "etl_rules:details"], check=True, capture_output=True)
    assert codes(renumbered) == before
    assert "Clean markup" in renumbered.text("etl_rules/details/ETL-PREP-02.md")


def test_a_damaged_mapping_is_kept_aside_and_its_codes_recovered(renumbered):
    before = codes(renumbered)
    renumbered.write(f"archmap/{MAPPING}", "<<<<<<< HEAD")
    assert "etl-damaged-codes" in renumbered.call().stderr
    assert renumbered.text(f"{MAPPING}.damaged-*") == "<<<<<<< HEAD"
    assert codes(renumbered) == before
    assert [rule["code"] for rule in renumbered.json(MAPPING)["retired"]] == ["ETL-PREP-01"]


@pytest.mark.parametrize(
    ("files", "is_etl"),
    [
        ("== app/clean.py\ndef clean(x): return x.strip()\n== tests/etl/test_a.py\n", False),
        ("== a/b/ETL/core/clean.py\ndef clean(x): return x.strip()", True),
        ("== app/clean.py\ndef clean(x): return x.strip()\n== etl_config/etl.yaml\n", True),
        ("== app/clean.py\ndef clean(x): return x.strip()\n== archmap.yaml\netl: [app/]", True),
        ("== app/clean.py\ndef clean(x): return x.strip()\n== archmap/ETL_Rule_Registry.YAML\n", True),
    ],
)
def test_what_makes_an_etl_project(project, files, is_etl):
    made = project(files)
    made.run()
    assert (made.out / "etl_rules").exists() == is_etl
    assert not is_etl or codes(made) == {"clean": "ETL-PREP-01"}


def test_an_edit_to_the_registry_alone_amends_and_adds_rules(pipeline):
    registry = """
        rules:
          - {code: etl-prep-01, name: Tidy, risk_level: 高, history: [{date: 2024-05-01, what: Began}]}
          - code: ETL-CHECK-01
            layer: consistency checks
            priority: p1
            src: [{file: steps.py, pattern: "record.name"}, {file: etl/steps.py, fn: gone}]
            params: [chunk, chunk.absent]
            depends: [ETL-CHUNK-01]
    """
    pipeline.write(REGISTRY, registry.replace("\n", "\r\n").encode("utf-16"))
    assert pipeline.run()["mode"] == "lite"
    found = rules(pipeline)
    assert (found["clean_text"]["name"], found["clean_text"]["priority"]) == ("Tidy", "P0")
    assert "2024-05-01 · Began" in pipeline.text("etl_rules/details/ETL-PREP-01.md")
    added = found["get_name"]
    assert [source["line"] for source in added["src"]] == [16, None]
    assert added["params"] == {"chunk.size": 500, "chunk.forgotten": 1, "chunk.absent": None}
    assert (added["depends"], pipeline.json(MAPPING)["summary"]["unresolved"]) == (["ETL-CHUNK-01"], 1)


def test_a_registry_code_with_a_source_goes_to_that_function(project):
    made = project(PIPELINE)
    made.write(REGISTRY, "rules: [{code: ETL-STORE-01, src: [{file: etl/steps.py, fn: TableSink.write_rows}]}]")
    made.run()
    assert (codes(made)["TableSink.write_rows"], codes(made)["Sink.save_all"]) == ("ETL-STORE-01", "ETL-STORE-02")


@pytest.mark.parametrize(
    ("key", "read", "use", "status"),
    [
        ("chunk.forgotten", "load_settings()", "range(overlap)", "aligned"),
        ("chunk.forgotten", "load_settings()", "nowhere", "unused"),
        ("chunk.size", "nowhere", "nowhere", "aligned"),
        ("chunk.gone", "load_settings()", "range(overlap)", "missing_from_yaml"),
        ("chunk.gone", "nowhere", "range(overlap)", "stale"),
    ],
)
def test_a_contract_settles_a_key(pipeline, key, read, use, status):
    fields = f'rule: ETL-VEC-01, file: chunking.yaml, key: {key}, code_file: etl/steps.py, read: "{read}", use: "{use}"'
    pipeline.write(REGISTRY, f"config_contracts: [{{{fields}}}]")
    pipeline.run()
    assert contract(pipeline)[key] == status
    assert key in rules(pipeline)["Embedder.run"]["params"]


@pytest.mark.parametrize(
    ("suffix", "text", "said"),
    [
        ("yaml", "rules: [{code: ETL-VEC-01, depends: [ETL-VEC-07]}]", ["ETL-VEC-01", "ETL-VEC-07"]),
        ("yaml", "rules: [{code: ETL-VEC-01, risk_level: huge}]", ["ETL-VEC-01", "huge"]),
        ("yaml", "rules: [{code: ETL-VEC-01, sumary: x}]", ["ETL-VEC-01", "Did you mean 'summary'"]),
        ("yaml", "rules: [{code: ETL-VEC-01}, {code: ETL-VEC-01}]", ["ETL-VEC-01", "two entries"]),
        ("yaml", "rules: [{code: ../../x, layer: VEC}]", ["rule 1", "../../X"]),
        ("yaml", "rules: [{name: x}]", ["rule 1", "no `code`"]),
        ("yaml", "rules: nothing", ["rules", "nothing"]),
        ("yaml", "rules:\n  - [", ["line 2"]),
        ("json", '{"config_contracts": [{"key": "a.b"}]}', ["a.b", "`file`"]),
        ("py", "import os\nRULES = [{'code': os.name}]", ["line 2", "not a literal"]),
    ],
)
def test_a_faulty_registry_is_named_and_changes_nothing(pipeline, suffix, text, said):
    pipeline.write(f"archmap/etl_rule_registry.{suffix}", text)
    pipeline.write("etl/more.py", "import main\ndef clean_more(text): return text.strip()")
    before = pipeline.artifacts()
    error = pipeline.call("sync", status=2).stderr
    assert all(part in error for part in said)
    assert pipeline.artifacts() == before
