"""A declared link table is written by the code that changes the relationship."""

import pytest
from tables import uses


@pytest.mark.parametrize("secondary", ["crew", '"crew"', "lambda: crew"])
@pytest.mark.parametrize("target", ["Sailor", '"Elsewhere"'])
def test_sqlalchemy(project, secondary, target):
    stores = project(f"""
        == models.py
        from sqlalchemy import Column, Integer, Table
        from sqlalchemy.orm import declarative_base, relationship
        Base = declarative_base()
        crew = Table("crew", Base.metadata, Column("boat_id", Integer), Column("sailor_id", Integer))
        class Sailor(Base):
            __tablename__ = "sailors"
        class Boat(Base):
            __tablename__ = "boats"
            sailors = relationship({target}, secondary={secondary})
        def hire(boat: Boat, one): boat.sailors.append(one)
        def fire(boat: Boat, one): boat.sailors.remove(one)
        def swap(boat: Boat, many): boat.sailors = many
        def launch(many): return Boat(sailors=many)
    """).stores()
    del stores["sailors"]
    assert uses(stores) == {
        "hire": "create crew, read crew",
        "fire": "delete crew, read crew",
        "swap": "write crew",
        "launch": "create boats, create crew",
    }


def test_django_from_either_end(project):
    stores = project("""
        == port/models.py
        from django.db import models
        class Sailor(models.Model): ...
        class Boat(models.Model):
            sailors = models.ManyToManyField(Sailor, through="Crew", related_name="boats")
        class Crew(models.Model):
            boat = models.ForeignKey(Boat, models.CASCADE)
            sailor = models.ForeignKey(Sailor, models.CASCADE)
        def hire(boat: Boat, one): boat.sailors.add(one)
        def retire(sailor: Sailor): sailor.boats.clear()
    """).stores()
    assert uses(stores) == {"hire": "create port_crew", "retire": "delete port_crew"}
