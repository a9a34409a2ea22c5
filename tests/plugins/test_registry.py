"""A framework is a file and a row, which runs only where it is used. The core knows none."""

import ast
import re
import sys
import textwrap
from types import ModuleType

import pytest
from projects import CHECKOUT

from archmap.lib.languages.registry import PYTHON
from archmap.lib.plugins import registry
from archmap.lib.plugins.registry import Plugin

SITE = """
    == site.py
    from bottle import Bottle
    app = Bottle()
    @app.route("/hello")
    def hello(): ...
"""
FRAMEWORK = re.compile(
    r"(?i)django|flask|fastapi|starlette|sqlalchemy|declared_attr|alembic|celery|pydantic|pytest|conftest|templatetags"
    r"|jest|vitest|mocha|playwright|cypress|selenium|nestjs|express\b|koa\b|prisma|typeorm|sequelize|mongoose|axios|nuxt"
)


@pytest.fixture
def add_bottle(monkeypatch):
    """Installs the plug-in that the manual shows, for projects that import a package."""
    manual = (CHECKOUT / "docs/architecture.md").read_text("utf-8").partition("## Adding a framework")[2]
    module = ModuleType("archmap.lib.plugins.web.bottle")
    exec(textwrap.dedent(re.search(r"(?s)```python\n(.*?) *```", manual)[1]), vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)

    def add(package):
        row = Plugin("Bottle", (PYTHON,), (package,), ("web.bottle",))
        monkeypatch.setattr(registry, "PLUGINS", (row, *registry.PLUGINS))

    return add


def test_the_manuals_plugin_finds_a_route(project, add_bottle):
    add_bottle("bottle")
    assert project(SITE).routes()["GET /hello"]["framework"] == "Bottle"


def test_an_import_anywhere_turns_a_plugin_on_for_files_that_did_not_change(project, add_bottle):
    add_bottle("cork")
    site = project(SITE + "    == other.py\n    import os\n")
    assert not site.routes()
    site.edit("other.py", "os", "cork")
    assert set(site.routes()) == {"GET /hello"}
    site.edit("other.py", "cork", "os")
    assert not site.routes()


@pytest.mark.parametrize("folder", ["evaluate", "symbols"])
def test_the_core_names_no_framework(folder):
    paths = list((CHECKOUT / "archmap/lib" / folder).rglob("*.py"))
    assert paths
    found = set()
    for path in paths:
        tree = ast.parse(path.read_text("utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""  # a docstring may give an example
        found.update((path.name, name) for name in FRAMEWORK.findall(ast.unparse(tree)))
    assert not found
