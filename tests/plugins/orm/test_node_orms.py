import pytest

from archmap.lib.plugins.orm.mongoose import collection_name


def columns(stores):
    return {name: [field["name"] for field in store["fields"]] for name, store in stores.items()}


def uses(store):
    return {(use["function"].rpartition("::")[2], use["operation"]) for use in store["uses"]}


ENTITIES = """
    == entities.ts
    import { Entity, ChildEntity, TableInheritance, Column, PrimaryGeneratedColumn, BaseEntity } from 'typeorm';
    import { ManyToOne, OneToOne, OneToMany, JoinColumn, Unique } from 'typeorm';
    abstract class Base extends BaseEntity { @PrimaryGeneratedColumn('uuid') id: string; }
    class Name { @Column() first: string; }
    @Entity() @Unique(['mail', 'lastSeen'])
    export class UserProfile extends Base {
      @Column({ name: 'email', length: 80, unique: true }) mail: string;
      @Column({ nullable: true }) lastSeen: Date;
      @Column(() => Name) name: Name;
      @OneToMany(() => Post, post => post.author) posts: Post[];
    }
    @Entity('posts') @TableInheritance({ column: { type: 'varchar', name: 'kind' } })
    export class Post extends Base {
      @ManyToOne(() => UserProfile, { nullable: false }) author: UserProfile;
      @OneToOne(type => Post) @JoinColumn({ name: 'reply_to' }) parent: Post;
    }
    @ChildEntity() class Photo extends Post { @Column() size: number; }
"""


def test_typeorm_names(project):
    stores = project(ENTITIES).stores()
    assert columns(stores) == {
        "user_profile": ["id", "email", "lastSeen", "nameFirst"],
        "posts": ["id", "authorId", "reply_to", "kind", "size"],
    }
    assert stores["user_profile"]["fields"][1]["constraints"] == ["unique", "not null", "max length 80"]
    assert stores["user_profile"]["constraints"] == ["unique (email, lastSeen)"]
    assert stores["user_profile"]["relations"] == [{"name": "posts", "kind": "one-to-many", "target": "posts"}]


def test_typeorm_snake_naming(project):
    shop = project(ENTITIES)
    shop.write("data-source.ts", "import { SnakeNamingStrategy } from 'typeorm-naming-strategies';")
    assert columns(shop.stores())["user_profile"] == ["id", "email", "last_seen", "name_first"]
    assert "author_id" in columns(shop.stores())["posts"]


def test_typeorm_uses(project):
    shop = project(ENTITIES).add("""
        == service.ts
        import { InjectRepository } from '@nestjs/typeorm';
        import { Repository, DataSource } from 'typeorm';
        import { Post } from './entities';
        class Posts extends Repository<Post> { purge() { return this.clear(); } }
        class S {
          constructor(@InjectRepository(Post) private posts: Repository<Post>, private db: DataSource) {}
          draft() { return this.posts.create({}); }
          add() { return this.posts.save(this.draft()); }
          list() { return this.posts.createQueryBuilder('p').where('a').andWhere('b').getMany(); }
          hide() { return this.db.createQueryBuilder().update(Post).set({}).where('a').execute(); }
          async drop() { const post = await Post.findOneBy({}); await post.remove(); }
          bulk() { return this.db.transaction(manager => manager.insert(Post, [])); }
        }
    """)
    assert uses(shop.stores()["posts"]) == {
        ("Posts.purge", "delete"),
        ("S.add", "write"),
        ("S.list", "read"),
        ("S.hide", "update"),
        ("S.drop", "read"),
        ("S.drop", "delete"),
        ("S.bulk.<function>", "create"),
    }


def test_sequelize_models_behind_a_registry(project):
    stores = project("""
        == models/index.js
        const db = {};
        for (const file of list()) { const model = require(file)(); db[model.name] = model; }
        module.exports = db;
        == models/person.js
        module.exports = (sequelize, DataTypes) => {
          const Person = sequelize.define('Person', {
            name: { type: DataTypes.STRING(40), allowNull: false }, age: DataTypes.VIRTUAL,
          }, { paranoid: true, updatedAt: false });
          Person.associate = (models) => { Person.hasMany(models.blogPost); };
          return Person;
        };
        == models/post.js
        const { Model } = require('sequelize');
        module.exports = (sequelize, DataTypes) => {
          class Post extends Model {
            static associate({ Person }) { this.belongsTo(Person, { as: 'editor' }); }
          }
          Post.init({ urlSlug: { type: DataTypes.STRING, primaryKey: true } },
            { sequelize, modelName: 'blogPost', underscored: true, timestamps: false });
        };
        == service.js
        const db = require('./models');
        async function rename() { const one = await db.Person.findByPk(1); await one.update({}); }
        function list() { return db.blogPost.findAll({ include: [{ model: db.Person }] }); }
        function other(person) { person.destroy(); }
    """).stores()
    assert columns(stores) == {
        "People": ["id", "name", "createdAt", "deletedAt"],
        "blog_posts": ["url_slug", "person_id", "editor_id"],
    }
    assert stores["People"]["fields"][1]["constraints"] == ["not null", "max length 40"]
    assert uses(stores["People"]) == {("rename", "read"), ("rename", "update"), ("list", "read")}


