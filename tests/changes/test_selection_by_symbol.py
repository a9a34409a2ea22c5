"""An edit inside a function selects the tests that can run it, through routes, templates, barrels and mocks."""

import pytest

from archmap.lib import workers

SITE = """
    == manage.py
    import os
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_.settings")
    == site_/__init__.py
    == site_/settings.py
    ROOT_URLCONF = "site_.urls"
    INSTALLED_APPS = ["pets"]
    MIDDLEWARE = ["site_.timing.timed"]
    == site_/timing.py
    def timed(respond):
        return respond  # middleware
    == site_/urls.py
    from django.urls import path
    from pets import views
    urlpatterns = [path("pets/", views.index, name="index"), path("adopt/", views.adopt), path("faq/", views.faq)]
    == pets/__init__.py
    == pets/models.py
    from django.db import models
    class Pet(models.Model):
        def nickname(self):
            return "nick"
        def weight(self):
            return 3
    == pets/views.py
    from django.shortcuts import redirect, render
    from pets.models import Pet
    def index(request):
        return render(request, "pets.html", {"pets": Pet.objects.all()})
    def adopt(request):
        return redirect("index")
    def faq(request):
        return "faq"
    == pets/templates/pets.html
    {% load loud %}{% for pet in pets %}{{ pet.nickname|shout }}{% endfor %}
    == pets/templatetags/__init__.py
    == pets/templatetags/loud.py
    from django import template
    register = template.Library()
    @register.filter
    def shout(text):
        return text.upper()
    == pets/tests/__init__.py
    == pets/tests/test_weight.py
    from pets.models import Pet
    def test_it():
        Pet().weight()
"""
REQUESTS = {
    "index": 'client.get(reverse("index"))',
    "adopt": 'client.post("/adopt/")',
    "follow": 'client.post("/adopt/", follow=True)',
    "faq": 'client.get("/faq/")',
    "any": "client.get(pick())",
}
KIT = """
    == package.json
    {"devDependencies": {"vitest": "3"}}
    == src/index.ts
    export * from "./sum";
    export { trim } from "./trim";
    == src/sum.ts
    export function sum(a, b) { return a + b; }
    == src/trim.ts
    export function trim(text) { return text.trim(); }
    == src/bill.ts
    import { sum } from "./index";
    export const bill = () => sum(1, 2);
    == test/trim.test.ts
    import { trim } from "../src";
    it("t", () => trim(""));
    == test/bill.test.ts
    import { bill } from "../src/bill";
    it("b", () => bill());
    == test/mocked.test.ts
    import { bill } from "../src/bill";
    vi.mock("../src/sum", () => ({ sum: () => 0 }));
    it("m", () => bill());
    == test/sum.test.ts
    import { sum } from "../src";
    it("s", () => sum(1, 1));
"""


def selected(project, *edit):
    project.run("diff")
    project.edit(*edit)
    tests = project.call("diff", "--tests").stdout.split()
    return [test.rpartition("/")[2].partition(".")[0].removeprefix("test_") for test in tests]


@pytest.mark.parametrize(
    ("edit", "tests"),
    [
        (("pets/views.py", '"faq"', '"help"'), {"faq", "any"}),
        (("pets/models.py", '"nick"', '"name"'), {"index", "follow", "any"}),
        (("pets/templatetags/loud.py", "upper", "lower"), {"index", "follow", "any"}),
        (("pets/models.py", "return 3", "return 4"), {"weight"}),
        (("site_/timing.py", "# middleware", ""), set(REQUESTS)),
    ],
)
def test_a_request_reaches_its_own_view_and_what_that_renders(project, edit, tests):
    site = project(SITE)
    for name, request in REQUESTS.items():
        site.write(f"pets/tests/test_{name}.py", f"def test_it(client):\n    {request}\n")
    assert set(selected(site, *edit)) == tests


def test_settings_that_only_the_environment_names_still_hold(project):
    site = project(SITE).add("""
        == manage.py
        from django.core.management import execute_from_command_line
        == site_/wsgi.py
        from site_.timing import timed
        == pets/tests/test_faq.py
        from django.test import TestCase
        class Faq(TestCase):
            def test_it(self):
                self.client.get("/faq/")
    """)
    assert selected(site, "site_/timing.py", "# middleware", "") == ["faq"]


