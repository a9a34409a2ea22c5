"""What the evaluator must know of libraries that give no finding themselves, and of habits that frameworks share."""

from archmap.lib.evaluate import api
from archmap.lib.evaluate.api import UNKNOWN, Frame, Made, Rules, Value, name_of, package_of

rules = Rules(
    properties=("computed_field",),  # Pydantic
    type_wrappers=("Observable",),  # RxJS
    router_endings=("router",),
)
_FIELD_PACKAGES = ("pydantic", "dataclasses", "attrs")


@rules.on_injection
def _field_default(at: Frame, marker: Value) -> Value:
    if type(marker) is not Made or name_of(marker).lower() != "field" or package_of(marker) not in _FIELD_PACKAGES:
        return None
    factory, default = marker.keyword("default_factory"), marker.argument(0, "default")
    return api.invoke(at, factory) if factory is not None else UNKNOWN if default is None else default
