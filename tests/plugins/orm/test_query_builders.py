from tables import uses


def fields(store):
    return {field["name"]: field["constraints"] for field in store["fields"]}


def test_knex_migrations_are_replayed_with_their_helpers_and_without_their_way_back(project):
    stores = project("""
        == package.json
        {"dependencies": {"knex": "3"}}
        == migrations/1_start.js
        const audited = (t) => { for (const who of ['made', 'seen']) t.string(`${who}_by`, 20); };
        const undo = (knex) => knex.schema.dropTable('pots');
        exports.up = async (knex) => {
          await knex.schema.withSchema('shop').createTable('pots', (t) => { t.increments(); audited(t); });
          await knex.schema.createTable('tops', (t) => {
            t.integer('pot_id').notNullable().references('id').inTable('pots').onDelete('CASCADE');
            t.enu('size', ['s', 'l']).defaultTo('s');
            t.unique(['pot_id', 'size'], 'one_each');
          });
        };
        exports.down = (knex) => undo(knex);
        == migrations/2_lids.js
        exports.up = (db) => db.schema.renameTable('tops', 'lids').table('pots', (t) => t.dropColumns('seen_by'));
    """).stores()
    assert {name: fields(store) for name, store in stores.items()} == {
        "pots": {"id": ["primary key", "auto increment"], "made_by": ["max length 20"]},
        "lids": {"pot_id": ["not null", "on delete cascade"], "size": ["one of 's', 'l'", "default 's'"]},
    }
    assert stores["lids"]["constraints"] == ["unique (pot_id, size)"]
    assert stores["lids"]["relations"] == [{"name": "pot_id", "kind": "many-to-one", "target": "pots"}]


def test_a_knex_query_reads_its_table_unless_it_changes_it(project):
    tree = project("""
        == schema.sql
        CREATE TABLE lids (pot_id int);
        == shop.ts
        import connect from 'knex';
        const store = connect({});
        export const long = () => store('pots').where(a).where(b).where(c).where(d).where(e).where(f).where(g)
          .whereIn('id', function () { this.select('pot_id').from('lids'); }).where(h).update({});
        export const late = () => store.select('*').from({ l: 'lids' }).join('shop.pots as p', 'a', 'b');
        export const into = () => store.insert({}).into('lids');
        export const merged = (trx) => trx('pots').insert({}).onConflict('id').merge();
        export const local = () => store.with('recent', q).select('*').from('recent');
        export const any = (name) => store(name).del();
        export const other = (translate, rows) => [translate('pots'), Buffer.from('pots'), rows.update('lids')];
    """)
    assert uses(tree.stores()) == {
        "into": "create lids",
        "late": "read lids, read pots",
        "long": "update pots",
        "long.<function>": "read lids",
        "merged": "write pots",
    }
    assert [(gap["slug"], gap["line"]) for gap in tree.index()["unresolved"]] == [("unknown-store", 9)]


def test_kysely_keeps_a_long_table_and_converts_names_under_its_plug_in(project):
    columns = "".join(f".addColumn('c{number}', 'text')" for number in range(20))
    stores = project(f"""
        == db.ts
        import {{ CamelCasePlugin, Kysely }} from 'kysely';
        export const db = new Kysely({{ plugins: [new CamelCasePlugin()] }});
        export const save = () => db.insertInto('tideMark').values(v).onConflict((c) => c.column('id').doUpdateSet(v));
        export const once = () => db.insertInto('tideMark').values(v).onConflict((c) => c.doNothing());
        export const list = () => db.with('last', (q) => q.selectFrom('tideMark as t')).selectFrom('last');
        == migrations/1.ts
        export async function up(db) {{
          await db.schema.createTable('tideMark').ifNotExists(){columns}
            .addColumn('buoyId', 'integer', (c) => c.notNull().references('buoy.id')).execute();
          await db.schema.alterTable('tideMark').dropColumn('c0').renameColumn('c1', 'height').execute();
        }}
    """).stores()
    found = fields(stores["tide_mark"])
    assert (len(found), next(iter(found)), found["buoy_id"]) == (20, "height", ["not null"])
    assert uses(stores) == {
        "list.<function>": "read tide_mark",
        "once": "create tide_mark",
        "save": "write tide_mark",
    }


def test_kyselys_types_define_the_tables_where_nothing_else_does(project):
    tree = project("""
        == types.ts
        import type { Generated } from 'kysely';
        export interface BuoyTable { id: Generated<number>; bay: string | null }
        export interface Database { buoy: BuoyTable; 'sea.swell': { height: number } }
    """)
    assert {name: list(fields(store)) for name, store in tree.stores().items()} == {
        "buoy": ["id", "bay"], "swell": ["height"],
    }  # fmt: skip
    tree.write("schema.sql", "CREATE TABLE buoy (id int);")
    assert list(tree.stores()) == ["buoy"]