def test_a_view_under_a_route_that_could_not_be_read_is_still_reached(project):
    site = project(SITE).add("""
        == site_/urls.py
        from somewhere import Router, View
        class Profile(View):
            def get(self):
                return "me"
        router = Router()
        router.extra("profile", Profile.as_view())
        urlpatterns = router.urls
        == pets/tests/test_profile.py
        def test_it(client):
            client.get("/profile")
    """)
    assert "profile" in selected(site, "site_/urls.py", '"me"', '"you"')


def test_a_server_that_lists_its_scripts_does_not_run_them(project):
    site = project(SITE).add("""
        == static/wire.js
        function wire(pet) { return pet.weight(); }
        == static/files.json
        {"wire": "static/wire.js"}
        == pets/assets.py
        def listed():
            return open("static/files.json").read()
        == pets/tests/test_assets.py
        from pets import assets, models
        def test_it():
            assets.listed(), models.Pet()
    """)
    assert selected(site, "pets/models.py", "return 3", "return 4") == ["weight"]


def test_a_barrel_passes_on_one_name_and_a_mock_none(project):
    assert selected(project(KIT), "src/sum.ts", "a + b", "b + a") == ["sum", "bill"]


def test_a_copy_that_the_build_makes_stands_for_its_original(project):
    kit = project(KIT).add("""
        == src/node/links.ts
        import { sum } from "./sum";
        export const links = () => sum(0, 0);
        == test/links.test.ts
        import { links } from "../src/node/links";
        it("l", () => links());
    """)
    assert set(selected(kit, "src/sum.ts", "a + b", "b + a")) == {"sum", "bill", "links"}


def test_selection_by_files_keeps_the_whole_closure(project):
    kit = project(KIT).add("== archmap.yaml\nselection: files\n")
    assert set(selected(kit, "src/sum.ts", "a + b", "b + a")) == {"sum", "bill", "mocked", "trim"}


def test_the_chain_is_shown_by_function(project):
    kit = project(KIT)
    selected(kit, "src/sum.ts", "a + b", "b + a")
    assert "test/bill.test.ts -> src/bill.ts::bill -> src/sum.ts::sum" in kit.call("diff", "-v").stdout


def test_a_sure_way_comes_before_a_guess_and_an_unmade_class_is_not_run(project):
    birds = project("""
        == zoo.py
        class Owl:
            def hoot(self):
                return 1
        def sure():
            return Owl().hoot()
        def guess(bird=Owl):
            return other(bird).hoot()
        def elsewhere(bird):
            return bird.hoot()
    """)
    for test, function in {"a": "guess", "b": "sure", "c": "elsewhere"}.items():
        birds.write(f"tests/test_{test}.py", f"from zoo import {function}\ndef test_it():\n    {function}()\n")
    assert selected(birds, "zoo.py", "return 1", "return 2") == ["b", "a"]


def test_a_file_is_linked_again_when_a_barrel_changes_under_it(project):
    kit = project(KIT)
    selected(kit, "src/sum.ts", "a + b", "b + a")
    kit.edit("src/index.ts", 'export { trim } from "./trim"', 'export { sum as trim } from "./sum"')
    kit.run("sync")
    assert "trim" in selected(kit, "src/sum.ts", "b + a", "a + b")


def test_linking_on_several_cores_gives_the_same(project, monkeypatch):
    monkeypatch.setattr(workers, "_FILES_WORTH_A_POOL", 1)
    assert selected(project(KIT), "src/sum.ts", "a + b", "b + a") == ["sum", "bill"]


