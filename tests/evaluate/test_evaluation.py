"""The evaluator, seen through the paths of routes and the errors that reach them."""

import pytest

from archmap.lib.evaluate import limits
from archmap.lib.workers import CAN_FORK

APP = "from fastapi import APIRouter, FastAPI, HTTPException\napp = FastAPI()\ndef handler(): ...\n"


@pytest.mark.parametrize(
    "code, paths",
    [
        ('app.get("/%s/%d" % ("a", 1))(handler)', ["/a/1"]),
        ('app.get("/{}/{b}/{{id}}".format("a", b="c"))(handler)', ["/a/c/{id}"]),
        ('app.get("/".join(["", "a", "b/".strip("/").upper()]))(handler)', ["/a/B"]),
        ('for name in ("a", "b"):\n    app.get(f"/{name}")(handler)', ["/a", "/b"]),
        ('for name, n in {"a": 1, "b": 2}.items():\n    if n == 2:\n        app.get("/" + name)(handler)', ["/b"]),
        (
            'paths = ["/a"]\nif x:\n    paths.append("/b")\npaths += ["/c"]\n[app.get(p)(handler) for p in paths]',
            ["/a", "/b", "/c"],
        ),
        (
            'MANY = False\ndef p():\n    if MANY:\n        return "/org/a"\n    return "/a"\napp.get(p())(handler)',
            ["/a"],
        ),
        ('p = "/a"\napp.get(p)(handler)\np = "/b"', ["/a"]),
        ('import enum\nclass P(enum.Enum):\n    A = "/a"\napp.get(P.A.value)(handler)', ["/a"]),
        (
            'class S:\n    v = 2\n    @property\n    def p(self):\n        return f"/v{self.v}"\n'
            "app.get(S().p)(handler)",
            ["/v2"],
        ),
        ('def add(to, path="/a"):\n    to.get(path)(handler)\nadd(app)\nadd(app, path="/b")', ["/a", "/b"]),
        (
            'def page(path):\n    def decorate(f):\n        return app.get("/p" + path)(f)\n'
            '    return decorate\n@page("/a")\ndef a(): ...',
            ["/p/a"],
        ),
        (
            'def crud(name):\n    router = APIRouter()\n    @router.get(f"/{name}")\n'
            "    def read(): ...\n    return router\n"
            'app.include_router(crud("a"), prefix="/1")\napp.include_router(crud("b"), prefix="/2")',
            ["/1/a", "/2/b"],
        ),
        (
            "class Api:\n    def __init__(self, prefix):\n        self.router = APIRouter(prefix=prefix)\n"
            '        self.router.add_api_route("/x", self.read)\n    def read(self): ...\n'
            'app.include_router(Api("/a").router)',
            ["/a/x"],
        ),
    ],
)
def test_paths(project, code, paths):
    shop = project()
    shop.write("main.py", APP + code + "\n")
    index = shop.index()
    assert ([api["route"] for api in index["apis"]], index["unresolved"]) == (paths, [])


def test_names_pass_through_stars_and_import_cycles(project):
    routes = project("""
        == shop/__init__.py
        from fastapi import FastAPI
        from .names import *
        app = FastAPI()
        from . import views
        == shop/names.py
        from shop import *
        PATH = "/a"
        == shop/views.py
        from shop import PATH, app
        @app.get(PATH)
        def a(): ...
    """).routes()
    assert list(routes) == ["GET /a"]


@pytest.mark.parametrize("stars_tried", [0, 20])
def test_a_library_behind_a_later_star_hides_no_name_of_the_project(project, monkeypatch, stars_tried):
    monkeypatch.setattr(limits, "STARS_TRIED", stars_tried)
    shop = project("""
        == kit/__init__.py
        from .paths import *
        from .inner import *
        from .web import *
        from .hints import *
        == kit/paths.py
        PATH = "/a"
        == kit/inner/__init__.py
        == kit/inner/more.py
        PATH = "/b"
        == kit/web.py
        from fastapi import *
        == kit/hints.py
        from typing import *
        == main.py
        from kit import *
        app = FastAPI()
        @app.get(PATH)
        @app.get(more.PATH)
        def a(): ...
    """)
    assert sorted(shop.routes()) == ["GET /a", "GET /b"]
    shop.write("kit/hints.py", 'from typing import *\nPATH = "/c"\n')
    assert sorted(shop.routes()) == ["GET /b", "GET /c"]
    shop.write("kit/web.py", "")
    assert not shop.routes()


