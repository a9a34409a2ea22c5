"""Each case is a way of reading configuration: a YAML file, and the code that reads it."""

import textwrap

import pytest
from etl.keys import PRELUDE, STATUS, expected, statuses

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
    "every argument of a call that is modelled": (
        "{live_from: 1, live_to: 2, live_start: 3, live_label: 4, live_name: 5, live_default: 6, live_cast: 7, "
        "live_column: 8, dead_cast: 9, dead_copy: 10, a: {lost: 1}, lost_metric: 1}",
        """
        import copy, shutil, sqlalchemy, typing
        from tqdm import tqdm
        def run(rows):
            config = read()
            shutil.copy(config["live_from"], config["live_to"])
            for number, row in enumerate(tqdm(rows, config["live_label"]), start=config["live_start"]):
                setattr(row, config["live_name"], dict.get(row, "a", config["live_default"]))
            lib.go(typing.cast(int, config["live_cast"]), sqlalchemy.cast(config["live_column"], lib.Integer))
            typing.cast(int, config["dead_cast"]), copy.copy(config["dead_copy"])
            lib.go(type("Options", (), config["a"]).lost)
            lib.log({"rate": config["lost_metric"]})
        """,
    ),
    "a model's updated copy": (
        "{live: 1, dead: 2}",
        """
        from pydantic import BaseModel
        class Options(BaseModel):
            size: int = 0
            other: int = 0
        lib.go(Options().model_copy(update={"size": read()["live"], "other": read()["dead"]}).size)
        """,
    ),
    "subscripts, formats and handlers": (
        "{live_row: 1, live_column: 2, live_target: 3, live_digits: 4, live_error: 5, dead: 6}",
        """
        def run(frame):
            config = read()
            try:
                lib.go(frame.loc[config["live_row"], :], frame[[config["live_column"], "b"]])
                frame.loc[:, config["live_target"]] = f"{frame.total:.{config['live_digits']}f}"
            except getattr(lib, config["live_error"]):
                pass
        """,
    ),
    "values that only decide an order": (
        "{a: {live: 1}, b: {lost: 1}, dead: 2}",
        """
        config = read()
        lib.go(sorted(config["a"].items(), key=lambda pair: pair[1])[0][0], max(config["b"], key=config["b"].get))
        """,
    ),
    "sections flattened by a comprehension": (
        "{a: {live: 1}, b: {dead: 2}}",
        'lib.go({name: value for section in read().values() for name, value in section.items()}["live"])',
    ),
    "a variable in a pandas query": (
        "{live: 1, dead: 2}",
        """
        def run(frame):
            floor, ceiling = read()["live"], read()["dead"]
            return frame.query("price > @floor and price < ceiling")
        """,
    ),
    "arguments that a decorator may take": (
        "{lost_option: 1, lost_dispatched: 2, dead: 3, dead_named: 4}",
        """
        from functools import singledispatch
        @lib.task
        def step(ignored): ...
        @lib.task
        def other(**ignored): ...
        @singledispatch
        def convert(value, limit): ...
        step(read()["dead"], timeout=read()["lost_option"]), other(size=read()["dead_named"])
        convert(lib.value, read()["lost_dispatched"])
        """,
    ),
    "a validator of the raw mapping": (
        "{a: {live: 1, lost: 2}, b: {live: 1, dead: 2}}",
        """
        from pydantic import BaseModel, model_validator
        class Renaming(BaseModel):
            live: int
            @model_validator(mode="before")
            def rename(cls, given):
                return {"live": given["lost"]} | given
        class Plain(BaseModel):
            live: int
        lib.go(Renaming(**read()["a"]).live, Plain(**read()["b"]).live)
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