def test_an_import_into_a_served_table_ties_its_readers_to_no_other_writer(project):
    shop = project("""
        == load.py
        import pandas
        def load(engine):
            pandas.read_csv("in.csv").to_sql("pets", engine)
        == app.py
        from flask import Flask
        app = Flask(__name__)
        @app.post("/pets")
        def add(db):
            db.execute("INSERT INTO pets (n) VALUES (1)")
        def count(db):
            return db.execute("SELECT n FROM pets")
        == tests/test_count.py
        from app import count
        def test_it(): count(None)
    """)
    assert selected(shop, "app.py", "(1)", "(2)") == []
    shop.run("sync")
    assert selected(shop, "load.py", 'pets", engine', 'pets", engine, index=False') == ["count"]


def test_naming_a_folder_far_above_a_manifest_does_not_place_it(project):
    kit = project(KIT).add("""
        == skins/dark/about.json
        {"name": "dark"}
        == src/trim.ts
        export function trim(text) { return text.trim(); }
        export function scaffold() { return copyInto(path.join(__dirname, "../skins")); }
    """)
    assert len(selected(kit, "skins/dark/about.json", "dark", "night")) == 4


@pytest.mark.parametrize("line", ["import type { Fare } from", "import { currency } from"])
def test_a_name_that_is_imported_unasked_counts_beside_an_import_of_its_file(project, line):
    shop = project("""
        == package.json
        {"dependencies": {"nuxt": "3"}, "devDependencies": {"vitest": "1"}}
        == composables/fares.ts
        export interface Fare { cents: number }
        export function currency() {
          return "EUR"
        }
        export function fare() {
          return 250
        }
        == tests/fare.test.ts
        it("costs", () => fare())
        == tests/currency.test.ts
        import { currency } from "../composables/fares"
        it("is named", () => currency())
    """)
    shop.write("tests/both.test.ts", f'{line} "../composables/fares"\nit("costs", () => fare())\n')
    assert shop.tests_after("composables/fares.ts", "250", "300") == {"tests/fare.test.ts", "tests/both.test.ts"}


HANDED = """
    == manage.py
    import os
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
    == settings.py
    ROOT_URLCONF = "urls"
    == urls.py
    from django.contrib.auth.views import LoginView
    from django.contrib.sitemaps.views import sitemap
    from django.urls import path
    import parts
    maps = {"pets": parts.Pets}
    urlpatterns = [
        path("faq/", parts.faq),
        path(
            "sitemap/",
            sitemap,
            {"sitemaps": maps},
        ),
        path("login/", LoginView.as_view(form_class=parts.Login)),
        path("news/", parts.News()),
        path("ask/", parts.ask, {"make": parts.question}),
    ]
    urlpatterns += [path("timed/", parts.timed(parts.ask))]
    == parts.py
    from django.contrib.sitemaps import Sitemap
    from django.contrib.syndication.views import Feed
    from django.forms import Form
    class Located:
        def get_urls(self):
            return "every pet"
    class Pets(Located, Sitemap):
        def items(self):
            return "each pet"
    class Login(Form):
        def clean(self):
            return "cleaned"
    class News(Feed):
        def items(self):
            return "stories"
    def faq(request):
        return "answers"
    def ask(request, make=str):
        return make()
    def question():
        return "why"
    def timed(view):
        def run(request):
            return "took", view(request)
        return run
"""


@pytest.mark.parametrize(
    ("edited", "page"),
    [
        ("every pet", "sitemap"),
        ("each pet", "sitemap"),
        ("cleaned", "login"),
        ("stories", "news"),
        ("why", "ask"),
        ("took", "timed"),
        ("answers", "faq"),
    ],
)
def test_a_request_runs_what_the_urlconf_hands_to_a_view(project, edited, page):
    site = project(HANDED)
    for name in ("sitemap", "login", "news", "ask", "timed", "faq"):
        site.write(f"test_{name}.py", f'def test_page(client):\n    client.get("/{name}/")\n')
    site.write("test_idle.py", "import urls\ndef test_loads(): ...\n")
    selected = site.tests_after("parts.py", edited, "changed")
    assert f"test_{page}.py" in selected and "test_idle.py" not in selected
    assert page != "faq" or len(selected) == 1


