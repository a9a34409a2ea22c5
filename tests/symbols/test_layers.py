"""A module's layer follows from what its files hold."""

import pytest

ROUTE = 'from fastapi import FastAPI\napp = FastAPI()\n@app.get("/x")\ndef x(): ...\n'
LOGIC = "def total(prices):\n    return sum(prices)\n"


def layers(project):
    return {module["module_id"]: module["layer"] for module in project.index()["modules"]}


def test_each_sign_gives_its_layer(project):
    mapped = project(f"""
== web/main.py
{ROUTE}
== ui/Page.vue
<template><p>x</p></template>
== tables/all.sql
CREATE TABLE t (id int);
== versions/a1.py
def upgrade(): ...
def downgrade(): ...
== shapes/user.py
class User(AppModel):
    name: str
    def title(self): ...
== kinds/user.ts
export interface User {{ name: string }}
== rules/access.py
def check_owner(user): ...
== repositories/users.py
{LOGIC}
== billing/checkout.py
def checkout(cart): ...
== marker/__init__.py
""")
    assert layers(mapped) == {
        "web": "Trigger",
        "ui": "Trigger",
        "tables": "Persistence",
        "versions": "Persistence",
        "repositories": "Persistence",
        "shapes": "Definition",
        "kinds": "Definition",
        "marker": "Definition",
        "rules": "Validation",
        "billing": "Engine",
    }


@pytest.mark.parametrize(("functions", "layer", "first"), [(2, "Trigger", "1 route"), (40, "Engine", "40 functions")])
def test_most_of_the_code_decides_and_its_evidence_comes_first(project, functions, layer, first):
    logic = "".join(LOGIC.replace("total", f"total{number}") for number in range(functions))
    mapped = project(f"== app/api.py\n{ROUTE}== app/prices.py\n{logic}")
    assert layers(mapped) == {"app": layer}
    assert f"{layer} | {first}" in mapped.text("02_*")


def test_the_setting_wins_and_the_narrower_pattern_wins(project):
    mapped = project(f"== src/a/x.py\n{ROUTE}== src/b/x.py\n{LOGIC}== other/x.py\n{LOGIC}")
    assert layers(mapped)["src_a"] == "Trigger"
    mapped.write("archmap.yaml", "layers: {Definition: ./src/, validation: ['**/b/*.py']}")
    assert layers(mapped) == {"src_a": "Definition", "src_b": "Validation", "other": "Engine"}
