"""The evaluator's budgets: what is left out is said, and is the same whatever was evaluated before."""

import random

import pytest

from archmap.lib.evaluate import files, functions, limits, modules

APP = "from fastapi import FastAPI\napp = FastAPI()\ndef handler(): ...\n"


def chain(length):
    return 'def p0():\n    return "/a"\n' + "".join(f"def p{n}():\n    return p{n - 1}()\n" for n in range(1, length))


def limited(index):
    return [problem.get("file") for problem in index["unresolved"] if problem["slug"] == "evaluation-limit"]


def tangle(chance):
    """Modules whose functions, classes and constants use one another at random, cycles included."""

    def use():
        module, number = f"m{chance.randrange(6)}", chance.randrange(3)
        return chance.choice(
            [
                f"{module}.f{number}(x)",
                f'{module}.f{number}("/{number}")',
                f"{module}.C(x).get()",
                f"{module}.C('/c').path",
                f"{module}.make(x)()",
                f"{module}.NAME",
                *[f'"/{module}"'] * 4,
            ]
        )

    return {
        f"m{number}.py": "import m0, m1, m2, m3, m4, m5\nfrom main import app, handler\nx = '/x'\n"
        + f"NAME = {use()}\n"
        + "".join(f"def f{n}(x):\n    y = {use()}\n    return y + {use()}\n" for n in range(3))
        + f"def make(x):\n    return lambda: {use()}\n"
        + f"class C:\n    def __init__(self, x):\n        self.path = {use()}\n"
        + f"    def get(self):\n        return self.path + {use()}\n"
        + "".join(f"app.get({use()})(handler)\n" for _ in range(3))
        for number in range(6)
    }


