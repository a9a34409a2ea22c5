import pytest
from etl.keys import PRELUDE, expected, statuses


def test_values_are_followed_across_files_and_out_of_the_etl_folder(project):
    pipeline = project("""
        == conf/app.yaml
        {live: 1, live_web: 2, live_star: 3, dead: 4}
        == etl/__init__.py
        from .settings import *
        == etl/settings.py
        import os, yaml
        CONFIG = yaml.safe_load(open(os.path.join(os.path.dirname(__file__), "..", "conf", "app.yaml")))
        == etl/steps.py
        import etl.settings
        from . import CONFIG
        def run(lib):
            lib.go(etl.settings.CONFIG["live"], CONFIG["live_star"])
        == web/app.py
        from etl import settings
        def view(lib):
            lib.go(settings.CONFIG["live_web"])
        == tests/test_steps.py
        from etl import CONFIG
        def test_it():
            assert CONFIG["dead"]
    """)
    assert statuses(pipeline) == expected(["live", "live_web", "live_star", "dead"])


@pytest.mark.parametrize(
    ("path", "loaded"),
    [
        ("os.path.join(os.path.dirname(os.path.abspath(__file__)), 'etl.yaml')", "etl/etl.yaml"),
        ("Path(__file__).resolve().parents[1] / 'etl.yaml'", "etl.yaml"),
        ("Path(__file__).parent / '..' / 'etl.yaml'", "etl.yaml"),
    ],
)
def test_files_of_one_name_are_told_apart(project, path, loaded):
    pipeline = project("== etl.yaml\nsize: 1\n== etl/etl.yaml\nsize: 2\n")
    pipeline.write("etl/steps.py", f"import os, yaml\nfrom pathlib import Path\nexit(yaml.load(open({path}))['size'])")
    pipeline.run()
    items = pipeline.json("etl_rules/config_contract_report.json")["items"]
    assert [item["file"] for item in items if item["status"] == "aligned"] == [loaded]


def test_a_path_from_the_command_line_is_taken_to_be_the_one_that_the_code_names(project):
    pipeline = project("""
        == jobs/nightly.yaml
        {live: 1, dead: 2}
        == etl/main.py
        import argparse, yaml, lib
        parser = argparse.ArgumentParser()
        parser.add_argument("--config", default="jobs/nightly.yaml")
        lib.go(yaml.safe_load(open(parser.parse_args().config))["live"])
    """)
    assert statuses(pipeline) == expected(["live", "dead"])


def test_a_file_that_is_not_loaded_is_unused_only_if_nothing_could_load_it(project):
    pipeline = project("== etl_config/old.yaml\nsize: 1\n== etl/clean.py\nimport lib\n")
    assert statuses(pipeline) == {"size": "unused"}
    pipeline.write("etl/clean.py", "import lib\nlib.start('etl_config/old.yaml')\n")
    assert statuses(pipeline) == {"size": "unknown"}
    pipeline.write("etl/clean.py", "import hydra, lib\nhydra.main(config_name='old')(lib.go)\n")
    assert statuses(pipeline) == {"size": "unknown"}
    pipeline.write("etl/clean.py", "import sys, yaml\nyaml.safe_load(open(sys.argv[1]))\n")
    assert statuses(pipeline) == {"size": "unknown"}


def test_a_settings_module_that_nothing_imports_is_read_by_a_framework(project):
    pipeline = project("== etl/etl.yaml\n{lost: 1, dead: 2}\n")
    pipeline.write("etl/celeryconfig.py", PRELUDE + "broker_url = read()['lost']\n")
    assert statuses(pipeline) == expected(["lost", "dead"])


def test_an_analysis_that_runs_out_of_steps_calls_nothing_unused(project, monkeypatch):
    monkeypatch.setattr("archmap.lib.etl.flow.analysis._BASE_STEPS", -1000)
    pipeline = project("== etl/etl.yaml\nsize: 1\n")
    pipeline.write("etl/steps.py", PRELUDE + "lib.go(read()['size'])\n")
    assert statuses(pipeline) == {"size": "unknown"}


