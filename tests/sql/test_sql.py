"""Tables from SQL files, migrations and SQL in strings."""

import pytest

from archmap.lib.sql.queries import uses


def columns(store):
    return {field["name"]: (field["type"], *field["constraints"]) for field in store["fields"]}


def operations(stores):
    return {(name, use["operation"]) for name, store in stores.items() for use in store["uses"]}


def test_a_postgres_dump(project):
    stores = project(r"""
        == db/dump.sql
        -- CREATE TABLE drafts (id int);
        \connect shop
        CREATE FUNCTION touch() RETURNS trigger AS $body$ BEGIN
        CREATE TABLE inside (id int); END; $body$ LANGUAGE plpgsql;
        CREATE TABLE public."Users" (
            id bigint NOT NULL, -- it's the key; really
            key character varying(40) DEFAULT 'a;b',
            password text DEFAULT 'hunter2',
            age int CHECK (age >= 0)
        ) PARTITION BY RANGE (id);
        COPY public."Users" (id) FROM stdin;
        1	it's; CREATE TABLE rows (id int);
        \.
        CREATE TABLE orders (id serial, user_id bigint, code text, PRIMARY KEY (id, code));
        ALTER TABLE public.orders OWNER TO shop;
        ALTER TABLE ONLY public."Users" ADD CONSTRAINT pk PRIMARY KEY (id);
        ALTER TABLE ONLY orders ADD CONSTRAINT fk FOREIGN KEY (user_id) REFERENCES public."Users"(id) ON DELETE CASCADE;
        CREATE UNIQUE INDEX by_code ON public.orders USING btree (code);
        INSERT INTO orders VALUES (1, 2, 'x');
        """).stores()
    assert {name: store["line"] for name, store in stores.items()} == {"Users": 5, "orders": 14}
    assert columns(stores["Users"]) == {
        "id": ("bigint", "not null", "primary key"),
        "key": ("character varying(40)", "default 'a;b'"),
        "password": ("text", "default ***"),
        "age": ("int", "check age >= 0"),
    }
    assert stores["orders"]["constraints"] == ["primary key (id, code)"]
    assert stores["orders"]["relations"] == [{"name": "user_id", "kind": "many-to-one", "target": "Users"}]
    assert (columns(stores["orders"])["code"], stores["orders"]["written_by"]) == (("text", "unique"), [])


def test_other_dialects(project):
    mapped = project(r"""
        == mysql.sql
        # it's a dump
        DROP TABLE IF EXISTS `a`;
        INSERT INTO `a` VALUES ('it\'s; \nCREATE TABLE no (id int);');
        CREATE TABLE `a` (`id` int(11) unsigned NOT NULL AUTO_INCREMENT COMMENT 'x, y', `size` enum('s','m'),
          PRIMARY KEY (`id`) USING BTREE, KEY `by_size` (`size`)) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
        ALTER TABLE a CHANGE size kind varchar(3) NOT NULL, ADD COLUMN rank_ int AFTER id;
        == server.sql
        IF OBJECT_ID('b') IS NULL
        CREATE TABLE [dbo].[b]([Id] [int] IDENTITY(1,1) NOT NULL, [Name] [nvarchar](max) NULL,
          CONSTRAINT [PK] PRIMARY KEY CLUSTERED ([Id] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]) ON [PRIMARY]
        GO
        == sqlite.sql
        create table if not exists c (id integer primary key autoincrement, anything) without rowid
        """)
    stores = mapped.stores()
    assert {name: list(columns(store)) for name, store in stores.items()} == {
        "a": ["id", "kind", "rank_"],
        "b": ["Id", "Name"],
        "c": ["id", "anything"],
    }
    assert columns(stores["a"])["id"] == ("int(11) unsigned", "not null", "auto increment", "primary key")
    assert columns(stores["b"])["Name"] == ("nvarchar(max)",)
    assert mapped.index()["unresolved"] == []


def test_a_definition_that_does_not_parse_is_reported(project):
    mapped = project("== schema.sql\n\nCREATE TABLE a (id int, b int DEFAULT = = 3);\nCREATE TABLE c (id int);")
    assert "schema.sql:2" in mapped.call().stderr
    assert {name: list(columns(store)) for name, store in mapped.stores().items()} == {"a": ["id"], "c": ["id"]}


def test_migrations_are_replayed_in_order_and_only_upwards(project):
    stores = project("""
        == migrations/V2__start.sql
        CREATE TABLE people (id int, nick text NOT NULL, age int);
        CREATE TABLE gone (id int);
        -- +goose Down
        DROP TABLE people;
        == migrations/V10__rename.sql
        ALTER TABLE people RENAME TO users;
        ALTER TABLE users RENAME COLUMN nick TO name;
        ALTER TABLE users DROP COLUMN age, ADD email text, ALTER name DROP NOT NULL, ALTER id TYPE bigint;
        DROP TABLE gone;
        == migrations/x/12.undo.users.sql
        DROP TABLE users;
        == migrations/V11__rename.down.sql
        DROP TABLE users;
        """).stores()
    assert list(stores) == ["users"]
    assert columns(stores["users"]) == {"id": ("bigint",), "name": ("text",), "email": ("text",)}
    assert (stores["users"]["file"], stores["users"]["line"]) == ("migrations/V2__start.sql", 1)


