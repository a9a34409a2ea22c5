from tables import column, columns, relations, uses


def test_models_and_their_uses(project):
    stores = project("""
        == app/models.py
        from tortoise import Model, fields

        class Stamped:
            created = fields.DatetimeField(auto_now_add=True)

        class Base(Model):
            class Meta:
                abstract = True

        class Tournament(Base, Stamped):
            name = fields.CharField(max_length=40, source_field="title")

        class Event(Base):
            code = fields.UUIDField(pk=True)
            tournament = fields.ForeignKeyField("models.Tournament", related_name="events")
            class Meta:
                table = "events"
        == app/work.py
        from .models import Event, Tournament

        async def create(): await Tournament.create(name="a")
        async def purge(): await Event.filter(code=1).delete()
        async def rename(given):
            tournament = await Tournament.get(id=1)
            await tournament.update_from_dict(given).save()
        async def events(tournament: Tournament): return await tournament.events.all()
    """).stores()
    assert {name: columns(store) for name, store in stores.items()} == {
        "tournament": ["id", "created", "title"],
        "events": ["code", "tournament_id"],
    }
    assert column(stores["tournament"], "title") == ["CharField", "not null", "max length 40"]
    assert relations(stores["events"]) == {"tournament_id": "many-to-one tournament"}
    assert uses(stores) == {
        "create": "create tournament",
        "purge": "delete events",
        "rename": "read tournament, update tournament",
        "events": "read events",
    }
