"""What routes and stores add to a prediction, and to the reason for a miss."""

import json

import pytest


@pytest.mark.parametrize("requirement", ["Throttle logins", "Limiter les connexions", "限制登录"])
def test_a_named_route_brings_its_module_and_that_modules_callers(shop, requirement):
    shop.run(requirement)
    modules, meta = {m["module_id"]: m for m in shop.json("precise_analysis.json")}, shop.json("precise_meta.json")
    assert next(iter(modules)) == "shop_users"
    assert {"keyword", "route_keyword", "route_closure"} <= set(meta["match_sources"]["shop_users"])
    assert modules["shop_users"]["route_to_files"]["/users/login"] == ["api.py"]
    assert modules["shop_users"]["files"][0]["functions"] == ["login"]
    assert meta["apis"][0] == {
        "method": "POST",
        "route": "/users/login",
        "file": "shop/users/api.py",
        "line": shop.routes()["POST /users/login"]["line"],
        "handler": "login",
    }
    assert (meta["match_sources"]["gallery"], meta["confidence"]["gallery"]) == (["route_closure"], "low")
    assert modules["gallery"]["route_to_files"] == {"/users/{user_id}/avatar": ["faces.ts"]}
    assert modules["gallery"]["keyword_matches"] == []


def test_a_matched_caller_brings_the_routes_module_and_the_spread_stops_there(shop):
    shop.run("Round faces")
    sources = shop.json("precise_meta.json")["match_sources"]
    assert (list(sources), sources["shop_users"]) == (["gallery", "shop_users"], ["route_closure"])
    assert shop.json("precise_analysis.json")[1]["files"][0]["functions"] == ["picture"]


def test_a_parameter_is_no_word_of_a_route(shop):
    shop.run("Longer id")
    assert "route_keyword" not in shop.json("precise_meta.json")["match_sources"]["shop_users"]


def test_the_store_that_is_named_comes_first(project):
    app = project("""
        == db/models.py
        from sqlalchemy import Column, Integer
        from sqlalchemy.orm import declarative_base
        Base = declarative_base()
        class Note(Base):
            __tablename__ = "archived_role_notes"
            id = Column(Integer, primary_key=True)
        class Role(Base):
            __tablename__ = "roles"
            id = Column(Integer, primary_key=True)
        class Invoice(Base):
            __tablename__ = "invoices"
            id = Column(Integer, primary_key=True)
    """)
    assert "Stores: roles" in app.call("Add a rank to the roles table").stdout
    assert [store["name"] for store in app.json("precise_meta.json")["storages"]] == ["roles", "archived_role_notes"]


def test_each_miss_has_its_reason(shop):
    shop.run("Limiter les connexions")
    only_gallery = [module for module in shop.json("precise_analysis.json") if module["module_id"] == "gallery"]
    shop.write("archmap/precise_analysis.json", json.dumps(only_gallery))
    shop.edit("shop/users/api.py", 'b""', 'b"x"')
    shop.edit("shop/news/digest.py", "To:", "Bcc:")
    shop.write("shop/news/api.py", 'from shop.main import app\n@app.get("/issues")\ndef issues(): ...')
    shop.edit("gallery/faces.ts", "export", 'fetch("/issues");\nexport')
    shop.edit("shop/orders/pricing.py", "0.1", "0.2")
    shop.run("sync")
    assert {miss["module_id"]: miss["reason"] for miss in shop.json("recall_report.json")["misses"]} == {
        "shop_news": "closure_miss",
        "shop_orders": "vector_miss",
        "shop_users": "route_keyword_miss",
    }
