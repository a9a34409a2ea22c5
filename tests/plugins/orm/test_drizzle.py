from tables import uses

SCHEMA = """
    == db/schema.ts
    import { relations } from 'drizzle-orm';
    import { integer, pgEnum, pgSchema, pgTable, primaryKey, text, varchar } from 'drizzle-orm/pg-core';
    const key = () => integer().primaryKey();
    export const state = pgEnum('state', ['new', 'done']);
    export const person = pgTable('Person_v2', {
      id: key(), homeURL: varchar({ length: 40 }).notNull().unique(), lastJob: integer('job').references(() => job.id),
    });
    export const job = pgSchema('work').table('jobs', {
      id: key(), ownerId: integer().references(() => person.id, { onDelete: 'cascade' }), state: state().default('new'),
    });
    export const tag = pgTable('person', { jobId: integer(), label: text() },
      (t) => [primaryKey({ columns: [t.jobId, t.label] })]);
    export const jobLinks = relations(job, ({ one, many }) => ({
      owner: one(person, { fields: [job.ownerId], references: [person.id] }), tags: many(tag),
    }));
    export const personLinks = relations(person, ({ many }) => ({ jobs: many(job) }));
"""
CLIENT = "import { drizzle } from 'drizzle-orm/pglite';\nexport const db = drizzle({ casing: 'snake_case' });\n"


def fields(store):
    return {field["name"]: field["constraints"] for field in store["fields"]}


def test_columns_have_their_constraints_and_follow_the_casing_of_the_client(project):
    tree = project(SCHEMA)
    assert list(fields(tree.stores()["Person_v2"])) == ["id", "homeURL", "job"]
    tree.write("db/client.ts", CLIENT)
    stores = tree.stores()
    assert fields(stores["Person_v2"]) == {
        "id": ["primary key"], "home_url": ["unique", "not null", "max length 40"], "job": [],
    }  # fmt: skip
    assert fields(stores["jobs"])["owner_id"] == ["on delete cascade"]
    assert fields(stores["jobs"])["state"] == ["default 'new'", "one of 'new', 'done'"]
    assert {"name": "job", "kind": "many-to-one", "target": "jobs"} in stores["Person_v2"]["relations"]
    assert stores["person"]["constraints"] == ["primary key (job_id, label)"]


def test_queries_go_by_their_table_and_relational_ones_by_its_variable(project):
    stores = project(f"""{SCHEMA}
    == use.ts
    import {{ alias }} from 'drizzle-orm/pg-core';
    import {{ job, person, tag }} from './db/schema';
    const boss = alias(person, 'boss');
    const wipe = (db, table) => db.delete(table);
    export const nested = (db) => db.query.person.findFirst({{ with: {{ jobs: {{ with: {{ tags: true }} }} }} }});
    export const joined = (db) => db.select().from(job).leftJoin(boss, on);
    export const upsert = (db) => db.insert(tag).values({{}}).onConflictDoUpdate({{}});
    export const clear = (db) => wipe(db, job);
    const ready = client.select().from(tag).prepare();
    export const prepared = () => ready.execute();
    export const generated = (db) => db.update(tables.job);
    export const other = (cache) => [cache.delete('jobs'), Array.from('person')];
    """).stores()
    assert uses(stores) == {
        "clear": "delete jobs",
        "": "read person",
        "prepared": "read person",
        "generated": "update jobs",
        "joined": "read Person_v2, read jobs",
        "nested": "read Person_v2, read jobs, read person",
        "upsert": "write person",
    }


def test_relations_may_be_defined_on_the_whole_schema(project):
    stores = project(f"""{SCHEMA}
    == db/relations.ts
    import {{ defineRelations }} from 'drizzle-orm';
    import * as schema from './schema';
    export default defineRelations(schema, (r) => ({{ tag: {{ on: r.one.job({{ from: r.tag.jobId }}) }} }}));
    export const list = (db) => db.query.tag.findMany({{ with: {{ on: true }} }});
    """).stores()
    assert uses(stores) == {"list": "read jobs, read person"}