def test_calls_are_followed_through_objects_and_recursion(project):
    shop = project()
    shop.write(
        "main.py",
        APP
        + """
class Store:
    def load(self):
        raise HTTPException(404)
class Base:
    def check(self):
        raise HTTPException(403)
class Service(Base):
    def __init__(self, store):
        self.store = store
    def run(self):
        self.check()
        return self.store.load()
def fail(code):
    raise HTTPException(code)
def even(n):
    return odd(n - 1) if n else fail(400)
def odd(n):
    return even(n - 1)
@app.get("/a")
def a():
    return Service(Store()).run(), odd(3)
""",
    )
    assert shop.routes()["GET /a"]["error_codes"] == [400, 403, 404]


def test_an_edit_evaluates_only_the_files_that_rest_on_it(project, monkeypatch):
    from archmap.lib.evaluate import files

    shop = project("""
        == names.py
        def prefix():
            return "/a"
        def other():
            return 1
        == main.py
        from fastapi import FastAPI
        from names import prefix
        app = FastAPI()
        @app.get(prefix())
        def a(): ...
    """)
    shop.run()
    evaluated, file_notes = [], files.file_notes
    monkeypatch.setattr(files, "file_notes", lambda world, path: evaluated.append(path) or file_notes(world, path))
    shop.edit("names.py", "return 1", "x = 2\n    return x")
    shop.run()
    assert evaluated == ["names.py"]
    shop.edit("names.py", "/a", "/b")
    assert list(shop.routes()) == ["GET /b"]


def test_a_comment_in_a_function_evaluates_none_of_its_callers(project, monkeypatch):
    from archmap.lib.evaluate import files

    shop = project('== names.py\ndef prefix():\n    start = "/a"\n    return start\n')
    shop.write("main.py", APP + "import names\napp.get(names.prefix())(handler)\n")
    shop.run()
    evaluated, file_notes = [], files.file_notes
    monkeypatch.setattr(files, "file_notes", lambda world, path: evaluated.append(path) or file_notes(world, path))
    shop.write("names.py", 'def prefix():\n    # One\n    start = "/a"\n    # Two\n    return start\n    # Three\n')
    assert (list(shop.routes()), evaluated) == (["GET /a"], ["names.py"])


@pytest.mark.parametrize("lost", ["notes", "bases", "answers"])
def test_a_run_that_stopped_between_its_cached_files_leaves_no_stale_note(project, lost):
    shop = project('== names.py\nPATH = "/a"\n== other.py\nPATH = "/c"\n')
    shop.write("main.py", APP + "import names\napp.get(names.PATH)(handler)\n")
    shop.run()
    before = {path: path.read_bytes() for path in shop.out.glob(f".cache/{lost}.*")}
    assert before
    shop.edit("main.py", "import names", "import other as names")
    assert list(shop.routes()) == ["GET /c"]
    for path, content in before.items():
        path.write_bytes(content)
    shop.edit("main.py", "import other as names", "import names")
    assert list(shop.routes()) == ["GET /a"]


def test_a_file_that_gains_or_loses_its_code_is_seen_by_its_importers(project):
    shop = project("== names.py\n")
    shop.write("main.py", APP + "from names import PATH\napp.get(PATH)(handler)\n")
    assert not shop.routes()
    shop.write("names.py", 'PATH = "/a"\n')
    assert list(shop.routes()) == ["GET /a"]
    shop.write("names.py", "")
    assert not shop.routes()


def test_a_word_that_comes_or_goes_in_one_file_is_seen_by_a_rule_in_another(project):
    shop = project("""
        == db.ts
        export const plugins = [new Plain()]
        == marks.ts
        import { Kysely } from 'kysely'
        export const save = (db) => db.insertInto('tideMark').values(v)
    """)
    assert list(shop.stores()) == ["tideMark"]
    shop.edit("db.ts", "Plain", "CamelCasePlugin")
    assert list(shop.stores()) == ["tide_mark"]
    (shop.root / "db.ts").unlink()
    assert list(shop.stores()) == ["tideMark"]