def test_a_library_calls_the_methods_that_a_mixin_gives_its_subclass(project):
    shop = project("""
        == mixins.py
        class Dated:
            def default(self, value):
                return "a date"
        == encoders.py
        import json
        from mixins import Dated
        class Encoder(Dated, json.JSONEncoder): ...
        def encoded(value):
            return Encoder().encode(value)
        == options.py
        def initial(option):
            return option.default()
        == test_encoders.py
        from encoders import encoded
        def test_it():
            encoded(object())
        == test_mixins.py
        from mixins import Dated
        def test_it():
            Dated()
    """)
    assert shop.tests_after("mixins.py", "a date", "a day") == {"test_encoders.py"}


def test_the_script_that_launches_djangos_tests_is_run_by_them(project):
    site = project("""
        == manage.py
        from django.core.management import execute_from_command_line
        def main():
            execute_from_command_line(["manage.py"])
        if __name__ == "__main__":
            main()
        == pets/__init__.py
        == pets/tests.py
        from django.test import TestCase
        class Pets(TestCase):
            def test_it(self): ...
    """)
    assert site.tests_after("manage.py", '["manage.py"]', "None") == {"pets/tests.py"}


HOOKS = """
    == package.json
    {"devDependencies": {"jest": "29"}}
    == src/trim.ts
    export class Trim { transform(value) { return "trimmed" } }
    == src/pets.ts
    import { Param } from "@nestjs/common";
    import { Trim } from "./trim";
    export class Pets { one(@Param("id", Trim) id) {} }
    == src/schemas.ts
    export const lower = (schema) => schema.transform(String);
    == src/pets.spec.ts
    import { Pets } from "./pets";
    it("finds", () => new Pets().one(1));
    == policies.py
    class Owner:
        def has_permission(self, request, view):
            return "allowed"
    class Audit:
        def __call__(self, record):
            return "audited"
    == views.py
    import logging
    from rest_framework.views import APIView
    from policies import Audit, Owner
    logging.getLogger().addFilter(Audit())
    class Pets(APIView):
        permission_classes = [Owner]
    == menus.py
    def is_shown(entry):
        return entry.has_permission()
    == test_views.py
    from views import Pets
    def test_it():
        Pets.as_view()(None)
"""


@pytest.mark.parametrize(
    ("path", "edited", "test"),
    [
        ("src/trim.ts", "trimmed", "src/pets.spec.ts"),
        ("policies.py", "allowed", "test_views.py"),
        ("policies.py", "audited", "test_views.py"),
    ],
)
def test_a_library_calls_the_hooks_of_a_class_with_no_base(project, path, edited, test):
    assert project(HOOKS).tests_after(path, edited, "changed") == {test}


MOUNTED = """
    == main.py
    from fastapi import FastAPI
    site, api = FastAPI(), FastAPI()
    @api.get("/pets/{id}")
    def pet(id):
        return "a record"
    @site.get("/pets/{id}")
    def page(id):
        return "a page"
    @site.get("/v2/vets")
    def vets():
        return "all vets"
    @site.get("/{slug}")
    def article(slug):
        return "an article"
    site.mount("/api", api)
    == test_api.py
    from fastapi.testclient import TestClient
    from main import api
    def test_it():
        TestClient(api).get("/pets/1")
    == test_vets.py
    from fastapi.testclient import TestClient
    from main import site
    def test_it():
        TestClient(site, base_url="http://test/v2").get("/vets")
"""


@pytest.mark.parametrize(("edited", "test"), [("a record", "test_api.py"), ("all vets", "test_vets.py")])
def test_a_url_may_start_below_the_root_though_another_route_fits_it(project, edited, test):
    assert project(MOUNTED).tests_after("main.py", edited, "changed") == {test}


def test_a_library_uses_a_class_inside_its_subclass(project):
    shop = project("""
        == forms.py
        from wtforms import Form
        class Order(Form):
            class Meta:
                def get_translations(self, form):
                    return "French"
        == test_forms.py
        from forms import Order
        def test_it():
            Order().validate()
    """)
    assert shop.tests_after("forms.py", "French", "Dutch") == {"test_forms.py"}


