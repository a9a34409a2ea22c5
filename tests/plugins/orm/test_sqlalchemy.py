from tables import column, columns, relations, uses

SHOP = """
    == models.py
    from typing import Annotated, Optional
    from sqlalchemy import CheckConstraint, Column, ForeignKey, Integer, String, Table, UniqueConstraint
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

    key = Annotated[int, mapped_column(primary_key=True)]

    class Base(DeclarativeBase):
        id: Mapped[key]

    follows = Table("follows", Base.metadata, Column("who", ForeignKey("shop.users.id")), Column("since", Integer))

    class User(Base):
        __tablename__ = "users"
        __table_args__ = (UniqueConstraint("email", "nick"), CheckConstraint("id > 0"), {"schema": "shop"})
        email: Mapped[str] = mapped_column("mail", String(200), unique=True)
        nick: Mapped[Optional[str]]
        password: Mapped[str] = mapped_column(default="hunter2")
        orders: Mapped[list["Order"]] = relationship()
        friends = relationship("User", secondary=follows)

        def rename(self, nick):
            self.nick = nick

    class Order(Base):
        __tablename__ = "orders"
        user_id = Column(ForeignKey(User.id, ondelete="CASCADE"), nullable=False)
        user = relationship(User)
"""


def test_declarative_tables(project):
    stores = project(SHOP).stores()
    users = stores["users"]
    assert set(stores) == {"users", "orders", "follows"}
    assert columns(users) == ["id", "mail", "nick", "password"]
    assert column(users, "id") == ["int", "primary key"]
    assert column(users, "mail") == ["String", "unique", "not null", "max length 200"]
    assert column(users, "nick") == ["str"]
    assert "hunter2" not in str(stores)
    assert users["constraints"] == ["unique (email, nick)", "check (id > 0)", "schema shop"]
    assert relations(users) == {"orders": "one-to-many orders", "friends": "many-to-many users"}
    assert relations(stores["orders"]) == {"user_id": "many-to-one users"}
    assert column(stores["orders"], "user_id")[1:] == ["not null", "on delete cascade"]
    assert relations(stores["follows"]) == {"who": "many-to-one users"}


def test_uses_through_a_session_of_unknown_type(project):
    code = """
        == work.py
        from sqlalchemy import delete, func, select, update
        from models import Order, User, follows

        def get(s): return s.get(User, 1)
        def count(s): return s.scalar(select(func.count(Order.id)).join(Order.user))
        def place(s): s.add(Order(user_id=1))
        def purge(s): s.query(Order).filter(Order.id > 1).delete()
        def purge_if_any(s):
            old = s.query(Order)
            if old.count():
                old.delete()
        def statements(s):
            s.execute(update(User).values(nick=""))
            s.execute(delete(Order))
            s.execute(follows.insert().values(who=1))
        def edit(s):
            s.execute(select(User)).scalars().first().nick = "x"
        def remove(s):
            for order in s.scalars(select(User)).one().orders:
                s.delete(order)
        def unrelated(cache, seen, user: User):
            cache.get(User)
            seen.add(user)
    """
    assert uses(project(SHOP).add(code).stores()) == {
        "User.rename": "update users",
        "get": "read users",
        "count": "read orders, read users",
        "place": "create orders",
        "purge": "delete orders",
        "purge_if_any": "delete orders, read orders",
        "statements": "create follows, delete orders, update users",
        "edit": "read users, update users",
        "remove": "delete orders, read orders, read users",
    }


def test_a_generic_repository_is_used_for_the_model_that_it_is_given(project):
    code = """
        == repository.py
        from sqlalchemy import select
        class Repository:
            def __init__(self, session, model):
                self.session, self.model = session, model
            def one(self, key):
                return self.session.execute(select(self.model).filter_by(id=key)).scalar_one()
            def remove(self, key):
                self.session.delete(self.one(key))
        == work.py
        from models import Order
        from repository import Repository
        class Scoped(Repository):
            def __init__(self, session, model): super().__init__(session, model)
            def remove(self, key): super().remove(key)
        class Service:
            def __init__(self, repository): self.repository = repository
            def remove(self, key): self.repository.remove(key)
        def cancel(session): Service(Scoped(session, Order)).remove(1)
    """
    assert uses(project(SHOP).add(code).stores())["cancel"] == "delete orders, read orders"


