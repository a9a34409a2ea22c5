"""Policies hold a change to a rule, whatever the code already does against it."""

import pytest

SHOP = """
== rules/old.py
import requests
def fetch_rates():
    return requests.get(URL)
== rules/fees.py
x = 1
== rules/requests/form.py
== rules/pure.ts
export const x = 1
== db/models.py
from django.db import models
class Bill(models.Model):
    class Meta:
        db_table = "bills"
== web/app.py
from flask import Flask
from flask_login import login_required
from db.models import Bill
app = Flask(__name__)
@app.get("/api/open")
def still_open(): ...
@app.get("/api/bills/<id>")
@login_required
def bill(id):
    return Bill.objects.get(id=id)
== archmap.yaml
policies:
  - {name: Pure, from: rules/, forbid: [web/, requests, django.db, "node:fs", "@aws-sdk/*"], except: [rules/io.py]}
  - {name: Straight, acyclic: ["*"]}
  - {name: Owned, store: bills, writers: [db/]}
  - {name: Guarded, routes: /api/**, guard: login_required, except: ["GET /api/status/{part}"]}
"""
ROUTE = '@app.get("/api/open")'


@pytest.mark.parametrize(
    "changes, expected",
    [
        (["== rules/fees.py\nfrom requests.auth import X\n"], [("Pure", "rules/fees.py -> requests")]),
        (["== rules/fees.py\ndef f():\n    from django import db\n"], [("Pure", "rules/fees.py -> django.db")]),
        (["== rules/fees.py\nfrom web import app\n"], [("Pure", "rules/fees.py -> web/app.py")]),
        (['== rules/pure.ts\nimport fs from "fs/promises"\n'], [("Pure", "rules/pure.ts -> node:fs")]),
        (['== rules/pure.ts\nimport s3 from "@aws-sdk/s3"\n'], [("Pure", "rules/pure.ts -> @aws-sdk/s3")]),
        (["== rules/fees.py\nimport requests_cache, django.dbx, rules.requests.form\n"], []),
        (["== rules/io.py\nimport requests\n"], []),
        ([("rules/old.py", "import requests\n", ""), "== rules/fees.py\nimport requests\n"], []),
        (
            [
                "-rules/old.py",
                "== rules/in/old.py\nimport requests\ndef fetch_rates():\n    return requests.get(URL)\n",
            ],
            [],
        ),
        ([("db/models.py", "from django", "import web.app\nfrom django")], [("Straight", "db -> web -> db")]),
        (["== web/b.py\nimport web.c\n== web/c.py\ndef f():\n    import web.b\n"], []),
        ([("web/app.py", "get(id=id)", "create(id=id)")], [("Owned", "bill -> bills")]),
        ([("web/app.py", "@login_required\n", "")], [("Guarded", "GET /api/bills/<id>")]),
        ([("web/app.py", ROUTE, f'@app.get("/api/status/<name>")\ndef status(name): ...\n{ROUTE}')], []),
        ([("web/app.py", "/api/open", "/api/opened")], []),
    ],
)
def test_only_what_a_change_brings_is_reported(reviewed, changes, expected):
    findings = reviewed(SHOP, *changes)
    assert [(f["subject"], f["detail"]) for f in findings if f["kind"] == "policy-violated"] == expected


def test_a_cycle_of_files_is_pointed_at_where_it_was_closed(reviewed):
    (finding,) = reviewed(SHOP + "== web/b.py\nimport web.c\n== web/c.py\n", "== web/c.py\n\nimport web.b\n")
    assert (finding["file"], finding["line"], finding["detail"]) == ("web/c.py", 2, "web/c.py -> web/b.py -> web/c.py")


def test_adopting_a_policy_brings_no_finding_and_the_list_shows_all(reviewed):
    code, _, policies = SHOP.partition("== archmap.yaml")
    assert reviewed(code, f"== archmap.yaml{policies}") == []
    assert not [warning for warning in reviewed.warnings if "idle-policy" in warning]
    reviewed.project.call("--list", "violations", "--fail-on", "policy-violated", status=1)
    items = reviewed.project.run("--list", "violations")["items"]
    assert [(i["id"], i["file"], i["line"]) for i in items] == [
        ("Pure", "rules/old.py", 1),
        ("Guarded", "web/app.py", 6),
    ]


@pytest.mark.parametrize(
    "policies, said",
    [
        ("[{name: A, from: [a/], forbids: [b/]}]", "policy 'A', the key 'forbids' is unknown. Did you mean 'forbid'?"),
        ("[{name: A, from: [a/]}]", "policy 'A', there must be one rule"),
        ("[{name: A, acyclic: [a/], store: s, writers: []}]", "policy 'A', there must be one rule"),
        ("[{name: A, acyclic: []}]", "policy 'A', `acyclic` needs"),
        ("[{name: A, acyclic: true}]", "policy 'A', `acyclic` needs"),
        ("[{name: A, acyclic: a/}, {name: A, acyclic: b/}]", "policy 'A', the name is that of another"),
        ("[{acyclic: a/}]", "policy number 1 has no `name`"),
        ("{name: A}", "must be a list"),
    ],
)
def test_a_faulty_policy_is_refused_by_name(project, policies, said):
    assert said in project(f"== archmap.yaml\npolicies: {policies}\n").call("diff", status=2).stderr


@pytest.mark.parametrize(
    "right, wrong", [("rules/,", "rulez/"), ("bills,", "bils"), ("/api/**,", "/v1/**"), ("login_required,", "login")]
)
def test_a_policy_that_names_nothing_is_warned_of_on_every_run(project, right, wrong):
    shop = project(SHOP)
    shop.edit("archmap.yaml", f": {right}", f": {wrong},")
    for mode in ("full", "sync", "diff", "diff", "lite"):
        assert f"-> {wrong} [idle-policy]" in shop.call(mode).stderr
