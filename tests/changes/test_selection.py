import pytest

LIBRARY = """
== lib/__init__.py
from .money import cents
from .text import shout
== lib/money.py
def cents(amount):
    return amount * 100
== lib/text.py
def shout(word):
    return word.upper()
== tests/test_other.py
from lib import shout
def test_it():
    assert shout("a")
"""
USES = "def test_it():\n    assert "
PRICE = "from lib import cents\n@pytest.fixture\ndef price():\n    return cents(1)\n"
CART = "@pytest.fixture\ndef cart(price):\n    return [price]\n"
WAYS = {
    "re-export": f"== tests/test_it.py\nfrom lib import cents as c\n{USES}c(1)",
    "attribute": f"== tests/test_it.py\nimport lib\n{USES}lib.cents(1)",
    "reflection": f"== tests/test_it.py\nimport lib\n{USES}getattr(lib, NAME)(1)",
    "fixture": f"== tests/conftest.py\n{PRICE}{CART}== tests/test_it.py\ndef test_it(cart): ...",
    "fixture of an outer conftest": f"== conftest.py\n{CART}== tests/conftest.py\n{PRICE}"
    "== tests/test_it.py\ndef test_it(cart): ...",
    "fixtures from two modules": f"== tests/prices.py\n{PRICE}== tests/carts.py\n{CART}"
    "== tests/conftest.py\nfrom prices import *\nfrom carts import *\n== tests/test_it.py\ndef test_it(cart): ...",
    "fixture of an inherited test": f"== tests/conftest.py\n{PRICE}"
    "== tests/base.py\nclass Base:\n    def test_it(self, price): ...\n"
    "== tests/test_it.py\nfrom base import Base\nclass TestIt(Base): ...",
    "tests imported with a star": f"== tests/base.py\nfrom lib import cents\n{USES}cents(1)\n"
    "== tests/test_it.py\nfrom base import *",
    "subclass": "== shop/__init__.py\nfrom . import card\n"
    "== shop/core.py\nclass Way: ...\ndef pay():\n    return Way.__subclasses__()[0]().pay()\n"
    "== shop/card.py\nfrom lib import cents\nfrom .core import Way\n"
    "class Card(Way):\n    def charge(self):\n        return cents(1)\n"
    f"== tests/test_it.py\nfrom shop.core import pay\n{USES}pay()",
    "module in a command": f'== tests/test_it.py\n{USES}run("python3 -u -m lib.money --help")',
    "script in a command": f'== tests/test_it.py\n{USES}run(f"{{sys.executable}} lib/money.py 1")',
    "snippet": f'== tests/test_it.py\n{USES}run([PYTHON, "-c", "from lib.money import cents; cents(1)"])',
    "folder put on the path": "== tools/billing/report.py\nfrom lib import cents\ndef total():\n    return cents(1)\n"
    f"== tests/test_it.py\nimport report\n{USES}report.total()",
    "lazy import": "== shop.py\ndef pay():\n    from lib.money import cents\n    return cents(1)\n"
    f"== tests/test_it.py\nfrom shop import pay\n{USES}pay()",
    "yaml": f'== jobs.yaml\nrun: lib.money:cents\n== tests/test_it.py\n{USES}load("jobs.yaml")',
    "computed import": '== shop.py\ndef load(name):\n    return import_module(f"lib.{name}")\n'
    f"== tests/test_it.py\nfrom shop import load\n{USES}load('money')",
    "program": "== cli/__main__.py\nfrom lib import cents\nprint(cents(1))\n"
    f"== tests/test_it.py\nimport subprocess\n{USES}subprocess.run(COMMAND)",
    "call on import": "== shop/__init__.py\nfrom lib import cents\nLIMIT = cents(1)\n== shop/other.py\nx = 1\n"
    f"== tests/test_it.py\nfrom shop.other import x\n{USES}x",
    "registration": "== shop/__init__.py\nfrom . import plugin\n== shop/core.py\n"
    "def register(f):\n    STEPS.append(f)\ndef run(): ...\n"
    "== shop/plugin.py\nfrom lib import cents\nfrom .core import register\n@register\ndef go():\n    return cents(1)\n"
    f"== tests/test_it.py\nfrom shop.core import run\n{USES}run()",
}