def test_alembic_follows_its_revision_chain(project):
    stores = project("""
        == alembic/versions/ff_first.py
        import sqlalchemy as sa
        from alembic import op
        revision, branch_labels = "ff", None
        down_revision = None
        def upgrade():
            op.create_table("people", sa.Column("id", sa.Integer(), nullable=False), sa.Column("nick", sa.String(20)),
                            sa.Column("age", sa.Integer), sa.PrimaryKeyConstraint("id"))
        def downgrade():
            undo()
        def undo():
            op.drop_table("people")
        == alembic/versions/cc_empty.py
        revision = "cc"
        down_revision = "ff"
        == alembic/versions/aa_last.py
        import sqlalchemy as sa
        from alembic import op
        revision = "aa"
        down_revision = ("cc",)
        def upgrade():
            op.rename_table("people", "users")
            op.alter_column("users", "nick", new_column_name="name", nullable=False)
            op.execute("UPDATE users SET age = 1")
            with op.batch_alter_table("users") as batch:
                batch.drop_column("age")
                batch.add_column(sa.Column("boss_id", sa.Integer()))
                batch.create_foreign_key("fk", "users", ["boss_id"], ["id"])
        def downgrade():
            op.execute("DROP TABLE users")
        """).stores()
    assert list(stores) == ["users"]
    assert columns(stores["users"]) == {
        "id": ("Integer", "not null", "primary key"),
        "name": ("String", "max length 20", "not null"),
        "boss_id": ("Integer",),
    }
    assert stores["users"]["relations"] == [{"name": "boss_id", "kind": "many-to-one", "target": "users"}]
    assert (stores["users"]["line"], stores["users"]["uses"]) == (6, [])


def test_queries_count_in_functions_that_are_only_named_like_a_way_back(project):
    stores = project("""
        == votes.py
        def vote_down(db):
            db.execute("UPDATE posts SET score = score - 1")
        def downgrade(db):
            db.execute("DELETE FROM seats WHERE is_extra")
        """).stores()
    assert {name: [use["operation"] for use in store["uses"]] for name, store in stores.items()} == {
        "posts": ["update"],
        "seats": ["delete"],
    }


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("SELECT 1 FROM a x, public.b AS y LEFT JOIN c USING (id) ORDER BY d, e", "a read, b read, c read"),
        ("WITH r(n) AS (SELECT 1 FROM a), s AS (DELETE FROM b) SELECT * FROM r, s", "a read, b delete"),
        ("select extract(epoch from (a.stop - a.start)) from a", "a read"),
        ("select extract(year from day), replace(x, 'from y', '') from (select 1 from a) t, b", "a read, b read"),
        ("SELECT * FROM a WHERE x IS DISTINCT FROM y FOR UPDATE SKIP LOCKED", "a read"),
        ("INSERT INTO a (x) SELECT x FROM b ON CONFLICT (x) DO UPDATE SET x = 1, y = 2", "a write, b read"),
        ("INSERT INTO a (x) VALUES (%s) ON DUPLICATE KEY UPDATE x = 1", "a write"),
        ("INSERT INTO a (x) VALUES ((SELECT id FROM b WHERE y = :y))", "a create, b read"),
        ("INSERT OR IGNORE INTO `a` VALUES (?)", "a create"),
        ("UPDATE u SET x = $1 FROM users u JOIN b ON 1 = 1", "users update, users read, b read"),
        ("DELETE FROM a USING b WHERE x = %(x)s", "a delete, b read"),
        ("TRUNCATE TABLE a, b", "a delete, b delete"),
        ("SELECT * FROM information_schema.tables, unnest(x), pg_class", ""),
        ("Select a file from the list", ""),
    ],
)
def test_tables_of_a_query(statement, expected):
    assert ", ".join(map(" ".join, uses(statement))) == expected


def test_sql_in_code(project):
    mapped = project('''
        == db/report.sql
        SELECT * FROM totals WHERE day = ${day}
        == app/db.py
        from sqlalchemy import text
        TABLE = "notes"
        LATEST = text("SELECT * FROM events")
        def run(connection, sql):
            connection.cursor().execute(sql)
        def set_up(connection):
            connection.executescript(f"""
                CREATE TABLE {TABLE} (id INTEGER PRIMARY KEY);
                CREATE TEMP TABLE scratch (id INTEGER); INSERT INTO scratch VALUES (1)""")
        def work(connection, name, prompt):
            run(connection, f"DELETE FROM {TABLE} WHERE id = {name}")
            connection.execute(LATEST.bindparams(x=1))
            connection.execute(f"SELECT * FROM {name}")
            prompt.run("Select one from list")
        == web/db.js
        export const add = (pool, sql, id) => {
          pool.query({text: "UPDATE carts SET n = $1", values: [1]});
          return sql`insert into notes (id) values (${id})`;
        };
        ''')
    stores = mapped.stores()
    assert operations(stores) == {
        ("totals", "read"), ("notes", "delete"), ("notes", "create"), ("events", "read"), ("carts", "update"),
    }  # fmt: skip
    assert (stores["notes"]["file"], stores["notes"]["shared"], stores["events"]["file"]) == ("app/db.py", True, None)
    assert [use["function"] for use in stores["events"]["uses"]] == ["app/db.py::work"]
    assert [(problem["slug"], problem["line"]) for problem in mapped.index()["unresolved"]] == [("unknown-store", 13)]