@pytest.mark.parametrize("seed", range(5))
def test_a_file_gets_the_same_whatever_was_evaluated_before(project, monkeypatch, seed):
    chance, shop, evaluate_files, compared = random.Random(seed), project(), files.evaluate_files, []

    def comparing(world, paths, advance, in_pool):
        def evaluated(*order):
            world.forget()
            world.shallow.forget()
            return evaluate_files(world, order, advance, in_pool=in_pool)

        for steps, nesting in [
            *[(10**6, 100)] * 3,
            *((chance.randrange(20, 900), chance.randrange(4, 30)) for _ in range(6)),
        ]:
            monkeypatch.setattr(limits, "FILE_STEPS", steps)
            monkeypatch.setattr(limits, "RESERVE_STEPS", steps // 2)
            monkeypatch.setattr(limits, "NESTING", nesting)
            monkeypatch.setattr(limits, "CYCLE_RESULTS", chance.choice([2, 5, 12, 100]))
            alone = {path: evaluated(path)[path] for path in paths}
            compared.extend(evaluated(*chance.sample(paths, len(paths))) == alone for _ in range(3))
        return evaluate_files(world, paths, advance, in_pool=in_pool)

    monkeypatch.setattr(files, "evaluate_files", comparing)
    for name, text in (tangle(chance) | {"main.py": APP}).items():
        shop.write(name, text)
    shop.run("full")
    assert compared == [True] * 27


@pytest.mark.parametrize("seed", range(3))
def test_sync_equals_full_under_tiny_limits(project, monkeypatch, seed):
    chance, shop = random.Random(seed), project()
    monkeypatch.setattr(limits, "FILE_STEPS", 150)
    monkeypatch.setattr(limits, "RESERVE_STEPS", 100)
    monkeypatch.setattr(limits, "NESTING", 9)
    monkeypatch.setattr(limits, "REMEMBERED_STEPS", 1500)
    for name, text in (tangle(chance) | {"main.py": APP}).items():
        shop.write(name, text)
    shop.run("full")
    for _ in range(2):
        shop.write(*chance.choice(list(tangle(chance).items())))
        synced, fresh = shop.index(), shop.copy("archmap").index()
        assert limited(synced)
        assert (synced["apis"], synced["unresolved"]) == (fresh["apis"], fresh["unresolved"])


def test_a_file_over_its_budget_keeps_its_own_routes_and_says_so(project, monkeypatch):
    monkeypatch.setattr(limits, "FILE_STEPS", 100)
    shop = project()
    shop.write("names.py", chain(60))
    shop.write("main.py", APP + 'import names\nnames.x = names.p59()\n@app.get("/last")\ndef last(): ...\n')
    assert "main.py" in [warning.split()[0] for warning in shop.run()["warnings"]]
    assert (list(shop.routes()), limited(shop.index())) == (["GET /last"], ["main.py", "names.py"])
    assert "too much work" in shop.text("09_*")


def test_a_tangle_is_not_computed_again_for_each_file_that_leads_into_it(project, monkeypatch):
    runs, run = [], functions._run
    monkeypatch.setattr(functions, "_run", lambda *given: runs.append(1) or run(*given))
    shop, size = project(), 90
    parts = "".join(f"def f{n}():\n    return hub()\n" for n in range(size))
    shop.write("vast.py", f"def hub():\n    return [{', '.join(f'f{n}()' for n in range(size))}]\n{parts}")
    shop.write("paths.py", 'import vast\ndef under(prefix):\n    vast.x = vast.hub()\n    return prefix + "/last"\n')
    for n in range(size):
        shop.write(f"user{n}.py", f"import vast\nx = vast.hub()\ny = vast.f{n}()\n")
    shop.write("main.py", APP + 'import paths\n@app.get(paths.under("/v1"))\ndef last(): ...\n')
    assert (list(shop.routes()), limited(shop.index())) == (["GET /v1/last"], [None])
    assert len(runs) < 10 * size
    assert [warning[:14] for warning in shop.run("full")["warnings"]] == ["Many functions"]


def test_a_file_that_leads_into_a_tangle_still_follows_a_route_through_helpers(project):
    shop, size = project(), 90
    parts = "".join(f"def f{n}():\n    return hub()\n" for n in range(size))
    shop.write("vast.py", f"def hub():\n    return [{', '.join(f'f{n}()' for n in range(size))}]\n{parts}")
    shop.add("""
        == main.py
        import vast
        from flask import Flask
        def show(): return vast.hub()
        def add(app, path): app.add_url_rule(path, view_func=show)
        def add_under(app, prefix): add(app, prefix + "/last")
        def register(app): add_under(app, "/v1")
        def create_app():
            app = Flask(__name__)
            register(app)
            return app
    """)
    assert (list(shop.routes()), limited(shop.index())) == (["GET /v1/last"], [None])


def test_a_large_library_is_evaluated_shallowly_and_says_so(project, monkeypatch):
    monkeypatch.setattr(limits, "LARGE_PROJECT_BYTES", 0)
    shop = project("""
        == static/loader.js
        define(["a"], (a) => a)
        == store.py
        import reactions
        def clear(db, query):
            db.execute(query)
        def reset(db):
            clear(db, "DELETE FROM loans")
    """)
    assert "only a few levels deep" in " ".join(shop.run()["warnings"])
    assert list(shop.stores()) == ["loans"]
    shop.write("main.py", APP)
    assert not limited(shop.index())


def test_a_long_chain_of_deep_expressions_is_cut_and_said(project):
    shop = project()
    shop.write("a.py", chain(200).replace("return ", "return " + "str(" * 80).replace("()\n", "()" + ")" * 80 + "\n"))
    shop.edit("a.py", '"/a"', '"/a"' + ")" * 80)
    shop.write("main.py", APP + "import a\napp.get(a.p100())(handler)\n")
    shop.write("more.py", "import a\na.x = a.p199()\n")
    assert (list(shop.routes()), limited(shop.index())) == (["GET /a"], ["more.py"])


def test_collections_that_double_stay_bounded(project):
    shop = project()
    shop.write("main.py", APP + 'a = ["/a"]\n' + "a.extend(a)\na = [*a, *a]\n" * 40 + "app.get(a[0])(handler)\n")
    assert list(shop.routes()) == ["GET /a"]


def test_many_star_imports_are_not_tried_for_each_name(project, monkeypatch):
    shop, size, tried, member = project(), 40, [], modules.member
    shop.write("kit/__init__.py", "".join(f"from .m{n} import *\n" for n in range(size)))
    for n in range(size):
        shop.write(f"kit/m{n}.py", f'from typing import *\nP{n} = "/p{n}"\n')
    shop.write("main.py", APP + "from kit import *\n" + "".join(f"app.get(P{n})(handler)\n" for n in range(size)))
    monkeypatch.setattr(limits, "FILES_WORTH_A_POOL", 1000)
    monkeypatch.setattr(modules, "member", lambda *given, **named: tried.append(given) or member(*given, **named))
    assert len(shop.routes()) == size
    assert size <= len(tried) < 4 * size


def test_a_name_that_moves_behind_star_exports_is_followed(project):
    shop = project("""
        == kit/index.ts
        export * from './a'
        export * from './deep'
        == kit/deep.ts
        export * from './index'
        export * from './b'
        == kit/a.ts
        export const OTHER = '/other'
        == kit/b.ts
        export const LATER = '/later'
        == main.ts
        import express from 'express'
        import { PATH } from './kit'
        express().get(PATH, (req, res) => res.send(1))
    """)
    assert not shop.routes()
    shop.edit("kit/a.ts", "OTHER", "PATH")
    assert list(shop.routes()) == ["GET /other"]
    shop.edit("kit/b.ts", "LATER", "PATH")
    assert list(shop.routes()) == ["GET /later"]


def test_a_large_table_of_functions_is_noted_though_not_run(project):
    jobs = "".join(f"def job{n}(db):\n    db.execute('DELETE FROM t{n}')\n" for n in range(12))
    table = ", ".join(f"'{n}': job{n}" for n in range(12))
    shop = project(
        f"== main.py\n{APP}{jobs}JOBS = {{{table}}}\n@app.get('/run')\ndef run(name, db):\n    JOBS[name](db)\n"
    )
    assert len(shop.routes()["GET /run"]["storages"]) == 12