def selected(project, *edit):
    project.run("diff")
    project.edit(*edit)
    return project.call("diff", "--tests").stdout.splitlines()


@pytest.mark.parametrize("way", WAYS)
def test_an_edited_function_selects_its_user_and_not_the_other_test(project, way):
    assert selected(project(LIBRARY).add(WAYS[way]), "lib/money.py", "100", "10") == ["tests/test_it.py"]


@pytest.mark.parametrize(("call", "tests"), [("ForeignKey", []), ("send_task", ["tests/test_it.py"])])
def test_a_column_is_no_member_of_the_module_that_shares_its_table_s_name(project, call, tests):
    library = project(LIBRARY).add(f"== lib/sale.py\ndef price():\n    return {call}('money.id')\n")
    library.add(f"== tests/test_it.py\nfrom lib.sale import price\n{USES}price()")
    assert selected(library, "lib/money.py", "100", "10") == tests


def test_an_edit_outside_function_bodies_affects_every_importer(project):
    assert selected(project(LIBRARY), "lib/money.py", "def cents", "def pence") == ["tests/test_other.py"]


def test_a_half_edited_file_keeps_its_edges(project):
    assert selected(project(LIBRARY), "lib/money.py", "amount * 100", "round(amount") == ["tests/test_other.py"]


def test_a_script_that_is_a_template_does_not_stop_the_selection(project):
    script = '== map.js\n{% extends "base.js" %}\n{% block layer %}new Layers.Street("Map");{% endblock %}\n'
    assert selected(project(LIBRARY).add(script), "lib/text.py", "upper", "lower") == ["tests/test_other.py"]


def test_an_autouse_fixture_reaches_every_test_below(project):
    conftest = "== tests/conftest.py\nimport lib\n@pytest.fixture(autouse=True)\ndef price():\n    lib.cents(1)"
    assert selected(project(LIBRARY).add(conftest), "lib/money.py", "100", "10") == ["tests/test_other.py"]


def test_a_fixture_that_the_settings_ask_for_reaches_every_test(project):
    library = project(LIBRARY).add(f"== pytest.ini\n[pytest]\nusefixtures = price\n== tests/conftest.py\n{PRICE}")
    assert selected(library, "lib/money.py", "100", "10") == ["tests/test_other.py"]


def test_a_script_test_that_runs_a_command(project):
    tool = project('== bin/cli.js\nexit(1)\n== cli.test.js\nexecSync("node bin/cli.js --help")\n== other.test.js\n')
    assert selected(tool, "bin/cli.js", "1", "2") == ["cli.test.js"]


def test_django_tests_depend_on_what_the_settings_name(project):
    site = project("""
        == manage.py
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
        == portal/settings.py
        MIDDLEWARE = ["shop.guard.Guard"]
        == shop/guard.py
        class Guard:
            def __call__(self, request):
                return 1
        == shop/tests.py
        class ShopTest(TestCase):
            def test_it(self):
                self.client.get("/")
    """)
    assert selected(site, "shop/guard.py", "1", "2") == ["shop/tests.py"]


@pytest.mark.parametrize("edited, tests", [("src/PriceTag.vue", ["cart"]), ("boot.ts", ["cart", "plain"])])
def test_components_used_by_tag_and_setup_files(project, edited, tests):
    site = project("""
        == vitest.config.ts
        export default { test: { setupFiles: ["./boot.ts"] } }
        == boot.ts
        globalThis.price = 1
        == src/PriceTag.vue
        <template>1</template>
        == src/Cart.vue
        <template><price-tag /></template>
        == src/cart.test.ts
        import Cart from "./Cart.vue"
        == src/plain.test.ts
        test("it", () => {})
    """)
    assert sorted(selected(site, edited, "1", "2")) == [f"src/{name}.test.ts" for name in tests]


def test_a_prisma_schema_reaches_the_code_that_queries_its_models(project):
    shop = project("""
        == prisma/schema.prisma
        model User {
          id Int @id
        }
        == src/users.ts
        import { PrismaClient } from "@prisma/client";
        export const everyone = () => new PrismaClient().user.findMany();
    """)
    shop.run()
    shop.edit("prisma/schema.prisma", "Int", "String")
    shop.run("diff")
    assert shop.json("diff_impact.json")["affected_closure"]["propagated"] == ["src/users.ts"]
