"""--list unused never names what is in use."""

import pytest

MAIN = "== main.py\nimport lib\n"


def unused(project):
    return [item["id"].partition("::")[2] for item in project.run("--list", "unused")["items"]]


def test_functions_classes_and_methods(project):
    found = unused(
        project("""
        == main.py
        import other
        from lib import Kept
        Kept().used(other.twin())
        == other.py
        def twin(): ...
        == lib.py
        def twin(): ...
        class Dropped:
            def inner(self): ...
        class Kept:
            def used(self): ...
            def spare(self): ...
            def __repr__(self): ...
        == README.md
        Dropped is documented.
    """)
    )
    assert found == ["twin", "Dropped", "Kept.spare"]


@pytest.mark.parametrize(
    "use",
    [
        "== tests/test_a.py\nfrom lib import job\ndef test(): job()\n",
        "== b.py\nimport lib\ngetattr(lib, 'j' + 'ob')()\n",
        "== b.py\nimport lib\nregister(lib)\n",
        "== b.py\nfrom lib import *\njob()\n",
        "== b.py\nTARGET = 'lib.job'\n",
        "== b.py\nimport importlib\nimportlib.import_module('lib')\n",
        "== b.py\ndef broken(:\n    job()\n",
        "== serverless.yml\nhandler: lib.job\n",
        "== pyproject.toml\n[project.scripts]\nrun = 'lib:job'\n",
        "== templates/a.html\n{{ job() }}\n",
        "== pkg/__init__.py\nfrom lib import job\n",
    ],
)
def test_any_sign_of_use_spares_a_function(project, use):
    shop = project(MAIN + "== lib.py\ndef job(): ...\n")
    assert unused(shop) == ["job"]
    assert "job" not in unused(shop.add(use))


@pytest.mark.parametrize(
    "source",
    [
        "from somewhere import hook\n@hook\ndef job(): ...\n",
        "from celery import shared_task\n@shared_task\ndef job(): ...\n",
        "from somewhere import Base\nclass Job(Base):\n    def job(self): ...\n",
        "import somewhere\nclass Job:\n    def job(self): ...\nsomewhere.run(Job())\n",
        "class Job:\n    def do_job(self): ...\n    def run(self, n): getattr(self, f'do_{n}')()\nJob().run(1)\n",
        "class All:\n    def __init_subclass__(cls): ...\nclass Job(All): ...\n",
    ],
)
def test_what_a_library_or_a_computed_name_may_call_is_spared(project, source):
    assert unused(project(f"{MAIN}== lib.py\n{source}")) == []


def test_a_module_that_is_handed_on_is_not_judged_and_says_so(project):
    outcome = project(f"{MAIN}register(lib)\n== lib.py\ndef job(): ...\n").run("--list", "unused")
    assert (outcome["items"], list(outcome["withheld"])) == ([], ["whole-file"])


def test_a_css_selector_loads_no_file(project):
    web = project("== a.js\nimport './b';\nclosest(`.${name}`);\n== b.js\nexport function spare() {}\n")
    assert unused(web) == ["spare"]


def test_scripts_and_what_is_withheld(project):
    web = project("""
        == src/index.ts
        export * from "./offered";
        import { Page } from "./page";
        new Page();
        == src/offered.ts
        export function forOthers() {}
        == src/page.ts
        export function spare() {}
        export class Page implements Lifecycle { onInit() {} }
        == tools/hook.js
        export function onBuild() {}
    """)
    outcome = web.run("--list", "unused")
    assert unused(web) == ["spare"]
    assert {reason: [item["id"] for item in items] for reason, items in outcome["withheld"].items()} == {
        "exported": ["src/offered.ts::forOthers"],
        "library": ["src/page.ts::Page.onInit"],
        "not-imported": ["tools/hook.js::onBuild"],
    }
    assert "not judged" in web.call("--list", "unused").stdout