def test_an_edit_loads_the_plugins_of_its_own_language_only(project, monkeypatch):
    from archmap.lib.plugins import registry

    shop = project("== a.py\nx = 1\n== b.js\nconst x = 1\n")
    shop.run()
    loaded, rules_of = [], registry.rules_of
    monkeypatch.setattr(registry, "rules_of", lambda plugins, of: loaded.append(of) or rules_of(plugins, of))
    shop.edit("a.py", "1", "2")
    shop.run()
    assert loaded == [registry.PYTHON]


def test_a_call_that_is_reached_at_several_depths_is_run_once(project, monkeypatch):
    from archmap.lib.evaluate import functions

    runs, run = [], functions._run
    monkeypatch.setattr(functions, "_run", lambda at, f, *given: runs.append(f.id) or run(at, f, *given))
    shop = project("""
        == main.py
        from fastapi import FastAPI
        def last(path): return path + "/x"
        def second(path): return last(path)
        def first(path): return second(path)
        def handler(): ...
        FastAPI().get(first("/a") + second("/a") + last("/a"))(handler)
    """)
    assert list(shop.routes()) == ["GET /a/x/a/x/a/x"]
    assert runs.count("main.py::last") == 2  # its summary, and for "/a"


def test_a_fault_in_a_rule_costs_one_file(project, monkeypatch):
    from archmap.lib.evaluate import files

    file_notes = files.file_notes
    monkeypatch.setattr(files, "file_notes", lambda world, path: 1 / 0 if path == "odd.py" else file_notes(world, path))
    shop = project("== odd.py\nx = 1\n")
    shop.write("main.py", APP + 'app.get("/a")(handler)\n')
    outcome = shop.run()
    assert (outcome["routes"], [warning.split()[0] for warning in outcome["warnings"]]) == (1, ["odd.py"])


@pytest.mark.skipif(not CAN_FORK, reason="files are evaluated in one process here")
def test_relays_of_workers_find_what_one_process_finds(project, monkeypatch):
    from archmap.lib.evaluate import files

    shop = project()
    shop.write("main.py", APP)
    for number in range(11):
        shop.write(f"m{number}.py", f'from main import app, handler\napp.get("/r{number}")(handler)\n')
    shop.run("full")
    alone = shop.artifacts()
    in_this_process, file_notes = [], files.file_notes
    monkeypatch.setattr(files, "file_notes", lambda w, path: in_this_process.append(path) or file_notes(w, path))
    monkeypatch.setattr(files, "core_count", lambda: 2)
    monkeypatch.setattr("archmap.lib.evaluate.limits.FILES_WORTH_A_POOL", 2)
    monkeypatch.setattr(files, "_FILES_A_WORKER", 2)
    assert (shop.run("full")["routes"], in_this_process) == (11, [])
    assert shop.artifacts() == alone


@pytest.mark.skipif(not CAN_FORK, reason="files are evaluated in one process here")
@pytest.mark.parametrize(("steps", "is_shared_out"), [(10, True), (10_000, False)])
def test_a_few_files_are_shared_out_if_they_took_long(project, monkeypatch, steps, is_shared_out):
    from archmap.lib.evaluate import files

    shop = project('== names.py\nBASE = "/a"\n')
    for name in ("one", "two"):
        shop.write(f"{name}.py", APP + f'from names import BASE\napp.get(BASE + "/{name}")(handler)\n')
    shop.run("full")
    in_this_process, file_notes = [], files.file_notes
    monkeypatch.setattr(files, "file_notes", lambda w, path: in_this_process.append(path) or file_notes(w, path))
    monkeypatch.setattr(files, "core_count", lambda: 2)
    monkeypatch.setattr("archmap.lib.background.core_count", lambda: 1)
    monkeypatch.setattr("archmap.lib.evaluate.limits.STEPS_WORTH_A_POOL", steps)
    shop.edit("names.py", "/a", "/b")
    assert sorted(shop.routes()) == ["GET /b/one", "GET /b/two"]
    assert in_this_process == ([] if is_shared_out else ["names.py", "one.py", "two.py"])
