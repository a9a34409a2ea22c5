"""Templates, data and loaded folders select the tests that use them, and only those."""

import pytest

PYTHON = "== pyproject.toml\n== tests/test_idle.py\ndef test_idle(): ...\n"
CALLS = "== tests/test_it.py\nfrom shop import use\ndef test_it(): use()\n"
NODE = '== package.json\n{}\n== test/idle.test.js\ntest("idle", () => {})\n'
REQUIRES = '== test/it.test.js\nrequire("../src/use")\n'


def python_use(body, more=""):
    return f"{PYTHON}{CALLS}== shop/__init__.py\ndef use(name):\n    {body}\n{more}"


def python_test(body, more=""):
    return f"{PYTHON}== tests/test_it.py\n{body}\ndef test_it(): ...\n{more}"


def node_use(body, more=""):
    return f"{NODE}{REQUIRES}== src/use.js\n{body}\n{more}"


RENDERS = 'render(request, "page.html")'
PAGE = "== shop/templates/page.html\n"
WAYS = {
    "percent": (python_use('render("mail/%s-subject.txt" % name)'), "shop/templates/mail/due-subject.txt"),
    "f-string": (python_use('render(f"mail/{name}.html")'), "shop/templates/mail/due.html"),
    "concatenation": (python_use('render("mail/" + name + ".html")'), "shop/templates/mail/due.html"),
    "jinja import": (python_use(RENDERS, PAGE + '{%- from "m/form.j2" import a %}'), "shop/templates/m/form.j2"),
    "jinja list": (python_use(RENDERS, PAGE + "{% include ['a.html', 'b.html'] %}"), "shop/templates/b.html"),
    "django add": (
        python_use(RENDERS, PAGE + '{% include "rows/"|add:kind|add:".html" %}'),
        "shop/templates/rows/a.html",
    ),
    "static": (python_use(RENDERS, PAGE + "{% static 'css/site.css' %}"), "shop/static/css/site.css"),
    "tag library": (python_use(RENDERS, PAGE + "{% load i18n money %}"), "shop/templatetags/money.py"),
    "inline template": (python_test("T = Template('{% include \"a.html\" %}')"), "shop/templates/a.html"),
    "os.path": (python_use('open(os.path.join(os.path.dirname(__file__), "data", name))'), "shop/data/a.bin"),
    "no suffix": (python_use('(Path(__file__).parent / "VERSION").read_text()'), "shop/VERSION"),
    "space": (python_use('open("price list.csv")'), "price list.csv"),
    "resources": (python_use('files("shop.data").joinpath(name)'), "shop/data/a.json"),
    "folder constant": (python_test('DATA = Path(__file__).parents[1] / "samples"'), "samples/deep/a.md"),
    "glob": (python_test('HERE = Path(__file__).parent\nCASES = HERE.glob("*.case")'), "tests/a.case"),
    "django fixture": (python_test('class T:\n    fixtures = ["users"]'), "shop/fixtures/users.json"),
    "syrupy": (python_test(""), "tests/__snapshots__/test_it.ambr"),
    "cassette": (python_test(""), "tests/cassettes/test_it/test_a.yaml"),
    "listed plug-in": (
        python_use('[load(p) for p in (Path(__file__).parent / "addons").iterdir()]'),
        "shop/addons/a.py",
    ),
    "flask-migrate": (python_test("from flask_migrate import upgrade"), "migrations/versions/a1.py"),
    "shell script": (python_test('run(["scripts/go.sh"])', "== scripts/go.sh\npython tools/job.py\n"), "tools/job.py"),
    "json settings": (python_use('open("jobs.json")', '== jobs.json\n{"run": "work.jobs:run"}'), "work/jobs.py"),
    "pug": (node_use('res.render("page")', "== views/page.pug\nextends ../views/base\n"), "views/base.pug"),
    "ejs": (node_use('res.render("page")', "== views/page.ejs\n<%- include('p/top', {a}) %>"), "views/p/top.ejs"),
    "handlebars": (node_use('reply.view("page.hbs")', "== views/page.hbs\n{{> top }}"), "views/partials/top.hbs"),
    "json import": (node_use('const rates = require("./rates")'), "src/rates.json"),
    "sass": (node_use('import "./a.scss"', '== src/a.scss\n@use "./theme";'), "src/_theme.scss"),
    "new URL": (node_use('readFileSync(new URL("../rates.csv", import.meta.url))'), "rates.csv"),
    "autoload": (node_use('app.register(autoload, { dir: path.join(__dirname, "addons") })'), "src/addons/a/b.js"),
    "own folder": (f"{NODE}{REQUIRES}== src/use/index.js\nfs.readdirSync(__dirname).map(load)\n", "src/use/a.js"),
    "joined require": (node_use('require(path.join(__dirname, "..", "tools", "x"))'), "tools/x.js"),
    "static folder": (node_use('app.use(express.static("public"))'), "public/a.css"),
    "jest snapshot": (node_use(""), "test/__snapshots__/it.test.js.snap"),
}


def selection_after(project, edited, content="x = 2\n"):
    if not (project.root / edited).exists():
        project.write(edited, "x = 1\n")
    project.run("diff")
    if content is None:
        (project.root / edited).unlink()
    else:
        project.write(edited, content)
    project.run("diff")
    return project.json("diff_impact.json")["test_selection"]


