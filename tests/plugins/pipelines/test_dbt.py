import pytest
from etl.lineage import edges, impact_of, parents, rules

PROJECT = """
    == dbt_project.yml
    name: shop
    vars: {shop: {paid: "{{ ref('payments') }}"}}
    == models/sources.yml
    sources: [{name: raw, tables: [{name: orders}]}]
    models: [{name: orders, description: One a sale., columns: [{name: id, data_tests: [unique]}]}]
    == seeds/payments.csv
    order_id,cents
    == models/orders.sql
    with source as (select * from {{ source('raw', 'orders') }})
    select order_key as id, {{ dbt_utils.surrogate_key(['a']) }} as hash from source
    == models/sales.sql
    {{ config(materialized='table') }}
    select id, {{ euros('cents') }} as euros from {{ ref('orders') }} join {{ var('paid') }} on id = order_id
    == macros/money.sql
    {% macro euros(column) %}{{ return(adapter.dispatch('euros')(column)) }}{% endmacro %}
    == macros/adapters.sql
    {% macro default__euros(column) %}{{ column }} / 100{% endmacro %}
    == tests/positive.sql
    select * from {{ ref('sales') }} where euros < 0
    == checks/test_build.py
    import subprocess
    def test_build(): subprocess.run(["dbt", "build"])
    == checks/test_other.py
    def test_other(): pass
"""


def test_models_are_stores_and_rules(project):
    shop = project(PROJECT)
    assert parents(shop) == {"orders": ["orders"], "sales": ["orders", "payments"]}
    assert set(shop.stores()) == {"orders", "payments", "sales"}
    assert edges(shop) == {"orders>sales"}
    assert rules(shop)["orders"]["summary"] == "One a sale."
    assert rules(shop)["sales"]["tests"] == ["checks/test_build.py", "tests/positive.sql"]


@pytest.mark.parametrize(
    ("edit", "stores"),
    [
        (("macros/adapters.sql", "100", "10"), ["sales"]),
        (("seeds/payments.csv", "cents", "cents,tax"), ["sales"]),
        (("models/orders.sql", "order_key", "number"), ["orders", "sales"]),
    ],
)
def test_an_edit_spreads_downstream_and_to_the_test_that_runs_dbt(project, edit, stores):
    impact = impact_of(project(PROJECT), *edit)
    assert impact["downstream"]["stores"] == stores
    assert "tests/positive.sql" in impact["affected_closure"]["files"]
    assert impact["test_selection"]["selected"] == ["checks/test_build.py"]


def test_columns_are_traced_through_macros_and_stars(project):
    shop = project(PROJECT)

    def about(name):
        return [(m["file"], m["derived_from"], m["feeds"]) for m in shop.run("--about", name)["matches"]]

    assert about("sales.euros") == [("models/sales.sql", ["payments.cents"], [])]
    assert about("orders.id") == [("models/orders.sql", ["orders.order_key"], ["sales.id"])]
    assert about("orders") == [("models/sources.yml", [], ["orders"]), ("models/orders.sql", ["orders"], ["sales"])]


DOUBLING = "{% set n = namespace(s=START) %}{% for i in range(99) %}{% set n.s = STEP %}{% endfor %}{{ n.s }}"
COSTLY = {
    "loops": "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "a growing list": "{% set l = [1] %}{% for a in l %}{% do l.append(a) %}{% endfor %}",
    "recursion": "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "repetition": "{{ 'a' * 10 ** 12 }}",
    "a power": "{{ 9 ** (9 ** 9) }}",
    "padding": "{{ 'a'.ljust(10 ** 12) }}",
    "a filter": "{{ 'a' | center(10 ** 12) }}",
    "a field": "{{ '%999999999999s' % 'a' }}",
    "a computed field": "{{ '{:{}}'.format('a', 10 ** 12) }}",
    "replacement": "{% set s = 'a' * 300000 %}{{ s.replace('a', s) }}",
    "concatenation": DOUBLING.replace("START", "'a'").replace("STEP", "n.s ~ n.s"),
    "shared lists": DOUBLING.replace("START", "[]").replace("STEP", "[n.s, n.s]"),
    "squares": DOUBLING.replace("START", "3").replace("STEP", "n.s * n.s"),
    "bad syntax": "{% if %}",
}


@pytest.mark.parametrize("template", COSTLY.values(), ids=COSTLY)
def test_a_template_that_cannot_be_expanded_costs_a_warning(project, template):
    shop = project(PROJECT)
    shop.write("models/odd.sql", template + "select * from {{ ref('sales') }}")
    assert "template-not-expanded" in shop.call("sync").stderr
    assert parents(shop)["odd"] == ["sales"]


def test_a_template_sees_neither_the_environment_nor_python(project, monkeypatch):
    monkeypatch.setenv("MODEL", "sales")
    shop = project(PROJECT)
    shop.write("models/a.sql", "select * from {{ ref(env_var('MODEL', 'orders')) }}")
    shop.write("models/b.sql", "select * from {{ ref(ref.__self__.__class__.__name__) }}")
    assert "models/b.sql" in shop.call("sync").stderr
    assert (parents(shop)["a"], parents(shop).get("b")) == (["orders"], None)


def test_what_is_unknown_stops_no_expansion_and_a_model_that_is_all_unknown_is_said(project):
    shop = project(PROJECT)
    unknown = "{% if target.type in ('duckdb') %}{% endif %}{{ [1, none] | sort | first }}"
    shop.write("models/a.sql", unknown + "{% if 'x' not in 'y' %}{{ ref('sal' ~ 'es') }}{% endif %}")
    shop.write("models/b.sql", "{{ absent_package.union_all('orders') }}")
    assert [problem["file"] for problem in shop.index()["unresolved"]] == ["models/b.sql"]
    assert parents(shop)["a"] == ["sales"]


ODD_FILES = {
    "dbt_project.yml": ["", "- a", "name: [", "name: 1\nvars: [1]\nmacro-paths: 3\nseed-paths:\n"],
    "models/more.yml": ["sources: 1\nmodels: [1, {name: [1], versions: [1], columns: 2}]", "sources: [{name: {a: b}}]"],
    "seeds/more.csv": ["", "\ufeffa,b\r\n1,2\r\n", '"a\rb,'],
    "models/more.sql": ["", "{{ ref() }}", "{{ return(1) }}"],
}


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, texts in ODD_FILES.items() for text in texts])
def test_an_odd_file_costs_no_other_model(project, name, text):
    shop = project(PROJECT)
    shop.write(name, text)
    assert "orders" in parents(shop)["sales"]
    assert [field["name"] for field in shop.stores().get("more", {}).get("fields", [])] in ([], ["a", "b"], ["a"])


def test_sync_equals_full_after_an_edit_to_a_macro(project):
    shop = project(PROJECT)
    shop.run()
    shop.edit("macros/adapters.sql", "/ 100", "+ (select 1 from {{ ref('rates') }})")
    assert "rates" in parents(shop)["sales"]
    fresh = shop.copy("archmap")
    fresh.run()
    assert fresh.artifacts() == shop.artifacts()


def test_an_edit_to_a_description_removes_no_column(project):
    impact = impact_of(project(PROJECT), "models/sources.yml", "name: id,", "name: hash,")
    assert not [finding for finding in impact["review"] if finding["kind"].startswith("column")]
