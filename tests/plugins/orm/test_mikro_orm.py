from tables import uses

ENTITIES = """
    == entities.ts
    import * as orm from '@mikro-orm/core';
    import { Embeddable, Embedded, Entity, PrimaryKey, Property } from '@mikro-orm/core';
    import { ManyToMany, ManyToOne, OneToOne } from '@mikro-orm/core';
    @Embeddable() export class Place { @Property() postCode!: string; }
    @Entity() export class HTTPLand { @PrimaryKey() isoCode!: string; }
    @Entity({ discriminatorColumn: 'kind' })
    export class Ringer {
      @PrimaryKey() id!: number;
      @Embedded(() => Place) home!: Place;
      @ManyToOne({ nullable: true }) bornIn?: HTTPLand;
      @ManyToMany(() => HTTPLand) toured;
      @OneToOne(() => Rope, (rope) => rope.ringer) rope;
    }
    @Entity() export class Captain extends Ringer { @Property({ length: 9 }) title!: string; }
    export const Rope = new orm.EntitySchema({ name: 'Rope', properties: {
      id: { type: 'number', primary: true }, ringer: { kind: '1:1', entity: 'Ringer', owner: true },
    } });
    export const Peal = orm.defineEntity({ name: 'Peal', tableName: 'peals', properties: (p) => ({
      id: p.integer().primary(), rungAt: p.datetime().nullable(), leader: () => p.manyToOne(Ringer),
    }) });
"""


def test_entities_of_every_form_have_the_columns_of_the_default_naming(project):
    stores = project(ENTITIES).stores()
    assert {name: {field["name"] for field in store["fields"]} for name, store in stores.items()} == {
        "httpland": {"iso_code"},
        "ringer": {"id", "home_post_code", "born_in_iso_code", "kind", "title"},
        "rope": {"id", "ringer_id"},
        "peals": {"id", "rung_at", "leader_id"},
    }


def test_managers_and_repositories_read_and_write(project):
    stores = project(f"""{ENTITIES}
    == tower.ts
    import {{ EntityRepository }} from '@mikro-orm/postgresql';
    import {{ Peal, Ringer }} from './entities';
    class PealRepository extends EntityRepository<Inferred> {{}}
    export const last = (peals: PealRepository) => peals.findOne(1);
    export class Tower {{
      constructor(private ringers: EntityRepository<Ringer>, private em) {{}}
      list() {{ return this.ringers.findAll({{ populate: ['bornIn'] }}); }}
      async rename() {{ const ringer = await this.em.findOne(Ringer, 1); ringer.id = 2; }}
      forget() {{ return this.em.fork().nativeDelete(Peal, {{}}); }}
      other(rows) {{ return rows.find(Ringer); }}
    }}
    """).stores()
    assert uses(stores) == {
        "Tower.forget": "delete peals",
        "last": "read peals",
        "Tower.list": "read httpland, read ringer",
        "Tower.rename": "read ringer, update ringer",
    }
