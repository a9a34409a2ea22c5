"""Each case is a way of reading configuration. A key's name says its status: live, dead, lost or absent."""

import textwrap

import pytest

STATUS = {"live": "aligned", "dead": "unused", "lost": "unknown", "absent": "missing_from_yaml"}
PRELUDE = """\
import os, yaml, lib
from pathlib import Path

def read():
    with open(Path(__file__).parent / "etl.yaml") as file:
        return yaml.safe_load(file)

"""
CASES = {
    "variables and get chains": (
        "a: {live: 1, dead: 2, b: {live: 3}}\ndead: 4",
        """
        def run():
            section = read().get("a", {})
            lib.go(section["live"], section.get("b", {}).get("live"), section.get("c", {}).get("absent", 1))
        """,
    ),
    "a name that merely matches": (
        "a: {dead: 1}\nlive: 2",
        """
        def run(options, dead=3):
            lib.go(options["a"]["dead"], {"dead": 1}["dead"], dead, read()["live"])
        """,
    ),
    "read and dropped": (
        "{live: 1, dead_stored: 2, dead_scaled: 3, dead_overwritten: 4, dead_ignored: 5}",
        """
        class Step:
            def __init__(self, config):
                self.size, self.other = int(config["live"]), config["dead_stored"]
                self.delay = 1.0 / config.get("dead_scaled", 10)
            def work(self, limit, unused):
                limit = 10
                lib.go(self.size, limit)
        def run():
            config = read()
            Step(config).work(config["dead_overwritten"], unused=config["dead_ignored"])
        """,
    ),
    "instances are told apart": (
        "a: {live: 1, dead: 2}\nb: {live_too: 1, dead: 3}",
        """
        class Holder:
            def __init__(self, values):
                self.values = values
        def run():
            first, second = Holder(read()["a"]), Holder(read()["b"])
            lib.go(first.values["live"], second.values["live_too"])
        """,
    ),
    "subclasses and properties": (
        "{live: 1, live_base: 2, dead: 3}",
        """
        class Base:
            def __init__(self, config, **extra):
                self._config = config
            @property
            def size(self):
                return self._config["live_base"]
            @property
            def forgotten(self):
                return self._config["dead"]
            def run(self):
                self.step()
        class Child(Base):
            def __init__(self, *args, **kwargs):
                super().__init__(*args, **kwargs)
            def step(self):
                lib.go(self._config["live"], self.size)
        Child(read()).run()
        """,
    ),
    "splats": (
        "mine: {live: 1, dead: 2}\ntheirs: {live_host: h, live_port: 1}\nrest: {live: 1, dead: 2}",
        """
        def step(live, dead):
            lib.go(live)
        def loose(**options):
            lib.go(options["live"])
        step(**read()["mine"])
        lib.Client(**read()["theirs"])
        loose(**{**read()["rest"], "more": 1})
        """,
    ),
    "loops": (
        "sources: {a: {live: 1, dead: 2}, b: {live: 3}}\nlive_list: [{x: 1}]\nnamed: {live_a: 1, live_b: 2, dead: 3}",
        """
        def run():
            config = read()
            for name, source in config["sources"].items():
                lib.go(name, source["live"])
            for entry in config["live_list"]:
                lib.go(entry["x"])
            return [lib.go(config["named"][key]) for key in ("live_a", "live_b")]
        """,
    ),
    "computed names": (
        "limits: {lost_a: 1, lost_b: 2}\nby: {x: {lost: 1, dead: 2}}\ndead: 3\nsizes: {lost_size: 1, dead: 1}",
        """
        def run(kind):
            config = read()
            lib.go(config["limits"][kind], config["by"][kind]["lost"], config["sizes"][f"{kind}_size"])
        """,
    ),
    "a whole mapping goes away": (
        "plugin: {lost: 1}\nlogging: {live: 1}\nshown: {dead: 1}",
        """
        def run(plugin):
            config = read()
            plugin.start(config["plugin"])
            lib.configure(config["logging"])
            print(f"configuration: {config}")
        """,
    ),
    "the whole file goes away": ("{lost: 1, a: {lost: 2}}", "lib.render(read())"),
    "an object goes away": (
        "{lost: 1}",
        """
        class Holder:
            def __init__(self):
                self.config = read()
        lib.register(Holder())
        """,
    ),
    "a dotted getter on a singleton": (
        "a: {b: {live: 1, dead: 2}}\ndead: 1\nlive: 2",
        """
        class Config:
            _instance = None
            def __new__(cls):
                if cls._instance is None:
                    cls._instance = super().__new__(cls)
                    cls._instance.data = read()
                return cls._instance
            def get(self, path, default=None):
                value = self.data
                for part in path.split("."):
                    if isinstance(value, dict) and part in value:
                        value = value[part]
                    else:
                        return default
                return value
            def everything(self):
                return self.data
        def run():
            lib.go(Config().get("a.b.live"), Config().get("live"), Config().get("a.absent", 1))
        """,
    ),
    "a getter that takes several names": (
        "a: {live: 1, dead: 2}",
        """
        from functools import reduce
        _cache = None
        def config():
            global _cache
            if _cache is None:
                _cache = read()
            return _cache
        def setting(*names):
            node = config()
            for name in names:
                node = node.get(name, {})
            return node
        def run():
            lib.go(setting("a", "live"))
        """,
    ),
    "dataclasses": (
        "chunk: {live: 1, dead: 2}\nlive_direct: 1\ndead_direct: 2",
        """
        from dataclasses import dataclass
        @dataclass
        class Chunking:
            live: int
            dead: int
            absent: int = 3
            never_read: int = 4
        @dataclass
        class Pair:
            first: int
            second: int
            @classmethod
            def from_dict(cls, data):
                return cls(data["live_direct"], second=data["dead_direct"])
        def run():
            chunking = Chunking(**read()["chunk"])
            lib.go(chunking.live, chunking.absent, Pair.from_dict(read()).first)
        """,
    ),
    "nested pydantic models": (
        "db: {live: 1, live-alias: 2, dead: 3}\nsinks: {a: {live: 1, dead: 2}}\ndead: 1",
        """
        from pydantic import BaseModel, Field
        class Db(BaseModel):
            live: int
            renamed: int = Field(alias="live-alias")
            dead: int
            def url(self):
                return f"db://{self.live}"
        class Sink(BaseModel):
            live: int
            dead: int
        class Settings(BaseModel):
            db: Db | None
            sinks: dict[str, Sink]
        def settings():
            return Settings.model_validate(read())
        def run():
            lib.go(settings().db.url(), settings().db.renamed)
            for sink in settings().sinks.values():
                lib.go(sink.live)
        """,
    ),
    "variables expanded and defaults merged": (
        "a: {live: '${HOST}', dead: '${PORT}'}",
        """
        def expand(node):
            if isinstance(node, dict):
                return {key: expand(value) for key, value in node.items()}
            return os.path.expandvars(node) if node.startswith("$") else node
        def deep_merge(base, other):
            for key, value in other.items():
                base[key] = deep_merge(base.get(key, {}), value) if isinstance(value, dict) else value
        def run():
            config = {"a": {"absent": 1}}
            deep_merge(config, expand(read()))
            lib.go(config["a"]["live"], config["a"]["absent"])
        """,
    ),
    "attributes set in a loop": (
        "{live: 1, dead: 2}",
        """
        class Settings:
            def __init__(self, values):
                for name, value in values.items():
                    setattr(self, name, value)
        lib.go(Settings(read()).live)
        """,
    ),
    "callbacks, closures and decorators": (
        "{live_a: 1, live_b: 2, live_c: 3, live_d: 4, live_e: 5, dead: 6}",
        """
        import functools
        CONFIG = read()
        def configured(step):
            @functools.wraps(step)
            def wrapper(*args, **kwargs):
                return step(*args, config=CONFIG, **kwargs)
            return wrapper
        @configured
        def first(data, config):
            lib.go(config["live_a"])
        def second(config, data=None):
            lib.go(config["live_b"])
        def third(config):
            lib.go(config["live_c"])
        @lib.retry(times=CONFIG["live_d"])
        def run(pool):
            first([])
            pool.submit(second, CONFIG)
            pool.map(functools.partial(third, CONFIG), [])
            pool.later(lambda: lib.go(CONFIG["live_e"]))
        """,
    ),
    "a registry of classes": (
        "{live: 1, live_kind: a, dead: 2}",
        """
        class A:
            def __init__(self, config):
                self.config = config
            def run(self):
                lib.go(self.config["live"])
        STEPS = {"a": A}
        def run():
            config = read()
            STEPS[config["live_kind"]](config).run()
        """,
    ),
    "early exits": (
        "{live_break: 1, live_finally: 2, live_except: 3}",
        """
        def run(items):
            for item in items:
                if item:
                    chosen = read()["live_break"]
                    break
                chosen = None
            try:
                held = read()["live_except"]
                held = lib.go(chosen)
                return held
            except OSError:
                return lib.go(held)
            finally:
                lib.go(read()["live_finally"])
        """,
    ),
    "conditions, slices and results": (
        "{live_if: true, live_slice: 2, live_compared: 3, live_returned: 4, live_while: 5, live_in: [a]}",
        """
        def run(text):
            config = read()
            if not config["live_if"] or text in config["live_in"]:
                return text[: config["live_slice"]]
            while config["live_while"]:
                pass
            return len(text) > config["live_compared"], config["live_returned"] * 2
        """,
    ),
    "match, class bodies and annotations": (
        "{live_mode: a, live_got: b, lost_retries: 1, live_keyword: 2, live_limit: 3, dead: 4}",
        """
        CONFIG = read()
        class Task(lib.Task, queue=CONFIG["live_keyword"]):
            retries = CONFIG["lost_retries"]
        def run(size: lib.Annotated[int, lib.Field(le=CONFIG["live_limit"])]):
            match CONFIG["live_mode"]:
                case "a":
                    lib.go(size)
            match CONFIG.get("live_got"):
                case "b":
                    lib.go(size)
        """,
    ),
    "a getter made with reduce": (
        "a: {live: 1, dead: 2}",
        """
        from functools import reduce
        def setting(path):
            return reduce(lambda node, name: node[name], path.split("."), read())
        lib.go(setting("a.live"))
        """,
    ),
    "a class that wraps every level": (
        "a: {b: {live: 1, dead: 2}}",
        """
        class Node:
            def __init__(self, values):
                for name, value in values.items():
                    setattr(self, name, Node(value) if isinstance(value, dict) else value)
        lib.go(Node(read()).a.b.live)
        """,
    ),
    "format takes the fields that it names": (
        "{live: 1, lost: 2}",
        'lib.go("db://{live}".format(**read()))',
    ),
    "a second load, whose path is unknown": (
        "{live: 1, lost: 2, dead: 3}",
        """
        def anything(path):
            return yaml.safe_load(open(path))
        def main(arguments):
            lib.go(read()["live"], yaml.safe_load(open(arguments.path))["lost"])
        """,
    ),
    "pydantic-settings": (
        "{live: 1, dead: 2}",
        """
        from pydantic_settings import BaseSettings, SettingsConfigDict
        class Settings(BaseSettings):
            model_config = SettingsConfigDict(yaml_file="etl.yaml")
            live: int
            dead: int
        lib.go(Settings().live)
        """,
    ),
    "anchors, merge keys, tags and several documents": (
        "base: &base {live: 1, dead: !env X}\nchild:\n  <<: *base\n---\nlive_second: 2\nlost: x\nlive_url: ${lost}/a",
        'lib.go(read()["child"]["live"], read()["live_second"], read()["live_url"])',
    ),
}


