"""What to act on: the tests near the likeliest files, and the tables that call for a migration."""

import pytest

MODELS = """
    == shop/db/models.py
    from sqlalchemy import Column, Integer
    from sqlalchemy.orm import declarative_base
    Base = declarative_base()
    class Order(Base):
        __tablename__ = "orders"
        id = Column(Integer, primary_key=True)
        weight = Column(Integer)
        created_at = Column(Integer)
    class OrderItem(Base):
        __tablename__ = "order_items"
        unit_price = Column(Integer, primary_key=True)
        price = Column(Integer)
        created_at = Column(Integer)
    class Customer(Base):
        __tablename__ = "clients"
        created_at = Column(Integer, primary_key=True)
    == shop/alembic/versions/ab12_start.py
    revision, down_revision = "ab12", None
    def upgrade(): ...
    def downgrade(): ...
    == other/migrations/0001_start.py
    == shop/screens/orders.py
    def show_orders(orders, gift_note): ...
"""


def focus(project, requirement):
    project.run(requirement)
    return project.json("precise_meta.json")["focus"]


@pytest.mark.parametrize(
    ("requirement", "table", "fields"),
    [
        ("Add a gift note to the orders table", "orders", []),
        ("Add a gift note column to orders", "orders", []),
        ("Give the Customer model a nickname", "clients", []),
        ("Add a tax field to order items", "order_items", []),
        ("Keep a colour in order_items", "order_items", []),
        ("Allow decimals in unit_price", "order_items", ["unit_price"]),
        ("Make the weight column wider", "orders", ["weight"]),
        ("Make the unit_price column wider", "order_items", ["unit_price"]),
        ("Parcels are too light\nWe should keep Order.weight in grams.", "orders", ["weight"]),
        ("Ajouter une colonne aux commandes", "orders", []),
        ("给订单表增加备注字段", "orders", []),
    ],
)
def test_a_named_table_or_field_brings_its_model_and_a_migration(project, requirement, table, fields):
    found = focus(project(MODELS), requirement)
    assert "shop/db/models.py" in found["files"] and found["stores"][0] == table
    assert [(m["table"], m["fields"], m["folder"]) for m in found["migrations"]] == [
        (table, fields, "shop/alembic/versions/")
    ]


@pytest.mark.parametrize("requirement", ["Show orders faster", "Sort by created_at", "Clear the field of OrderPicker"])
def test_a_subject_or_a_common_field_calls_for_no_migration(project, requirement):
    assert focus(project(MODELS), requirement)["migrations"] == []


def test_the_terminal_says_where_the_migration_goes(project):
    said = project(MODELS).call("Make the weight column wider").stdout
    assert "A migration is due in shop/alembic/versions/ if the definition of orders.weight changes." in said


def test_the_nearest_tests_import_the_file_or_use_its_function_through_a_package(project):
    app = project("""
        == lib/__init__.py
        from .money import refund
        from .text import shout
        == lib/money.py
        def refund(): ...
        == lib/text.py
        def shout(): ...
        == tests/test_direct.py
        from lib import money
        == tests/test_through.py
        from lib import refund
        == tests/test_unrelated.py
        from lib import shout
    """)
    assert sorted(focus(app, "Slower refund")["tests"]) == ["tests/test_direct.py", "tests/test_through.py"]


def test_a_route_brings_the_tests_that_request_it(shop):
    shop.write("tests/test_door.py", 'def test_it(client):\n    client.post("/users/login")')
    found = focus(shop, "Throttle logins")
    assert (found["routes"], found["tests"]) == (["POST /users/login"], ["tests/test_door.py"])


def test_finding_no_test_is_said(shop):
    assert "No test was found near these files" in shop.call("Bigger discount").stdout