def test_computed_names_mixins_and_inheritance(project):
    mapped = project("""
        == models.py
        import re
        from sqlalchemy import Column, ForeignKey, Integer
        from sqlalchemy.ext.declarative import declarative_base, declared_attr
        from sqlalchemy.orm import Mapped
        import inflection

        def snake(name):
            return "_".join([word.lower() for word in re.split("(?=[A-Z])", name) if word])

        class Named:
            @declared_attr
            def __tablename__(cls): return snake(cls.__name__)

        Base = declarative_base(cls=Named)

        class Owned:
            @declared_attr
            def owner_id(cls) -> Mapped[Named]: return Column(Integer, ForeignKey("staff_member.id"))

        class Keyed(Base):
            __abstract__ = True
            id = Column(Integer, primary_key=True)

        class StaffMember(Keyed, Owned): ...

        class Engineer(StaffMember):
            id = Column(ForeignKey("staff_member.id"), primary_key=True)

        class Manager(StaffMember):
            __tablename__ = None
            budget = Column(Integer)

        class Odd(Keyed):
            __tablename__ = inflection.tableize("Odd")
        == migrations/one.py
        import sqlalchemy as sa
        from models import Keyed
        revision = "a"
        down_revision = None
        old = sa.Table("old", sa.MetaData(), sa.Column("id"))
        class Older(Keyed): ...
    """)
    stores = mapped.stores()
    assert {name: sorted(columns(store)) for name, store in stores.items()} == {
        "staff_member": ["budget", "id", "owner_id"],
        "engineer": ["id"],
        "Odd": ["id"],
    }
    assert relations(stores["engineer"]) == {"id": "one-to-one staff_member"}
    assert [problem["slug"] for problem in mapped.index()["unresolved"]] == ["unresolved-table"]


def test_decorated_and_imperative_mapping(project):
    stores = project("""
        == models.py
        from sqlalchemy import *
        from sqlalchemy.orm import as_declarative, declared_attr, registry

        @as_declarative()
        class Base:
            @declared_attr
            def __tablename__(cls): return cls.__name__.lower()

        class Item(Base):
            id = Column(Integer, primary_key=True)

        class Batch: ...
        mappers = registry()
        mappers.map_imperatively(Batch, Table("batches", mappers.metadata, Column("ref", String(9))))

        def work(session):
            session.add(Item())
            session.add(Batch())
            return session.query(Batch).all()
    """).stores()
    assert {name: columns(store) for name, store in stores.items()} == {"item": ["id"], "batches": ["ref"]}
    assert uses(stores) == {"work": "create batches, create item, read batches"}


def test_flask_sqlalchemy(project):
    stores = project("""
        == app.py
        import flask_sqlalchemy

        class Database(flask_sqlalchemy.SQLAlchemy): ...
        db = Database()

        class HTTPLogLine(db.Model):
            id = db.Column(db.Integer, primary_key=True)

        class ErrorLine(HTTPLogLine):
            __tablename__ = "ignored"
            level = db.Column(db.Enum("low", "high"))

        def show(): return HTTPLogLine.query.filter_by(id=1).first_or_404()
        def clear(): ErrorLine.query.delete()
    """).stores()
    assert column(stores["http_log_line"], "level") == ["Enum", "one of 'low', 'high'"]
    assert uses(stores) == {"show": "read http_log_line", "clear": "delete http_log_line"}


def test_sqlmodel(project):
    stores = project("""
        == app.py
        from sqlmodel import Column, Field, Relationship, SQLModel, Text, select

        class HeroBase(SQLModel):
            name: str = Field(index=True, max_length=40)
            active: bool = True

        class SuperHero(HeroBase, table=True):
            id: int | None = Field(default=None, primary_key=True)
            story: str = Field(sa_column=Column("bio", Text))
            boss_id: int | None = Field(foreign_key="superhero.id")
            boss: "SuperHero" = Relationship()

        def create(session, given): session.add(SuperHero.model_validate(given))
        def change(session, given): session.exec(select(SuperHero)).one().sqlmodel_update(given)
    """).stores()
    (hero,) = stores.values()
    assert columns(hero) == ["name", "active", "id", "bio", "boss_id"]
    assert column(hero, "name") == ["str", "indexed", "not null", "max length 40"]
    assert column(hero, "active") == ["bool", "not null", "default True"]
    assert relations(hero) == {"boss_id": "many-to-one superhero"}
    assert uses(stores) == {"create": "create superhero", "change": "read superhero, update superhero"}


def test_an_untyped_variable_is_deleted_from_the_table_that_it_is_named_after(project):
    stores = project("""
        == app.py
        from flask_sqlalchemy import SQLAlchemy
        db = SQLAlchemy()
        class Group(db.Model):
            __tablename__ = "groups"
            id = db.Column(db.Integer, primary_key=True)
        def purge(found):
            for group in found:
                group.delete()
    """).stores()
    assert [(use["operation"], use["function"]) for use in stores["groups"]["uses"]] == [("delete", "app.py::purge")]


def test_a_table_that_a_base_renames_is_said(project):
    index = project("""
        == models.py
        from sqlalchemy.orm import DeclarativeBase, Mapped
        class Base(DeclarativeBase):
            def __init_subclass__(cls):
                cls.__tablename__ = f"shop_{cls.__tablename__}"
                super().__init_subclass__()
        class User(Base):
            __tablename__ = "users"
            name: Mapped[str]
    """).index()
    assert [store["name"] for store in index["storages"]] == ["users"]
    assert [(gap["slug"], gap["detail"]) for gap in index["unresolved"]] == [("unresolved-table", "User")]
