"""Tortoise's models, which are their own managers."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import MISSING, Class, Frame, Instance, Made, Member, Rules, Value, known_text, name_of
from archmap.lib.plugins.orm import active_records, orm_queries
from archmap.lib.plugins.orm.active_records import Model

rules = Rules(models=("tortoise",))


def _model(at: Frame, cls: Class) -> Model | None:
    if api.library_base(at, cls, "tortoise", "Model") is None:
        return None
    return api.remembered(at, (cls, "tortoise"), lambda: _described(api.header_frame(at, cls), cls), None)


def _described(at: Frame, cls: Class) -> Model | None:
    if active_records.is_abstract(at, cls):
        return None
    meta = api.own_member(at, cls, "Meta")
    columns, links = active_records.fields(at, cls, api.inherited_declarations(at, cls))
    given = api.class_option(at, meta, "table")
    table = known_text(given) if given else name_of(cls).lower()
    return Model(
        table, active_records.with_key(columns, "IntField"), links, active_records.constraints(at, meta, columns)
    )


@rules.on_class
def _define(at: Frame, cls: Class) -> None:
    if found := _model(at, cls):
        active_records.define(at, cls, found, "Tortoise", _model)


@rules.on_attribute
def _attribute(at: Frame, owner: Value, name: str) -> Value:
    if type(owner) is Instance and _model(at, owner.cls):
        return active_records.instance_attribute(at, owner, name, _model)
    if type(owner) is Class and _model(at, owner) and api.inherited_member(at, owner, name) is MISSING:
        return Member(orm_queries.unread(owner), name, 2)
    return None


@rules.on_call("update_from_dict")
def _same_instance(at: Frame, call: Made) -> Value:
    return call.receiver if type(call.receiver) is Instance else None
