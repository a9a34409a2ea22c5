"""The columns are those that Advanced Alchemy 1.12 gives these classes."""

from tables import column, columns, uses

MODELS = """
    == models.py
    from advanced_alchemy import base, mixins
    from sqlalchemy.orm import Mapped
    class Tracked(base.UUIDv7AuditBase):
        __abstract__ = True
    class HTTPProbe(Tracked, mixins.SlugKey):
        url: Mapped[str]
    class Reading(base.BigIntBase):
        __tablename__ = "readings"
        value: Mapped[int]
"""


def test_bases_and_mixins_give_names_and_columns(project):
    stores = project(MODELS).stores()
    assert {name: sorted(columns(store)) for name, store in stores.items()} == {
        "http_probe": ["created_at", "id", "sa_orm_sentinel", "slug", "updated_at", "url"],
        "readings": ["id", "value"],
    }
    assert column(stores["readings"], "id") == ["BigInteger", "primary key"]


def test_services_use_their_model_and_run_their_hooks(project):
    stores = project(
        MODELS
        + """
    == services.py
    from advanced_alchemy.extensions.litestar import repository, service
    from models import HTTPProbe, Reading
    class Readings(repository.SQLAlchemySyncRepository[Reading]): ...
    class Probes(service.SQLAlchemyAsyncRepositoryService):
        class Rows(repository.SQLAlchemyAsyncSlugRepository):
            model_type = HTTPProbe
        repository_type = Rows
        async def to_model_on_create(self, data):
            return await self.repository.get_available_slug(data)
        async def delete(self, key):
            await super().delete(key)
    async def rename(probes: Probes):
        probe = await probes.get_one(url="/")
        probe.url = "/new"
    async def seed():
        async with Probes.new() as probes:
            await probes.upsert_many([])
    def purge(readings: Readings):
        readings.delete_where()
    """
    ).stores()
    assert uses(stores) == {
        "Probes.to_model_on_create": "read http_probe",
        "Probes.delete": "delete http_probe",
        "rename": "read http_probe, update http_probe",
        "seed": "write http_probe",
        "purge": "delete readings",
    }