@pytest.mark.parametrize(("edited", "tests"), [("made", {"test_loads.py"}), ("called", set())])
def test_a_call_in_a_default_runs_on_import(project, edited, tests):
    shop = project("""
        == pages.py
        from fastapi import Depends
        class Pager:
            def __init__(self):
                self.state = "made"
            def __call__(self):
                return "called"
        def listing(page=Depends(Pager())): ...
        == test_loads.py
        import pages
        def test_it(): ...
        == test_lists.py
        from pages import listing
        def test_it():
            listing()
    """)
    assert shop.tests_after("pages.py", edited, "changed") == {"test_lists.py", *tests}


@pytest.mark.parametrize(
    "use",
    [
        "with lent() as line:\n        line.ask()",
        "async with Pool() as line:\n        line.ask()",
        "(await later()).ask()",
    ],
)
def test_an_object_may_come_out_of_a_manager_or_an_awaitable(project, use):
    shop = project("""
        == lines.py
        from collections.abc import Awaitable, Iterator
        from contextlib import contextmanager
        class Line:
            def ask(self):
                return "asked"
        class Pool:
            async def __aenter__(self):
                return Line()
        @contextmanager
        def lent() -> Iterator[Line]:
            yield Line()
        def later() -> Awaitable[Line]:
            return Pool().__aenter__()
        def direct():
            Line().ask()
        == test_jobs.py
        from jobs import run
        async def test_it():
            await run()
    """)
    shop.write("jobs.py", f"from lines import Pool, later, lent\nasync def run():\n    {use}\n")
    assert shop.tests_after("lines.py", "asked", "told") == {"test_jobs.py"}


@pytest.mark.parametrize(
    "made", ["(): PromiseLike<Line> => fetchLine()", "(): NonNullable<Line> => new Line()", "() => new Promise(dial)"]
)
def test_an_object_may_come_out_of_a_promise_or_a_utility_type(project, made):
    shop = project("""
        == package.json
        {"devDependencies": {"vitest": "3"}}
        == lines.ts
        export class Line { ask() { return "asked" } }
        export const fetchLine = async () => new Line();
        export const dial = (resolve) => resolve(new Line());
        export const direct = () => new Line().ask();
        == jobs.test.ts
        import { run } from "./jobs";
        it("runs", () => run());
    """)
    body = f"const line = {made};\nexport async function run() {{ (await line()).ask() }}\n"
    shop.write("jobs.ts", 'import { Line, dial, fetchLine } from "./lines";\n' + body)
    assert shop.tests_after("lines.ts", "asked", "told") == {"jobs.test.ts"}


@pytest.mark.parametrize("spelling", ["Owner", "people.Owner"])
def test_a_relation_that_names_its_model_in_a_string_leads_to_that_model(project, spelling):
    site = project(f"""
        == people/models.py
        from django.db import models
        class Owner(models.Model):
            def __str__(self):
                return "an owner"
        == pets/models.py
        from django.db import models
        import people.models
        class Pet(models.Model):
            owner = models.ForeignKey("{spelling}", models.CASCADE)
        class Toy(models.Model): ...
        == test_pets.py
        from pets.models import Pet
        def test_it():
            str(Pet.objects.get().owner)
        == test_toys.py
        from pets.models import Toy
        def test_it():
            str(Toy.objects.get())
    """)
    assert site.tests_after("people/models.py", "an owner", "someone") == {"test_pets.py"}


@pytest.mark.parametrize(("edited", "is_hook"), [("'id'", True), ("'all'", False)])
def test_flask_login_calls_only_its_own_hooks_of_a_user(project, edited, is_hook):
    site = project("""
        == models.py
        from flask_login import UserMixin
        from flask_sqlalchemy import SQLAlchemy
        db = SQLAlchemy()
        class Records:
            def get_id(self):
                return 'id'
            def every(self):
                return 'all'
        class User(db.Model, Records, UserMixin): ...
        def label(user):
            return user.get_id(), user.every()
        == test_login.py
        from flask_login import login_user
        from models import User
        def test_it():
            login_user(User())
        == test_listing.py
        from models import Records
        def test_it():
            Records().every()
    """)
    assert ("test_login.py" in site.tests_after("models.py", edited, "'other'")) == is_hook