@pytest.mark.parametrize("way", WAYS)
def test_a_file_selects_its_user_and_not_the_idle_test(project, way):
    description, edited = WAYS[way]
    selection = selection_after(project(description), edited)
    assert (selection["selected"], selection["unplaced"]) in ((["tests/test_it.py"], []), (["test/it.test.js"], []))


@pytest.mark.parametrize("way", ["percent", "json import", "listed plug-in"])
def test_a_deleted_file_still_selects_its_user(project, way):
    description, edited = WAYS[way]
    assert len(selection_after(project(description), edited, None)["selected"]) == 1


def test_a_filter_reaches_the_templates_that_use_it(project):
    site = project(python_use(RENDERS, PAGE + "{{ 1|euros }}\n== text.py\n@app.template_filter()\ndef euros(n): ..."))
    edited = "@app.template_filter()\ndef euros(number): ..."
    assert selection_after(site, "text.py", edited)["reasons"] == {
        "tests/test_it.py": ["text.py", "shop/templates/page.html", "shop/__init__.py", "tests/test_it.py"]
    }


def test_data_that_is_read_on_import_reaches_every_test_that_loads_the_reader(project):
    shop = project(python_use("pass", 'def rates():\n    return open("rates.csv").read()\nRATES = rates()\n'))
    assert selection_after(shop, "rates.csv")["selected"] == ["tests/test_it.py"]


DOUBTS = {
    "a temporary folder of that name": (python_test('def f(tmp_path): tmp_path / "data"'), "shop/data/a.bin"),
    "a pattern that fits any file": (python_use('open(f"{name}.json")'), "shop/a.json"),
    "a list of what to ignore": (python_use('skip = ["assets/**"]'), "assets/a.bin"),
    "a linter that walks the tree": (python_test('ALL = Path(__file__).parents[1].rglob("*.py")'), "addon.py"),
    "the helper of an unknown plug-in": (python_test("", "== addon.py\nimport helper\n"), "helper.py"),
    "a layout that an unknown page extends": (
        python_use(RENDERS, PAGE + '{% extends "b.html" %}\n== shop/templates/404.html\n{% extends "b.html" %}'),
        "shop/templates/b.html",
    ),
    "a file that only an image copies": (python_test("", "== Dockerfile\nCOPY conf/a.conf .\n"), "conf/a.conf"),
    "Markdown among test data": (python_test(""), "tests/cases/first.md"),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_weak_evidence_does_not_place_a_file(project, doubt):
    description, edited = DOUBTS[doubt]
    selection = selection_after(project(description), edited)
    assert (len(selection["selected"]), selection["unplaced"]) == (2, [edited])


@pytest.mark.parametrize("edited", ["LICENSE", "docs/a.rst", "tests/README.md", ".editorconfig", "tools/launched.py"])
def test_prose_editor_settings_and_entry_points_select_nothing(project, edited):
    selection = selection_after(project(PYTHON + "== Makefile\ngo:\n\tpython -u tools/launched.py\n"), edited)
    assert (selection["selected"], selection["run_everything"]) == ([], False)


def test_a_deleted_test_is_not_unplaced(project):
    assert selection_after(project(python_test("")), "tests/test_it.py", None)["selected"] == []


MONOREPO = """
== package.json
{"workspaces": ["*"]}
== core/package.json
{"name": "@x/core"}
== core/core.test.js
== listed/package.json
{"name": "listed", "dependencies": {"@x/core": "*"}}
== listed/listed.test.js
== importing/package.json
{}
== importing/importing.test.js
import "../listed/index.js"
== listed/index.js
== apart/package.json
{}
== apart/apart.test.js
"""


@pytest.mark.parametrize(
    "edited, packages",
    [
        ("core/table.bin", ["core", "importing", "listed"]),
        ("apart/tsconfig.json", ["apart"]),
        ("yarn.lock", ["apart", "core", "importing", "listed"]),
    ],
)
def test_a_doubt_covers_its_package_and_those_that_depend_on_it(project, edited, packages):
    selection = selection_after(project(MONOREPO), edited, '{"a": 2}')
    assert sorted(selection["selected"]) == [f"{name}/{name}.test.js" for name in packages]


def test_triggers_narrow_a_manifest_and_an_idle_pattern_is_said(project):
    shop = project(MONOREPO + "== archmap.yaml\ntriggers: {yarn.lock: core/}\nalways_run: smoke/\n")
    assert selection_after(shop, "yarn.lock")["selected"] == ["core/core.test.js"]
    assert "matches no test: smoke/" in shop.call("diff").stderr


def test_other_line_endings_and_a_mark_are_no_change_to_a_watched_file(project):
    assert selection_after(project(PYTHON), "a.csv", b"\xef\xbb\xbfx = 1\r\n")["selected"] == []


def test_a_file_past_the_limit_of_size_is_still_watched(project, monkeypatch):
    for module in ("content", "scan"):
        monkeypatch.setattr(f"archmap.lib.source.{module}.MAX_READ_BYTES", 50)
    shop = project(PYTHON)
    shop.write("dump.sql", "-- filler\n" * 9)
    assert selection_after(shop, "dump.sql", "-- filler\n" * 8)["unplaced"] == ["dump.sql"]


def test_a_runner_gets_its_own_tests_and_the_rest_are_counted(project):
    done = project(PYTHON + NODE).call("diff", "--tests", "--runner", "pytest", "-z")
    assert done.stdout == "tests/test_idle.py\0" and "1 selected test file belongs to another runner" in done.stderr