def test_code_that_does_not_parse_may_hold_the_read(project):
    pipeline = project("== etl/etl.yaml\nsize: 1\n")
    pipeline.write("etl/steps.py", PRELUDE + "config = read()\ndef broken(:\n")
    assert statuses(pipeline) == {"size": "unknown"}


def test_a_script_pipeline(project):
    pipeline = project("""
        == etl/etl.yaml
        chunk: {live: 1, live_default: 2, dead: 3}
        == etl/config.ts
        import fs from "node:fs";
        import path from "path";
        import yaml from "js-yaml";
        export const config = yaml.load(fs.readFileSync(path.join(__dirname, "etl.yaml"), "utf8"));
        == etl/chunk.ts
        import { config } from "./config";
        export class Chunker {
          constructor(private options: any) {}
          splitText(text: string) {
            const { live, live_default: overlap = 0 } = this.options;
            for (let at = 0; at < text.length; at += live) console.log(at);
            return text.slice(overlap, this.options.absent);
          }
        }
        export const chunker = new Chunker(config.chunk);
    """)
    assert statuses(pipeline) == expected(["chunk.live", "chunk.live_default", "chunk.dead", "chunk.absent"])
    (rule,) = pipeline.json("etl_rules/etl_rule_mapping.json")["rules"]
    assert (rule["layer"], rule["params"]) == ("CHUNK", {"chunk.live": 1, "chunk.live_default": 2})


def test_a_yaml_file_that_does_not_parse_is_a_warning_with_its_line(project):
    pipeline = project("== etl/etl.yaml\na: 1\nb: [\n")
    pipeline.write("etl/steps.py", PRELUDE + "lib.go(read()['a'])\n")
    assert "etl/etl.yaml:2" in pipeline.call().stderr
    assert statuses(pipeline) == {}
    assert "etl/etl.yaml:2" in pipeline.text("etl_rules/Rapport_*")


def test_aliases_that_multiply_are_refused(project):
    levels = "".join(f"l{n}: &l{n} {{a: *l{n - 1}, b: *l{n - 1}, c: *l{n - 1}}}\n" for n in range(1, 30))
    pipeline = project("== etl/etl.yaml\nl0: &l0 1\n" + levels)
    assert "etl-bad-yaml" in pipeline.call().stderr


def test_secrets_are_masked_wherever_they_stand(project):
    pipeline = project("""
        == etl/etl.yaml
        db: {password: hunter2, url: "postgresql://me:hunter2@host/db", odbc: "Server=a;PWD=hunter2"}
        credentials: {nested: hunter2}
        api_keys: [hunter2]
        env: [{name: DB_PASSWORD, value: hunter2}, {token: hunter2}]
        token: ${TOKEN}
        secret: ${SECRET:-hunter2}
        max_tokens: 512
        == etl/store.py
        def store_rows(db, rows, password="hunter2"):
            db.login("admin", "hunter2")
            db.write(
                rows, password, token="hunter2",
                headers={"Authorization": "Basic hunter2"}, auth=("admin", "hunter2"),
            )
    """)
    pipeline.run()
    assert not [name for name, content in pipeline.artifacts().items() if b"hunter2" in content]
    assert all(shown in pipeline.text("etl_rules/Tableau_*") for shown in ("${TOKEN}", "512"))


def test_a_script_passes_values_to_methods_of_its_own_arrays_and_objects(project):
    pipeline = project("""
        == etl/etl.yaml
        {live: 1, lost_member: 2, lost_surplus: 3, dead: 4}
        == etl/chunk.js
        const config = require("js-yaml").load(require("fs").readFileSync("etl/etl.yaml", "utf8"));
        const splitter = { size: config.lost_member, split(text) { return text.slice(this.size); } };
        function first() { return arguments[0]; }
        export function run(text) {
          const parts = [];
          parts.push(splitter.split(text), first(config.lost_surplus));
          process.send(parts.slice(0, config.live));
        }
    """)
    assert statuses(pipeline) == expected(["live", "lost_member", "lost_surplus", "dead"])
