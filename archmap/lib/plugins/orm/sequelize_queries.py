"""Sequelize: reads and writes through models and their rows."""

from archmap.lib.evaluate.api import (
    Class,
    Frame,
    Instance,
    Made,
    Member,
    Rules,
    Sequence,
    Unknown,
    Value,
    class_of,
    entry,
    items,
    name_of,
    package_of,
)
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation
from archmap.lib.plugins.orm.node_columns import receivers
from archmap.lib.plugins.orm.sequelize_models import key_of, model_name

rules = Rules()

_GIVING_ONE = ("findOne", "findByPk", "findById", "create", "build")
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("findAll", "findOne", "findByPk", "findById", "findAndCountAll", "findOrBuild"), "read"),
    **dict.fromkeys(("count", "max", "min", "sum", "reload"), "read"),
    **dict.fromkeys(("create", "bulkCreate", "findOrCreate", "findCreateFind"), "create"),
    **dict.fromkeys(("update", "increment", "decrement", "restore"), "update"),
    **dict.fromkeys(("save", "upsert"), "write"),
    **dict.fromkeys(("destroy", "truncate"), "delete"),
}
_PASSING_ON = (*_GIVING_ONE, "scope", "unscoped", "schema", "update", "save", "reload")


@rules.on_injection
def _injected(at: Frame, marker: Value) -> Value:
    is_model = package_of(marker) == "@nestjs/sequelize" and name_of(marker) == "InjectModel"
    return marker.argument(0) if is_model and type(marker) is Made else None


def _model_of(call: Made) -> Value:
    for owner in receivers(call):
        if type(owner) is not Made or name_of(owner) not in _PASSING_ON:
            if type(owner) is Made and (type(owner.callee) is Made or name_of(owner)[:1].isupper()):
                return owner.callee  # `new User()`
            return owner
    return None


@rules.on_call(*_OPERATIONS, "build")
def _query(at: Frame, call: Made) -> Value:
    model, how = _model_of(call), name_of(call)
    name = model_name(at, model)
    # A bare name tells little: `user.update()` may be anything, unlike `User.update()` or `db.user.update()`.
    is_vague = type(model) is Unknown or (type(model) is Member and name_of(model.owner) not in ("", "db", "models"))
    if not name or (is_vague and not name[0].isupper()):
        return None
    if how in ("findOrCreate", "findCreateFind"):
        at.note(Used(key_of(name), "read"))
    if how in _OPERATIONS:
        at.note(Used(key_of(name), _OPERATIONS[how]))
        _included(at, call.argument(len(call.args) - 1) if call.args else None)
    cls = class_of(model)
    if type(cls) is not Class:
        return None
    return Instance(cls) if how in _GIVING_ONE else Sequence((Instance(cls),)) if how == "findAll" else None


def _included(at: Frame, options: Value) -> None:
    for included in items(entry(options, "include")):
        model = entry(included, "model") or included
        if name := model_name(at, model.receiver if type(model) is Made and name_of(model) in _PASSING_ON else model):
            at.note(Used(key_of(name), "read"))
        _included(at, included)