def test_sequelize_defaults_reach_a_factory(project):
    stores = project("""
        == db.js
        const Sequelize = require('sequelize');
        const connection = new Sequelize('sqlite:', { define: { freezeTableName: true, timestamps: false } });
        require('./note')(connection, Sequelize);
        == note.js
        module.exports = (sequelize, types) => sequelize.define('note', { text: types.TEXT });
    """).stores()
    assert (columns(stores), stores["note"]["file"]) == ({"note": ["id", "text"]}, "note.js")


def test_sequelize_typescript(project):
    stores = project("""
        == models.ts
        import { Table, Column, Model, PrimaryKey, BelongsTo, ForeignKey, DeletedAt } from 'sequelize-typescript';
        class Base extends Model { @PrimaryKey @Column code: string; }
        @Table class Team extends Base {}
        @Table({ tableName: 'members', underscored: true })
        class Player extends Base {
          @ForeignKey(() => Team) @Column teamCode: string;
          @BelongsTo(() => Team) team: Team;
          @DeletedAt leftAt: Date;
        }
        function hire() { return Player.create({}); }
    """).stores()
    assert columns(stores) == {
        "Teams": ["code", "createdAt", "updatedAt"],
        "members": ["code", "team_code", "created_at", "updated_at", "left_at"],
    }
    assert stores["members"]["relations"] == [{"name": "team", "kind": "many-to-one", "target": "Teams"}]
    assert uses(stores["members"]) == {("hire", "create")}


def test_mongoose(project):
    stores = project("""
        == models.js
        const mongoose = require('mongoose');
        const schema = new mongoose.Schema({
          title: { type: String, required: [true, 'why'], maxlength: 80 },
          meta: { votes: Number },
          fans: [{ type: mongoose.Schema.Types.ObjectId, ref: 'Person' }],
          seen: { type: Date, expires: '1d' },
        }, { timestamps: { updatedAt: 'changed' } });
        exports.Story = mongoose.model('Story', schema);
        mongoose.model('Person', new mongoose.Schema({}, { collection: 'folk', versionKey: false }));
        == service.js
        const { Story } = require('./models');
        function add() { return new Story({}).save(); }
        async function unlike() { const story = await Story.findById(1).populate('fans'); story.fans.remove(2); }
        function purge() { return require('mongoose').model('Person').deleteMany(); }
    """).stores()
    assert columns(stores) == {
        "stories": ["_id", "title", "meta.votes", "fans", "seen", "createdAt", "changed", "__v"],
        "folk": ["_id"],
    }
    story = stores["stories"]
    assert story["fields"][1]["constraints"] == ["not null", "max length 80"]
    assert (story["kind"], story["relations"][0]["target"], story["expiry"]) == ("collection", "folk", ["seen + '1d'"])
    assert (uses(story), uses(stores["folk"])) == ({("add", "write"), ("unlike", "read")}, {("purge", "delete")})


def test_nestjs_mongoose(project):
    stores = project("""
        == cat.ts
        import { Schema, Prop, SchemaFactory } from '@nestjs/mongoose';
        @Schema() class Collar { @Prop() colour: string; }
        @Schema() export class Cat { @Prop({ required: true }) name: string; @Prop() collar: Collar; }
        export const CatSchema = SchemaFactory.createForClass(Cat);
        == module.ts
        import { MongooseModule, InjectModel } from '@nestjs/mongoose';
        import { Model } from 'mongoose';
        import { Cat, CatSchema } from './cat';
        MongooseModule.forFeature([{ name: Cat.name, schema: CatSchema }]);
        class Cats {
          constructor(@InjectModel(Cat.name) private model: Model<CatDocument>) {}
          add() { return new this.model({}).save(); }
        }
    """).stores()
    assert columns(stores) == {"cats": ["_id", "name", "collar", "__v"]}
    assert (stores["cats"]["file"], uses(stores["cats"])) == ("cat.ts", {("Cats.add", "write")})


@pytest.mark.parametrize(
    "pair",
    [
        "Person people",
        "Category categories",
        "Status status",
        "OrderStatus orderstatuses",
        "Data datas",
        "Index indexes",
        "Log2 log2",
    ],
)
def test_mongoose_plurals(pair):
    model, collection = pair.split()
    assert collection_name(model) == collection


def test_a_sequelize_key_is_named_after_the_primary_key_that_it_refers_to(project):
    stores = project("""
        == models.js
        const { Sequelize, DataTypes } = require("sequelize");
        const db = new Sequelize({ define: { timestamps: false } });
        const Port = db.define("Port", { code: { type: DataTypes.STRING, primaryKey: true } });
        const Boat = db.define("Boat", {});
        Port.hasMany(Boat);
        Boat.belongsTo(Port, { as: "home", foreignKey: "homeId" });
    """).stores()
    assert [field["name"] for field in stores["Boats"]["fields"]] == ["id", "PortCode", "homeId"]