def statuses(pipeline):
    pipeline.run("sync")
    items = pipeline.json("etl_rules/config_contract_report.json")["items"]
    return {item["key"]: item["status"] for item in items if item["status"] != "stale"}


def expected(keys):
    return {key: next(STATUS[word] for word in STATUS if key.rpartition(".")[2].startswith(word)) for key in keys}


@pytest.mark.parametrize("case", CASES)
def test_each_key_gets_the_status_that_its_name_says(project, case):
    settings, code = CASES[case]
    pipeline = project()
    pipeline.write("etl/etl.yaml", settings)
    pipeline.write("etl/steps.py", (PRELUDE if "read()" in code else "import lib") + textwrap.dedent(code))
    found = statuses(pipeline)
    assert found == expected(found)
    assert sum(settings.count(word) for word in STATUS) - settings.count("${lost") <= len(found)
    assert ("absent" in code) == ("missing_from_yaml" in found.values())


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
    pipeline.write("etl/clean.py", "import hydra\nhydra.main(config_name='old')\n")
    assert statuses(pipeline) == {"size": "unknown"}
    pipeline.write("etl/clean.py", "import sys, yaml\nyaml.safe_load(open(sys.argv[1]))\n")
    assert statuses(pipeline) == {"size": "unknown"}


def test_a_settings_module_that_nothing_imports_is_read_by_a_framework(project):
    pipeline = project("== etl/etl.yaml\n{lost: 1, dead: 2}\n")
    pipeline.write("etl/celeryconfig.py", PRELUDE + "broker_url = read()['lost']\n")
    assert statuses(pipeline) == expected(["lost", "dead"])


def test_an_analysis_that_runs_out_of_steps_calls_nothing_unused(project, monkeypatch):
    monkeypatch.setattr("archmap.lib.etl.flow.heap.BASE_STEPS", -1000)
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
    assert "etl/etl.yaml:3" in pipeline.call().stderr
    assert statuses(pipeline) == {}
    assert "etl/etl.yaml:3" in pipeline.text("etl_rules/Rapport_*")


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
