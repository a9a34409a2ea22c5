"""Who can receive a file: what clouds its keys, and what does not."""

import pytest
from etl.keys import PRELUDE, expected, statuses

BY_ARGUMENT = """
    == etl/etl.yaml
    {live: 1, live_too: 2, dead: 3}
    == etl/steps.py
    import sys, yaml, lib
    def read():
        return yaml.safe_load(open(sys.argv[1]))
    lib.go(read()["live"], read()["live_too"])
"""
BYSTANDERS = {
    "front matter": "import lib, yaml\nlib.go(yaml.safe_load(lib.page().split('---')[1]))",
    "a match": "import lib, yaml\nlib.go(yaml.safe_load(lib.HEAD.match(lib.page()).group(1)))",
    "a server's answer": "import httpx, lib, yaml\nlib.go(yaml.safe_load(httpx.get(lib.url).content.decode()))",
    "an uncalled loader": "import yaml\ndef spare(path):\n    return yaml.safe_load(open(path))",
    "another kind of file": "import lib, yaml\ns = yaml.safe_load(lib.text())\nlib.go(s['paths'], s['info'], s)",
    "a module that is gone": "from .steps import read\nfrom .old import Job\nJob().start(read())",
    "a name that is gone": "from etl.steps import read, start\nstart(read())",
    "a class that was never imported": "from etl.steps import read\nFactory(read())",
    "a log line": "import logging\nfrom etl.steps import read\nlogging.info(f\"{read()['dead']} of {lib.n}\", read())",
}


@pytest.mark.parametrize("code", BYSTANDERS.values(), ids=BYSTANDERS)
def test_a_bystander_hides_no_dead_key(project, code):
    pipeline = project(BY_ARGUMENT)
    pipeline.write("etl/other.py", code + "\n")
    assert statuses(pipeline) == expected(["live", "live_too", "dead"])


UNSEEN = {
    "a shell script": ("run.sh", "split -l $(yq .cut.size etl/etl.yaml)"),
    "a notebook": ("try.ipynb", '{"source": ["from etl.steps import read\\n", "read()[\'cut\'][\'size\']"]}'),
    "another YAML file": ("dvc.yaml", "stages: {cut: {cmd: 'split -l ${cut.size}'}}"),
    "a path cut out of a text": ("etl/b.py", "import lib, yaml\nlib.go(yaml.load(open(lib.x.split('---')[0]))['cut'])"),
    "a generated module": ("etl/b.py", "from .steps import read\nfrom .job_pb2 import Job\nJob(read())"),
    "a name from a star": ("etl/b.py", "from lib import *\nfrom .steps import read\nFactory(read())"),
    "printed for a program": ("etl/b.py", "import json\nfrom .steps import read\nprint(json.dumps(read()['cut']))"),
    "arguments read from the stack": (
        "etl/b.py",
        "import lib\nfrom .steps import read\nclass Net(lib.Module):\n    def __init__(self, size):\n"
        "        self.save_hyperparameters()\nNet(**read()['cut'])",
    ),
    "an import that only `sys.path` explains": ("jobs/b.py", "import lib, steps\nlib.go(steps.read()['cut']['size'])"),
    "a logarithm": ("etl/b.py", "import lib\nfrom .steps import read\nlib.log(read()['cut']['size'])"),
    "a captioned print": ("etl/b.py", "from .steps import read\nprint('size', read()['cut']['size'])"),
    "a key given to code that is gone": (
        "etl/b.py",
        "from .steps import read\nfrom .old import f\nf(read()['cut']['size'])",
    ),
}


@pytest.mark.parametrize(("name", "text"), UNSEEN.values(), ids=UNSEEN)
def test_a_key_that_something_may_read_is_not_unused(project, name, text):
    pipeline = project("== etl/etl.yaml\n{live: 1, cut: {size: 2}}\n")
    pipeline.write("etl/steps.py", PRELUDE + "lib.go(read()['live'])\n")
    assert statuses(pipeline)["cut.size"] == "unused"
    pipeline.write(name, text + "\n")
    assert statuses(pipeline)["cut.size"] != "unused"


@pytest.mark.parametrize("code", ["lib.settings().size", "lib.settings().get('size')", "lib.scan('../etl_config/')"])
def test_a_file_that_no_code_is_seen_to_load_may_be_loaded_by_a_library(project, code):
    assert statuses(project(f"== etl_config/a.yaml\nsize: 1\n== etl/a.py\nimport lib\n{code}\n")) == {"size": "unknown"}


def test_a_step_that_registers_itself_is_followed(project):
    pipeline = project("""
        == etl/etl.yaml
        {live: 1, dead: 2}
        == etl/known.py
        STEPS = {"none": lambda rows, settings: rows}
        == etl/more/cut.py
        from etl.known import STEPS
        STEPS["cut"] = lambda rows, settings: rows[: settings["live"]]
    """)
    run = "import importlib\nfrom etl.known import STEPS\nimportlib.import_module(lib.name)\n"
    pipeline.write("etl/job.py", PRELUDE + run + "STEPS[lib.step](lib.rows, read())\n")
    assert statuses(pipeline) == expected(["live", "dead"])


def test_an_object_that_an_uncalled_factory_makes_from_declared_settings_is_used(project):
    pipeline = project("""
        == etl/etl.yaml
        {live: 1, dead: 2}
        == etl/cutter.py
        class Cutter:
            def __init__(self, size):
                self.size = size
            @classmethod
            def of(cls, settings: "Settings"):
                return cls(settings.live)
            def cut(self, rows):
                return rows[: self.size]
        Cutter(3).cut(input())
    """)
    pipeline.write("etl/job.py", PRELUDE + "class Settings:\n    live: int\n    dead: int\nSettings(**read())\n")
    assert statuses(pipeline) == expected(["live", "dead"])


@pytest.mark.parametrize("example", ["app.example.yaml", "app.yaml.dist", "sample_app.yaml"])
def test_an_example_stands_for_a_file_only_while_that_is_absent(project, example):
    pipeline = project("== etl/a.py\nimport lib, yaml\nlib.go(yaml.safe_load(open('conf/app.yaml'))['live'])\n")
    pipeline.write(f"conf/{example}", "{live: 1, dead: 2}")
    assert statuses(pipeline) == expected(["live", "dead"])
    pipeline.write("conf/app.yaml", "{live: 1}")
    assert statuses(pipeline) == expected(["live"])


def test_a_module_of_a_shared_namespace_is_not_gone(project):
    pipeline = project("== acme/etl/etl.yaml\nlost: 1\n")
    pipeline.write("acme/etl/conf.py", PRELUDE)
    pipeline.write("job.py", "from acme.etl.conf import read\nfrom acme.shared import start\nstart(read())\n")
    assert statuses(pipeline) == expected(["lost"])
