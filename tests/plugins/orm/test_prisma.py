import pytest

SCHEMA = """
    == prisma/base.prisma
    datasource db {
      provider = "postgresql"
      url      = "postgresql://shop:hunter2@localhost/shop"
    }
    enum Role { // who may do what
      USER
      ADMIN
    }
    model Post {
      id       Int    @id @default(autoincrement())
      author   User   @relation(fields: [authorId], references: [id])
      authorId Int    @map("author_id")
      link     String @default("https://example.org/{x}") @db.VarChar(80)
      @@unique([authorId, link(sort: Desc)])
    }
    == prisma/user.prisma
    model User {
      id    Int     @id
      role  Role    @default(USER)
      bio   String?
      posts Post[]
      @@map(name: "users")
    }
"""


def columns(store):
    return {field["name"]: field["constraints"] for field in store["fields"]}


def test_models_span_files(project):
    shop = project(SCHEMA)
    stores = shop.stores()
    assert columns(stores["users"]) == {
        "id": ["primary key"],
        "role": ["not null", "default USER", "one of USER, ADMIN"],
        "bio": [],
    }
    assert list(columns(stores["Post"])) == ["id", "author_id", "link"]
    assert columns(stores["Post"])["link"] == ["not null", 'default "https://example.org/{x}"', "max length 80"]
    assert stores["Post"]["constraints"] == ["unique (author_id, link)"]
    assert stores["Post"]["relations"] == [{"name": "author", "kind": "many-to-one", "target": "users"}]
    assert stores["users"]["relations"] == [{"name": "posts", "kind": "one-to-many", "target": "Post"}]
    assert (stores["users"]["model"], stores["users"]["line"], len(stores)) == ("User", 1, 2)
    assert not any(b"hunter2" in content for content in shop.artifacts().values())


def test_an_edit_to_one_file_changes_the_models_of_another(project):
    shop = project(SCHEMA)
    assert shop.stores()["users"]["kind"] == "table"
    shop.edit("prisma/base.prisma", '"postgresql"\n', '"mongodb"\n')
    assert shop.stores()["users"]["kind"] == "collection"


def test_client_calls_and_nested_queries(project):
    stores = (
        project(SCHEMA)
        .add("""
        == users/service.ts
        import { PrismaClient } from '@prisma/client';
        class Database extends PrismaClient {}
        export class Users {
          constructor(private store: Database) {}
          list() { return this.store.user.findMany({ include: { posts: true } }); }
          add(name) { return this.store.user.update({ data: { posts: { create: [{}] } } }); }
          drop() { return this.store.$transaction(async (tx) => tx.post.deleteMany()); }
          other(session) { session.user.delete('key'); }
        }
    """)
        .stores()
    )
    assert {name: {use["operation"] for use in store["uses"]} for name, store in stores.items()} == {
        "users": {"read", "update"},
        "Post": {"read", "create", "delete"},
    }


@pytest.mark.parametrize(
    "text", ["model A {\n id Int @id\nmodel B {\n id Int\n}", "model A { id Int }\nmodel B {\n id Int @x(]"]
)
def test_an_unclosed_block_is_read_with_a_warning(project, text):
    shop = project(f"== schema.prisma\n{text}")
    assert "syntax" in shop.call("full").stderr
    assert set(shop.stores()) == {"A", "B"}
