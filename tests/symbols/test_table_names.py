"""A table's name gains its schema only where two would collide."""

from tables import columns, relations, uses


def test_tables_of_two_schemas_stay_apart(project):
    stores = project("""
        == schema.sql
        CREATE TABLE public.orders (id INT, total INT);
        CREATE TABLE "staging"."orders" (raw TEXT);
        CREATE TABLE staging.lines (order_id INT REFERENCES staging.orders (id));
        ALTER TABLE staging.orders ADD COLUMN seen DATE;
        == load.py
        def load(db): db.execute("INSERT INTO orders SELECT * FROM staging.orders JOIN lines ON 1 = 1")
    """).stores()
    assert {name: columns(store) for name, store in stores.items()} == {
        "public.orders": ["id", "total"],
        "staging.orders": ["raw", "seen"],
        "lines": ["order_id"],
    }
    assert relations(stores["lines"]) == {"order_id": "many-to-one staging.orders"}
    assert uses(stores) == {"load": "create public.orders, read lines, read staging.orders"}


def test_models_of_two_schemas_stay_apart_but_a_model_meets_its_own_table(project):
    stores = project("""
        == schema.sql
        CREATE TABLE shop.items (id INT);
        == models.py
        from sqlalchemy import Column, Integer, select
        from sqlalchemy.orm import declarative_base
        Base = declarative_base()
        class Item(Base):
            __tablename__ = "items"
        class Order(Base):
            __tablename__ = "orders"
        class PastOrder(Base):
            __tablename__ = "orders"
            __table_args__ = {"schema": "archive"}
        def past(): return select(PastOrder)
    """).stores()
    assert sorted(stores) == ["archive.orders", "items", "orders"]
    assert uses(stores) == {"past": "read archive.orders"}


def test_prisma_schemas(project):
    stores = project("""
        == schema.prisma
        model Order {
          id Int @id
          @@map("orders")
          @@schema("shop")
        }
        model PastOrder {
          id Int @id
          @@map("orders")
          @@schema("archive")
        }
    """).stores()
    assert sorted(stores) == ["archive.orders", "shop.orders"]


def test_the_way_back_is_not_replayed(project):
    stores = project("""
        == migrations/01.do.undo-log.sql
        CREATE TABLE undo_log (id INT);
        == migrations/01.undo.undo-log.sql
        DROP TABLE undo_log;
    """).stores()
    assert list(stores) == ["undo_log"]
