"""`group.save()` on a value of unknown type, in any Python ORM: the variable's name tells the model."""

from archmap.lib.evaluate.api import Frame, Made, Member, Rules, Unknown, Value, name_of
from archmap.lib.model.findings import Used
from archmap.lib.model.schema import Operation

rules = Rules()

METHODS = ("save", "asave", "delete", "adelete")


def operation_of(call: Made) -> Operation:
    return "update" if "save" in name_of(call) else "delete"


def is_request_user(value: Value) -> bool:
    """Its model is the one that the framework's settings name."""
    return type(value) is Member and value.name == "user" and name_of(value.owner).endswith("equest")


@rules.on_call(*METHODS)
def _by_name(at: Frame, call: Made) -> Value:
    receiver = call.receiver
    if not call.args and isinstance(receiver, Unknown | Member) and receiver.name and not is_request_user(receiver):
        at.note(Used(receiver.name.replace("_", ""), operation_of(call), if_defined=True))
    return None
